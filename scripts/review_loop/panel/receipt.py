"""What was read, what held, and the verdict that follows. All of it is worked out from the record."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from review_loop.core.findings.finding import RecordedFinding, RulingKind, Severity, Standing
from review_loop.core.models.catalogue import UNKNOWN_FAMILY
from review_loop.panel.review import Chunk, Member, RawFinding, RawStatus, Review, Spending, ValidatorOutcome, Verdict

Line = tuple[str, str, int]  # A path, "added" or "removed", and a number.


class UnreadRange(NamedTuple):
    path: str
    side: str
    start: int
    end: int


class Coverage(NamedTuple):
    changed: int
    unread: tuple[UnreadRange, ...]  # By anyone.
    sensitive: int
    sensitive_unread: int
    is_whole: bool  # Every seat finished, and no file that may be text was left out.

    @property
    def unread_lines(self) -> int:
        return sum(each.end - each.start + 1 for each in self.unread)


class KeptFinding(NamedTuple):
    """A finding that held up."""

    recorded: RecordedFinding
    raw: RawFinding
    outcome: ValidatorOutcome

    @property
    def is_open(self) -> bool:
        """No lesson answers it, and no person has overridden it."""
        ruling = self.recorded.ruling
        return self.recorded.standing is Standing.LIVE and not (ruling and ruling.kind is RulingKind.OVERRIDDEN)


class ReviewResult(NamedTuple):
    review: Review
    coverage: Coverage
    findings: tuple[KeptFinding, ...]  # In the order to read them.
    verdict: Verdict


def review_result(review: Review, recorded: Iterable[RecordedFinding]) -> ReviewResult:
    known, held = {each.number: each for each in recorded if each.run.number == review.run}, []
    for raw in review.raws:
        if raw.recorded and (outcome := effective_outcome(review, raw)):
            found = known[raw.recorded]
            is_accepted = found.ruling and found.ruling.kind is RulingKind.ACCEPTED
            held.append(KeptFinding(found._replace(standing=Standing.LIVE) if is_accepted else found, raw, outcome))
    held.sort(key=lambda each: _order(review, each))
    coverage = coverage_of(review)
    return ReviewResult(review, coverage, tuple(held), verdict(review, held, coverage))


def verdict(review: Review, findings: Sequence[KeptFinding], coverage: Coverage) -> Verdict:
    """R8 and R10. A blocker that could not be disproved still blocks (R13)."""
    if coverage.unread or not coverage.is_whole:
        return Verdict.INCOMPLETE
    standing = [(each.recorded.finding.severity, each.outcome) for each in findings if each.is_open]
    if any(each[0] is Severity.BLOCKER or each == (Severity.BUG, ValidatorOutcome.CONFIRMED) for each in standing):
        return Verdict.CHANGES_NEEDED
    has_comments = any(each.recorded.standing is not Standing.SILENCED for each in findings)
    return Verdict.COMMENTS if has_comments or review.dropped_defects else Verdict.CLEAN


def reaches(result: ReviewResult, severity: Severity) -> bool:
    """Whether a finding of this severity or a graver one stands: it is open, or is a bug that could not be checked."""
    standing = [*(each.raw for each in result.findings if each.is_open), *result.review.dropped_defects]
    return any(raw.finding.severity.rank <= severity.rank for raw in standing)


def awaiting_record(review: Review) -> list[RawFinding]:
    """Those that held, and are not yet findings."""
    return [
        x
        for x in review.raws
        if not x.recorded and effective_outcome(review, x) not in (None, ValidatorOutcome.REJECTED)
    ]


def unchecked_findings(review: Review) -> list[RawFinding]:
    """Those that a resumed run has yet to check or to record, the gravest first."""
    waiting = [*awaiting_record(review), *(raw for raw in review.raws if raw.awaits_check or raw.fate is RawStatus.NEW)]
    return sorted(waiting, key=lambda each: each.precedence)


def votes(review: Review, raw: RawFinding) -> int:
    """One for each family (R9). A model that cannot be placed may be of any, so it adds none."""
    return max(1, len(review.families_of(raw) - {UNKNOWN_FAMILY}))


def effective_outcome(review: Review, raw: RawFinding) -> ValidatorOutcome | None:
    """One validator does not outvote two families."""
    is_disputed = raw.outcome is ValidatorOutcome.REJECTED and votes(review, raw) > 1
    return None if raw.fate is not RawStatus.CANDIDATE else ValidatorOutcome.UNCERTAIN if is_disputed else raw.outcome


def coverage_of(review: Review) -> Coverage:
    every = changed_lines(review.pieces)
    missed = [_unread_by(review, seat) for seat in review.reviewers]
    unread = every.intersection(*missed)
    sensitive = changed_lines(piece for piece in review.pieces if piece.is_sensitive)
    is_sorted = not awaiting_record(review) and not any(each.fate is RawStatus.NEW for each in review.raws)
    is_finished = is_sorted and not any(map(review.has_work, review.seats))
    is_seen = bool(review.reviewers or not review.pieces) and not any(x.has_lines for x in review.dossier.unshown)
    return Coverage(len(every), tuple(ranges(unread)), len(sensitive), len(sensitive & unread), is_finished and is_seen)


def read_by(review: Review, seat: Member, *, only_carried: bool = False) -> set[Line]:
    reads = (x for x in review.reads if x.seat == seat.number and (x.carried_from or not only_carried))
    return changed_lines(review.pieces[each.piece] for each in reads) - _unread_by(review, seat)


def changed_lines(pieces: Iterable[Chunk]) -> set[Line]:
    return {(x.path, side, number) for x in pieces for side in ("added", "removed") for number in getattr(x, side)}


def ranges(lines: Collection[Line]) -> Iterator[UnreadRange]:
    for (path, side, _), run in groupby(enumerate(sorted(lines)), key=lambda x: (*x[1][:2], x[1][2] - x[0])):
        numbers = [line[2] for _, line in run]
        yield UnreadRange(path, side, numbers[0], numbers[-1])


def total_spending(spent: Sequence[Spending]) -> Spending:
    columns = zip(Spending(), *spent, strict=True)
    return Spending._make(None if None in column else sum(column) for column in columns)


def _unread_by(review: Review, seat: Member) -> set[Line]:
    """A long line stands in several pieces, and is unread if any of them is."""
    read = {each.piece for each in review.reads if each.seat == seat.number}
    return changed_lines(piece for piece in review.pieces if piece.number not in read)


def _order(review: Review, held: KeptFinding) -> tuple[float, ...]:
    finding, rank = held.raw.finding, held.raw.rank
    by_triage = len(review.raws) if rank is None else rank
    is_unsure = held.outcome is not ValidatorOutcome.CONFIRMED
    return finding.severity.rank, is_unsure, -votes(review, held.raw), by_triage, -finding.confidence
