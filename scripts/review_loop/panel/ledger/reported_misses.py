"""A miss that a person reported in a comment. The review that it is about may be in another ledger, and come later."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.findings.finding import Severity
from review_loop.core.findings.store import ReleasedFindings, released_findings, unguarded_findings
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import Ledger, insert, now, open_ledger, update
from review_loop.core.records import from_json
from review_loop.panel import store
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.ledger.misses import Defect, Miss, MissCause, NoMiss, check_place, misses, record_miss
from review_loop.panel.receipt import review_result

_CAUSES = {
    MissCause.NEVER_READ: "no reviewer was given those lines",
    MissCause.READ_NOT_NOTICED: "a reviewer had those lines, and did not report it",
    MissCause.WRONGLY_REJECTED: "a reviewer reported it, and the validator rejected it",
    MissCause.FILTERED: "a reviewer reported it, and it was filtered out afterwards",
}
_HELD = "The report is recorded, and what the review made of it is held back until an apprentice submits."
_NO_LINES = "The report is recorded with no cause, since it names no lines."
_NO_REVIEW = "The report is recorded, and gets its cause when the ledger of that commit's finished review is imported."
_NO_PLACE = "The report is recorded with no cause, since the reviewed commit has no such lines."
_NO_MISS = "The panel did report this, so it is no miss."


class MissComment(NamedTuple):
    url: str  # Of the comment. There is one report for each.
    person: str  # Who confirmed it.
    author: str  # Who wrote the comment: a person or a tool.
    head: str  # The commit that the comment is about.
    defect: Defect  # With lines 0, and perhaps no path, if the comment is on no line.
    body: str


class MissReceipt(NamedTuple):
    miss: Miss | None
    note: str  # One sentence for the person.


class ReportedMiss(NamedTuple):
    """A report as the ledger has it."""

    number: int
    url: str
    at: str
    person: str
    author: str
    head: str
    path: str
    start: int
    end: int
    severity: Severity
    title: str
    body: str
    miss: int | None
    finding: int | None  # The panel's own, which makes it no miss.

    @property
    def defect(self) -> Defect:
        return Defect(self.path, self.start, self.end, self.severity, self.title)

    @property
    def has_lines(self) -> bool:
        return bool(self.path and self.start)

    @property
    def is_attributed(self) -> bool:
        return bool(self.miss or self.finding)


def report_miss(repository: Repository, reported: MissComment) -> MissReceipt:
    """The first report of a URL stands, and a repeat is answered as that one would be now."""
    with open_ledger(repository, write=True) as ledger:
        if not _reports(ledger, "url = ?", reported.url):
            row = reported._asdict() | reported.defect._asdict()
            del row["defect"]
            insert(ledger, "reports", at=now(), **row)
        attribute(repository, ledger, [reported.head])
        kept = next((x for x in released_reports(ledger, released_findings(ledger)) if x.url == reported.url), None)
        return _filed(ledger, kept) if kept else MissReceipt(None, _HELD)


def attribute(repository: Repository, ledger: Ledger, heads: Collection[str]) -> int:
    """Works out what became of each report on these commits, if their review is here. Gives how many it settled."""
    waiting = [x for x in _reports(ledger, "miss IS NULL AND finding IS NULL") if x.head in heads and x.has_lines]
    settled = 0
    for kept in waiting:
        if (runs := store.finished_runs_of(ledger, kept.head)) and (link := _link(repository, ledger, kept, runs)):
            update(ledger, "reports", kept.number, **link)
            settled += 1
    return settled


def released_reports(ledger: Ledger, given: ReleasedFindings) -> list[ReportedMiss]:
    """A report tells of a defect, so it is held back like a finding (R11). One on no file may be about any."""
    if not given.is_withheld:
        return _reports(ledger)
    if not given.held_files:
        return []
    runs = store.verdicts(ledger).keys()
    held = runs - {each.run for each in store.released_reviews(ledger, given, runs)}
    heads = {each.head for each in unguarded_findings(ledger)[0] if each.number in held}
    return [x for x in _reports(ledger) if x.path and x.path not in given.held_files and x.head not in heads]


def _reports(ledger: Ledger, where: str = "TRUE", *values: str) -> list[ReportedMiss]:
    rows = ledger.execute(f"SELECT * FROM reports WHERE {where} ORDER BY at, number", values)
    return [from_json(ReportedMiss, dict(row)) for row in rows]


def _link(repository: Repository, ledger: Ledger, kept: ReportedMiss, runs: list[int]) -> dict[str, int]:
    """A miss that is on record is left as it is, since a person may have corrected it."""
    if known := next((x for x in misses(ledger, runs) if x.is_of(kept.defect)), None):
        return {"miss": known.number}
    review = store.load(ledger, runs[-1])
    result = review_result(review, unguarded_findings(ledger, runs[-1])[1])
    try:
        with suppress(Unfinished):  # This clone may lack the commit. The cause comes from the record alone.
            check_place(review, ReviewTools(repository, review, store.changed_files(ledger, runs[-1])), kept.defect)
        return {"miss": record_miss(ledger, result, kept.defect, kept.person, None, kept.at).number}
    except NoMiss as found:
        return {"finding": found.finding}
    except Failure:
        return {}


def _filed(ledger: Ledger, kept: ReportedMiss) -> MissReceipt:
    if miss := next((each for each in misses(ledger) if each.number == kept.miss), None):
        return MissReceipt(miss, f"Recorded as a miss: {_CAUSES[miss.cause]}.")
    if kept.finding:
        return MissReceipt(None, _NO_MISS)
    if not kept.has_lines:
        return MissReceipt(None, _NO_LINES)
    return MissReceipt(None, _NO_PLACE if store.finished_runs_of(ledger, kept.head) else _NO_REVIEW)
