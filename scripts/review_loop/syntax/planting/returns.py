"""Plants that return another value, of the type that the function declares."""

import re
from collections.abc import Iterator

from review_loop.syntax.languages import Language
from review_loop.syntax.planting.literals import MARK
from review_loop.syntax.planting.site import FUNCTIONS, Kind, Site, ancestors, replacing
from review_loop.syntax.planting.statements import NOTHING, PLAIN_VALUES
from review_loop.syntax.tree import Node, Tree

_NUMERIC = re.compile(r"u?int\d*|float\d*|[iuf](?:\d+|size)|long|double")
_RUST_EMPTY = {"Option": "None", "Vec": "Vec::new()", "String": "String::new()"}


def return_sites(node: Node, tree: Tree) -> Iterator[Site]:
    language, value = tree.language, _returned(node)
    if value is None:
        return
    if language in NOTHING:
        if value.kind not in PLAIN_VALUES or value.child("interpolation", "template_substitution"):
            yield replacing(value, Kind.RETURN, NOTHING[language])
        return
    function = next((each for each in (node, *ancestors(node)) if each.kind in FUNCTIONS), None)
    result = function and function.field("result", "return_type", "type")
    if result is None:
        return
    if language is Language.GO:
        yield from _go_values(node, value.children, _go_types(result))
    elif value.kind not in PLAIN_VALUES and (other := _another(value.text, result.text, language)):
        yield replacing(value, Kind.RETURN, other)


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


def _go_values(statement: Node, values: list[Node], types: list[str]) -> Iterator[Site]:
    if len(values) != len(types):
        return
    for value, type_name in zip(values, types, strict=True):
        other = None if value.kind in PLAIN_VALUES else _another(value.text, type_name, Language.GO)
        if other == "nil" and not _is_tested(value):  # The old statement stays, so that what it names is still used.
            text, shift = statement.text, statement.begin
            changed = text[: value.begin - shift] + other + text[value.stop - shift :]
            yield replacing(statement, Kind.RETURN, f"if false {{ {text} }}; {changed}")
        elif other:
            yield replacing(value, Kind.RETURN, other)


def _is_tested(value: Node) -> bool:
    """As `err` is in `if err != nil { return err }`."""
    branches = (each for each in ancestors(value) if each.kind == "if_statement")
    return any(f"{value.text} != nil" == each.text_of("condition") for each in branches)
