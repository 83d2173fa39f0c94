"""Plants that change a constant, in code or in a table of data."""

import re
from collections.abc import Iterator

from review_loop.syntax.languages import Language
from review_loop.syntax.planting.site import (
    BOOLEANS,
    COMPILED,
    NUMBERS,
    STRINGS,
    Kind,
    Site,
    ancestors,
    fills,
    replacing,
)
from review_loop.syntax.tree import Node, Tree

MARK = "XX"
_FLIPPED = {"true": "false", "false": "true", "True": "False", "False": "True"}
_CHARACTERS = ("rune_literal", "character_literal", "char_literal")
_NUMBER = re.compile(
    r"(0[xX])([\da-fA-F_]+)(.*)|(0[bB])([01_]+)(.*)|(0[oO]|0(?=[0_]*[1-7][0-7_]*(?![\d.eEjJ])))([0-7_]+)(.*)|()([\d_]*)(.*)"
)
_BASES = {"0x": (16, "x"), "0b": (2, "b"), "0o": (8, "o"), "0": (8, "o"), "": (10, "d")}
_LONGEST_NUMBER = 100


def literal_sites(node: Node, tree: Tree) -> Iterator[Site]:
    if node.kind in STRINGS:
        if opening := _opening(node):
            yield Site(Kind.CONSTANT, node.begin + opening, node.begin + opening, MARK)
    elif node.kind not in (*BOOLEANS, *NUMBERS, *_CHARACTERS) or _must_stay(node, tree):
        return
    elif node.kind in BOOLEANS:
        yield replacing(node, Kind.CONSTANT, _FLIPPED[node.text])
    elif node.kind in _CHARACTERS:
        yield replacing(node, Kind.CONSTANT, re.sub("'.*'", "'Y'" if "X" in node.text else "'X'", node.text))
    elif len(node.text) < _LONGEST_NUMBER:
        yield replacing(node, Kind.CONSTANT, _next_number(node.text))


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
