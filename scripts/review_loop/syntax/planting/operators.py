"""Plants that change an operator, or a function for its opposite."""

import re
from collections.abc import Iterator

from review_loop.syntax.languages import Language
from review_loop.syntax.planting.site import (
    CALLS,
    COMPILED,
    NUMBERS,
    STRINGS,
    Kind,
    Site,
    callee,
    replacing,
    unwrapped,
)
from review_loop.syntax.tree import Node, Tree


def _both_ways(pairs: str) -> dict[str, str]:
    listed = [pair.strip().split(" : ") for pair in pairs.split(",")]
    return {one: other for first, second in listed for one, other in ((first, second), (second, first))}


_BOUNDARIES = _both_ways("< : <=, > : >=")
NEGATIONS = _both_ways("== : !=, === : !==, in : not in, is : is not")
_OTHERS = _both_ways("+ : -, * : /, += : -=, *= : /=, and : or, && : ||, & : |, << : >>, &= : |=, ++ : --") | {
    "//": "*", "%": "/", "**": "*", "^": "&", "??": "&&", "//=": "*=", "%=": "/=", "<<=": ">>=", ">>=": "<<=",
}  # fmt: skip
_OPPOSITES = _both_ways(
    "min : max, Min : Max, any : all, some : every, anyMatch : allMatch, floor : ceil, Floor : Ceil, lower : upper,"
    "toLowerCase : toUpperCase, ToLower : ToUpper, to_lowercase : to_uppercase, lstrip : rstrip, trimStart : trimEnd,"
    "startswith : endswith, startsWith : endsWith, starts_with : ends_with, HasPrefix : HasSuffix, is_ok : is_err,"
    "TrimPrefix : TrimSuffix, is_some : is_none, partition : rpartition, indexOf : lastIndexOf"
)
_BINARY = (
    "binary_operator", "boolean_operator", "comparison_operator", "augmented_assignment", "binary_expression",
    "augmented_assignment_expression", "assignment_statement", "assignment_expression", "compound_assignment_expr",
)  # fmt: skip
_STEPS = ("update_expression", "inc_statement", "dec_statement")
_NEUTRAL = {"+": "0", "-": "0", "<<": "0", ">>": "0", "*": "1", "/": "1", "**": "1", "//": "1"}
_GIVES_TEXT = re.compile(r"(?i)(?:str|string|sprintf?|itoa|join|format|repeat|quote|to_owned|trim\w*)$")


def operator_sites(node: Node, tree: Tree) -> Iterator[Site]:
    if node.kind in _BINARY:
        for token in node.fields("operators") or node.fields("operator"):
            yield from _binary(node, token, tree)
    elif node.kind in _STEPS and (step := node.child("++", "--")):
        yield replacing(step, Kind.OPERATOR, _OTHERS[step.kind])
    elif node.kind in ("not_operator", "unary_operator", "unary_expression"):
        yield from _unary(node)
    elif node.kind == "range_expression" and len(node.children) == 2 and (dots := node.child("..", "..=")):
        yield replacing(dots, Kind.BOUNDARY, ".." if dots.kind == "..=" else "..=")
    elif node.kind in CALLS and (named := node.field("function", "name")):
        name = re.split(r"\W", named.text)[-1]
        # In a compiled language, a project's own `min` need not have a `max`.
        is_known = tree.language not in COMPILED or name != callee(node) or _OPPOSITES.get(name, "") + "(" in tree.text
        if name in _OPPOSITES and is_known:
            yield Site(Kind.OPERATOR, named.stop - len(name), named.stop, _OPPOSITES[name])


def _binary(node: Node, token: Node, tree: Tree) -> Iterator[Site]:
    operator = " ".join(token.text.split())
    if operator in _BOUNDARIES:
        yield replacing(token, Kind.BOUNDARY, _BOUNDARIES[operator])
    elif operator in NEGATIONS and (operator != "in" or tree.language is Language.PYTHON):
        yield replacing(token, Kind.NEGATION, NEGATIONS[operator])
    elif operator in _OTHERS and _can_swap(node, operator, tree):
        touches_a_sign = tree.text[token.stop] in "+-*/&"
        yield replacing(token, Kind.OPERATOR, _OTHERS[operator] + " " * touches_a_sign)


def _can_swap(node: Node, operator: str, tree: Tree) -> bool:
    sides = node.children
    if _NEUTRAL.get(operator.removesuffix("=")) == sides[-1].text:
        return False
    if operator == "??":  # It cannot be mixed with && without brackets.
        return all(each is None or each.text_of("operator") != "??" for each in (node.parent, *sides))
    if operator in ("&&", "||"):
        return not binds_a_name(node)
    if operator == "|":
        return all(side.kind != "none" for side in sides)
    return operator not in ("+", "+=", "%", "*") or not _is_text(node, tree)


def _is_text(node: Node, tree: Tree) -> bool:
    """A guess, from literals, well-known functions and declarations. Text cannot be subtracted."""
    node = unwrapped(node)
    if node.kind in _BINARY or node.kind in ("expression_list", "reference_expression"):
        return any(_is_text(side, tree) for side in node.children)
    if node.kind in CALLS:
        return bool(_GIVES_TEXT.search(callee(node)))
    if tree.language in COMPILED and node.kind not in NUMBERS and (name := re.search(r"\w+$", node.text)):
        declared = rf'\b{name[0]}(?:(?:, \w+)* +string\b|: &?(?:String|str)\b| :?= (?:"|String::))|\bString {name[0]}\b'
        return bool(re.search(declared, tree.text))
    return node.kind in STRINGS


def _unary(node: Node) -> Iterator[Site]:
    sign, operand = node.child("not", "!", "-"), node.children[-1]
    if sign is None or binds_a_name(node):
        return
    parent = node.parent
    if sign.kind != "-":
        is_doubled = any(each and each.kind == node.kind and each.child("!") for each in (parent, operand))
        if not is_doubled:
            yield Site(Kind.NEGATION, sign.begin, operand.begin, "")
    elif operand.kind not in NUMBERS:
        yield Site(Kind.OPERATOR, sign.begin, operand.begin, "")


def binds_a_name(condition: Node) -> bool:
    """Rust's `if let` and Java's `instanceof Shape shape` only build one way round."""
    return condition.kind in ("let_condition", "let_chain") or bool(
        re.search(r"\binstanceof (?:final )?[\w.<>?\[\]]+ \w", condition.text)
    )
