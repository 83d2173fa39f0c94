"""Which changed lines are logic, and which are only comments, imports or layout."""

import re
from collections.abc import Iterable, Sequence
from posixpath import splitext
from typing import NamedTuple

from review_loop.core.languages.roles import Role
from review_loop.core.languages.table import Language
from review_loop.router.signals.edits import EditSide, FileEdit

_TOKEN = r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|\w++|\S"""
_LARGEST_RELAID = 4_000_000  # Characters. The tokens of more would not fit in memory.
_INDENTED = (".py", ".pyi", ".pyw", ".pyx", ".yml", ".yaml")
_COMMENT_LINE = r"\s*+(?:#(?![!\[]|include|define|if|else|endif)|//|/\*|\*(?:\s|/|$)|--\s|<!--)"


class ChangedLogic(NamedTuple):
    code: Sequence[str]  # The version's lines without comments and docstrings.
    lines: list[int]  # The changed lines that matter, in order.


def changed_logic(edit: FileEdit) -> tuple[ChangedLogic, ChangedLogic]:
    """Of the old version, and of the new."""
    old, new = ChangedLogic(_code(edit.old), []), ChangedLogic(_code(edit.new), [])
    indented = splitext(edit.file.path)[1] in _INDENTED
    old_imports, new_imports = _import_lines(edit.old), _import_lines(edit.new)
    for before, after in _blocks(edit):
        if not (before and after and _same_but_for_layout(_cut(old, before), _cut(new, after), indented)):
            old.lines.extend(_filled(old, edit.old, before, old_imports))
            new.lines.extend(_filled(new, edit.new, after, new_imports))
    for side, lines in zip((old, new), zip(*edit.file.switched, strict=True), strict=False):
        side.lines[:] = sorted({*side.lines, *(number for number in lines if side.code[number - 1].strip())})
    return old, new


def tokens(code: str) -> list[str]:
    return re.findall(_TOKEN, code)


def _blocks(edit: FileEdit) -> list[tuple[range, range]]:
    """The hunks, joined across short gaps: wrapping a statement can leave a line in its middle as it was."""
    blocks: list[tuple[range, range]] = []
    for old, new in edit.file.hunks:
        if blocks and old.start - blocks[-1][0].stop <= 1:
            last_old, last_new = blocks.pop()
            old, new = range(last_old.start, old.stop), range(last_new.start, new.stop)
        blocks.append((old, new))
    return blocks


def _cut(logic: ChangedLogic, span: range) -> list[str]:
    return [line for line in logic.code[span.start - 1 : span.stop - 1] if line.strip()]


def _filled(logic: ChangedLogic, version: EditSide, span: range, imports: set[int]) -> Iterable[int]:
    return (n for n in span if n not in imports and logic.code[n - 1].strip(" \t()[]{},;") and version.touches(n, n))


def _same_but_for_layout(old: list[str], new: list[str], indented: bool) -> bool:
    if sum(map(len, (*old, *new))) > _LARGEST_RELAID:
        return False
    return _essence(old, indented) == _essence(new, indented)


def _essence(lines: list[str], indented: bool) -> list[str]:
    found: list[str] = []
    depth = 0
    for line in lines:
        if indented and depth <= 0 and line.lstrip()[0] not in ")]}":
            found.append(" " * (len(line) - len(line.lstrip()) + 1))
        for token in tokens(line):
            depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
            if token in (")", "]", "}") and found[-1:] == [","]:
                found.pop()
            if token != ";":
                found.append(token.replace("'", '"'))
    return found[:-1] if found[-1:] == [","] else found


def _code(version: EditSide) -> Sequence[str]:
    if version.tree:
        lines = version.tree.without(version.tree.remarks())
        return lines + [""] * (len(version.lines) - len(lines))
    if version.role is Role.DOCS and version.language is not Language.SQL:
        return version.lines
    lines = list(version.lines)
    for number in version.changed:
        if re.match(_COMMENT_LINE, lines[number - 1]):
            lines[number - 1] = ""
    return lines


def _import_lines(version: EditSide) -> set[int]:
    tree = version.tree
    imports = tree.find(tree.grammar.imports) if tree else []
    return {line for node in imports for line in range(node.start, node.end + 1)}
