"""Parsing no more of a file than is needed to understand some of its lines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from review_loop.core.languages.syntax.tree import Tree
from review_loop.core.languages.table import Language

_LEFT_OUT = ("@", "def ", "async def ", "class ", "import ", "from ", '"""', 'r"""', "if TYPE_CHECKING")
_DEEPEST_CLASS = 3


def parse_around(text: str, language: Language, wanted: Sequence[int]) -> Tree:
    """A tree with the file's own line numbers, which holds at least the definitions around these sorted lines."""
    if language is Language.PYTHON:
        source = _PythonSource(text)
        tree = Tree("".join(source.excerpt(0, len(text), "", 1, wanted)), language)
        # Indentation misleads only where a bracket is still open, and cutting there leaves a fault.
        return Tree(source.without_comment_lines(0, len(text)), language) if tree.faults else tree
    tree = Tree(text, language)
    if language is Language.JAVASCRIPT and tree.faults:  # Flow's annotations are close enough to TypeScript's.
        return min(tree, Tree(text, Language.TSX), key=lambda attempt: len(attempt.faults))
    return tree


class _PythonSource:
    """Python cut up by its indentation. It works on offsets, since a loop over the lines costs more than it saves."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._string_edges = list(_long_string_edges(text))

    def excerpt(
        self, begin: int, stop: int, indent: str, line: int, wanted: Sequence[int], depth: int = 0
    ) -> Iterator[str]:
        """Of these statements, those that hold a wanted line, and the module's own logic and values."""
        text = self._text
        for first, after in pairwise([begin, *self._statements(begin, stop, indent), stop]):
            breaks = text.count("\n", first, after)
            if bisect_left(wanted, line) == bisect_left(wanted, line + max(breaks, 1)):
                is_needed = not (depth or text.startswith(_LEFT_OUT, first))
                yield self.without_comment_lines(first, after) if is_needed else f"{indent}pass" + "\n" * breaks
            elif depth < _DEEPEST_CLASS and (body := self._class_body(first, after, indent)):
                yield self.without_comment_lines(first, body.start(1))
                body_line = line + text.count("\n", first, body.start(1))
                yield from self.excerpt(body.start(1), after, body[1], body_line, wanted, depth + 1)
            else:
                yield self.without_comment_lines(first, after)
            line += breaks

    def without_comment_lines(self, begin: int, stop: int) -> str:
        # The parser looks through a whole run of comment lines once for each line of it.
        def blanked(comment: re.Match[str]) -> str:
            return comment[0] if self._in_string(begin + comment.start()) else ""

        piece = self._text[begin:stop]
        return re.sub(r"(?m)^[ \t]*+#.*+", blanked, piece) if "#" in piece else piece

    def _statements(self, begin: int, stop: int, indent: str) -> Iterator[int]:
        """Where each statement but the first begins. A decorator begins the definition that it is on."""
        is_decorated = self._text.startswith("@", begin + len(indent))
        for found in re.compile(rf"\n{indent}(?!(?:else|elif|except|finally)\b)[^\s#)\]}}]").finditer(
            self._text, begin, stop
        ):
            if not self._in_string(found.start()):
                if not is_decorated:
                    yield found.start() + 1
                is_decorated = found[0][-1] == "@"

    def _class_body(self, begin: int, stop: int, indent: str) -> re.Match[str] | None:
        """If the statement is a class, the indent of its first line."""
        header = begin
        if self._text.startswith("@", begin + len(indent)):
            header = self._text.find(f"\n{indent}class ", begin, stop) + 1 or begin
        if not self._text.startswith("class ", header + len(indent)) or self._in_string(header):
            return None
        body = re.compile(r"(?m)^[^#\n]*:[ \t]*+(?:#.*+)?\n(?:[ \t]*+(?:#.*+)?\n)*+([ \t]++)").search(
            self._text, header, stop
        )
        return body if body and not self._in_string(body.start(1)) else None

    def _in_string(self, offset: int) -> bool:
        return bisect_right(self._string_edges, offset) % 2 == 1


def _long_string_edges(text: str) -> Iterator[int]:
    """Where each string in triple quotes opens, and then where it closes."""
    upcoming = {'"""': -1, "'''": -1}
    position = 0
    while True:
        for quotes, offset in upcoming.items():
            if offset < position:
                upcoming[quotes] = text.find(quotes, position) % (len(text) + 1)
        start = min(upcoming.values())
        if start == len(text):
            return
        line_start = max(text.rfind("\n", position, start) + 1, position)
        if (covered_until := _end_of_cover(text, line_start, start)) > start:
            position = covered_until
            continue
        position = _end_of_long_string(text, start)
        yield from (start + 1, position)


def _end_of_cover(text: str, begin: int, offset: int) -> int:
    """The end of the comment or short string that holds the offset, if one does."""
    if not text[begin:offset].isspace():
        for found in re.compile(r"""#.*+|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?""").finditer(text, begin):
            if found.end() > offset:
                return found.end() if found.start() < offset else 0
    return 0


def _end_of_long_string(text: str, start: int) -> int:
    position = start + 3
    while (close := text.find(text[start : start + 3], position)) >= 0:
        before = text[position:close]
        if (len(before) - len(before.rstrip("\\"))) % 2 == 0:
            return close + 3
        position = close + 1
    return len(text)
