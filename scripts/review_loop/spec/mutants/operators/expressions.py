"""Plants that change an operator, or a function for its opposite.

Plants that drop a guard or turn a condition round.

Plants that change a constant, in code or in a table of data.
"""

import re
from collections.abc import Iterator

from review_loop.core.languages.syntax.mutation import (
    BOOLEANS,
    CALLS,
    COMPILED,
    NUMBERS,
    STRINGS,
    Mutation,
    MutationKind,
    ancestors,
    callee,
    fills,
    replacing,
    unwrapped,
)
from review_loop.core.languages.syntax.tree import Node, Tree
from review_loop.core.languages.table import Language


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


def operator_sites(node: Node, tree: Tree) -> Iterator[Mutation]:
    if node.kind in _BINARY:
        for token in node.fields("operators") or node.fields("operator"):
            yield from _binary(node, token, tree)
    elif node.kind in _STEPS and (step := node.child("++", "--")):
        yield replacing(step, MutationKind.OPERATOR, _OTHERS[step.kind])
    elif node.kind in ("not_operator", "unary_operator", "unary_expression"):
        yield from _unary(node)
    elif node.kind == "range_expression" and len(node.children) == 2 and (dots := node.child("..", "..=")):
        yield replacing(dots, MutationKind.BOUNDARY, ".." if dots.kind == "..=" else "..=")
    elif node.kind in CALLS and (named := node.field("function", "name")):
        name = re.split(r"\W", named.text)[-1]
        # In a compiled language, a project's own `min` need not have a `max`.
        is_known = tree.language not in COMPILED or name != callee(node) or _OPPOSITES.get(name, "") + "(" in tree.text
        if name in _OPPOSITES and is_known:
            yield Mutation(MutationKind.OPERATOR, named.stop - len(name), named.stop, _OPPOSITES[name])


def _binary(node: Node, token: Node, tree: Tree) -> Iterator[Mutation]:
    operator = " ".join(token.text.split())
    if operator in _BOUNDARIES:
        yield replacing(token, MutationKind.BOUNDARY, _BOUNDARIES[operator])
    elif operator in NEGATIONS and (operator != "in" or tree.language is Language.PYTHON):
        yield replacing(token, MutationKind.NEGATION, NEGATIONS[operator])
    elif operator in _OTHERS and _can_swap(node, operator, tree):
        touches_a_sign = tree.text[token.stop] in "+-*/&"
        yield replacing(token, MutationKind.OPERATOR, _OTHERS[operator] + " " * touches_a_sign)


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


def _unary(node: Node) -> Iterator[Mutation]:
    sign, operand = node.child("not", "!", "-"), node.children[-1]
    if sign is None or binds_a_name(node):
        return
    parent = node.parent
    if sign.kind != "-":
        is_doubled = any(each and each.kind == node.kind and each.child("!") for each in (parent, operand))
        if not is_doubled:
            yield Mutation(MutationKind.NEGATION, sign.begin, operand.begin, "")
    elif operand.kind not in NUMBERS:
        yield Mutation(MutationKind.OPERATOR, sign.begin, operand.begin, "")


def binds_a_name(condition: Node) -> bool:
    """Rust's `if let` and Java's `instanceof Shape shape` only build one way round."""
    return condition.kind in ("let_condition", "let_chain") or bool(
        re.search(r"\binstanceof (?:final )?[\w.<>?\[\]]+ \w", condition.text)
    )


_BRANCHES = ("if_statement", "elif_clause", "if_expression", "ternary_expression")


def condition_sites(node: Node, tree: Tree) -> Iterator[Mutation]:
    condition = _condition_of(node)
    if condition is None or condition.kind in BOOLEANS or binds_a_name(condition):
        return
    yield replacing(condition, MutationKind.GUARD, _always(node.kind == "if_clause", condition, tree.language))
    operator = " ".join(condition.text_of("operators", "operator").split())
    if node.kind in ("conditional_expression", "ternary_expression"):
        yield replacing(condition, MutationKind.GUARD, _always(True, condition, tree.language))
    elif operator not in NEGATIONS and not _is_negated(condition):  # Those are turned round by their operator.
        sign = "not " if tree.language is Language.PYTHON else "!"
        yield replacing(condition, MutationKind.NEGATION, f"{sign}({condition.text})")


def _is_negated(condition: Node) -> bool:
    return condition.kind != "non_null_expression" and condition.child("not", "!") is not None


