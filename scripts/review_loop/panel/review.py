"""What a review is made of. Field names, or those given with `name=`, are the ledger's format."""

from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any

from msgspec import Struct, field
from msgspec.structs import astuple

from review_loop.core.findings.finding import Finding
from review_loop.core.findings.store import RunOrigin
from review_loop.core.models.backend import Backend
from review_loop.core.models.catalogue import HOST, backend_named
from review_loop.core.models.interface import ModelChoice, StopReason
from review_loop.core.output.document import doc
from review_loop.core.policy.guidelines import Guideline
from review_loop.router.lesson_lines import LessonLines

# The roles of the members that are not reviewers.
VALIDATOR = "validator"
TRIAGE = "triage"
EARLIER = "earlier"  # A member of an earlier run, kept only as the author or validator of reused findings.


class Verdict(StrEnum):
    CHANGES_NEEDED = "changes_needed"
    COMMENTS = "comments"
    CLEAN = "clean"
    INCOMPLETE = "incomplete"


class RawStatus(StrEnum):
    """What became of a raw finding when it was located and deduplicated. A candidate goes to the validator."""

    NEW = "new"
    MISQUOTED = "misquoted"
    DUPLICATE = "duplicate"
    CANDIDATE = "candidate"


class ValidatorOutcome(StrEnum):
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    UNCERTAIN = "uncertain"


class Chunk(Struct, frozen=True):
    """A part of one file's patch. Delivery and coverage are tracked chunk by chunk."""

    number: int
    path: str
    text: str  # As a reviewer gets it. Notes on the lessons that bear on its lines come last.
    added: tuple[int, ...]
    removed: tuple[int, ...]  # By their old numbers.
    start: int  # The lines that it shows, in the new file. A deleted file keeps its old numbers.
    end: int
    key: str  # Equal for the same edit under the same lessons and guidelines, wherever it is in the file.
    is_generated: bool
    is_sensitive: bool


class LessonText(Struct, frozen=True):
    id: str
    is_active: bool
    files: tuple[str, ...]
    text: str
    places: tuple[LessonLines, ...] = ()
    untried: tuple[str, ...] = ()  # The files in which its triggers could not be tried.


class OmittedFile(Struct, frozen=True):
    path: str
    why: str
    has_lines: Annotated[bool, doc("It may hold code, so the review is incomplete without it.")]


class RouteSummary(Struct, frozen=True):
    """The route as `review-loop route` printed it, in whichever version made the run."""

    headline: str
    about: str
    document: dict[str, Any]


class ReviewContext(Struct, frozen=True):
    """What the panel is told besides the patches. It is stored, so a run can be resumed or replayed as it was."""

    policy_name: str
    route: RouteSummary
    reasons: tuple[str, ...]
    description: str
    lessons: tuple[LessonText, ...]
    guidelines: tuple[Guideline, ...]
    omitted: tuple[OmittedFile, ...] = field(name="unshown")
    withdrawn: tuple[tuple[str, str], ...] = ()  # The path and text of each added line that only the last run had.
    related: tuple[LessonText, ...] = ()
    lesson_index: str = ""  # A line for each active lesson, the best first, as far as there is room.


class Budget(Struct, frozen=True):
    dollars: float | None = None
    tokens: int | None = None

    def __bool__(self) -> bool:
        return bool(self.dollars or self.tokens)


class Spending(Struct, frozen=True):
    """Tokens and cost are None unless they are known for every turn."""

    turns: int = 0
    input: Annotated[int | None, doc("Tokens, those read from a cache included.")] = 0
    output: int | None = 0
    cached: int | None = 0
    cost: Annotated[float | None, doc("Dollars at list rates.")] = 0
    seconds: float = 0

    @classmethod
    def total(cls, parts: Iterable["Spending"]) -> "Spending":
        columns = zip(astuple(cls()), *map(astuple, parts), strict=True)
        sums: list[Any] = [None if None in column else sum(column) for column in columns]
        return cls(*sums)


class Prompt(Struct, frozen=True):
    system: str
    closing: str  # The role, then the output instructions.


class Member(Struct, frozen=True):
    """One reviewer, validator or triager. The ledger and JSON output call it a seat."""

    number: int
    name: str
    role: str
    choice: ModelChoice
    family: str
    is_small: bool
    takes_generated: bool  # Only one reviewer reads the lock files and generated code.
    prompt: Prompt
    version: str  # Of the prompt.
    signature: str  # Members with equal signatures can reuse each other's reading.
    stop: StopReason | None = None
    note: str = ""
    had_tools: bool = True  # False if any of its work, in this run or reused, was done without tools.
    spending: Spending = Spending()

    @property
    def is_reviewer(self) -> bool:
        return self.role not in (VALIDATOR, TRIAGE, EARLIER)

    @property
    def backend(self) -> Backend:
        return backend_named(self.choice.backend)

    @property
    def is_hosted(self) -> bool:
        """Whether one of the host's sub-agents does its work."""
        return self.choice.backend == HOST


