"""A defect that a person confirmed and the review missed. The review's record says at which step it was lost."""

from collections.abc import Collection
from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Struct, convert

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import RecordedFinding, Severity, Standing
from review_loop.core.findings.matching import summary_similarity, title_similarity
from review_loop.core.findings.store import ReleasedFindings
from review_loop.core.ledger.database import insert, update
from review_loop.core.ledger.file import Ledger
from review_loop.core.lines import overlap
from review_loop.core.output.document import doc
from review_loop.core.text import count, list_first
from review_loop.panel import store
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.receipt import ReviewResult, changed_lines, effective_outcome, lines_read_by
from review_loop.panel.review import RawFinding, RawStatus, Review, ValidatorOutcome


class MissCause(StrEnum):
    NEVER_READ = "never_read"
    READ_NOT_NOTICED = "read_not_noticed"
    WRONGLY_REJECTED = "wrongly_rejected"
    FILTERED = "filtered"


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

    def is_of(self, defect: Defect) -> bool:
        return (self.path, self.start, self.end, self.title) == (defect.path, defect.start, defect.end, defect.title)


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
        raise Failure(
            f"{defect.path} is not a text file in run {review.run}.", "give its path as it was then, or --run"
        )
    if length and defect.start > length:
        fault = f"{defect.path} had only {count(length, 'line')} in run {review.run}."
        raise Failure(fault, "give the lines as they were numbered then")


def record_miss(ledger: Ledger, result: ReviewResult, defect: Defect, person: str, raw_id: str | None, at: str) -> Miss:
    """`raw_id` is the raw finding that the person says reported it, or "none". Recording it again corrects it."""
    review = result.review
    raw = _best_match(result, defect) if raw_id is None else _raw_with_id(review, raw_id)
    cause, note = _why_dropped(result, raw) if raw else why_overlooked(ledger, result, defect)
    row = {"run": review.run, "at": at, "person": person, **defect._asdict(), "cause": cause, "note": note}
    if number := next((miss.number for miss in all_misses(ledger) if miss.run == review.run and miss.is_of(defect)), 0):
        update(ledger, "misses", number, **row, raw=raw and raw.number)
    else:
        number = insert(ledger, "misses", **row, raw=raw and raw.number)
    return convert(row | {"number": number, "raw": raw and raw.id}, Miss)


def all_misses(ledger: Ledger) -> list[Miss]:
    rows = ledger.execute("SELECT * FROM misses ORDER BY number")
    return convert([dict(row, raw=row["raw"] and f"R-{row['raw']}") for row in rows], list[Miss])


def released_misses(ledger: Ledger, released: ReleasedFindings, runs: Collection[int]) -> list[Miss]:
    """Return the misses of these released runs. A miss describes a defect, so it is withheld like a finding (R11)."""
    return [miss for miss in all_misses(ledger) if miss.run in runs and miss.path not in released.held_files]


def nearby_findings(review: Review, defect: Defect) -> list[RawFinding]:
    return [raw for raw in review.raw_findings if overlap(raw.finding, defect, near=3)]


def why_overlooked(ledger: Ledger, result: ReviewResult, defect: Defect) -> tuple[MissCause, str]:
    """A reviewer read it if it was given the defect's changed lines or, if there are none, saw any of its lines."""
    review, chunks = result.review, result.review.chunks_by_path.get(defect.path, [])
    changed = {x for x in changed_lines(chunks) if x.side == "added" and defect.start <= x.number <= defect.end}
    covering = {chunk.number for chunk in chunks if (chunk.added or chunk.removed) and overlap(chunk, defect)}
    saw_it = {read.member for read in review.reads if read.chunk in covering}
    saw_it |= {member for member, lines in store.opened_by_tools(ledger, review, defect.path) if overlap(lines, defect)}
    readers = [
        x.name for x in review.reviewers if (changed <= lines_read_by(review, x) if changed else x.number in saw_it)
    ]
    if readers:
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
    """The bar is lower than for merging findings: a person's title is short, and they can correct the match."""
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
