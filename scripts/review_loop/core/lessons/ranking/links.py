"""Why a lesson is near a change, and whether that is worth a person's attention.

A link's strength is the likeness of the whole passage, plus a credit for the one thing that ties a line to the lesson.
The credits and limits were set on other lessons and commits than those that `benchmarks/related_replay.py` reports.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from math import log
from posixpath import dirname, splitext
from typing import NamedTuple

from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.lessons.ranking.passages import ChangePassage, PassageLine
from review_loop.core.lessons.ranking.profiles import LessonProfile
from review_loop.core.lessons.ranking.scores import traits_of
from review_loop.core.lessons.ranking.terms import (
    is_name,
    spelling_in,
    terms_in,
    terms_of,
    tokens_in,
    topics_named_by,
    topics_shown_by,
)
from review_loop.core.lessons.ranking.vocabulary import Topic
from review_loop.core.masking import mask_lines
from review_loop.core.masking.shapes import is_random
from review_loop.core.regexes import lazy_regex

STRONG = 0.35
_IN_THE_TITLE = 0.27
_OF_THE_EVIDENCE = 0.22  # A name that it defines, or a constant with a word of the title or the why.
_IN_THE_WHY = 0.22
_MADE_OF_TITLE_WORDS = 0.18
_ANY_NAME = 0.1
_ONLY_WORDS = -0.03
_ONLY_A_VARIABLE = -0.1  # Data passes through much code that a lesson about it has nothing to say to.
_ONLY_REMOVED = -0.15
_FOR_EACH_DOUBLING = -0.01  # Of the number of passages, since a big change is like any lesson somewhere by chance.

_BEST_PASSAGES = 5
_SAMPLE_FILES, _LARGEST_SAMPLE = 40, 300_000
_COMMON_SHARE = 0.12
_SECRET_CONTEXT = 15  # Lines on each side that may show a value to be a secret.
_SHORTEST_KEY = 16
_NO_USE = lazy_regex(r"\s*(?:#(?!\[)|//|/?\*|--|<!--|(?:import|from|using|use|require|package|namespace) |\w+,?\s*$)")
_WRITTEN_AS_CODE = lazy_regex(r"`\.?(\w+)`|(\w+)\(")
_DEFINED = lazy_regex(r"\b(?:def|class|func|function|fn|interface|export const) (\w+)|\b([A-Z][A-Z\d_]+) ?=[^=]")


class Link(NamedTuple):
    passage: ChangePassage
    line: int
    clause: str  # Its subject is the change, and each `{}` is one of the `words`.
    words: tuple[str, ...] = ()
    strength: float = 0

    def because(self, profile: LessonProfile) -> str:
        """The clause, unless it would give a secret or a part of one away (R14)."""
        file = self.passage.file
        around = file.new_lines[max(0, self.line - _SECRET_CONTEXT) : self.line + _SECRET_CONTEXT]
        lesson = f"{profile.lesson.title}\n{profile.why}\n{profile.code}"
        changed = [line.text for line in self.passage.lines]
        texts = changed, [line[:1000] for line in around], lesson.split("\n")
        if any(_may_be_secret(word, lines, file.path) for word in self.words for lines in texts):
            return "shares a value with it that may be a secret"
        return self.clause.format(*self.words)


def _may_be_secret(word: str, lines: Sequence[str], path: str) -> bool:
    if word.isascii() and word.isalnum() and len(word) >= _SHORTEST_KEY and is_random(word):
        return True
    return "\n".join(mask_lines(lines, path)).count(word) < "\n".join(lines).count(word)


class NameCounter:
    """Tells the words that are all over a repository from the rare ones, by a sample of its files."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._sample = cache(self._read_sample)

    def is_rare(self, word: str, changed_path: str, own_paths: Sequence[str]) -> bool:
        sample, wanted = self._sample(splitext(changed_path)[1]), word.lower().encode()
        holding = [path for path, data in sample.items() if wanted in data and path not in (changed_path, *own_paths)]
        return len(holding) <= max(2, _COMMON_SHARE * len(sample))

    def _read_sample(self, suffix: str) -> dict[str, bytes]:
        paths = [path for path, entry in self._snapshot.entries.items() if path.endswith(suffix) and entry.is_file]
        paths = [path for path in _spread(paths, 4 * _SAMPLE_FILES) if role_of_path(path) is not Role.TEST]
        paths = _spread(paths, _SAMPLE_FILES)
        files = self._snapshot.read_many(paths, _LARGEST_SAMPLE)
        return {path: data.lower() for path, data in zip(paths, files, strict=True) if data}


