"""Patches that are unchanged since the last run, but rely on code that has been edited since."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from review_loop.change.hunks import find_hunks
from review_loop.panel.desk import Desk
from review_loop.panel.model import Piece
from review_loop.panel.pieces import rows_in
from review_loop.routing.signals.roles import Role, role_of_path
from review_loop.syntax.languages import language_of
from review_loop.syntax.outline import Definition, definitions
from review_loop.syntax.tree import TooComplex, Tree

_DECLARED = re.compile(r"\b(?:def|function|class|struct|interface|enum|fun|func|fn)\s+(?:self\.)?(\w+)")
_ASSIGNED = re.compile(r"\s*(?:[\w<>\[\]]+ +){0,5}\$?(\w+) *(?::[^=]{0,100})?=(?!=)")
_CONSTRUCTORS = ("__init__", "__new__", "constructor")


def dependents(pieces: Sequence[Piece], edited: Iterable[str], before: Desk, now: Desk) -> set[Piece]:
    """The pieces that lie in an edited function, or that name an edited function, type or variable.

    `edited` has the paths that differ between the two runs. Only direct uses are seen.
    """
    names, found = set[str](), set[Piece]()
    for path in edited:
        old, new = before.lines(path) or [], now.lines(path) or []
        hunks = find_hunks(old, new)
        old_functions = _edited_definitions(path, old, [hunk.old for hunk in hunks])
        new_functions = _edited_definitions(path, new, [hunk.new for hunk in hunks])
        names.update(_name(each) for each in (*(old_functions or ()), *(new_functions or ())))
        names.update(_names_set(old, [hunk.old for hunk in hunks], old_functions or ()))
        names.update(_names_set(new, [hunk.new for hunk in hunks], new_functions or ()))
        its_pieces = [piece for piece in pieces if piece.path == path]
        if new_functions is None and role_of_path(path) is Role.CODE:  # Its functions' bounds are unknown.
            found.update(its_pieces)
        for function in (each for each in new_functions or () if each.is_function):
            found.update(x for x in its_pieces if x.start <= function.end and function.start <= x.end)
    return found | {piece for piece in pieces if names and not names.isdisjoint(_names_used(piece))}


def _edited_definitions(path: str, lines: Sequence[str], edits: Sequence[range]) -> list[Definition] | None:
    """The functions that hold an edit, and the types whose heading does. None if the file cannot be parsed."""
    if language := language_of(path):
        with suppress(TooComplex):
            return [
                each
                for each in definitions(Tree("\n".join(lines), language))
                if any(x.start <= (each.end if each.is_function else each.line) and each.start < x.stop for x in edits)
            ]
    return None


def _name(definition: Definition) -> str:
    is_constructor = definition.name in _CONSTRUCTORS
    return definition.parent.name if is_constructor and definition.parent else definition.name


def _names_set(lines: Sequence[str], edits: Sequence[range], around: Sequence[Definition]) -> Iterator[str]:
    """The names that edited lines declare or assign, except inside a function."""
    local = {number for each in around if each.is_function for number in range(each.start, each.end + 1)}
    for line in (lines[number - 1][:500] for edit in edits for number in edit if number not in local):
        if named := _DECLARED.search(line) or _ASSIGNED.match(line):
            yield named[1]


def _names_used(piece: Piece) -> Iterator[str]:
    for _, _, text in rows_in(piece):
        target = _ASSIGNED.match(text)
        yield from re.findall(r"\w+", text[target.end(1) :] if target else text)
