"""Rust."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname

from review_loop.core.languages.base import DISTINCTIVE_NAME_LENGTH, Grammar, Hazard, Language, Names
from review_loop.core.languages.manifests import Dependency, dependencies_in, read_toml, table_at
from review_loop.core.languages.syntax.expressions import CallExpression
from review_loop.core.languages.syntax.mutation import Mutation, MutationKind, ProbePoint, replacing
from review_loop.core.languages.syntax.outline import Definition
from review_loop.core.languages.syntax.signatures import Parameter, normal_type
from review_loop.core.languages.syntax.stubs import name_and_type
from review_loop.core.languages.syntax.tree import Node, Tree


def _read_cargo_toml(text: str) -> Iterator[Dependency]:
    document = read_toml(text)
    for table in (document, table_at(document, "workspace"), *table_at(document, "target").values()):
        for section in ("dependencies", "dev-dependencies", "build-dependencies"):
            yield from dependencies_in(table_at(table, section))
    for patches in table_at(document, "patch").values():
        yield from dependencies_in(table_at(patches))


def _used_paths(node: Node, prefix: Names) -> Iterator[tuple[str, Names]]:
    """The names that part of a `use` binds, each with its whole path."""
    if node.kind in ("use_list", "scoped_use_list"):
        prefix += tuple(re.findall(r"\w+", node.text_of("path")))
        for child in (node.field("list") or node).children:
            yield from _used_paths(child, prefix)
    elif path := (
        *prefix,
        *(
            part
            for part in re.findall(r"\w+", node.text_of("path") if node.field("alias") else node.text)
            if part != "self"
        ),
    ):
        yield "*" if node.kind == "use_wildcard" else node.text_of("alias") or path[-1], path


class Rust(Language):
    name = "rust"
    suffixes = (".rs",)
    grammar = Grammar(
        functions=("function_item", "function_signature_item", "closure_expression"),
        types=("struct_item", "enum_item", "trait_item", "type_item", "impl_item", "mod_item"),
        calls=("call_expression", "macro_invocation"),
        bindings={
            "let_declaration": ("pattern", "value"),
            "assignment_expression": ("left", "right"),
            "const_item": ("name", "value"),
            "field_initializer": ("field", "value"),
        },
        strings=("string_literal", "raw_string_literal"),
        comments=("line_comment", "block_comment"),
        imports=("use_declaration",),
        branches=("if_expression",),
        operations=("binary_expression",),
        decorators=("attribute_item",),
        unsafe=("unsafe_block",),
        binders={
            "static_item": ("name", "value"),
            "compound_assignment_expr": ("left", "right"),
            "for_expression": ("pattern", "value"),
            "let_condition": ("pattern", "value"),
        },
        entries=("field_initializer",),
        blocks=("source_file", "block", "unsafe_block", "else_clause", "match_expression", "match_block"),
        loops=("for_expression", "while_expression", "loop_expression"),
        cases=("match_arm",),
        switches=("loop_expression",),  # A `loop` without its `break` would have another type.
        returns=("return_expression",),
        jumps=("continue_expression", "break_expression"),
        raises=(),
        ternaries=(),
        updates=("compound_assignment_expr",),
        awaits=("await_expression", "try_expression"),
        wrappers=("reference_expression",),
        extensions=("impl_item",),
        enum_members=("enum_variant",),
        hidden_values={"array_type": "length"},
        never_mutated=(
            "type_arguments", "type_parameters", "array_type", "attribute_item", "inner_attribute_item",
            "macro_definition", "extern_modifier",
        ),
    )  # fmt: skip
    is_compiled = returns_last_expression = async_changes_return_type = has_inline_tests = True
    test_support_names = ("tests.rs",)
    index_stems = ("mod",)
    manifests = {"Cargo.toml": _read_cargo_toml}
    inert_decorators = ("allow", "expect", "inline", "must_use", "doc", "deprecated", "cold", "derive")
    test_style = "annotated"
    finds_tests_by_name = False
    print_calls = ("println!", "eprintln!")
    opposite_calls = "to_lowercase : to_uppercase, starts_with : ends_with, is_ok : is_err, is_some : is_none"

    def imported_names(self, node: Node) -> Iterator[tuple[str, Names]]:
        argument = node.field("argument") if node.kind == "use_declaration" else None
        for alias, (first, *rest) in _used_paths(argument, ()) if argument else ():
            yield alias, ("@" if first in ("crate", "super", "self") else first, *rest)

    def parameters(self, function: Node) -> Iterator[Parameter]:
        for node in function.children_of("parameters"):
            if node.kind == "self_parameter":
                yield Parameter("self", normal_type(node.text).removeprefix("mut"))
            elif node.kind == "parameter":
                yield Parameter(node.text_of("pattern"), normal_type(node.text_of("type")))

    def is_public(self, definition: Definition, tree: Tree) -> bool:
        in_trait = definition.parent is not None and definition.parent.node.kind == "trait_item"
        return in_trait or definition.node.kind == "impl_item" or self.is_public_member(definition.node)

    def is_public_member(self, member: Node) -> bool:
        return member.child("visibility_modifier") is not None

    def use_pattern(self, name: str, defined_in: str, used_in: str, text: str) -> str | None:
        stem = basename(defined_in).removesuffix(".rs")
        module = basename(dirname(defined_in)) if stem in ("mod", "lib") else stem
        if len(name) >= DISTINCTIVE_NAME_LENGTH or module in text:
            return None
        return "::" if module == "src" else "(?!)"  # What `src/lib.rs` defines goes by the crate's name.

    def stub_globals(self, statement: Node, tree: Tree) -> Iterator[tuple[Node, str]]:
        if statement.kind in ("const_item", "static_item") and self.is_public_member(statement):
            yield statement, f"pub const {name_and_type(statement, tree)} = ..."

    def marks_test_code(self, decorator: Node) -> bool:
        text = decorator.text
        return text == "#[cfg(test)]" or text.partition("(")[0].rstrip("]").endswith(("[test", "::test", "[rstest"))

    def hazard_of(self, call: CallExpression) -> Hazard | None:
        is_off = call.name.startswith("danger_accept_invalid_") and not call.node.text.endswith("(false)")
        return Hazard.NO_TLS if is_off else None

    def is_exempt(self, node: Node) -> bool:
        """Skip tests, and macros, whose arguments are not parsed."""
        if node.kind == "macro_invocation":
            return node.text_of("macro") != "vec"
        before = node.previous if node.kind in ("mod_item", "function_item", "impl_item") else None
        while before and before.kind in ("attribute_item", *self.grammar.comments):
            if re.match(r"#\[(?:cfg\((?:all\()?|\w+::)?(?:test|bench)\b", before.text):
                return True
            before = before.previous
        return False

    def binds_a_name(self, condition: Node) -> bool:
        return condition.kind in ("let_condition", "let_chain")

    def must_keep_literal(self, literal: Node, operand: Node, user: Node) -> bool:
        is_length = user.field_contains("length", operand)
        return user.kind == "field_expression" or is_length or user.kind.endswith("pattern")

    def dropped(self, statement: Node) -> str:
        return f"if false {{ {statement.text} }}"

    def empty_value(self, type_name: str) -> str | None:
        return {"Option": "None", "Vec": "Vec::new()", "String": "String::new()"}.get(type_name.partition("<")[0])

    def extra_mutations(self, node: Node) -> Iterator[Mutation]:
        if node.kind == "range_expression" and len(node.children) == 2 and (dots := node.child("..", "..=")):
            yield replacing(dots, MutationKind.BOUNDARY, ".." if dots.kind == "..=" else "..=")

    def probe(self, path: str) -> str:
        return f"let _ = ::std::fs::create_dir({path})"

    def probe_point(self, node: Node, parent: Node) -> ProbePoint | None:
        has_attribute = (previous := node.previous) is not None and previous.kind == "attribute_item"
        return None if has_attribute or node.kind.endswith("_item") else super().probe_point(node, parent)

    def runs_at_compile_time(self, node: Node) -> bool:
        modifiers = node.child("function_modifiers") if node.kind == "function_item" else None
        return node.kind in ("const_item", "static_item") or (modifiers is not None and "const" in modifiers.text)
