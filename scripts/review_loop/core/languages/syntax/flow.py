"""Conditions as and, or and not over atoms, spelt so that `a != b` and `not b == a` come out the same.

A function's body as a few kinds of step, the same in every language.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import Literal, NamedTuple

from review_loop.core.languages.syntax.expressions import binding_of, call_of, unwrap
from review_loop.core.languages.syntax.tree import Node, Tree
from review_loop.core.languages.table import Language


class Condition(NamedTuple):
    operator: Literal["atom", "not", "and", "or"]
    parts: tuple[Condition, ...] = ()
    text: str = ""  # Of an atom.
    called: str = ""  # For an atom that is a call, the function's name.


TRUE = Condition("and")
FALSE = Condition("or")

_NOTHING = ("None", "null", "nil", "undefined", "False", "false")
_CONNECTIVES: dict[str, Literal["and", "or"]] = {"and": "and", "&&": "and", "or": "or", "||": "or"}
_OPPOSITES = {"!=": "==", "!==": "==", "is not": "==", "not in": "in", ">=": "<", "<=": ">"}
_COLLECTIONS = ("tuple", "list", "set", "array")
_LONGEST_ATOM = 400


def negate(condition: Condition) -> Condition:
    return Condition("not", (condition,))


def condition_of(node: Node, tree: Tree) -> Condition:
    node = unwrap(node)
    kind = node.kind
    if kind == "not_operator" or (kind == "unary_expression" and node.text.startswith("!")):
        return negate(condition_of(node.children[0], tree))
    if kind in ("conditional_expression", "ternary_expression") and len(parts := node.children) == 3:
        test, chosen, other = (condition_of(part, tree) for part in parts)
        if kind == "conditional_expression":
            test, chosen = chosen, test
        if not any(part.kind in (kind, "parenthesized_expression") for part in parts):  # Each level doubles the test.
            return Condition("or", (Condition("and", (test, chosen)), Condition("and", (negate(test), other))))
    if kind in tree.grammar.operations and len(sides := node.children) == 2:
        operator = node.text_of("operator", "operators")
        if operator in _CONNECTIVES:
            return Condition(_CONNECTIVES[operator], tuple(condition_of(side, tree) for side in sides))
        if operator in (*_OPPOSITES, *_OPPOSITES.values(), "===", "is"):
            return _comparison(sides[0], operator, sides[1], tree)
    if kind in tree.grammar.calls:
        return _call(node, tree)
    text = _spelling(node)
    if text in ("True", "true", "1"):
        return TRUE
    return FALSE if text in (*_NOTHING, "0") else Condition("atom", text=text)


def _call(node: Node, tree: Tree) -> Condition:
    call = call_of(node)
    arguments = call.arguments
    receiver = (node.field("function") or node).field("object", "value")
    if len(arguments) == 1:
        if call.callee in ("bool", "Boolean"):
            return condition_of(arguments[0], tree)
        if call.callee in ("any", "all") and arguments[0].kind in _COLLECTIONS:
            parts = tuple(condition_of(part, tree) for part in arguments[0].children)
            return Condition("or" if call.callee == "any" else "and", parts)
        if receiver and call.name == "equals":
            return _comparison(receiver, "==", arguments[0], tree)
        if receiver and call.name == "includes":
            return _comparison(arguments[0], "in", receiver, tree)
    if receiver and call.name in ("is_some", "is_ok", "is_none", "is_err"):
        present = condition_of(receiver, tree)
        return present if call.name in ("is_some", "is_ok") else negate(present)
    return Condition("atom", text=_spelling(node), called=call.name)


def _comparison(left: Node, operator: str, right: Node, tree: Tree) -> Condition:
    if operator in _OPPOSITES:
        return negate(_comparison(left, _OPPOSITES[operator], right, tree))
    if operator == "in" and right.kind in _COLLECTIONS:
        members = (sorted((_spelling(left), _spelling(member))) for member in right.children)
        return Condition("or", tuple(Condition("atom", text=" == ".join(sides)) for sides in members))
    first, second = _spelling(left), _spelling(right)
    if operator == ">":
        return Condition("atom", text=f"{second} < {first}")
    if operator in ("<", "in"):
        return Condition("atom", text=f"{first} {operator} {second}")
    for subject, other in ((left, second), (right, first)):
        if other in _NOTHING:
            return negate(condition_of(subject, tree))
        if other in ("True", "true"):
            return condition_of(subject, tree)
    return Condition("atom", text=" == ".join(sorted((first, second))))


def _spelling(node: Node) -> str:
    flat = " ".join(unwrap(node).text[: 4 * _LONGEST_ATOM].split()).replace("'", '"')
    return re.sub(r"(?<=[(\[{.]) |,? (?=[)\]}])| (?=\.)", "", flat)[:_LONGEST_ATOM]


class Action(Enum):
    BRANCH = auto()
    MAYBE = auto()  # A loop, a handler or a case: steps that may not run. Its name says which.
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


def steps_of(function: Node, tree: Tree) -> tuple[FlowStep, ...]:
    """The steps of a function, or of the root. Functions inside it are left out."""
    if function is tree.root:
        return tuple(_steps(function, tree))
    body = function.field("body")
    if body is None:
        return ()
    return tuple(_steps(body, tree, tree.language is Language.RUST or body.kind not in tree.grammar.blocks))


def _steps(node: Node, tree: Tree, is_result: bool = False) -> Iterator[FlowStep]:
    """`is_result` says that the node's value is the function's, as a Rust block's last expression is."""
    grammar = tree.grammar
    is_result = is_result and not (node.kind == "expression_statement" and node.text.endswith(";"))
    node = unwrap(node)
    kind = node.kind
    if kind in grammar.blocks:
        children = node.children
        for child in children:
            yield from _steps(child, tree, is_result and child is children[-1])
    elif kind in grammar.branches:
        yield from _branch(node, node.fields("alternative"), tree, is_result)
    elif kind in grammar.loops and (body := node.field("body")):
        yield FlowStep(Action.MAYBE, node, name="loop", then=tuple(_steps(body, tree)))
    elif kind in grammar.cases:
        children = node.children
        inner = (step for child in children for step in _steps(child, tree, is_result and child is children[-1]))
        yield FlowStep(Action.MAYBE, node, name=node.text[:80].partition("\n")[0], then=tuple(inner))
    elif kind in grammar.asserts and (children := node.children):
        yield FlowStep(
            Action.BRANCH, node, negate(condition_of(children[0], tree)), then=(FlowStep(Action.RAISE, node),)
        )
    elif kind in grammar.raises:
        yield FlowStep(Action.RAISE, node)
    elif kind in grammar.jumps:
        yield FlowStep(Action.JUMP, node)
    elif kind in grammar.returns:
        yield FlowStep(Action.RETURN, node, condition_of(values[0], tree) if (values := node.children) else FALSE)
    elif kind in grammar.bindings:
        yield from _assignment(node, tree)
    elif kind in grammar.calls and (call := call_of(node)).name in _NEVER_RETURN and _is_global(call.callee):
        yield FlowStep(Action.RAISE, node)
    elif is_result and kind not in grammar.functions:
        yield FlowStep(Action.RETURN, node, condition_of(node, tree))
    elif kind in grammar.calls:
        yield FlowStep(Action.CALL, node, condition_of(node, tree), call_of(node).callee)


