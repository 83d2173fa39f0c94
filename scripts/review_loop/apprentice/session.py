"""One session: an exercise, and what the junior has done with it so far."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from review_loop.core.findings.finding import Finding
from review_loop.core.git.refs import NamedCommit


class SessionStage(StrEnum):
    READING = "reading"
    JUDGING = "judging"
    DONE = "done"


class Opinion(StrEnum):
    AGREE = "agree"
    DISAGREE = "disagree"
    UNSURE = "unsure"


class AssignedLesson(NamedTuple):
    """A lesson on the reading list, with its code on the protected branch."""

    id: str
    title: str
    kind: str
    why: str
    ask: str | None
    doubt: str
    path: str = ""
    start: int = 0
    code: tuple[str, ...] = ()
    beside: str = ""  # The changed file that it goes with,
    line: int = 0  # and the line there, if it has one.


class TourStop(NamedTuple):
    """One file on the tour."""

    path: str
    about: str
    names: tuple[str, ...]
    owners: tuple[str, ...]
    tests: tuple[str, ...]


class HintTarget(NamedTuple):
    """What the hints lead to."""

    question: str
    path: str
    start: int
    end: int


class ReviewPoint(NamedTuple):
    """One thing that the junior said."""

    text: str
    path: str = ""
    start: int = 0
    end: int = 0


class Judgement(NamedTuple):
    stance: Opinion
    because: str
    lessons: tuple[str, ...]  # The active ones that the reason cites, and that cover the code.


class SessionItem(NamedTuple):
    """A finding for the junior to judge, or a drill's answer."""

    finding: Finding
    code: str
    recorded: int | None = None  # Its number in the ledger.
    refuted: str = ""  # For a decoy: who refuted it, and why.
    refuted_by: str | None = None  # A lesson.
    is_shown: bool = False
    judgement: Judgement | None = None
    is_caught: bool | None = None  # The junior's own word on whether their review had it.


@dataclass(frozen=True)
class ApprenticeSession:
    number: int
    person: str
    started: str
    change_key: str
    head: str | None
    policy: NamedCommit
    about: str
    files: tuple[str, ...]
    lessons: tuple[AssignedLesson, ...]
    tour: tuple[TourStop, ...]
    drill: str = ""  # What a drill was made from, for the debrief. Empty for a real review.
    stage: SessionStage = SessionStage.READING
    target: HintTarget | None = None
    hints: tuple[str, ...] = ()  # When each was given.
    asks: int = 0  # For the list, before submitting.
    comments: tuple[ReviewPoint, ...] = ()
    review: str = ""
    points: tuple[ReviewPoint, ...] = ()
    submitted: str = ""
    has_agent_review: bool = False
    items: tuple[SessionItem, ...] = ()

    @property
    def was_revealed(self) -> bool:
        return self.stage is not SessionStage.READING and not self.submitted

    @property
    def waiting(self) -> list[int]:
        """The items that are still to judge."""
        return [] if self.drill else [index for index, item in enumerate(self.items) if item.judgement is None]
