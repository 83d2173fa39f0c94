"""Conditions that used to stop a function and no longer do."""

import re
from bisect import bisect_left
from collections import ChainMap, defaultdict, deque
from collections.abc import Iterator, Mapping
from functools import cached_property

from review_loop.core.languages.syntax.flow import Action
from review_loop.core.levels import Level
from review_loop.router.signals.behaviour import Behaviour, Cases, Guard, Refusal, Trials, shape
from review_loop.router.signals.changed_code import ChangedCode
from review_loop.router.signals.edits import EditSide
from review_loop.router.signals.pairing import CodeUnit, Pairing, UnitPair
from review_loop.router.signals.signal import Signal, inside, not_inspected, quote_code
from review_loop.router.signals.vocabulary import (
    identifiers,
    may_concern_access,
    names_access,
    names_check,
    tests_access,
    words,
)

_LONGEST_HELPER = 80  # Lines.
_MOST_EFFECTS = 50


def guard_signals(pairing: Pairing, survival: ChangedCode) -> Iterator[Signal]:
    helpers: dict[EditSide, dict[str, CodeUnit]] = defaultdict(dict)
    for site in (*pairing.gone, *pairing.added):
        if site.definition and site.definition.is_function and site.name and len(site.lines) <= _LONGEST_HELPER:
            helpers[site.version][site.name] = site
    new_helpers = {name: site for sites in helpers.values() for name, site in sites.items() if _is_shipped_anew(site)}
    for pair in pairing.edited:
        if _may_lose_guard(pair, survival):
            called = {name: new_helpers[name] for name in survival.new_callees(pair) if name in new_helpers}
            extracted = ChainMap(helpers[pair.new.version], called)
            try:
                yield from _Comparison(pair, helpers[pair.old.version], extracted, survival).signals()
            except RecursionError:
                yield not_inspected("the source is nested too deeply", pair.new.place)


def _is_shipped_anew(site: CodeUnit) -> bool:
    return site.version.is_new and site.version.ships_at(site.line)


def _may_lose_guard(pair: UnitPair, survival: ChangedCode) -> bool:
    if not pair.old.version.ships_at(pair.old.line) or (pair.old.definition and not pair.old.definition.is_function):
        return False
    if not any(survival.edits_own_logic(site) for site in pair):
        return False
    # Following a function is the dearest thing that we do, and most edits are nowhere near a check.
    if survival.edits_test(pair.old):
        return True
    return any(may_concern_access(survival.code_of(site)) for site in pair)


