"""A file's public face: enough to call it, and nothing of how it works.

Bodies, values, defaults, numbers, decorators' arguments, comments and docstrings are all left out. A stub is built up
from names and types, rather than cut down from the source, so a form that is not known here is missing and never leaks.
"""

import re
from collections.abc import Iterator

from review_loop.core.languages.syntax.outline import Definition, definitions
from review_loop.core.languages.syntax.signatures import public_definitions
from review_loop.core.languages.syntax.testcases import reachable_names
from review_loop.core.languages.syntax.tree import Node, Tree
from review_loop.core.languages.table import Language

_INDENT = "    "
_VALUE_FIELDS = {
    "default_parameter": "value",
    "typed_default_parameter": "value",
    "required_parameter": "value",
    "optional_parameter": "value",
    "assignment_pattern": "right",
    "object_assignment_pattern": "right",
    "keyword_argument": "value",
    "array_type": "length",
}
_NUMBERS = ("integer", "float", "number", "int_literal", "integer_literal", "decimal_integer_literal")
_CALLS = ("call", "call_expression", "new_expression", "lambda", "arrow_function")
_FIELDS = (
    "public_field_definition", "field_definition", "property_signature", "field_declaration", "constant_declaration",
)  # fmt: skip
_SHAPES = ("interface_declaration", "type_alias_declaration")
_MEMBERS = ("enum_assignment", "enum_constant", "enum_variant")
_DECLARATORS = ("variable_declarator", "const_spec", "var_spec")
_RECORD = re.compile(r"""(?:collections\.)?namedtuple\([\w\s,'"\[\]()]*\)""")  # Only names: no `defaults=`.
_KEYWORDS = {"variable_declarator": "const ", "var_spec": "var "}


def stub_lines(tree: Tree) -> list[str]:
    """In reading order. Where the parser lost its way a body could pass for an interface, so less is shown."""
    defined = definitions(tree)
    functions = {each.node.begin for each in defined if each.is_function}
    public = {each.node.begin for each in public_definitions(defined, tree)} | _also_public(defined)
    public |= _types_needed(defined, public, tree) | _inherited(defined, public, tree)
    placed = [] if tree.faults else [(node.begin, line) for node, line in _top_level(tree, functions)]
    shown: set[int] = set()
    for each in defined:
        is_block = each.node.kind == "impl_item"
        is_reachable = each.parent is None or (each.parent.node.begin in shown and not each.parent.is_function)
        is_member = not each.parent and _is_in_an_exported_object(each.node)  # Shown with that object.
        if is_member or not is_reachable or not (is_block or each.node.begin in public):
            continue
        if any(fault.begin < _header_end(each) and each.node.begin <= fault.stop for fault in tree.faults):
            continue
        shown.add(each.node.begin)
        indent = _INDENT * _depth(each)
        marks = [f"@{mark.name}" for mark in sorted(each.decorators, key=lambda mark: mark.node.begin)]
        lines = [*marks, _header(each, tree)]
        if not each.is_function and not tree.faults:
            lines += [_INDENT + line for line in _members(each, tree, functions)]
        placed += [(each.node.begin, indent + line) for line in lines]
    return [line for _, line in sorted(placed, key=lambda pair: pair[0])]


def _also_public(defined: list[Definition]) -> set[int]:
    """Python's operators and protocols, a nameless default export, and a function in an exported Go variable."""
    return {
        each.node.begin
        for each in defined
        if (each.parent and re.fullmatch(r"__\w+__", each.name))
        or (not each.name and (holder := each.node.parent) and holder.kind == "export_statement")
        or (each.name[:1].isupper() and (holder := _holder(each.node)) and holder.kind == "var_spec")
    }


def _is_in_an_exported_object(node: Node) -> bool:
    statement = node
    while statement.parent and statement.parent.parent:
        statement = statement.parent
    return bool(node.parent and node.parent.kind in ("object", "pair") and statement.kind == "export_statement")


