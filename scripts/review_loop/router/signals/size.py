"""Weigh a change's lines by risk, report a large or widespread change, and choose the hotspots to read."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from review_loop.core.change.change import FileStatus
from review_loop.core.languages.roles import Role
from review_loop.core.languages.table import WITH_UNPARSED
from review_loop.core.levels import Level
from review_loop.core.text import count
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.signal import Hotspot, Inspection, Place, Signal, quote_code

MEDIUM_WEIGHT = 40  # Weighted lines of logic.
HIGH_WEIGHT = 600
WIDE_SPREAD_FILES = 10  # Files whose logic changes.

_ROLE_WEIGHTS = {Role.CODE: 1.0, Role.CONFIG: 0.4, Role.TEST: 0.1, Role.DATA: 0.05, Role.DOCS: 0.03}
_NOUNS = {Role.CODE: "logic", Role.CONFIG: "settings", Role.TEST: "tests", Role.DATA: "data", Role.DOCS: "docs"}
_REMOVED_FACTOR = 0.5  # Most removed lines are replaced, and the replacement is counted too.
_MOVED_FACTOR = 0.25
_NEW_SCRIPT_FACTOR = 0.1  # Nothing else depends on it yet, and it runs only when someone runs it.
_PRINT_FACTOR = 0.1
_NON_LOGIC_WEIGHT = 0.02

_SCRIPT_PATH = r"(?:scripts?|tools|bin|hack)/[^/]++$"
_COLUMNS = 120  # A longer line counts as several.
_MAX_HOTSPOT_LINES = 40
_MAX_HOTSPOT_GAP_LINES = 6
_MAX_HOTSPOTS_PER_FILE = 3
_PRINT_PREFIXES = tuple(start for language in WITH_UNPARSED for start in language.print_calls)


class _LogicLine(NamedTuple):
    number: int  # In the new file.
    weight: float
    role: Role
    label: str
    is_added: bool


def measure_size(edits: Sequence[FileEdit]) -> Inspection:
    """The change's size and hotspots, with only the signals that are about size."""
    written = [edit for edit in edits if not edit.is_generated]
    moved = _count_code_lines([edit.old for edit in written]) & _count_code_lines([edit.new for edit in written])
    moved_by_side = {False: moved, True: moved.copy()}  # Keyed by `is_new`, and counted down as lines are met.
    by_file = [[] if edit.is_generated else sorted(_weighted_lines(edit, moved_by_side)) for edit in edits]
    size, weight = 0, 0.0
    for edit, lines in zip(edits, by_file, strict=True):
        changed = 0 if edit.is_generated else len(edit.old.changed) + len(edit.new.changed)
        size += changed
        weight += sum(line.weight for line in lines) + _NON_LOGIC_WEIGHT * (changed - len(lines))
    ranked = sorted(chain.from_iterable(map(_hotspots, edits, by_file)), key=lambda pair: pair[0])
    return Inspection(tuple(_signals(by_file)), size, round(weight, 2), tuple(hotspot for _, hotspot in ranked))


def _signals(by_file: list[list[_LogicLine]]) -> Iterator[Signal]:
    production = [[line.weight for line in lines if line.role <= Role.CONFIG] for lines in by_file]
    weight, line_count = sum(map(sum, production)), sum(map(len, production))
    files = sum(any(line.role is Role.CODE and line.weight >= _REMOVED_FACTOR for line in lines) for lines in by_file)
    if weight >= MEDIUM_WEIGHT:
        text = f"Changes {count(line_count, 'line')} of logic" + (f" in {files:,} files." if files > 1 else ".")
        yield Signal("size", Level.HIGH if weight >= HIGH_WEIGHT else Level.MEDIUM, text)
    elif files >= WIDE_SPREAD_FILES:
        yield Signal("spread", Level.MEDIUM, f"Changes the logic of {files:,} files.")


def _count_code_lines(sides: list[EditSide]) -> Counter[str]:
    production = (side for side in sides if side.role <= Role.CONFIG)
    return Counter(side.logic.code[line - 1].strip() for side in production for line in side.logic.lines)


def _weighted_lines(edit: FileEdit, moved: Mapping[bool, Counter[str]]) -> Iterator[_LogicLine]:
    is_new = edit.file.status in (FileStatus.ADDED, FileStatus.COPIED) and edit.new.lines
    is_new_script = is_new and (re.match(_SCRIPT_PATH, edit.file.path) or edit.new.lines[0].startswith("#!/"))
    scale = _NEW_SCRIPT_FACTOR if is_new_script else 1.0
    for side in (edit.old, edit.new):
        for number in side.logic.lines:
            text = side.logic.code[number - 1].strip()
            role = Role.TEST if side.is_test_at(number) else edit.role
            weight = _ROLE_WEIGHTS[role] * scale * (1 if side.is_new else _REMOVED_FACTOR) * (1 + len(text) // _COLUMNS)
            if role <= Role.CONFIG and moved[side.is_new][text] > 0:
                moved[side.is_new][text] -= 1
                weight *= _MOVED_FACTOR
            elif text.startswith(_PRINT_PREFIXES):
                weight *= _PRINT_FACTOR
            definition = side.definition_at(number)
            line = side.place(number, number).start
            yield _LogicLine(line, weight, role, label=definition.label if definition else "", is_added=side.is_new)


def _hotspots(edit: FileEdit, lines: list[_LogicLine]) -> list[tuple[tuple[int, float], Hotspot]]:
    """The file's hotspots, each with a sort key: code before tests and docs, then the heaviest first."""
    groups: list[list[_LogicLine]] = []
    for line in lines:
        if groups and _continues_group(groups[-1], line):
            groups[-1].append(line)
        else:
            groups.append([line])
    ranked = sorted(((group[0].role, -sum(line.weight for line in group)), index) for index, group in enumerate(groups))
    if not groups and (edit.old.lines or edit.new.lines):
        return [((len(Role) + 1 if edit.is_generated else len(Role), 0), _minor_hotspot(edit))]
    return [(rank, _hotspot(edit, groups[index])) for rank, index in ranked[:_MAX_HOTSPOTS_PER_FILE]]


def _continues_group(group: list[_LogicLine], line: _LogicLine) -> bool:
    first, last = group[0], group[-1]
    is_near = line.number - last.number <= _MAX_HOTSPOT_GAP_LINES and line.number - first.number < _MAX_HOTSPOT_LINES
    return is_near and line.role is last.role and (line.label == last.label or line.number == last.number)


def _hotspot(edit: FileEdit, group: list[_LogicLine]) -> Hotspot:
    added = [line for line in group if line.is_added]
    removed = len(group) - len(added)
    verb = "removed" if removed > 4 * len(added) else "changed" if removed else "new"
    amount = max(len(added), removed)
    label = (added or group)[0].label
    where = f" in {quote_code(label, 44)}" if label else ""
    why = f"{count(amount, f'{verb} line')} of {_NOUNS[group[0].role]}{where}"
    return Hotspot(Place(edit.file.path, group[0].number, group[-1].number), why)


def _minor_hotspot(edit: FileEdit) -> Hotspot:
    if not edit.file.hunks:
        why = "renamed, with the same lines" if edit.file.old_path else "only its mode or line ends change"
        return Hotspot(Place(edit.file.path, 1, 1), why)
    span = edit.new.spans[0] if edit.new.lines else edit.old.spans[0]
    place = edit.new.place(span.start, min(span.stop, span.start + _MAX_HOTSPOT_LINES) - 1)
    return Hotspot(place, "a generated file" if edit.is_generated else "only comments, imports or layout change")
