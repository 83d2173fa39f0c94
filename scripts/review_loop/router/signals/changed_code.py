"""Questions about the changed lines of each function: what they name, and whether removed code only moved."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from review_loop.core.languages.syntax.tree import Node
from review_loop.router.signals.edits import EditSide, FileEdit, any_within
from review_loop.router.signals.logic import ChangedLogic
from review_loop.router.signals.pairing import CodeUnit, UnitPair
from review_loop.router.signals.vocabulary import identifiers

_COMMON_WORDS = frozenset({"self", "this", "in", "is", "not", "len", "isinstance", "typeof", "instanceof"})
_GUARD_WORDS = frozenset({"if", "elif", "else", "raise", "throw", "return", "panic", "bail", "abort", "exit", "Err"})
_MAX_CANDIDATES = 50


class ChangedCode:
    def __init__(self, edits: Sequence[FileEdit], logic: Mapping[EditSide, ChangedLogic]) -> None:
        self._edits = edits
        self._logic = logic
        self._names: dict[object, Counter[str]] = {}
        self._callees: dict[object, set[str]] = {}
        self._added_conditions: dict[object, set[str]] = {}
        self._conditions: dict[EditSide, set[int]] = {}
        self._paths: dict[object, set[str]] = {}

    def edits_logic(self, side: EditSide, start: int, end: int) -> bool:
        return any_within(self._logic[side].lines, start, end)

    def edits_own_logic(self, unit: CodeUnit) -> bool:
        """For the code outside every definition, lines inside one do not count."""
        if unit.definition:
            return self.edits_logic(unit.side, *unit.span)
        return any(unit.side.definition_at(line) is None for line in self._logic[unit.side].lines)

    def may_edit_guard(self, unit: CodeUnit) -> bool:
        """Whether a changed line could be part of a guard: its condition, or its refusal."""
        logic = self._logic[unit.side]
        changed = logic.within(*unit.span)
        if any(not _GUARD_WORDS.isdisjoint(identifiers(logic.code[line - 1])) for line in changed):
            return True
        return not self._condition_lines(unit.side).isdisjoint(changed)

    def _condition_lines(self, side: EditSide) -> set[int]:
        if side not in self._conditions and (tree := side.tree):
            conditions = filter(None, (node.field("condition") for node in tree.find(tree.grammar.branches)))
            nodes = (*conditions, *tree.find(tree.grammar.asserts))
            self._conditions[side] = {line for node in nodes for line in range(node.start, node.end + 1)}
        return self._conditions.get(side, set())

    def new_callees(self, pair: UnitPair) -> set[str]:
        """What the function calls, or is decorated with, that it did not name before."""
        key = _key(pair.new)
        if key not in self._callees:
            called = re.findall(r"(?<!\w)(\w++)!?\(|@[\w.]*?(\w++)(?!\.)", self.code_of(pair.new))
            self._callees[key] = set(map("".join, called)) - self._names_in(pair.old).keys() - {pair.new.name}
        return self._callees[key]

    def added_condition_names(self, pair: UnitPair) -> set[str]:
        """The names in the conditions that the function gains."""
        key = _key(pair.new)
        if key not in self._added_conditions:
            logic = self._logic[pair.new.side]
            added = (logic.code[line - 1] for line in logic.within(*pair.new.span))
            conditions = (line for line in added if re.search(r"(?<![\w.])(?:if|elif|assert|match|switch)\b", line))
            self._added_conditions[key] = set(identifiers(" ".join(conditions)))
        return self._added_conditions[key]

    def still_mentions(self, target: str, pair: UnitPair) -> bool:
        """Whether a name, or a quoted path, is still there."""
        key = _key(pair.new)
        if key not in self._paths:
            self._paths[key] = set(re.findall(r"""["'`]((?:[A-Z]++ )?/[^"'`\n]{0,200})""", self.code_of(pair.new)))
        return target in self._paths[key] or target in self._names_in(pair.new)

    def was_moved(self, code: str, pair: UnitPair, anywhere: bool) -> bool:
        """Whether added lines in another function say the same. Unless `anywhere`, it must be a caller or a callee."""
        needed = set(identifiers(code)) - _COMMON_WORDS
        # A helper has its own names for its arguments.
        needed = (needed & set(re.findall(r"(?<=[.\"])\w++|(?<!\w)\w++(?=\()", code))) or needed
        additions = min((self._additions_by_name.get(name, []) for name in needed), key=len, default=[])
        for unit, added in additions[:_MAX_CANDIDATES]:
            if _key(unit) != _key(pair.new) and needed <= added and (anywhere or self._are_linked(unit, pair)):
                return True
        return False

    def removed_with_its_subject(self, code: str, node: Node, pair: UnitPair) -> bool:
        """Whether a check is about something that the function used elsewhere too, and now does not use at all."""
        before, after, own = self._names_in(pair.old), self._names_in(pair.new), Counter(identifiers(node.text))
        return any(before[name] > own[name] and not after[name] for name in set(identifiers(code)) - _COMMON_WORDS)

    def _are_linked(self, unit: CodeUnit, pair: UnitPair) -> bool:
        is_callee = unit.name in self.new_callees(pair)
        is_caller = bool(pair.new.name) and pair.new.name in self._names_in(unit) and unit.definition is not None
        return is_callee or is_caller or (not unit.name and unit.side is pair.new.side and bool(unit.definition))

    @cached_property
    def _additions_by_name(self) -> dict[str, list[tuple[CodeUnit, set[str]]]]:
        """For each name, the functions whose added lines have it, each with all the names in those lines."""
        added: dict[object, tuple[CodeUnit, set[str]]] = {}
        for side in (edit.new for edit in self._edits if edit.new.tree):
            logic = self._logic[side]
            for line in filter(side.is_production_at, logic.lines):
                unit = CodeUnit(side, side.definition_at(line))
                added.setdefault(_key(unit), (unit, set()))[1].update(identifiers(logic.code[line - 1]))
        additions = defaultdict(list)
        for unit, names in added.values():
            for name in names:
                additions[name].append((unit, names))
        return additions

    def _names_in(self, unit: CodeUnit) -> Counter[str]:
        key = _key(unit)
        if key not in self._names:
            self._names[key] = Counter(identifiers(self.code_of(unit)))
        return self._names[key]

    def code_of(self, unit: CodeUnit) -> str:
        start, end = unit.span
        return "\n".join(self._logic[unit.side].code[start - 1 : end])


def _key(unit: CodeUnit) -> object:
    return unit.definition.node if unit.definition else unit.side
