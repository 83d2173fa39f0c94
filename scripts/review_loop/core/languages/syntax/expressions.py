"""Calls, bindings and string values, in one shape for every language."""

import re
from typing import NamedTuple

from review_loop.core.languages.syntax.tree import Node, Tree

UNKNOWN = "\N{OBJECT REPLACEMENT CHARACTER}"  # Stands for a part of a string that is only known at run time.

_WRAPPERS = frozenset({
    "parenthesized_expression", "await", "await_expression", "try_expression", "reference_expression",
    "expression_statement", "expression_list", "literal_element", "non_null_expression",
})  # fmt: skip
_LONGEST_CALLEE = 200


class CallExpression(NamedTuple):
    node: Node
    callee: str  # `os.path.join`, without spaces; `::` and `?.` read as dots.
    name: str  # `join`
    bracketed: Node | None

    @property
    def arguments(self) -> list[Node]:
        if self.bracketed is None:
            return []
        return [self.bracketed] if self.bracketed.kind == "template_string" else self.bracketed.children

    @property
    def start(self) -> int:
        """In a chain of calls, the line of this link."""
        return (self.bracketed or self.node).start

    @property
    def end(self) -> int:
        return self.node.end


class Binding(NamedTuple):
    """An assignment, a keyword argument, or a field of a literal."""

    node: Node
    name: str
    value: Node


def unwrap(node: Node) -> Node:
    """The expression inside parentheses, `await` and the like."""
    while node.kind in _WRAPPERS and len(children := node.children) == 1:
        node = children[0]
    return node


def call_of(node: Node) -> CallExpression:
    callee = node.text_of("function", "macro", "constructor", "type")
    if node.kind == "method_invocation":
        callee = f"{node.text_of('object')}.{node.text_of('name')}".lstrip(".")
    callee = "".join(callee[-4 * _LONGEST_CALLEE :].split())[-_LONGEST_CALLEE:].replace("::", ".").replace("?.", ".")
    if callee.endswith(">"):
        callee = re.sub(r"\.?<[^()]*>$", "", callee)
    return CallExpression(node, callee, callee.rpartition(".")[2], node.field("arguments") or node.child("token_tree"))


def binding_of(node: Node, tree: Tree) -> Binding | None:
    name, value = tree.grammar.bindings[node.kind]
    bound = node.field(value)
    return Binding(node, node.text_of(name).strip("'\""), unwrap(bound)) if bound else None


def string_value(node: Node, tree: Tree) -> str | None:
    """The text that an expression builds from literals, with `UNKNOWN` for the rest. None if it has no literal."""
    node = unwrap(node)
    if node.kind in tree.grammar.strings:
        return _literal_value(node)
    if node.kind == "concatenated_string" or (node.kind in tree.grammar.operations and node.text_of("operator") == "+"):
        parts = [string_value(part, tree) for part in node.children]
        return "".join(UNKNOWN if part is None else part for part in parts) if any(parts) else None
    if node.kind in tree.grammar.operations and node.text_of("operator") == "%":
        return string_value(node.children[0], tree)
    if node.kind in tree.grammar.calls:
        call = call_of(node)
        function = node.field("function")
        receiver = (function and function.field("object", "value")) or node.field("object")
        if receiver and receiver.kind in tree.grammar.strings:
            return _literal_value(receiver)
        if call.name.lower() in ("text", "sql", "ddl", "raw", "format", "sprintf", "dedent") and call.arguments:
            return string_value(call.arguments[0], tree)
    return None


def _literal_value(node: Node) -> str:
    def piece(part: Node) -> str:
        if part.kind in ("interpolation", "template_substitution"):
            return UNKNOWN
        return "" if part.kind in ("string_start", "string_end") else part.text

    escapes = {"n": "\n", "t": " ", "r": " "}
    return re.sub(r"\\(.)", lambda escape: escapes.get(escape[1], escape[1]), "".join(map(piece, node.children)))
