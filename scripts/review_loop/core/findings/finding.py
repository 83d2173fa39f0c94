"""What any reviewer finds, and what became of it. The Structs' field names are the stored and the printed format."""

from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Struct, structs

from review_loop.core.lines import format_range
from review_loop.core.output.document import doc


def plain_keyword(typed: object) -> str:
    """A value from a fixed list, without its case, spaces and separators: "Nit-pick " is "nitpick"."""
    return "".join(filter(str.isalnum, typed.lower())) if isinstance(typed, str) else ""


class Severity(StrEnum):
    BLOCKER = "blocker"
    BUG = "bug"
    IMPROVEMENT = "improvement"
    NITPICK = "nitpick"

    @classmethod
    def _missing_(cls, value: object) -> "Severity | None":
        return cls.named(value)

    @classmethod
    def named(cls, typed: object) -> "Severity | None":
        return next((severity for severity in cls if severity == plain_keyword(typed)), None)

    @property
    def rank(self) -> int:
        """0 for the most severe."""
        return list(Severity).index(self)


SEVERITIES = tuple(map(str, Severity))


class Finding(Struct, frozen=True):
    path: str
    start: int
    end: int
    severity: Severity
    confidence: float
    title: str
    body: str
    quote: str
    lessons: tuple[str, ...] = ()

    @property
    def where(self) -> str:
        return f"{self.path}:{format_range(self.start, self.end)}"

    @property
    def is_defect(self) -> bool:
        """Whether it claims a bug or a blocker. A review that drops such a finding is never called clean."""
        return self.severity in (Severity.BLOCKER, Severity.BUG)


class Standing(StrEnum):
    LIVE = "live"
    EXPLAINED = "explained"  # A lesson answers it. Both are shown.
    SILENCED = "silenced"  # An exception covers it.


class LessonAnswer(Struct, frozen=True):
    """A lesson that answers a finding, as it read at the time. An inactive lesson is only a question (R6)."""

    lesson: str
    title: str
    why: str
    ask: str | None
    doubt: Annotated[str, doc("Empty if the lesson was active.")] = ""


class AssessedFinding(NamedTuple):
    finding: Finding
    code: str  # The finding's lines at the time. The quote may be a part of them, or removed code.
    standing: Standing = Standing.LIVE
    answer: LessonAnswer | None = None


class RunSource(StrEnum):
    AGENT = "agent"
    APPRENTICE = "apprentice"
    PASTED = "pasted"


class Run(Struct, frozen=True):
    """One reviewer's pass over one change. `base`, `head` and `policy` are commits."""

    number: int
    at: str
    source: RunSource
    reviewer: str
    change_key: Annotated[str, doc("Equal for changes with the same content.")]
    head_name: str
    base: str | None
    head: str | None
    policy: str | None


class RulingKind(StrEnum):
    ACCEPTED = "accepted"
    OVERRIDDEN = "overridden"


class Ruling(Struct, frozen=True):
    kind: RulingKind
    person: str
    why: str
    lesson: str | None
    at: str


class RecordedFinding(NamedTuple):
    number: int
    run: Run
    finding: Finding
    code: str
    standing: Standing
    answer: LessonAnswer | None
    rulings: tuple[Ruling, ...]  # Oldest first. The last one stands.

    @property
    def id(self) -> str:
        return f"F-{self.number}"

    @property
    def ruling(self) -> Ruling | None:
        return self.rulings[-1] if self.rulings else None

    @property
    def is_accepted(self) -> bool:
        return self.ruling is not None and self.ruling.kind is RulingKind.ACCEPTED

    @property
    def is_overridden(self) -> bool:
        return self.ruling is not None and self.ruling.kind is RulingKind.OVERRIDDEN


class FindingEntry(Struct, frozen=True):
    """A finding as JSON output lists it. `id` and `run` are null if it was not recorded."""

    id: str | None
    run: int | None
    path: str
    start: int
    end: int
    severity: Severity
    confidence: float
    title: str
    body: str
    quote: str
    lessons: tuple[str, ...]
    code: Annotated[str, doc("Its lines at the time.")]
    standing: Standing
    answer: Annotated[LessonAnswer | None, doc("A lesson that answers it.")]
    rulings: Annotated[tuple[Ruling, ...], doc("Oldest first. The last one stands.")]


def finding_entry(given: RecordedFinding | AssessedFinding) -> FindingEntry:
    fields = structs.asdict(given.finding)
    fields.update(code=given.code, standing=given.standing, answer=given.answer)
    if isinstance(given, AssessedFinding):
        return FindingEntry(id=None, run=None, rulings=(), **fields)
    return FindingEntry(id=given.id, run=given.run.number, rulings=given.rulings, **fields)
