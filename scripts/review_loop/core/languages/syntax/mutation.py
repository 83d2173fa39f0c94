"""The records that languages share with the mutation operators in `spec/mutants/operators`."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from review_loop.core.languages.syntax.tree import Node

STRING_MARK = "XX"  # What a mutant adds to a string.


class MutationKind(StrEnum):
    """A line's mutations are tried in this order: the kinds that tests miss most often come first."""

    BOUNDARY = "boundary"
    GUARD = "guard"
    CALL = "call"
    CONSTANT = "constant"
    OPERATOR = "operator"
    ARGUMENT = "argument"
    ASSIGNMENT = "assignment"
    RETURN = "return"
    NEGATION = "negation"


class Mutation(NamedTuple):
    """A small edit that makes a bug: `text` replaces the characters from `begin` to `stop`."""

    kind: MutationKind
    begin: int
    stop: int
    text: str


class ProbePoint(NamedTuple):
    begin: int
    stop: int | None = None  # If set, the probe wraps the expression that ends here, instead of preceding a statement.


def replacing(node: Node, kind: MutationKind, text: str) -> Mutation:
    return Mutation(kind, node.begin, node.stop, text)


def is_string(node: Node) -> bool:
    return node.kind in node.grammar.strings or node.kind in node.grammar.joined_strings


def is_literal(node: Node) -> bool:
    return is_string(node) or node.kind in (*node.grammar.booleans, *node.grammar.numbers, *node.grammar.nulls)


def result_mutations(value: Node, type_name: str) -> Iterator[Mutation]:
    """Put another value of this type in the place of a returned one. A literal is left to the other operators."""
    text = value.text if re.fullmatch(r"[\w.]+", value.text) else f"({value.text})"
    if is_literal(value):
        return
    if type_name in ("bool", "boolean"):
        yield replacing(value, MutationKind.RETURN, f"!{text}")
    elif re.fullmatch(r"u?int\d*|float\d*|[iuf](?:\d+|size)|long|double", type_name):
        yield replacing(value, MutationKind.RETURN, f"{text} + {'1.0' if type_name in ('f32', 'f64') else '1'}")
    elif empty := value.language.empty_value(type_name):
        yield replacing(value, MutationKind.RETURN, empty)
    elif type_name.lower() == "string":
        yield replacing(value, MutationKind.RETURN, f'{text} + "{STRING_MARK}"')
