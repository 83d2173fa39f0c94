"""Reduce a function's body in any language to a few kinds of step, and its conditions to boolean formulas."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import Literal, NamedTuple

from review_loop.core.languages.syntax.expressions import binding_of, call_of, unwrap
from review_loop.core.languages.syntax.tree import Node, Tree


class Condition(NamedTuple):
    """A formula over atoms (tests with no `and`, `or` or `not`), normalised so that `a != b` equals `not b == a`."""

    operator: Literal["atom", "not", "and", "or"]
    parts: tuple[Condition, ...] = ()
    text: str = ""  # For an atom, its normalised source.
    called: str = ""  # For an atom that is a call, the function's name.


TRUE = Condition("and")
FALSE = Condition("or")


class Action(Enum):
    BRANCH = auto()
    MAYBE = auto()  # A loop, a handler or a case: steps that may not run. The step's name says which.
    RAISE = auto()
    RETURN = auto()
    JUMP = auto()
    ASSIGN = auto()
    CALL = auto()


class FlowStep(NamedTuple):
    action: Action
    node: Node
    value: Condition = FALSE  # What is tested, returned, assigned or called.
    name: str = ""  # What is assigned to, or the callee.
    then: tuple[FlowStep, ...] = ()
    otherwise: tuple[FlowStep, ...] = ()


_NEVER_RETURN = frozenset({"panic", "bail", "unreachable", "abort", "exit", "Exit", "Fatal", "Fatalf", "Fatalln"})
_EXIT_MODULES = ("", "os", "sys", "process", "System", "log", "flask", "anyhow", "std.process")
_FALSY = ("None", "null", "nil", "undefined", "False", "false")
_CONNECTIVES: dict[str, Literal["and", "or"]] = {"and": "and", "&&": "and", "or": "or", "||": "or"}
_OPPOSITES = {"!=": "==", "!==": "==", "is not": "==", "not in": "in", ">=": "<", "<=": ">"}
_MAX_ATOM_LENGTH = 400


def steps_of(function: Node, tree: Tree) -> tuple[FlowStep, ...]:
    """The steps of a function, or of the root. Functions inside it are left out."""
    if function is tree.root:
        return tuple(_steps(function))
    body, is_result = tree.language.body_of(function), tree.language.returns_last_expression
    return tuple(_steps(body, is_result or body.kind not in tree.grammar.blocks)) if body else ()


def never_returns(callee: str) -> bool:
    module, _, name = callee.rpartition(".")
    return name in _NEVER_RETURN and module in _EXIT_MODULES


def _steps(node: Node, is_result: bool = False) -> Iterator[FlowStep]:
    """`is_result` says that the node's value is what the function returns."""
    is_result = is_result and not (node.kind == "expression_statement" and node.text.endswith(";"))
    node = unwrap(node)
    kind, grammar = node.kind, node.grammar
    callee = call_of(node).callee if kind in grammar.calls else ""
    if kind in grammar.blocks:
        yield from _sequence(node.children, is_result)
    elif kind in grammar.branches:
        yield from _branch(node, node.fields("alternative"), is_result)
    elif kind in grammar.loops and (body := node.field("body")):
        yield FlowStep(Action.MAYBE, node, name="loop", then=tuple(_steps(body)))
    elif kind in grammar.cases:
        label = node.text[:80].partition("\n")[0]
        yield FlowStep(Action.MAYBE, node, name=label, then=tuple(_sequence(node.children, is_result)))
    elif kind in grammar.asserts and (children := node.children):
        yield FlowStep(Action.BRANCH, node, _negate(_condition(children[0])), then=(FlowStep(Action.RAISE, node),))
    elif kind in grammar.raises or never_returns(callee):
        yield FlowStep(Action.RAISE, node)
    elif kind in grammar.jumps:
        yield FlowStep(Action.JUMP, node)
    elif kind in grammar.returns:
        yield FlowStep(Action.RETURN, node, _condition(values[0]) if (values := node.children) else FALSE)
    elif kind in grammar.bindings:
        yield from _assignment(node)
    elif is_result and kind not in grammar.functions:
        yield FlowStep(Action.RETURN, node, _condition(node))
    elif kind in grammar.calls:
        yield FlowStep(Action.CALL, node, _condition(node), name=callee)


def _sequence(nodes: list[Node], is_result: bool) -> Iterator[FlowStep]:
    for node in nodes:
        yield from _steps(node, is_result and node is nodes[-1])


