"""Plants that drop a call, an assignment, an argument or a `raise`, or leave a loop the other way."""

import builtins
import re
from collections.abc import Iterator

from review_loop.syntax.languages import Language
from review_loop.syntax.planting.quiet import is_quiet
from review_loop.syntax.planting.site import (
    BOOLEANS,
    CALLS,
    COMPILED,
    FUNCTIONS,
    NUMBERS,
    STRINGS,
    Kind,
    Site,
    ancestors,
    callee,
    replacing,
)
from review_loop.syntax.tree import Node, Tree

NOTHING = {
    Language.PYTHON: "None",
    Language.JAVASCRIPT: "undefined",
    Language.TYPESCRIPT: "undefined as any",
    Language.TSX: "undefined as any",
}
PLAIN_VALUES = (*BOOLEANS, *NUMBERS, *STRINGS, "none", "null", "undefined", "nil", "null_literal", "ellipsis")
_UPDATES = ("augmented_assignment", "augmented_assignment_expression", "compound_assignment_expr", "update_expression")
_WAITS = ("await", "await_expression", "try_expression")
_LOOPS = (
    "for_statement", "while_statement", "for_in_statement", "do_statement", "enhanced_for_statement",
    "for_expression", "while_expression",
)  # fmt: skip


def statement_sites(node: Node, tree: Tree) -> Iterator[Site]:
    language = tree.language
    if language in NOTHING and node.kind in _UPDATES and (sign := node.field("operator")) and sign.text == "+=":
        yield replacing(sign, Kind.OPERATOR, "=")  # Tests that start from zero do not notice.
    if kind := _dropped_as(node, language):
        yield replacing(node, kind, _dropped(node, language))
    elif node.kind.startswith(("break_", "continue_")) and not node.children and _is_in_a_loop(node):
        word = node.kind.partition("_")[0]
        yield Site(Kind.OPERATOR, node.begin, node.begin + len(word), "continue" if word == "break" else "break")
    elif node.kind == "argument_list" and language is Language.PYTHON:
        yield from _dropped_keywords(node)
        # The last argument is often one that may be left out, so that None there goes unnoticed.
        if (last := node.children[-1:]) and last[0].kind in ("identifier", "attribute") and _may_be_optional(node):
            yield replacing(last[0], Kind.ARGUMENT, "None")
    elif node.kind in ("assignment", "variable_declarator") and language in NOTHING:
        value = node.field("right", "value")
        if value and value.kind not in (*PLAIN_VALUES, *FUNCTIONS) and not is_quiet(value) and not _is_update(node):
            yield replacing(value, Kind.ASSIGNMENT, NOTHING[language])


def _dropped_as(node: Node, language: Language) -> Kind | None:
    if node.kind in ("raise_statement", "throw_statement"):
        return None if language in COMPILED else Kind.GUARD
    if language is Language.GO:
        parent = node.parent
        if parent is None or parent.kind != "statement_list" or node.text.startswith("panic("):
            return None
        if node.kind == "assignment_statement":
            return None if node.text_of("left") == "_" else Kind.ASSIGNMENT
        return Kind.CALL if node.kind in ("expression_statement", "defer_statement", "go_statement") else None
    if node.kind != "expression_statement" or (language is Language.JAVA and not _is_in_a_block(node)):
        return None
    inner = node.children[0]
    while inner.kind in _WAITS:
        inner = inner.children[0]
    if inner.kind in CALLS:
        return None if callee(inner) == "super" else Kind.CALL
    if inner.kind in _UPDATES or (inner.kind.startswith("assignment") and _is_update(inner, language)):
        return Kind.ASSIGNMENT
    return None


def _is_in_a_block(statement: Node) -> bool:
    parent = statement.parent
    return parent is not None and parent.kind != "switch_rule"


def _is_update(assignment: Node, language: Language = Language.PYTHON) -> bool:
    """Whether the code would run on without it, and not just fail on a name that has no value."""
    target, value = assignment.field("left"), assignment.field("right")
    if target is None or value is None or value.kind in FUNCTIONS:
        return False
    if language is Language.JAVA and any(each.kind == "constructor_declaration" for each in ancestors(assignment)):
        return False
    if assignment.text_of("operator") not in ("", "="):
        return True
    if target.kind != "identifier":
        return bool(re.search(r"[.\[]", target.text)) and "pattern" not in target.kind
    is_declared_elsewhere = language in NOTHING and language is not Language.PYTHON
    return is_declared_elsewhere or bool(re.search(rf"(?<![\w.]){re.escape(target.text)}\b(?!=)", value.text))


def _dropped(statement: Node, language: Language) -> str:
    # A compiler would miss the variables, imports and exceptions that only this statement uses.
    if language is Language.JAVA:
        return f"{{ if (false) {statement.text} }}"
    if language in COMPILED:
        return f"if false {{ {statement.text} }}"
    return "pass" if language is Language.PYTHON else ";"


def _is_in_a_loop(jump: Node) -> bool:
    for outer in ancestors(jump):
        if outer.kind in _LOOPS:  # An endless loop with another way out may not build.
            return not re.match(r"for \{|while \(true\)|for \(;;\)", outer.text)
        if "switch" in outer.kind or outer.kind in ("select_statement", "loop_expression"):
            return False
    return False


def _may_be_optional(arguments: Node) -> bool:
    """Not that of a built-in, which would only raise, and not a class's base."""
    call = arguments.parent
    return call is not None and call.kind == "call" and call.text_of("function") not in vars(builtins)


def _dropped_keywords(arguments: Node) -> Iterator[Site]:
    listed = arguments.children
    for index, argument in enumerate(listed):
        value = argument.field("value")
        is_keyword = argument.kind == "keyword_argument" and value is not None and value.kind not in PLAIN_VALUES
        if not is_keyword and argument.kind != "dictionary_splat":
            continue
        if comma := re.match(r"[ \t]*,[ \t]*", arguments.text[argument.stop - arguments.begin :]):
            yield Site(Kind.ARGUMENT, argument.begin, argument.stop + comma.end(), "")
        elif index == len(listed) - 1:
            on_one_line = index > 0 and listed[index - 1].end == argument.start
            yield Site(Kind.ARGUMENT, listed[index - 1].stop if on_one_line else argument.begin, argument.stop, "")
