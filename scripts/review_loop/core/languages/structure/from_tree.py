"""A file's structure, from its syntax tree."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from review_loop.core.languages.structure.names import ANY_KEY, MUTATORS, is_named_as_a_constructor, parse_target
from review_loop.core.languages.structure.records import (
    Bound,
    Decoration,
    Exit,
    Guarded,
    GuardedCode,
    Leaves,
    Name,
    NameBinding,
    Parts,
    Scope,
)
from review_loop.core.languages.syntax.expressions import call_of
from review_loop.core.languages.syntax.flow import never_returns
from review_loop.core.languages.syntax.outline import Definition, definitions, holder_of
from review_loop.core.languages.syntax.tree import Node, Tree

_ADDS_TO_A_FUNCTION = ("overload", "setter", "deleter", "register", "expression")  # Decorators.
_EFFECT = rf"\b(?:{MUTATORS}|setattr|assign|defineProperty|panic|bail|abort|[eE]xit|Fatal\w*)!?\("


def parts_from_tree(tree: Tree) -> Parts:
    return _TreeReader(tree).read()


class _TreeReader:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._grammar, self._language = tree, tree.grammar, tree.language
        self._functions = tree.find(tree.grammar.functions)
        self._constructors = [each for each in self._functions if is_named_as_a_constructor(each.text_of("name"))]
        self._parts = Parts([], [], [], [], [], [])

    def read(self) -> Parts:
        tree, grammar = self._tree, self._grammar
        for definition in definitions(tree):
            self._add_definition(definition)
        found = tree.find((*grammar.bindings, *grammar.branches, *grammar.imports, *grammar.operations))
        flow = (*grammar.returns, *grammar.raises, *grammar.jumps, *grammar.loops, *grammar.cases, *grammar.else_ifs)
        found += tree.search((*flow, *grammar.ternaries, *grammar.binders, *grammar.inert, *grammar.export_lists))
        for node in found:
            self._add_names(node)
            self._parts.guards.extend(self._guards(node))
            if leaves := self._leaves(node.kind):
                self._parts.exits.append(Exit(leaves, node.begin, node.stop))
        self._add_effects_of_calls()
        return self._parts

    def _leaves(self, kind: str) -> Leaves | None:
        if kind in self._grammar.jumps:
            return Leaves.BREAK if "break" in kind else Leaves.CONTINUE
        return (
            Leaves.RETURN if kind in self._grammar.returns else Leaves.RAISE if kind in self._grammar.raises else None
        )

    def _add_names(self, node: Node) -> None:
        grammar, parts = self._grammar, self._parts
        imported = list(self._language.imported_names(node))
        for name, source in imported:
            parts.bindings.append(NameBinding((name,), Bound.IMPORT, node.begin, node.stop, source=source))
        if imported or node.kind in (*grammar.imports, *grammar.export_lists):
            parts.listings.append(_span(node))
        elif node.kind in grammar.inert:
            parts.inert.append(_span(node))
        elif fields := grammar.bindings.get(node.kind) or grammar.binders.get(node.kind):
            parts.bindings.extend(self._bindings(node, *fields))

    def _add_definition(self, definition: Definition) -> None:
        node, bindings = definition.node, self._parts.bindings
        receiver = re.match(r"\((\w+) ", node.text_of("receiver"))
        name = definition.qualified if node.field("receiver") else "" if definition.passed_to else definition.name
        decorations = tuple(Decoration(each.name, each.node.begin, each.node.stop) for each in definition.decorators)
        scope = Scope(name, definition.is_function, node.begin, node.stop, decorations, receiver[1] if receiver else "")
        self._parts.scopes.append(scope)
        if name and self._language.name_of(node) == definition.name:  # Otherwise an assignment names it, or nothing.
            bindings.extend(self._declaration(definition, tuple(name.split("."))))
        for each in (node.children_of("parameters") or node.fields("parameter")) if scope.is_function else ():
            for target, default in _targets(each):
                bindings.append(NameBinding(target, Bound.PARAMETER, each.begin, each.stop, _span(default)))

    def _declaration(self, definition: Definition, name: Name) -> Iterator[NameBinding]:
        node, language = definition.node, self._language
        is_an_addition = any(each.last_name in _ADDS_TO_A_FUNCTION for each in definition.decorators)
        if not definition.is_function:
            yield NameBinding(name, Bound.TYPE, node.begin, node.stop, replaces=language.assigning_declares)
        elif (body := language.body_of(node)) and not is_an_addition and not node.child("set"):
            is_in_literal = (holder := holder_of(node)) and holder.kind == "object"
            binding = NameBinding(
                ("", *name) if is_in_literal else name, Bound.FUNCTION, node.begin, node.stop, _span(body)
            )
            # In a compiled language, a second definition is an overload or an error.
            yield binding._replace(replaces=not language.is_compiled, variant="static" if node.child("static") else "")

    def _bindings(self, node: Node, name_field: str, value_field: str) -> Iterator[NameBinding]:
        grammar = self._grammar
        is_entry = node.kind in grammar.entries
        if is_entry and not self._holds_function(node):
            yield from self._field_set_by_constructor(node, name_field, value_field)
            return
        value = node.field(value_field) if value_field else next(iter(node.children), None)
        targets = node.fields(name_field)
        stop = max(each.stop for each in (value, *targets)) if value else node.stop
        is_update = node.kind in grammar.updates or re.fullmatch(r"[^:=]+=", node.text_of("operator"))
        bound, span = Bound.UPDATE if is_update else Bound.VALUE, _span(value)
        if node.kind in grammar.loops or node.kind.endswith("_clause"):
            bound = Bound.ELEMENT
        elif value and value.kind in grammar.functions:
            bound, span = Bound.FUNCTION, _span(self._language.body_of(value))
        elif value and value.end > value.start and self._holds_function(value):
            bound = Bound.FUNCTION  # As in `useCallback(() => ...)`: an edit inside it is an edit of a function.
        declares = not is_update and node.kind not in grammar.assignments
        is_item = bool(re.fullmatch(r"(?s)\w[^,]*\]", node.text_of(name_field)))
        if value and not targets:  # As in `export default`.
            yield NameBinding(("default",), bound, node.begin, stop, span)
        for name, default in (found for target in targets for found in _targets(target)):
            name = ("", *name) if is_entry else self._language.exported_name(name)
            yield NameBinding(name, Bound.ITEM if is_item else bound, node.begin, stop, span, declares and not is_item)
            if default:
                yield NameBinding(name, Bound.UPDATE, default.begin, default.stop, _span(default))

    def _field_set_by_constructor(self, entry: Node, name_field: str, value_field: str) -> Iterator[NameBinding]:
        """As in `return &Fees{mode: "even"}`."""
        if self._language.is_compiled and any(each.contains(entry) for each in self._constructors):
            literal = entry.parent and entry.parent.parent
            if literal and (name := parse_target(f"{literal.text_of('type', 'name')}.{entry.text_of(name_field)}")):
                yield NameBinding(
                    name, Bound.VALUE, entry.begin, entry.stop, _span(entry.field(value_field)), declares=False
                )

    def _holds_function(self, node: Node) -> bool:
        index = bisect_left(self._functions, node.begin, key=lambda function: function.begin)
        return index < len(self._functions) and self._functions[index].begin < node.stop

    def _guards(self, node: Node) -> Iterator[GuardedCode]:
        kind, grammar = node.kind, self._grammar
        if kind in grammar.branches or kind in grammar.else_ifs:
            whole = (node.parent or node) if kind in grammar.else_ifs else node
            if body := node.field("consequence"):
                yield from _two_arms(node.text_of("condition"), range(node.begin, body.stop), whole)
        elif kind in grammar.loops:
            yield GuardedCode(Guarded.LOOP, "", node.begin, node.stop, node.begin)
        elif kind in grammar.cases and (holder := node.parent):
            is_in_switch = any(each and each.kind in grammar.switches for each in (holder, holder.parent))
            guarded = Guarded.HANDLER if "try" in holder.kind else Guarded.CASE if is_in_switch else Guarded.ARM
            yield GuardedCode(guarded, "", node.begin, node.stop, holder.begin)
        elif node.end == node.start:  # On one line, a condition and what it guards are edited together.
            return
        elif kind in grammar.ternaries and len(arms := self._language.ternary_parts(node)) == 3:
            yield GuardedCode(Guarded.IF_TRUE, arms[0].text, arms[1].begin, arms[1].stop, node.begin)
            yield GuardedCode(Guarded.IF_FALSE, arms[0].text, arms[2].begin, arms[2].stop, node.begin)
        elif node.text_of("operator") == "&&" and (right := node.field("right")) and right.end > right.start:
            yield GuardedCode(Guarded.IF_TRUE, node.text_of("left"), right.begin, right.stop, node.begin)

    def _add_effects_of_calls(self) -> None:
        text, calls = self._tree.text, self._tree.find(self._grammar.calls)
        effect = re.compile(rf"[\w.:]*?{_EFFECT}")
        for call in (call_of(node) for node in calls if effect.match(text, node.begin, node.begin + 100)):
            node, arguments = call.node, call.arguments
            if never_returns(call.callee):
                self._parts.exits.append(Exit(Leaves.RAISE, node.begin, node.stop))
                continue
            name = None
            if call.callee in self._language.setters and len(arguments) > 1:
                name = parse_target(f"{arguments[0].text}[{arguments[1].text}]")
            elif re.fullmatch(MUTATORS, call.name):
                name = parse_target(f"{call.callee.rpartition('.')[0]}[0]")
            if name:
                bound = Bound.ITEM if name[-1] == ANY_KEY else Bound.UPDATE
                self._parts.bindings.append(
                    NameBinding(name, bound, node.begin, node.stop, _span(node), declares=False)
                )


def _two_arms(condition: str, first: range, whole: Node) -> Iterator[GuardedCode]:
    yield GuardedCode(Guarded.IF_TRUE, condition, first.start, first.stop, whole.begin)
    if first.stop < whole.stop:
        yield GuardedCode(Guarded.IF_FALSE, condition, first.stop, whole.stop, whole.begin)


def _targets(node: Node, default: Node | None = None) -> Iterator[tuple[Name, Node | None]]:
    """The names that a parameter or the left side of an assignment binds, each with its default."""
    if name := parse_target(node.text):
        yield name, default
    elif node.kind == "pair_pattern" and (value := node.field("value")):
        yield from _targets(value)
    elif inner := node.fields("pattern") or node.fields("name") or node.fields("left"):
        for each in inner:
            yield from _targets(each, node.field("value", "right"))
    elif node.kind.endswith(("pattern", "list", "parameter", "pattern_target", "tuple")):
        for child in node.children:
            if not node.field_contains("type", child):
                yield from _targets(child)


def _span(node: Node | None) -> range:
    return range(node.begin, node.stop) if node else range(0)
