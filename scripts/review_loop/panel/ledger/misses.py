"""A defect that a person confirmed and the review missed. The record says at which step it was lost."""

from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import RecordedFinding, Severity, Standing
from review_loop.core.findings.matching import containment, topic_words
from review_loop.core.findings.store import ReleasedFindings
from review_loop.core.ledger.database import Ledger, insert, update
from review_loop.core.lines import overlap
from review_loop.core.records import from_json
from review_loop.core.text import count, list_first
from review_loop.panel import store
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.receipt import ReviewResult, changed_lines, effective_outcome, read_by
from review_loop.panel.review import RawFinding, RawStatus, Review, ValidatorOutcome

_NEAR = 3  # Lines.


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


class Miss(NamedTuple):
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
    raw: int | None

    def is_of(self, defect: Defect) -> bool:
        return (self.path, self.start, self.end, self.title) == (defect.path, defect.start, defect.end, defect.title)


class NoMiss(Failure):
    def __init__(self, held: RecordedFinding) -> None:
        super().__init__(
            f'the review reported this, as {held.id}: "{held.finding.title}".',
            f"accept it with `review-loop findings accept {held.id}`; if this is another defect, add --raw none",
        )
        self.finding = held.number


def check_place(review: Review, desk: ReviewTools, defect: Defect) -> None:
    length = len(desk.lines(defect.path) or desk.lines(defect.path, before=True) or ())
    if not length and defect.path not in review.pieces_by_path:
        raise Failure(
            f"{defect.path} is not a text file in run {review.run}.", "give its path as it was then, or --run"
        )
    if length and defect.start > length:
        fault = f"{defect.path} had only {count(length, 'line')} in run {review.run}."
        raise Failure(fault, "give the lines as they were numbered then")


def record_miss(
    ledger: Ledger, result: ReviewResult, defect: Defect, person: str, matching: str | None, at: str
) -> Miss:
    """`matching` is the person's word on which raw finding told of it: an id, or "none". Said twice, it is one miss."""
    review, raw = result.review, _told_of(result, defect, matching)
    cause, note = _lost(result, raw) if raw else why_overlooked(ledger, result, defect)
    row = {"run": review.run, "at": at, "person": person, **defect._asdict(), "cause": cause, "note": note}
    row["raw"] = raw and raw.number
    if number := next((x.number for x in misses(ledger) if x.run == review.run and x.is_of(defect)), None):
        update(ledger, "misses", number, **row)
    return from_json(Miss, row | {"number": number or insert(ledger, "misses", **row)})


def misses(ledger: Ledger, runs: Collection[int] | None = None) -> list[Miss]:
    rows = ledger.execute("SELECT * FROM misses ORDER BY number")
    return [from_json(Miss, dict(row)) for row in rows if runs is None or row["run"] in runs]


def released_misses(ledger: Ledger, given: ReleasedFindings, runs: Collection[int]) -> list[Miss]:
    """Of these released runs. A miss tells of a defect, so it is held back like a finding (R11)."""
    return [each for each in misses(ledger, runs) if each.path not in given.held_files]


def nearby(result: ReviewResult, defect: Defect) -> list[RawFinding]:
    return [raw for raw in result.review.raws if overlap(raw.finding, defect, _NEAR)]


def _told_of(result: ReviewResult, defect: Defect, matching: str | None) -> RawFinding | None:
    if matching is not None:
        wanted = matching.strip().upper()
        found = next((x for x in result.review.raws if wanted in (x.id, str(x.number))), None)
        if found is None and wanted != "NONE":
            fix = f"give `none`, or an id from `review-loop ledger show {result.review.run} --format json`"
            raise Failure(f"run {result.review.run} has no raw finding {matching!r}.", fix)
        return found

    def alike(raw: RawFinding) -> float:
        code = topic_words(raw.finding.quote, raw.finding.path)
        is_same = raw.finding.title.lower() == defect.title.lower()
        return is_same or containment(
            topic_words(defect.title) - code, topic_words(raw.finding.title, raw.finding.body) - code
        )

    live = {each.raw.number for each in result.findings if each.recorded.standing is Standing.LIVE}
    told = (raw for raw in nearby(result, defect) if alike(raw) > 1 / 3)
    return max(told, key=lambda raw: (alike(raw), raw.number in live, raw.fate is RawStatus.CANDIDATE), default=None)


def _lost(result: ReviewResult, raw: RawFinding) -> tuple[MissCause, str]:
    review = result.review
    lead = next(each for each in review.raws if each.number == (raw.same_as or raw.number))
    said = f'{review.seat(raw.seat).name} reported it as {raw.id}, "{raw.finding.title}"'
    held = next((each.recorded for each in result.findings if each.raw.number == lead.number), None)
    if effective_outcome(review, lead) is ValidatorOutcome.REJECTED:
        return MissCause.WRONGLY_REJECTED, f"{said}, and the validator rejected it: {lead.reason}"
    if held is None:
        return (
            MissCause.FILTERED,
            f"{said}, but {raw.note if raw.fate is RawStatus.MISQUOTED else 'it was never checked'}.",
        )
    if held.answer and held.standing is not Standing.LIVE:
        return MissCause.FILTERED, f"{said}, and {held.answer.lesson} {held.standing} it."
    if raw is not lead and containment(topic_words(raw.finding.title), topic_words(lead.finding.title)) < 0.5:
        return MissCause.FILTERED, f'{said}, and it was merged into {held.id}, "{lead.finding.title}".'
    raise NoMiss(held)


def why_overlooked(ledger: Ledger, result: ReviewResult, defect: Defect) -> tuple[MissCause, str]:
    """Read by a reviewer that was given its changed lines or, if it has none, one of its lines in any way."""
    review, pieces = result.review, result.review.pieces_by_path.get(defect.path, [])
    changed = {x for x in changed_lines(pieces) if x[1] == "added" and defect.start <= x[2] <= defect.end}
    shown = {x.number: (x.start, x.end) for x in pieces if x.added or x.removed}
    seen = [(x.seat, *shown[x.piece]) for x in review.reads if x.piece in shown]
    seen += store.opened_by_tools(ledger, review, defect.path)
    looked = {seat for seat, start, end in seen if start <= defect.end and defect.start <= end}
    readers = [x.name for x in review.reviewers if (changed <= read_by(review, x) if changed else x.number in looked)]
    if readers:
        return MissCause.READ_NOT_NOTICED, f"{list_first(readers, 8)} had these lines, and did not report it."
    if changed:
        return MissCause.NEVER_READ, "No reviewer was given all of these lines."
    return MissCause.NEVER_READ, "These lines were in no patch that was delivered, and no reviewer opened them."
