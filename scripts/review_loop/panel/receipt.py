"""What was read, which findings were kept, and the verdict that follows. All of it is worked out from the record."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Annotated, Literal, NamedTuple

from msgspec import Struct

from review_loop.core.findings.finding import RecordedFinding, Severity, Standing
from review_loop.core.findings.matching import is_same_finding
from review_loop.core.models.catalogue import UNKNOWN_FAMILY
from review_loop.core.output.document import doc
from review_loop.panel.review import Chunk, Member, RawFinding, RawStatus, Review, ValidatorOutcome, Verdict

Side = Literal["added", "removed"]


class ChangedLine(Struct, frozen=True, order=True, gc=False):
    path: str
    side: Side
    number: int


class ChangedRange(Struct, frozen=True):
    path: str
    side: Annotated[Side, doc("Removed lines go by their old numbers.")]
    start: int
    end: int


class Coverage(NamedTuple):
    changed: int
    unread: tuple[ChangedRange, ...]  # By any reviewer.
    sensitive: int
    sensitive_unread: int
    is_whole: bool  # Every member finished, and no file that may hold code was omitted.

    @property
    def unread_lines(self) -> int:
        return sum(lines.end - lines.start + 1 for lines in self.unread)


class KeptFinding(NamedTuple):
    recorded: RecordedFinding
    raw: RawFinding
    outcome: ValidatorOutcome

    @property
    def is_open(self) -> bool:
        """No lesson answers it, and no person has overridden it."""
        return self.recorded.standing is Standing.LIVE and not self.recorded.is_overridden


class ReviewResult(NamedTuple):
    review: Review
    coverage: Coverage
    findings: tuple[KeptFinding, ...]  # In the order to read them.
    verdict: Verdict


class ReplayComparison(NamedTuple):
    before: ReviewResult
    both: list[tuple[KeptFinding, KeptFinding]]  # As it was before, and now.
    gone: list[KeptFinding]
    new: list[KeptFinding]


def review_result(review: Review, findings: Iterable[RecordedFinding]) -> ReviewResult:
    by_number, kept = {recorded.number: recorded for recorded in findings if recorded.run.number == review.run}, []
    for raw in review.raw_findings:
        if raw.recorded and (outcome := effective_outcome(review, raw)):
            recorded = by_number[raw.recorded]
            standing = Standing.LIVE if recorded.is_accepted else recorded.standing
            kept.append(KeptFinding(recorded._replace(standing=standing), raw, outcome))
    kept.sort(key=lambda finding: _reading_order(review, finding))
    coverage = _coverage(review)
    return ReviewResult(review, coverage, tuple(kept), _verdict(review, kept, coverage))


def compare_replay(before: ReviewResult, now: ReviewResult) -> ReplayComparison:
    gone, both, new = list(before.findings), [], []
    for kept in now.findings:
        if same := next((old for old in gone if is_same_finding(old.raw.finding, kept.raw.finding)), None):
            gone.remove(same)
            both.append((same, kept))
        else:
            new.append(kept)
    return ReplayComparison(before, both=both, gone=gone, new=new)


def has_finding_at_least(result: ReviewResult, severity: Severity) -> bool:
    """Whether an open finding, or a bug that was dropped unchecked, is at least this severe."""
    standing = [*(kept.raw for kept in result.findings if kept.is_open), *result.review.dropped_defects]
    return any(raw.finding.severity.rank <= severity.rank for raw in standing)


def awaiting_record(review: Review) -> list[RawFinding]:
    """Return the candidates that survived the validator and are not stored as findings yet."""
    unrecorded = (raw for raw in review.raw_findings if not raw.recorded)
    return [raw for raw in unrecorded if effective_outcome(review, raw) not in (None, ValidatorOutcome.REJECTED)]


def unchecked_findings(review: Review) -> list[RawFinding]:
    """Return the raw findings that a resumed run has yet to check or to store, the most severe first."""
    unchecked = (raw for raw in review.raw_findings if raw.awaits_check or raw.status is RawStatus.NEW)
    return sorted([*awaiting_record(review), *unchecked], key=RawFinding.precedence)


def votes(review: Review, raw: RawFinding) -> int:
    """Count one vote for each model family that reported the finding (R9). An unknown family adds none."""
    return max(1, len(review.families_of(raw) - {UNKNOWN_FAMILY}))


def effective_outcome(review: Review, raw: RawFinding) -> ValidatorOutcome | None:
    """The validator's outcome, except that one validator does not outvote two families."""
    if raw.status is not RawStatus.CANDIDATE:
        return None
    is_disputed = raw.outcome is ValidatorOutcome.REJECTED and votes(review, raw) > 1
    return ValidatorOutcome.UNCERTAIN if is_disputed else raw.outcome


