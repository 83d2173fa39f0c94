"""All the lessons against one change: the order of those that apply, and of those that do not."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import chain

from review_loop.core.change.change import Change, FileChange
from review_loop.core.globs import Patterns
from review_loop.core.languages.roles import has_generated_header, is_generated, is_migration
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson
from review_loop.core.lessons.lesson import Kind, Lesson, State, is_lessons_file
from review_loop.core.lessons.ranking.links import thin_link
from review_loop.core.lessons.ranking.passages import passages_of
from review_loop.core.lessons.ranking.profiles import checked_profile, quick_profiles
from review_loop.core.lessons.ranking.scores import Comparison, best_first, compare
from review_loop.core.lessons.ranking.strength import TieFinder
from review_loop.core.policy.policy import Policy
from review_loop.router.applicable_lessons import ApplicableLesson, LessonPlace
from review_loop.router.signals.signal import Place

_FILES_COMPARED = 10
_EVIDENCE_HERE, _NARROW_SCOPE = 0.2, 0.1  # Added to a similarity, which is about 0.3 for a good match.


class LessonRanking:
    def __init__(
        self,
        change: Change,
        policy: Policy,
        applicable: Sequence[ApplicableLesson],
        today: date,
        narrow: Callable[[Lesson, frozenset[str]], frozenset[str]] = lambda _, paths: paths,
    ) -> None:
        """Of the changed paths in its folder, `narrow` keeps those that a lesson which does not apply may be about."""
        passages = passages_of([file for file in change.files if _is_written_by_hand(file, policy)])
        changed = frozenset(passage.path for passage in passages)
        lessons, paths = [each.checked.lesson for each in applicable], [frozenset(each.files) for each in applicable]
        taken = {lesson.id for lesson in lessons}
        for lesson in policy.lessons_file.lessons:
            if lesson.id not in taken and lesson.kind is not Kind.EXCEPTION and _may_be_active(lesson, today):
                reached = frozenset(filter(lesson.reaches, changed)) if lesson.folder else changed
                if own_paths := narrow(lesson, reached):
                    lessons.append(lesson)
                    paths.append(own_paths)
        profiles = quick_profiles(lessons, policy.tree)
        for profile in profiles[: len(applicable)]:
            profile.path_terms.clear()  # It applies, so that its path is like theirs says nothing more.
        comparisons = compare(profiles, paths, passages)
        self._others = {each.profile.lesson.id: each for each in comparisons[len(applicable) :]}
        self._ties = TieFinder(passages, policy.tree)
        self._tracker, self._today = EvidenceTracker(policy.tree, policy.ref.commit), today

        strengths = self._ties.strengths(comparisons[: len(applicable)], applies=True)
        likeness = (max(each.similarity, strengths.get(each, 0)) for each in comparisons)
        in_order = sorted(zip(applicable, likeness, strict=False), key=lambda pair: _distance(*pair))
        self.applicable = tuple(each for each, _ in in_order)
        self.strong = frozenset(each.profile.lesson.id for each in strengths)

    def others(self) -> Iterator[CheckedLesson]:
        """The active lessons that do not apply, best first. Evidence is checked only as far as this is read."""
        strong = self._ties.strengths(self._others.values())
        weak = (each for each in self._others.values() if each not in strong)
        for comparison in chain(best_first(strong), best_first(weak)):
            checked = check_lesson(comparison.profile.lesson, self._tracker, self._today)
            if checked.state is State.ACTIVE:
                yield checked

    def reason(self, checked: CheckedLesson) -> tuple[LessonPlace, bool]:
        """Why one of the `others` is near, and whether strongly. Unlike its score, this rests on checked evidence."""
        comparison = Comparison(checked_profile(checked), self._others[checked.lesson.id].similarities)
        tie = self._ties.strongest(comparison)
        link = tie.link if tie else thin_link(comparison)
        place = Place(link.passage.path, link.line, link.line)
        return LessonPlace(place, link.because(comparison.profile)), tie is not None


def _distance(applicable: ApplicableLesson, likeness: float) -> tuple[bool, bool, bool, float]:
    likeness += _NARROW_SCOPE * _narrowness(
        applicable.checked.lesson.scope.patterns, applicable.files[:_FILES_COMPARED]
    )
    if any(evidence.path in applicable.files for evidence in applicable.checked.evidence):
        likeness += _EVIDENCE_HERE
    return not applicable.touched, not applicable.hits, not applicable.nearby, -likeness


def _may_be_active(lesson: Lesson, today: date) -> bool:
    return lesson.status is State.ACTIVE and not lesson.problems and (lesson.expires or today) >= today


def _is_written_by_hand(file: FileChange, policy: Policy) -> bool:
    marked = frozenset(filter(policy.attributes.is_generated, file.names))
    is_new_output = has_generated_header(file.new_lines[:6]) and not is_migration(file.path)
    return not (is_generated(file, marked) or is_new_output or any(map(is_lessons_file, file.names)))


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
