"""Match old definitions with new ones, across renames and moves, and find removed code that was added elsewhere."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from review_loop.core.change.compare import likely_renames
from review_loop.core.languages.syntax.outline import Definition
from review_loop.core.languages.syntax.tree import Node
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.signal import Place
from review_loop.router.signals.vocabulary import identifiers

ROUTE_PATH = r"""["'`]((?:[A-Z]++ )?/[^"'`\n]{0,200})"""  # Such as "/orders" or "GET /orders".
_COMMON_WORDS = frozenset({"self", "this", "in", "is", "not", "len", "isinstance", "typeof", "instanceof"})
_MAX_CANDIDATES = 50


class CodeUnit:
    """A definition on one side of a changed file or, if `definition` is None, the file's top-level code."""

    def __init__(self, side: EditSide, definition: Definition | None) -> None:
        self.side, self.definition = side, definition
        self.span = (definition.start, definition.end) if definition else (1, len(side.lines))
        self.line = definition.line if definition else 1
        self.name = definition.name if definition else ""
        self.qualified = definition.qualified if definition else ""
        self.is_edited = side.touches(*self.span)

    @property
    def lines(self) -> tuple[str, ...]:
        start, end = self.span
        return self.side.lines[start - 1 : end]

    @property
    def place(self) -> Place:
        return self.side.place(self.line, self.line)

    @cached_property
    def code(self) -> str:
        return "\n".join(self.side.logic.code[self.span[0] - 1 : self.span[1]])

    @cached_property
    def names(self) -> Counter[str]:
        return Counter(identifiers(self.code))

    @cached_property
    def changed_condition_names(self) -> set[str]:
        changed = (self.side.logic.code[line - 1] for line in self.side.logic.within(*self.span))
        conditions = (line for line in changed if re.search(r"(?<![\w.])(?:if|elif|assert|match|switch)\b", line))
        return set(identifiers(" ".join(conditions)))

    @cached_property
    def route_paths(self) -> set[str]:
        return set(re.findall(ROUTE_PATH, self.code))


class UnitPair:
    def __init__(self, old: CodeUnit, new: CodeUnit) -> None:
        self.old, self.new = old, new

    @cached_property
    def new_callees(self) -> set[str]:
        called = re.findall(r"(?<!\w)(\w++)!?\(|@[\w.]*?(\w++)(?!\.)", self.new.code)
        return set(map("".join, called)) - self.old.names.keys() - {self.new.name}

    def no_longer_uses_subject(self, code: str, check: Node) -> bool:
        """Whether `code` tests a name that the old version also used outside the check, and the new one never uses."""
        in_check, subjects = Counter(identifiers(check.text)), set(identifiers(code)) - _COMMON_WORDS
        return any(self.old.names[name] > in_check[name] and not self.new.names[name] for name in subjects)

    def place_of(self, start: int, end: int) -> Place:
        """Map old lines to the new file or, if the function moved to another file, to its header there."""
        return self.old.side.place(start, end) if self.old.side.file is self.new.side.file else self.new.place


class Pairing(NamedTuple):
    edited: list[UnitPair]
    gone: list[CodeUnit]
    added: list[CodeUnit]


def pair_definitions(edits: Iterable[FileEdit]) -> Pairing:
    pairs, gone, added = [], [], []
    for edit in edits:
        old = [CodeUnit(edit.old, definition) for definition in edit.old.definitions]
        new = [CodeUnit(edit.new, definition) for definition in edit.new.definitions]
        if edit.old.tree and edit.new.tree:
            pairs.append(UnitPair(CodeUnit(edit.old, None), CodeUnit(edit.new, None)))
            pairs += _pair_within_file(old, new)
        # A definition whose first line is unchanged is on both sides, even if only one side's excerpt holds it.
        gone += [unit for unit in old if edit.old.touches(unit.line, unit.line)]
        added += [unit for unit in new if edit.new.touches(unit.line, unit.line)]
    pairs += _match_by(gone, added, lambda unit: unit.name and (unit.side.role, unit.qualified), only_unique=True)
    pairs += _match_by(gone, added, lambda unit: len(unit.lines) > 1 and tuple(map(str.strip, unit.lines[1:])))
    pairs += _match_similar(gone, added)
    pairs += _match_by(gone, added, _replaced_header_key)
    return Pairing([pair for pair in pairs if pair.old.is_edited or pair.new.is_edited], gone, added)


def _pair_within_file(old: list[CodeUnit], new: list[CodeUnit]) -> list[UnitPair]:
    def same_line(unit: CodeUnit) -> Hashable:
        if unit.side.touches(unit.line, unit.line):
            return None
        return unit.line if unit.side.is_new else unit.side.new_span(unit.line, unit.line)[0]

    return [
        *_match_by(old, new, lambda unit: unit.name and unit.qualified, only_unique=True),
        *_match_by(old, new, lambda unit: (unit.qualified, unit.lines)),
        *_match_by(old, new, same_line),
        # By title, for when `it('a')` becomes `xit('a')`.
        *_match_by(old, new, lambda unit: unit.name.partition("('")[2], only_unique=True),
        *_match_by(old, new, lambda unit: unit.name and unit.side.touches(unit.line, unit.line) and unit.qualified),
    ]


def _match_by(
    old: list[CodeUnit], new: list[CodeUnit], key: Callable[[CodeUnit], Hashable], only_unique: bool = False
) -> list[UnitPair]:
    """Pair the units that have the same key, in order, and take them out of both lists. A falsy key matches nothing."""
    if not (old and new):
        return []
    new_by_key: dict[Hashable, deque[int]] = defaultdict(deque)
    for index, unit in enumerate(new):
        new_by_key[key(unit)].append(index)
    keys = [key(unit) for unit in old]
    counts = Counter(keys)
    matches = {
        index: new_by_key[value].popleft()
        for index, value in enumerate(keys)
        if value and new_by_key[value] and (not only_unique or counts[value] == len(new_by_key[value]) == 1)
    }
    return _extract_pairs(old, new, matches)


def _match_similar(old: list[CodeUnit], new: list[CodeUnit]) -> list[UnitPair]:
    old_bodies, new_bodies = ({str(index): unit.lines for index, unit in enumerate(units)} for units in (old, new))
    matches: dict[int, int] = {}
    taken = set()
    for after, before in likely_renames(new_bodies, old_bodies) if old and new else ():
        if int(before) not in matches and after not in taken:
            matches[int(before)] = int(after)
            taken.add(after)
    return _extract_pairs(old, new, matches)


def _replaced_header_key(unit: CodeUnit) -> Hashable:
    """The hunk that holds the definition's first line. Falsy if that hunk also covers the whole body."""
    index = unit.side.hunk_index(unit.line)
    return unit.side.spans[index].stop <= unit.span[1] and (unit.side.file.path, index)


def _extract_pairs(old: list[CodeUnit], new: list[CodeUnit], matches: dict[int, int]) -> list[UnitPair]:
    pairs = [UnitPair(old[before], new[after]) for before, after in matches.items()]
    taken = set(matches.values())
    old[:] = [unit for index, unit in enumerate(old) if index not in matches]
    new[:] = [unit for index, unit in enumerate(new) if index not in taken]
    return pairs


class AddedCode:
    """The names in the lines that the change adds to each function, for telling whether removed code only moved."""

    def __init__(self, edits: Sequence[FileEdit]) -> None:
        self._sides = [edit.new for edit in edits if edit.new.tree]

    def has_moved_code(self, code: str, pair: UnitPair, anywhere: bool) -> bool:
        """Whether another function gains the names in `code`. Unless `anywhere`, only callers and callees count."""
        needed = set(identifiers(code)) - _COMMON_WORDS
        # Prefer attributes, strings and callees, since a helper may rename the variables.
        needed = (needed & set(re.findall(r"(?<=[.\"])\w++|(?<!\w)\w++(?=\()", code))) or needed
        for unit, names in min((self._by_name.get(name, []) for name in needed), key=len, default=[])[:_MAX_CANDIDATES]:
            is_other = unit.side is not pair.new.side or unit.definition is not pair.new.definition
            if is_other and needed <= names and (anywhere or _calls_or_is_called(unit, pair)):
                return True
        return False

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[CodeUnit, set[str]]]]:
        """Map each name to the functions whose added lines use it, each with all the names in its added lines."""
        added: dict[object, tuple[CodeUnit, set[str]]] = {}
        for side in self._sides:
            for line in filter(side.is_production_at, side.logic.lines):
                definition = side.definition_at(line)
                key = definition.node if definition else side
                _, names = added.setdefault(key, (CodeUnit(side, definition), set()))
                names.update(identifiers(side.logic.code[line - 1]))
        by_name = defaultdict(list)
        for unit, names in added.values():
            for name in names:
                by_name[name].append((unit, names))
        return by_name


def _calls_or_is_called(unit: CodeUnit, pair: UnitPair) -> bool:
    if unit.definition is None:
        return False
    is_anonymous_neighbour = not unit.name and unit.side is pair.new.side
    return is_anonymous_neighbour or unit.name in pair.new_callees or pair.new.name in unit.names
