"""Simulate a function on random inputs, to find its guards and the cases in which each one refuses.

An atom is a condition with no `and`, `or` or `not` in it. In each of 4,096 trials every atom is true or false at
random. A set of cases is a bitmask with one bit per trial, so `a & ~b` means "in a but not in b". This compares two
versions of any logic in linear time. A difference that it finds is real, though a rare one may be missed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import reduce
from operator import and_, or_
from random import Random
from typing import NamedTuple

from review_loop.core.languages.syntax.flow import FALSE, TRUE, Action, Condition, FlowStep, steps_of
from review_loop.router.signals.pairing import CodeUnit
from review_loop.router.signals.vocabulary import checks_access, denies_access, names_access, only_logs, reports_failure

Cases = int

_TRIALS = 4096
_ALL_CASES = (1 << _TRIALS) - 1
_MAX_REFUSAL_STEPS = 4  # A longer branch that ends in a return is another way to do the work, and not a guard.
_MAX_INLINED_CALLS = 20
_EMPTY_RESULTS = {"", "Ok(())", '""', "''", "[]", "{}", "-1", "0", "None", "null", "nil", "undefined", "false", "False"}


class Refusal(Enum):
    RAISES_ERROR = auto()  # Raises, or returns an error.
    RETURNS_EARLY = auto()  # Returns nothing, or skips to the next item.
    GATES_ACTION = auto()  # Does or grants something only if the condition holds.


class Guard(NamedTuple):
    step: FlowStep
    atoms: tuple[str, ...]
    refusal: Refusal
    refused_cases: Cases
    is_access: bool


class RandomTrials:
    """The cases in which each atom is true. Two versions of a function share them."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._cases_by_atom: dict[str, Cases] = {}
        self._random = Random(0)

    def cases(self, atom: str, passing_value: bool | None) -> Cases:
        """`passing_value` is the value that gets past the atom's guard, if any. It is drawn more often."""
        atom = self._aliases.get(atom, atom)
        if atom not in self._cases_by_atom:
            bits = self._random.getrandbits(_TRIALS)
            if passing_value is not None:
                # At even odds no trial would get past a dozen guards, so in half of the trials a guard seldom fires.
                for _ in range(3):
                    bits &= self._random.getrandbits(_TRIALS) | _ALL_CASES >> _TRIALS // 2
            self._cases_by_atom[atom] = _ALL_CASES ^ bits if passing_value else bits
        return self._cases_by_atom[atom]


class _Value(NamedTuple):
    cases: Cases
    atoms: tuple[str, ...]


class _Frame:
    def __init__(self, unit: CodeUnit, depth: int) -> None:
        self.depth = depth
        self.variables: dict[str, Condition | _Value] = {}
        self.truthy = 0  # The cases in which the call returns a truthy value.
        self.decides_access = bool(unit.definition and not unit.definition.passed_to and names_access(unit.name))


