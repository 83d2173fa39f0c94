"""A small edit to source that makes a bug."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from review_loop.core.languages.syntax.tree import Node
from review_loop.core.languages.table import Language

SCRIPTS = (Language.JAVASCRIPT, Language.TYPESCRIPT, Language.TSX)
COMPILED = (Language.GO, Language.JAVA, Language.RUST)
STRINGS = (
    "string", "template_string", "concatenated_string", "string_literal", "raw_string_literal",
    "interpreted_string_literal",
)  # fmt: skip
NUMBERS = (
    "integer", "float", "number", "int_literal", "float_literal", "integer_literal", "decimal_integer_literal",
    "hex_integer_literal", "binary_integer_literal", "decimal_floating_point_literal",
)  # fmt: skip
BOOLEANS = ("true", "false", "boolean_literal")
CALLS = ("call", "call_expression", "method_invocation", "new_expression", "object_creation_expression")
FUNCTIONS = (
    "function_definition", "lambda", "function_declaration", "function_expression", "generator_function",
    "generator_function_declaration", "arrow_function", "method_definition", "method_declaration", "func_literal",
    "constructor_declaration", "lambda_expression", "function_item", "closure_expression",
)  # fmt: skip


class MutationKind(StrEnum):
    """On one line they are tried in this order: those that tests miss most often come first."""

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
    kind: MutationKind
    begin: int  # Offsets in characters.
    stop: int
    text: str


def replacing(node: Node, kind: MutationKind, text: str) -> Mutation:
    return Mutation(kind, node.begin, node.stop, text)


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def fills(node: Node, parent: Node | None, *fields: str) -> bool:
    """Whether the node is, or lies in, this field of the parent."""
    held = parent.field(*fields) if parent else None
    return held is not None and held.holds(node)


def unwrapped(node: Node) -> Node:
    while node.kind == "parenthesized_expression" and len(inner := node.children) == 1:
        node = inner[0]
    return node


def callee(call: Node) -> str:
    """What a call names, such as `self.log.info`."""
    if call.kind == "method_invocation":
        return ".".join(filter(None, (call.text_of("object"), call.text_of("name"))))
    return "".join(call.text_of("function", "constructor", "type", "macro").split())
