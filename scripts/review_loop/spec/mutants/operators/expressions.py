"""Mutations of an operator, a condition or a constant."""

import re
from collections.abc import Iterator

from review_loop.core.languages.syntax.mutation import STRING_MARK, Mutation, MutationKind, is_string, replacing
from review_loop.core.languages.syntax.tree import Node, Tree
from review_loop.core.languages.table import LANGUAGES
from review_loop.spec.mutants.operators.exempt import callee


def _both_ways(pairs: str) -> dict[str, str]:
    listed = [pair.strip().split(" : ") for pair in pairs.split(",") if pair]
    return {one: other for first, second in listed for one, other in ((first, second), (second, first))}


_BOUNDARIES = _both_ways("< : <=, > : >=")
_NEGATIONS = _both_ways("== : !=, === : !==, in : not in, is : is not")
_SWAPS = _both_ways("+ : -, * : /, += : -=, *= : /=, and : or, && : ||, & : |, << : >>, &= : |=, ++ : --") | {
    "//": "*", "%": "/", "**": "*", "^": "&", "??": "&&", "//=": "*=", "%=": "/=", "<<=": ">>=", ">>=": "<<=",
}  # fmt: skip
# Libraries borrow names from each other, so every language's pairs are tried in all of them.
_OPPOSITE_CALLS = _both_ways(",".join(["min : max, floor : ceil", *(each.opposite_calls for each in LANGUAGES)]))
_NEUTRAL_OPERANDS = {"+": "0", "-": "0", "<<": "0", ">>": "0", "*": "1", "/": "1", "**": "1", "//": "1"}
_RETURNS_TEXT = re.compile(r"(?i)(?:str|string|sprintf?|itoa|join|format|repeat|quote|to_owned|trim\w*)$")
_BOOLEANS = _both_ways("true : false, True : False, TRUE : FALSE")
_NUMBER = re.compile(
    r"(0[xX])([\da-fA-F_]+)(.*)|(0[bB])([01_]+)(.*)|(0[oO]|0(?=[0_]*[1-7][0-7_]*(?![\d.eEjJ])))([0-7_]+)(.*)|()([\d_]*)(.*)"
)
_BASES = {"0x": (16, "x"), "0b": (2, "b"), "0o": (8, "o"), "0": (8, "o"), "": (10, "d")}
_MAX_DIGITS = 100


def operator_mutations(node: Node, tree: Tree) -> Iterator[Mutation]:
    grammar = tree.grammar
    if node.kind in grammar.updates and (step := node.child("++", "--")):
        yield replacing(step, MutationKind.OPERATOR, _SWAPS[step.kind])
    elif _is_binary(node):
        for token in node.fields("operators") or node.fields("operator"):
            yield from _binary_mutations(node, token, tree)
    elif node.kind in grammar.unary_operations:
        yield from _unary_mutations(node)
    elif node.kind in grammar.calls and (function := node.field("function", "name")):
        name = re.split(r"\W", function.text)[-1]
        opposite = _OPPOSITE_CALLS.get(name)
        # In a compiled language, swap a bare `min` only if the file also calls `max`, which may not exist otherwise.
        if opposite and (not tree.language.is_compiled or name != callee(node) or f"{opposite}(" in tree.text):
            yield Mutation(MutationKind.OPERATOR, function.stop - len(name), function.stop, opposite)


def _is_binary(node: Node) -> bool:
    return node.kind in (*node.grammar.operations, *node.grammar.assignments, *node.grammar.updates)


def _binary_mutations(node: Node, token: Node, tree: Tree) -> Iterator[Mutation]:
    operator = " ".join(token.text.split())
    if operator in _BOUNDARIES:
        yield replacing(token, MutationKind.BOUNDARY, _BOUNDARIES[operator])
    elif operator in _NEGATIONS and (operator not in ("in", "is") or tree.language.not_operator == "not "):
        yield replacing(token, MutationKind.NEGATION, _NEGATIONS[operator])
    elif operator in _SWAPS and _can_swap(node, operator, tree):
        space = " " if tree.text[token.stop] in "+-*/&" else ""  # Or `a+-b` would become `a--b`.
        yield replacing(token, MutationKind.OPERATOR, _SWAPS[operator] + space)


def _can_swap(node: Node, operator: str, tree: Tree) -> bool:
    sides = node.children
    if _NEUTRAL_OPERANDS.get(operator.removesuffix("=")) == sides[-1].text:
        return False
    if operator == "??":  # JavaScript cannot mix `??` with `&&` without parentheses.
        return all(each is None or each.text_of("operator") != "??" for each in (node.parent, *sides))
    if operator in ("&&", "||"):
        return not tree.language.binds_a_name(node)
    if operator == "|":  # `X | None` is a type union, not a bitwise or.
        return all(side.kind not in tree.grammar.nulls for side in sides)
    return operator not in ("+", "+=", "%", "*") or not _is_text(node, tree)


