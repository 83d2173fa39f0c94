"""Simulating a function, to learn in which cases it refuses and in which it goes ahead.

An atom is a condition with no `and`, `or` or `not` in it. In each of 4,096 trials every atom is true or false at
random, and a set of cases is an integer with one bit for each trial. That compares two versions of any logic in linear
time. A difference that it finds is real, though a rare one may be missed.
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
_ALWAYS = (1 << _TRIALS) - 1
_MAX_REFUSAL_STEPS = 4  # A longer branch that ends in a return is another way to do the work, and not a guard.
_MAX_HELPERS = 20
_EMPTY_RESULTS = {"", "Ok(())", '""', "''", "[]", "{}", "-1", "0", "None", "null", "nil", "undefined", "false", "False"}


class Refusal(Enum):
    FAILS = auto()  # Raises, or returns an error.
    QUITS = auto()  # Returns nothing, or skips to the next item.
    WITHHOLDS = auto()  # Does or grants something only if the condition holds.


class Guard(NamedTuple):
    step: FlowStep
    atoms: tuple[str, ...]
    refusal: Refusal
    refuses: Cases
    is_access: bool


class RandomTrials:
    """The cases in which each atom is true. Two versions of a function share them."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._drawn: dict[str, Cases] = {}
        self._random = Random(0)

    def cases(self, atom: str, usually: bool | None) -> Cases:
        """`usually` is the value that gets past the atom's guard, if it has one."""
        atom = self._aliases.get(atom, atom)
        if atom not in self._drawn:
            bits = self._random.getrandbits(_TRIALS)
            if usually is not None:
                # At even odds no trial would get past a dozen guards, so in half of the trials a guard seldom fires.
                for _ in range(3):
                    bits &= self._random.getrandbits(_TRIALS) | _ALWAYS >> _TRIALS // 2
            self._drawn[atom] = _ALWAYS ^ bits if usually else bits
        return self._drawn[atom]


class _Truth(NamedTuple):
    cases: Cases
    atoms: tuple[str, ...]


class _Frame:
    """A function being simulated: the one in question, or a helper that it calls."""

    def __init__(self, unit: CodeUnit, depth: int) -> None:
        self.depth = depth
        self.variables: dict[str, Condition | _Truth] = {}
        self.truthy = 0  # The cases in which it returns something true.
        self.decides_access = bool(unit.definition and not unit.definition.passed_to and names_access(unit.name))


