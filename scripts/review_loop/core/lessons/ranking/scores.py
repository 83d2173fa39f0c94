"""Scoring lessons against the passages of a change: the cosine of their terms, raised by how near their files are.

The weights were chosen on half of the projects in `benchmarks/repeats.py`. None of them is delicate.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from heapq import heappop, heappush, nlargest
from itertools import chain, islice, takewhile
from math import hypot, log
from operator import eq, itemgetter, mul
from posixpath import splitext
from typing import NamedTuple

from review_loop.core.languages.fp1.lexicon import language_group
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.lessons.ranking.passages import ChangePassage
from review_loop.core.lessons.ranking.profiles import LessonProfile
from review_loop.core.lessons.ranking.terms import terms_in, topics_named_by, topics_shown_by
from review_loop.core.lessons.ranking.vocabulary import TOPICS, Topic

_TITLE_WEIGHT = 3.0  # A term of the why, of the evidence or of its path counts once.
_CHANGED_PATH_WEIGHT = 2.0
_DECLARATION_WEIGHT = 4.0
_LEAST_SIMILARITY = 0.05  # So that nearness orders the lessons that share no term.
_SAME_LANGUAGE, _SAME_ROLE, _SAME_FOLDER = 1.5, 1.0, 0.6
_BEST_PASSAGES = 5  # Nearness is worked out only for those most like the lesson.
_PASSAGES_FOR_A_TERM = 20  # Those where it weighs most. A term that is all over a change says little of any part.


class Comparison:
    """One lesson against the passages that it may be about."""

    def __init__(self, profile: LessonProfile, similarities: dict[ChangePassage, float]) -> None:
        self.profile, self.similarities = profile, similarities
        self.similarity = max(similarities.values(), default=0)

    def scores(self) -> dict[ChangePassage, float]:
        """For the passages most like the lesson, their similarity raised by how near their files are."""
        scores = {}
        for passage in sorted(self.similarities, key=self.similarities.__getitem__, reverse=True)[:_BEST_PASSAGES]:
            near = max((_nearness(path, passage.path) for path in self.profile.paths), default=0)
            scores[passage] = (self.similarities[passage] + _LEAST_SIMILARITY) * (1 + near)
        return scores


def compare(
    profiles: Sequence[LessonProfile], paths: Sequence[Collection[str]], passages: Sequence[ChangePassage]
) -> list[Comparison]:
    """Compare each lesson with the passages of its own `paths`."""
    lessons = list(map(_lesson_counts, profiles))
    rarity = {term: log((len(lessons) + 1) / (n + 0.5)) for term, n in Counter(chain.from_iterable(lessons)).items()}
    passages_with, comparisons = _index(passages, rarity), []
    for profile, counts, own_paths in zip(profiles, lessons, paths, strict=True):
        cosines: dict[ChangePassage, float] = {}
        length = hypot(*map(mul, counts.values(), map(rarity.__getitem__, counts)))
        for term in sorted(filter(passages_with.__contains__, counts)):
            weight = counts[term] * rarity[term] / length
            for passage, share in passages_with[term]:
                cosines[passage] = cosines.get(passage, 0) + weight * share
        cosines = {passage: cosine for passage, cosine in cosines.items() if passage.path in own_paths}
        if not cosines:
            cosines = dict.fromkeys(islice((each for each in passages if each.path in own_paths), _BEST_PASSAGES), 0)
        comparisons.append(Comparison(profile, cosines))
    return comparisons


def best_first(comparisons: Iterable[Comparison]) -> Iterator[Comparison]:
    """By their best score. Nearness is slow to work out, so that waits until a lesson could be the next."""
    scored: list[tuple[float, int, Comparison]] = []
    for order, each in enumerate(sorted(comparisons, key=lambda each: -each.similarity)):
        highest = (each.similarity + _LEAST_SIMILARITY) * (1 + _SAME_LANGUAGE + _SAME_ROLE + _SAME_FOLDER)
        while scored and -scored[0][0] >= highest:
            yield heappop(scored)[-1]
        heappush(scored, (-max(each.scores().values()), order, each))
    yield from (each for _, _, each in sorted(scored))


def _index(passages: Sequence[ChangePassage], wanted: Collection[str]) -> dict[str, list[tuple[ChangePassage, float]]]:
    """For each wanted term, the passages that have it and its weight in each."""
    passages_with: dict[str, list[tuple[ChangePassage, float]]] = {}
    declarable = [topic for topic in TOPICS if topic.declaration and _term_of(topic) in wanted]
    for passage in passages:
        counts = _passage_counts(passage)
        counts.update({_term_of(topic): _DECLARATION_WEIGHT for topic in declarable if passage.declaration_of(topic)})
        length = hypot(*counts.values())
        for term in filter(wanted.__contains__, counts):
            passages_with.setdefault(term, []).append((passage, counts[term] / length))
    return {
        term: found if len(found) <= _PASSAGES_FOR_A_TERM else nlargest(_PASSAGES_FOR_A_TERM, found, key=itemgetter(1))
        for term, found in passages_with.items()
    }


class PathTraits(NamedTuple):
    language: str | None  # None for a pattern that takes files of any language.
    role: Role
    folders: list[str]


@lru_cache(maxsize=10_000)
def traits_of(path: str) -> PathTraits:
    """Of a file, or of a pattern of a scope."""
    folders = [folder for folder in path.split("/")[:-1] if folder and "*" not in folder]
    if path.endswith(("*", "/")) or "{" in splitext(path)[1]:
        return PathTraits(None, role_of_path("/".join([*folders, "a.c"])), folders)
    return PathTraits(language_group(path), role_of_path(path), folders)


@lru_cache(maxsize=10_000)
def _nearness(path: str, changed_path: str) -> float:
    ours, theirs = traits_of(path), traits_of(changed_path)
    depth = len(ours.folders) + len(theirs.folders)
    shared_folders = 2 * sum(takewhile(bool, map(eq, ours.folders, theirs.folders))) / depth if depth else 1
    language = _SAME_LANGUAGE if ours.language in (None, theirs.language) else 0
    role = _SAME_ROLE if ours.role is theirs.role else 0
    return language + role + _SAME_FOLDER * shared_folders


def _lesson_counts(profile: LessonProfile) -> dict[str, float]:
    why_topics, title_topics = (
        map(_term_of, topics_named_by(each)) for each in (profile.why_terms, profile.title_terms)
    )
    counts: dict[str, float] = dict(
        Counter(chain(profile.why_terms, why_topics, profile.code_terms, profile.path_terms))
    )
    for term in chain(profile.title_terms, title_topics):
        counts[term] = counts.get(term, 0) + _TITLE_WEIGHT
    return counts


def _passage_counts(passage: ChangePassage) -> dict[str, float]:
    counts = {term: 1 + log(count) for term, count in passage.counts.items()}
    for term in terms_in(passage.path):
        counts[term] = counts.get(term, 0) + _CHANGED_PATH_WEIGHT
    for topic, signs in topics_shown_by(counts).items():
        counts[_term_of(topic)] = 1 + log(sum(passage.counts.get(sign, 1) for sign in signs))
    return counts


def _term_of(topic: Topic) -> str:
    return f"#{topic.name}"
