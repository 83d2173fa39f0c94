"""Whether a lesson is tied to a change strongly enough to interrupt a person for.

A link's strength is the likeness of its whole passage, plus a credit for what ties one line to the lesson. What the
teacher named counts most, and doing a thing counts more than reading it. The rest of the evidence is mostly incidental.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from math import log2
from posixpath import splitext
from typing import NamedTuple

from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.roles import Role, is_product_code, role_of_path
from review_loop.core.lessons.ranking.links import NO_USE, Link, name_link, word_link
from review_loop.core.lessons.ranking.passages import ChangePassage, PassageLine
from review_loop.core.lessons.ranking.profiles import LessonProfile
from review_loop.core.lessons.ranking.scores import traits_of
from review_loop.core.lessons.ranking.terms import is_name, spelling_in, terms_in, terms_of, tokens_in, topics_named_by
from review_loop.core.lessons.ranking.vocabulary import Topic
from review_loop.core.regexes import lazy_regex

STRONG = 0.35
_IN_THE_TITLE = 0.33
_SURE_SIGN = 0.27
_IN_THE_WHY = 0.25
_CENTRAL_TO_THE_EVIDENCE = 0.2  # A name that it defines, or one made of words of the title.
_IN_THE_EVIDENCE = 0.05
_TWO_WORDS, _THREE_WORDS = -0.08, 0.0
_ONLY_READ = -0.18  # Data passes through much code that a lesson about it has nothing to say to.
_ONLY_THE_START = -0.3  # Such as `z.string()`, where the title has `z.string().email()`.
_ALREADY_THERE = -0.1
_ONLY_REMOVED = -0.2
_FOR_EACH_DOUBLING = -0.01  # Of the number of passages, since a big change is like any lesson somewhere by chance.

_BEST_PASSAGES = 8
_SAMPLE_FILES, _LARGEST_SAMPLE = 50, 300_000
_COMMON_SHARE = 0.2  # Of a repository's files. A word of the lesson's own that more of them have is no sign of it.
_FEW_FILES = 5  # A name that the evidence only uses must be in no more.
_WRITTEN_AS_CODE = lazy_regex(r"`\.?(\w+)`|(\w+)\(")
_DEFINED = lazy_regex(r"\b(?:def|class|func|function|fn|interface|export const) (\w+)|\b([A-Z][A-Z\d_]+) ?=[^=]")
_SAMPLE_DATA = lazy_regex(r"(?i)(?:\b|_)seed(?:s|ers?)?\b")


class Tie(NamedTuple):
    link: Link
    strength: float
    is_named: bool = True  # By the lesson's own words or by a definition in its evidence, and not only used there.


class NameCounter:
    """Tells the words that are all over a repository from the rare ones, by a sample of its files."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._sample = cache(self._read_sample)

    def is_rare(self, word: str, tie: Tie, own_paths: Sequence[str]) -> bool:
        path, wanted = tie.link.passage.path, word.lower().encode()
        sample, total = self._sample(splitext(path)[1])
        holding = sum(wanted in data and other not in (path, *own_paths) for other, data in sample.items())
        most = max(_FEW_FILES, _COMMON_SHARE * total) if tie.is_named else _FEW_FILES
        return holding * total <= most * len(sample)

    def _read_sample(self, suffix: str) -> tuple[dict[str, bytes], int]:
        """Some files of this type, and how many there are."""
        every = [path for path, entry in self._snapshot.entries.items() if path.endswith(suffix) and entry.is_file]
        paths = [path for path in _spread(every, 4 * _SAMPLE_FILES) if role_of_path(path) is not Role.TEST]
        total = len(paths) * max(len(every), 4 * _SAMPLE_FILES) // (4 * _SAMPLE_FILES)
        paths = _spread(paths, _SAMPLE_FILES)
        files = self._snapshot.read_many(paths, _LARGEST_SAMPLE)
        return {path: (data or b"").lower() for path, data in zip(paths, files, strict=True)}, total


