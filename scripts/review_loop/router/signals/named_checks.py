"""Detect removed or edited checks that are recognised by name: validating calls, decorators, middleware and mixins."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from review_loop.core.languages.roles import Role
from review_loop.core.languages.syntax.expressions import CallExpression
from review_loop.core.languages.syntax.outline import decorator_of
from review_loop.core.languages.syntax.tree import Node
from review_loop.core.languages.table import is_unparsed_source
from review_loop.core.levels import Level
from review_loop.router.signals import vocabulary
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.pairing import ROUTE_PATH, AddedCode, Pairing, UnitPair
from review_loop.router.signals.signal import Signal, in_definition, quote_code

_QUOTED = r""""[^"]*+"|'[^']*+'"""
_ACCESS_MIDDLEWARE = {"auth", "authn", "authz", "protect", "protected", "jwt", "roles", "basic auth", "bearer auth"}
_MOUNTING_CALLS = frozenset({
    "use", "Use", "With", "layer", "route_layer", "from_fn", "from_fn_with_state", "wrap", "add_middleware", "Depends",
    "Security",
})  # fmt: skip
_MIDDLEWARE_LISTS = (
    "permission_classes", "authentication_classes", "middleware", "middlewares", "decorators", "dependencies",
    "prehandler", "onrequest",
)  # fmt: skip
_NOT_CHECKS = frozenset(
    {"exempt", "error", "exception", "denied", "forbidden", "unauthorized", "handler", "set", "add", "new", "create"}
)
_CHECK_VERBS = (
    "check", "verify", "validate", "require", "ensure", "assert", "must", "has", "with", "authoriz", "authoris",
    "authenticate", "csrf", "protect",
)  # fmt: skip


class CheckUse(NamedTuple):
    name: str
    node: Node
    is_access: bool
    target: str = ""  # The route or field that it protects, if not the whole of the definition around it.


def named_check_signals(pairing: Pairing, added: AddedCode) -> Iterator[Signal]:
    uses_in = cache(_uses_by_definition)
    for pair in pairing.edited:
        if pair.old.side.is_production_at(pair.old.line) and pair.old.side.logic.within(*pair.old.span):
            old, new = (uses_in(unit.side)[unit.definition and unit.definition.node] for unit in (pair.old, pair.new))
            # A check is not dropped if the change puts it on the class or the router around the definition.
            side, definition = pair.new.side, pair.new.definition
            outer = uses_in(side)[definition.parent and definition.parent.node][:50] if definition else []
            moved_outward = {use.name for use in outer if not use.target and side.touches(use.node.start, use.node.end)}
            dropped = [use for use in _dropped_uses(old, new, pair, added) if use.name not in moved_outward]
            for use in dropped:
                what, place = quote_code(use.name) + _where(use, pair), pair.place_of(use.node.start, use.node.end)
                if use.is_access:
                    yield Signal("removed-access-check", Level.HIGH, f"Removes the permission check {what}.", place)
                else:
                    yield Signal("removed-guard", Level.MEDIUM, f"Removes the check {what}.", place)
            if not dropped:
                yield from _edited_access_signals(old, new, pair)


def _edited_access_signals(old: list[CheckUse], new: list[CheckUse], pair: UnitPair) -> Iterator[Signal]:
    before, after = ({_comparison_key(use): use for use in uses if use.is_access} for uses in (old, new))
    successors = {use.target: use for key, use in after.items() if key not in before}
    for key, use in before.items():
        if key not in after and (successor := successors.get(use.target)):
            text = f"Edits the permission check {quote_code(use.name)}{_where(use, pair)}."
            place = pair.new.side.place(successor.node.start, successor.node.end)
            yield Signal("edited-access-check", Level.MEDIUM, text, place)


def _comparison_key(use: CheckUse) -> tuple[str, ...]:
    # Stop at the first brace, to leave out the wrapped function in `withAuth(() => { ... })`.
    return use.target, *re.findall(r"\w++", use.node.text[:1000].partition("{")[0])


