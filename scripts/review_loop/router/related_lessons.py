"""Putting lessons in order of how much they bear on a change, and finding some that do from outside their scope."""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from itertools import islice
from posixpath import splitext
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.globs import Patterns
from review_loop.core.languages.roles import is_source
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import Lesson
from review_loop.core.policy.policy import Policy
from review_loop.router.applicable_lessons import ApplicableLesson, LessonPlace

MAX_RELATED = 3


class RelatedLesson(NamedTuple):
    """An active lesson from outside its scope that may bear on the change. It changes no level."""

    checked: CheckedLesson
    at: LessonPlace
    is_strong: bool  # Only a strong one is shown to people.


class RankedLessons(NamedTuple):
    applicable: tuple[ApplicableLesson, ...]
    related: tuple[RelatedLesson, ...] = ()
    strong: frozenset[str] = frozenset()  # The ids of the applicable lessons that the changed code itself is about.


def rank_lessons(change: Change, policy: Policy, applicable: Sequence[ApplicableLesson], today: date) -> RankedLessons:
    if not policy.lessons_file.lessons:
        return RankedLessons(tuple(applicable))
    from review_loop.router.lesson_ranking import LessonRanking  # Slow to import.

    ranking = LessonRanking(change, policy, applicable, today, _paths_outside_scope)
    related = [RelatedLesson(checked, *ranking.reason(checked)) for checked in islice(ranking.others(), MAX_RELATED)]
    related.sort(key=lambda each: not each.is_strong)
    return RankedLessons(ranking.applicable, tuple(related), ranking.strong)


def _paths_outside_scope(lesson: Lesson, paths: frozenset[str]) -> frozenset[str]:
    """Within its scope, a lesson that does not apply was found to be quiet, as by a trigger that did not match."""
    return _outside(lesson.scope.patterns, bool(lesson.triggers), paths)


@lru_cache(maxsize=1000)
def _outside(patterns: tuple[str, ...], has_trigger: bool, paths: frozenset[str]) -> frozenset[str]:
    scope = Patterns(patterns)
    outside = paths - {path for glob in scope.included() for path in paths if glob.clue in path and scope.matches(path)}
    if not has_trigger:
        return outside
    # A lesson with a trigger is about code, or files like its own, and not about the changelog that goes with them.
    suffixes = {splitext(pattern)[1] for pattern in patterns}
    return frozenset(path for path in outside if is_source(path) or splitext(path)[1] in suffixes)
