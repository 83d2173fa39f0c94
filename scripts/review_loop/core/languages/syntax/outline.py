"""The functions and types that a file defines."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from review_loop.core.languages.syntax.expressions import binding_of, call_of, string_value
from review_loop.core.languages.syntax.tree import Node, Tree

_MAX_DECORATORS = 100


class Decorator(NamedTuple):
    node: Node  # May also be an annotation or an attribute.
    name: str  # `pytest.mark.skip`
    last_name: str  # `skip`


class Definition(NamedTuple):
    node: Node
    name: str  # A callback is named for the call it is passed to, such as `it('adds')`. It may have no name.
    qualified: str  # `Session.flush`
    parent: Definition | None
    is_function: bool
    decorators: tuple[Decorator, ...]
    passed_to: str  # For a callback, that call's callee.
    start: int  # The first line, decorators included.
    line: int  # The line with its name.
    end: int

    @property
    def is_local(self) -> bool:
        return bool(self.parent and self.parent.is_function)

    @property
    def has_test_decorator(self) -> bool:
        return any(decorator.name.lower().endswith("test") for decorator in self.decorators)

    @property
    def label(self) -> str:
        """A short name for messages, such as `Cart.total`."""
        if self.parent and (not self.name or (self.passed_to and self.is_local and not self.parent.passed_to)):
            return self.parent.label
        return self.name if self.passed_to else ".".join(dict.fromkeys(self.qualified.split(".")[-2:]))


def definitions(tree: Tree) -> list[Definition]:
    """Every definition in source order, so parents come before their children."""
    found: list[Definition] = []
    parent, has_decorators = None, bool(tree.find(tree.grammar.decorators))
    for node in tree.find([*tree.grammar.functions, *tree.grammar.types]):
        if node.stop - node.begin == len(node.kind) and node.text == node.kind:  # A keyword, such as `class`.
            continue
        while parent and not parent.node.contains(node):
            parent = parent.parent
        name, passed_to = _name_and_callee(node)
        receiver_type = re.findall(r"\w+", node.text_of("receiver").partition("[")[0])[-1:]
        owner = parent.qualified if parent else "".join(receiver_type)
        decorators = _decorators(node) if has_decorators else ()
        parent = Definition(
            node=node,
            name=name,
            qualified=f"{owner[-200:]}.{name}" if owner else name,
            parent=parent,
            is_function=node.kind in tree.grammar.functions,
            decorators=decorators,
            passed_to=passed_to,
            start=min([node.start, *(decorator.node.start for decorator in decorators)]),
            line=(node.field("name") or node).start,
            end=node.end,
        )
        found.append(parent)
    return found


def reachable_names(names: set[str], defined: Sequence[Definition]) -> set[str]:
    """These names, plus all the names that their definitions use, transitively."""
    waiting = list(defined)
    while reached := [each for each in waiting if each.name in names]:
        waiting = [each for each in waiting if each.name not in names]
        names = names.union(*(re.findall(r"\w+", each.node.text) for each in reached))
    return names


def decorator_of(node: Node) -> Decorator:
    name = found[0].replace("::", ".") if (found := re.search(r"\w[\w.:]*", node.text)) else ""
    return Decorator(node, name, last_name=name.rpartition(".")[2])


def holder_of(value: Node) -> Node | None:
    """The node that takes this value, such as an assignment or a list of arguments."""
    parent = value.parent
    return parent.parent if parent and parent.kind in ("expression_list", "literal_element") else parent


def _name_and_callee(node: Node) -> tuple[str, str]:
    grammar, own_name = node.grammar, node.language.name_of(node)
    if node.kind in grammar.extensions:
        return node.text_of("type").partition("<")[0], ""
    if own_name and not node.kind.endswith(("_expression", "_function", "_literal")):
        return own_name, ""
    holder = holder_of(node)
    if holder and holder.kind in grammar.bindings and (binding := binding_of(holder)):
        return binding.name[:100].replace(".prototype.", "."), ""
    outer = holder and holder.kind in ("arguments", "argument_list") and holder.parent
    if outer and outer.kind in grammar.calls:
        call = call_of(outer)
        title = string_value(call.arguments[0])
        return (f"{call.callee[-40:]}('{title[:120]}')" if title else own_name), call.callee
    return own_name, ""


def _decorators(node: Node) -> tuple[Decorator, ...]:
    kinds = node.grammar.decorators
    found = [child for child in (node.child("modifiers") or node).children if child.kind in kinds]
    may_precede = (*kinds, *node.grammar.comments, "export", "default")
    before = node.previous
    while before and before.kind in may_precede and len(found) < _MAX_DECORATORS:
        if before.kind in kinds:
            found.append(before)
        before = before.previous
    return tuple(map(decorator_of, found))
