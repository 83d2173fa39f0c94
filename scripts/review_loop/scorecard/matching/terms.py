"""Reducing a text to the stems, identifiers and kinds of fault that the matcher compares."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from review_loop.scorecard.matching import vocabulary

WEAK_WEIGHT = 0.3

_UNSPACED_SCRIPTS = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Lao, kana, Han and Hangul.
_TOKEN = re.compile(rf"([{_UNSPACED_SCRIPTS}]+)|([^\W{_UNSPACED_SCRIPTS}]+)")
_CONTRACTED_NOT = re.compile("n['\u2019]t\\b")
_WORD_BOUNDARY = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NOT_STEMMED = re.compile(r"none$|naming|casing|formatting|setting|invalidat")  # Their stems would be other words.
_INFLECTION = re.compile(r"(?<=...)(?:ing|ed|es|(?<![su])s)$")
_DERIVATION = re.compile(r"(?<=....)(?:ation|ion|ate|at|ment|ity|ly)$")
_LAST_LETTER = re.compile(r"(?<=..)(?:[eiy]|(?<=([^\W\d]))\1)$")


class Terms(NamedTuple):
    words: frozenset[str]  # Stems, with one stem for each group of synonyms.
    identifiers: frozenset[str]  # Identifiers of several words, whole.
    identifier_words: frozenset[str]  # The words that those are made of.
    faults: frozenset[str]


@lru_cache(maxsize=2**14)
def _stem(word: str) -> str:
    if not word.isascii():
        return word[:5]  # A crude stem for other languages, most of which inflect word endings.
    if whole := _NOT_STEMMED.match(word):
        return whole[0]
    return _LAST_LETTER.sub("", _DERIVATION.sub("", _INFLECTION.sub("", word)))


@lru_cache(maxsize=2**14)
def _split_identifier(token: str) -> tuple[str, ...]:
    return tuple(part.casefold() for part in _WORD_BOUNDARY.split(token) if part)


def _tokens(text: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each token's identifier, if it is one, and its words. A script with no spaces is read as bigrams."""
    for run, token in _TOKEN.findall(_CONTRACTED_NOT.sub(" not", unicodedata.normalize("NFKC", text))):
        if run:
            yield "", tuple(run[start : start + 2] for start in range(max(1, len(run) - 1)))
        else:
            parts = _split_identifier(token)
            yield "".join(parts) if len(parts) > 1 else "", parts


def _stem_phrases(entries: str) -> list[tuple[str, ...]]:
    return [tuple(map(_stem, entry.split())) for entry in entries.split(",")]


_STOP_WORDS = frozenset(vocabulary.STOP_WORDS.split())
_SYNONYMS = {
    phrase: group[0][0] for group in map(_stem_phrases, vocabulary.SYNONYMS.strip().splitlines()) for phrase in group
}
_FAULTS = {phrase: fault for fault, entries in vocabulary.FAULTS.items() for phrase in _stem_phrases(entries)}
_FIRST_WORDS = frozenset(phrase[0] for phrase in (*_FAULTS, *_SYNONYMS))
_MAX_PHRASE_WORDS = max(map(len, _FAULTS))


def _canonical(written: str) -> str:
    return _SYNONYMS.get((_stem(written),), _stem(written))


WEAK_WORDS = frozenset(map(_canonical, vocabulary.WEAK.split()))
FAULT_WORDS = {
    fault: frozenset(map(_canonical, re.findall(r"\w+", entries))) for fault, entries in vocabulary.FAULTS.items()
}


def terms(text: str) -> Terms:
    tokens = list(_tokens(text))
    written = [word for _, parts in tokens for word in parts]
    stems = tuple(map(_stem, written))
    phrases = {
        stems[start : start + size]
        for start, stem in enumerate(stems)
        if stem in _FIRST_WORDS
        for size in range(1, _MAX_PHRASE_WORDS + 1)
    }
    synonyms = {_SYNONYMS[phrase] for phrase in phrases if phrase in _SYNONYMS}
    return Terms(
        words=frozenset(map(_canonical, set(written) - _STOP_WORDS)) | synonyms,
        identifiers=frozenset(identifier for identifier, _ in tokens if identifier),
        identifier_words=frozenset(_canonical(word) for identifier, parts in tokens if identifier for word in parts),
        faults=frozenset(_FAULTS[phrase] for phrase in phrases if phrase in _FAULTS),
    )


def union(parts: Iterable[Terms]) -> Terms:
    return Terms(*(frozenset().union(*fields) for fields in zip(*parts, strict=True)))


def weight(words: frozenset[str]) -> float:
    return len(words) - (1 - WEAK_WEIGHT) * len(words & WEAK_WORDS)
