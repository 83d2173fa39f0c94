"""A route: the answer to "how much review does this need?", with its reasons."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from review_loop.change.model import FileChange
from review_loop.levels import Level
from review_loop.policy.codeowners import Group
from review_loop.routing.bearing import Bearing
from review_loop.routing.risk.model import Standing
from review_loop.routing.signals.model import Hotspot, Place


class Reason(NamedTuple):
    source: Literal["floor", "lesson", "signal", "history", "reviewer"]
    level: Level
    text: str
    rule: str | None = None  # R2, R3 or R13, a lesson's id, or the name of a signal or of what history shows.
    place: Place | None = None
    paths: tuple[str, ...] = ()  # The changed files that it is about.
    commits: tuple[str, ...] = ()  # Past ones that show it.


class Raise(NamedTuple):
    level: Level
    because: str


class Approvals(NamedTuple):
    number: int
    required_from: tuple[str, ...] = ()
    groups: tuple[Group, ...] = ()
    notes: tuple[str, ...] = ()


class RoutedFile(NamedTuple):
    file: FileChange
    floor: Level
    owners: tuple[str, ...]


class RoutedLesson(NamedTuple):
    bearing: Bearing
    level: Level
    ask: str | None


class Question(NamedTuple):
    lesson: str
    ask: str | None
    text: str


@dataclass(frozen=True)
class Route:
    level: Level
    floor: Level
    score: float
    history: Standing
    size: int
    approvals: Approvals
    files: tuple[RoutedFile, ...]
    reasons: tuple[Reason, ...]  # The highest first.
    read_first: tuple[Hotspot, ...]
    lessons: tuple[RoutedLesson, ...]  # The most pressing first.
    questions: tuple[Question, ...]
    ignored: tuple[str, ...]
    warnings: tuple[str, ...]
