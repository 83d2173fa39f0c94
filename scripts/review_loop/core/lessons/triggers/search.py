"""Finding a pattern in one version of a file: as code in a language that ast-grep parses, or else as plain text."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, islice
from typing import NamedTuple

from review_loop.core.languages.patterns.grammars import grammar_of, ignores_case
from review_loop.core.languages.patterns.matching import CodeMatch, ParsedCode
from review_loop.core.languages.patterns.pattern import has_words, parse_pattern
from review_loop.core.languages.patterns.pieces import words_of
from review_loop.core.languages.syntax.tree import TooComplex

MOST_MATCHES = 1_000  # Of one pattern in one file.


class Match(NamedTuple):
    start: int
    end: int
    code: tuple[str, ...]  # Its tokens. It is equal for code that only moves.
    holes: tuple[tuple[str, ...], ...]  # What each `$X` took.
    rest: Counter[str]  # The words that `$$$` took. For plain text, the other words on its lines.
    decorated: str = ""


class SearchedFile:
    """If `near` is given, only matches that touch those ranges of lines are found. They must be in order."""

    def __init__(self, path: str, text: str, near: Sequence[range] | None = None) -> None:
        self.path, self.text, self.grammar = path, text, grammar_of(path)
        self._near = near
        self._found: dict[str, list[Match]] = {}

    def find(self, pattern: str) -> list[Match]:
        """Raises `TooComplex` if that would take long. Nothing matches a pattern that is not of this language."""
        if pattern not in self._found and not self.may_hold(pattern):
            self._found[pattern] = []
        if pattern not in self._found:
            found = list(
                islice(self._find_code(pattern) if self.grammar else self._find_text(pattern), MOST_MATCHES + 1)
            )
            if len(found) > MOST_MATCHES:
                raise TooComplex("full of matches")
            self._found[pattern] = found
        return self._found[pattern]

    def can_try(self, pattern: str) -> bool:
        """False if the file is too large or complex, or has a syntax error that counts.

        An error counts if it is among the lines searched, or the file has the pattern's words. For a grammar that
        rejects much valid code, it takes both.
        """
        if self.grammar is None or not self.text:
            return True
        if self._code is None or not self._code.errors:
            return self._code is not None
        signs = any(self._is_near(*lines) for lines in self._code.errors), self.may_hold(pattern)
        return not (any(signs) if self.grammar.is_exact else all(signs))

    def may_hold(self, pattern: str) -> bool:
        """Whether the file has all the words of the pattern. This is quick, since nothing is parsed."""
        if self.grammar:
            return has_words(self.text, pattern)
        return all(word in self._folded for word in self._fold(pattern).split())

    def _is_near(self, start: int, end: int) -> bool:
        if self._near is None:
            return True
        at = bisect_right(self._near, start, key=lambda lines: lines.stop)
        return at < len(self._near) and self._near[at].start <= end

    @cached_property
    def _code(self) -> ParsedCode | None:
        try:
            return ParsedCode(self.text, self.grammar) if self.grammar else None
        except TooComplex:
            return None

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def _find_code(self, text: str) -> Iterator[Match]:
        assert self.grammar
        if (pattern := parse_pattern(text, self.grammar)) and self._code:
            for found in self._code.find(pattern, self._is_near):
                rest = words_of(found.tokens) - words_of(chain(pattern.row, *found.holes))
                yield Match(found.start, found.end, self._identity(found), found.holes, rest, found.decorated)

    def _identity(self, found: CodeMatch) -> tuple[str, ...]:
        """A decorator, or a fragment such as `verify=False`, has moved only if what it belongs to has moved too."""
        if found.decorated:
            return (*found.tokens, found.decorated)
        is_fragment = "(" not in found.tokens and found.start == found.end
        return (*found.tokens, *_words(self._lines[found.start - 1])) if is_fragment else found.tokens

    @cached_property
    def _unwrapped(self) -> tuple[str, list[int]]:
        """The text with one space for each run of white space, and the offset at which each line ends in it."""
        lines = ["".join(f"{word} " for word in line.split()) for line in self._folded.split("\n")]
        return "".join(lines), list(accumulate(map(len, lines)))

    @cached_property
    def _folded(self) -> str:
        return self._fold(self.text)

    def _fold(self, text: str) -> str:
        return text.lower() if ignores_case(self.path) else text

    def _find_text(self, pattern: str) -> Iterator[Match]:
        wanted, (text, ends) = " ".join(self._fold(pattern).split()), self._unwrapped
        at = text.find(wanted)
        while at >= 0:
            start, end = bisect_right(ends, at) + 1, bisect_right(ends, at + len(wanted) - 1) + 1
            if self._is_near(start, end):
                first = max(ends[start - 2] if start > 1 else 0, at - 200)
                words = _words(text[first : min(ends[end - 1], at + len(wanted) + 200)])
                yield Match(start, end, words, (), Counter(words) - Counter(_words(wanted)))
            at = text.find(wanted, at + len(wanted))


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text))
