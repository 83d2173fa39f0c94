"""How much each of many lessons bears on one change."""

from collections.abc import Collection, Iterable, Sequence
from heapq import nlargest
from typing import NamedTuple

from review_loop.core.git.snapshot import Snapshot
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import Lesson
from review_loop.core.lessons.ranking.links import thin_link
from review_loop.core.lessons.ranking.passages import ChangePassage
from review_loop.core.lessons.ranking.profiles import checked_profile, quick_profiles
from review_loop.core.lessons.ranking.scores import best_matches, similarities
from review_loop.core.lessons.ranking.strength import STRONG, NameCounter, strongest_tie
from review_loop.core.lessons.ranking.terms import is_name

_MAX_LINKED = 20  # Links are slow to look for, so only the likeliest lessons are tried.
_SHARES_A_NAME = 0.15


class BearingReason(NamedTuple):
    path: str
    line: int
    because: str
    is_strong: bool


class LessonToRank(NamedTuple):
    lesson: Lesson
    paths: Collection[str]  # The changed files that it may be about.
    applies: bool = False  # If so, that its path is like theirs says nothing more.


class Bearings:
    def __init__(self, candidates: Sequence[LessonToRank], passages: Sequence[ChangePassage], tree: Snapshot) -> None:
        """`tree` holds the lessons' evidence. A lesson is asked about by its index in `candidates`."""
        self._passages, self._counter = passages, NameCounter(tree)
        profiles = zip(candidates, quick_profiles([each.lesson for each in candidates], tree), strict=True)
        self._profiles = [profile._replace(path_terms=set()) if each.applies else profile for each, profile in profiles]
        self._names = {term for passage in passages for term in passage.counts if is_name(term)}
        self._similar = [
            {at: value for at, value in found.items() if passages[at].path in each.paths}
            or {at: 0.0 for at, passage in enumerate(passages) if passage.path in each.paths}
            for each, found in zip(candidates, similarities(self._profiles, passages), strict=True)
        ]

    def similarity(self, index: int) -> float:
        return max(self._similar[index].values(), default=0)

    def score(self, index: int) -> float:
        """Its similarity, raised by how near its files are."""
        return best_matches(self._profiles[index].paths, self._passages, self._similar[index])[0].score

    def strengths(self, indexes: Iterable[int], least: float = STRONG) -> dict[int, float]:
        """Of those of these lessons that have a link of at least this strength."""

        def promise(index: int) -> float:
            profile = self._profiles[index]
            has_no_name = all(map(self._names.isdisjoint, (profile.title_terms, profile.why_terms, profile.code_terms)))
            return self.similarity(index) + (0 if has_no_name else _SHARES_A_NAME)

        return {
            at: tie.strength
            for at in nlargest(_MAX_LINKED, indexes, key=promise)
            if (tie := strongest_tie(self._profiles[at], self._passages, self._similar[at], self._counter, least))
        }

    def reason(self, index: int, checked: CheckedLesson) -> BearingReason:
        """Put a bearing in words. Scores rest on a guess at the evidence, but this rests on its real lines."""
        profile, passages, similar = checked_profile(checked), self._passages, self._similar[index]
        strong = strongest_tie(profile, passages, similar, self._counter)
        best = [each.passage for each in best_matches(profile.paths, passages, similar)]
        link = strong.link if strong else thin_link(profile, best)
        return BearingReason(link.passage.path, link.line, link.because(profile), strong is not None)
