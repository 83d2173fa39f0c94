"""Adding another ledger's rows to this one. A row is known by what it says, and gets a number of this ledger's."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from review_loop.core.ledger.external import InvalidSource
from review_loop.core.ledger.file import Ledger
from review_loop.core.ledger.masked import is_same_but_for_secrets
from review_loop.core.ledger.rows import Row, Tables, foreign_keys, insert_row, insert_text, rows_of, update_row
from review_loop.core.ledger.session_rows import identity_of, place_in_turn, progress_of, renumbered

_LOG: dict[str, tuple[str, ...]] = {
    "turns": ("seat", "at", "seconds", "reason"),
    "returns": ("seat", "at", "tool", "arguments"),
}
_PLACE = ("run", "path", "start", "end", "title")
_RECORD_READ = (
    "INSERT INTO reads VALUES (:seat, :piece, :is_answered, :carried_from) "
    "ON CONFLICT (seat, piece) DO UPDATE SET is_answered = MAX(is_answered, excluded.is_answered)"
)


class LedgerMerge:
    """Within one transaction. Nothing is ever deleted, and a finished run's record is never changed.

    Values are stored as they are given, so rows from elsewhere must be masked first. Those of a ledger that `is_own`
    were written in this clone, and its runs can go on here.
    """

    def __init__(self, ledger: Ledger, tables: Tables, *, is_own: bool = False) -> None:
        self._ledger, self._tables, self._is_own = ledger, tables, is_own
        self._texts = {row["key"]: row["text"] for row in tables["texts"]}
        self._references = {table: foreign_keys(ledger, table) for table in tables}
        self.numbers: dict[str, dict[int, int]] = defaultdict(dict)  # In each table, ours by theirs.
        self._run_of_seat = {row["number"]: row["run"] for row in tables["seats"]}
        self._own_runs = {row["run"] for row in tables["run_keys"] if is_own and not row["is_imported"]}
        self.added: Counter[str] = Counter()
        self.touched: set[int] = set()  # Runs, by our numbers.
        self.diverged: list[int] = []  # Runs that both ledgers went on with. Ours stand.

    @property
    def has_renumbered(self) -> bool:
        return any(theirs != ours for table in ("runs", "findings") for theirs, ours in self.numbers[table].items())

    def run(self) -> None:
        if self._is_own:  # Among them are the pages of a sub-agent's conversation, which no column refers to.
            self._ledger.executemany("INSERT OR IGNORE INTO texts VALUES (:key, :text)", self._tables["texts"])
        new = self._runs()
        ahead = {x["run"] for x in self._tables["reviews"] if x["run"] not in new and self._is_ahead(x)}
        self.added["advanced"] = len(ahead)
        self.touched |= {self.numbers["runs"][run] for run in new | ahead}
        for ours in self._add("findings", (*_PLACE, "body"), self._tables["findings"]):
            self.touched.add(ours["run"])
        run_of = {self.numbers["findings"][row["number"]]: row["run"] for row in self._tables["findings"]}
        for ours in self._add("rulings", ("finding", "at", "kind", "person", "why", "lesson"), self._tables["rulings"]):
            self.touched.add(self.numbers["runs"][run_of[ours["finding"]]])
        self._reviews(new, ahead)
        for run in new | ahead | self._own_runs:
            update_row(self._ledger, "run_keys", self.numbers["runs"][run], {"is_imported": run not in self._own_runs})
        self._misses()
        self._add("reports", ("url",), self._tables["reports"])
        self._sessions()

    def _runs(self) -> set[int]:
        """Their numbers for those that are new here."""
        keys, new = {row["run"]: row["key"] for row in self._tables["run_keys"]}, set()
        query = "SELECT runs.* FROM runs JOIN run_keys ON run = number WHERE key = ?"
        for row in self._tables["runs"]:
            ours, key = self._ours("runs", row), keys[row["number"]]
            if known := self._ledger.execute(query, (key,)).fetchone():
                if any(known[name] != ours[name] for name in ("at", "source", "change_key", "head")):
                    raise InvalidSource(f"has another run under the key of run {known['number']} here")
                number = known["number"]
            else:
                number = insert_row(self._ledger, "runs", ours)
                insert_row(self._ledger, "run_keys", {"run": number, "key": key, "is_imported": True})
                new.add(row["number"])
            self.numbers["runs"][row["number"]] = number
        self.numbers["reviews"], self.added["runs"] = self.numbers["runs"], len(new)
        return new

    def _is_ahead(self, review: Row) -> bool:
        """Theirs went on from where ours stopped."""
        run = self.numbers["runs"][review["run"]]
        if not (known := rows_of(self._ledger, "reviews", [run])):
            raise InvalidSource(f"has a review of run {run}, which the panel did not make")
        is_open = known[0]["verdict"] == "incomplete"
        if not is_open and known[0]["seconds"] == review["seconds"]:
            return False
        ours = _log(lambda table: rows_of(self._ledger, table, [run]))
        theirs = _log(lambda table: self._of(table, {review["run"]}))
        if is_open and ours <= theirs:
            return ours < theirs or review["seconds"] > known[0]["seconds"]
        if not theirs <= ours:
            self.diverged.append(run)
        return False

    def _reviews(self, new: set[int], ahead: set[int]) -> None:
        taken = new | ahead
        for table in ("reviews", "changed_files", "pieces"):
            for row in self._of(table, new):
                insert_row(self._ledger, table, self._ours(table, row))
        for row in self._of("reviews", ahead):
            run = self.numbers["runs"][row["run"]]
            update_row(self._ledger, "reviews", run, {name: row[name] for name in ("verdict", "seconds", "budget")})
        self._add("seats", ("run", "name"), self._of("seats", taken))
        self._ledger.executemany(_RECORD_READ, [self._ours("reads", row) for row in self._of("reads", taken)])
        for table, key in _LOG.items():
            self._add(table, key, self._of(table, taken))
        # A raw finding is edited as a run goes on, and is known by its place among its seat's. It may cite a later one.
        self._add("raws", ("seat",), self._of("raws", taken))
        for row in self._of("raws", taken):
            earlier = list(filter(None, map(self.numbers["findings"].get, json.loads(row["earlier"]))))
            ours = self._ours("raws", row) | {"earlier": json.dumps(earlier)}
            update_row(self._ledger, "raws", self.numbers["raws"][row["number"]], ours)
        for row in self._of("seats", taken):
            edited = {"stop": row["stop"], "note": row["note"], "relay": self._relay(row["relay"])}
            update_row(self._ledger, "seats", self.numbers["seats"][row["number"]], edited)
        # Of the other runs, a miss may cite a raw finding.
        rest = {row["run"] for row in self._tables["misses"]} - taken
        for table, key in (("seats", ("run", "name")), ("raws", ("seat", "finding"))):
            paired = self._paired(table, key, self._of(table, rest))
            self.numbers[table] |= {row["number"]: known["number"] for row, _, known in paired if known}

    def _relay(self, stored: str | None) -> str | None:
        """A sub-agent's place in its conversation. It names the raw finding that a validator is checking."""
        if not (stored and self._is_own):
            return None
        place = json.loads(stored)
        return json.dumps(place | {"raw": self.numbers["raws"].get(place["raw"])})

    def _misses(self) -> None:
        """One that a person has corrected since replaces ours."""
        numbers = self.numbers["misses"]
        for row, ours, known in self._paired("misses", _PLACE, self._tables["misses"]):
            numbers[row["number"]] = known["number"] if known else insert_row(self._ledger, "misses", ours)
            if known and ours["at"] <= known["at"]:
                continue
            update_row(self._ledger, "misses", numbers[row["number"]], ours)
            self.added["misses"] += 1
            self.touched.add(ours["run"])

    def _sessions(self) -> None:
        """Of two copies of one session, the one that is further on stands."""
        unpaired = defaultdict(list)
        for each in self._ledger.execute("SELECT number, record FROM sessions ORDER BY number DESC"):
            unpaired[identity_of(each["record"])].append(each)
        new = []
        for row in self._tables.get("sessions", ()):
            same = unpaired[identity_of(row["record"])]
            known = same.pop() if same else None
            number = known["number"] if known else insert_row(self._ledger, "sessions", self._ours("sessions", row))
            self.numbers["sessions"][row["number"]] = number
            if known and progress_of(row["record"]) <= progress_of(known["record"]):
                continue
            record = renumbered(row["record"], number, self.numbers["findings"])
            update_row(self._ledger, "sessions", number, {"stage": row["stage"], "record": record})
            self.added["sessions"] += 1
            if not known:
                new.append((row["turn"], number))
        place_in_turn(self._ledger, [number for _, number in sorted(new)], may_open=self._is_own)

    def _add(self, table: str, key: Sequence[str], rows: Iterable[Row]) -> list[Row]:
        """Gives those that were new."""
        added = []
        for row, ours, known in self._paired(table, key, rows):
            self.numbers[table][row["number"]] = known["number"] if known else insert_row(self._ledger, table, ours)
            if known is None:
                added.append(ours)
        self.added[table] += len(added)
        return added

    def _paired(self, table: str, key: Sequence[str], rows: Iterable[Row]) -> Iterator[tuple[Row, Row, Row | None]]:
        """Each row as they have it, as we would have it, and as we do. Rows with equal keys pair off in order.

        One ledger may hold a secret where the other has its placeholder, and that is still the same row.
        """
        unpaired: dict[object, dict[tuple[object, ...], list[Row]]] = {}
        for row in rows:
            ours = self._ours(table, row)
            if (parent := ours[key[0]]) not in unpaired:
                unpaired[parent] = defaultdict(list)
                query = f"SELECT * FROM {table} WHERE {key[0]} = ? ORDER BY number DESC"
                for each in self._ledger.execute(query, (parent,)):
                    unpaired[parent][tuple(each[name] for name in key)].append(dict(each))
            wanted, groups = tuple(ours[name] for name in key), unpaired[parent]
            alike = (x for values, x in groups.items() if x and all(map(is_same_but_for_secrets, values, wanted)))
            same = groups.get(wanted) or next(alike, None)
            yield row, ours, same.pop() if same else None

    def _ours(self, table: str, row: Row) -> Row:
        ours = dict(row)
        for name, to in self._references[table].items():
            if row[name] is None:
                continue
            if to == "texts":  # The key is worked out again, or a source could plant a text under any.
                ours[name] = insert_text(self._ledger, self._texts[row[name]])
            else:
                ours[name] = self.numbers[to].get(row[name])
        if table != "pieces":  # A piece's number is its place in its run.
            ours.pop("number", None)
        return ours

    def _of(self, table: str, runs: Collection[int]) -> list[Row]:
        return [x for x in self._tables[table] if (x["run"] if "run" in x else self._run_of_seat[x["seat"]]) in runs]


def _log(rows: Callable[[str], list[Row]]) -> Counter[tuple[object, ...]]:
    """What has happened in a run. It is only ever added to. A tool's arguments may be masked in one ledger alone."""
    names = {row["number"]: row["name"] for row in rows("seats")}
    return Counter(
        (names[x["seat"]], *(x[name] for name in key[1:3])) for table, key in _LOG.items() for x in rows(table)
    )
