"""Scoring lessons against the passages of a change: the cosine of their terms, raised by how near their files are.

The weights were chosen on half of the projects in `benchmarks/repeats.py`. None of them is delicate.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, takewhile
from math import hypot, log
from operator import eq, mul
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
_SURE_SIGN_WEIGHT = 4.0
_LEAST_SIMILARITY = 0.05  # So that nearness orders the lessons that share no term.
_SAME_LANGUAGE, _SAME_ROLE, _SAME_FOLDER = 1.5, 1.0, 0.6
_BEST_PASSAGES = 5  # Nearness is worked out only for those most like the lesson.


class PassageMatch(NamedTuple):
    score: float
    passage: ChangePassage


def similarities(profiles: Sequence[LessonProfile], passages: Sequence[ChangePassage]) -> Iterator[dict[int, float]]:
    """For each lesson, its cosine with each passage that shares a term with it, by the passage's index."""
    lessons = list(map(_lesson_counts, profiles))
    rarity = {term: log((len(lessons) + 1) / (n + 0.5)) for term, n in Counter(chain.from_iterable(lessons)).items()}
    passages_with = _index(passages, rarity)
    for counts in lessons:
        sums: dict[int, float] = {}
        length = hypot(*map(mul, counts.values(), map(rarity.__getitem__, counts)))
        for term in sorted(counts.keys() & passages_with.keys()):
            weight = counts[term] * rarity[term] / length
            for at, share in passages_with[term]:
                sums[at] = sums.get(at, 0) + weight * share
        yield sums


def _index(passages: Sequence[ChangePassage], wanted: Collection[str]) -> dict[str, list[tuple[int, float]]]:
    """For each wanted term, the passages that have it and its weight in each."""
    passages_with: dict[str, list[tuple[int, float]]] = {}
    wants_sure_signs = any(topic.sure_sign and _term_of(topic) in wanted for topic in TOPICS)
    for at, passage in enumerate(passages):
        counts = _passage_counts(passage)
        if wants_sure_signs:
            counts.update(dict.fromkeys(map(_term_of, passage.sure_signs), _SURE_SIGN_WEIGHT))
        length = hypot(*counts.values())
        for term in filter(wanted.__contains__, counts):
            passages_with.setdefault(term, []).append((at, counts[term] / length))
    return passages_with


def best_matches(
    paths: Sequence[str], passages: Sequence[ChangePassage], similarities: Mapping[int, float]
) -> list[PassageMatch]:
    """The passages that a lesson at these paths bears on most, best first. One for each similarity, at most."""

    def match(at: int) -> PassageMatch:
        near = max((nearness(path, passages[at].path) for path in paths), default=0)
        return PassageMatch((similarities[at] + _LEAST_SIMILARITY) * (1 + near), passages[at])

    best = sorted(similarities, key=similarities.__getitem__, reverse=True)[:_BEST_PASSAGES]
    return sorted(map(match, best), key=lambda each: -each.score)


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
def nearness(path: str, changed_path: str) -> float:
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
