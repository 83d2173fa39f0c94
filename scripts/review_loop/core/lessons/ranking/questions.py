"""Which lessons answer a question in plain words. One stray word is not enough."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from math import log
from operator import eq

from review_loop.core.lessons.lesson import Lesson, parse_id
from review_loop.core.lessons.ranking.profiles import LessonProfile
from review_loop.core.lessons.ranking.terms import is_name, terms_in, topics_named_by, topics_shown_by
from review_loop.core.lessons.ranking.vocabulary import ASKING_WORDS

_MAX_TERMS = 60
_IN_THE_TITLE, _IN_THE_WHY, _ELSEWHERE = 3, 2, 1
_SAME_TOPIC = 0.4  # Of a match, for a word that the lesson lacks but is about.
_SHORTEST_ROOT = 4


def answers_to(question: str, profiles: Sequence[LessonProfile]) -> list[Lesson]:
    """The lessons that the question names by id, and then those that answer it, best first."""
    ids = {parse_id(typed) for typed in re.findall(r"(?i)\bL-\d+", question)}
    named = [profile.lesson for profile in profiles if profile.lesson.id in ids]
    terms = _terms_and_numbers(re.sub(r"(?i)\bL-\d+", " ", question))
    asked = set(sorted(terms - terms_in(ASKING_WORDS) or terms)[:_MAX_TERMS])
    weights = [_weights(profile) for profile in profiles]
    lessons_with = Counter(term for each in weights for term in terms & each.keys())
    # A word that no lesson has counts as much as the rarest, since it may be what the question is about.
    rarity = {term: log(1 + (len(profiles) + 1) / (lessons_with[term] or 1)) for term in terms}
    answers = []
    for profile, own_weights in zip(profiles, weights, strict=True):
        # "Team" or "policy" is mostly part of the asking, but a title can show it to be part of the subject.
        subject = asked if asked.isdisjoint(profile.title_terms) else asked | (terms & profile.title_terms)
        score = _score({term: rarity[term] for term in sorted(subject)}, own_weights, profile)
        if score and profile.lesson.id not in ids:
            answers.append((score, profile.lesson))
    return [*named, *(lesson for _, lesson in sorted(answers, key=lambda answer: -answer[0]))]


def _weights(profile: LessonProfile) -> dict[str, int]:
    lesson = profile.lesson
    elsewhere = profile.code, *profile.paths, *lesson.scope.patterns, *lesson.owners, lesson.taught_by, lesson.kind
    parts = ("\n".join(elsewhere), _ELSEWHERE), (profile.why, _IN_THE_WHY), (lesson.title, _IN_THE_TITLE)
    return {term: weight for text, weight in parts for term in _terms_and_numbers(text)}


def _terms_and_numbers(text: str) -> set[str]:
    return terms_in(text).union(re.findall(r"\b\d{2,}\b", text))


def _score(rarity: dict[str, float], weights: dict[str, int], profile: LessonProfile) -> float:
    """0 unless the lesson has over half of the question, or a name or two words of it that leave little doubt."""
    shared = rarity.keys() & weights.keys()
    if not shared and len(rarity) > 2:
        return 0
    found = {term: 1 if term in shared else _likeness(term, weights, profile) for term in rarity}
    words = [term for term in rarity if not is_name(term)] or list(rarity)
    share = sum(found[term] * rarity[term] for term in words) / (sum(map(rarity.__getitem__, words)) or 1)
    in_title = [term for term in shared if weights[term] == _IN_THE_TITLE]
    is_pointed = any(map(is_name, shared)) or len(in_title) >= 2
    if share <= (0.3 if is_pointed else 0.51):
        return 0
    return share * sum(found[term] * rarity[term] * weights.get(term, _ELSEWHERE) for term in rarity)


def _likeness(term: str, weights: dict[str, int], profile: LessonProfile) -> float:
    """How nearly a lesson has a word: in another form, as `bankers` and `bank`, or as its topic."""
    if is_name(term):
        return 0
    forms = [other for other in weights if len(term) >= _SHORTEST_ROOT and other.startswith(term[:_SHORTEST_ROOT])]
    roots = (sum(takewhile(bool, map(eq, term, other))) / max(len(term), len(other)) for other in forms)
    topics = {*topics_named_by([term]), *topics_shown_by([term])}
    is_about_it = topics and not topics.isdisjoint(topics_named_by(profile.title_terms))
    return max(max(roots, default=0) ** 2, _SAME_TOPIC if is_about_it else 0)
