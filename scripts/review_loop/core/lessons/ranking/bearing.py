"""How much each of many lessons bears on one change."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from review_loop.core.change.change import FileChange
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import Lesson
from review_loop.core.lessons.ranking.links import STRONG, Link, NameCounter, strongest_link, thin_link
from review_loop.core.lessons.ranking.passages import ChangePassage, passages_of
from review_loop.core.lessons.ranking.profiles import checked_profile, quick_profiles
from review_loop.core.lessons.ranking.scores import LessonScorer, best_match


class Bearing(NamedTuple):
    """Of one lesson, on the files that it may be about."""

    score: float
    passage: ChangePassage  # The one that gave the score.
    similarities: dict[int, float]  # With each passage of those files, by its index.
    strong_link: Link | None


class BearingReason(NamedTuple):
    path: str
    line: int
    because: str
    is_strong: bool


class Bearings:
    def __init__(self, lessons: Sequence[Lesson], files: Sequence[FileChange], tree: Snapshot) -> None:
        """`tree` holds the lessons' evidence. A lesson is asked about by its index in `lessons`."""
        self._passages = passages_of(files)
        self._profiles = quick_profiles(lessons, tree)
        self._scorer = LessonScorer(self._profiles, self._passages)
        self._names = NameCounter(tree)

    def of(self, index: int, allows: Callable[[str], bool], least: float = STRONG) -> Bearing | None:
        """None if `allows` refuses each changed path. `least` is the strength that a link needs."""
        profile, passages, allows = self._profiles[index], self._passages, cache(allows)
        similar = {at: each for at, each in self._scorer.similarities(index).items() if allows(passages[at].path)}
        similar = similar or {at: 0 for at, passage in enumerate(passages) if allows(passage.path)}
        if not similar:
            return None
        link = strongest_link(profile, passages, similar, self._names, least)
        return Bearing(*best_match(profile.paths, passages, similar), similar, link)

    def reason(self, checked: CheckedLesson, bearing: Bearing) -> BearingReason:
        """Put a bearing in words. It rested on a guess at the evidence, so it is tried again on the real lines."""
        profile = checked_profile(checked)
        strong = bearing.strong_link and strongest_link(profile, self._passages, bearing.similarities, self._names)
        link = strong or thin_link(profile, bearing.passage)
        return BearingReason(link.passage.path, link.line, link.because(profile), strong is not None)
