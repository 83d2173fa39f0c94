"""Finding a pattern in one version of a file: as code in a language that ast-grep parses, or else as plain text."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, islice
from typing import NamedTuple

from review_loop.core.languages.patterns.grammars import grammar_of, is_sql
from review_loop.core.languages.patterns.matching import ParsedCode
from review_loop.core.languages.patterns.pattern import has_words, is_one_token, parse_pattern
from review_loop.core.languages.patterns.pieces import words_of
from review_loop.core.languages.syntax.tree import TooComplex

MOST_MATCHES = 1_000  # Of one pattern in one file.
_MOST_TEXT_AROUND, _LONGEST_STATEMENT = 200, 5_000  # Characters of plain text that are read around a match.


class Match(NamedTuple):
    start: int
    end: int
    code: tuple[str, ...]  # Its tokens, and what it belongs to. It is equal for code that only moves.
    holes: tuple[tuple[str, ...], ...]  # What each `$X` took.
    rest: Counter[str]  # The words that `$$$` took. For plain text, the other words on its lines.
    decorated: str = ""


class SearchedFile:
    """If `near` is given, only matches that touch those ranges of lines are found. They must be in order.

    A pattern with `without` is found anywhere, since what it lacks may have been on other lines.
    """

    def __init__(self, path: str, text: str, near: Sequence[range] | None = None) -> None:
        self.path, self.text, self.grammar = path, text, grammar_of(path)
        self._near = near
        self._found: dict[tuple[str, tuple[str, ...]], list[Match]] = {}

    def find(self, pattern: str, without: tuple[str, ...] = ()) -> list[Match]:
        """Raises `TooComplex` if that would take long. Nothing matches a pattern that is not of this language."""
        if (pattern, without) not in self._found:
            search = self._find_code if self.grammar else self._find_text
            found = list(islice(search(pattern, without), MOST_MATCHES + 1)) if self.may_hold(pattern) else []
            if len(found) > MOST_MATCHES:
                raise TooComplex("full of matches")
            self._found[pattern, without] = found
        return self._found[pattern, without]

    @cached_property
    def is_sound(self) -> bool:
        """Whether any pattern can be tried on it."""
        return self.grammar is None or not self.text or (self._code is not None and not self._code.errors)

    def can_try(self, pattern: str) -> bool:
        """False if the file is too large or complex, or has a syntax error that counts.

        If the grammar rejects much valid code, an error counts only among the lines searched, in a file that has the
        pattern's words.
        """
        if self.is_sound:
            return True
        if self._code is None or self._code.grammar.is_exact:
            return False
        return not (any(self._is_near(*lines) for lines in self._code.errors) and self.may_hold(pattern))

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
        assert self.grammar
        try:
            code = ParsedCode(self.text, self.grammar)
        except TooComplex:
            return None
        if self.grammar.fallback and code.errors:
            return min(code, ParsedCode(self.text, self.grammar.fallback), key=lambda each: len(each.errors))
        return code

    def _find_code(self, text: str, without: Sequence[str]) -> Iterator[Match]:
        if not self._code or not (pattern := parse_pattern(text, self._code.grammar)):
            return
        lacking = [each if is_one_token(each) else parse_pattern(each, self._code.grammar) for each in without]
        if None in lacking:
            return
        is_wanted = (lambda _first, _last: True) if without else self._is_near
        for found in self._code.find(pattern, is_wanted, list(filter(None, lacking))):
            rest = words_of(found.tokens) - words_of(chain(pattern.rows[0], *found.holes))
            # A decorator or a fragment has moved only if what it belongs to has moved too.
            code = (*found.tokens, found.decorated, *found.around)
            yield Match(found.start, found.end, code, found.holes, rest, found.decorated)

    @cached_property
    def _unwrapped(self) -> tuple[str, list[int]]:
        """The text with one space for each run of white space, and the offset at which each line ends in it."""
        lines = ["".join(f"{word} " for word in line.split()) for line in self._folded.split("\n")]
        return "".join(lines), list(accumulate(map(len, lines)))

    @cached_property
    def _folded(self) -> str:
        return self._fold(self.text)

    def _fold(self, text: str) -> str:
        return text.lower() if is_sql(self.path) else text

    def _find_text(self, pattern: str, without: Sequence[str]) -> Iterator[Match]:
        wanted, *lacking = (" ".join(self._fold(each).split()) for each in (pattern, *without))
        text, ends = self._unwrapped
        at = text.find(wanted)
        while at >= 0:
            start, end = bisect_right(ends, at) + 1, bisect_right(ends, at + len(wanted) - 1) + 1
            first = max(ends[start - 2] if start > 1 else 0, at - _MOST_TEXT_AROUND)
            last = min(ends[end - 1], at + len(wanted) + _MOST_TEXT_AROUND)
            if lacking:
                statement = text[at : at + _LONGEST_STATEMENT].partition(";")[0]
                is_found = not any(each in (statement if is_sql(self.path) else text[first:last]) for each in lacking)
            else:
                is_found = self._is_near(start, end)
            if is_found:
                words = _words(text[first:last])
                yield Match(start, end, words, (), Counter(words) - Counter(_words(wanted)))
            at = text.find(wanted, at + len(wanted))


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text))
