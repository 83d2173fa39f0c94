"""One session: an exercise, and what the junior has done with it so far."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from review_loop.findings.model import Finding
from review_loop.git.refs import Named


class Stage(StrEnum):
    READING = "reading"
    JUDGING = "judging"
    DONE = "done"


class Stance(StrEnum):
    AGREE = "agree"
    DISAGREE = "disagree"
    UNSURE = "unsure"


class Reading(NamedTuple):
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


class Stop(NamedTuple):
    """One file on the tour."""

    path: str
    about: str
    names: tuple[str, ...]
    owners: tuple[str, ...]
    tests: tuple[str, ...]


class Target(NamedTuple):
    """What the hints lead to."""

    question: str
    path: str
    start: int
    end: int


class Point(NamedTuple):
    """One thing that the junior said."""

    text: str
    path: str = ""
    start: int = 0
    end: int = 0


class Judgement(NamedTuple):
    stance: Stance
    because: str
    lessons: tuple[str, ...]  # The active ones that the reason cites, and that cover the code.


class Item(NamedTuple):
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
class Session:
    number: int
    person: str
    started: str
    change_key: str
    head: str | None
    policy: Named
    about: str
    files: tuple[str, ...]
    lessons: tuple[Reading, ...]
    tour: tuple[Stop, ...]
    drill: str = ""  # What a drill was made from, for the debrief. Empty for a real review.
    stage: Stage = Stage.READING
    target: Target | None = None
    hints: tuple[str, ...] = ()  # When each was given.
    asks: int = 0  # For the list, before submitting.
    comments: tuple[Point, ...] = ()
    review: str = ""
    points: tuple[Point, ...] = ()
    submitted: str = ""
    has_agent_review: bool = False
    items: tuple[Item, ...] = ()

    @property
    def was_revealed(self) -> bool:
        return self.stage is not Stage.READING and not self.submitted

    @property
    def waiting(self) -> list[int]:
        """The items that are still to judge."""
        return [] if self.drill else [index for index, item in enumerate(self.items) if item.judgement is None]