class ChunkRead(Struct, frozen=True):
    member: int = field(name="seat")
    chunk: int = field(name="piece")
    is_answered: bool = False  # The reviewer went on to give its findings.
    carried_from: int | None = None  # The earlier run in which it was read.


class RawFinding(Struct, frozen=True, rename={"member": "seat", "status": "fate"}):
    """A finding as one reviewer gave it, and how far it has come."""

    number: int  # 0 until it is stored.
    member: int
    finding: Finding
    status: RawStatus = RawStatus.NEW
    note: str = ""
    same_as: int | None = None  # The raw finding that it duplicates.
    validator: int | None = None
    outcome: ValidatorOutcome | None = None
    reason: str = ""  # The validator's reason for `outcome`.
    rank: int | None = None  # Its place in the triage's order.
    recorded: int | None = None  # The finding that it became.
    earlier: tuple[int, ...] = ()  # The numbers that this finding had in earlier runs.

    @property
    def id(self) -> str:
        return f"R-{self.number}"

    @property
    def awaits_check(self) -> bool:
        return self.status is RawStatus.CANDIDATE and self.outcome is None

    def precedence(self) -> tuple[int, float, int]:
        """A sort key with the most severe first. It does not depend on which reviewer answered first."""
        return self.finding.severity.rank, -self.finding.confidence, self.member


class Review(Struct, frozen=True, dict=True):
    origin: RunOrigin
    branch: str
    level: str
    context: ReviewContext
    chunks: tuple[Chunk, ...]  # In path order. Each one's number is its index.
    budget: Budget
    run: int | None = None  # None until it is recorded.
    members: tuple[Member, ...] = ()
    reads: tuple[ChunkRead, ...] = ()
    raw_findings: tuple[RawFinding, ...] = ()
    seconds: float = 0
    replay_of: int | None = None

    def member(self, number: int) -> Member:
        return next(member for member in self.members if member.number == number)

    @property
    def reviewers(self) -> list[Member]:
        return [member for member in self.members if member.is_reviewer]

    @property
    def active_members(self) -> list[Member]:
        """The members, except validators that had nothing to check and a triage that did not run."""
        validators = {raw.validator for raw in self.raw_findings}
        return [x for x in self.members if x.is_reviewer or x.number in validators or (x.role == TRIAGE and x.stop)]

    @property
    def spending(self) -> Spending:
        return Spending.total(member.spending for member in self.members)

    def assigned_chunks(self, member: Member) -> list[Chunk]:
        return [chunk for chunk in self.chunks if member.takes_generated or not chunk.is_generated]

    def unanswered_chunks(self, member: Member) -> list[Chunk]:
        answered = {read.chunk for read in self.reads if read.member == member.number and read.is_answered}
        return [chunk for chunk in self.assigned_chunks(member) if chunk.number not in answered]

    def pending_checks(self, validator: Member) -> list[RawFinding]:
        pending = (raw for raw in self.raw_findings if raw.awaits_check and raw.validator == validator.number)
        return sorted(pending, key=RawFinding.precedence)

    def has_work(self, member: Member) -> bool:
        return bool(self.unanswered_chunks(member) if member.is_reviewer else self.pending_checks(member))

    def duplicates_of(self, raw: RawFinding) -> list[RawFinding]:
        return [other for other in self.raw_findings if other.same_as == raw.number]

    def finders_of(self, raw: RawFinding) -> list[Member]:
        return [self.member(report.member) for report in (raw, *self.duplicates_of(raw))]

    def families_of(self, raw: RawFinding) -> set[str]:
        return {member.family for member in self.finders_of(raw)}

    @property
    def live_candidates(self) -> list[RawFinding]:
        candidates = (raw for raw in self.raw_findings if raw.status is RawStatus.CANDIDATE)
        return [raw for raw in candidates if raw.outcome is not ValidatorOutcome.REJECTED]

    @property
    def dropped_defects(self) -> list[RawFinding]:
        """Bugs and blockers that nobody could check, because they name no place that exists."""
        dropped = (raw for raw in self.raw_findings if raw.status is RawStatus.MISQUOTED and raw.finding.is_defect)
        return sorted(dropped, key=RawFinding.precedence)

    @cached_property
    def chunks_by_path(self) -> dict[str, list[Chunk]]:
        by_path: dict[str, list[Chunk]] = {}
        for chunk in self.chunks:
            by_path.setdefault(chunk.path, []).append(chunk)
        return by_path
