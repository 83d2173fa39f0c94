"""The records of a `Route`: the level, its reasons and the approvals. `decide_level.py` fills them in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec import Struct

from review_loop.core.change.change import FileChange
from review_loop.core.levels import Level
from review_loop.core.lines import Lines, format_location, format_range
from review_loop.core.policy.codeowners import OwnerGroup
from review_loop.core.text import list_first
from review_loop.router.applicable_lessons import ApplicableLesson, LessonPlace
from review_loop.router.related_lessons import RelatedLesson
from review_loop.router.risk.result import HistoryCoverage
from review_loop.router.signals.signal import Hotspot, Place

ReasonSource = Literal["floor", "lesson", "signal", "history", "reviewer"]


class RouteReason(NamedTuple):
    source: ReasonSource
    level: Level
    text: str
    rule: str | None = None  # R2, R3 or R13, a lesson's id, or the name of a signal or of what history shows.
    place: Place | None = None
    paths: tuple[str, ...] = ()  # The changed files that it is about.
    commits: tuple[str, ...] = ()  # Past commits that show it.

    @property
    def full_text(self) -> str:
        """A signal's own text does not say where it is, so its place is added."""
        return f"{self.text} ({place_text(self.place)})" if self.source == "signal" and self.place else self.text


class RequiredApprovals(NamedTuple):
    number: int
    required_from: tuple[str, ...] = ()
    only_for_wording: tuple[str, ...] = ()  # Those of them who are asked only because their lesson is reworded.
    groups: tuple[OwnerGroup, ...] = ()
    notes: tuple[str, ...] = ()


class RoutedFile(NamedTuple):
    file: FileChange
    floor: Level
    owners: tuple[str, ...]


class RoutedLesson(NamedTuple):
    applicable: ApplicableLesson
    level: Level
    ask: str | None  # The person to ask about it.


class RoutedRelated(NamedTuple):
    related: RelatedLesson
    ask: str | None


class LessonQuestion(Struct, frozen=True):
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
    lessons: tuple[RoutedLesson, ...]  # In order of how much each bears on the change.
    related: tuple[RoutedRelated, ...]  # The best first.
    questions: tuple[LessonQuestion, ...]
    ignored: tuple[str, ...]  # What the change claims or adds that has no effect on its review.
    warnings: tuple[str, ...]


def place_text(place: Place) -> str:
    return f"{place.path}:{format_range(place.start, place.end)}"


def lesson_place_text(at: LessonPlace) -> str:
    return f"{place_text(at.place)} {at.because}"


def also_at_text(places: Sequence[Lines]) -> str:
    """A sentence on a lesson's places after the first, or nothing."""
    others = dict.fromkeys(format_location(place.path, place.start, place.end) for place in places[1:])
    return f"Also at {list_first(others, 2)}." if others else ""


def untried_text(paths: Sequence[str]) -> str:
    return f"Its triggers could not be tried on {list_first(paths)}, so it applies by scope."