def _is_global(callee: str) -> bool:
    return callee.rpartition(".")[0] in ("", "os", "sys", "process", "System", "log", "flask", "anyhow", "std.process")


def _branch(node: Node, alternatives: list[Node], tree: Tree, is_result: bool) -> Iterator[FlowStep]:
    if initializer := node.field("initializer"):
        yield from _steps(initializer, tree)
    test, body = node.field("condition"), node.field("consequence")
    if test is None or body is None:
        return
    if alternatives and alternatives[0].kind == "elif_clause":
        otherwise = tuple(_branch(alternatives[0], alternatives[1:], tree, is_result))
    else:
        otherwise = tuple(step for alternative in alternatives for step in _steps(alternative, tree, is_result))
    then = tuple(_steps(body, tree, is_result))
    yield FlowStep(Action.BRANCH, node, condition_of(test, tree), then=then, otherwise=otherwise)


def _assignment(node: Node, tree: Tree) -> Iterator[FlowStep]:
    binding = binding_of(node, tree)
    if binding is None or binding.value.kind in tree.grammar.functions:
        return
    value = condition_of(binding.value, tree)
    if fallback := node.field("alternative"):  # Rust's `let ... else`.
        yield FlowStep(Action.BRANCH, node, negate(value), then=tuple(_steps(fallback, tree)))
    # Of several results it is the last that gets tested, as in Go's `file, err := ...`.
    yield FlowStep(Action.ASSIGN, node, value, binding.name.rpartition(",")[2].strip())
