"""Adding another ledger's rows to this one. Rows are matched by their content, and new ones get this ledger's numbers.

Throughout, "ours" is the ledger being written and "theirs" is the source. A session's `record` is JSON, whose fields
`apprentice/session.py` defines.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from review_loop.core.ledger.external import InvalidSource
from review_loop.core.ledger.file import Ledger
from review_loop.core.ledger.rows import Row, Tables, foreign_keys, insert_row, insert_text, rows_of, update_row
from review_loop.core.masking.placeholders import equal_but_for_masking

_EVENT_KEYS: dict[str, tuple[str, ...]] = {
    "turns": ("seat", "at", "seconds", "reason"),
    "returns": ("seat", "at", "tool", "arguments"),
}
_FINDING_KEY = ("run", "path", "start", "end", "title")
_RULING_KEY = ("finding", "at", "kind", "person", "why", "lesson")
_SESSION_STAGES = ("reading", "judging", "done")
_RECORD_READ = (
    "INSERT INTO reads VALUES (:seat, :piece, :is_answered, :carried_from) "
    "ON CONFLICT (seat, piece) DO UPDATE SET is_answered = MAX(is_answered, excluded.is_answered)"
)


class LedgerMerge:
    """One merge, inside one transaction. Nothing is deleted, and a finished run is never changed.

    Values are stored as given, so rows from outside the clone must be masked first. `is_own` says that the source was
    written in this clone, so its unfinished runs can be resumed here.
    """

    def __init__(self, ledger: Ledger, tables: Tables, *, is_own: bool = False) -> None:
        self._ledger, self._tables, self._is_own = ledger, tables, is_own
        self._texts = {row["key"]: row["text"] for row in tables["texts"]}
        self._foreign_keys = {table: foreign_keys(ledger, table) for table in tables}
        self.numbers: dict[str, dict[int, int]] = defaultdict(dict)  # For each table, their number to ours.
        self._run_of_seat = {row["number"]: row["run"] for row in tables["seats"]}
        self._own_runs = {row["run"] for row in tables["run_keys"] if is_own and not row["is_imported"]}
        self.added: Counter[str] = Counter()
        self.touched: set[int] = set()  # Our numbers of the runs that changed.
        self.diverged: list[int] = []  # Runs that were continued in both ledgers. Our version is kept.

    @property
    def has_renumbered(self) -> bool:
        return any(theirs != ours for table in ("runs", "findings") for theirs, ours in self.numbers[table].items())

    def run(self) -> None:
        if self._is_own:  # Copy all texts: no foreign key refers to the pages of a sub-agent's conversation.
            self._ledger.executemany("INSERT OR IGNORE INTO texts VALUES (:key, :text)", self._tables["texts"])
        new = self._merge_runs()
        ahead = {row["run"] for row in self._tables["reviews"] if row["run"] not in new and self._is_ahead(row)}
        self.added["advanced"] = len(ahead)
        self.touched |= {self.numbers["runs"][run] for run in new | ahead}
        for ours in self._add_missing("findings", (*_FINDING_KEY, "body"), self._tables["findings"]):
            self.touched.add(ours["run"])
        run_of = {self.numbers["findings"][row["number"]]: row["run"] for row in self._tables["findings"]}
        for ours in self._add_missing("rulings", _RULING_KEY, self._tables["rulings"]):
            self.touched.add(self.numbers["runs"][run_of[ours["finding"]]])
        self._merge_reviews(new, ahead)
        for run in new | ahead | self._own_runs:
            update_row(self._ledger, "run_keys", self.numbers["runs"][run], {"is_imported": run not in self._own_runs})
        self._merge_misses()
        self._add_missing("reports", ("url",), self._tables["reports"])
        self._merge_sessions()

    def _merge_runs(self) -> set[int]:
        """Add the runs that we lack, and return their numbers in the source."""
        keys, new = {row["run"]: row["key"] for row in self._tables["run_keys"]}, set()
        query = "SELECT runs.* FROM runs JOIN run_keys ON run = number WHERE key = ?"
        for row in self._tables["runs"]:
            ours, key = self._translated("runs", row), keys[row["number"]]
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
        """Whether their copy of a review continued from where ours stopped."""
        run = self.numbers["runs"][review["run"]]
        if not (known := rows_of(self._ledger, "reviews", [run])):
            raise InvalidSource(f"has a review of run {run}, which the panel did not make")
        is_open = known[0]["verdict"] == "incomplete"
        if not is_open and known[0]["seconds"] == review["seconds"]:
            return False
        ours = _events(lambda table: rows_of(self._ledger, table, [run]))
        theirs = _events(lambda table: self._rows_of_runs(table, {review["run"]}))
        if is_open and ours <= theirs:
            return ours < theirs or review["seconds"] > known[0]["seconds"]
        if not theirs <= ours:
            self.diverged.append(run)
        return False

    def _merge_reviews(self, new: set[int], ahead: set[int]) -> None:
        merged_runs = new | ahead
        for table in ("reviews", "changed_files", "pieces"):
            for row in self._rows_of_runs(table, new):
                insert_row(self._ledger, table, self._translated(table, row))
        for row in self._rows_of_runs("reviews", ahead):
            run = self.numbers["runs"][row["run"]]
            update_row(self._ledger, "reviews", run, {name: row[name] for name in ("verdict", "seconds", "budget")})
        self._add_missing("seats", ("run", "name"), self._rows_of_runs("seats", merged_runs))
        for row in self._rows_of_runs("reads", merged_runs):
            self._ledger.execute(_RECORD_READ, self._translated("reads", row))
        for table, key in _EVENT_KEYS.items():
            self._add_missing(table, key, self._rows_of_runs(table, merged_runs))
        # Raw findings change during a run, so they are matched by order. One may refer to a later one: add all first.
        self._add_missing("raws", ("seat",), self._rows_of_runs("raws", merged_runs))
        for row in self._rows_of_runs("raws", merged_runs):
            earlier = list(filter(None, map(self.numbers["findings"].get, json.loads(row["earlier"]))))
            ours = self._translated("raws", row) | {"earlier": json.dumps(earlier)}
            update_row(self._ledger, "raws", self.numbers["raws"][row["number"]], ours)
        for row in self._rows_of_runs("seats", merged_runs):
            edited = {"stop": row["stop"], "note": row["note"], "relay": self._subagent_progress(row["relay"])}
            update_row(self._ledger, "seats", self.numbers["seats"][row["number"]], edited)
        # A new miss may refer to a raw finding of a run that did not change.
        rest = {row["run"] for row in self._tables["misses"]} - merged_runs
        for table, key in (("seats", ("run", "name")), ("raws", ("seat", "finding"))):
            paired = self._match_rows(table, key, self._rows_of_runs(table, rest))
            self.numbers[table] |= {row["number"]: known["number"] for row, _, known in paired if known}

    def _subagent_progress(self, stored: str | None) -> str | None:
        """Renumber the raw finding in a sub-agent's saved progress. Progress from another clone is dropped."""
        if not (stored and self._is_own):
            return None
        progress = json.loads(stored)
        return json.dumps(progress | {"raw": self.numbers["raws"].get(progress["raw"])})

    def _merge_misses(self) -> None:
        """Add their misses. One that a person corrected later than ours replaces ours."""
        for row, ours, known in self._match_rows("misses", _FINDING_KEY, self._tables["misses"]):
            number = self._number_row("misses", row, ours, known)
            if known and ours["at"] <= known["at"]:
                continue
            update_row(self._ledger, "misses", number, ours)
            self.added["misses"] += 1
            self.touched.add(ours["run"])

    def _merge_sessions(self) -> None:
        """Add their apprentice sessions. Of two copies of one session, keep the one that got further."""
        unpaired = defaultdict(list)
        for session in self._ledger.execute("SELECT number, record FROM sessions ORDER BY number DESC"):
            unpaired[_session_identity(session["record"])].append(session)
        new = []
        for row in self._tables.get("sessions", ()):
            same = unpaired[_session_identity(row["record"])]
            known = same.pop() if same else None
            number = self._number_row("sessions", row, self._translated("sessions", row), known)
            if known and _session_progress(row["record"]) <= _session_progress(known["record"]):
                continue
            theirs, findings = json.loads(row["record"]), self.numbers["findings"]
            items = [item | {"recorded": findings.get(item["recorded"])} for item in theirs["items"]]
            record = json.dumps(theirs | {"number": number, "items": items})
            update_row(self._ledger, "sessions", number, {"stage": row["stage"], "record": record})
            self.added["sessions"] += 1
            if not known:
                new.append((row["turn"], number))
        _order_sessions(self._ledger, [number for _, number in sorted(new)], may_open=self._is_own)

    def _add_missing(self, table: str, key: Sequence[str], rows: Iterable[Row]) -> list[Row]:
        """Insert the rows that we lack, and return them."""
        added = []
        for row, ours, known in self._match_rows(table, key, rows):
            self._number_row(table, row, ours, known)
            if known is None:
                added.append(ours)
        self.added[table] += len(added)
        return added

    def _number_row(self, table: str, row: Row, ours: Row, known: Row | None) -> int:
        """Return our number for their row, inserting it unless it is already `known`."""
        self.numbers[table][row["number"]] = known["number"] if known else insert_row(self._ledger, table, ours)
        return self.numbers[table][row["number"]]

    def _match_rows(self, table: str, key: Sequence[str], rows: Iterable[Row]) -> Iterator[tuple[Row, Row, Row | None]]:
        """Yield their row, the same row in our numbers, and our matching row or None.

        Rows with equal keys are paired in order. A secret matches its own placeholder.
        """
        unpaired: dict[object, dict[tuple[object, ...], list[Row]]] = {}
        for row in rows:
            ours = self._translated(table, row)
            if (parent := ours[key[0]]) not in unpaired:
                unpaired[parent] = defaultdict(list)
                query = f"SELECT * FROM {table} WHERE {key[0]} = ? ORDER BY number DESC"
                for known in self._ledger.execute(query, (parent,)):
                    unpaired[parent][tuple(known[name] for name in key)].append(dict(known))
            wanted, groups = tuple(ours[name] for name in key), unpaired[parent]
            alike = (left for other, left in groups.items() if left and all(map(equal_but_for_masking, other, wanted)))
            same = groups.get(wanted) or next(alike, None)
            yield row, ours, same.pop() if same else None

    def _translated(self, table: str, row: Row) -> Row:
        """Return their row with our numbers and text keys in its foreign keys."""
        ours = dict(row)
        for name, to in self._foreign_keys[table].items():
            if row[name] is None:
                continue
            if to == "texts":  # Recompute the key, or a source could store any text under any key.
                ours[name] = insert_text(self._ledger, self._texts[row[name]])
            else:
                ours[name] = self.numbers[to].get(row[name])
        if table != "pieces":  # A chunk's number is its position in its run, and stays.
            ours.pop("number", None)
        return ours

    def _rows_of_runs(self, table: str, runs: Collection[int]) -> list[Row]:
        rows = self._tables[table]
        return [row for row in rows if (row["run"] if "run" in row else self._run_of_seat[row["seat"]]) in runs]


