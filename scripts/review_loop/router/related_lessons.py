"""Putting the lessons in order of how much they bear on a change."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.policy.policy import Policy
from review_loop.router.applicable_lessons import ApplicableLesson, LessonPlace


class RelatedLesson(NamedTuple):
    """An active lesson from outside its scope that may bear on the change. It changes no level."""

    checked: CheckedLesson
    at: LessonPlace
    is_strong: bool  # Only a strong one is shown to people.


class RankedLessons(NamedTuple):
    applicable: tuple[ApplicableLesson, ...]
    related: tuple[RelatedLesson, ...] = ()


def rank_lessons(change: Change, policy: Policy, applicable: Sequence[ApplicableLesson], today: date) -> RankedLessons:
    def distance(each: ApplicableLesson) -> tuple[bool, ...]:
        has_evidence_here = any(evidence.path in each.files for evidence in each.checked.evidence)
        return not each.touched, not each.hits, not each.nearby, not has_evidence_here

    return RankedLessons(tuple(sorted(applicable, key=distance)))
