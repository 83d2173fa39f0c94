"""Mutations that drop a statement, leave a loop the other way, or assign or return another value."""

import re
from collections.abc import Iterator

from review_loop.core.languages.syntax.mutation import Mutation, MutationKind, is_literal, replacing
from review_loop.core.languages.syntax.tree import Node
from review_loop.spec.mutants.operators.exempt import callee, is_exempt


def statement_mutations(node: Node) -> Iterator[Mutation]:
    language, grammar = node.language, node.grammar
    if language.null_value and node.kind in grammar.updates and (sign := node.field("operator")) and sign.text == "+=":
        yield replacing(sign, MutationKind.OPERATOR, "=")  # Tests that start from zero miss this bug.
    if (kind := _kind_if_dropped(node)) and language.can_drop(node):
        yield replacing(node, kind, language.dropped(node))
    elif node.kind in grammar.jumps and not node.children and _is_in_a_loop(node):
        if word := re.match("break|continue", node.text):
            other = "continue" if word[0] == "break" else "break"
            yield Mutation(MutationKind.OPERATOR, node.begin, node.begin + word.end(), other)
    elif node.kind in grammar.declarations and language.null_value:
        value = node.field("right", "value")
        if value and not (is_literal(value) or _is_function(value) or is_exempt(value) or _is_update(node)):
            yield replacing(value, MutationKind.ASSIGNMENT, language.null_value)


def _kind_if_dropped(node: Node) -> MutationKind | None:
    grammar = node.grammar
    if node.kind in grammar.raises:
        return None if node.language.is_compiled else MutationKind.GUARD
    if node.kind != "expression_statement":
        return None
    inner = node.children[0]
    while inner.kind in grammar.awaits:
        inner = inner.children[0]
    if inner.kind in grammar.calls:
        return None if callee(inner) == "super" else MutationKind.CALL
    is_update = inner.kind in grammar.updates or (inner.kind in grammar.assignments and _is_update(inner))
    return MutationKind.ASSIGNMENT if is_update else None


def _is_function(node: Node) -> bool:
    return node.kind in (*node.grammar.functions, *node.grammar.lambdas)


def _is_update(assignment: Node) -> bool:
    """Whether the assignment changes an existing value, so that dropping it leaves no name undefined."""
    target, value = assignment.field("left"), assignment.field("right")
    if target is None or value is None or _is_function(value):
        return False
    if assignment.text_of("operator") not in ("", "="):
        return True
    if target.kind != "identifier":
        return bool(re.search(r"[.\[]", target.text)) and "pattern" not in target.kind
    reads_itself = re.search(rf"(?<![\w.]){re.escape(target.text)}\b(?!=)", value.text)
    return assignment.language.variables_start_empty or bool(reads_itself)


def _is_in_a_loop(jump: Node) -> bool:
    for outer in jump.ancestors():
        if outer.kind in jump.grammar.switches:
            return False
        if outer.kind in jump.grammar.loops:  # Swapping a jump in an endless loop may break the build.
            return not re.match(r"for \{|while \(true\)|for \(;;\)", outer.text)
    return False


def return_mutations(node: Node) -> Iterator[Mutation]:
    language, value = node.language, _returned_value(node)
    if value is None:
        return
    if language.null_value:
        if not is_literal(value) or value.child(*node.grammar.interpolations):
            yield replacing(value, MutationKind.RETURN, language.null_value)
        return
    function = next(filter(_is_function, (node, *node.ancestors())), None)
    if result_type := function and function.field("result", "return_type", "type"):
        yield from language.result_mutations(node, value, result_type)


def _returned_value(node: Node) -> Node | None:
    language, grammar = node.language, node.grammar
    if node.kind in grammar.returns:
        return next(iter(node.children), None)
    body = language.body_of(node) if _is_function(node) else None
    if body is None or body.kind not in grammar.blocks:
        return body if node.kind in grammar.lambdas else None
    last = body.children[-1:] if language.returns_last_expression and language.name_of(node) else []
    return next((each for each in last if not re.search("statement|declaration|item|return|macro", each.kind)), None)
