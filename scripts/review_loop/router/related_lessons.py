"""Putting lessons in order of how much they bear on a change, and finding some that do from outside their scope."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange
from review_loop.core.globs import Patterns
from review_loop.core.languages.roles import is_generated
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson
from review_loop.core.lessons.lesson import Kind, Lesson, State, is_lessons_file
from review_loop.core.policy.policy import Policy
from review_loop.router.applicable_lessons import ApplicableLesson, LessonPlace
from review_loop.router.signals.signal import Place

MAX_RELATED = 3
_STRONG_IN_SCOPE = 0.2  # Less than is asked of a related lesson, since the team said that this one applies.
_FILES_COMPARED = 10
_EVIDENCE_HERE, _NARROW_SCOPE = 0.1, 0.1  # Added to a similarity, which is about 0.3 for a good match.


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
    ranking = LessonRanking(change, policy, applicable, today)
    related = sorted(islice(ranking.related(), MAX_RELATED), key=lambda each: not each.is_strong)
    return RankedLessons(ranking.applicable, tuple(related), ranking.strong)


class LessonRanking:
    def __init__(self, change: Change, policy: Policy, applicable: Sequence[ApplicableLesson], today: date) -> None:
        from review_loop.core.lessons.ranking.bearing import Bearings

        taken = {each.checked.lesson.id for each in applicable}
        others = [each for each in policy.lessons_file.lessons if each.id not in taken and _may_be_active(each, today)]
        lessons = [*(each.checked.lesson for each in applicable), *others]
        files = [file for file in change.files if _is_written_by_hand(file, policy)]
        self._bearings = Bearings(lessons, files, policy.tree)
        self._others = dict(enumerate(others, len(applicable)))
        self._tracker, self._today = EvidenceTracker(policy.tree, policy.ref.commit), today
        self._changed_paths = change.all_names
        self.applicable, self.strong = self._in_order(applicable)

    def _in_order(self, applicable: Sequence[ApplicableLesson]) -> tuple[tuple[ApplicableLesson, ...], frozenset[str]]:
        similar = {
            index: self._bearings.similarities(index, set(each.files).__contains__)
            for index, each in enumerate(applicable)
        }
        links = self._bearings.links(similar, _STRONG_IN_SCOPE)

        def distance(index: int) -> tuple[bool, bool, bool, float]:
            each = applicable[index]
            score = max([0, *similar[index].values(), links[index].strength if index in links else 0])
            score += _NARROW_SCOPE * _narrowness(each.checked.lesson.scope.patterns, each.files[:_FILES_COMPARED])
            if any(evidence.path in each.files for evidence in each.checked.evidence):
                score += _EVIDENCE_HERE
            return not each.touched, not each.hits, not each.nearby, -score

        ordered = tuple(applicable[index] for index in sorted(similar, key=distance))
        return ordered, frozenset(applicable[index].checked.lesson.id for index in links)

    def related(self) -> Iterator[RelatedLesson]:
        """Every lesson that may be related, best first. Evidence is checked only as far as this is read."""
        for lesson, similarities in self._best_others(_may_be_related):
            if similarities and (checked := self._if_active(lesson)):
                path, line, because, is_strong = self._bearings.reason(checked, similarities)
                yield RelatedLesson(checked, LessonPlace(Place(path, line, line), because), is_strong)

    def active(self) -> Iterator[CheckedLesson]:
        """Each active lesson whose folder holds a changed file: the applicable ones, and then the rest, best first."""
        yield from (each.checked for each in self.applicable if each.checked.state is State.ACTIVE)
        for lesson, _ in self._best_others(_may_bear_on):
            is_reached = not lesson.folder or any(map(lesson.reaches, self._changed_paths))
            if is_reached and (checked := self._if_active(lesson)):
                yield checked

    def _best_others(self, allows: Callable[[Lesson, str], bool]) -> Iterator[tuple[Lesson, Mapping[int, float]]]:
        """The lessons that do not apply, by their bearing on the changed files that each is allowed."""
        bearings, others = self._bearings, self._others
        similar = {index: bearings.similarities(index, partial(allows, others[index])) for index in others}
        links = bearings.links(similar)
        scores = {index: bearings.score(index, each) if each else 0 for index, each in similar.items()}
        for index in sorted(others, key=lambda index: (index not in links, -scores[index])):
            yield others[index], similar[index]

    def _if_active(self, lesson: Lesson) -> CheckedLesson | None:
        checked = check_lesson(lesson, self._tracker, self._today)
        return checked if checked.state is State.ACTIVE else None


def _may_be_active(lesson: Lesson, today: date) -> bool:
    return lesson.status is State.ACTIVE and not lesson.problems and (lesson.expires or today) >= today


def _is_written_by_hand(file: FileChange, policy: Policy) -> bool:
    marked = frozenset(filter(policy.attributes.is_generated, file.names))
    return not is_generated(file, marked) and not any(map(is_lessons_file, file.names))


def _may_bear_on(lesson: Lesson, path: str) -> bool:
    return lesson.kind is not Kind.EXCEPTION and lesson.reaches(path)


def _may_be_related(lesson: Lesson, path: str) -> bool:
    """Within its scope, a lesson that does not apply was found to be quiet, as by a trigger that did not match."""
    return _may_bear_on(lesson, path) and not lesson.scope.matches(path)


@lru_cache(maxsize=1000)
def _narrowness(scope: tuple[str, ...], paths: tuple[str, ...]) -> float:
    """The share of a changed path that the scope spells out: 1 for that very file, and 0 for `**/*.py`."""
    shares = (
        sum("*" not in segment for segment in glob.segments) / (path.count("/") + 1)
        for glob in Patterns(scope).included()
        for path in paths
        if glob.matches(path)
    )
    return max(shares, default=0)
