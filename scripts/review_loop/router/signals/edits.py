"""Parse both versions of each changed file once, for all detectors, and report only what the change introduces."""

import string
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange, FileForm
from review_loop.core.languages.roles import Role, is_generated, role_of
from review_loop.core.languages.syntax.expressions import Binding, CallExpression, binding_of, call_of
from review_loop.core.languages.syntax.outline import Definition, definitions
from review_loop.core.languages.syntax.sql import SqlScript
from review_loop.core.languages.syntax.tree import Node, TooComplex, Tree
from review_loop.core.languages.table import language_of
from review_loop.core.levels import Level
from review_loop.router.signals.logic import ChangedLogic, changed_logic
from review_loop.router.signals.signal import Place, Signal

# Counts punctuation marks and lines in both versions: about 5 MB of source. Each takes some 700 bytes in a tree.
PARSING_BUDGET = 600_000
_PUNCTUATION = b"\n" + string.punctuation.replace("_", "").encode()


class EditSide:
    """A changed file, either before or after the change."""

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
        self.logic = ChangedLogic(self.lines, self.changed)  # `read_edits` takes out comments, imports and layout.

    @property
    def text(self) -> str:
        return "\n".join((*self.lines, ""))

    def mentions(self, *texts: str) -> bool:
        """Whether the changed lines, in lower case, contain one of these. A cheap check before a slow one."""
        return any(text in self._changed_text for text in texts)

    def parse(self) -> None:
        if self.language and not self.language.is_parsed:
            self.script = self.language.read_sql(self.text)
        elif self.language and self.lines:
            self.tree = self.language.parse_around(self.text, self._lines_near_change)

    def touches(self, start: int, end: int) -> bool:
        return any_within(self.changed, start, end)

    def is_near_change(self, start: int, end: int) -> bool:
        """Whether these lines include a changed line, or border on lines that only the other side has."""
        return any_within(self._lines_near_change, start, end)

    def hunk_index(self, line: int) -> int:
        """The index of the last hunk that starts at or before the line, or -1."""
        return bisect_right(self.spans, line, key=lambda span: span.start) - 1

    def place(self, start: int, end: int) -> Place:
        """Map these lines to a place in the new file."""
        start, end = (start, end) if self.is_new else self.new_span(start, end)
        last = len(self.file.new_lines or self.file.old_lines) or 1
        return Place(self.file.path, min(start, last), min(max(start, end), last))

    def new_span(self, start: int, end: int) -> tuple[int, int]:
        return (self._map_old_line(start)[0], self._map_old_line(end)[1]) if self.file.new_lines else (start, end)

    @cached_property
    def definitions(self) -> list[Definition]:
        return definitions(self.tree) if self.tree else []

    @cached_property
    def calls(self) -> list[CallExpression]:
        return [call_of(node) for node in self._if_edited(self.tree.find(self.tree.grammar.calls))] if self.tree else []

    @cached_property
    def condition_lines(self) -> set[int]:
        if (tree := self.tree) is None:
            return set()
        conditions = filter(None, (node.field("condition") for node in tree.find(tree.grammar.branches)))
        nodes = (*conditions, *tree.find(tree.grammar.asserts))
        return {line for node in nodes for line in range(node.start, node.end + 1)}

    @cached_property
    def bindings(self) -> list[Binding]:
        tree = self.tree
        found = (binding_of(node) for node in self._if_edited(tree.find(tree.grammar.bindings))) if tree else ()
        return [binding for binding in found if binding]

    def definition_around(self, node: Node) -> Definition | None:
        """The innermost definition that holds the node."""
        index = bisect_right(self.definitions, node.begin, key=lambda definition: definition.node.begin)
        definition = self.definitions[index - 1] if index else None
        while definition and not definition.node.contains(node):
            definition = definition.parent
        return definition

    def definition_at(self, line: int) -> Definition | None:
        return self._definition_by_line.get(line)

    @property
    def may_hold_tests(self) -> bool:
        return self.role is Role.TEST or bool(self.language and self.language.has_inline_tests)

    def is_test_at(self, line: int) -> bool:
        return self.may_hold_tests and (self.role is Role.TEST or line in self._inline_test_lines)

    def is_production_at(self, line: int) -> bool:
        return self.role <= Role.CONFIG and not self.is_test_at(line)

    @cached_property
    def _changed_text(self) -> str:
        return "\n".join(self.lines[number - 1] for number in self.changed).lower()

    @cached_property
    def _lines_near_change(self) -> list[int]:
        return sorted({number for span in self.spans for number in span or (span.start - 1, span.start)})

    @cached_property
    def _definition_by_line(self) -> dict[int, Definition]:
        return {line: found for found in self.definitions for line in range(found.start, found.end + 1)}

    @cached_property
    def _inline_test_lines(self) -> set[int]:
        decorated = ((found, decorator.node) for found in self.definitions for decorator in found.decorators)
        tests = (found for found, node in decorated if node.language.marks_test_code(node))
        return {line for test in tests for line in range(test.start, test.end + 1)}

    def _if_edited(self, nodes: list[Node]) -> list[Node]:
        owners = ((node, self.definition_around(node)) for node in nodes)
        return [node for node, owner in owners if owner is None or self.is_near_change(owner.start, owner.end)]

    def _map_old_line(self, line: int) -> tuple[int, int]:
        if (index := self.hunk_index(line)) < 0:
            return line, line
        hunk = self.file.hunks[index]
        shifted = line + hunk.new.stop - hunk.old.stop
        return (hunk.new.start, hunk.new.stop - 1) if line in hunk.old else (shifted, shifted)


