"""Misses: defects that a person confirmed and the review did not report, and the step at which each was lost.

A miss that is reported in a comment may be about a review in another ledger, so it waits as a `ReportedMiss` until
that ledger is imported.
"""

from collections.abc import Collection
from contextlib import suppress
from enum import StrEnum
from operator import attrgetter
from typing import Annotated, NamedTuple

from msgspec import Struct, convert

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.findings.finding import RecordedFinding, Severity, Standing
from review_loop.core.findings.matching import summary_similarity, title_similarity
from review_loop.core.findings.store import ReleasedFindings, released_findings, unguarded_findings
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import insert, now, open_ledger, update
from review_loop.core.ledger.file import Ledger
from review_loop.core.lines import overlap
from review_loop.core.output.document import doc
from review_loop.core.text import count, list_first
from review_loop.panel import store
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.receipt import ReviewResult, changed_lines, effective_outcome, lines_read_by, review_result
from review_loop.panel.review import RawFinding, RawStatus, Review, ValidatorOutcome

_WITHHELD = "The report is recorded, and what the review made of it is held back until an apprentice submits."
_NO_REVIEW = "The report is recorded, and gets its cause when the ledger of that commit's finished review is imported."
_NO_SUCH_LINES = "The report is recorded with no cause, since the reviewed commit has no such lines."


class MissCause(StrEnum):
    NEVER_READ = "never_read"
    READ_NOT_NOTICED = "read_not_noticed"
    WRONGLY_REJECTED = "wrongly_rejected"
    FILTERED = "filtered"


_CAUSES = {
    MissCause.NEVER_READ: "no reviewer was given those lines",
    MissCause.READ_NOT_NOTICED: "a reviewer had those lines, and did not report it",
    MissCause.WRONGLY_REJECTED: "a reviewer reported it, and the validator rejected it",
    MissCause.FILTERED: "a reviewer reported it, and it was filtered out afterwards",
}


class Defect(NamedTuple):
    path: str
    start: int
    end: int
    severity: Severity
    title: str


class Miss(Struct, frozen=True):
    number: int
    run: int
    at: str
    person: str
    path: str
    start: int
    end: int
    severity: Severity
    title: str
    cause: MissCause
    note: str
    raw: Annotated[str | None, doc("The raw finding that reported it.")]


class NotAMiss(Failure):
    def __init__(self, reported: RecordedFinding) -> None:
        super().__init__(
            f'the review reported this, as {reported.id}: "{reported.finding.title}".',
            f"accept it with `review-loop findings accept {reported.id}`; if this is another defect, add --raw none",
        )
        self.finding = reported.number


def require_lines_exist(review: Review, tools: ReviewTools, defect: Defect) -> None:
    length = len(tools.lines(defect.path) or tools.lines(defect.path, before=True) or ())
    if not length and defect.path not in review.chunks_by_path:
        fault = f"{defect.path} is not a text file in run {review.run}."
        raise Failure(fault, "give its path as it was then, or --run")
    if length and defect.start > length:
        fault = f"{defect.path} had only {count(length, 'line')} in run {review.run}."
        raise Failure(fault, "give the lines as they were numbered then")


def record_miss(ledger: Ledger, result: ReviewResult, defect: Defect, person: str, raw_id: str | None, at: str) -> Miss:
    """Store or correct a miss. `raw_id` is the raw finding that reported it, "none" if none did, or None to guess."""
    review = result.review
    raw = _best_match(result, defect) if raw_id is None else _raw_with_id(review, raw_id)
    cause, note = _why_dropped(result, raw) if raw else why_overlooked(ledger, result, defect)
    row = {"run": review.run, "at": at, "person": person, **defect._asdict(), "cause": cause, "note": note}
    if known := _find_miss(ledger, [review.run], defect):
        update(ledger, "misses", number := known.number, **row, raw=raw and raw.number)
    else:
        number = insert(ledger, "misses", **row, raw=raw and raw.number)
    return convert(row | {"number": number, "raw": raw and raw.id}, Miss)


def _all_misses(ledger: Ledger) -> list[Miss]:
    rows = ledger.execute("SELECT * FROM misses ORDER BY number")
    return convert([dict(row, raw=row["raw"] and f"R-{row['raw']}") for row in rows], list[Miss])


def _find_miss(ledger: Ledger, runs: Collection[int | None], defect: Defect) -> Miss | None:
    identity = attrgetter("path", "start", "end", "title")
    return next((miss for miss in _all_misses(ledger) if miss.run in runs and identity(miss) == identity(defect)), None)


def released_misses(ledger: Ledger, released: ReleasedFindings, runs: Collection[int]) -> list[Miss]:
    """Return the misses of these released runs. A miss describes a defect, so it is withheld like a finding (R11)."""
    return [miss for miss in _all_misses(ledger) if miss.run in runs and miss.path not in released.held_files]


