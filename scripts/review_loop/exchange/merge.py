"""Adding another ledger's rows to this one. A row is known by what it says, and gets a number of this ledger's."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from review_loop.exchange.tables import references, rows_of
from review_loop.ledger.database import Ledger, insert, keep_text, update
from review_loop.ledger.foreign import Row, Tables, Unfit
from review_loop.masking import mask_stored
from review_loop.panel.model import Read, Verdict
from review_loop.panel.store import record_reads

_LOG: dict[str, tuple[str, ...]] = {
    "turns": ("seat", "at", "seconds", "reason"),
    "returns": ("seat", "at", "tool", "arguments"),
}
_PLACE = ("run", "path", "start", "end", "title")


class Merge:
    """Within one transaction. Nothing is ever deleted, and a finished run's record is never changed."""

    def __init__(self, ledger: Ledger, tables: Tables) -> None:
        self._ledger, self._tables = ledger, tables
        self._texts = {row["key"]: row["text"] for row in tables["texts"]}
        self._references = {table: references(ledger, table) for table in tables}
        self._numbers: dict[str, dict[int, int]] = defaultdict(dict)  # In each table, ours by theirs.
        self._run_of_seat = {row["number"]: row["run"] for row in tables["seats"]}
        self.added: Counter[str] = Counter()
        self.touched: set[int] = set()  # Runs, by our numbers.
        self.diverged: list[int] = []  # Runs that both ledgers went on with. Ours stand.

    def run(self) -> None:
        new = self._runs()
        ahead = {x["run"] for x in self._tables["reviews"] if x["run"] not in new and self._is_ahead(x)}
        self.added["advanced"] = len(ahead)
        self.touched |= {self._numbers["runs"][run] for run in new | ahead}
        for ours in self._add("findings", (*_PLACE, "body"), self._tables["findings"]):
            self.touched.add(ours["run"])
        run_of = {self._numbers["findings"][row["number"]]: row["run"] for row in self._tables["findings"]}
        for ours in self._add("rulings", ("finding", "at", "kind", "person", "why", "lesson"), self._tables["rulings"]):
            self.touched.add(self._numbers["runs"][run_of[ours["finding"]]])
        self._reviews(new, ahead)
        self._misses()
        self._add("reports", ("url",), self._tables["reports"])

    def _runs(self) -> set[int]:
        """Their numbers for those that are new here."""
        keys, new = {row["run"]: row["key"] for row in self._tables["run_keys"]}, set()
        query = "SELECT runs.* FROM runs JOIN run_keys ON run = number WHERE key = ?"
        for row in self._tables["runs"]:
            ours, key = self._ours("runs", row), keys[row["number"]]
            if known := self._ledger.execute(query, (key,)).fetchone():
                if any(known[name] != ours[name] for name in ("at", "source", "change_key", "head")):
                    raise Unfit(f"has another run under the key of run {known['number']} here")
                number = known["number"]
            else:
                number = insert(self._ledger, "runs", **ours)
                insert(self._ledger, "run_keys", run=number, key=key, is_imported=True)
                new.add(row["number"])
            self._numbers["runs"][row["number"]] = number
        self._numbers["reviews"], self.added["runs"] = self._numbers["runs"], len(new)
        return new

    def _is_ahead(self, review: Row) -> bool:
        """Theirs went on from where ours stopped."""
        run = self._numbers["runs"][review["run"]]
        if not (known := rows_of(self._ledger, "reviews", [run])):
            raise Unfit(f"has a review of run {run}, which the panel did not make")
        is_open = known[0]["verdict"] == Verdict.INCOMPLETE
        if not is_open and known[0]["seconds"] == review["seconds"]:
            return False
        ours = _log(lambda table: rows_of(self._ledger, table, [run]))
        theirs = _log(lambda table: self._of(table, {review["run"]}))
        if is_open and ours <= theirs:
            return ours < theirs or review["seconds"] > known[0]["seconds"]
        self.diverged += [run] * (not theirs <= ours)
        return False

    def _reviews(self, new: set[int], ahead: set[int]) -> None:
        taken = new | ahead
        for table in ("reviews", "changed_files", "pieces"):
            for row in self._of(table, new):
                insert(self._ledger, table, **self._ours(table, row))
        for row in self._of("reviews", ahead):
            run = self._numbers["runs"][row["run"]]
            update(self._ledger, "reviews", run, **{name: row[name] for name in ("verdict", "seconds", "budget")})
            update(self._ledger, "run_keys", run, is_imported=True)
        self._add("seats", ("run", "name"), self._of("seats", taken))
        for row in self._of("seats", ahead):
            number = self._numbers["seats"][row["number"]]
            update(self._ledger, "seats", number, stop=row["stop"], note=row["note"], relay=None)
        record_reads(self._ledger, [Read(**self._ours("reads", row)) for row in self._of("reads", taken)])
        for table, key in _LOG.items():
            self._add(table, key, self._of(table, taken))
        # A raw finding is edited as a run goes on, and is known by its place among its seat's. It may cite a later one.
        self._add("raws", ("seat",), self._of("raws", taken))
        for row in self._of("raws", taken):
            earlier = list(filter(None, map(self._numbers["findings"].get, json.loads(row["earlier"]))))
            ours = self._ours("raws", row) | {"earlier": json.dumps(earlier)}
            update(self._ledger, "raws", self._numbers["raws"][row["number"]], **ours)
        # Of the other runs, a miss may cite a raw finding.
        rest = {row["run"] for row in self._tables["misses"]} - taken
        for table, key in (("seats", ("run", "name")), ("raws", ("seat", "finding"))):
            paired = self._paired(table, key, self._of(table, rest))
            self._numbers[table] |= {row["number"]: known["number"] for row, _, known in paired if known}

    def _misses(self) -> None:
        """One that a person has corrected since replaces ours."""
        for _, ours, known in self._paired("misses", _PLACE, self._tables["misses"]):
            if known is None:
                insert(self._ledger, "misses", **ours)
            elif ours["at"] > known["at"]:
                update(self._ledger, "misses", known["number"], **ours)
            else:
                continue
            self.added["misses"] += 1
            self.touched.add(ours["run"])

    def _add(self, table: str, key: Sequence[str], rows: Iterable[Row]) -> list[Row]:
        """Gives those that were new."""
        added = []
        for row, ours, known in self._paired(table, key, rows):
            self._numbers[table][row["number"]] = known["number"] if known else insert(self._ledger, table, **ours)
            added += [ours] * (known is None)
        self.added[table] += len(added)
        return added

    def _paired(self, table: str, key: Sequence[str], rows: Iterable[Row]) -> Iterator[tuple[Row, Row, Row | None]]:
        """Each row as they have it, as we would have it, and as we do. Rows with equal keys pair off in order."""
        unpaired: dict[object, dict[tuple[object, ...], list[Row]]] = {}
        for row in rows:
            ours = self._ours(table, row)
            if (parent := ours[key[0]]) not in unpaired:
                unpaired[parent] = defaultdict(list)
                query = f"SELECT * FROM {table} WHERE {key[0]} = ? ORDER BY number DESC"
                for each in self._ledger.execute(query, (parent,)):
                    unpaired[parent][tuple(each[name] for name in key)].append(dict(each))
            same = unpaired[parent][tuple(ours[name] for name in key)]
            yield row, ours, same.pop() if same else None

    def _ours(self, table: str, row: Row) -> Row:
        ours = {name: mask_stored(value) if isinstance(value, str) else value for name, value in row.items()}
        for name, to in self._references[table].items():
            if row[name] is not None:  # A text's key is worked out again, or a source could plant one under any.
                is_text = to == "texts"
                ours[name] = (
                    keep_text(self._ledger, self._texts[row[name]]) if is_text else self._numbers[to].get(row[name])
                )
        if table != "pieces":  # A piece's number is its place in its run.
            ours.pop("number", None)
        return ours

    def _of(self, table: str, runs: Collection[int]) -> list[Row]:
        return [x for x in self._tables[table] if (x["run"] if "run" in x else self._run_of_seat[x["seat"]]) in runs]


def _log(rows: Callable[[str], list[Row]]) -> Counter[tuple[object, ...]]:
    """What has happened in a run. It is only ever added to."""
    names = {row["number"]: row["name"] for row in rows("seats")}
    return Counter(
        (names[x["seat"]], *(x[name] for name in key[1:])) for table, key in _LOG.items() for x in rows(table)
    )
