"""Which changed lines are logic, and which are only comments, imports or layout."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from review_loop.core.change.change import Hunk
from review_loop.core.languages.roles import Role
from review_loop.core.languages.table import indentation_matters

if TYPE_CHECKING:
    from review_loop.router.signals.edits import EditSide, FileEdit

_TOKEN = r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|\w++|\S"""
_MAX_COMPARED_CHARACTERS = 4_000_000  # More would not fit in memory as tokens.
_COMMENT_LINE = r"\s*+(?:#(?![!\[]|include|define|if|else|endif)|//|/\*|\*(?:\s|/|$)|--\s|<!--)"


class ChangedLogic(NamedTuple):
    code: Sequence[str]  # All the side's lines, without comments and docstrings.
    lines: list[int]  # The changed lines that are logic, in order.

    def within(self, start: int, end: int) -> list[int]:
        return self.lines[bisect_left(self.lines, start) : bisect_right(self.lines, end)]


def changed_logic(edit: FileEdit) -> tuple[ChangedLogic, ChangedLogic]:
    old_code, new_code = _without_comments(edit.old), _without_comments(edit.new)
    indented = indentation_matters(edit.file.path)
    hunks = [hunk for hunk in _joined_hunks(edit) if not _is_only_layout(hunk, old_code, new_code, indented)]
    old_switched, new_switched = ([pair[index] for pair in edit.file.toggled_lines] for index in (0, 1))
    old = _logic_of(edit.old, old_code, [hunk.old for hunk in hunks], old_switched)
    return old, _logic_of(edit.new, new_code, [hunk.new for hunk in hunks], new_switched)


def tokens(code: str) -> list[str]:
    return re.findall(_TOKEN, code)


def _joined_hunks(edit: FileEdit) -> list[Hunk]:
    """The hunks, joined across short gaps: wrapping a statement can leave a line in its middle as it was."""
    joined: list[Hunk] = []
    for hunk in edit.file.hunks:
        first = joined.pop() if joined and hunk.old.start - joined[-1].old.stop <= 1 else hunk
        joined.append(Hunk(range(first.old.start, hunk.old.stop), range(first.new.start, hunk.new.stop)))
    return joined


def _logic_of(side: EditSide, code: Sequence[str], spans: list[range], toggled_lines: list[int]) -> ChangedLogic:
    """`toggled_lines` are unchanged lines that the change comments out or brings back. They count too."""
    imports = side.tree.find(side.tree.grammar.imports) if side.tree else []
    import_lines = {line for node in imports for line in range(node.start, node.end + 1)}
    changed = {line for span in spans for line in span}.intersection(side.changed) - import_lines
    lines = {line for line in changed if code[line - 1].strip(" \t()[]{},;")}
    return ChangedLogic(code, sorted(lines.union(line for line in toggled_lines if code[line - 1].strip())))


def _is_only_layout(hunk: Hunk, old_code: Sequence[str], new_code: Sequence[str], indented: bool) -> bool:
    old = [line for line in old_code[hunk.old.start - 1 : hunk.old.stop - 1] if line.strip()]
    new = [line for line in new_code[hunk.new.start - 1 : hunk.new.stop - 1] if line.strip()]
    can_compare = bool(hunk.old and hunk.new) and sum(map(len, (*old, *new))) <= _MAX_COMPARED_CHARACTERS
    return can_compare and _layout_free_tokens(old, indented) == _layout_free_tokens(new, indented)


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
