"""The functions and types that a file defines."""

from __future__ import annotations

import re
from typing import NamedTuple

from review_loop.core.languages.syntax.expressions import binding_of, call_of, string_value
from review_loop.core.languages.syntax.tree import Node, Tree

_MOST_DECORATORS = 100


class Decorator(NamedTuple):
    """Also a Java annotation or a Rust attribute."""

    node: Node
    name: str  # `pytest.mark.skip`


class Definition(NamedTuple):
    node: Node
    name: str  # A callback is named for the call it is given to, such as `it('adds')`. It may have no name.
    qualified: str  # `Session.flush`
    parent: Definition | None
    is_function: bool
    decorators: tuple[Decorator, ...]
    given_to: str  # For a callback, that call's callee.
    start: int  # With its decorators.
    line: int  # The line with its name.

    @property
    def end(self) -> int:
        return self.node.end

    @property
    def label(self) -> str:
        """What a person would call it."""
        if self.parent and not self.name:
            return self.parent.label
        if self.given_to and self.parent and self.parent.is_function and not self.parent.given_to:
            return self.parent.label
        return self.name if self.given_to else ".".join(dict.fromkeys(self.qualified.split(".")[-2:]))


def definitions(tree: Tree) -> list[Definition]:
    """Every definition in reading order, so each comes after those around it."""
    found: list[Definition] = []
    parent = None
    for node in tree.find([*tree.grammar.functions, *tree.grammar.types]):
        if node.kind == "class" and not node.field("body"):  # The keyword has the same kind as the expression.
            continue
        while parent and not parent.node.holds(node):
            parent = parent.parent
        name, given_to = _name(node, tree)
        owner = parent.qualified if parent else _receiver(node)
        qualified = f"{owner[-200:]}.{name}" if owner else name
        is_function = node.kind in tree.grammar.functions
        decorators = _decorators(node, tree)
        start = min([node.start, *(decorator.node.start for decorator in decorators)])
        line = (node.field("name") or node).start
        parent = Definition(node, name, qualified, parent, is_function, decorators, given_to, start, line)
        found.append(parent)
    return found


def decorator_of(node: Node) -> Decorator:
    name = re.search(r"\w[\w.:]*", node.text)
    return Decorator(node, name[0].replace("::", ".") if name else "")


def _name(node: Node, tree: Tree) -> tuple[str, str]:
    if node.kind == "impl_item":
        return node.text_of("type").partition("<")[0], ""
    if not node.kind.endswith(("_expression", "_function", "_literal")) and (name := node.text_of("name")):
        return name, ""
    holder = node.parent
    if holder and holder.kind in ("expression_list", "literal_element"):
        holder = holder.parent
    if holder and holder.kind in tree.grammar.bindings and (binding := binding_of(holder, tree)):
        return binding.name[:100].replace(".prototype.", "."), ""
    outer = holder and holder.kind in ("arguments", "argument_list") and holder.parent
    if outer and outer.kind in tree.grammar.calls:
        call = call_of(outer)
        title = string_value(call.arguments[0], tree)
        return (f"{call.callee[-40:]}('{title[:120]}')" if title else node.text_of("name")), call.callee
    return node.text_of("name"), ""


def _receiver(node: Node) -> str:
    words = re.findall(r"\w+", node.text_of("receiver").partition("[")[0])
    return words[-1] if words else ""


def _decorators(node: Node, tree: Tree) -> tuple[Decorator, ...]:
    kinds = tree.grammar.decorators
    if not tree.has(kinds):
        return ()
    found = [child for child in (node.child("modifiers") or node).children if child.kind in kinds]
    before = node.previous
    while (
        before
        and before.kind in (*kinds, *tree.grammar.comments, "export", "default")
        and len(found) < _MOST_DECORATORS
    ):
        if before.kind in kinds:
            found.append(before)
        before = before.previous
    return tuple(map(decorator_of, found))