def _where(use: CheckUse, pair: UnitPair) -> str:
    return f" on {quote_code(use.target)}" if use.target else in_definition(pair.new.definition)


def _dropped_uses(old: list[CheckUse], new: list[CheckUse], pair: UnitPair, added: AddedCode) -> Iterator[CheckUse]:
    before, after = (Counter((use.name, use.target) for use in uses) for uses in (old, new))
    missing, gained = before - after, after - before
    replacements = {(use.is_access, use.target) for use in new if (use.name, use.target) in gained}
    for use in old:
        if not missing[use.name, use.target] or not pair.old.side.touches(use.node.start, use.node.end):
            continue
        missing[use.name, use.target] -= 1
        if use.target and use.target not in pair.new.names and use.target not in pair.new.route_paths:
            continue
        if replacements & {(use.is_access, use.target), (True, use.target), (use.is_access, "")}:
            continue
        if added.has_moved_code(f"{use.name}(", pair, anywhere=not use.is_access):
            continue
        if use.is_access:
            if use.target or not any(map(vocabulary.names_access, pair.new.changed_condition_names)):
                yield use
        elif not pair.no_longer_uses_subject(use.node.text, use.node):
            subjects = set(vocabulary.identifiers(use.node.text)) - {"self", "this"}
            if subjects.isdisjoint(pair.new.changed_condition_names):
                yield use


def _uses_by_definition(side: EditSide) -> dict[Node | None, list[CheckUse]]:
    found: dict[Node | None, list[CheckUse]] = defaultdict(list)
    decorated = {each.node.begin: definition for definition in side.definitions for each in definition.decorators}
    decorators = side.tree.find(side.tree.grammar.decorators) if side.tree else []
    for node in decorators:
        definition = decorated.get(node.begin)
        owner = definition or side.definition_around(node)
        name = decorator_of(node).last_name
        target = "" if definition else _decorated_field_name(node)
        if checks := _access_checks_in(node, is_decorator=True):
            found[owner and owner.node].append(checks[0]._replace(target=target))
        elif vocabulary.is_check_name(name):
            found[owner and owner.node].append(CheckUse(name, node, is_access=False, target=target))
    lists = (binding for binding in side.bindings if binding.name.lower().removeprefix("default_") in _MIDDLEWARE_LISTS)
    listed = (use for binding in lists for member in binding.value.children for use in _access_checks_in(member)[-1:])
    for use in (*_checks_in_calls(side, {node.begin + 1 for node in decorators}), *listed):
        owner = side.definition_around(use.node)
        found[owner and owner.node].append(use)
    for definition in side.definitions:
        if bases := definition.node.field("superclasses"):
            mixins = (base for base in bases.children if base.text.endswith("Mixin"))
            found[definition.node] += [use for mixin in mixins for use in _access_checks_in(mixin)]
    return found


def _decorated_field_name(decorator: Node) -> str:
    holder = decorator.parent
    if holder and holder.kind == "modifiers":
        holder = holder.parent
    return (holder.field("declarator") or holder).text_of("name", "pattern") if holder else ""


def _checks_in_calls(side: EditSide, decorator_offsets: set[int]) -> Iterator[CheckUse]:
    route: CallExpression | None = None  # The call that defines an HTTP route, while we are inside it.
    for call in side.calls:
        grammar = call.node.grammar
        if route and not route.node.contains(call.node):
            route = None
        if call.node.begin in decorator_offsets:
            continue
        if route is None and _route_path(call):
            route = call
        target = _route_path(route) if route and (route is call or _is_middleware_of(route, call, side)) else ""
        if target or call.name in _MOUNTING_CALLS:
            for argument in call.arguments:
                if argument.kind not in (*grammar.functions, *grammar.calls, *grammar.strings):
                    yield from (use._replace(target=target) for use in _access_checks_in(argument))
        if route is call:
            continue
        if _is_access_check(call.name, as_middleware=bool(target)) or vocabulary.words(call.callee) == "jwt verify":
            if not _is_in_a_condition(call.node):
                yield CheckUse(call.name, call.node, is_access=True, target=target)
        elif vocabulary.is_check_name(call.name) and not vocabulary.only_logs(call.callee) and _acts_as_check(call):
            asserts = call.name.startswith(("assert", "ensure", "invariant", "checkState", "checkArgument"))
            # As in `ensure!(user.is_admin())`.
            is_access = asserts and vocabulary.checks_access(call.node.text[:400].partition(",")[0])
            yield CheckUse(call.name, call.node, is_access=is_access, target=target)