class Simulation:
    """One version of a function: its guards, and the cases in which each effect (call, write or return) happens."""

    def __init__(self, unit: CodeUnit, helpers: Mapping[str, CodeUnit], trials: RandomTrials) -> None:
        self.guards: list[Guard] = []
        self.atoms: dict[str, Condition] = {}  # The atoms that a branch or a return depends on, in order.
        self.decided_at: list[tuple[str, int]] = []  # Atoms with the lines that test them.
        self.effects: dict[str, Cases] = defaultdict(int)
        self.failed = self.denied = self.exited = 0  # The cases that raise, return false and return early.
        self._helpers = helpers
        self._trials = trials
        self._inlined_count = 0
        self._seen: dict[str, Condition] = {}
        frame = _Frame(unit, 0)
        self._run(_steps(unit), _ALL_CASES, frame, nested=False)
        self.granted = frame.truthy
        self.decides_access = frame.decides_access

    @property
    def stopped(self) -> Cases:
        return self.failed | self.denied | self.exited

    def _run(self, steps: Iterable[FlowStep], live: Cases, frame: _Frame, nested: bool = True) -> Cases:
        """Run the steps in the `live` cases, and return the cases that get past the last one."""
        reported_failure = False
        for step in steps:
            match step.action:
                case Action.BRANCH:
                    live = self._branch(step, live, frame)
                case Action.MAYBE:
                    entered = live & self._trials.cases(mask_variables(step.name), passing_value=step.name == "loop")
                    exited_before = self.exited
                    finished = self._run(step.then, entered, frame)
                    live = live & ~entered | finished | self.exited & ~exited_before
                case Action.ASSIGN:
                    self._assign(step, live, frame)
                case Action.CALL:
                    if not self._inline_helper(step.value.called, live, frame) and not only_logs(step.name):
                        self.effects[mask_variables(f"{step.name}(")] |= live
                    reported_failure = reported_failure or (nested and reports_failure(step.node.text))
                case Action.JUMP:
                    self.exited |= live
                    return 0
                case Action.RETURN if not (reported_failure or _returns_failure(step, nested)):
                    self._return(step, live, frame, nested)
                    return 0
                case _:
                    self.failed |= live
                    return 0
            live &= ~self.failed
        return live

    def _branch(self, step: FlowStep, live: Cases, frame: _Frame) -> Cases:
        then, otherwise = _refusal(step.then), _refusal(step.otherwise)
        refuses_if = then is not None and (then is Refusal.RAISES_ERROR or otherwise is not Refusal.RAISES_ERROR)
        refusal = then if refuses_if else otherwise
        value = self._evaluate(step.value, live, frame, None if refusal is None else not refuses_if)
        self.decided_at += [(atom, step.node.start) for atom in value.atoms]
        branch = step.then if refuses_if else step.otherwise
        is_verdict = refusal is Refusal.RAISES_ERROR or any(map(_returns_boolean, step.then))
        is_access = any(map(checks_access, value.atoms)) or (frame.decides_access and is_verdict)
        if refusal is Refusal.RAISES_ERROR:
            is_access = is_access or any(denies_access(part.node.text) for part in branch if part.node is not step.node)
        elif is_access and not any(part.value == FALSE and _returns_boolean(part) for part in branch):
            refusal, refuses_if = Refusal.GATES_ACTION, _holds_for_unauthorised(step.value)
        if refusal:
            refused_cases = live & (value.cases if refuses_if else ~value.cases)
            self.guards.append(Guard(step, value.atoms, refusal, refused_cases=refused_cases, is_access=is_access))
        return self._run(step.then, live & value.cases, frame) | self._run(step.otherwise, live & ~value.cases, frame)

    def _assign(self, step: FlowStep, live: Cases, frame: _Frame) -> None:
        known = frame.variables.get(step.name)
        if not step.name.isidentifier():
            self.effects[f"{mask_variables(step.name)} ="] |= live
        elif step.value.operator == "atom" and not isinstance(known, _Value):
            # A literal such as `[]` says nothing of what the variable holds by the time that it is tested.
            value = step.value if step.value.text[:1].isidentifier() else Condition("atom", text=step.name)
            frame.variables[step.name] = frame.variables.get(value.text, value)
            if step.value.called in self._helpers:
                frame.variables[step.name] = self._evaluate(step.value, live, frame, decides=False)
        else:
            before = self._evaluate(Condition("atom", text=step.name) if known else FALSE, live, frame, decides=False)
            after = self._evaluate(step.value, live, frame, decides=False)
            frame.variables[step.name] = _Value(before.cases & ~live | after.cases & live, _all_atoms([before, after]))

    def _return(self, step: FlowStep, live: Cases, frame: _Frame, nested: bool) -> None:
        if not _returns_boolean(step) and _returns_nothing(step):
            if nested and not frame.depth:
                self.exited |= live
            return
        is_access = frame.decides_access or checks_access(step.node.text)
        known = frame.variables.get(step.value.text)
        if step.value.operator == "atom" and not (is_access or frame.depth or isinstance(known, _Value)):
            if not self._inline_helper(step.value.called, live, frame, is_result=True):
                self.effects[f"return {mask_variables(step.value.text.partition('(')[0])}"] |= live
            return
        value = self._evaluate(step.value, live, frame)
        self.decided_at += [(atom, step.node.start) for atom in value.atoms]
        frame.truthy |= live & value.cases
        if not frame.depth:
            self.denied |= live & ~value.cases
        if is_access and value.atoms and (step.value.operator != "atom" or _looks_boolean(step.value, frame)):
            self.guards.append(Guard(step, value.atoms, Refusal.GATES_ACTION, live & ~value.cases, is_access=True))

    def _evaluate(
        self, condition: Condition, live: Cases, frame: _Frame, passing_value: bool | None = None, decides: bool = True
    ) -> _Value:
        if condition.operator == "atom":
            value = self._atom(frame.variables.get(condition.text, condition), live, frame, passing_value)
        elif condition.operator == "not":
            opposite = None if passing_value is None else not passing_value
            inner = self._evaluate(condition.parts[0], live, frame, opposite, decides=False)
            value = _Value(_ALL_CASES ^ inner.cases, inner.atoms)
        else:
            parts = [self._evaluate(part, live, frame, passing_value, decides=False) for part in condition.parts]
            combine, neutral = (and_, _ALL_CASES) if condition.operator == "and" else (or_, 0)
            value = _Value(reduce(combine, (part.cases for part in parts), neutral), _all_atoms(parts))
        if decides:
            self.atoms.update({atom: self._seen[atom] for atom in value.atoms})
        return value

    def _atom(self, atom: Condition | _Value, live: Cases, frame: _Frame, passing_value: bool | None) -> _Value:
        if isinstance(atom, _Value):
            return atom
        known = len(self.atoms)
        if helper := self._inline_helper(atom.called, live, frame):
            return _Value(helper.truthy, tuple(self.atoms)[known:])
        self._seen[atom.text] = atom
        return _Value(self._trials.cases(atom.text, passing_value), (atom.text,))

    def _inline_helper(self, name: str, live: Cases, caller: _Frame, is_result: bool = False) -> _Frame | None:
        """Simulate a call to a helper that only this version has, as if its body were written at the call."""
        unit = self._helpers.get(name)
        if unit is None or caller.depth > 1 or self._inlined_count >= _MAX_INLINED_CALLS:
            return None
        self._inlined_count += 1
        frame = _Frame(unit, caller.depth if is_result else caller.depth + 1)
        self._run(_steps(unit), live, frame, nested=False)
        if is_result:
            caller.truthy |= frame.truthy
        return frame


