"""Removed or edited checks that are known by name: validating calls, decorators, middleware and mixins."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from review_loop.core.languages.roles import Role
from review_loop.core.languages.syntax.expressions import CallExpression
from review_loop.core.languages.syntax.outline import decorator_of
from review_loop.core.languages.syntax.tree import Node
from review_loop.core.languages.table import is_unparsed_source
from review_loop.core.levels import Level
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.pairing import ROUTE_PATH, AddedCode, Pairing, UnitPair
from review_loop.router.signals.signal import Signal, in_definition, quote_code
from review_loop.router.signals.vocabulary import (
    checks_access,
    identifiers,
    names_access,
    names_check,
    only_logs,
    words,
)

_ACCESS_MIDDLEWARE = frozenset(
    {"auth", "authn", "authz", "protect", "protected", "jwt", "roles", "basic auth", "bearer auth"}
)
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
    uses: dict[EditSide, dict[Node | None, list[CheckUse]]] = {}
    for pair in pairing.edited:
        if pair.old.side.is_production_at(pair.old.line) and pair.old.side.edits_logic(*pair.old.span):
            for side in (pair.old.side, pair.new.side):
                if side not in uses:
                    uses[side] = _uses_by_definition(side)
            old, new = (uses[unit.side][unit.definition and unit.definition.node] for unit in (pair.old, pair.new))
            widened = _applied_more_widely(pair, uses)
            dropped = [use for use in _dropped_uses(old, new, pair, added) if use.name not in widened]
            yield from (_removal_signal(use, pair) for use in dropped)
            if not dropped:
                yield from _edited_signals(old, new, pair)


def _edited_signals(old: list[CheckUse], new: list[CheckUse], pair: UnitPair) -> Iterator[Signal]:
    """A permission check that is replaced by another, or asks for something else."""
    before, after = ({_spelling(use): use for use in uses if use.is_access} for uses in (old, new))
    successors = {use.target: use for spelling, use in after.items() if spelling not in before}
    for spelling, use in before.items():
        if spelling not in after and (successor := successors.get(use.target)):
            text = f"Edits the permission check {quote_code(use.name)}{_where(use, pair)}."
            place = pair.new.side.place(successor.node.start, successor.node.end)
            yield Signal("edited-access-check", Level.MEDIUM, text, place)


def _spelling(use: CheckUse) -> tuple[str, ...]:
    # A wrapper such as `withAuth(() => { ... })` is spelt without the function that it wraps.
    return use.target, *re.findall(r"\w++", use.node.text[:1000].partition("{")[0])


def _where(use: CheckUse, pair: UnitPair) -> str:
    return f" on {quote_code(use.target)}" if use.target else in_definition(pair.new.definition)


def _dropped_uses(old: list[CheckUse], new: list[CheckUse], pair: UnitPair, added: AddedCode) -> Iterator[CheckUse]:
    before, after = (Counter((use.name, use.target) for use in uses) for uses in (old, new))
    missing, fresh = before - after, after - before
    replacements = {(use.is_access, use.target) for use in new if (use.name, use.target) in fresh}
    for use in old:
        if not missing[use.name, use.target] or not pair.old.side.touches(use.node.start, use.node.end):
            continue
        missing[use.name, use.target] -= 1
        if use.target and use.target not in pair.new.names and use.target not in pair.new.route_paths:
            continue
        if replacements & {(use.is_access, use.target), (True, use.target), (use.is_access, "")}:
            continue
        if added.repeats(f"{use.name}(", pair, anywhere=not use.is_access):
            continue
        if use.is_access:
            if use.target or not any(map(names_access, pair.new.changed_condition_names)):
                yield use
        elif not pair.lost_subject_of(use.node.text, use.node):
            subjects = set(identifiers(use.node.text)) - {"self", "this"}
            if subjects.isdisjoint(pair.new.changed_condition_names):
                yield use


def _applied_more_widely(pair: UnitPair, uses: dict[EditSide, dict[Node | None, list[CheckUse]]]) -> set[str]:
    """Checks that the change puts on the class or the router around the definition."""
    definition = pair.new.definition
    if definition is None:
        return set()
    outer = uses[pair.new.side][definition.parent and definition.parent.node]
    return {use.name for use in outer[:50] if not use.target and pair.new.side.touches(use.node.start, use.node.end)}


def _removal_signal(use: CheckUse, pair: UnitPair) -> Signal:
    place = pair.place_of(use.node.start, use.node.end)
    what = quote_code(use.name) + _where(use, pair)
    if use.is_access:
        return Signal("removed-access-check", Level.HIGH, f"Removes the permission check {what}.", place)
    return Signal("removed-guard", Level.MEDIUM, f"Removes the check {what}.", place)


def _uses_by_definition(side: EditSide) -> dict[Node | None, list[CheckUse]]:
    found: dict[Node | None, list[CheckUse]] = defaultdict(list)
    tree = side.tree
    if tree is None:
        return found
    decorated = {each.node.begin: definition for definition in side.definitions for each in definition.decorators}
    decorators = tree.find(tree.grammar.decorators)
    for node in decorators:
        definition = decorated.get(node.begin)
        owner = definition or side.definition_around(node)
        found[owner and owner.node] += _in_decorator(node, "" if definition else _declared_name(node))
    for use in (*_in_calls(side, {node.begin + 1 for node in decorators}), *_in_lists(side)):
        owner = side.definition_around(use.node)
        found[owner and owner.node].append(use)
    for definition in side.definitions:
        if bases := definition.node.field("superclasses"):
            mixins = (base for base in bases.children if base.text.endswith("Mixin"))
            found[definition.node] += [use for mixin in mixins for use in _access_checks_in(mixin, mounted=True)]
    return found


def _in_decorator(node: Node, target: str) -> list[CheckUse]:
    name = decorator_of(node).last_name
    if checks := _access_checks_in(node, quoted=False):
        return [checks[0]._replace(target=target)]
    return [CheckUse(name, node, is_access=False, target=target)] if names_check(name) else []


def _declared_name(decorator: Node) -> str:
    holder = decorator.parent
    if holder and holder.kind == "modifiers":
        holder = holder.parent
    return (holder.field("declarator") or holder).text_of("name", "pattern") if holder else ""


def _in_calls(side: EditSide, decorator_offsets: set[int]) -> Iterator[CheckUse]:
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
                    yield from (use._replace(target=target) for use in _access_checks_in(argument, mounted=True))
        if route is call:
            continue
        if _is_access_check(call.name, mounted=bool(target)) or words(call.callee) == "jwt verify":
            if not _is_in_a_condition(call.node):
                yield CheckUse(call.name, call.node, is_access=True, target=target)
        elif names_check(call.name) and not only_logs(call.callee) and _stands_alone(call):
            yield CheckUse(call.name, call.node, is_access=_asserts_access(call), target=target)


def _is_middleware_of(route: CallExpression, call: CallExpression, side: EditSide) -> bool:
    """Whether the call is among the route's arguments, and not inside its handler."""
    arguments = route.argument_list
    if arguments is None or not arguments.contains(call.node):
        return False
    return side.definition_around(call.node) is side.definition_around(arguments)