def _events(rows: Callable[[str], list[Row]]) -> Counter[tuple[object, ...]]:
    """Count a run's turns and tool calls, which only ever grow. Tool arguments are ignored: one side may be masked."""
    names = {row["number"]: row["name"] for row in rows("seats")}
    turns = [(names[row["seat"]], row["at"], row["seconds"]) for row in rows("turns")]
    calls = [(names[row["seat"]], row["at"], row["tool"]) for row in rows("returns")]
    return Counter([*turns, *calls])


def _session_identity(record: str) -> tuple[str, ...]:
    """Return what identifies a session in any ledger."""
    session = json.loads(record)
    return session["person"], session["started"], session["change_key"]


def _session_progress(record: str) -> tuple[int, ...]:
    """Return a sort key that is greater for the copy of a session that got further."""
    session = json.loads(record)
    items = session["items"]
    return (
        _SESSION_STAGES.index(session["stage"]),
        sum(item["judgement"] is not None for item in items),
        sum(item["is_caught"] is not None for item in items),
        len(items),
        len(session["comments"]),
        len(session["hints"]),
    )


def _order_sessions(ledger: Ledger, new: Sequence[int], *, may_open: bool) -> None:
    """Give newly merged sessions their `turn`, the order in which sessions were opened. The last is the open one.

    They go before ours, unless `may_open` is set and their open session is the only unfinished one or started later.
    """
    if not new:
        return
    records = dict(ledger.execute("SELECT number, record FROM sessions ORDER BY turn").fetchall())
    old = [number for number in records if number not in new]

    def priority(number: int) -> tuple[bool, str]:
        session = json.loads(records[number])
        return session["stage"] != "done", session["started"]

    is_theirs_open = may_open and old and priority(new[-1]) > priority(old[-1])
    for turn, number in enumerate([*old, *new] if is_theirs_open else [*new, *old], 1):
        update_row(ledger, "sessions", number, {"turn": turn})
