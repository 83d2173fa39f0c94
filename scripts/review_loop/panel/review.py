"""What a review is made of. A seat is one reviewer, validator or triager, and a piece is a part of a patch."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from review_loop.core.findings.finding import Finding, Severity
from review_loop.core.findings.store import RunOrigin
from review_loop.core.models.catalogue import HOST
from review_loop.core.models.interface import ModelChoice, StopReason
from review_loop.core.policy.guidelines import Guideline

VALIDATOR = "validator"
TRIAGE = "triage"
EARLIER = "earlier"  # A seat of an earlier run, which is here only because its findings are.


def is_defect(finding: Finding) -> bool:
    """Whether it claims a bug or a blocker. Such a finding is never dropped from a review that is called clean."""
    return finding.severity in (Severity.BLOCKER, Severity.BUG)


class Verdict(StrEnum):
    CHANGES_NEEDED = "changes_needed"
    COMMENTS = "comments"
    CLEAN = "clean"
    INCOMPLETE = "incomplete"


class RawStatus(StrEnum):
    """What code made of a raw finding."""

    NEW = "new"
    MISQUOTED = "misquoted"
    DUPLICATE = "duplicate"
    CANDIDATE = "candidate"


class ValidatorOutcome(StrEnum):
    """What the validator made of a candidate."""

    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    UNCERTAIN = "uncertain"


class Chunk(NamedTuple):
    number: int
    path: str
    text: str  # As a reviewer gets it.
    added: tuple[int, ...]
    removed: tuple[int, ...]  # By their old numbers.
    start: int  # The lines that it shows, of the new file. A deleted file keeps its old numbers.
    end: int
    key: str  # Equal where the same edit is made under the same rules, wherever it stands in the file.
    is_generated: bool
    is_sensitive: bool


class LessonText(NamedTuple):
    """A lesson, worded for a reviewer."""

    id: str
    is_active: bool
    files: tuple[str, ...]
    text: str


class OmittedFile(NamedTuple):
    path: str
    why: str
    has_lines: bool  # It may be text, so a review without it is incomplete.


class RouteSummary(NamedTuple):
    """The route as `review-loop route` gives it."""

    headline: str
    about: str
    document: dict[str, Any]


class ReviewContext(NamedTuple):
    """What the panel is told besides the patches. It is kept, so a run can be taken up or replayed as it was."""

    policy_name: str
    route: RouteSummary
    reasons: tuple[str, ...]
    description: str
    lessons: tuple[LessonText, ...]
    guidelines: tuple[Guideline, ...]
    unshown: tuple[OmittedFile, ...]
    withdrawn: tuple[tuple[str, str], ...] = ()  # Lines, by path, that the last run had and this one has not.


class Budget(NamedTuple):
    dollars: float | None = None
    tokens: int | None = None

    def over(self, standing: "Budget") -> "Budget":
        """A budget that is asked for replaces the one that stood."""
        return self if any(self) else standing


class Prompt(NamedTuple):
    system: str
    closing: str  # The role, then the output instructions.


class Member(NamedTuple):
    number: int
    name: str
    role: str
    choice: ModelChoice
    family: str
    is_small: bool
    takes_generated: bool  # One reviewer reads the lock files and generated code.
    prompt: Prompt
    version: str
    signature: str  # Equal where one seat's work may stand for another's.
    stop: StopReason | None = None
    note: str = ""
    had_tools: bool = True  # False if any of its work, in this run or carried into it, was done without look-ups.

    @property
    def is_reviewer(self) -> bool:
        return self.role not in (VALIDATOR, TRIAGE, EARLIER)

    @property
    def is_hosted(self) -> bool:
        return self.choice.backend == HOST


class ChunkRead(NamedTuple):
    seat: int
    piece: int
    is_answered: bool  # The reviewer went on to give its findings.
    carried_from: int | None = None


class RawFinding(NamedTuple):
    number: int
    seat: int
    finding: Finding
    fate: RawStatus = RawStatus.NEW
    note: str = ""
    same_as: int | None = None
    validator: int | None = None
    outcome: ValidatorOutcome | None = None
    reason: str = ""
    rank: int | None = None
    recorded: int | None = None  # The finding that it became.
    earlier: tuple[int, ...] = ()  # The findings that it was in earlier runs.

    @property
    def id(self) -> str:
        return f"R-{self.number}"

    @property
    def precedence(self) -> tuple[int, float, int]:
        """The gravest first. It does not depend on which reviewer happened to answer first."""
        return self.finding.severity.rank, -self.finding.confidence, self.seat

    @property
    def awaits_check(self) -> bool:
        return self.fate is RawStatus.CANDIDATE and self.outcome is None


class Spending(NamedTuple):
    """Tokens and cost are None unless they are known for every turn."""

    turns: int = 0
    input: int | None = 0
    output: int | None = 0
    cached: int | None = 0
    cost: float | None = 0
    seconds: float = 0


@dataclass(frozen=True)
class Review:
    run: int | None  # None until it is recorded.
    origin: RunOrigin
    branch: str
    level: str
    dossier: ReviewContext
    pieces: tuple[Chunk, ...]  # In path order. Each one's number is its index.
    budget: Budget
    seats: tuple[Member, ...] = ()
    reads: tuple[ChunkRead, ...] = ()
    raws: tuple[RawFinding, ...] = ()
    spent: tuple[Spending, ...] = ()  # For each seat.
    seconds: float = 0
    replay_of: int | None = None

    def seat(self, number: int) -> Member:
        return next(each for each in self.seats if each.number == number)

    @property
    def reviewers(self) -> list[Member]:
        return [each for each in self.seats if each.is_reviewer]

    def share_of(self, seat: Member) -> list[Chunk]:
        return [each for each in self.pieces if seat.takes_generated or not each.is_generated]

    def owed_by(self, seat: Member) -> list[Chunk]:
        answered = {each.piece for each in self.reads if each.seat == seat.number and each.is_answered}
        return [each for each in self.share_of(seat) if each.number not in answered]

    def checks_of(self, seat: Member) -> list[RawFinding]:
        waiting = (each for each in self.raws if each.awaits_check and each.validator == seat.number)
        return sorted(waiting, key=lambda each: each.precedence)

    def has_work(self, seat: Member) -> bool:
        return bool(self.owed_by(seat) if seat.is_reviewer else self.checks_of(seat))

    def twins_of(self, raw: RawFinding) -> list[RawFinding]:
        return [each for each in self.raws if each.same_as == raw.number]

    def families_of(self, raw: RawFinding) -> set[str]:
        return {self.seat(each.seat).family for each in (raw, *self.twins_of(raw))}

    @property
    def dropped_defects(self) -> list[RawFinding]:
        """Bugs and blockers that nobody could check, because they name no place that exists."""
        dropped = (each for each in self.raws if each.fate is RawStatus.MISQUOTED and is_defect(each.finding))
        return sorted(dropped, key=lambda each: each.precedence)

    @cached_property
    def pieces_by_path(self) -> dict[str, list[Chunk]]:
        found: dict[str, list[Chunk]] = {}
        for piece in self.pieces:
            found.setdefault(piece.path, []).append(piece)
        return found
