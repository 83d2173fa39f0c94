"""How much each of many lessons bears on one change."""

from collections.abc import Callable, Mapping, Sequence
from heapq import nlargest
from typing import NamedTuple

from review_loop.core.change.change import FileChange
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import Lesson
from review_loop.core.lessons.ranking.links import STRONG, Link, NameCounter, strongest_link, thin_link
from review_loop.core.lessons.ranking.passages import passages_of
from review_loop.core.lessons.ranking.profiles import checked_profile, quick_profiles
from review_loop.core.lessons.ranking.scores import LessonScorer, best_match
from review_loop.core.lessons.ranking.terms import is_name

_MAX_LINKED = 20  # Links are slow to look for, so only the likeliest lessons are tried.
_SHARES_A_NAME = 0.15

Similarities = Mapping[int, float]  # Of one lesson, by the index of each passage that it may be about.


class BearingReason(NamedTuple):
    path: str
    line: int
    because: str
    is_strong: bool


class Bearings:
    def __init__(self, lessons: Sequence[Lesson], files: Sequence[FileChange], tree: Snapshot) -> None:
        """`tree` holds the lessons' evidence. A lesson is asked about by its index in `lessons`."""
        self._passages = passages_of(files)
        self._paths = {passage.path for passage in self._passages}
        self._profiles = quick_profiles(lessons, tree)
        self._scorer = LessonScorer(self._profiles, self._passages)
        self._counter = NameCounter(tree)
        self._names = {term for passage in self._passages for term in passage.counts if is_name(term)}

    def similarities(self, index: int, allows: Callable[[str], bool]) -> Similarities:
        """Empty only if `allows` refuses each changed path."""
        paths, passages = set(filter(allows, self._paths)), self._passages
        found = self._scorer.similarities(index) if paths else {}
        allowed = {at: similarity for at, similarity in found.items() if passages[at].path in paths}
        return allowed or {at: 0 for at, passage in enumerate(passages) if passage.path in paths}

    def score(self, index: int, similarities: Similarities) -> float:
        return best_match(self._profiles[index].paths, self._passages, similarities).score

    def links(self, lessons: Mapping[int, Similarities], least: float = STRONG) -> dict[int, Link]:
        """The strongest link of each of these lessons that has one of at least this strength."""

        def promise(index: int) -> float:
            profile = self._profiles[index]
            has_no_name = self._names.isdisjoint(profile.title_terms) and self._names.isdisjoint(profile.code_terms)
            return max(lessons[index].values(), default=0) + (0 if has_no_name else _SHARES_A_NAME)

        return {
            index: link
            for index in nlargest(_MAX_LINKED, lessons, key=promise)
            if (link := strongest_link(self._profiles[index], self._passages, lessons[index], self._counter, least))
        }

    def reason(self, checked: CheckedLesson, similarities: Similarities) -> BearingReason:
        """Put a bearing in words. Scores rest on a guess at the evidence, but this rests on its real lines."""
        profile, passages = checked_profile(checked), self._passages
        strong = strongest_link(profile, passages, similarities, self._counter)
        link = strong or thin_link(profile, best_match(profile.paths, passages, similarities).passage)
        return BearingReason(link.passage.path, link.line, link.because(profile), strong is not None)