def _holder(node: Node) -> Node | None:
    parent = node.parent
    return parent.parent if parent and parent.kind == "expression_list" else parent


def _types_needed(defined: list[Definition], public: set[int], tree: Tree) -> set[int]:
    """In TypeScript a caller has to match a type that is not exported, if a public signature names it."""
    types = [each for each in defined if each.node.kind in _SHAPES and not each.parent]
    headers = (tree.text[each.node.begin : _header_end(each)] for each in defined if each.node.begin in public)
    named = reachable_names(set(re.findall(r"\w+", " ".join(headers))), types)
    return {each.node.begin for each in types if each.name in named and tree.language is not Language.JAVA}


def _inherited(defined: list[Definition], public: set[int], tree: Tree) -> set[int]:
    """A private class that a public one extends, with its public methods."""
    classes = [each for each in defined if not each.is_function and not each.parent]
    headers = " ".join(tree.text[each.node.begin : _header_end(each)] for each in classes if each.node.begin in public)
    bases = {each.node.begin for each in classes if each.name in re.findall(r"\w+", headers)} - public
    methods = (each for each in defined if each.parent and each.parent.node.begin in bases)
    return bases | {
        each.node.begin for each in methods if not each.name.startswith(("_", "#")) and _is_public(each.node, tree)
    }


def _depth(definition: Definition) -> int:
    return 1 + _depth(definition.parent) if definition.parent else 0


def _body(definition: Definition) -> Node | None:
    node = definition.node
    if node.kind == "type_spec" and (kind := node.field("type")) and kind.kind in ("struct_type", "interface_type"):
        return kind.child("field_declaration_list", "{")
    return node.field("body")


def _header_end(definition: Definition) -> int:
    body = _body(definition)
    return body.begin if body else definition.node.stop


def _header(definition: Definition, tree: Tree) -> str:
    node, holder = definition.node, _holder(definition.node)
    text = _masked(node, _header_end(definition), tree)
    if holder and holder.kind in tree.grammar.bindings:
        text = f"{_static(holder)}{_KEYWORDS.get(holder.kind, '')}{definition.name} = {text}"
    if holder and holder.kind == "export_statement":
        text = f"export {'default ' * bool(holder.child('default'))}{text}"
    elif definition.node.kind in ("type_spec", "type_alias"):
        text = f"type {text}"
    elif tree.language in (Language.TYPESCRIPT, Language.TSX, Language.JAVASCRIPT) and not definition.parent:
        text = text if "exports" in definition.name or node.kind in _SHAPES else f"export {text}"
    return f"{text} ..." if definition.is_function and node.field("body") else text


def _top_level(tree: Tree, functions: set[int]) -> Iterator[tuple[Node, str]]:
    for statement in tree.root.children:
        if statement.kind in ("package_clause", "package_declaration"):
            yield statement, _masked(statement, statement.stop, tree)
        elif tree.language is Language.PYTHON:
            yield from ((statement, line) for line in _assigned(statement, tree))
        elif statement.kind == "export_statement" and statement.child("export_clause", "*", "namespace_export"):
            yield statement, _masked(statement, statement.stop, tree)
        elif statement.kind == "export_statement":
            declared = _declarators(statement.field("declaration"), functions)
            yield from ((node, f"export const {_named(node, tree)} = {_callable(node, tree)}") for node in declared)
            if (value := statement.field("value")) and value.kind == "object":
                yield statement, f"export default {_callable(statement, tree)}"
        elif statement.kind in ("const_declaration", "var_declaration"):
            exported = (node for node in _declarators(statement, functions) if node.text[:1].isupper())
            yield from ((node, f"{statement.kind.partition('_')[0]} {_named(node, tree)} = ...") for node in exported)
        elif statement.kind in ("const_item", "static_item") and statement.child("visibility_modifier"):
            yield statement, f"pub const {_named(statement, tree)} = ..."


