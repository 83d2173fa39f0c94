"""Tests edited to agree with the code that the same change edits."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from posixpath import basename, dirname

from review_loop.core.languages.roles import Role
from review_loop.core.languages.table import Language
from review_loop.core.levels import Level
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.logic import ChangedLogic, tokens
from review_loop.router.signals.signal import Signal
from review_loop.router.signals.vocabulary import identifiers, words
from review_loop.router.signals.weakened_tests import assertions_in, title_of

Expectation = tuple[tuple[int, int], tuple[str, ...]]  # Its changed lines and its literals.

_LITERAL = r"""["'\d]|(?:true|false|None|null|nil|not|!|\w*(?:True|False|Truthy|Falsy))$|[A-Z][A-Z_\d]++$"""
_ROW = r"""\s*+(?:[(\[{][^,]*+,.*[)\]}],?$|@(?:pytest\.mark\.parametrize|CsvSource)|pytest\.param\()"""


def expectation_signals(edits: Sequence[FileEdit], logic: Mapping[EditSide, ChangedLogic]) -> Iterator[Signal]:
    subjects = _Subjects(edits, logic)
    for edit in edits:
        if edit.new.lines and (edit.role is Role.TEST or edit.new.language is Language.RUST):
            yield from _edited_expectations(edit, subjects, logic)


class _Subjects:
    """The code whose logic the change edits."""

    def __init__(self, edits: Sequence[FileEdit], logic: Mapping[EditSide, ChangedLogic]) -> None:
        self.names: set[str] = set()
        self.folders: set[str] = set()
        for version in (version for edit in edits for version in (edit.old, edit.new)):
            lines = [line for line in logic[version].lines if version.ships_at(line)]
            if lines and version.role is Role.CODE:
                self.folders.add(dirname(version.file.path))
                self.names.update([basename(version.file.path).partition(".")[0], basename(dirname(version.file.path))])
                owners = {found.qualified for line in lines if (found := version.definition_at(line))}
                self.names.update(name for owner in owners for name in owner.split("."))
        self.names -= {"", "src", "lib", "__init__"}

    def are_tested_by(self, edit: FileEdit) -> bool:
        if dirname(edit.file.path) in self.folders or not self.names.isdisjoint(words(edit.file.path).split()):
            return True
        return not self.names.isdisjoint(identifiers(edit.new.text))


def _edited_expectations(
    edit: FileEdit, subjects: _Subjects, logic: Mapping[EditSide, ChangedLogic]
) -> Iterator[Signal]:
    if not (subjects.folders and logic[edit.old].lines and logic[edit.new].lines):
        return
    if edit.file.path.endswith((".snap", ".golden", ".ambr")) or (
        edit.new.tree is None and "expected" in edit.file.path
    ):
        first = edit.new.spans[0]
        text = "Edits a test's expected output beside the code it tests."
        yield Signal("edited-expectation", Level.MEDIUM, text, edit.new.place(first.start, first.stop - 1))
        return
    before, after = (_expectations(version, logic[version]) for version in (edit.old, edit.new))
    for key, changed in after.items():
        old_values = [values for _, values in before.get(key, [])]
        new_values = {values for _, values in changed}
        known = set(old_values)
        gone = [values for values in old_values if values not in new_values]
        fresh = [(span, values) for span, values in changed if values not in known]
        if gone and fresh and subjects.are_tested_by(edit):
            (start, end), _ = fresh[0]
            text = (
                f"Edits the expected value of {title_of(edit.new.definition_at(start), 34)} beside the code it tests."
            )
            yield Signal("edited-expectation", Level.MEDIUM, text, edit.new.place(start, end))
            return


def _expectations(version: EditSide, logic: ChangedLogic) -> dict[tuple[str, ...], list[Expectation]]:
    """Changed assertions, expected values and table rows: their literals, by all that is not a literal."""
    spans = {(node.start, node.end) for node in assertions_in(version)}
    if version.tree and version.language is Language.GO:  # Go asserts with `if got != want { t.Fatal() }`.
        failing = {start for start, _ in spans}
        tests = (node.field("condition") for node in version.tree.find(version.tree.grammar.branches))
        spans |= {(test.start, test.end) for test in tests if test and not failing.isdisjoint((test.end, test.end + 1))}
    spans |= {
        (binding.node.start, binding.node.end)
        for binding in version.bindings
        if any(word in binding.name.lower() for word in ("expect", "want", "cases"))
        and version.is_test_at(binding.node.start)
    }
    covered = {line for start, end in spans for line in range(start, end + 1)}
    rows = (line for line in logic.lines if line not in covered and version.is_test_at(line))
    spans |= {(line, line) for line in rows if re.match(_ROW, logic.code[line - 1])}
    found = defaultdict(list)
    for start, end in sorted(spans):
        first, stop = bisect_left(logic.lines, start), bisect_right(logic.lines, end)
        if first < stop:
            # Rows may be added to a table, and a string may be wrapped, so a run of literals counts as one.
            pieces = [piece for piece in tokens(" ".join(logic.code[start - 1 : end])) if piece not in ",;.-"]
            literals = tuple(piece.replace("'", '"') for piece in pieces if re.match(_LITERAL, piece))
            skeleton = tuple(piece for piece in pieces if not re.match(_LITERAL, piece))
            found[skeleton].append(((logic.lines[first], logic.lines[stop - 1]), literals))
    return found
