"""A file's public interface: enough to call it, and nothing of how it works.

Bodies, values, defaults, numbers, decorators' arguments, comments and docstrings are all left out. A stub is built up
from names and types, rather than cut down from the source, so an unknown construct is missing and can never leak.
"""

import re
from collections.abc import Iterable, Iterator

from review_loop.core.languages.syntax.outline import Definition, definitions, holder_of, reachable_names
from review_loop.core.languages.syntax.signatures import public_definitions
from review_loop.core.languages.syntax.tree import Node, Tree

_INDENT = "    "


def stub_lines(tree: Tree) -> list[str]:
    """The stub's lines, in source order. After a syntax error less is shown, since a body could pass for a header."""
    language, errors = tree.language, tree.syntax_errors
    defined = definitions(tree)
    public = _offsets([*public_definitions(defined, tree), *filter(language.is_public_in_stub, defined)])
    structural = [each for each in defined if each.node.kind in tree.grammar.structural_types and not each.parent]
    needed = reachable_names(_names_in_headers(defined, public, tree), structural)  # Callers must match these types.
    public |= _offsets(each for each in structural if each.name in needed) | _inherited_offsets(defined, public, tree)
    statements = [] if errors else tree.root.children
    placed = [(node.begin, line) for statement in statements for node, line in language.stub_globals(statement, tree)]
    depths: dict[int, int] = {}  # The nesting depth of each definition that is shown, by offset.
    for each in defined:
        is_reachable = each.parent is None or (each.parent.node.begin in depths and not each.is_local)
        if not is_reachable or not (each.node.begin in public or each.node.kind in tree.grammar.extensions):
            continue
        if any(error.begin < _header_stop(each) and each.node.begin <= error.stop for error in errors):
            continue
        if (header := _header(each, tree)) is None:
            continue
        depth = depths[each.node.begin] = depths[each.parent.node.begin] + 1 if each.parent else 0
        decorators = sorted(each.decorators, key=lambda decorator: decorator.node.begin)
        lines = [*(f"@{decorator.name}" for decorator in decorators), header]
        if not each.is_function and not errors:
            lines += [_INDENT + line for line in _members(each.node, tree)]
        placed += [(each.node.begin, _INDENT * depth + line) for line in lines]
    return [line for _, line in sorted(placed, key=lambda pair: pair[0])]


def name_and_type(node: Node, tree: Tree) -> str:
    holder = node.field("declarator") or node
    name = ", ".join(each.text for each in holder.fields("name")) or holder.text_of("left", "property")
    declared = node.field("type")
    type_text = without_values(declared, tree).removeprefix(":").strip() if declared else ""
    return f"{name}{'?' if node.child('?') else ''}: {type_text}".strip(": ")


def without_values(node: Node, tree: Tree, stop: int | None = None) -> str:
    """The text of a header or a type, up to `stop`, on one line and with `...` for each value."""
    stop = node.stop if stop is None else stop
    comments = [(each, " ") for each in tree.find(tree.grammar.comments) if node.begin <= each.begin < stop]
    flat = " ".join(tree.edited([*_hidden_parts(node, stop), *comments], node.begin, stop).split())
    return re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", flat)


def holds_function(node: Node, tree: Tree) -> bool:
    """Whether a variable or a field is set to a function, and so is shown as a definition."""
    return (value := node.field("value")) is not None and value.begin in tree.function_offsets


def _hidden_parts(node: Node, stop: int) -> Iterator[tuple[Node, str]]:
    grammar = node.grammar
    value = node.field(grammar.hidden_values[node.kind]) if node.kind in grammar.hidden_values else None
    equals = None if grammar.hidden_values else node.child("=")
    for child in node.children:
        if child.begin >= stop:
            break
        is_value = (value and value.begin == child.begin) or (equals and equals.begin < child.begin)
        if child.kind in grammar.decorators:
            yield child, ""
        elif is_value or child.kind in (*grammar.numbers, *grammar.calls, *grammar.lambdas):
            yield child, "..."
        else:
            yield from _hidden_parts(child, stop)


def _offsets(defined: Iterable[Definition]) -> set[int]:
    return {each.node.begin for each in defined}


def _names_in_headers(defined: list[Definition], public: set[int], tree: Tree) -> set[str]:
    headers = (tree.text[each.node.begin : _header_stop(each)] for each in defined if each.node.begin in public)
    return set(re.findall(r"\w+", " ".join(headers)))


def _inherited_offsets(defined: list[Definition], public: set[int], tree: Tree) -> set[int]:
    """The offsets of private classes that a public class extends, and of their public methods."""
    classes = [each for each in defined if not each.is_function and not each.parent]
    names = _names_in_headers(classes, public, tree)
    bases = _offsets(each for each in classes if each.name in names) - public
    methods = (each for each in defined if each.parent and each.parent.node.begin in bases)
    public_methods = (each for each in methods if tree.language.is_public_member(each.node))
    return bases | _offsets(each for each in public_methods if not each.name.startswith(("_", "#")))


def _header_stop(definition: Definition) -> int:
    body = definition.node.language.body_of(definition.node)
    return body.begin if body else definition.node.stop


def _header(definition: Definition, tree: Tree) -> str | None:
    text = without_values(definition.node, tree, _header_stop(definition))
    if (holder := holder_of(definition.node)) and holder.kind in tree.grammar.bindings:
        text = f"{_static_prefix(holder)}{definition.name} = {text}"
    if definition.is_function and tree.language.body_of(definition.node):
        text += " ..."
    return tree.language.stub_header(definition, text)


def _members(node: Node, tree: Tree) -> Iterator[str]:
    body = tree.language.body_of(node)
    for member in body.children if body else ():
        if member.kind in tree.grammar.enum_members:
            yield member.text_of("name") or member.text
        elif member.kind not in tree.grammar.fields:
            yield from tree.language.stub_member(member, tree)
        elif tree.language.is_public_member(member) and not holds_function(member, tree):
            yield _static_prefix(member) + name_and_type(member, tree)


def _static_prefix(field: Node) -> str:
    return "static " if (field.child("modifiers") or field).child("static") else ""
