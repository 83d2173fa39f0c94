"""Which changed lines are logic, and which are only comments, imports or layout."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from review_loop.core.change.change import Hunk
from review_loop.core.languages.roles import Role
from review_loop.core.languages.table import indentation_matters

if TYPE_CHECKING:
    from review_loop.router.signals.edits import EditSide, FileEdit

_TOKEN = r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|\w++|\S"""
_MAX_COMPARED = 4_000_000  # Characters. The tokens of more would not fit in memory.
_COMMENT_LINE = r"\s*+(?:#(?![!\[]|include|define|if|else|endif)|//|/\*|\*(?:\s|/|$)|--\s|<!--)"


class ChangedLogic(NamedTuple):
    code: Sequence[str]  # All the side's lines, without comments and docstrings.
    lines: list[int]  # The changed lines that are logic, in order.

    def within(self, start: int, end: int) -> list[int]:
        return self.lines[bisect_left(self.lines, start) : bisect_right(self.lines, end)]


def changed_logic(edit: FileEdit) -> tuple[ChangedLogic, ChangedLogic]:
    """Of the old side, and of the new."""
    old, new = ChangedLogic(_without_comments(edit.old), []), ChangedLogic(_without_comments(edit.new), [])
    indented = indentation_matters(edit.file.path)
    old_imports, new_imports = _import_lines(edit.old), _import_lines(edit.new)
    for hunk in _joined_hunks(edit):
        before, after = _nonblank_lines(old, hunk.old), _nonblank_lines(new, hunk.new)
        if not (hunk.old and hunk.new and _same_but_for_layout(before, after, indented)):
            old.lines.extend(_logic_lines(old, edit.old, hunk.old, old_imports))
            new.lines.extend(_logic_lines(new, edit.new, hunk.new, new_imports))
    # Unchanged lines count too, if the change comments them out or brings them back.
    for logic, lines in zip((old, new), zip(*edit.file.switched, strict=True), strict=False):
        logic.lines[:] = sorted({*logic.lines, *(number for number in lines if logic.code[number - 1].strip())})
    return old, new


def tokens(code: str) -> list[str]:
    return re.findall(_TOKEN, code)


def _joined_hunks(edit: FileEdit) -> list[Hunk]:
    """The hunks, joined across short gaps: wrapping a statement can leave a line in its middle as it was."""
    joined: list[Hunk] = []
    for hunk in edit.file.hunks:
        first = joined.pop() if joined and hunk.old.start - joined[-1].old.stop <= 1 else hunk
        joined.append(Hunk(range(first.old.start, hunk.old.stop), range(first.new.start, hunk.new.stop)))
    return joined


def _nonblank_lines(logic: ChangedLogic, span: range) -> list[str]:
    return [line for line in logic.code[span.start - 1 : span.stop - 1] if line.strip()]


def _logic_lines(logic: ChangedLogic, side: EditSide, span: range, imports: set[int]) -> Iterable[int]:
    return (n for n in span if n not in imports and logic.code[n - 1].strip(" \t()[]{},;") and side.touches(n, n))


def _same_but_for_layout(old: list[str], new: list[str], indented: bool) -> bool:
    if sum(map(len, (*old, *new))) > _MAX_COMPARED:
        return False
    return _layout_free_tokens(old, indented) == _layout_free_tokens(new, indented)


def _layout_free_tokens(lines: list[str], indented: bool) -> list[str]:
    found: list[str] = []
    depth = 0
    for line in lines:
        if indented and depth <= 0 and line.lstrip()[0] not in ")]}":
            found.append(" " * (len(line) - len(line.lstrip()) + 1))
        for token in tokens(line):
            if token in ("(", "[", "{"):
                depth += 1
            elif token in (")", "]", "}"):
                depth -= 1
                if found[-1:] == [","]:
                    found.pop()
            if token != ";":
                found.append(token.replace("'", '"'))
    return found[:-1] if found[-1:] == [","] else found


def _without_comments(side: EditSide) -> Sequence[str]:
    if side.tree:
        lines = side.tree.lines_without_comments()
        return lines + [""] * (len(side.lines) - len(lines))
    if side.role is Role.DOCS and side.script is None:
        return side.lines
    lines = list(side.lines)
    for number in side.changed:
        if re.match(_COMMENT_LINE, lines[number - 1]):
            lines[number - 1] = ""
    return lines


def _import_lines(side: EditSide) -> set[int]:
    tree = side.tree
    imports = tree.find(tree.grammar.imports) if tree else []
    return {line for node in imports for line in range(node.start, node.end + 1)}
