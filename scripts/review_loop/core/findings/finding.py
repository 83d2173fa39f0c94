"""One shape for what any reviewer finds, and what became of it."""

from enum import StrEnum
from typing import NamedTuple

from review_loop.core.lines import format_range


class Severity(StrEnum):
    BLOCKER = "blocker"
    BUG = "bug"
    IMPROVEMENT = "improvement"
    NITPICK = "nitpick"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Finding(NamedTuple):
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


class Standing(StrEnum):
    LIVE = "live"
    EXPLAINED = "explained"  # A lesson answers it. Both are shown.
    SILENCED = "silenced"  # An exception covers it.


class LessonAnswer(NamedTuple):
    """A lesson that speaks to a finding, as it read at the time."""

    lesson: str
    title: str
    why: str
    ask: str | None
    doubt: str = ""  # If it is not active. It is then only a question (R6).


class AssessedFinding(NamedTuple):
    finding: Finding
    code: str  # Its lines at the time. The quote may be less, or code that the change removes.
    standing: Standing = Standing.LIVE
    answer: LessonAnswer | None = None


class RunSource(StrEnum):
    AGENT = "agent"
    APPRENTICE = "apprentice"
    PASTED = "pasted"


class Run(NamedTuple):
    number: int
    at: str
    source: RunSource
    reviewer: str
    change_key: str
    head_name: str
    base: str | None
    head: str | None
    policy: str | None


class RulingKind(StrEnum):
    ACCEPTED = "accepted"
    OVERRIDDEN = "overridden"


class Ruling(NamedTuple):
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
