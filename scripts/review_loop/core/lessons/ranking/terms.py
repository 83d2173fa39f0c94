"""Reducing code and prose to terms that can be compared: the stems of words, and names made of several words.

A name's term starts with `=`, and is the same in any style: `CARD_FEE` and `cardFee` are both `=cardfee`.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import cache, lru_cache
from itertools import chain, pairwise

from review_loop.core.lessons.ranking.vocabulary import CHINESE_GRAMMAR, EMPTY_WORDS, TOPICS, Topic
from review_loop.core.regexes import lazy_regex

_TOKEN = re.compile(r"[^\W\d]\w{0,79}+(?:\.[^\W\d]\w{0,79}+){0,9}+")  # A word or a name, with any dots in it.
_PIECE = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")
# A stem of three letters or more, less a doubled last letter, its endings and the plural.
_STEM = re.compile(r"(..+?(.))\2?(?:en)?(?:ing|ion|i?ed|i?e|y)?(?:(?<![su])s)?")
_UNSPACED_GRAMMAR = lazy_regex(f"[\u3040-\u309f]+|{'|'.join(CHINESE_GRAMMAR.split())}")  # Hiragana is mostly grammar.
_UNSPACED = lazy_regex("[\u0e00-\u0e7f\u30a0-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_STEM_LETTERS = 7
_FOREIGN_STEM_LETTERS = 5  # Their endings are not known, so more is cut.


def tokens_in(text: str) -> list[str]:
    if text.isascii():
        return _TOKEN.findall(text)
    text = unicodedata.normalize("NFKC", text)
    if any(letter >= "\u0e00" and letter.isalpha() for letter in set(text)):  # Their patterns are slow to compile.
        text = _UNSPACED.sub(_as_pairs, _UNSPACED_GRAMMAR.sub(" ", text))
    return _TOKEN.findall(text)


def terms_in(text: str) -> set[str]:
    return set().union(*map(terms_of, tokens_in(text)))


def count_terms(text: str) -> Counter[str]:
    return Counter(chain.from_iterable(map(terms_of, tokens_in(text))))


def has_word(text: str, word: str) -> bool:
    return word in text and word in re.findall(r"\w+", text)


def is_name(term: str) -> bool:
    return term[0] == "="


@lru_cache(maxsize=100_000)
def terms_of(token: str) -> tuple[str, ...]:
    if "." in token:
        parts = token.split(".")
        return (*chain.from_iterable(map(terms_of, parts)), *(_name_term(f"{a}.{b}") for a, b in pairwise(parts)))
    pieces = _pieces(token)
    stems = filter(None, map(_stem, map(str.casefold, pieces)))
    return (*stems, _name_term(token)) if len(pieces) > 1 else tuple(stems)


def spelling_in(text: str, term: str) -> str:
    """How the text spells the term. Empty if it does not have it."""
    parts = next((token for token in tokens_in(text) if term in terms_of(token)), "").split(".")
    if is_name(term):
        return next((name for name in (*parts, *map(".".join, pairwise(parts))) if _name_term(name) == term), "")
    return next((piece for part in parts for piece in _pieces(part) if _stem(piece.casefold()) == term), "")


def _pieces(name: str) -> list[str]:
    return _PIECE.findall(name) if name.isascii() else re.findall("[^_]+", name)


def topics_named_by(terms: Collection[str]) -> set[Topic]:
    """The topics that prose with these terms speaks of."""
    return {topic for term in _topics_by("words").keys() & terms for topic in _topics_by("words")[term]}


def topics_shown_by(terms: Collection[str]) -> dict[Topic, list[str]]:
    """The topics that code with these terms has signs of, and those signs."""
    shown: dict[Topic, list[str]] = {}
    for term in sorted(_topics_by("signs").keys() & terms):
        for topic in _topics_by("signs")[term]:
            shown.setdefault(topic, []).append(term)
    return shown


@cache
def _topics_by(field: str) -> dict[str, list[Topic]]:
    topics: dict[str, list[Topic]] = {}
    for topic in TOPICS:
        for word in getattr(topic, field).split():
            topics.setdefault(_name_term(word) if "." in word or "_" in word else _stem(word), []).append(topic)
    return topics


def _name_term(name: str) -> str:
    return f"={name.replace('_', '').casefold()}"


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    """Empty for a word that says nothing."""
    if not word.isascii():
        word = "".join(letter for letter in unicodedata.normalize("NFD", word) if not "\u0300" <= letter <= "\u036f")
    if len(word) < 2 or word in EMPTY_WORDS:
        return ""
    if not word.isascii():
        return word[:_FOREIGN_STEM_LETTERS]
    found = _STEM.fullmatch(word)
    return (found[1] if found else word)[:_STEM_LETTERS]


def _as_pairs(found: re.Match[str]) -> str:
    """Some scripts put no spaces between words, so each two characters in a row count as a word."""
    return f" {' '.join(map(''.join, pairwise(found[0])))} "
