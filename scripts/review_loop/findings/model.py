"""One shape for what any reviewer finds, and what became of it."""

from enum import StrEnum
from typing import NamedTuple

from review_loop.lessons.values import span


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
        return f"{self.path}:{span(self.start, self.end)}"


class Standing(StrEnum):
    LIVE = "live"
    EXPLAINED = "explained"  # A lesson answers it. Both are shown.
    SILENCED = "silenced"  # An exception covers it.


class Answer(NamedTuple):
    """A lesson that speaks to a finding, as it read at the time."""

    lesson: str
    title: str
    why: str
    ask: str | None
    doubt: str = ""  # If it is not active. It is then only a question (R6).


class Weighed(NamedTuple):
    finding: Finding
    code: str  # Its lines at the time. The quote may be less, or code that the change removes.
    standing: Standing = Standing.LIVE
    answer: Answer | None = None


class Source(StrEnum):
    AGENT = "agent"
    APPRENTICE = "apprentice"
    PASTED = "pasted"


class Run(NamedTuple):
    number: int
    at: str
    source: Source
    reviewer: str
    change_key: str
    head_name: str
    base: str | None
    head: str | None
    policy: str | None


class Call(StrEnum):
    ACCEPTED = "accepted"
    OVERRIDDEN = "overridden"


class Ruling(NamedTuple):
    kind: Call
    person: str
    why: str
    lesson: str | None
    at: str


class Recorded(NamedTuple):
    number: int
    run: Run
    finding: Finding
    code: str
    standing: Standing
    answer: Answer | None
    rulings: tuple[Ruling, ...]  # Oldest first. The last one stands.

    @property
    def id(self) -> str:
        return f"F-{self.number}"

    @property
    def ruling(self) -> Ruling | None:
        return self.rulings[-1] if self.rulings else None
