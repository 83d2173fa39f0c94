"""Plants that drop a call, an assignment, an argument or a `raise`, or leave a loop the other way.

Plants that return another value, of the type that the function declares.
"""

import builtins
import re
from collections.abc import Iterator

from review_loop.core.languages.syntax.mutation import (
    BOOLEANS,
    CALLS,
    COMPILED,
    FUNCTIONS,
    NUMBERS,
    STRINGS,
    Mutation,
    MutationKind,
    ancestors,
    callee,
    replacing,
)
from review_loop.core.languages.syntax.tree import Node, Tree
from review_loop.core.languages.table import Language
from review_loop.spec.mutants.operators.exempt import is_quiet
from review_loop.spec.mutants.operators.expressions import MARK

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


def statement_sites(node: Node, tree: Tree) -> Iterator[Mutation]:
    language = tree.language
    if language in NOTHING and node.kind in _UPDATES and (sign := node.field("operator")) and sign.text == "+=":
        yield replacing(sign, MutationKind.OPERATOR, "=")  # Tests that start from zero do not notice.
    if kind := _dropped_as(node, language):
        yield replacing(node, kind, _dropped(node, language))
    elif node.kind.startswith(("break_", "continue_")) and not node.children and _is_in_a_loop(node):
        word = node.kind.partition("_")[0]
        yield Mutation(
            MutationKind.OPERATOR, node.begin, node.begin + len(word), "continue" if word == "break" else "break"
        )
    elif node.kind == "argument_list" and language is Language.PYTHON:
        yield from _dropped_keywords(node)
        # The last argument is often one that may be left out, so that None there goes unnoticed.
        if (last := node.children[-1:]) and last[0].kind in ("identifier", "attribute") and _may_be_optional(node):
            yield replacing(last[0], MutationKind.ARGUMENT, "None")
    elif node.kind in ("assignment", "variable_declarator") and language in NOTHING:
        value = node.field("right", "value")
        if value and value.kind not in (*PLAIN_VALUES, *FUNCTIONS) and not is_quiet(value) and not _is_update(node):
            yield replacing(value, MutationKind.ASSIGNMENT, NOTHING[language])


def _dropped_as(node: Node, language: Language) -> MutationKind | None:
    if node.kind in ("raise_statement", "throw_statement"):
        return None if language in COMPILED else MutationKind.GUARD
    if language is Language.GO:
        parent = node.parent
        if parent is None or parent.kind != "statement_list" or node.text.startswith("panic("):
            return None
        if node.kind == "assignment_statement":
            return None if node.text_of("left") == "_" else MutationKind.ASSIGNMENT
        return MutationKind.CALL if node.kind in ("expression_statement", "defer_statement", "go_statement") else None
    if node.kind != "expression_statement" or (language is Language.JAVA and not _is_in_a_block(node)):
        return None
    inner = node.children[0]
    while inner.kind in _WAITS:
        inner = inner.children[0]
    if inner.kind in CALLS:
        return None if callee(inner) == "super" else MutationKind.CALL
    if inner.kind in _UPDATES or (inner.kind.startswith("assignment") and _is_update(inner, language)):
        return MutationKind.ASSIGNMENT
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


def _dropped_keywords(arguments: Node) -> Iterator[Mutation]:
    listed = arguments.children
    for index, argument in enumerate(listed):
        value = argument.field("value")
        is_keyword = argument.kind == "keyword_argument" and value is not None and value.kind not in PLAIN_VALUES
        if not is_keyword and argument.kind != "dictionary_splat":
            continue
        if comma := re.match(r"[ \t]*,[ \t]*", arguments.text[argument.stop - arguments.begin :]):
            yield Mutation(MutationKind.ARGUMENT, argument.begin, argument.stop + comma.end(), "")
        elif index == len(listed) - 1:
            on_one_line = index > 0 and listed[index - 1].end == argument.start
            yield Mutation(
                MutationKind.ARGUMENT, listed[index - 1].stop if on_one_line else argument.begin, argument.stop, ""
            )


_NUMERIC = re.compile(r"u?int\d*|float\d*|[iuf](?:\d+|size)|long|double")
_RUST_EMPTY = {"Option": "None", "Vec": "Vec::new()", "String": "String::new()"}


def return_sites(node: Node, tree: Tree) -> Iterator[Mutation]:
    language, value = tree.language, _returned(node)
    if value is None:
        return
    if language in NOTHING:
        if value.kind not in PLAIN_VALUES or value.child("interpolation", "template_substitution"):
            yield replacing(value, MutationKind.RETURN, NOTHING[language])
        return
    function = next((each for each in (node, *ancestors(node)) if each.kind in FUNCTIONS), None)
    result = function and function.field("result", "return_type", "type")
    if result is None:
        return
    if language is Language.GO:
        yield from _go_values(node, value.children, _go_types(result))
    elif value.kind not in PLAIN_VALUES and (other := _another(value.text, result.text, language)):
        yield replacing(value, MutationKind.RETURN, other)


def _returned(node: Node) -> Node | None:
    if node.kind in ("return_statement", "return_expression"):
        return next(iter(node.children), None)
    body = node.field("body") if node.kind in ("lambda", "arrow_function", "function_item") else None
    if body is None or node.kind != "function_item":
        return None if body is None or body.kind == "statement_block" else body
    tail = body.children[-1:]  # Rust returns its last expression.
    is_value = tail and not re.search("statement|declaration|item|return|macro", tail[0].kind)
    return tail[0] if is_value else None


def _another(value: str, type_name: str, language: Language) -> str | None:
    bracketed = value if re.fullmatch(r"[\w.]+", value) else f"({value})"
    if type_name in ("bool", "boolean"):
        return f"!{bracketed}"
    if _NUMERIC.fullmatch(type_name):
        return f"{bracketed} + {'1.0' if re.fullmatch('f32|f64', type_name) else '1'}"
    if language is Language.RUST:
        return _RUST_EMPTY.get(type_name.partition("<")[0])
    if type_name.lower() == "string":
        return f'{bracketed} + "{MARK}"'
    if language is Language.JAVA:
        return "null" if type_name[0].isupper() else None
    return "nil" if type_name == "error" or type_name.startswith(("*", "[]", "map[")) else None


def _go_types(result: Node) -> list[str]:
    if result.kind != "parameter_list":
        return [result.text]
    return [each.text_of("type") for each in result.children for _ in each.fields("name") or [each]]


def _go_values(statement: Node, values: list[Node], types: list[str]) -> Iterator[Mutation]:
    if len(values) != len(types):
        return
    for value, type_name in zip(values, types, strict=True):
        other = None if value.kind in PLAIN_VALUES else _another(value.text, type_name, Language.GO)
        if other == "nil" and not _is_tested(value):  # The old statement stays, so that what it names is still used.
            text, shift = statement.text, statement.begin
            changed = text[: value.begin - shift] + other + text[value.stop - shift :]
            yield replacing(statement, MutationKind.RETURN, f"if false {{ {text} }}; {changed}")
        elif other:
            yield replacing(value, MutationKind.RETURN, other)


def _is_tested(value: Node) -> bool:
    """As `err` is in `if err != nil { return err }`."""
    branches = (each for each in ancestors(value) if each.kind == "if_statement")
    return any(f"{value.text} != nil" == each.text_of("condition") for each in branches)
