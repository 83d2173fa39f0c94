"""Split a file into tokens that ignore layout, so that reformatting the file does not change them."""

import re
from bisect import bisect_right
from collections import Counter
from functools import cached_property
from itertools import accumulate

from review_loop.core.languages.fp1.lexicon import PYTHON, Lexicon, lexicon_of, literal_pattern, scanner
from review_loop.core.languages.fp1.redundant import CLOSERS, COMMENT, OPENERS, STATEMENT, STRING, Token, drop_redundant

# Characters that a formatter may add or remove. A text's "skeleton" is the text without them, in lower case.
_LAYOUT = b" \t\r\f\v'\"(),;\\#/*"
_LOWER = bytes(range(256)).lower()
_COMPOUND = frozenset(b"if elif else for while try except finally with def class async".split())
_HEADERS = rb"|\n([ \t]*+)(def|class|async|if|elif|else|for|while|try|except|finally|with|match|case)\b"


def skeleton_of(data: bytes) -> bytes:
    return data.translate(_LOWER, _LAYOUT + b"\n")


class SourceFile:
    """One version of one file.

    Equal tokens imply an equal skeleton, and a skeleton is quick to make and to search. So a search finds candidates in
    the skeleton, and tokens are made only to confirm them.
    """

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.has_crlf = b"\r\n" in data
        self.data = (data.replace(b"\r\n", b"\n") if self.has_crlf else data).removeprefix(b"\xef\xbb\xbf")
        self._lexicon = lexicon_of(path)
        self._tokens: dict[tuple[int, int], list[Token]] = {}

    @cached_property
    def lines(self) -> list[bytes]:
        return self.data.removesuffix(b"\n").split(b"\n") if self.data else []

    @cached_property
    def skeleton(self) -> bytes:
        return skeleton_of(self.data)

    @cached_property
    def rows(self) -> list[bytes]:
        """A "row" is the skeleton of one line."""
        return self.data.translate(_LOWER, _LAYOUT).split(b"\n")[: len(self.lines)]

    @cached_property
    def row_counts(self) -> Counter[bytes]:
        return Counter(self.rows)

    @cached_property
    def offsets(self) -> list[int]:
        """Where each line starts in the skeleton, and then where the last one ends."""
        return list(accumulate(map(len, self.rows), initial=0))

    def line_at(self, offset: int) -> int:
        return bisect_right(self.offsets, offset)

    @cached_property
    def enclosed(self) -> frozenset[int]:
        """The lines that start inside a comment or a string."""
        lines: set[int] = set()
        line, counted = 1, 0
        for found in literal_pattern(self._lexicon).finditer(self.data):
            if breaks := found[0].count(b"\n"):
                line, counted = line + self.data.count(b"\n", counted, found.start()), found.start()
                lines.update(range(line + 1, line + breaks + 1))
        return frozenset(lines)

    def tokens_around(self, start: int, end: int) -> list[Token]:
        """The tokens of these lines, extended to the nearest points where lexing can restart."""
        restarts = self._restarts
        first = bisect_right(restarts, start, key=lambda restart: restart[0]) - 1
        after = bisect_right(restarts, end, key=lambda restart: restart[0])
        if (first, after) not in self._tokens:
            line, indents = restarts[first]
            stop = restarts[after][0] - 1 if after < len(restarts) else len(self.lines)
            lexer = _Lexer(self._lexicon, line, self.offsets[line - 1], list(indents))
            self._tokens[first, after] = lexer.read(b"\n".join(self.lines[line - 1 : stop]))
        return self._tokens[first, after]

    @cached_property
    def _restarts(self) -> list[tuple[int, tuple[int, ...]]]:
        """Lines where lexing can begin afresh, each with the indentation of the blocks around it."""
        restarts: list[tuple[int, tuple[int, ...]]] = [(1, ())]
        if self._lexicon is not PYTHON:
            return restarts
        indents: list[int] = []
        data, line, counted = b"\n" + self.data, 0, 0
        for found in re.finditer(literal_pattern(PYTHON).pattern + _HEADERS, data, re.DOTALL):
            if found[2]:
                _enter(indents, found[1])
                if found[2] in (b"def", b"class"):
                    line, counted = line + data.count(b"\n", counted, found.end()), found.end()
                    restarts.append((line, tuple(indents)))
        return restarts


