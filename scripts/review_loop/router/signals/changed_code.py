"""Whether something that left one place lives on in another."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from review_loop.core.languages.syntax.tree import Node
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.logic import ChangedLogic
from review_loop.router.signals.pairing import CodeUnit, UnitPair
from review_loop.router.signals.vocabulary import identifiers

_COMMON = frozenset({"self", "this", "in", "is", "not", "len", "isinstance", "typeof", "instanceof"})
_GUARD_WORDS = frozenset({"if", "elif", "else", "raise", "throw", "return", "panic", "bail", "abort", "exit", "Err"})
_MOST_CANDIDATES = 50


class ChangedCode:
    def __init__(self, edits: Sequence[FileEdit], logic: Mapping[EditSide, ChangedLogic]) -> None:
        self._edits = edits
        self._logic = logic
        self._names: dict[object, Counter[str]] = {}
        self._callees: dict[object, set[str]] = {}
        self._tests: dict[object, set[str]] = {}
        self._conditions: dict[EditSide, set[int]] = {}
        self._paths: dict[object, set[str]] = {}

    def edits_logic(self, version: EditSide, start: int, end: int) -> bool:
        lines = self._logic[version].lines
        index = bisect_left(lines, start)
        return index < len(lines) and lines[index] <= end

    def edits_own_logic(self, site: CodeUnit) -> bool:
        """For the code outside every definition, lines inside one do not count."""
        if site.definition:
            return self.edits_logic(site.version, *site.span)
        return any(site.version.definition_at(line) is None for line in self._logic[site.version].lines)

    def edits_test(self, site: CodeUnit) -> bool:
        """Whether a changed line could be part of a guard: its condition, or its refusal."""
        start, end = site.span
        logic = self._logic[site.version]
        changed = logic.lines[bisect_left(logic.lines, start) : bisect_left(logic.lines, end + 1)]
        if any(not _GUARD_WORDS.isdisjoint(identifiers(logic.code[line - 1])) for line in changed):
            return True
        return not self._condition_lines(site.version).isdisjoint(changed)

    def _condition_lines(self, version: EditSide) -> set[int]:
        if version not in self._conditions:
            tree = version.tree
            branches = tree.find(tree.grammar.branches) if tree else []
            tests = [
                *(node.field("condition") for node in branches),
                *(tree.find(tree.grammar.asserts) if tree else ()),
            ]
            self._conditions[version] = {line for test in tests if test for line in range(test.start, test.end + 1)}
        return self._conditions[version]

    def new_callees(self, pair: UnitPair) -> set[str]:
        """What the function calls, or is decorated with, that it did not name before."""
        key = _key(pair.new)
        if key not in self._callees:
            called = re.findall(r"(?<!\w)(\w++)!?\(|@[\w.]*?(\w++)(?!\.)", self.code_of(pair.new))
            self._callees[key] = {a or b for a, b in called} - self._names_in(pair.old).keys() - {pair.new.name}
        return self._callees[key]

    def added_tests(self, pair: UnitPair) -> set[str]:
        """The names in the conditions that the function gains."""
        key = _key(pair.new)
        if key not in self._tests:
            start, end = pair.new.span
            logic = self._logic[pair.new.version]
            added = logic.lines[bisect_left(logic.lines, start) : bisect_left(logic.lines, end + 1)]
            tests = (
                logic.code[line - 1]
                for line in added
                if re.search(r"(?<![\w.])(?:if|elif|assert|match|switch)\b", logic.code[line - 1])
            )
            self._tests[key] = set(identifiers(" ".join(tests)))
        return self._tests[key]

    def still_mentions(self, target: str, pair: UnitPair) -> bool:
        """Whether a name, or a quoted path, is still there."""
        key = _key(pair.new)
        if key not in self._paths:
            self._paths[key] = set(re.findall(r"""["'`]((?:[A-Z]++ )?/[^"'`\n]{0,200})""", self.code_of(pair.new)))
        return target in self._paths[key] or target in self._names_in(pair.new)

    def moved(self, code: str, pair: UnitPair, anywhere: bool) -> bool:
        """Whether added lines in another function say the same. Unless `anywhere`, it must be a caller or a callee."""
        needed = set(identifiers(code)) - _COMMON
        # A helper has its own names for its arguments.
        needed = (needed & set(re.findall(r"(?<=[.\"])\w++|(?<!\w)\w++(?=\()", code))) or needed
        homes = min((self._homes.get(name, []) for name in needed), key=len, default=[])
        for site, added in homes[:_MOST_CANDIDATES]:
            if _key(site) != _key(pair.new) and needed <= added and (anywhere or self._are_linked(site, pair)):
                return True
        return False

    def went_with_its_subject(self, code: str, node: Node, pair: UnitPair) -> bool:
        """Whether a check is about something that the function used elsewhere too, and now does not use at all."""
        before, after, own = self._names_in(pair.old), self._names_in(pair.new), Counter(identifiers(node.text))
        return any(before[name] > own[name] and not after[name] for name in set(identifiers(code)) - _COMMON)

    def _are_linked(self, site: CodeUnit, pair: UnitPair) -> bool:
        is_callee = site.name in self.new_callees(pair)
        is_caller = bool(pair.new.name) and pair.new.name in self._names_in(site) and site.definition is not None
        return is_callee or is_caller or (not site.name and site.version is pair.new.version and bool(site.definition))

    @cached_property
    def _homes(self) -> dict[str, list[tuple[CodeUnit, set[str]]]]:
        """For each name, the functions whose added lines hold it, with all the names that those lines hold."""
        added: dict[object, tuple[CodeUnit, set[str]]] = {}
        for version in (edit.new for edit in self._edits if edit.new.tree):
            logic = self._logic[version]
            for line in filter(version.ships_at, logic.lines):
                site = CodeUnit(version, version.definition_at(line))
                added.setdefault(_key(site), (site, set()))[1].update(identifiers(logic.code[line - 1]))
        homes = defaultdict(list)
        for home in added.values():
            for name in home[1]:
                homes[name].append(home)
        return homes

    def _names_in(self, site: CodeUnit) -> Counter[str]:
        key = _key(site)
        if key not in self._names:
            self._names[key] = Counter(identifiers(self.code_of(site)))
        return self._names[key]

    def code_of(self, site: CodeUnit) -> str:
        start, end = site.span
        return "\n".join(self._logic[site.version].code[start - 1 : end])


def _key(site: CodeUnit) -> object:
    return site.definition.node if site.definition else site.version
