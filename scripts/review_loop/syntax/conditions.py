"""Conditions as and, or and not over atoms, spelt so that `a != b` and `not b == a` come out the same."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from review_loop.syntax.expressions import call_of, unwrap
from review_loop.syntax.tree import Node, Tree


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