def _condition_of(node: Node) -> Node | None:
    if node.kind in ("conditional_expression", "if_clause"):
        return unwrapped(node.children[1 if node.kind == "conditional_expression" else 0])
    found = node.field("condition") if node.kind in _BRANCHES else None
    return found and unwrapped(found)


def _always(value: bool, condition: Node, language: Language) -> str:
    if language is Language.PYTHON:
        return f"({condition.text}) {'or' if value else 'and'} {value}" if ":=" in condition.text else str(value)
    if language is Language.JAVASCRIPT:
        return str(value).lower()
    # The condition stays, so that its variables are still used and its types still narrowed.
    return f"({condition.text}) {'|| true' if value else '&& false'}"


MARK = "XX"
_FLIPPED = {"true": "false", "false": "true", "True": "False", "False": "True"}
_CHARACTERS = ("rune_literal", "character_literal", "char_literal")
_NUMBER = re.compile(
    r"(0[xX])([\da-fA-F_]+)(.*)|(0[bB])([01_]+)(.*)|(0[oO]|0(?=[0_]*[1-7][0-7_]*(?![\d.eEjJ])))([0-7_]+)(.*)|()([\d_]*)(.*)"
)
_BASES = {"0x": (16, "x"), "0b": (2, "b"), "0o": (8, "o"), "0": (8, "o"), "": (10, "d")}
_LONGEST_NUMBER = 100


def literal_sites(node: Node, tree: Tree) -> Iterator[Mutation]:
    if node.kind in STRINGS:
        if opening := _opening(node):
            yield Mutation(MutationKind.CONSTANT, node.begin + opening, node.begin + opening, MARK)
    elif node.kind not in (*BOOLEANS, *NUMBERS, *_CHARACTERS) or _must_stay(node, tree):
        return
    elif node.kind in BOOLEANS:
        yield replacing(node, MutationKind.CONSTANT, _FLIPPED[node.text])
    elif node.kind in _CHARACTERS:
        yield replacing(node, MutationKind.CONSTANT, re.sub("'.*'", "'Y'" if "X" in node.text else "'X'", node.text))
    elif len(node.text) < _LONGEST_NUMBER:
        yield replacing(node, MutationKind.CONSTANT, _next_number(node.text))


def _opening(string: Node) -> int:
    """The length of the prefix and quotes. Zero for a string that is planted in by its parts, or not at all."""
    parent = string.parent
    is_tagged = parent is not None and parent.kind == "call_expression"
    found = re.match(r"""\w*#*(?:\"\"\"(?!$)|'''|["'`])""", string.text)
    if string.kind == "concatenated_string" or is_tagged or found is None:
        return 0
    # Java's text blocks must begin with a line end.
    return 0 if string.kind == "string_literal" and found[0] == '"""' else found.end()


def _next_number(text: str) -> str:
    """One more, in the same notation. The largest value of a type becomes one less, so that it still fits."""
    found = _NUMBER.fullmatch(text)
    assert found
    prefix, digits, rest = (group for group in found.groups() if group is not None)
    base, letter = _BASES[prefix.lower()]
    value = int(digits.replace("_", "") or "0", base)
    is_largest = value >= 127 and value & (value + 1) == 0
    kept = "_" * (digits.endswith("_") and rest[:1].isalpha())
    return f"{prefix}{value - 1 if is_largest else value + 1:{letter}}{kept}{rest}"


def _must_stay(literal: Node, tree: Tree) -> bool:
    """`while true` is an idiom, and a compiler refuses two equal cases or keys, or an array of another length."""
    inner = literal
    for outer in ancestors(literal):
        if outer.kind in ("parenthesized_expression", "expression_list", "literal_element", "unary_expression"):
            inner = outer
            continue
        if outer.kind in ("while_statement", "do_statement", "for_statement"):
            return literal.kind in BOOLEANS
        if outer.kind == "slice_expression":  # Go refuses `[1:0]`.
            return fills(inner, outer, "start") and outer.text_of("end") == literal.text
        if tree.language is Language.RUST:
            is_place = outer.kind == "field_expression" or fills(inner, outer, "length")
            return is_place or outer.kind.endswith("pattern")
        is_key = outer.kind == "keyed_element" and outer.begin == inner.begin
        return tree.language in COMPILED and (is_key or outer.kind in ("expression_case", "switch_label"))
    return False
