"""A review as JSON."""

from collections import Counter
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import asdict, replace

from review_loop.core.findings.finding import FindingEntry, Severity, finding_entry
from review_loop.core.models.catalogue import BACKENDS
from review_loop.core.models.interface import StopReason
from review_loop.core.output.document import Document, doc
from review_loop.panel import receipt
from review_loop.panel import review as records
from review_loop.panel.receipt import ChangedRange, KeptFinding, ReplayComparison, ReviewResult
from review_loop.panel.review import Member, RawFinding, RawStatus, Review, Spending, ValidatorOutcome

AlwaysTrue = Annotated[bool, Meta(extra_json_schema={"const": True})]
BackendName = Annotated[str, Meta(extra_json_schema={"enum": list(BACKENDS)})]
ReviewLevel = Annotated[str, Meta(extra_json_schema={"enum": ["low", "medium", "high"]})]
StoredRoute = Annotated[dict[str, Any], doc("As in route.schema.json.")]
Usage = Annotated[Spending, doc("Null where it is not known.")]
Fate = Literal["misquoted", "duplicate", "unchecked", "rejected", "held"]


class ValidatorCheck(Struct):
    by: str
    model: str | None
    family: str
    outcome: ValidatorOutcome
    reason: str


class KeptEntry(FindingEntry, frozen=True):
    raw: str
    found_by: list[str]
    families: list[str]
    votes: Annotated[int, doc("One for each family.")]
    outcome: Annotated[
        Literal["confirmed", "uncertain"], doc("Uncertain too if the validator rejected what two families found.")
    ]
    check: Annotated[ValidatorCheck | None, doc("What the validator said.")]


class RawEntry(Struct):
    id: str
    by: str
    path: str
    start: int
    end: int
    severity: Severity
    confidence: float
    title: str
    body: str
    quote: str
    lessons: tuple[str, ...]
    fate: Fate
    note: str
    same_as: str | None
    check: Annotated[ValidatorCheck | None, doc("What the validator said.")]
    finding: str | None


class MemberEntry(Struct):
    name: str
    role: str
    backend: BackendName
    model: str | None
    effort: str | None
    family: str
    prompt: Annotated[str, doc("Its version: a hash of its content.")]
    stop: Annotated[StopReason | None, doc("Null if it has not ended.")]
    note: str
    had_tools: Annotated[bool, doc("False if any of its work, in this run or reused, was done without look-ups.")]
    given: Annotated[int, doc("Lines that it is to read.")]
    read: int
    carried: Annotated[int, doc("Of `read`, those that it read in an earlier run.")]
    read_ranges: list[ChangedRange]
    raw: int
    usage: Usage


class SecurityCoverage(Struct):
    changed: int
    unread: int


class CoverageEntry(Struct):
    changed: Annotated[int, doc("Lines added and removed, without any that were not shown.")]
    unread: Annotated[int, doc("By any reviewer.")]
    unread_ranges: tuple[ChangedRange, ...]
    security: SecurityCoverage
    not_shown: tuple[records.OmittedFile, ...]


class FindingCounts(Struct):
    raw: int
    misquoted: int = 0
    duplicate: int = 0
    unchecked: int = 0
    rejected: int = 0
    silenced: int = 0
    explained: int = 0
    live: int = 0


class ReviewEntry(Struct):
    run: Annotated[int | None, doc("Null if nothing was recorded.")]
    empty: bool
    withheld: Annotated[bool, Meta(extra_json_schema={"const": False})]
    verdict: records.Verdict
    level: ReviewLevel
    route: StoredRoute
    findings: Annotated[list[KeptEntry], doc("Those that were kept, in the order to read them. See `standing`.")]
    coverage: CoverageEntry
    counts: Annotated[FindingCounts, doc("`raw` is the sum of the others.")]
    raw: Annotated[list[RawEntry], doc("All that any reviewer reported.")]
    members: Annotated[list[MemberEntry], doc("The reviewers, and the validators that had work.")] = field(name="seats")
    usage: Usage
    budget: records.Budget
    replay_of: int | None


class WaitingMember(Struct):
    member: str = field(name="seat")
    command: str


class ComparisonEntry(Struct):
    run: int
    verdict: records.Verdict
    counts: Annotated[FindingCounts, doc("`raw` is the sum of the others.")]
    usage: Usage
    both: Annotated[list[list[str]], doc("The old id and the new.")]
    gone: list[KeptEntry]
    new: list[str]


class ErrorEntry(Struct):
    fault: str
    fix: str


class ReviewDocument(ReviewEntry, Document):
    """What `review-loop review` prints."""

    SCHEMA = "review"
    waiting: Annotated[list[WaitingMember], doc("Members whose work a sub-agent of the host is to do.")]
    comparison: Annotated[ComparisonEntry | None, doc("With the run that was replayed.")]
    error: Annotated[ErrorEntry | None, doc("Why no model was asked.")]