def mask_variables(code: str) -> str:
    bare = re.sub(r"\b(?:self|this)\.", "", code)
    return re.sub(r'("[^"]*+")|(?<![\w.])(?!in\b)[a-z_]\w*+(?![(:!])', lambda match: match[1] or "_", bare)


def _steps(unit: CodeUnit) -> tuple[FlowStep, ...]:
    tree = unit.side.tree
    return steps_of(unit.definition.node if unit.definition else tree.root, tree) if tree else ()


def _all_atoms(values: Iterable[_Value]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(atom for value in values for atom in value.atoms))[:50]


def _refusal(branch: tuple[FlowStep, ...]) -> Refusal | None:
    if not branch or branch[-1].action not in (Action.RAISE, Action.RETURN, Action.JUMP):
        return None
    last = branch[-1]
    if last.action is Action.RAISE:
        return Refusal.RAISES_ERROR
    if len(branch) > _MAX_REFUSAL_STEPS:
        return None
    texts = (step.node.text for step in branch if step.action in (Action.CALL, Action.RETURN))
    if last.action is Action.RETURN and any(map(reports_failure, texts)):
        return Refusal.RAISES_ERROR
    if not all(step.action is Action.CALL and only_logs(step.name) for step in branch[:-1]):
        return None
    return Refusal.RETURNS_EARLY if last.action is Action.JUMP or _returns_nothing(last) else None


def _returns_nothing(step: FlowStep) -> bool:
    text = step.node.text
    values = text.removeprefix("return").removesuffix(";").split(",")
    return text.startswith("return") and all(value.strip() in _EMPTY_RESULTS for value in values)


def _returns_failure(step: FlowStep, nested: bool) -> bool:
    # A final `return value, err` only forwards a result, so it is not a failure.
    text = step.node.text[:400]
    return reports_failure(text) and (nested or reports_failure(re.sub(r"\berr(?:ors?)?\b(?![.(])", "", text)))


def _returns_boolean(step: FlowStep) -> bool:
    is_constant = step.action is Action.RETURN and step.value in (TRUE, FALSE)
    return is_constant and step.node.text.rstrip(";").lower().endswith(("true", "false"))


def _looks_boolean(returned: Condition, frame: _Frame) -> bool:
    if returned.text.startswith(("<", "lambda")) or "{" in returned.text or "=>" in returned.text:
        return False
    pattern = r"==| in | < |\b(?:is|has|can|may|verify|check|compare)(?:_|[A-Z])|\.(?:Is|Has|Can)"
    return isinstance(frame.variables.get(returned.text), _Value) or bool(re.search(pattern, returned.text))


def _holds_for_unauthorised(condition: Condition) -> bool:
    if condition.operator == "not":
        return not _holds_for_unauthorised(condition.parts[0])
    if condition.operator == "atom":
        return bool(re.search(r"(?i)anonymous|guest|denied|forbidden|unauth|banned", condition.text))
    about_access = [part for part in condition.parts if _mentions_access(part)] or condition.parts
    return bool(about_access) and _holds_for_unauthorised(about_access[0])


def _mentions_access(condition: Condition) -> bool:
    return checks_access(condition.text) or any(map(_mentions_access, condition.parts))
