"""Parsing no more of a file than is needed to understand some of its lines."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from review_loop.syntax.languages import Language
from review_loop.syntax.tree import Tree

_LITERAL = r"""#[^\n]*+|"{3}(?:[^"\\]++|\\.|"(?!""))*+(?:"{3})?|'{3}(?:[^'\\]++|\\.|'(?!''))*+(?:'{3})?""" + (
    r"""|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
)


def parse_around(text: str, language: Language, wanted: Sequence[int]) -> Tree:
    """A tree with the file's own line numbers, which holds at least the definitions around these sorted lines."""
    if language is Language.PYTHON:
        lines = _without_comment_lines(text)
        tree = Tree("\n".join(_without_other_definitions(*lines, wanted)), language)
        # Indentation misleads only where a bracket is still open, and cutting there leaves a fault.
        return Tree("\n".join(lines[0]), language) if tree.faults else tree
    tree = Tree(text, language)
    if language is Language.JAVASCRIPT and tree.faults:  # Flow's annotations are close enough to TypeScript's.
        return min(tree, Tree(text, Language.TSX), key=lambda attempt: len(attempt.faults))
    return tree


def _without_comment_lines(text: str) -> tuple[list[str], set[int]]:
    """The lines, and the indexes of those that continue a string."""
    lines = text.split("\n")
    continued: set[int] = set()
    index = position = 0
    for match in re.finditer(_LITERAL, text, re.DOTALL):
        if breaks := match[0].count("\n"):
            index += text.count("\n", position, match.start())
            continued.update(range(index + 1, index + breaks + 1))
            position = match.start()
    # The parser looks through a whole run of comment lines once for each line of it.
    bare = ["" if line.lstrip()[:1] == "#" and n not in continued else line for n, line in enumerate(lines)]
    return bare, continued


def _without_other_definitions(lines: list[str], continued: set[int], wanted: Sequence[int]) -> list[str]:
    kept = list(lines)
    for first, stop, indent in _definitions(lines, continued):
        nearest = bisect_left(wanted, first + 1)
        if nearest == len(wanted) or wanted[nearest] > stop:
            kept[first:stop] = [lines[first][:indent] + "pass", *[""] * (stop - first - 1)]
    return kept


def _definitions(lines: list[str], continued: set[int]) -> Iterator[tuple[int, int, int]]:
    """Each class, and each function that is not inside another, as a slice and an indent. Inner ones come first."""
    stack: list[tuple[int, int, bool]] = []
    decorated_from = None
    for index, line in enumerate(lines):
        code = line.lstrip()
        if not code or index in continued or code[0] in ")]}":
            continue
        indent = len(line) - len(code)
        while stack and indent <= stack[-1][1]:
            first, depth, _ = stack.pop()
            yield first, index, depth
        if stack and stack[-1][2]:
            continue
        if code[0] == "@" and decorated_from is None:
            decorated_from = index
        elif code.startswith(("def ", "async def ", "class ")):
            stack.append((index if decorated_from is None else decorated_from, indent, code[0] != "c"))
            decorated_from = None
    for first, depth, _ in reversed(stack):
        yield first, len(lines), depth