class WithheldReviewDocument(Document):
    """What `review-loop review` prints while an apprentice has yet to submit."""

    SCHEMA = "review"
    run: int
    withheld: Annotated[AlwaysTrue, doc("The findings and the verdict are held back until they submit.")] = True
    verdict: Literal["incomplete"] = "incomplete"
    findings: tuple[()] = ()


def review_entry(result: ReviewResult) -> ReviewEntry:
    review, coverage = result.review, result.coverage
    return ReviewEntry(
        run=review.run,
        empty=not review.chunks,
        withheld=False,
        verdict=result.verdict,
        level=review.level,
        route=review.context.route.document,
        findings=[_kept_entry(review, kept) for kept in result.findings],
        coverage=CoverageEntry(
            changed=coverage.changed,
            unread=coverage.unread_lines,
            unread_ranges=coverage.unread,
            security=SecurityCoverage(changed=coverage.sensitive, unread=coverage.sensitive_unread),
            not_shown=review.context.omitted,
        ),
        counts=finding_counts(result),
        raw=[_raw_entry(review, raw) for raw in review.raw_findings],
        members=[member_entry(review, member) for member in review.active_members],
        usage=_usage(review.spending, review.seconds),
        budget=review.budget,
        replay_of=review.replay_of,
    )


def comparison_entry(comparison: ReplayComparison) -> ComparisonEntry:
    before = comparison.before
    assert before.review.run
    return ComparisonEntry(
        run=before.review.run,
        verdict=before.verdict,
        counts=finding_counts(before),
        usage=_usage(before.review.spending, before.review.seconds),
        both=[[old.recorded.id, new.recorded.id] for old, new in comparison.both],
        gone=[_kept_entry(before.review, kept) for kept in comparison.gone],
        new=[kept.recorded.id for kept in comparison.new],
    )


def finding_counts(result: ReviewResult) -> FindingCounts:
    raws = result.review.raw_findings
    not_kept = [fate for raw in raws if (fate := _fate(result.review, raw)) != "held"]
    return FindingCounts(len(raws), **Counter([*not_kept, *(str(kept.recorded.standing) for kept in result.findings)]))


def found_by(review: Review, raw: RawFinding) -> list[str]:
    return list(dict.fromkeys(member.name for member in review.finders_of(raw)))


def member_entry(review: Review, member: Member) -> MemberEntry:
    read = receipt.lines_read_by(review, member) if member.is_reviewer else set()
    return MemberEntry(
        name=member.name,
        role=member.role,
        **member.choice._asdict(),
        family=member.family,
        prompt=member.version,
        stop=member.stop,
        note=member.note,
        had_tools=member.had_tools,
        given=len(receipt.changed_lines(review.assigned_chunks(member))) if member.is_reviewer else 0,
        read=len(read),
        carried=len(receipt.lines_read_by(review, member, only_carried=True)) if read else 0,
        read_ranges=list(receipt.as_ranges(read)),
        raw=sum(raw.member == member.number for raw in review.raw_findings),
        usage=_usage(member.spending, member.spending.seconds),
    )


def _fate(review: Review, raw: RawFinding) -> Fate:
    if raw.status in (RawStatus.MISQUOTED, RawStatus.DUPLICATE):
        return "misquoted" if raw.status is RawStatus.MISQUOTED else "duplicate"
    if raw.recorded:
        return "held"
    return "rejected" if receipt.effective_outcome(review, raw) is ValidatorOutcome.REJECTED else "unchecked"


def _kept_entry(review: Review, kept: KeptFinding) -> KeptEntry:
    return KeptEntry(
        **asdict(finding_entry(kept.recorded)),
        raw=kept.raw.id,
        found_by=found_by(review, kept.raw),
        families=sorted(review.families_of(kept.raw)),
        votes=receipt.votes(review, kept.raw),
        outcome="confirmed" if kept.outcome is ValidatorOutcome.CONFIRMED else "uncertain",
        check=_check(review, kept.raw),
    )


def _raw_entry(review: Review, raw: RawFinding) -> RawEntry:
    return RawEntry(
        id=raw.id,
        by=review.member(raw.member).name,
        **asdict(raw.finding),
        fate=_fate(review, raw),
        note=raw.note,
        same_as=f"R-{raw.same_as}" if raw.same_as else None,
        check=_check(review, raw),
        finding=f"F-{raw.recorded}" if raw.recorded else None,
    )


def _check(review: Review, raw: RawFinding) -> ValidatorCheck | None:
    if raw.outcome is None or raw.validator is None:
        return None
    by = review.member(raw.validator)
    return ValidatorCheck(by.name, model=by.choice.model, family=by.family, outcome=raw.outcome, reason=raw.reason)


def _usage(spending: Spending, seconds: float) -> Spending:
    return replace(spending, cost=spending.cost and round(spending.cost, 6), seconds=round(seconds, 2))
