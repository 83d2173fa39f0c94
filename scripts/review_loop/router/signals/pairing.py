"""What became of each definition that the change reaches: kept, renamed, moved to another file, or gone."""

from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from review_loop.core.change.compare import likely_renames
from review_loop.core.languages.syntax.outline import Definition
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.signal import Place


class CodeUnit(NamedTuple):
    """A definition on one side of a changed file. With no definition, the code outside all of them."""

    side: EditSide
    definition: Definition | None

    @property
    def span(self) -> tuple[int, int]:
        return (self.definition.start, self.definition.end) if self.definition else (1, len(self.side.lines))

    @property
    def lines(self) -> tuple[str, ...]:
        start, end = self.span
        return self.side.lines[start - 1 : end]

    @property
    def line(self) -> int:
        return self.definition.line if self.definition else 1

    @property
    def name(self) -> str:
        return self.definition.name if self.definition else ""

    @property
    def qualified(self) -> str:
        return self.definition.qualified if self.definition else ""

    @property
    def place(self) -> Place:
        return self.side.place(self.line, self.line)

    @property
    def is_edited(self) -> bool:
        return self.side.touches(*self.span)


class UnitPair(NamedTuple):
    old: CodeUnit
    new: CodeUnit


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
    pairs += _match_replaced(gone, added)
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
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for index, unit in enumerate(new):
        waiting[key(unit)].append(index)
    keys = [key(unit) for unit in old]
    counts = Counter(keys)
    matches = {
        index: waiting[value].popleft()
        for index, value in enumerate(keys)
        if value and waiting[value] and (not only_unique or counts[value] == len(waiting[value]) == 1)
    }
    return _extract_pairs(old, new, matches)


def _match_similar(old: list[CodeUnit], new: list[CodeUnit]) -> list[UnitPair]:
    def bodies(units: list[CodeUnit]) -> dict[str, tuple[str, ...]]:
        return {str(index): unit.lines for index, unit in enumerate(units)}

    matches: dict[int, int] = {}
    taken = set()
    for after, before in likely_renames(bodies(new), bodies(old)) if old and new else ():
        if int(before) not in matches and after not in taken:
            matches[int(before)] = int(after)
            taken.add(after)
    return _extract_pairs(old, new, matches)


def _match_replaced(old: list[CodeUnit], new: list[CodeUnit]) -> list[UnitPair]:
    """Pair a definition with one that replaced its first line, if some of its body stayed."""

    def position(unit: CodeUnit) -> Hashable:
        spans = unit.side.spans
        index = bisect_right(spans, unit.line, key=lambda span: span.start) - 1
        return spans[index].stop <= unit.span[1] and (unit.side.file.path, index)

    return _match_by(old, new, position)


def _extract_pairs(old: list[CodeUnit], new: list[CodeUnit], matches: dict[int, int]) -> list[UnitPair]:
    pairs = [UnitPair(old[before], new[after]) for before, after in matches.items()]
    taken = set(matches.values())
    old[:] = [unit for index, unit in enumerate(old) if index not in matches]
    new[:] = [unit for index, unit in enumerate(new) if index not in taken]
    return pairs