def _enter(indents: list[int], margin: bytes) -> int:
    """Move the stack of indents to a line with this margin, and return that line's depth."""
    width = len(margin.expandtabs())
    while indents and indents[-1] >= width:
        indents.pop()
    indents.append(width)
    return len(indents)


class _Lexer:
    def __init__(self, lexicon: Lexicon, line: int, offset: int, indents: list[int]) -> None:
        self._lexicon, self._line, self._offset, self._indents = lexicon, line, offset, indents
        self._tokens: list[Token] = []
        self._brackets = 0
        self._depth = 0
        self._next_depth: int | None = None  # Set where a statement may follow on the same line.
        self._first_word = b""

    def read(self, data: bytes) -> list[Token]:
        margin_from: int | None = 0
        for found in scanner(self._lexicon).finditer(data):
            kind, raw = found.lastgroup, found[0]
            if kind in ("newline", "joiner"):
                self._line += 1
                if kind == "newline" and not self._brackets:
                    margin_from = found.end()
            elif kind == "comment":
                self._comment(raw)
            else:
                starts = self._lexicon.blocks and self._start(data, margin_from, found)
                margin_from = None
                if kind == "string":
                    self._string(raw, is_statement=bool(starts))
                else:
                    self._plain(raw)
        return drop_redundant(self._tokens, self._lexicon) if self._lexicon.is_code else self._tokens

    def _start(self, data: bytes, margin_from: int | None, found: re.Match[bytes]) -> bool:
        if margin_from is not None:
            self._depth = _enter(self._indents, data[margin_from : found.start()])
        elif self._next_depth is not None:
            self._depth = self._next_depth
        else:
            return False
        self._next_depth, self._first_word = None, found[0]
        self._add(STATEMENT + b"%d" % self._depth, b"")
        return True

    def _plain(self, raw: bytes) -> None:
        if self._lexicon is PYTHON:
            if raw in OPENERS:
                self._brackets += 1
            elif raw in CLOSERS and self._brackets:
                self._brackets -= 1
            if raw == b";":
                self._next_depth = self._depth
                return
            if raw == b":" and not self._brackets and self._first_word in _COMPOUND:
                self._next_depth = self._depth + 1
        self._add(raw.lower() if self._lexicon.is_code and raw[:1].isdigit() else raw, raw)

    def _comment(self, raw: bytes) -> None:
        for number, line in enumerate(raw.split(b"\n")):
            self._line += 1 if number else 0
            for word in line.strip().lstrip(b"#/*").removesuffix(b"*/").split():
                self._add(COMMENT + word, word)

    def _string(self, raw: bytes, is_statement: bool) -> None:
        text, is_docstring = raw, False
        quoted = re.match(rb"([A-Za-z]*)('''|\"\"\"|'|\")", raw) if self._lexicon.either_quote else None
        if quoted:
            prefix, quote = quoted[1].lower(), quoted[2]
            body = raw[quoted.end() :].removesuffix(quote)
            if b"r" not in prefix:
                body = re.sub(rb"\\(['\"])|(\\\\)", rb"\1\2", body)
            is_docstring = is_statement and len(quote) == 3
            text = prefix + body if is_docstring else prefix + b'"' + body
        parts = text.split(b"\n")
        for number, (part, source) in enumerate(zip(parts, raw.split(b"\n"), strict=True)):
            self._line += 1 if number else 0
            if not is_docstring:
                self._add(STRING + part + (b"\n" if number < len(parts) - 1 else b""), source)
            elif part.strip():  # Formatters indent docstrings and trim their ends.
                self._add(STRING + part.strip(), source)

    def _add(self, text: bytes, raw: bytes) -> None:
        width = len(raw.translate(None, _LAYOUT))
        self._tokens.append(Token(text, self._line, self._offset, width))
        self._offset += width