def _branch(node: Node, alternatives: list[Node], is_result: bool) -> Iterator[FlowStep]:
    if initializer := node.field("initializer"):
        yield from _steps(initializer)
    test, body = node.field("condition"), node.field("consequence", "body")
    if test is None or body is None:
        return
    if alternatives and alternatives[0].kind in node.grammar.else_ifs:
        first, *rest = alternatives  # Some grammars list the rest here, and others nest it in the first.
        otherwise = tuple(_branch(first, rest or first.fields("alternative"), is_result))
    else:
        otherwise = tuple(step for alternative in alternatives for step in _steps(alternative, is_result))
    yield FlowStep(Action.BRANCH, node, _condition(test), then=tuple(_steps(body, is_result)), otherwise=otherwise)


def _assignment(node: Node) -> Iterator[FlowStep]:
    binding = binding_of(node)
    if binding is None or binding.value.kind in node.grammar.functions:
        return
    value = _condition(binding.value)
    if fallback := node.field("alternative"):  # As in Rust's `let ... else`.
        yield FlowStep(Action.BRANCH, node, _negate(value), then=tuple(_steps(fallback)))
    # With several results, keep the last, which is the one tested after Go's `file, err := ...`.
    yield FlowStep(Action.ASSIGN, node, value, name=binding.name.rpartition(",")[2].strip())


def _negate(condition: Condition) -> Condition:
    return Condition("not", (condition,))


def _condition(node: Node) -> Condition:
    node = unwrap(node)
    kind, grammar = node.kind, node.grammar
    if kind in grammar.unary_operations and node.text.startswith(("!", "not")):
        return _negate(_condition(node.children[0]))
    if kind in grammar.ternaries and len(parts := node.language.ternary_parts(node)) == 3:
        if not any(part.kind in (kind, "parenthesized_expression") for part in parts):  # Each level doubles the size.
            test, if_true, if_false = map(_condition, parts)
            return Condition("or", (Condition("and", (test, if_true)), Condition("and", (_negate(test), if_false))))
    elif kind in grammar.operations and len(sides := node.children) == 2:
        operator = node.text_of("operator", "operators")
        if operator in _CONNECTIVES:
            return Condition(_CONNECTIVES[operator], tuple(map(_condition, sides)))
        if operator in (*_OPPOSITES, *_OPPOSITES.values(), "===", "is"):
            return _comparison(sides[0], operator, sides[1])
    elif kind in grammar.calls:
        return _call_condition(node)
    text = _normalised_text(node)
    if text in ("True", "true", "1"):
        return TRUE
    return FALSE if text in (*_FALSY, "0") else Condition("atom", text=text)


def _call_condition(node: Node) -> Condition:
    call = call_of(node)
    arguments = call.arguments
    receiver = (node.field("function") or node).field("object", "value")
    if len(arguments) == 1:
        if call.callee in ("bool", "Boolean"):
            return _condition(arguments[0])
        if call.callee in ("any", "all") and arguments[0].kind in node.grammar.collections:
            return Condition("or" if call.callee == "any" else "and", tuple(map(_condition, arguments[0].children)))
        if receiver and call.name == "equals":
            return _comparison(receiver, "==", arguments[0])
        if receiver and call.name == "includes":
            return _comparison(arguments[0], "in", receiver)
    if receiver and call.name in ("is_some", "is_ok", "is_none", "is_err"):
        present = _condition(receiver)
        return present if call.name in ("is_some", "is_ok") else _negate(present)
    return Condition("atom", text=_normalised_text(node), called=call.name)


def _comparison(left: Node, operator: str, right: Node) -> Condition:
    if operator in _OPPOSITES:
        return _negate(_comparison(left, _OPPOSITES[operator], right))
    if operator == "in" and right.kind in right.grammar.collections:
        members = (sorted((_normalised_text(left), _normalised_text(member))) for member in right.children)
        return Condition("or", tuple(Condition("atom", text=" == ".join(sides)) for sides in members))
    first, second = _normalised_text(left), _normalised_text(right)
    if operator == ">":
        return Condition("atom", text=f"{second} < {first}")
    if operator in ("<", "in"):
        return Condition("atom", text=f"{first} {operator} {second}")
    for subject, other in ((left, second), (right, first)):
        if other in _FALSY:
            return _negate(_condition(subject))
        if other in ("True", "true"):
            return _condition(subject)
    return Condition("atom", text=" == ".join(sorted((first, second))))


def _normalised_text(node: Node) -> str:
    flat = " ".join(unwrap(node).text[: 4 * _MAX_ATOM_LENGTH].split()).replace("'", '"')
    return re.sub(r"(?<=[(\[{.]) |,? (?=[)\]}])| (?=\.)", "", flat)[:_MAX_ATOM_LENGTH]