def any_within(sorted_lines: list[int], start: int, end: int) -> bool:
    index = bisect_left(sorted_lines, start)
    return index < len(sorted_lines) and sorted_lines[index] <= end


class FileEdit(NamedTuple):
    file: FileChange
    role: Role
    old: EditSide
    new: EditSide
    is_generated: bool = False
    unparsed: str = ""  # Why parsing was skipped, if it was. Completes "the source is ...".


def read_edits(change: Change, generated: frozenset[str]) -> list[FileEdit]:
    """Parse the changed files, most important first, until the parsing budget runs out."""
    edits = []
    # Lines already in memory use up the budget too: seven cost about as much as one punctuation mark.
    budget = PARSING_BUDGET - sum(len(file.old_lines) + len(file.new_lines) for file in change.files) // 7
    ranked = sorted((is_generated(file, generated), role_of(file), index) for index, file in enumerate(change.files))
    for generated_file, role, index in ranked:
        file = change.files[index]
        old, new = EditSide(file, role, is_new=False), EditSide(file, role, is_new=True)
        unparsed = ""
        if file.form is FileForm.TEXT and file.hunks and (old.language or new.language):
            try:
                if _parsing_cost(old.text) + _parsing_cost(new.text) > budget:
                    raise TooComplex("more than can be parsed in one change")
                old.parse()
                new.parse()
                budget -= sum(_parsing_cost(side.tree.text if side.tree else side.text) for side in (old, new))
            except TooComplex as reason:
                old.tree, new.tree, unparsed = None, None, str(reason)
        edits.append(FileEdit(file, role, old, new, is_generated=generated_file, unparsed=unparsed))
        old.logic, new.logic = changed_logic(edits[-1])
    return edits


def _parsing_cost(text: str) -> int:
    data = text.encode(errors="replace")
    return max(len(data) - len(data.translate(None, _PUNCTUATION)), len(data) // 20)


class Detection(NamedTuple):
    """Something found on one side of a changed file. It becomes a signal if the change introduces it."""

    name: str
    level: Level
    text: str
    start: int
    end: int
    identity: Hashable = None  # Tells apart two detections with the same text.


def introduced(
    edits: Iterable[FileEdit], detect: Callable[[EditSide], Iterable[Detection]], across_files: bool = True
) -> Iterator[Signal]:
    """Run `detect` on both sides, and report detections at changed lines that the old side had fewer of."""

    def key(detection: Detection, side: EditSide) -> Hashable:
        return detection.text, detection.identity, across_files or side.file.path

    edits = [edit for edit in edits if edit.file.hunks]
    found = [(detection, edit.new) for edit in edits for detection in detect(edit.new)]
    if not found:
        return
    before = Counter(key(detection, edit.old) for edit in edits for detection in detect(edit.old))
    # Cancel old detections against those on unchanged lines first, so that the surplus falls on changed lines.
    for detection, side in sorted(found, key=lambda pair: pair[1].touches(pair[0].start, pair[0].end)):
        before[key(detection, side)] -= 1
        if before[key(detection, side)] < 0 and side.is_near_change(detection.start, detection.end):
            yield Signal(detection.name, detection.level, detection.text, side.place(detection.start, detection.end))
