"""Where a file applies a check by name: validating calls, decorators, middleware and mixins."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from review_loop.routing.signals.edits import Version
from review_loop.routing.signals.vocabulary import (
    identifiers,
    names_access,
    names_check,
    only_logs,
    tests_access,
    words,
)
from review_loop.syntax.expressions import Call
from review_loop.syntax.outline import decorator_of
from review_loop.syntax.tree import Node, Tree

_GATE_NAMES = frozenset({"auth", "authn", "authz", "protect", "protected", "jwt", "roles", "basic auth", "bearer auth"})
_MOUNTS = frozenset(
    {
        "use",
        "Use",
        "With",
        "layer",
        "route_layer",
        "from_fn",
        "from_fn_with_state",
        "wrap",
        "add_middleware",
        "Depends",
        "Security",
    }
)
_GATE_LISTS = (
    "permission_classes", "authentication_classes", "middleware", "middlewares", "decorators", "dependencies",
    "prehandler", "onrequest",
)  # fmt: skip
_NOT_GATES = frozenset(
    {"exempt", "error", "exception", "denied", "forbidden", "unauthorized", "handler", "set", "add", "new", "create"}
)
_GATE_VERBS = (
    "check",
    "verify",
    "validate",
    "require",
    "ensure",
    "assert",
    "must",
    "has",
    "with",
    "authoriz",
    "authoris",
    "authenticate",
    "csrf",
    "protect",
)


class Use(NamedTuple):
    name: str
    node: Node
    is_access: bool
    target: str = ""  # The route or field that it protects, if not the whole of the definition around it.


def uses_by_definition(version: Version) -> dict[Node | None, list[Use]]:
    found: dict[Node | None, list[Use]] = defaultdict(list)
    tree = version.tree
    if tree is None:
        return found
    decorated = {mark.node.begin: definition for definition in version.definitions for mark in definition.decorators}
    decorators = tree.find(tree.grammar.decorators)
    for node in decorators:
        definition = decorated.get(node.begin)
        owner = definition or version.around(node)
        found[owner and owner.node] += _in_decorator(node, "" if definition else _declared_name(node))
    for use in (*_in_calls(version, tree, {node.begin + 1 for node in decorators}), *_in_lists(version)):
        owner = version.around(use.node)
        found[owner and owner.node].append(use)
    for definition in version.definitions:
        if bases := definition.node.field("superclasses"):
            mixins = (base for base in bases.children if base.text.endswith("Mixin"))
            found[definition.node] += [use for mixin in mixins for use in _gates_named(mixin, mounted=True)]
    return found


def _in_decorator(node: Node, target: str) -> list[Use]:
    name = decorator_of(node).name.rpartition(".")[2]
    if gates := _gates_named(node, quoted=False):
        return [gates[0]._replace(target=target)]
    return [Use(name, node, False, target)] if names_check(name) else []


def _declared_name(decorator: Node) -> str:
    holder = decorator.parent
    if holder and holder.kind == "modifiers":
        holder = holder.parent
    return (holder.field("declarator") or holder).text_of("name", "pattern") if holder else ""


def _in_calls(version: Version, tree: Tree, decorating: set[int]) -> Iterator[Use]:
    route: tuple[Call, str] | None = None
    for call in version.calls:
        if route and not route[0].node.holds(call.node):
            route = None
        if call.node.begin in decorating:
            continue
        if route is None and (path := _route_of(call)):
            route = call, path
        within = route and route[0].bracketed
        guards_route = within and within.holds(call.node) and version.around(call.node) is version.around(within)
        target = route[1] if route and (guards_route or route[0] is call) else ""
        if target or call.name in _MOUNTS:
            for argument in call.arguments:
                if argument.kind not in (*tree.grammar.functions, *tree.grammar.calls, *tree.grammar.strings):
                    yield from (use._replace(target=target) for use in _gates_named(argument, mounted=True))
        if route and route[0] is call:
            continue
        if _is_gate(call.name, mounted=bool(target)) or words(call.callee) == "jwt verify":
            if not _is_tested(call.node, tree):
                yield Use(call.name, call.node, True, target)
        elif names_check(call.name) and not only_logs(call.callee) and _stands_alone(call):
            yield Use(call.name, call.node, _asserts_access(call), target)


def _asserts_access(call: Call) -> bool:
    """As `ensure!(user.is_admin())` does."""
    asserts = call.name.startswith(("assert", "ensure", "invariant", "checkState", "checkArgument"))
    return asserts and tests_access(call.node.text[:400].partition(",")[0])


def _route_of(call: Call) -> str:
    """The path in `app.get("/orders", ...)`, unless the call mounts middleware on it."""
    path = call.bracketed and re.match(r"""\(\s*+["'`]((?:[A-Z]++ )?/[^"'`\n]{0,200})""", call.bracketed.text[:300])
    return path[1] if path and call.name not in _MOUNTS and len(call.arguments) > 1 else ""


def _in_lists(version: Version) -> Iterator[Use]:
    for binding in version.bindings:
        if binding.name.lower().removeprefix("default_") in _GATE_LISTS:
            for member in binding.value.children:
                yield from _gates_named(member, mounted=True)[-1:]


def _gates_named(node: Node, quoted: bool = True, mounted: bool = False) -> list[Use]:
    text = node.text[:1000] if quoted else re.sub(r""""[^"]*+"|'[^']*+'""", "", node.text[:1000])
    return [Use(name, node, True) for name in identifiers(text) if _is_gate(name, mounted or not quoted)]


def _is_gate(name: str, mounted: bool) -> bool:
    spoken = words(name)
    if not _NOT_GATES.isdisjoint(spoken.split()):
        return False
    if mounted:
        return names_access(name) or spoken in _GATE_NAMES or spoken.startswith("get current")
    return (spoken.startswith(_GATE_VERBS) or spoken.endswith(("required", "middleware"))) and names_access(name)


def _is_tested(node: Node, tree: Tree) -> bool:
    """Calls in a condition are judged with the rest of it, in `guards`."""
    parent = node.parent
    tests = (*tree.grammar.operations, *tree.grammar.branches, *tree.grammar.asserts, "elif_clause")
    return bool(parent and parent.kind in (*tests, "not_operator", "unary_expression", "parenthesized_expression"))


def _stands_alone(call: Call) -> bool:
    parent = call.node.parent
    if words(call.name).startswith(("sanitize", "escape", "validate")):
        return bool(parent and not parent.kind.endswith(("operator", "if_statement", "unary_expression")))
    return bool(parent and parent.kind in ("expression_statement", "try_expression", "await", "await_expression"))
