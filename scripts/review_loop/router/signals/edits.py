"""Each changed file, before and after, with its syntax read once for all the signals."""

from __future__ import annotations

import string
from bisect import bisect_left, bisect_right
from functools import cached_property
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange, FileForm
from review_loop.core.languages.roles import Role, is_generated, role_of
from review_loop.core.languages.sql import SqlScript, read_sql
from review_loop.core.languages.syntax.excerpt import parse_around
from review_loop.core.languages.syntax.expressions import Binding, CallExpression, binding_of, call_of
from review_loop.core.languages.syntax.outline import Definition, definitions
from review_loop.core.languages.syntax.tree import Node, TooComplex, Tree
from review_loop.core.languages.table import GRAMMARS, Language, language_of
from review_loop.router.signals.signal import Place

# Punctuation marks and lines, of both versions: about 5 MB of usual source. A tree takes some 700 bytes for each.
MOST_PARSED = 600_000
_MARKS = b"\n" + string.punctuation.replace("_", "").encode()


class EditSide:
    """One side of a changed file."""

    def __init__(self, file: FileChange, role: Role, is_new: bool) -> None:
        self.file = file
        self.role = role
        self.is_new = is_new
        self.language = language_of(file.path if is_new else file.base_path or file.path)
        self.lines = file.new_lines if is_new else file.old_lines
        self.spans = [hunk.new if is_new else hunk.old for hunk in file.hunks]
        self.changed = [number for span in self.spans for number in span]
        self.tree: Tree | None = None
        self.script: SqlScript | None = None

    @property
    def text(self) -> str:
        return "\n".join((*self.lines, ""))

    def mentions(self, *pieces: str) -> bool:
        """Whether the changed lines, in lower case, hold one of these. It spares most changes a closer look."""
        return any(piece in self._changed_text for piece in pieces)

    def parse(self) -> None:
        if self.language is Language.SQL:
            self.script = read_sql(self.text)
        elif self.language in GRAMMARS and self.lines and self.spans:
            self.tree = parse_around(self.text, self.language, self._near)

    def touches(self, start: int, end: int) -> bool:
        return _any_within(self.changed, start, end)

    def borders(self, start: int, end: int) -> bool:
        """Whether these lines hold a changed one, or lie beside lines that only the other side has."""
        return _any_within(self._near, start, end)

    def place(self, start: int, end: int) -> Place:
        """Where to look for these lines once the change is made."""
        start, end = (start, end) if self.is_new else self.new_span(start, end)
        last = len(self.file.new_lines or self.file.old_lines) or 1
        return Place(self.file.path, min(start, last), min(max(start, end), last))

    def new_span(self, start: int, end: int) -> tuple[int, int]:
        if not self.file.new_lines:
            return start, end
        return self._new_lines(start)[0], self._new_lines(end)[1]

    @cached_property
    def definitions(self) -> list[Definition]:
        return definitions(self.tree) if self.tree else []

    @cached_property
    def calls(self) -> list[CallExpression]:
        return [call_of(node) for node in self._relevant(self.tree.find(self.tree.grammar.calls))] if self.tree else []

    @cached_property
    def bindings(self) -> list[Binding]:
        tree = self.tree
        found = (binding_of(node, tree) for node in self._relevant(tree.find(tree.grammar.bindings))) if tree else ()
        return [binding for binding in found if binding]

    def around(self, node: Node) -> Definition | None:
        """The innermost definition that holds the node."""
        index = bisect_right(self.definitions, node.begin, key=lambda definition: definition.node.begin)
        definition = self.definitions[index - 1] if index else None
        while definition and not definition.node.holds(node):
            definition = definition.parent
        return definition

    def definition_at(self, line: int) -> Definition | None:
        return self._by_line.get(line)

    def is_test_at(self, line: int) -> bool:
        """Rust keeps tests in the file that they test."""
        return self.role is Role.TEST or (self.language is Language.RUST and line in self._test_lines)

    def ships_at(self, line: int) -> bool:
        return self.role <= Role.CONFIG and not self.is_test_at(line)

    @cached_property
    def _changed_text(self) -> str:
        return "\n".join(self.lines[number - 1] for number in self.changed).lower()

    @cached_property
    def _near(self) -> list[int]:
        return sorted({number for span in self.spans for number in span or (span.start - 1, span.start)})

    @cached_property
    def _by_line(self) -> dict[int, Definition]:
        return {line: found for found in self.definitions for line in range(found.start, found.end + 1)}

    @cached_property
    def _test_lines(self) -> set[int]:
        tests = (
            each for each in self.definitions if any(_is_test_attribute(mark.node.text) for mark in each.decorators)
        )
        return {line for test in tests for line in range(test.start, test.end + 1)}

    def _relevant(self, nodes: list[Node]) -> list[Node]:
        """Without those in functions that the change does not reach."""
        return [node for node in nodes if (owner := self.around(node)) is None or self.borders(owner.start, owner.end)]

    def _new_lines(self, line: int) -> tuple[int, int]:
        index = bisect_right(self.spans, line, key=lambda span: span.start)
        if not index:
            return line, line
        old, new = self.file.hunks[index - 1]
        return (new.start, new.stop - 1) if line in old else (line + new.stop - old.stop,) * 2


def _any_within(numbers: list[int], start: int, end: int) -> bool:
    index = bisect_left(numbers, start)
    return index < len(numbers) and numbers[index] <= end


def _is_test_attribute(text: str) -> bool:
    return text == "#[cfg(test)]" or text.partition("(")[0].rstrip("]").endswith(("[test", "::test", "[rstest"))


class FileEdit(NamedTuple):
    file: FileChange
    role: Role
    is_generated: bool
    old: EditSide
    new: EditSide
    unparsed: str  # Why its syntax was not read, if it should have been. Completes "the source is ...".


def read_edits(change: Change, generated: frozenset[str]) -> list[FileEdit]:
    """The changed files, those that matter most first, so that they are the ones parsed when not all can be."""
    edits = []
    # The lines that are held already take memory too, seven of them about as much as one mark.
    left = MOST_PARSED - sum(len(file.old_lines) + len(file.new_lines) for file in change.files) // 7
    ranked = sorted((is_generated(file, generated), role_of(file), index) for index, file in enumerate(change.files))
    for made_by_tool, role, index in ranked:
        file = change.files[index]
        old, new = EditSide(file, role, is_new=False), EditSide(file, role, is_new=True)
        unparsed = ""
        if file.form is FileForm.TEXT and file.hunks and (old.language or new.language):
            has_room = _parsing_cost(old.text) + _parsing_cost(new.text) <= left
            unparsed = _parse(old, new) if has_room else "more than can be parsed in one change"
            left -= sum(
                _parsing_cost(side.tree.text if side.tree else side.text) for side in (old, new) if not unparsed
            )
        edits.append(FileEdit(file, role, made_by_tool, old, new, unparsed))
    return edits


def _parsing_cost(text: str) -> int:
    data = text.encode(errors="replace")
    return max(len(data) - len(data.translate(None, _MARKS)), len(data) // 20)


def _parse(old: EditSide, new: EditSide) -> str:
    try:
        old.parse()
        new.parse()
    except TooComplex as reason:
        old.tree = new.tree = None
        return str(reason)
    return ""