def _is_middleware_of(route: CallExpression, call: CallExpression, side: EditSide) -> bool:
    arguments = route.argument_list
    if arguments is None or not arguments.contains(call.node):
        return False
    return side.definition_around(call.node) is side.definition_around(arguments)


def _route_path(call: CallExpression) -> str:
    """The path in `app.get("/orders", ...)`, unless the call mounts middleware on it."""
    path = re.match(rf"\(\s*+{ROUTE_PATH}", call.arguments_text[:300])
    return path[1] if path and call.name not in _MOUNTING_CALLS and len(call.arguments) > 1 else ""


def _access_checks_in(node: Node, is_decorator: bool = False) -> list[CheckUse]:
    """The checks that a middleware, a mixin or a decorator names. A decorator's strings are ignored."""
    text = re.sub(_QUOTED, "", node.text[:1000]) if is_decorator else node.text[:1000]
    names = (name for name in vocabulary.identifiers(text) if _is_access_check(name, as_middleware=True))
    return [CheckUse(name, node, is_access=True) for name in names]


def _is_access_check(name: str, as_middleware: bool) -> bool:
    """A name that is used as middleware needs no verb such as "check" or "require"."""
    name_words = vocabulary.words(name)
    if not _NOT_CHECKS.isdisjoint(name_words.split()):
        return False
    if as_middleware:
        return vocabulary.names_access(name) or name_words in _ACCESS_MIDDLEWARE or name_words.startswith("get current")
    sounds_like_check = name_words.startswith(_CHECK_VERBS) or name_words.endswith(("required", "middleware"))
    return sounds_like_check and vocabulary.names_access(name)


def _is_in_a_condition(node: Node) -> bool:
    """Such calls are left to `removed_guards.py`, which judges the whole condition."""
    parent, grammar = node.parent, node.grammar
    kinds = (*grammar.operations, *grammar.unary_operations, *grammar.branches, *grammar.else_ifs, *grammar.asserts)
    return parent is not None and parent.kind in (*kinds, "parenthesized_expression")


def _acts_as_check(call: CallExpression) -> bool:
    parent = call.node.parent
    if vocabulary.words(call.name).startswith(("sanitize", "escape", "validate")):
        return bool(parent and not parent.kind.endswith(("operator", "if_statement", "unary_expression")))
    return bool(parent and parent.kind in ("expression_statement", *parent.grammar.awaits))


def unparsed_check_signals(edit: FileEdit) -> Iterator[Signal]:
    """In a language that we cannot parse, removed lines that look like checks and are not put back."""
    if edit.role is not Role.CODE or not is_unparsed_source(edit.file.path) or not edit.file.new_lines:
        return
    added = Counter(_kind_of_check(line) for _, line in edit.file.added())
    for number, line in edit.file.removed():
        if kind := _kind_of_check(line):
            added[kind] -= 1
            if added[kind] < 0:
                text = f"Removes a line that looks like a check: {quote_code(line, 50)}."
                yield Signal("removed-guard", Level.MEDIUM, text, edit.old.place(number, number))


def _kind_of_check(line: str) -> str:
    if line.lstrip().lower().startswith(("#", "/", "*", "--", "::", "rem ", "@rem ")):
        return ""
    unquoted = re.sub(_QUOTED, "", line[:400])
    if vocabulary.names_access(unquoted):
        return "access"
    return "guard" if re.search(r"\b(?:raise|throw|assert|validates?|guard)\b", unquoted) else ""
