"""Detect a test's expected values being edited in the same change as the code that it tests."""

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
    start: int  # The first and last changed lines.
    end: int
    literals: tuple[str, ...]


def expectation_signals(edits: Sequence[FileEdit]) -> Iterator[Signal]:
    folders, names = set(), set()  # Folders, modules and definitions whose logic changes.
    for side in (side for edit in edits for side in (edit.old, edit.new) if side.role is Role.CODE):
        if lines := [line for line in side.logic.lines if side.is_production_at(line)]:
            folders.add(dirname(side.file.path))
            names |= {basename(side.file.path).partition(".")[0], basename(dirname(side.file.path))}
            owners = {found.qualified for line in lines if (found := side.definition_at(line))}
            names |= {name for owner in owners for name in owner.split(".")}
    names -= {"", "src", "lib", "__init__"}
    for edit in edits:
        if folders and edit.new.may_hold_tests and edit.old.logic.lines and edit.new.logic.lines:
            yield from _edited_expectations(edit, folders, names)


def _edited_expectations(edit: FileEdit, code_folders: set[str], code_names: set[str]) -> Iterator[Signal]:
    path = edit.file.path
    if path.endswith((".snap", ".golden", ".ambr")) or (edit.new.tree is None and "expected" in path):
        first = edit.new.spans[0]
        text = "Edits a test's expected output beside the code it tests."
        yield Signal("edited-expectation", Level.MEDIUM, text, edit.new.place(first.start, first.stop - 1))
        return
    if dirname(path) not in code_folders and code_names.isdisjoint((*words(path).split(), *identifiers(edit.new.text))):
        return
    before, after = _expectations(edit.old), _expectations(edit.new)
    for key, changed in after.items():
        old_values = {each.literals for each in before.get(key, [])}
        new = next((each for each in changed if each.literals not in old_values), None)
        if new and old_values - {each.literals for each in changed}:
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
        spans |= {(node.start, node.end) for node in conditions if node and failing & {node.end, node.end + 1}}
    expected = (binding.node for binding in side.bindings if re.search("expect|want|cases", binding.name.lower()))
    spans |= {(node.start, node.end) for node in expected if side.is_test_at(node.start)}
    covered = {line for start, end in spans for line in range(start, end + 1)}
    rows = (line for line in logic.lines if line not in covered and side.is_test_at(line))
    spans |= {(line, line) for line in rows if re.match(_TABLE_ROW, logic.code[line - 1])}
    found = defaultdict(list)
    for start, end in sorted(spans):
        if changed := logic.within(start, end):
            # Ignore separators, so that adding a table row or wrapping a string does not change the key.
            parts = [token for token in tokens(" ".join(logic.code[start - 1 : end])) if token not in ",;.-"]
            literals = tuple(token.replace("'", '"') for token in parts if re.match(_LITERAL, token))
            non_literals = tuple(token for token in parts if not re.match(_LITERAL, token))
            found[non_literals].append(_Expectation(changed[0], changed[-1], literals))
    return found
