"""A miss that a person reported in a comment. The review that it is about may be in another ledger, and come later."""

from collections.abc import Collection
from contextlib import suppress
from typing import Annotated, NamedTuple

from msgspec import Struct, convert

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.findings.finding import Severity
from review_loop.core.findings.store import ReleasedFindings, released_findings, unguarded_findings
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import insert, now, open_ledger, update
from review_loop.core.ledger.file import Ledger
from review_loop.core.output.document import doc
from review_loop.panel import store
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.ledger.misses import (
    Defect,
    Miss,
    MissCause,
    NotAMiss,
    all_misses,
    record_miss,
    require_lines_exist,
)
from review_loop.panel.receipt import review_result

_CAUSES = {
    MissCause.NEVER_READ: "no reviewer was given those lines",
    MissCause.READ_NOT_NOTICED: "a reviewer had those lines, and did not report it",
    MissCause.WRONGLY_REJECTED: "a reviewer reported it, and the validator rejected it",
    MissCause.FILTERED: "a reviewer reported it, and it was filtered out afterwards",
}
_WITHHELD = "The report is recorded, and what the review made of it is held back until an apprentice submits."
_NO_REVIEW = "The report is recorded, and gets its cause when the ledger of that commit's finished review is imported."
_NO_SUCH_LINES = "The report is recorded with no cause, since the reviewed commit has no such lines."


class MissComment(NamedTuple):
    url: str  # There is one report for each comment.
    person: str  # Who confirmed it.
    author: str  # Who wrote the comment: a person or a tool.
    head: str  # The commit that the comment is about.
    defect: Defect  # With lines 0, and perhaps no path, if the comment is on no line.
    body: str


class MissReceipt(NamedTuple):
    miss: Miss | None
    note: str  # One sentence for the person.


class ReportedMiss(Struct, frozen=True):
    number: int
    url: Annotated[str, doc("Of the comment.")]
    at: str
    person: Annotated[str, doc("Who confirmed it.")]
    author: Annotated[str, doc("Who wrote the comment.")]
    head: str
    path: Annotated[str, doc("Empty if the comment is on no file.")]
    start: Annotated[int, doc("0 if the comment is on no line.")]
    end: int
    severity: Severity
    title: str
    body: str
    miss: Annotated[int | None, doc("The number of the miss that it became.")]
    finding: Annotated[str | None, doc("The panel's finding of the same defect, which makes it no miss.")]

    @property
    def defect(self) -> Defect:
        return Defect(self.path, self.start, self.end, self.severity, self.title)

    @property
    def has_lines(self) -> bool:
        return bool(self.path and self.start)

    @property
    def is_attributed(self) -> bool:
        return bool(self.miss or self.finding)


def report_miss(repository: Repository, comment: MissComment) -> MissReceipt:
    """The first report of a comment stands, and a repeat is told what has become of that one."""
    with open_ledger(repository, write=True) as ledger:
        if not any(report.url == comment.url for report in _all_reports(ledger)):
            row = comment._asdict() | comment.defect._asdict()
            del row["defect"]
            insert(ledger, "reports", at=now(), **row)
        attribute_reports(repository, ledger, [comment.head])
        report = next((x for x in released_reports(ledger, released_findings(ledger)) if x.url == comment.url), None)
        return _receipt(ledger, report) if report else MissReceipt(None, _WITHHELD)


def attribute_reports(repository: Repository, ledger: Ledger, heads: Collection[str]) -> int:
    """Work out what became of each report on these commits, if their review is here. Return how many were settled."""
    settled = 0
    for report in (x for x in _all_reports(ledger) if x.head in heads and x.has_lines and not x.is_attributed):
        runs = store.finished_runs_of(ledger, report.head)
        if runs and (columns := _attribution(repository, ledger, report, runs)):
            update(ledger, "reports", report.number, **columns)
            settled += 1
    return settled


def released_reports(ledger: Ledger, released: ReleasedFindings) -> list[ReportedMiss]:
    """A report describes a defect, so it is withheld like a finding (R11). One on no file may be about any."""
    if not released.is_withheld:
        return _all_reports(ledger)
    if not released.held_files:
        return []
    runs = store.verdicts(ledger).keys()
    withheld = runs - {review.run for review in store.released_reviews(ledger, released, runs)}
    heads = {run.head for run in unguarded_findings(ledger)[0] if run.number in withheld}
    return [x for x in _all_reports(ledger) if x.path and x.path not in released.held_files and x.head not in heads]


def _all_reports(ledger: Ledger) -> list[ReportedMiss]:
    rows = ledger.execute("SELECT * FROM reports ORDER BY at, number")
    return convert([dict(row, finding=row["finding"] and f"F-{row['finding']}") for row in rows], list[ReportedMiss])


def _attribution(repository: Repository, ledger: Ledger, report: ReportedMiss, runs: list[int]) -> dict[str, int]:
    """Return the column to set on the report. A recorded miss is kept, since a person may have corrected it."""
    if known := next((miss for miss in all_misses(ledger) if miss.run in runs and miss.is_of(report.defect)), None):
        return {"miss": known.number}
    review = store.load(ledger, runs[-1])
    result = review_result(review, unguarded_findings(ledger, runs[-1])[1])
    try:
        with suppress(Unfinished):  # This clone may lack the commit. The cause comes from the record alone.
            tools = ReviewTools(repository, review, store.changed_files(ledger, runs[-1]))
            require_lines_exist(review, tools, report.defect)
        return {"miss": record_miss(ledger, result, report.defect, report.person, None, report.at).number}
    except NotAMiss as reported:
        return {"finding": reported.finding}
    except Failure:
        return {}


def _receipt(ledger: Ledger, report: ReportedMiss) -> MissReceipt:
    if miss := next((miss for miss in all_misses(ledger) if miss.number == report.miss), None):
        return MissReceipt(miss, f"Recorded as a miss: {_CAUSES[miss.cause]}.")
    if report.finding:
        return MissReceipt(None, "The panel did report this, so it is no miss.")
    if not report.has_lines:
        return MissReceipt(None, "The report is recorded with no cause, since it names no lines.")
    return MissReceipt(None, _NO_SUCH_LINES if store.finished_runs_of(ledger, report.head) else _NO_REVIEW)