def nearby_findings(review: Review, defect: Defect) -> list[RawFinding]:
    return [raw for raw in review.raw_findings if overlap(raw.finding, defect, near=3)]


def why_overlooked(ledger: Ledger, result: ReviewResult, defect: Defect) -> tuple[MissCause, str]:
    """Find whether any reviewer was given the defect's changed lines or, if it has none, saw any of its lines."""
    review, chunks = result.review, result.review.chunks_by_path.get(defect.path, [])
    changed = {x for x in changed_lines(chunks) if x.side == "added" and defect.start <= x.number <= defect.end}
    covering = {chunk.number for chunk in chunks if (chunk.added or chunk.removed) and overlap(chunk, defect)}
    saw_lines = {read.member for read in review.reads if read.chunk in covering}
    saw_lines |= store.members_that_opened(ledger, review, defect)
    if changed:
        saw_lines = {member.number for member in review.reviewers if changed <= lines_read_by(review, member)}
    if readers := [member.name for member in review.reviewers if member.number in saw_lines]:
        return MissCause.READ_NOT_NOTICED, f"{list_first(readers, 8)} had these lines, and did not report it."
    if changed:
        return MissCause.NEVER_READ, "No reviewer was given all of these lines."
    return MissCause.NEVER_READ, "These lines were in no patch that was delivered, and no reviewer opened them."


def _raw_with_id(review: Review, raw_id: str) -> RawFinding | None:
    wanted = raw_id.strip().upper()
    found = next((raw for raw in review.raw_findings if wanted in (raw.id, str(raw.number))), None)
    if found is None and wanted != "NONE":
        fix = f"give `none`, or an id from `review-loop ledger show {review.run} --format json`"
        raise Failure(f"run {review.run} has no raw finding {raw_id!r}.", fix)
    return found


def _best_match(result: ReviewResult, defect: Defect) -> RawFinding | None:
    """Return the raw finding most like the defect. The threshold is low: titles are short, and --raw can correct it."""
    live = {kept.raw.number for kept in result.findings if kept.recorded.standing is Standing.LIVE}
    scores = {raw: summary_similarity(defect.title, raw.finding) for raw in nearby_findings(result.review, defect)}
    matches = (raw for raw, score in scores.items() if score > 1 / 3)
    return max(matches, key=lambda x: (scores[x], x.number in live, x.status is RawStatus.CANDIDATE), default=None)


def _why_dropped(result: ReviewResult, raw: RawFinding) -> tuple[MissCause, str]:
    review = result.review
    original = next(other for other in review.raw_findings if other.number == (raw.same_as or raw.number))
    reported = f'{review.member(raw.member).name} reported it as {raw.id}, "{raw.finding.title}"'
    recorded = next((kept.recorded for kept in result.findings if kept.raw.number == original.number), None)
    if effective_outcome(review, original) is ValidatorOutcome.REJECTED:
        return MissCause.WRONGLY_REJECTED, f"{reported}, and the validator rejected it: {original.reason}"
    if recorded is None:
        why = raw.note if raw.status is RawStatus.MISQUOTED else "it was never checked"
        return MissCause.FILTERED, f"{reported}, but {why}."
    if recorded.answer and recorded.standing is not Standing.LIVE:
        return MissCause.FILTERED, f"{reported}, and {recorded.answer.lesson} {recorded.standing} it."
    if title_similarity(raw.finding.title, original.finding.title) < 0.5:
        return MissCause.FILTERED, f'{reported}, and it was merged into {recorded.id}, "{original.finding.title}".'
    raise NotAMiss(recorded)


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
    """Record a miss reported in a comment. Reporting the same comment again returns the first report's outcome."""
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
    for report in _all_reports(ledger):
        is_waiting = report.head in heads and report.has_lines and not report.is_attributed
        runs = store.finished_runs_of(ledger, report.head) if is_waiting else []
        if runs and (columns := _attribution(repository, ledger, report, runs)):
            update(ledger, "reports", report.number, **columns)
            settled += 1
    return settled


def released_reports(ledger: Ledger, released: ReleasedFindings) -> list[ReportedMiss]:
    """Return the reports that may be shown (R11). A report with no path is withheld whenever any file is."""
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
    if known := _find_miss(ledger, runs, report.defect):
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
    if miss := next((miss for miss in _all_misses(ledger) if miss.number == report.miss), None):
        return MissReceipt(miss, f"Recorded as a miss: {_CAUSES[miss.cause]}.")
    if report.finding:
        return MissReceipt(None, "The panel did report this, so it is no miss.")
    if not report.has_lines:
        return MissReceipt(None, "The report is recorded with no cause, since it names no lines.")
    return MissReceipt(None, _NO_SUCH_LINES if store.finished_runs_of(ledger, report.head) else _NO_REVIEW)