def _spread(paths: list[str], most: int) -> list[str]:
    return paths if len(paths) <= most else [paths[at * len(paths) // most] for at in range(most)]


def strongest_tie(
    profile: LessonProfile,
    passages: Sequence[ChangePassage],
    similarities: Mapping[int, float],
    names: NameCounter,
    least: float = STRONG,
) -> Tie | None:
    """The strongest tie by something rare, if it reaches `least`. `similarities` are by index in `passages`."""
    by_chance, ties = _FOR_EACH_DOUBLING * log2(len(passages) or 1), []
    named = set(filter(is_name, profile.title_terms | profile.why_terms))
    alike = [at for at, similarity in similarities.items() if similarity + by_chance + _IN_THE_TITLE >= least]
    alike = [at for at in alike if _can_repeat_it(passages[at], profile)]
    alike.sort(key=lambda at: (named.isdisjoint(passages[at].counts), -similarities[at]))
    for at in alike[:_BEST_PASSAGES]:
        base = similarities[at] + by_chance
        ties += [tie._replace(strength=base + tie.strength) for tie in _ties(profile, passages[at], least - base)]
    for tie in sorted((tie for tie in ties if tie.strength >= least), key=lambda tie: -tie.strength):
        if not tie.link.words or any(names.is_rare(word, tie, profile.paths) for word in tie.link.words):
            return tie
    return None


def _can_repeat_it(passage: ChangePassage, profile: LessonProfile) -> bool:
    """Tests, docs, tooling and sample data cannot repeat a mistake in the product, and nor can a deleted file."""
    sorts = Role.CODE, *map(_sort_of, profile.paths)
    return bool(passage.file.new_lines) and _sort_of(passage.path) in sorts


@lru_cache(maxsize=10_000)
def _sort_of(path: str) -> Role | None:
    """A file's role, or None for code that only supports the product."""
    role = traits_of(path).role
    is_support = role is Role.CODE and splitext(path)[1] and (not is_product_code(path) or _SAMPLE_DATA.search(path))
    return None if is_support else role


def _ties(profile: LessonProfile, passage: ChangePassage, least_credit: float) -> Iterator[Tie]:
    """Each tie that could be strong, with only its credit for its strength."""
    for topic in topics_named_by(profile.title_terms):
        if topic.sure_sign and topic in passage.sure_signs and _is_the_kind_meant(topic, profile, passage):
            yield Tie(Link(passage, passage.sure_signs[topic].number, f"adds {topic.name}"), _SURE_SIGN)
    title_words = {term for term in profile.title_terms if not is_name(term) and term in passage.counts}
    credits = {term: credit for term, credit in _name_credits(profile, passage) if credit >= least_credit}
    if not credits and (len(title_words) < 2 or least_credit > _THREE_WORDS):
        return
    for line, terms in passage.terms_by_line.items():
        if NO_USE.match(line.text):
            continue
        for term in sorted(terms & credits.keys(), key=lambda term: (-len(term), term)):
            link = name_link(profile, passage, line, term)
            if is_name(term) or all(_has_word(text, *link.words) for text in (line.text, profile.lesson.title)):
                is_named = term in profile.title_terms | profile.why_terms or _is_defined(term, profile)
                yield Tie(link, credits[term] + _discount(term, line, passage, profile), is_named)
        if len(words := terms & title_words) >= 2 and not line.is_removed:
            yield Tie(word_link(passage, line, words, "title"), _TWO_WORDS if len(words) == 2 else _THREE_WORDS)


def _discount(term: str, line: PassageLine, passage: ChangePassage, profile: LessonProfile) -> float:
    """How much less a name counts for the way in which this line has it."""
    name, discount = spelling_in(line.text, term), 0.0
    is_done = re.search(rf"@{name}|{name}(?:\s*[(<]|[?!]|=[^=])", line.text)
    is_its_subject = "." in name and term in profile.title_terms  # Such as `process.env`.
    if name[0].islower() and not is_done and not is_its_subject:
        discount += _ONLY_READ
    follows = re.search(rf"{name}(?:\(\))?\.(\w+)", profile.lesson.title)
    if follows and follows[1] not in line.text:
        discount += _ONLY_THE_START
    if line.is_removed:
        return discount + _ONLY_REMOVED
    was_there = any(other.is_removed and term in terms for other, terms in passage.terms_by_line.items())
    return discount + (_ALREADY_THERE if was_there else 0)


def _is_the_kind_meant(topic: Topic, profile: LessonProfile, passage: ChangePassage) -> bool:
    """A lesson on "admin endpoints" is about a new one only if it has the word "admin"."""
    for before, word in pairwise(["", *tokens_in(profile.lesson.title)]):
        if topic in topics_named_by(terms_of(word)):
            kind = terms_of(before)
            has_it = not {*passage.counts, *terms_in(passage.path)}.isdisjoint(kind)
            return not kind or has_it or bool(topics_named_by(kind) & topics_named_by(terms_of(word)))
    return False


def _name_credits(profile: LessonProfile, passage: ChangePassage) -> Iterator[tuple[str, float]]:
    """The names that a lesson shares with a passage, each with how surely the lesson is about it."""
    title, language = profile.lesson.title, traits_of(passage.path).language
    for term in passage.counts.keys() & profile.title_terms:
        name = spelling_in(title, term)
        if is_name(term) or any(name in found for found in _WRITTEN_AS_CODE.findall(title)):
            yield term, _IN_THE_TITLE
        elif name.istitle() and not title.startswith(name) and _has_word(profile.code, name):
            yield term, _CENTRAL_TO_THE_EVIDENCE  # Such as the name of a class.
    if not any(traits_of(path).language in (None, language) for path in profile.paths):
        return
    for term in filter(is_name, passage.counts.keys() & (profile.why_terms | profile.code_terms) - profile.title_terms):
        yield term, _IN_THE_WHY if term in profile.why_terms else _credit_in_the_evidence(term, profile)


def _credit_in_the_evidence(term: str, profile: LessonProfile) -> float:
    name = spelling_in(profile.code, term)
    words_needed = 1 if name.isupper() else 2
    is_central = _is_defined(term, profile) or len(terms_in(name) & profile.title_terms) >= words_needed
    return _CENTRAL_TO_THE_EVIDENCE if is_central else _IN_THE_EVIDENCE


def _is_defined(term: str, profile: LessonProfile) -> bool:
    return any(term in terms_of("".join(found)) for found in _DEFINED.findall(profile.code))


def _has_word(text: str, word: str) -> bool:
    return word in re.findall(r"\w+", text)