def _spread(paths: list[str], most: int) -> list[str]:
    return paths if len(paths) <= most else [paths[at * len(paths) // most] for at in range(most)]


def strongest_link(
    profile: LessonProfile,
    passages: Sequence[ChangePassage],
    similarities: Mapping[int, float],
    names: NameCounter,
    least: float = STRONG,
) -> Link | None:
    """The strongest tie by something rare, if it reaches `least`. `similarities` are by index in `passages`."""
    by_chance, links = _FOR_EACH_DOUBLING * log(len(passages) or 1, 2), []
    alike = [at for at, similarity in similarities.items() if similarity + by_chance + _IN_THE_TITLE >= least]
    alike = [at for at in alike if _is_of_its_sort(passages[at], profile)]
    for at in sorted(alike, key=similarities.__getitem__, reverse=True)[:_BEST_PASSAGES]:
        base = similarities[at] + by_chance
        links += [link._replace(strength=base + link.strength) for link in _ties(profile, passages[at], least - base)]
    for link in sorted(links, key=lambda link: link.strength, reverse=True):
        if link.strength < least:
            break
        if not link.words or any(names.is_rare(word, link.passage.path, profile.paths) for word in link.words):
            return link
    return None


def _is_of_its_sort(passage: ChangePassage, profile: LessonProfile) -> bool:
    """A test or a page that only mentions what a lesson is about cannot make its mistake, nor can a deleted file."""
    roles = Role.CODE, *(traits_of(path).role for path in profile.paths)
    return bool(passage.file.new_lines) and traits_of(passage.path).role in roles


def _ties(profile: LessonProfile, passage: ChangePassage, least_credit: float) -> Iterator[Link]:
    """Each link that could be strong, with its credit for its strength."""
    for topic in topics_named_by(profile.title_terms):
        if topic.sure_sign and topic in passage.sure_signs and _is_the_kind_meant(topic, profile, passage):
            yield Link(passage, passage.sure_signs[topic].number, f"adds {topic.name}", (), _IN_THE_TITLE)
    title_words = {term for term in profile.title_terms if not is_name(term) and term in passage.counts}
    credits = {term: credit for term, credit in _name_credits(profile, passage) if credit >= least_credit}
    if not credits and (len(title_words) < 2 or least_credit > _ONLY_WORDS):
        return
    for line, terms in passage.terms_by_line.items():
        if _NO_USE.match(line.text):
            continue
        for term in sorted(terms & credits.keys(), key=lambda term: (-len(term), term)):
            link, credit = _name_link(profile, passage, line, term), credits[term]
            (name,) = link.words
            if not is_name(term) and not (_has_word(line.text, name) and _has_word(profile.lesson.title, name)):
                continue
            if name[0].islower() and not re.search(rf"@{name}|{name}\s*[(<?!]", line.text):
                credit += 0 if "." in name and term in profile.title_terms else _ONLY_A_VARIABLE
            yield link._replace(strength=credit + (_ONLY_REMOVED if line.is_removed else 0))
        if len(terms & title_words) >= 2 and not line.is_removed:
            yield _word_link(passage, line, terms & title_words, "title")._replace(strength=_ONLY_WORDS)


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
    lesson, language = profile.lesson, traits_of(passage.path).language
    is_same_language = any(traits_of(path).language in (None, language) for path in profile.paths)
    for term in passage.counts.keys() & profile.title_terms:
        name = spelling_in(lesson.title, term)
        if is_name(term):
            yield term, _ANY_NAME if re.search(rf"{name}\.\w", lesson.title) and "." not in name else _IN_THE_TITLE
        elif any(name in found for found in _WRITTEN_AS_CODE.findall(lesson.title)):
            yield term, _IN_THE_TITLE
        elif name.istitle() and not lesson.title.startswith(name) and _has_word(profile.code, name):
            yield term, _MADE_OF_TITLE_WORDS  # Such as the name of a class.
    names = filter(is_name, passage.counts.keys() & (profile.why_terms | profile.code_terms) - profile.title_terms)
    for term in names if is_same_language else ():
        is_in_the_why = term in profile.why_terms
        yield term, _IN_THE_WHY if is_in_the_why else _credit_in_the_evidence(spelling_in(profile.code, term), profile)


def _credit_in_the_evidence(name: str, profile: LessonProfile) -> float:
    terms = terms_in(name)
    is_spoken_of = not terms.isdisjoint(profile.title_terms | profile.why_terms)
    if any(name in found for found in _DEFINED.findall(profile.code)) or (name.isupper() and is_spoken_of):
        return _OF_THE_EVIDENCE
    if len(terms & profile.title_terms) >= 2:
        return _MADE_OF_TITLE_WORDS
    return _ANY_NAME if is_spoken_of or name.isupper() else 0


def _has_word(text: str, word: str) -> bool:
    return word in re.findall(r"\w+", text)


def _name_link(profile: LessonProfile, passage: ChangePassage, line: PassageLine, term: str) -> Link:
    verb = "removes a use of" if line.is_removed else "uses"
    ending = "as its evidence does" if term in profile.code_terms else "which it names"
    if line.is_removed and term in profile.code_terms:
        ending = "which its evidence has"
    return Link(passage, line.number, f"{verb} {{}}, {ending}", (spelling_in(line.text, term),))


def _word_link(passage: ChangePassage, line: PassageLine, terms: set[str], part: str) -> Link:
    words = sorted((spelling_in(line.text, term) for term in terms), key=lambda word: (-len(word), word))[:3]
    quoted, verb = ", ".join(['"{}"'] * len(words)), "removes a line with" if line.is_removed else "has"
    return Link(passage, line.number, f"{verb} {quoted}, like its {part}", tuple(words))


def thin_link(profile: LessonProfile, passages: Sequence[ChangePassage]) -> Link:
    """The most that can truly be said where there is no strong link. The passages are in order, the best first."""
    every_term = profile.title_terms | profile.why_terms | profile.code_terms
    sharing = (passage for passage in passages if not every_term.isdisjoint(passage.counts))
    passage = next(sharing, passages[0])
    lines = sorted(
        passage.terms_by_line.items(), key=lambda item: (bool(_NO_USE.match(item[0].text)), item[0].is_removed)
    )
    for line, terms in lines:
        if names := sorted(filter(is_name, terms & every_term)):
            return _name_link(profile, passage, line, max(names, key=len))
    why = "why or trigger" if profile.lesson.triggers else "why"
    for part, wanted in ("title", profile.title_terms), (why, profile.why_terms), ("evidence", profile.code_terms):
        if not wanted.isdisjoint(passage.counts):
            line, terms = max(lines, key=lambda item: len(item[1] & wanted))
            link = _word_link(passage, line, terms & wanted, part)
            return link._replace(clause=f"only {link.clause}")
    topics = topics_named_by(profile.title_terms | profile.why_terms)
    for line, terms in lines:
        for topic in filter(topics.__contains__, topics_shown_by(terms)):
            return Link(passage, line.number, f"shares no word with it, but may be about {topic.name}")
    if profile.lesson.pins and dirname(passage.path) in map(dirname, profile.paths):
        return Link(passage, passage.start, "shares no word with it, and is only in the folder of its evidence")
    return Link(passage, passage.start, "shares no word with it, and few lessons are nearer")