class Behaviour:
    """One version of a function, simulated: its guards, and the cases in which it has each effect."""

    def __init__(self, unit: CodeUnit, helpers: Mapping[str, CodeUnit], trials: RandomTrials) -> None:
        self.guards: list[Guard] = []
        self.atoms: dict[str, Condition] = {}  # Those that some decision rests on, in order.
        self.decided_at: list[tuple[str, int]] = []  # Atoms with the lines that test them.
        self.effects: dict[str, Cases] = defaultdict(int)
        self.failed = self.denied = self.quit = 0  # The cases in which it raises, returns false or returns early.
        self._helpers = helpers
        self._trials = trials
        self._inlined = 0
        self._seen: dict[str, Condition] = {}
        frame = _Frame(unit, 0)
        self._run(_steps(unit), _ALWAYS, frame, nested=False)
        self.granted = frame.truthy
        self.decides_access = frame.decides_access

    @property
    def stopped(self) -> Cases:
        return self.failed | self.denied | self.quit

    def _run(self, steps: Iterable[FlowStep], live: Cases, frame: _Frame, nested: bool = True) -> Cases:
        """Run the steps in the `live` cases, and return the cases that get past the last one."""
        reported_failure = False
        for step in steps:
            match step.action:
                case Action.BRANCH:
                    live = self._branch(step, live, frame)
                case Action.MAYBE:
                    entered = live & self._trials.cases(shape(step.name), usually=step.name == "loop")
                    quit_before = self.quit
                    finished = self._run(step.then, entered, frame)
                    live = live & ~entered | finished | self.quit & ~quit_before
                case Action.ASSIGN:
                    self._assign(step, live, frame)
                case Action.CALL:
                    if not self._inline_helper(step.value.called, live, frame) and not only_logs(step.name):
                        self.effects[shape(f"{step.name}(")] |= live
                    reported_failure = reported_failure or (nested and reports_failure(step.node.text))
                case Action.JUMP:
                    self.quit |= live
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
        refuses_if = then is not None and (then is Refusal.FAILS or otherwise is not Refusal.FAILS)
        refusal = then if refuses_if else otherwise
        value = self._value(step.value, live, frame, None if refusal is None else not refuses_if)
        self.decided_at += [(atom, step.node.start) for atom in value.atoms]
        branch = step.then if refuses_if else step.otherwise
        is_verdict = refusal is Refusal.FAILS or any(map(_returns_boolean, step.then))
        is_access = any(map(checks_access, value.atoms)) or (frame.decides_access and is_verdict)
        if refusal is Refusal.FAILS:
            is_access = is_access or any(denies_access(part.node.text) for part in branch if part.node is not step.node)
        elif is_access and not any(part.value == FALSE and _returns_boolean(part) for part in branch):
            refusal, refuses_if = Refusal.WITHHOLDS, _is_negative(step.value)
        if refusal:
            refuses = live & (value.cases if refuses_if else ~value.cases)
            self.guards.append(Guard(step, value.atoms, refusal, refuses=refuses, is_access=is_access))
        return self._run(step.then, live & value.cases, frame) | self._run(step.otherwise, live & ~value.cases, frame)

    def _assign(self, step: FlowStep, live: Cases, frame: _Frame) -> None:
        known = frame.variables.get(step.name)
        if not step.name.isidentifier():
            self.effects[f"{shape(step.name)} ="] |= live
        elif step.value.operator == "atom" and not isinstance(known, _Truth):
            # A literal such as `[]` says nothing of what the variable holds by the time that it is tested.
            value = step.value if step.value.text[:1].isidentifier() else Condition("atom", text=step.name)
            frame.variables[step.name] = frame.variables.get(value.text, value)
            if step.value.called in self._helpers:
                frame.variables[step.name] = self._value(step.value, live, frame, decides=False)
        else:
            before = self._value(Condition("atom", text=step.name) if known else FALSE, live, frame, decides=False)
            after = self._value(step.value, live, frame, decides=False)
            frame.variables[step.name] = _Truth(before.cases & ~live | after.cases & live, _all_atoms([before, after]))

    def _return(self, step: FlowStep, live: Cases, frame: _Frame, nested: bool) -> None:
        if not _returns_boolean(step) and _returns_nothing(step):
            if nested and not frame.depth:
                self.quit |= live
            return
        is_access = frame.decides_access or checks_access(step.node.text)
        known = frame.variables.get(step.value.text)
        if step.value.operator == "atom" and not (is_access or frame.depth or isinstance(known, _Truth)):
            if not self._inline_helper(step.value.called, live, frame, is_result=True):
                self.effects[f"return {shape(step.value.text.partition('(')[0])}"] |= live
            return
        value = self._value(step.value, live, frame)
        self.decided_at += [(atom, step.node.start) for atom in value.atoms]
        frame.truthy |= live & value.cases
        if not frame.depth:
            self.denied |= live & ~value.cases
        if is_access and value.atoms and (step.value.operator != "atom" or _is_boolean(step.value, frame)):
            self.guards.append(Guard(step, value.atoms, Refusal.WITHHOLDS, live & ~value.cases, is_access=True))

    def _value(
        self, condition: Condition, live: Cases, frame: _Frame, usually: bool | None = None, decides: bool = True
    ) -> _Truth:
        if condition.operator == "atom":
            value = self._atom(frame.variables.get(condition.text, condition), live, frame, usually)
        elif condition.operator == "not":
            opposite = None if usually is None else not usually
            inner = self._value(condition.parts[0], live, frame, opposite, decides=False)
            value = _Truth(_ALWAYS ^ inner.cases, inner.atoms)
        else:
            parts = [self._value(part, live, frame, usually, decides=False) for part in condition.parts]
            combine, neutral = (and_, _ALWAYS) if condition.operator == "and" else (or_, 0)
            value = _Truth(reduce(combine, (part.cases for part in parts), neutral), _all_atoms(parts))
        if decides:
            self.atoms.update({atom: self._seen[atom] for atom in value.atoms})
        return value

    def _atom(self, atom: Condition | _Truth, live: Cases, frame: _Frame, usually: bool | None) -> _Truth:
        if isinstance(atom, _Truth):
            return atom
        known = len(self.atoms)
        if helper := self._inline_helper(atom.called, live, frame):
            return _Truth(helper.truthy, tuple(self.atoms)[known:])
        self._seen[atom.text] = atom
        return _Truth(self._trials.cases(atom.text, usually), (atom.text,))

    def _inline_helper(self, name: str, live: Cases, caller: _Frame, is_result: bool = False) -> _Frame | None:
        """Run a helper that only this version has, as if its steps stood here."""
        unit = self._helpers.get(name)
        if unit is None or caller.depth > 1 or self._inlined >= _MAX_HELPERS:
            return None
        self._inlined += 1
        frame = _Frame(unit, caller.depth if is_result else caller.depth + 1)
        self._run(_steps(unit), live, frame, nested=False)
        if is_result:
            caller.truthy |= frame.truthy
        return frame


