"""Detect removed or weakened guards: conditions that made a function raise, return early or deny access.

`simulation.py` runs both versions of each edited function, and explains atoms and the bitmasks of cases.
"""

import re
from collections import ChainMap, defaultdict, deque
from collections.abc import Iterator, Mapping
from functools import cached_property

from review_loop.core.languages.syntax.flow import Action
from review_loop.core.levels import Level
from review_loop.router.signals import vocabulary
from review_loop.router.signals.edits import EditSide, any_within
from review_loop.router.signals.pairing import AddedCode, CodeUnit, Pairing, UnitPair
from review_loop.router.signals.signal import Signal, in_definition, not_inspected, quote_code
from review_loop.router.signals.simulation import Guard, RandomTrials, Refusal, Simulation, mask_variables

_GUARD_WORDS = frozenset({"if", "elif", "else", "raise", "throw", "return", "panic", "bail", "abort", "exit", "Err"})
_FILLER_WORDS = frozenset({"self", "this", "is", "in", "get", "has", "len", "isinstance", "typeof"})
_MAX_HELPER_LINES = 80
_MAX_EFFECTS = 50


def guard_signals(pairing: Pairing, added: AddedCode) -> Iterator[Signal]:
    helpers: dict[EditSide, dict[str, CodeUnit]] = defaultdict(dict)
    for unit in (*pairing.gone, *pairing.added):
        if unit.definition and unit.definition.is_function and unit.name and len(unit.lines) <= _MAX_HELPER_LINES:
            helpers[unit.side][unit.name] = unit
    units = (unit for by_name in helpers.values() for unit in by_name.values())
    new_helpers = {unit.name: unit for unit in units if unit.side.is_new and unit.side.is_production_at(unit.line)}
    for pair in pairing.edited:
        if _may_lose_guard(pair):
            called = {name: new_helpers[name] for name in pair.new_callees if name in new_helpers}
            extracted = ChainMap(helpers[pair.new.side], called)
            try:
                yield from _GuardComparison(pair, helpers[pair.old.side], extracted, added).signals()
            except RecursionError:
                yield not_inspected("the source is nested too deeply", pair.new.place)


def _may_lose_guard(pair: UnitPair) -> bool:
    """Cheap filter: whether this edit could affect a guard, so the slow simulation can be skipped."""
    old, new = pair.old, pair.new
    is_type = old.definition and not old.definition.is_function
    if is_type or not old.side.is_production_at(old.line) or not (_edits_own_logic(old) or _edits_own_logic(new)):
        return False
    changed = old.side.logic.within(*old.span)
    if any(not _GUARD_WORDS.isdisjoint(vocabulary.identifiers(old.side.logic.code[line - 1])) for line in changed):
        return True
    return not old.side.condition_lines.isdisjoint(changed) or vocabulary.may_concern_access(f"{old.code}\n{new.code}")


def _edits_own_logic(unit: CodeUnit) -> bool:
    """Whether the unit has changed logic. For top-level code, ignore the lines inside definitions."""
    return any(unit.definition or not unit.side.definition_at(line) for line in unit.side.logic.within(*unit.span))