def lines_read_by(review: Review, member: Member, *, only_carried: bool = False) -> set[ChangedLine]:
    reads = (read for read in review.reads if read.member == member.number and (read.carried_from or not only_carried))
    return changed_lines(review.chunks[read.chunk] for read in reads) - _lines_unread_by(review, member)


def changed_lines(chunks: Iterable[Chunk]) -> set[ChangedLine]:
    lines = set[ChangedLine]()
    for chunk in chunks:
        lines.update(ChangedLine(chunk.path, "added", number) for number in chunk.added)
        lines.update(ChangedLine(chunk.path, "removed", number) for number in chunk.removed)
    return lines


def as_ranges(lines: Collection[ChangedLine]) -> Iterator[ChangedRange]:
    # Consecutive lines have the same difference between their number and their index.
    offsets = {line: line.number - index for index, line in enumerate(sorted(lines))}
    for (path, side, _), group in groupby(offsets, key=lambda line: (line.path, line.side, offsets[line])):
        numbers = [line.number for line in group]
        yield ChangedRange(path, side, numbers[0], numbers[-1])


def _verdict(review: Review, findings: Sequence[KeptFinding], coverage: Coverage) -> Verdict:
    """Compute the verdict (R8, R10). A blocker that the validator could not disprove still blocks (R13)."""
    if coverage.unread or not coverage.is_whole:
        return Verdict.INCOMPLETE
    for kept in findings:
        finding, is_confirmed = kept.recorded.finding, kept.outcome is ValidatorOutcome.CONFIRMED
        if kept.is_open and (finding.severity is Severity.BLOCKER or (finding.is_defect and is_confirmed)):
            return Verdict.CHANGES_NEEDED
    has_comments = any(kept.recorded.standing is not Standing.SILENCED for kept in findings)
    return Verdict.COMMENTS if has_comments or review.dropped_defects else Verdict.CLEAN


def _coverage(review: Review) -> Coverage:
    changed = changed_lines(review.chunks)
    unread = changed.intersection(*(_lines_unread_by(review, member) for member in review.reviewers))
    sensitive = changed_lines(chunk for chunk in review.chunks if chunk.is_sensitive)
    has_pending = awaiting_record(review) or any(raw.status is RawStatus.NEW for raw in review.raw_findings)
    has_unseen = (review.chunks and not review.reviewers) or any(file.has_lines for file in review.context.omitted)
    return Coverage(
        changed=len(changed),
        unread=tuple(as_ranges(unread)),
        sensitive=len(sensitive),
        sensitive_unread=len(sensitive & unread),
        is_whole=not (has_pending or has_unseen or any(map(review.has_work, review.members))),
    )


def _lines_unread_by(review: Review, member: Member) -> set[ChangedLine]:
    """Return the lines in chunks that the member has not read. A line that spans chunks is unread if any of them is."""
    read_chunks = {read.chunk for read in review.reads if read.member == member.number}
    return changed_lines(chunk for chunk in review.chunks if chunk.number not in read_chunks)


def _reading_order(review: Review, kept: KeptFinding) -> tuple[float, ...]:
    finding = kept.raw.finding
    triage_rank = len(review.raw_findings) if kept.raw.rank is None else kept.raw.rank
    is_unsure = kept.outcome is not ValidatorOutcome.CONFIRMED
    return finding.severity.rank, is_unsure, -votes(review, kept.raw), triage_rank, -finding.confidence