def shape(code: str) -> str:
    """The code without the names of its variables."""
    bare = re.sub(r"\b(?:self|this)\.", "", code)
    return re.sub(r'("[^"]*+")|(?<![\w.])(?!in\b)[a-z_]\w*+(?![(:!])', lambda match: match[1] or "_", bare)


def _steps(unit: CodeUnit) -> tuple[FlowStep, ...]:
    tree = unit.side.tree
    return steps_of(unit.definition.node if unit.definition else tree.root, tree) if tree else ()


def _all_atoms(values: Iterable[_Truth]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(atom for value in values for atom in value.atoms))[:50]


def _refusal(branch: tuple[FlowStep, ...]) -> Refusal | None:
    if not branch or branch[-1].action not in (Action.RAISE, Action.RETURN, Action.JUMP):
        return None
    last = branch[-1]
    if last.action is Action.RAISE:
        return Refusal.FAILS
    if len(branch) > _MAX_REFUSAL_STEPS:
        return None
    texts = (step.node.text for step in branch if step.action in (Action.CALL, Action.RETURN))
    if last.action is Action.RETURN and any(map(reports_failure, texts)):
        return Refusal.FAILS
    if not all(step.action is Action.CALL and only_logs(step.name) for step in branch[:-1]):
        return None
    return Refusal.QUITS if last.action is Action.JUMP or _returns_nothing(last) else None


def _returns_nothing(step: FlowStep) -> bool:
    text = step.node.text
    values = text.removeprefix("return").removesuffix(";").split(",")
    return text.startswith("return") and all(value.strip() in _EMPTY_RESULTS for value in values)


def _returns_failure(step: FlowStep, nested: bool) -> bool:
    # At the end of a function, `return value, err` passes on whatever happened.
    text = step.node.text[:400]
    return reports_failure(text) and (nested or reports_failure(re.sub(r"\berr(?:ors?)?\b(?![.(])", "", text)))


def _returns_boolean(step: FlowStep) -> bool:
    is_constant = step.action is Action.RETURN and step.value in (TRUE, FALSE)
    return is_constant and step.node.text.rstrip(";").lower().endswith(("true", "false"))


def _is_boolean(returned: Condition, frame: _Frame) -> bool:
    """Whether a returned atom is true or false, rather than some object."""
    if returned.text.startswith(("<", "lambda")) or "{" in returned.text or "=>" in returned.text:
        return False
    pattern = r"==| in | < |\b(?:is|has|can|may|verify|check|compare)(?:_|[A-Z])|\.(?:Is|Has|Can)"
    return isinstance(frame.variables.get(returned.text), _Truth) or bool(re.search(pattern, returned.text))


def _is_negative(condition: Condition) -> bool:
    """Whether the condition holds for those who lack a right, as `not user.is_admin` does."""
    if condition.operator == "not":
        return not _is_negative(condition.parts[0])
    if condition.operator == "atom":
        return bool(re.search(r"(?i)anonymous|guest|denied|forbidden|unauth|banned", condition.text))
    about_access = [part for part in condition.parts if _mentions_access(part)] or condition.parts
    return bool(about_access) and _is_negative(about_access[0])


def _mentions_access(condition: Condition) -> bool:
    return checks_access(condition.text) or any(map(_mentions_access, condition.parts))