def _is_text(node: Node, tree: Tree) -> bool:
    """Guess from literals, well-known functions and declarations whether this is a string, where `-` is invalid."""
    node, grammar = _without_parentheses(node), tree.grammar
    if _is_binary(node) or node.kind in ("expression_list", "reference_expression"):
        return any(_is_text(side, tree) for side in node.children)
    if node.kind in grammar.calls:
        return bool(_RETURNS_TEXT.search(callee(node)))
    if tree.language.is_compiled and node.kind not in grammar.numbers and (name := re.search(r"\w+$", node.text)):
        declared = rf'\b{name[0]}(?:(?:, \w+)* +string\b|: &?(?:String|str)\b| :?= (?:"|String::))|\bString {name[0]}\b'
        return bool(re.search(declared, tree.text))
    return is_string(node)


def _unary_mutations(node: Node) -> Iterator[Mutation]:
    sign, operand = node.child("not", "!", "-"), node.children[-1]
    if sign is None or node.language.binds_a_name(node):
        return
    if sign.kind != "-":
        is_doubled = any(each and each.kind == node.kind and each.child("!") for each in (node.parent, operand))
        if not is_doubled:
            yield Mutation(MutationKind.NEGATION, sign.begin, operand.begin, "")
    elif operand.kind not in node.grammar.numbers:
        yield Mutation(MutationKind.OPERATOR, sign.begin, operand.begin, "")


def condition_mutations(node: Node) -> Iterator[Mutation]:
    language, grammar = node.language, node.grammar
    found = node.field("condition") if node.kind in (*grammar.branches, *grammar.else_ifs) else None
    if node.kind in grammar.ternaries:
        found = language.ternary_parts(node)[0]
    elif node.kind in grammar.filters:
        found = node.children[0]
    condition = found and _without_parentheses(found)
    if condition is None or condition.kind in grammar.booleans or language.binds_a_name(condition):
        return
    yield replacing(condition, MutationKind.GUARD, language.constant_condition(condition, node.kind in grammar.filters))
    operator = " ".join(condition.text_of("operators", "operator").split())
    is_negated = condition.kind in grammar.unary_operations and condition.child("not", "!")
    if node.kind in grammar.ternaries:
        yield replacing(condition, MutationKind.GUARD, language.constant_condition(condition, True))
    elif operator not in _NEGATIONS and not is_negated:  # `operator_mutations` negates those.
        yield replacing(condition, MutationKind.NEGATION, f"{language.not_operator}({condition.text})")


def _without_parentheses(node: Node) -> Node:
    while node.kind in node.grammar.parentheses and len(inner := node.children) == 1:
        node = inner[0]
    return node


def literal_mutations(node: Node) -> Iterator[Mutation]:
    grammar = node.grammar
    if node.kind in grammar.strings:
        opening = re.match(r"""\w*#*(?:\"\"\"(?!$)|'''|["'`])""", node.text)
        if opening and node.language.can_change_string(node):
            yield Mutation(MutationKind.CONSTANT, node.begin + opening.end(), node.begin + opening.end(), STRING_MARK)
    elif node.kind not in (*grammar.booleans, *grammar.numbers, *grammar.characters) or _must_keep(node):
        return
    elif node.kind in grammar.booleans:
        yield replacing(node, MutationKind.CONSTANT, _BOOLEANS.get(node.text, node.text))
    elif node.kind in grammar.characters:
        yield replacing(node, MutationKind.CONSTANT, re.sub("'.*'", "'Y'" if "X" in node.text else "'X'", node.text))
    elif len(node.text) < _MAX_DIGITS:
        yield replacing(node, MutationKind.CONSTANT, _next_number(node.text))


def _next_number(text: str) -> str:
    """Add one, in the same notation. A maximum such as 255 has one subtracted instead, so that it fits its type."""
    found = _NUMBER.fullmatch(text)
    assert found
    prefix, digits, rest = (group for group in found.groups() if group is not None)
    base, letter = _BASES[prefix.lower()]
    value = int(digits.replace("_", "") or "0", base)
    is_largest = value >= 127 and value & (value + 1) == 0
    separator = "_" if digits.endswith("_") and rest[:1].isalpha() else ""
    return f"{prefix}{value - 1 if is_largest else value + 1:{letter}}{separator}{rest}"


def _must_keep(literal: Node) -> bool:
    operand = literal
    for outer in literal.ancestors():
        if outer.kind not in ("parenthesized_expression", "expression_list", "literal_element", "unary_expression"):
            return literal.language.must_keep_literal(literal, operand, outer)
        operand = outer
    return False
