"""Plants that drop a guard or turn a condition round."""

from collections.abc import Iterator

from review_loop.syntax.languages import Language
from review_loop.syntax.planting.operators import NEGATIONS, binds_a_name
from review_loop.syntax.planting.site import BOOLEANS, Kind, Site, replacing, unwrapped
from review_loop.syntax.tree import Node, Tree

_BRANCHES = ("if_statement", "elif_clause", "if_expression", "ternary_expression")


def condition_sites(node: Node, tree: Tree) -> Iterator[Site]:
    condition = _condition_of(node)
    if condition is None or condition.kind in BOOLEANS or binds_a_name(condition):
        return
    yield replacing(condition, Kind.GUARD, _always(node.kind == "if_clause", condition, tree.language))
    operator = " ".join(condition.text_of("operators", "operator").split())
    if node.kind in ("conditional_expression", "ternary_expression"):
        yield replacing(condition, Kind.GUARD, _always(True, condition, tree.language))
    elif operator not in NEGATIONS and not _is_negated(condition):  # Those are turned round by their operator.
        sign = "not " if tree.language is Language.PYTHON else "!"
        yield replacing(condition, Kind.NEGATION, f"{sign}({condition.text})")


def _is_negated(condition: Node) -> bool:
    return condition.kind != "non_null_expression" and condition.child("not", "!") is not None


def _condition_of(node: Node) -> Node | None:
    if node.kind in ("conditional_expression", "if_clause"):
        return unwrapped(node.children[1 if node.kind == "conditional_expression" else 0])
    found = node.field("condition") if node.kind in _BRANCHES else None
    return found and unwrapped(found)


def _always(value: bool, condition: Node, language: Language) -> str:
    if language is Language.PYTHON:
        return f"({condition.text}) {'or' if value else 'and'} {value}" if ":=" in condition.text else str(value)
    if language is Language.JAVASCRIPT:
        return str(value).lower()
    # The condition stays, so that its variables are still used and its types still narrowed.
    return f"({condition.text}) {'|| true' if value else '&& false'}"