class _GuardComparison:
    def __init__(
        self, pair: UnitPair, inlined: Mapping[str, CodeUnit], extracted: Mapping[str, CodeUnit], added: AddedCode
    ) -> None:
        self.pair, self.added = pair, added
        self._new_text = "\n".join(pair.new.lines)
        self.aliases: dict[str, str] = {}
        for _ in range(2):  # The first run finds the atoms that were only renamed; the second treats them as one.
            trials = RandomTrials(self.aliases)
            self.old = Simulation(pair.old, inlined, trials)
            self.new = Simulation(pair.new, extracted, trials)
            self.aliases = _old_atoms_by_new_name(self.old, self.new)
            if not (self.aliases and self.old.guards):
                break
        self.lost = self.old.atoms.keys() - self.new.atoms.keys() - set(self.aliases.values())
        self.gained = self.new.atoms.keys() - self.old.atoms.keys() - self.aliases.keys()
        self._gained_lines = sorted(line for atom, line in self.new.decided_at if atom in self.gained)
        gained_guards = self.gained & {atom for guard in self.new.guards for atom in guard.atoms}
        self._gained_words = {word for atom in gained_guards for word in _significant_words(atom)}
        effects = ((before, self.new.effects.get(effect, 0)) for effect, before in self.old.effects.items())
        # The old and new cases of each effect that now happens in a case where it did not before.
        self._widened_effects = [(before, after) for before, after in effects if after & ~before][:_MAX_EFFECTS]

    def signals(self) -> list[Signal]:
        found = [signal for guard in self.old.guards if (signal := self._signal_if_weakened(guard))]
        if not any(signal.level is Level.HIGH for signal in found) and (edited := self._edited_access_check()):
            found.append(edited)
        return found

    def _signal_if_weakened(self, guard: Guard) -> Signal | None:
        node = guard.step.node
        end = node.end if guard.refusal is Refusal.RAISES_ERROR and not guard.step.otherwise else _header_end(guard)
        if not (guard.is_access or self.pair.old.side.logic.within(node.start, end)):
            return None
        # Early returns are ordinary logic, so report one only if its whole condition is removed.
        report_weakening = guard.is_access or guard.refusal is Refusal.RAISES_ERROR
        lost = [atom for atom in guard.atoms if atom in self.lost]
        if not lost:
            # If one atom replaces another, the two versions always differ, so the difference proves nothing.
            if not report_weakening or (self.lost and self.gained) or not self._lets_more_through(guard, lost):
                return None
            return self._signal(guard, "Weakens", "")
        lost = [atom for atom in lost if not self._is_moved_or_obsolete(atom, guard)]
        if not lost or not self._lets_more_through(guard, lost):
            return None
        if len(lost) < len(guard.atoms):
            detail = f": it no longer tests {quote_code(lost[0])}"
            return self._signal(guard, "Weakens", detail) if report_weakening else None
        return self._signal(guard, "Removes", f" on {quote_code(lost[0])}")

    def _lets_more_through(self, guard: Guard, lost: list[str]) -> bool:
        old, new = self.old, self.new
        now_allowed = new.granted & old.stopped
        for before, after in self._widened_effects:
            if not before & guard.refused_cases:  # Ignore effects, such as logging, that also ran on a refusal.
                now_allowed |= after
        if guard.refusal is Refusal.RAISES_ERROR or (lost and guard.refusal is Refusal.RETURNS_EARLY):
            now_allowed |= old.stopped & ~new.stopped
        if guard.is_access and old.decides_access:  # A permission check grants access by not raising an error.
            now_allowed |= old.failed & ~new.failed & ~new.denied
        if guard.is_access and lost:
            now_allowed |= old.denied & ~new.stopped
        return bool(now_allowed & guard.refused_cases)

    def _is_moved_or_obsolete(self, atom: str, guard: Guard) -> bool:
        if self.added.has_moved_code(atom, self.pair, anywhere=not guard.is_access):
            return True
        if guard.is_access:
            return self._access_replaced(atom, guard)
        return (
            self.pair.no_longer_uses_subject(atom, guard.step.node)
            or self._has_new_condition_at(guard)
            or not self.pair.new.changed_condition_names.isdisjoint(("match", "switch"))
            or self._is_no_longer_needed(atom, guard)
            or any(vocabulary.is_check_name(name) or vocabulary.names_access(name) for name in self.pair.new_callees)
            or not self._gained_words.isdisjoint(_significant_words(atom))
        )

    def _is_no_longer_needed(self, atom: str, guard: Guard) -> bool:
        """Whether `?.` replaces the atom, or it checked the error of a call that is now gone or returned directly."""
        if guard.refusal is Refusal.RETURNS_EARLY:
            return atom in self._optionally_chained
        called = self.old.atoms[atom].called
        if not called or "err" not in vocabulary.words(guard.step.node.text_of("condition")).split():
            return False
        return called in self._returned_calls or not (vocabulary.is_check_name(called) or called in self.pair.new.names)

    @cached_property
    def _optionally_chained(self) -> set[str]:
        return set(re.findall(r"(?<![\w.])([\w.]++)\?\.", self._new_text))

    @cached_property
    def _returned_calls(self) -> set[str]:
        return {name.rpartition(".")[2] for name in re.findall(r"\breturn ([\w.]++)\(", self._new_text)}

    def _access_replaced(self, atom: str, guard: Guard) -> bool:
        if any(map(vocabulary.names_access, self.pair.new_callees)):
            return True
        calls = [self.new.atoms[gained] for gained in self.gained if self.new.atoms[gained].called]
        if calls and self._has_new_condition_at(guard):
            return True
        is_reworded = _significant_words(mask_variables(atom)) <= self._new_words
        is_replaced = self._has_new_condition_at(guard) or any(map(vocabulary.checks_access, self.gained))
        return bool(self.gained) and is_reworded and is_replaced

    def _has_new_condition_at(self, guard: Guard) -> bool:
        start, end = self.pair.old.side.new_span(guard.step.node.start, guard.step.node.end)
        moved_file = self.pair.old.side.file is not self.pair.new.side.file
        return bool(self._gained_lines) and (moved_file or any_within(self._gained_lines, start - 1, end + 1))

    @cached_property
    def _new_words(self) -> set[str]:
        return {word for name in set(vocabulary.identifiers(self._new_text)) for word in vocabulary.words(name).split()}

    def _signal(self, guard: Guard, verb: str, detail: str) -> Signal:
        node = guard.step.node
        end = node.end if node.end - node.start < 8 else _header_end(guard)
        place = self.pair.place_of(node.start, end)
        where = in_definition(self.pair.new.definition)
        if guard.is_access:
            return Signal("removed-access-check", Level.HIGH, f"{verb} a permission check{where}{detail}.", place)
        return Signal("removed-guard", Level.MEDIUM, f"{verb} a check{where}{detail}.", place)

    def _edited_access_check(self) -> Signal | None:
        for unit, simulation in ((self.pair.new, self.new), (self.pair.old, self.old)):
            for guard in simulation.guards:
                start, end = guard.step.node.start, _header_end(guard)
                if guard.is_access and unit.side.logic.within(start, end):
                    text = f"Edits a permission check{in_definition(self.pair.new.definition)}."
                    return Signal("edited-access-check", Level.MEDIUM, text, unit.side.place(start, end))
        return None


def _header_end(guard: Guard) -> int:
    condition = guard.step.node.field("condition") if guard.step.action is Action.BRANCH else None
    return (condition or guard.step.node).end


def _old_atoms_by_new_name(old: Simulation, new: Simulation) -> dict[str, str]:
    by_shape: dict[str, deque[str]] = defaultdict(deque)
    for atom in old.atoms:
        if atom not in new.atoms:
            by_shape[_sort_sides(mask_variables(atom))].append(atom)
    gained = ((atom, by_shape[_sort_sides(mask_variables(atom))]) for atom in new.atoms if atom not in old.atoms)
    return {atom: sources.popleft() for atom, sources in gained if sources}


def _sort_sides(atom: str) -> str:
    return " == ".join(sorted(atom.split(" == ")))


def _significant_words(atom: str) -> set[str]:
    return set(vocabulary.words(atom).split()) - _FILLER_WORDS