def _callable(holder: Node, tree: Tree) -> str:
    """Of an object, only the members that can be called."""
    value, members = holder.field("value"), []
    for node in value.children if value and value.kind == "object" else ():
        function = node.field("value") or node
        if function.kind in tree.grammar.functions and (body := function.field("body")):
            key = f"{node.text_of('key')}: " * (node.kind == "pair")
            members.append(f"{key}{_masked(function, body.begin, tree)} ...")
    return f"{{ {', '.join(members)}, ... }}" if members else "..."


def _declarators(declaration: Node | None, functions: set[int]) -> Iterator[Node]:
    for node in declaration.children if declaration else ():
        value, name = node.field("value"), node.field("name")
        if node.kind == "var_spec_list":
            yield from _declarators(node, functions)
        elif node.kind in _DECLARATORS and name and name.kind == "identifier":
            yield from [] if value and value.begin in functions else [node]


def _assigned(statement: Node, tree: Tree) -> Iterator[str]:
    for node in statement.children if statement.kind == "expression_statement" else ():
        if node.kind == "assignment" and re.fullmatch(r"[^\W_]\w*", node.text_of("left")):
            value = node.text_of("right")
            is_record = _RECORD.fullmatch(value)
            yield _named(node, tree) + f" = {' '.join(value.split()) if is_record else '...'}" * bool(value)


def _members(definition: Definition, tree: Tree, functions: set[int]) -> Iterator[str]:
    body = _body(definition)
    for node in body.children if body else ():
        value = node.field("value")
        if tree.language is Language.PYTHON:
            yield from _assigned(node, tree)
        elif node.kind in _MEMBERS or node.kind == "property_identifier":
            yield node.text_of("name") or node.text
        elif node.kind in _FIELDS and _is_public(node, tree) and not (value and value.begin in functions):
            yield _static(node) + _named(node, tree)


def _static(field: Node) -> str:
    return "static " * bool((field.child("modifiers") or field).child("static"))


def _is_public(field: Node, tree: Tree) -> bool:
    if tree.language is Language.GO:
        return field.text[:1].isupper()
    if tree.language is Language.RUST:
        return bool(field.child("visibility_modifier"))
    modifiers = field.child("modifiers", "accessibility_modifier")
    if tree.language is Language.JAVA:
        return field.kind == "constant_declaration" or bool(modifiers and modifiers.child("public"))
    return not (modifiers and modifiers.text != "public") and field.text_of("name", "property")[:1] not in "#_"


def _named(node: Node, tree: Tree) -> str:
    holder = node.field("declarator") or node
    name = ", ".join(each.text for each in holder.fields("name")) or holder.text_of("left", "property")
    kind = node.field("type")
    typed = _masked(kind, kind.stop, tree).removeprefix(":").strip() if kind else ""
    return f"{name}{'?' * bool(node.child('?'))}: {typed}".strip(": ")


def _masked(node: Node, stop: int, tree: Tree) -> str:
    """The text of a header or a type, up to `stop`, on one line."""
    comments = [(each, " ") for each in tree.find(tree.grammar.comments) if node.begin <= each.begin < stop]
    pieces, position = [], node.begin
    for cut, instead in sorted([*_cuts(node, stop, tree), *comments], key=lambda pair: pair[0].begin):
        if cut.begin >= position:
            pieces += [tree.text[position : cut.begin], instead]
            position = cut.stop
    flat = " ".join("".join([*pieces, tree.text[position:stop]]).split())
    return re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", flat)


def _cuts(node: Node, stop: int, tree: Tree) -> Iterator[tuple[Node, str]]:
    value = node.field(_VALUE_FIELDS[node.kind]) if node.kind in _VALUE_FIELDS else node.field("tag")
    for child in node.children:
        if child.begin >= stop:
            break
        if child.kind in tree.grammar.decorators:
            yield child, ""
        elif child.kind in (*_NUMBERS, *_CALLS) or (value and value.begin == child.begin):
            yield child, "..."
        else:
            yield from _cuts(child, stop, tree)
