"""What a definition promises to other files."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from typing import NamedTuple

from review_loop.core.languages.syntax.outline import Definition
from review_loop.core.languages.syntax.tree import Node, Tree
from review_loop.core.languages.table import Language


class PassedBy(Enum):
    POSITION = "by position"
    KEYWORD = "by keyword"
    EITHER = "by position or keyword"
    REST = "any further positions"
    REST_KEYWORDS = "any further keywords"


class Parameter(NamedTuple):
    name: str
    type: str = ""  # Without spaces. Empty where no compiler holds callers to it.
    optional: bool = False
    passing: PassedBy = PassedBy.POSITION
    default: str = ""


class Signature(NamedTuple):
    parameters: tuple[Parameter, ...]
    returns: str
    is_async: bool


def signature_of(function: Definition, tree: Tree) -> Signature:
    node = function.node
    listed = node.field("parameters")
    parameters = listed.children if listed else node.fields("parameter")
    returns = node.field("return_type", "result", "type") if tree.language is not Language.PYTHON else None
    if returns and returns.kind == "parameter_list":
        returned = ",".join(parameter.type for parameter in _go_parameters(returns.children))
    else:
        returned = _type(returns.text) if returns else ""
    is_async = bool((node.child("function_modifiers") or node).child("async"))
    return Signature(tuple(_PARAMETERS[tree.language](parameters)), returned, is_async)


def public_definitions(definitions: Iterable[Definition], tree: Tree) -> list[Definition]:
    """Those that other files may use. `definitions` must hold each one's parents, in reading order."""
    visible = _VISIBILITY[tree.language](tree)
    public: dict[Node, Definition] = {}
    for definition in definitions:
        parent = definition.parent
        reachable = parent is None or (parent.node in public and not parent.is_function)
        if reachable and definition.name and not definition.given_to and visible(definition):
            public[definition.node] = definition
    return [definition for definition in public.values() if definition.node.kind != "impl_item"]


def _type(text: str) -> str:
    return re.sub(r"'\w+\b(?!')|\s+|^:|[,;](?=\s*+[)}>\]])", "", text).replace("'", '"')


def _python_parameters(nodes: list[Node]) -> Iterator[Parameter]:
    kinds = [node.kind for node in nodes]
    passing = PassedBy.POSITION if "positional_separator" in kinds else PassedBy.EITHER
    for node in nodes:
        name = (node.text_of("name") or node.text).partition(":")[0].strip()
        if name == "/":
            passing = PassedBy.EITHER
        elif name.startswith("**"):
            yield Parameter(name, optional=True, passing=PassedBy.REST_KEYWORDS)
        elif name.startswith("*"):
            passing = PassedBy.KEYWORD
            if name != "*":
                yield Parameter(name, optional=True, passing=PassedBy.REST)
        elif name not in ("self", "cls"):
            default = _type(node.text_of("value"))
            yield Parameter(name, "", bool(default), passing, default)


def _script_parameters(nodes: list[Node]) -> Iterator[Parameter]:
    for node in nodes:
        name = node.text_of("pattern", "left") or node.text
        default = _type(node.text_of("value", "right"))
        passing = PassedBy.REST if name.startswith("...") else PassedBy.POSITION
        optional = bool(default) or node.kind == "optional_parameter" or passing is PassedBy.REST
        if name != "this":
            yield Parameter("{...}" if name[:1] == "{" else name, _script_type(node), optional, passing, default)


def _script_type(parameter: Node) -> str:
    """An object of options is known by the members that it requires, so that it may gain optional ones."""
    members = (annotation := parameter.field("type")) and annotation.child("object_type")
    if not members:
        return _type(parameter.text_of("type"))
    return "{" + ";".join(sorted(_type(member.text) for member in members.children if not member.child("?"))) + "}"


def _go_parameters(nodes: list[Node]) -> Iterator[Parameter]:
    for node in nodes:
        rest = node.kind == "variadic_parameter_declaration"
        for name in [name.text for name in node.fields("name")] or [node.text]:
            kind = _type(node.text_of("type")).replace("interface{}", "any")
            yield Parameter(name, kind, rest, PassedBy.REST if rest else PassedBy.POSITION)


def _java_parameters(nodes: list[Node]) -> Iterator[Parameter]:
    for node in nodes:
        if node.kind == "spread_parameter" and len(parts := node.children) > 1:
            yield Parameter(parts[-1].text, _type(parts[-2].text), True, PassedBy.REST)
        else:
            yield Parameter(node.text_of("name"), _type(node.text_of("type")))


def _rust_parameters(nodes: list[Node]) -> Iterator[Parameter]:
    for node in nodes:
        if node.kind == "self_parameter":
            yield Parameter("self", _type(node.text).removeprefix("mut"))
        elif node.kind == "parameter":
            yield Parameter(node.text_of("pattern"), _type(node.text_of("type")))


Visible = Callable[[Definition], bool]


def _python_visibility(tree: Tree) -> Visible:
    return lambda definition: not definition.name.startswith("_") or definition.name in ("__init__", "__call__")


def _go_visibility(tree: Tree) -> Visible:
    def visible(definition: Definition) -> bool:
        is_exported = all(part[:1].isupper() for part in definition.qualified.split("."))
        return is_exported and definition.node.kind != "func_literal"  # One is named for the field that it fills.

    return visible


def _java_visibility(tree: Tree) -> Visible:
    def visible(definition: Definition) -> bool:
        modifiers = definition.node.child("modifiers")
        if definition.parent and definition.parent.node.kind == "interface_declaration":
            return not (modifiers and modifiers.child("private"))
        return bool(modifiers and modifiers.child("public", "protected"))

    return visible


def _rust_visibility(tree: Tree) -> Visible:
    def visible(definition: Definition) -> bool:
        in_trait = definition.parent and definition.parent.node.kind == "trait_item"
        return bool(in_trait or definition.node.kind == "impl_item" or definition.node.child("visibility_modifier"))

    return visible


def _script_visibility(tree: Tree) -> Visible:
    exported = {"exports", "module"}
    for statement in tree.root.children:
        text = statement.text
        if declaration := statement.kind == "export_statement" and statement.field("declaration"):
            exported.update(part.text_of("name") for part in [declaration, *declaration.children])
        elif re.match(r"export\b|(?:(?:var|let|const) \w+ = )?(?:module\.)?exports\b", text):
            # Only the names listed count, and not those in the body of a function that is exported in place.
            exported.update(re.findall(r"[\w$]+", text.partition("(")[0]))

    def visible(definition: Definition) -> bool:
        holder = definition.node if definition.node.field("name") else definition.node.parent or definition.node
        modifier = holder.child("accessibility_modifier")
        if definition.name.rpartition(".")[2].startswith(("#", "_")) or (modifier and modifier.text == "private"):
            return False
        return bool(definition.parent) or definition.name.partition(".")[0] in exported

    return visible


_SCRIPTS = (Language.JAVASCRIPT, Language.TYPESCRIPT, Language.TSX)
_PARAMETERS = {
    Language.PYTHON: _python_parameters,
    Language.GO: _go_parameters,
    Language.JAVA: _java_parameters,
    Language.RUST: _rust_parameters,
    **dict.fromkeys(_SCRIPTS, _script_parameters),
}
_VISIBILITY = {
    Language.PYTHON: _python_visibility,
    Language.GO: _go_visibility,
    Language.JAVA: _java_visibility,
    Language.RUST: _rust_visibility,
    **dict.fromkeys(_SCRIPTS, _script_visibility),
}