def _asserts_access(call: CallExpression) -> bool:
    """As `ensure!(user.is_admin())` does."""
    asserts = call.name.startswith(("assert", "ensure", "invariant", "checkState", "checkArgument"))
    return asserts and checks_access(call.node.text[:400].partition(",")[0])


def _route_path(call: CallExpression) -> str:
    """The path in `app.get("/orders", ...)`, unless the call mounts middleware on it."""
    path = re.match(rf"\(\s*+{ROUTE_PATH}", call.arguments_text[:300])
    return path[1] if path and call.name not in _MOUNTING_CALLS and len(call.arguments) > 1 else ""


def _in_lists(side: EditSide) -> Iterator[CheckUse]:
    for binding in side.bindings:
        if binding.name.lower().removeprefix("default_") in _MIDDLEWARE_LISTS:
            for member in binding.value.children:
                yield from _access_checks_in(member, mounted=True)[-1:]


def _access_checks_in(node: Node, quoted: bool = True, mounted: bool = False) -> list[CheckUse]:
    text = node.text[:1000] if quoted else re.sub(r""""[^"]*+"|'[^']*+'""", "", node.text[:1000])
    names = (name for name in identifiers(text) if _is_access_check(name, mounted or not quoted))
    return [CheckUse(name, node, is_access=True) for name in names]


def _is_access_check(name: str, mounted: bool) -> bool:
    """`mounted` says that the name stands where middleware does, so it needs no verb."""
    name_words = words(name)
    if not _NOT_CHECKS.isdisjoint(name_words.split()):
        return False
    if mounted:
        return names_access(name) or name_words in _ACCESS_MIDDLEWARE or name_words.startswith("get current")
    sounds_like_check = name_words.startswith(_CHECK_VERBS) or name_words.endswith(("required", "middleware"))
    return sounds_like_check and names_access(name)


def _is_in_a_condition(node: Node) -> bool:
    """`guards.py` judges such a call, with the rest of its condition."""
    parent, grammar = node.parent, node.grammar
    kinds = (*grammar.operations, *grammar.unary_operations, *grammar.branches, *grammar.else_ifs, *grammar.asserts)
    return parent is not None and parent.kind in (*kinds, "parenthesized_expression")


def _stands_alone(call: CallExpression) -> bool:
    parent = call.node.parent
    if words(call.name).startswith(("sanitize", "escape", "validate")):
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
    unquoted = re.sub(r""""[^"]*+"|'[^']*+'""", "", line[:400])
    if names_access(unquoted):
        return "access"
    return "guard" if re.search(r"\b(?:raise|throw|assert|validates?|guard)\b", unquoted) else ""
