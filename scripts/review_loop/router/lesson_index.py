"""One line for each active lesson, for a model to choose from. It finds the right one far more often than words do."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.lessons.lesson import Kind, Lesson
from review_loop.core.output.report import ReportItem, ReportSection
from review_loop.core.policy.policy import Policy
from review_loop.core.text import shorten
from review_loop.router.applicable_lessons import ApplicableLesson
from review_loop.router.related_lessons import LessonRanking

INDEX_SIZE = 18_000  # Characters. Hosts cut output that is much longer.
SEE_THE_REST = "Others that bear less on the change did not fit: see `review-loop lessons search WORDS` or `list`."
_LONGEST_TITLE = 160
_SHORTEST_WHY, _LONGEST_WHY = 100, 600


class IndexEntry(NamedTuple):
    id: str
    text: str  # Its kind, its title and the start of its why, on one line.


class LessonIndex(NamedTuple):
    entries: tuple[IndexEntry, ...]  # The best first.
    is_whole: bool

    @property
    def lines(self) -> list[str]:
        return [f"{entry.id} {entry.text}" for entry in self.entries]

    def section(self) -> ReportSection:
        rest = [] if self.is_whole else [SEE_THE_REST]
        return ReportSection(
            "Index of active lessons", [ReportItem("", block=[*self.lines, *rest])] if self.entries else []
        )


def lesson_index(
    change: Change, policy: Policy, applicable: Sequence[ApplicableLesson], today: date, size: int = INDEX_SIZE
) -> LessonIndex:
    """Titles come first. The room that they leave goes to the whys, of the best lessons if not of all."""
    headings: list[tuple[Lesson, str]] = []
    is_whole, room = True, size - len(SEE_THE_REST)
    for checked in LessonRanking(change, policy, applicable, today).active():
        heading = _heading(checked.lesson)
        needed = len(f"{checked.lesson.id} {heading}\n")
        if needed > room:
            is_whole = False
            break
        room -= needed
        headings.append((checked.lesson, heading))
    entries, width = [], _fair_width([len(lesson.why) for lesson, _ in headings], room)
    for lesson, heading in headings:
        why = f" Why: {shorten(lesson.why, width)}"
        if len(why) <= room:
            heading, room = heading + why, room - len(why)
        entries.append(IndexEntry(lesson.id, heading))
    return LessonIndex(tuple(entries), is_whole)


def _heading(lesson: Lesson) -> str:
    kind: str = lesson.kind
    if lesson.kind is Kind.EXCEPTION:  # Anywhere else, it must not keep a reviewer quiet.
        kind += f", only in {shorten(', '.join(lesson.scope.patterns), _LONGEST_TITLE)}"
    return f"({kind}) {shorten(lesson.title, _LONGEST_TITLE).removesuffix('.')}."


def _fair_width(lengths: Sequence[int], room: int) -> int:
    """The most of each why that lets them all fit, within the limits."""
    widths = range(_LONGEST_WHY, _SHORTEST_WHY, -20)
    fitting = (width for width in widths if sum(min(length, width) + len(" Why: ") for length in lengths) <= room)
    return next(fitting, _SHORTEST_WHY)
