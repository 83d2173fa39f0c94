"""The lines of a change that lessons bear on, as plain records for the features that store or print them."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated

from msgspec import Struct

from review_loop.core.change.change import Change
from review_loop.core.output.document import doc
from review_loop.core.policy.policy import Policy
from review_loop.router.applicable_lessons import find_applicable_lessons
from review_loop.router.related_lessons import RankedLessons, rank_lessons


class LessonLines(Struct, frozen=True):
    """Lines that a lesson bears on. That is no finding: the code there may be right."""

    lesson: str
    title: str
    path: str
    start: int
    end: int
    because: Annotated[str, doc("What the change does there.")]
    related: Annotated[bool, doc("The lesson is from outside its scope.")] = False

    @property
    def text(self) -> str:
        return f'{self.lesson} "{self.title}"{" (related)" if self.related else ""}: the change {self.because}.'


def lessons_bearing_on(change: Change, policy: Policy) -> RankedLessons:
    return rank_lessons(change, policy, find_applicable_lessons(change, policy, date.today()), date.today())


def lesson_lines(ranked: RankedLessons) -> Iterator[LessonLines]:
    """Yield the places of the applicable lessons, and then those of the strong related ones."""
    for applicable in ranked.applicable:
        lesson = applicable.checked.lesson
        yield from (LessonLines(lesson.id, lesson.title, *each.place, each.because) for each in applicable.places)
    for related in ranked.related:
        if related.is_strong:
            lesson = related.checked.lesson
            yield LessonLines(lesson.id, lesson.title, *related.at.place, related.at.because, related=True)
