"""Tests edited to agree with the code that the same change edits."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname
from typing import NamedTuple

from review_loop.core.languages.roles import Role
from review_loop.core.levels import Level
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.logic import tokens
from review_loop.router.signals.signal import Signal
from review_loop.router.signals.vocabulary import identifiers, words
from review_loop.router.signals.weakened_tests import assertions_in, title_of

_LITERAL = r"""["'\d]|(?:true|false|None|null|nil|not|!|\w*(?:True|False|Truthy|Falsy))$|[A-Z][A-Z_\d]++$"""
_TABLE_ROW = r"""\s*+(?:[(\[{][^,]*+,.*[)\]}],?$|@(?:pytest\.mark\.parametrize|CsvSource)|pytest\.param\()"""


class _Expectation(NamedTuple):
    start: int  # Its first and last changed lines.
    end: int
    literals: tuple[str, ...]


def expectation_signals(edits: Sequence[FileEdit]) -> Iterator[Signal]:
    edited_code = _EditedCode(edits)
    for edit in edits:
        if edit.new.lines and edit.new.may_hold_tests:
            yield from _edited_expectations(edit, edited_code)


class _EditedCode:
    """The folders and names of the code whose logic the change edits."""

    def __init__(self, edits: Sequence[FileEdit]) -> None:
        self.names: set[str] = set()
        self.folders: set[str] = set()
        for side in (side for edit in edits for side in (edit.old, edit.new)):
            lines = [line for line in side.logic.lines if side.is_production_at(line)]
            if lines and side.role is Role.CODE:
                self.folders.add(dirname(side.file.path))
                self.names.update([basename(side.file.path).partition(".")[0], basename(dirname(side.file.path))])
                owners = {found.qualified for line in lines if (found := side.definition_at(line))}
                self.names.update(name for owner in owners for name in owner.split("."))
        self.names -= {"", "src", "lib", "__init__"}

    def is_tested_by(self, edit: FileEdit) -> bool:
        if dirname(edit.file.path) in self.folders or not self.names.isdisjoint(words(edit.file.path).split()):
            return True
        return not self.names.isdisjoint(identifiers(edit.new.text))


def _edited_expectations(edit: FileEdit, code: _EditedCode) -> Iterator[Signal]:
    if not (code.folders and edit.old.logic.lines and edit.new.logic.lines):
        return
    path = edit.file.path
    if path.endswith((".snap", ".golden", ".ambr")) or (edit.new.tree is None and "expected" in path):
        first = edit.new.spans[0]
        text = "Edits a test's expected output beside the code it tests."
        yield Signal("edited-expectation", Level.MEDIUM, text, edit.new.place(first.start, first.stop - 1))
        return
    before, after = _expectations(edit.old), _expectations(edit.new)
    for key, changed in after.items():
        old_values = {each.literals for each in before.get(key, [])}
        new = next((each for each in changed if each.literals not in old_values), None)
        if new and old_values - {each.literals for each in changed} and code.is_tested_by(edit):
            title = title_of(edit.new.definition_at(new.start), 34)
            text = f"Edits the expected value of {title} beside the code it tests."
            yield Signal("edited-expectation", Level.MEDIUM, text, edit.new.place(new.start, new.end))
            return


def _expectations(side: EditSide) -> dict[tuple[str, ...], list[_Expectation]]:
    """Changed assertions, expected values and table rows, keyed by their tokens that are not literals."""
    logic = side.logic
    spans = {(node.start, node.end) for node in assertions_in(side)}
    if side.tree and side.tree.language.asserts_with_if:
        failing = {start for start, _ in spans}
        conditions = (node.field("condition") for node in side.tree.find(side.tree.grammar.branches))
        spans |= {(x.start, x.end) for x in conditions if x and not failing.isdisjoint((x.end, x.end + 1))}
    spans |= {
        (binding.node.start, binding.node.end)
        for binding in side.bindings
        if any(word in binding.name.lower() for word in ("expect", "want", "cases"))
        and side.is_test_at(binding.node.start)
    }
    covered = {line for start, end in spans for line in range(start, end + 1)}
    rows = (line for line in logic.lines if line not in covered and side.is_test_at(line))
    spans |= {(line, line) for line in rows if re.match(_TABLE_ROW, logic.code[line - 1])}
    found = defaultdict(list)
    for start, end in sorted(spans):
        if changed := logic.within(start, end):
            # Rows may be added to a table, and a string may be wrapped, so a run of literals counts as one.
            parts = [token for token in tokens(" ".join(logic.code[start - 1 : end])) if token not in ",;.-"]
            literals = tuple(token.replace("'", '"') for token in parts if re.match(_LITERAL, token))
            skeleton = tuple(token for token in parts if not re.match(_LITERAL, token))
            found[skeleton].append(_Expectation(changed[0], changed[-1], literals))
    return found
