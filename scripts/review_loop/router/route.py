"""A route: the answer to "how much review does this need?", with its reasons."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from review_loop.core.change.change import FileChange
from review_loop.core.levels import Level
from review_loop.core.policy.codeowners import OwnerGroup
from review_loop.router.applicable_lessons import ApplicableLesson
from review_loop.router.risk.result import HistoryCoverage
from review_loop.router.signals.signal import Hotspot, Place


class RouteReason(NamedTuple):
    source: Literal["floor", "lesson", "signal", "history", "reviewer"]
    level: Level
    text: str
    rule: str | None = None  # R2, R3 or R13, a lesson's id, or the name of a signal or of what history shows.
    place: Place | None = None
    paths: tuple[str, ...] = ()  # The changed files that it is about.
    commits: tuple[str, ...] = ()  # Past ones that show it.


class RaisedLevel(NamedTuple):
    level: Level
    because: str


class RequiredApprovals(NamedTuple):
    number: int
    required_from: tuple[str, ...] = ()
    groups: tuple[OwnerGroup, ...] = ()
    notes: tuple[str, ...] = ()


class RoutedFile(NamedTuple):
    file: FileChange
    floor: Level
    owners: tuple[str, ...]


class RoutedLesson(NamedTuple):
    bearing: ApplicableLesson
    level: Level
    ask: str | None


class LessonQuestion(NamedTuple):
    lesson: str
    ask: str | None
    text: str


@dataclass(frozen=True)
class Route:
    level: Level
    floor: Level
    score: float
    history: HistoryCoverage
    size: int
    approvals: RequiredApprovals
    files: tuple[RoutedFile, ...]
    reasons: tuple[RouteReason, ...]  # The highest first.
    read_first: tuple[Hotspot, ...]
    lessons: tuple[RoutedLesson, ...]  # The most pressing first.
    questions: tuple[LessonQuestion, ...]
    ignored: tuple[str, ...]
    warnings: tuple[str, ...]
