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
    """A definition in one version of a file. With none, the code outside every definition."""

    version: EditSide
    definition: Definition | None

    @property
    def span(self) -> tuple[int, int]:
        return (self.definition.start, self.definition.end) if self.definition else (1, len(self.version.lines))

    @property
    def lines(self) -> tuple[str, ...]:
        start, end = self.span
        return self.version.lines[start - 1 : end]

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
        return self.version.place(self.line, self.line)

    @property
    def is_edited(self) -> bool:
        return self.version.touches(*self.span)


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
        gone += [site for site in old if edit.old.touches(site.line, site.line)]
        added += [site for site in new if edit.new.touches(site.line, site.line)]
    pairs += _take(gone, added, lambda site: site.name and (site.version.role, site.qualified), only_unique=True)
    pairs += _take(gone, added, lambda site: len(site.lines) > 1 and tuple(map(str.strip, site.lines[1:])))
    pairs += _take_alike(gone, added)
    pairs += _take_replaced(gone, added)
    return Pairing([pair for pair in pairs if pair.old.is_edited or pair.new.is_edited], gone, added)


def _pair_within_file(old: list[CodeUnit], new: list[CodeUnit]) -> list[UnitPair]:
    def same_line(site: CodeUnit) -> Hashable:
        if site.version.touches(site.line, site.line):
            return None
        return site.line if site.version.is_new else site.version.new_span(site.line, site.line)[0]

    return [
        *_take(old, new, lambda site: site.name and site.qualified, only_unique=True),
        *_take(old, new, lambda site: (site.qualified, site.lines)),
        *_take(old, new, same_line),
        *_take(old, new, lambda site: site.name.partition("('")[2], only_unique=True),  # `it('a')` became `xit('a')`.
        *_take(old, new, lambda site: site.name and site.version.touches(site.line, site.line) and site.qualified),
    ]


def _take(
    old: list[CodeUnit], new: list[CodeUnit], key: Callable[[CodeUnit], Hashable], only_unique: bool = False
) -> list[UnitPair]:
    """Pair sites with the same true key, in order, and take them out of both lists."""
    if not (old and new):
        return []
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for index, site in enumerate(new):
        waiting[key(site)].append(index)
    keys = [key(site) for site in old]
    counts = Counter(keys)
    matches = {
        index: waiting[value].popleft()
        for index, value in enumerate(keys)
        if value and waiting[value] and (not only_unique or counts[value] == len(waiting[value]) == 1)
    }
    return _remove(old, new, matches)


def _take_alike(old: list[CodeUnit], new: list[CodeUnit]) -> list[UnitPair]:
    def bodies(sites: list[CodeUnit]) -> dict[str, tuple[str, ...]]:
        return {str(index): site.lines for index, site in enumerate(sites)}

    matches: dict[int, int] = {}
    taken = set()
    for after, before in likely_renames(bodies(new), bodies(old)) if old and new else ():
        if int(before) not in matches and after not in taken:
            matches[int(before)] = int(after)
            taken.add(after)
    return _remove(old, new, matches)


def _take_replaced(old: list[CodeUnit], new: list[CodeUnit]) -> list[UnitPair]:
    """A definition whose first line gave way to another's, while some of its body stayed."""

    def position(site: CodeUnit) -> Hashable:
        _, end = site.span
        spans = site.version.spans
        index = bisect_right(spans, site.line, key=lambda span: span.start) - 1
        return spans[index].stop <= end and (site.version.file.path, index)

    return _take(old, new, position)


def _remove(old: list[CodeUnit], new: list[CodeUnit], matches: dict[int, int]) -> list[UnitPair]:
    pairs = [UnitPair(old[before], new[after]) for before, after in matches.items()]
    taken = set(matches.values())
    old[:] = [site for index, site in enumerate(old) if index not in matches]
    new[:] = [site for index, site in enumerate(new) if index not in taken]
    return pairs
