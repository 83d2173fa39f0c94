"""Putting lessons in order of how much they bear on a change, and finding some that do from outside their scope."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import islice
from posixpath import splitext
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange
from review_loop.core.globs import Patterns
from review_loop.core.languages.roles import has_generated_header, is_generated, is_migration, is_source
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson
from review_loop.core.lessons.lesson import Kind, Lesson, State, is_lessons_file
from review_loop.core.policy.policy import Policy
from review_loop.router.applicable_lessons import ApplicableLesson, LessonPlace
from review_loop.router.signals.signal import Place

MAX_RELATED = 3
_STRONG_IN_SCOPE = 0.2  # Less than is asked of a related lesson, since the team said that this one applies.
_FILES_COMPARED = 10
_EVIDENCE_HERE, _NARROW_SCOPE = 0.2, 0.1  # Added to a similarity, which is about 0.3 for a good match.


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
    ranking = LessonRanking(change, policy, applicable, today, _may_be_related)
    related = sorted(
        map(ranking.as_related, islice(ranking.others(), MAX_RELATED)), key=lambda each: not each.is_strong
    )
    return RankedLessons(ranking.applicable, tuple(related), ranking.strong)


class LessonRanking:
    def __init__(
        self,
        change: Change,
        policy: Policy,
        applicable: Sequence[ApplicableLesson],
        today: date,
        allows: Callable[[Lesson, str], bool],
    ) -> None:
        """`allows` says which changed files a lesson that does not apply may be about. With none, it is left out."""
        from review_loop.core.lessons.ranking.bearing import Bearings, LessonToRank
        from review_loop.core.lessons.ranking.passages import passages_of

        passages = passages_of([file for file in change.files if _is_written_by_hand(file, policy)])
        paths, taken = {passage.path for passage in passages}, {each.checked.lesson.id for each in applicable}
        self._candidates = [LessonToRank(each.checked.lesson, set(each.files), applies=True) for each in applicable]
        for lesson in policy.lessons_file.lessons:
            is_wanted = lesson.id not in taken and _may_be_active(lesson, today)
            if is_wanted and (allowed := {path for path in paths if allows(lesson, path)}):
                self._candidates.append(LessonToRank(lesson, allowed))
        self._bearings = Bearings(self._candidates, passages, policy.tree)
        self._tracker, self._today = EvidenceTracker(policy.tree, policy.ref.commit), today
        strengths = self._bearings.strengths(range(len(applicable)), _STRONG_IN_SCOPE)
        self.strong = frozenset(applicable[at].checked.lesson.id for at in strengths)
        distances = [
            _distance(each, max(self._bearings.similarity(at), strengths.get(at, 0)))
            for at, each in enumerate(applicable)
        ]
        self.applicable = tuple(applicable[at] for at in sorted(range(len(applicable)), key=distances.__getitem__))

    def others(self) -> Iterator[tuple[int, CheckedLesson]]:
        """The active lessons that do not apply, best first. Evidence is checked only as far as this is read."""
        indexes = range(len(self.applicable), len(self._candidates))
        strong = self._bearings.strengths(indexes)
        for index in sorted(indexes, key=lambda index: (index not in strong, -self._bearings.score(index))):
            checked = check_lesson(self._candidates[index].lesson, self._tracker, self._today)
            if checked.state is State.ACTIVE:
                yield index, checked

    def as_related(self, other: tuple[int, CheckedLesson]) -> RelatedLesson:
        path, line, because, is_strong = self._bearings.reason(*other)
        return RelatedLesson(other[1], LessonPlace(Place(path, line, line), because), is_strong)


def _distance(applicable: ApplicableLesson, bearing: float) -> tuple[bool, bool, bool, float]:
    bearing += _NARROW_SCOPE * _narrowness(applicable.checked.lesson.scope.patterns, applicable.files[:_FILES_COMPARED])
    if any(evidence.path in applicable.files for evidence in applicable.checked.evidence):
        bearing += _EVIDENCE_HERE
    return not applicable.touched, not applicable.hits, not applicable.nearby, -bearing


def _may_be_active(lesson: Lesson, today: date) -> bool:
    return lesson.status is State.ACTIVE and not lesson.problems and (lesson.expires or today) >= today


def _is_written_by_hand(file: FileChange, policy: Policy) -> bool:
    marked = frozenset(filter(policy.attributes.is_generated, file.names))
    is_new_output = has_generated_header(file.new_lines[:6]) and not is_migration(file.path)
    return not (is_generated(file, marked) or is_new_output or any(map(is_lessons_file, file.names)))


def _may_be_related(lesson: Lesson, path: str) -> bool:
    """Within its scope, a lesson that does not apply was found to be quiet, as by a trigger that did not match."""
    if lesson.kind is Kind.EXCEPTION or not lesson.reaches(path) or lesson.scope.matches(path):
        return False
    # A lesson with a trigger is about code, or files like its own, and not about the changelog that goes with them.
    suffixes = (splitext(pattern)[1] for pattern in lesson.scope.patterns)
    return not lesson.triggers or is_source(path) or splitext(path)[1] in suffixes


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
