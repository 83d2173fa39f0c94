"""Where a file applies a check by name: validating calls, decorators, middleware and mixins.

Checks known by name that are no longer applied, or are applied in another way.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from posixpath import splitext
from typing import NamedTuple

from review_loop.core.languages.roles import UNPARSED_CODE, Role
from review_loop.core.languages.syntax.expressions import CallExpression
from review_loop.core.languages.syntax.outline import decorator_of
from review_loop.core.languages.syntax.tree import Node, Tree
from review_loop.core.levels import Level
from review_loop.router.signals.changed_code import ChangedCode
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.pairing import Pairing, UnitPair
from review_loop.router.signals.signal import Signal, inside, quote_code
from review_loop.router.signals.vocabulary import identifiers, names_access, names_check, only_logs, tests_access, words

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


def uses_by_definition(version: EditSide) -> dict[Node | None, list[Use]]:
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


def _in_calls(version: EditSide, tree: Tree, decorating: set[int]) -> Iterator[Use]:
    route: tuple[CallExpression, str] | None = None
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


def _asserts_access(call: CallExpression) -> bool:
    """As `ensure!(user.is_admin())` does."""
    asserts = call.name.startswith(("assert", "ensure", "invariant", "checkState", "checkArgument"))
    return asserts and tests_access(call.node.text[:400].partition(",")[0])


def _route_of(call: CallExpression) -> str:
    """The path in `app.get("/orders", ...)`, unless the call mounts middleware on it."""
    path = call.bracketed and re.match(r"""\(\s*+["'`]((?:[A-Z]++ )?/[^"'`\n]{0,200})""", call.bracketed.text[:300])
    return path[1] if path and call.name not in _MOUNTS and len(call.arguments) > 1 else ""


def _in_lists(version: EditSide) -> Iterator[Use]:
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


def _stands_alone(call: CallExpression) -> bool:
    parent = call.node.parent
    if words(call.name).startswith(("sanitize", "escape", "validate")):
        return bool(parent and not parent.kind.endswith(("operator", "if_statement", "unary_expression")))
    return bool(parent and parent.kind in ("expression_statement", "try_expression", "await", "await_expression"))


def named_check_signals(pairing: Pairing, survival: ChangedCode) -> Iterator[Signal]:
    uses: dict[EditSide, dict[Node | None, list[Use]]] = {}
    for pair in pairing.edited:
        if pair.old.version.ships_at(pair.old.line) and survival.edits_logic(pair.old.version, *pair.old.span):
            for version in (pair.old.version, pair.new.version):
                if version not in uses:
                    uses[version] = uses_by_definition(version)
            old, new = (uses[site.version][site.definition and site.definition.node] for site in pair)
            widened = _applied_more_widely(pair, uses)
            dropped = [use for use in _dropped(old, new, pair, survival) if use.name not in widened]
            yield from (_signal(use, pair) for use in dropped)
            if not dropped:
                yield from _edited(old, new, pair)


def _edited(old: list[Use], new: list[Use], pair: UnitPair) -> Iterator[Signal]:
    """A permission check that gives way to another, or asks for something else."""
    before, after = ({_spelling(use): use for use in uses if use.is_access} for uses in (old, new))
    successors = {use.target: use for spelling, use in after.items() if spelling not in before}
    for spelling, use in before.items():
        if spelling not in after and (heir := successors.get(use.target)):
            text = f"Edits the permission check {quote_code(use.name)}{_where(use, pair)}."
            place = pair.new.version.place(heir.node.start, heir.node.end)
            yield Signal("edited-access-check", Level.MEDIUM, text, place)


def _spelling(use: Use) -> tuple[str, ...]:
    # A wrapper such as `withAuth(() => { ... })` is spelt without the function that it wraps.
    return use.target, *re.findall(r"\w++", use.node.text[:1000].partition("{")[0])


def _where(use: Use, pair: UnitPair) -> str:
    return f" on {quote_code(use.target)}" if use.target else inside(pair.new.definition)


def _dropped(old: list[Use], new: list[Use], pair: UnitPair, survival: ChangedCode) -> Iterator[Use]:
    before, after = (Counter((use.name, use.target) for use in uses) for uses in (old, new))
    missing, fresh = before - after, after - before
    replacements = {(use.is_access, use.target) for use in new if (use.name, use.target) in fresh}
    for use in old:
        if not missing[use.name, use.target] or not pair.old.version.touches(use.node.start, use.node.end):
            continue
        missing[use.name, use.target] -= 1
        if use.target and not survival.still_mentions(use.target, pair):
            continue
        if replacements & {(use.is_access, use.target), (True, use.target), (use.is_access, "")}:
            continue
        if survival.moved(f"{use.name}(", pair, anywhere=not use.is_access):
            continue
        if use.is_access:
            if use.target or not any(map(names_access, survival.added_tests(pair))):
                yield use
        elif not survival.went_with_its_subject(use.node.text, use.node, pair):
            subjects = set(identifiers(use.node.text)) - {"self", "this"}
            if subjects.isdisjoint(survival.added_tests(pair)):
                yield use


def _applied_more_widely(pair: UnitPair, uses: dict[EditSide, dict[Node | None, list[Use]]]) -> set[str]:
    """Checks that the change puts on the class or the router around the definition."""
    definition = pair.new.definition
    if definition is None:
        return set()
    outer = uses[pair.new.version][definition.parent and definition.parent.node]
    return {use.name for use in outer[:50] if not use.target and pair.new.version.touches(use.node.start, use.node.end)}


def _signal(use: Use, pair: UnitPair) -> Signal:
    same_file = pair.old.version.file is pair.new.version.file
    place = pair.old.version.place(use.node.start, use.node.end) if same_file else pair.new.place
    where = _where(use, pair)
    if use.is_access:
        return Signal(
            "removed-access-check", Level.HIGH, f"Removes the permission check {quote_code(use.name)}{where}.", place
        )
    return Signal("removed-guard", Level.MEDIUM, f"Removes the check {quote_code(use.name)}{where}.", place)


def unparsed_check_signals(edit: FileEdit) -> Iterator[Signal]:
    """In a language that we cannot parse, lines that look like checks and are not put back."""
    if edit.role is not Role.CODE or splitext(edit.file.path)[1] not in UNPARSED_CODE or not edit.file.new_lines:
        return
    kept = Counter(mark for _, line in edit.file.added() if (mark := _looks_like_check(line)))
    for number, line in edit.file.removed():
        if mark := _looks_like_check(line):
            kept[mark] -= 1
            if kept[mark] < 0:
                text = f"Removes a line that looks like a check: {quote_code(line, 50)}."
                yield Signal("removed-guard", Level.MEDIUM, text, edit.old.place(number, number))


def _looks_like_check(line: str) -> str:
    if line.lstrip().lower().startswith(("#", "/", "*", "--", "::", "rem ", "@rem ")):
        return ""
    unquoted = re.sub(r""""[^"]*+"|'[^']*+'""", "", line[:400])
    if names_access(unquoted):
        return "access"
    return "guard" if re.search(r"\b(?:raise|throw|assert|validates?|guard)\b", unquoted) else ""