class _Comparison:
    """Two versions of one function."""

    def __init__(
        self, pair: UnitPair, inlined: Mapping[str, CodeUnit], extracted: Mapping[str, CodeUnit], survival: ChangedCode
    ) -> None:
        self.pair = pair
        self.survival = survival
        self.aliases: dict[str, str] = {}
        for _ in range(2):  # The first run finds the atoms that were only renamed; the second treats them as one.
            trials = Trials(self.aliases)
            self.old = Behaviour(pair.old, inlined, trials)
            self.new = Behaviour(pair.new, extracted, trials)
            self.aliases = _renamed_atoms(self.old, self.new)
            if not (self.aliases and self.old.checks):
                break
        self.lost = self.old.atoms.keys() - self.new.atoms.keys() - set(self.aliases.values())
        self.gained = self.new.atoms.keys() - self.old.atoms.keys() - self.aliases.keys()

    def signals(self) -> list[Signal]:
        found = [signal for check in self.old.checks if (signal := self._judge(check))]
        if not any(signal.level is Level.HIGH for signal in found) and (edited := self._edited_access_check()):
            found.append(edited)
        return found

    def _judge(self, check: Guard) -> Signal | None:
        if not (check.is_access or self._is_edited(check)):
            return None
        # When to quit early is ordinary logic. Only losing all of such a test is worth a word.
        may_weaken = check.is_access or check.refusal is Refusal.FAILS
        lost = [atom for atom in check.atoms if atom in self.lost]
        if not lost:
            # With one atom put in another's place, the two versions differ whatever they mean.
            if not may_weaken or (self.lost and self.gained) or not self._lets_more_through(check, lost):
                return None
            return self._signal(check, "Weakens", "")
        lost = [atom for atom in lost if not self._is_accounted_for(atom, check)]
        if not lost or not self._lets_more_through(check, lost):
            return None
        if len(lost) < len(check.atoms):
            return self._signal(check, "Weakens", f": it no longer tests {quote_code(lost[0])}") if may_weaken else None
        return self._signal(check, "Removes", f" on {quote_code(lost[0])}")

    def _lets_more_through(self, check: Guard, lost: list[str]) -> bool:
        old, new = self.old, self.new
        escaping = new.granted & old.stopped
        for before, after in self._widened_effects:
            # What the function did even as it refused, such as showing an error, was never withheld.
            escaping |= 0 if before & check.refuses else after
        if check.refusal is Refusal.FAILS or (lost and check.refusal is Refusal.QUITS):
            escaping |= old.stopped & ~new.stopped
        if check.is_access and old.decides_access:  # Such a function says yes by not failing.
            escaping |= old.failed & ~new.failed & ~new.denied
        if check.is_access and lost:
            escaping |= old.denied & ~new.stopped
        return bool(escaping & check.refuses)

    @cached_property
    def _widened_effects(self) -> list[tuple[Cases, Cases]]:
        """For what the function now does in more cases, those before and those after."""
        effects = ((before, self.new.effects.get(effect, 0)) for effect, before in self.old.effects.items())
        return [(before, after) for before, after in effects if after & ~before][:_MOST_EFFECTS]

    def _is_accounted_for(self, atom: str, check: Guard) -> bool:
        """Whether the atom was moved, replaced, or removed along with what it guarded."""
        node = check.step.node
        if self.survival.moved(atom, self.pair, anywhere=not check.is_access):
            return True
        if check.is_access:
            return self._access_replaced(atom, check)
        return (
            self.survival.went_with_its_subject(atom, node, self.pair)
            or self._has_successor(check)
            or not self.survival.added_tests(self.pair).isdisjoint(("match", "switch"))
            or self._is_no_longer_needed(atom, check)
            or any(names_check(name) or names_access(name) for name in self.survival.new_callees(self.pair))
            or not self._gained_words.isdisjoint(_significant_words(atom))
        )

    def _is_no_longer_needed(self, atom: str, check: Guard) -> bool:
        """Whether `?.` now does the test, or it tested the error of a call that is gone or whose result is returned."""
        if check.refusal is Refusal.QUITS:
            return atom in self._chained
        called = self.old.atoms[atom].called
        if not called or "err" not in words(check.step.node.text_of("condition")).split():
            return False
        return called in self._returned or not (names_check(called) or self.survival.still_mentions(called, self.pair))

    @cached_property
    def _chained(self) -> set[str]:
        return set(re.findall(r"(?<![\w.])([\w.]++)\?\.", "\n".join(self.pair.new.lines)))

    @cached_property
    def _returned(self) -> set[str]:
        return {name.rpartition(".")[2] for name in re.findall(r"\breturn ([\w.]++)\(", "\n".join(self.pair.new.lines))}

    def _access_replaced(self, atom: str, check: Guard) -> bool:
        if any(map(names_access, self.survival.new_callees(self.pair))):
            return True
        calls = [self.new.atoms[gained] for gained in self.gained if self.new.atoms[gained].called]
        if calls and self._has_successor(check):
            return True
        respelt = _significant_words(shape(atom)) <= self._new_words
        return bool(self.gained) and respelt and (self._has_successor(check) or any(map(tests_access, self.gained)))

    def _has_successor(self, check: Guard) -> bool:
        """Whether a new condition stands where this one stood."""
        start, end = self.pair.old.version.new_span(check.step.node.start, check.step.node.end)
        moved_file = self.pair.old.version.file is not self.pair.new.version.file
        lines = self._gained_lines
        index = bisect_left(lines, start - 1)
        return bool(lines) and (moved_file or (index < len(lines) and lines[index] <= end + 1))

    @cached_property
    def _gained_lines(self) -> list[int]:
        return sorted(line for atom, line in self.new.decided_at if atom in self.gained)

    @cached_property
    def _gained_words(self) -> set[str]:
        guarding = (atom for check in self.new.checks for atom in check.atoms if atom in self.gained)
        return {word for atom in guarding for word in _significant_words(atom)}

    @cached_property
    def _new_words(self) -> set[str]:
        return {word for name in set(identifiers("\n".join(self.pair.new.lines))) for word in words(name).split()}

    def _is_edited(self, check: Guard) -> bool:
        node = check.step.node
        end = node.end if check.refusal is Refusal.FAILS and not check.step.otherwise else _header_end(check)
        return self.survival.edits_logic(self.pair.old.version, node.start, end)

    def _signal(self, check: Guard, verb: str, detail: str) -> Signal:
        node = check.step.node
        same_file = self.pair.old.version.file is self.pair.new.version.file
        end = node.end if node.end - node.start < 8 else _header_end(check)
        place = self.pair.old.version.place(node.start, end) if same_file else self.pair.new.place
        where = inside(self.pair.new.definition)
        if check.is_access:
            return Signal("removed-access-check", Level.HIGH, f"{verb} a permission check{where}{detail}.", place)
        return Signal("removed-guard", Level.MEDIUM, f"{verb} a check{where}{detail}.", place)

    def _edited_access_check(self) -> Signal | None:
        for site, behaviour in ((self.pair.new, self.new), (self.pair.old, self.old)):
            for check in behaviour.checks:
                start, end = check.step.node.start, _header_end(check)
                if check.is_access and self.survival.edits_logic(site.version, start, end):
                    text = f"Edits a permission check{inside(self.pair.new.definition)}."
                    return Signal("edited-access-check", Level.MEDIUM, text, site.version.place(start, end))
        return None


def _header_end(check: Guard) -> int:
    test = check.step.node.field("condition") if check.step.action is Action.BRANCH else None
    return (test or check.step.node).end


def _renamed_atoms(old: Behaviour, new: Behaviour) -> dict[str, str]:
    waiting: dict[str, deque[str]] = defaultdict(deque)
    for atom in old.atoms:
        if atom not in new.atoms:
            waiting[_unordered(shape(atom))].append(atom)
    fresh = ((atom, waiting[_unordered(shape(atom))]) for atom in new.atoms if atom not in old.atoms)
    return {atom: sources.popleft() for atom, sources in fresh if sources}


def _unordered(atom: str) -> str:
    return " == ".join(sorted(atom.split(" == ")))


def _significant_words(atom: str) -> set[str]:
    return set(words(atom).split()) - {"self", "this", "is", "in", "get", "has", "len", "isinstance", "typeof"}
