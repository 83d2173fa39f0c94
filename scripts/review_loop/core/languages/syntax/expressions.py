"""Calls, bindings and string values, in one shape for every language."""

import re
from typing import NamedTuple

from review_loop.core.languages.syntax.tree import Node

UNKNOWN = "\N{OBJECT REPLACEMENT CHARACTER}"  # Stands for a part of a string that is only known at run time.

_STRING_BUILDERS = ("text", "sql", "ddl", "raw", "format", "sprintf", "dedent")
_MAX_CALLEE_LENGTH = 200


class CallExpression(NamedTuple):
    node: Node
    callee: str  # `os.path.join`, without spaces; `::` and `?.` read as dots.
    name: str  # `join`
    argument_list: Node | None  # For a tagged template, the template.

    @property
    def is_tagged_template(self) -> bool:
        return self.argument_list is not None and self.argument_list.kind in self.node.grammar.strings

    @property
    def arguments(self) -> list[Node]:
        if self.argument_list is None:
            return []
        return [self.argument_list] if self.is_tagged_template else self.argument_list.children

    @property
    def arguments_text(self) -> str:
        return self.argument_list.text if self.argument_list else ""

    @property
    def start(self) -> int:
        """The line where the arguments start, which tells apart the calls in a chain."""
        return (self.argument_list or self.node).start


class Binding(NamedTuple):
    """An assignment, a keyword argument, or a field of a literal."""

    node: Node
    name: str
    value: Node


def unwrap(node: Node) -> Node:
    """The expression inside parentheses, `await` and the like."""
    grammar = node.grammar
    wrappers = ("expression_statement", "expression_list", *grammar.parentheses, *grammar.awaits, *grammar.wrappers)
    while node.kind in wrappers and len(children := node.children) == 1:
        node = children[0]
    return node


def call_of(node: Node) -> CallExpression:
    written = node.language.callee_of(node)[-4 * _MAX_CALLEE_LENGTH :]
    callee = "".join(written.split())[-_MAX_CALLEE_LENGTH:].replace("::", ".").replace("?.", ".")
    if callee.endswith(">"):
        callee = re.sub(r"\.?<[^()]*>$", "", callee)
    return CallExpression(node, callee, callee.rpartition(".")[2], node.field("arguments") or node.child("token_tree"))


def binding_of(node: Node) -> Binding | None:
    name_field, value_field = node.grammar.bindings[node.kind]
    value = node.field(value_field)
    return Binding(node, node.text_of(name_field).strip("'\""), unwrap(value)) if value else None


def string_value(node: Node) -> str | None:
    """The text that an expression builds from literals, with `UNKNOWN` for the rest. None if it has no literal."""
    node, grammar = unwrap(node), node.grammar
    operator = node.text_of("operator") if node.kind in grammar.operations else ""
    if node.kind in grammar.strings:
        return _literal_value(node)
    if node.kind in grammar.joined_strings or operator == "+":
        parts = [string_value(part) for part in node.children]
        return "".join(UNKNOWN if part is None else part for part in parts) if any(parts) else None
    if operator == "%":
        return string_value(node.children[0])
    if node.kind in grammar.calls:
        call = call_of(node)
        receiver = (node.field("function") or node).field("object", "value")
        if receiver and receiver.kind in grammar.strings:
            return _literal_value(receiver)
        if call.name.lower() in _STRING_BUILDERS and call.arguments:
            return string_value(call.arguments[0])
    return None


def _literal_value(node: Node) -> str:
    parts = (part for part in node.children if part.kind not in ("string_start", "string_end"))
    text = "".join(UNKNOWN if part.kind in node.grammar.interpolations else part.text for part in parts)
    escapes = {"n": "\n", "t": " ", "r": " "}
    return re.sub(r"\\(.)", lambda escape: escapes.get(escape[1], escape[1]), text)
