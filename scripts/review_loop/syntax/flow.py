"""A function's body as a few kinds of step, the same in every language."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from review_loop.syntax.conditions import FALSE, Condition, condition_of, negate
from review_loop.syntax.expressions import binding_of, call_of, unwrap
from review_loop.syntax.languages import Language
from review_loop.syntax.tree import Node, Tree


class Action(Enum):
    BRANCH = auto()
    MAYBE = auto()  # A loop, a handler or a case: steps that may not run. Its name says which.
    RAISE = auto()
    RETURN = auto()
    JUMP = auto()
    ASSIGN = auto()
    CALL = auto()


class Step(NamedTuple):
    action: Action
    node: Node
    value: Condition = FALSE  # What is tested, returned, assigned or called.
    name: str = ""  # What is assigned to, or the callee.
    then: tuple[Step, ...] = ()
    otherwise: tuple[Step, ...] = ()


_NEVER_RETURN = frozenset({"panic", "bail", "unreachable", "abort", "exit", "Exit", "Fatal", "Fatalf", "Fatalln"})


def steps_of(function: Node, tree: Tree) -> tuple[Step, ...]:
    """The steps of a function, or of the root. Functions inside it are left out."""
    if function is tree.root:
        return tuple(_steps(function, tree))
    body = function.field("body")
    if body is None:
        return ()
    return tuple(_steps(body, tree, tree.language is Language.RUST or body.kind not in tree.grammar.blocks))


def _steps(node: Node, tree: Tree, is_result: bool = False) -> Iterator[Step]:
    """`is_result` says that the node's value is the function's, as a Rust block's last expression is."""
    grammar = tree.grammar
    is_result = is_result and not (node.kind == "expression_statement" and node.text.endswith(";"))
    node = unwrap(node)
    kind = node.kind
    if kind in grammar.blocks:
        children = node.children
        for child in children:
            yield from _steps(child, tree, is_result and child is children[-1])
    elif kind in grammar.branches:
        yield from _branch(node, node.fields("alternative"), tree, is_result)
    elif kind in grammar.loops and (body := node.field("body")):
        yield Step(Action.MAYBE, node, name="loop", then=tuple(_steps(body, tree)))
    elif kind in grammar.cases:
        children = node.children
        inner = (step for child in children for step in _steps(child, tree, is_result and child is children[-1]))
        yield Step(Action.MAYBE, node, name=node.text[:80].partition("\n")[0], then=tuple(inner))
    elif kind in grammar.asserts and (children := node.children):
        yield Step(Action.BRANCH, node, negate(condition_of(children[0], tree)), then=(Step(Action.RAISE, node),))
    elif kind in grammar.raises:
        yield Step(Action.RAISE, node)
    elif kind in grammar.jumps:
        yield Step(Action.JUMP, node)
    elif kind in grammar.returns:
        yield Step(Action.RETURN, node, condition_of(values[0], tree) if (values := node.children) else FALSE)
    elif kind in grammar.bindings:
        yield from _assignment(node, tree)
    elif kind in grammar.calls and (call := call_of(node)).name in _NEVER_RETURN and _is_global(call.callee):
        yield Step(Action.RAISE, node)
    elif is_result and kind not in grammar.functions:
        yield Step(Action.RETURN, node, condition_of(node, tree))
    elif kind in grammar.calls:
        yield Step(Action.CALL, node, condition_of(node, tree), call_of(node).callee)


def _is_global(callee: str) -> bool:
    return callee.rpartition(".")[0] in ("", "os", "sys", "process", "System", "log", "flask", "anyhow", "std.process")


def _branch(node: Node, alternatives: list[Node], tree: Tree, is_result: bool) -> Iterator[Step]:
    if initializer := node.field("initializer"):
        yield from _steps(initializer, tree)
    test, body = node.field("condition"), node.field("consequence")
    if test is None or body is None:
        return
    if alternatives and alternatives[0].kind == "elif_clause":
        otherwise = tuple(_branch(alternatives[0], alternatives[1:], tree, is_result))
    else:
        otherwise = tuple(step for alternative in alternatives for step in _steps(alternative, tree, is_result))
    then = tuple(_steps(body, tree, is_result))
    yield Step(Action.BRANCH, node, condition_of(test, tree), then=then, otherwise=otherwise)


def _assignment(node: Node, tree: Tree) -> Iterator[Step]:
    binding = binding_of(node, tree)
    if binding is None or binding.value.kind in tree.grammar.functions:
        return
    value = condition_of(binding.value, tree)
    if fallback := node.field("alternative"):  # Rust's `let ... else`.
        yield Step(Action.BRANCH, node, negate(value), then=tuple(_steps(fallback, tree)))
    # Of several results it is the last that gets tested, as in Go's `file, err := ...`.
    yield Step(Action.ASSIGN, node, value, binding.name.rpartition(",")[2].strip())
