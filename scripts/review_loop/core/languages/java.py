"""Java."""

import re
from collections.abc import Iterator

from review_loop.core.languages.base import Grammar, Hazard, Language, Names
from review_loop.core.languages.manifests import Dependency
from review_loop.core.languages.syntax.expressions import CallExpression
from review_loop.core.languages.syntax.mutation import ProbePoint
from review_loop.core.languages.syntax.outline import Definition
from review_loop.core.languages.syntax.signatures import Parameter, PassedBy, normal_type
from review_loop.core.languages.syntax.stubs import without_values
from review_loop.core.languages.syntax.tree import Node, Tree


def _read_pom(text: str) -> Iterator[Dependency]:
    open_tags: list[str] = []
    for tag in re.finditer(r"(?s)<!--.*?(?:-->|\Z)|<(?P<closes>/?)(?P<name>[\w.-]++)[^<>]*+>(?P<text>[^<]*+)", text):
        if tag["closes"]:
            del open_tags[-1:]
        elif tag["name"] and not tag[0].partition(">")[0].endswith("/"):
            if tag["name"] == "artifactId" and open_tags[-1:] in (["dependency"], ["plugin"]):
                yield Dependency(tag["text"].strip())
            elif tag["name"] == "url" and open_tags[-1:] in (["repository"], ["pluginRepository"]):
                yield Dependency("", tag["text"].strip())
            open_tags.append(tag["name"])


def _read_gradle(text: str) -> Iterator[Dependency]:
    for line in text.split("\n"):
        if re.match(r"\s*+(?:\w*?(?:[iI]mplementation|[aA]pi|Only|[pP]rocessor|[cC]ompile)|classpath|kapt|id)\b", line):
            named = re.search(r"""["'][\w.-]++:([\w.-]++)|name ?[:=] ?["']([\w.-]++)|\bid[ (]++["']([\w.-]++)""", line)
            if found := named or re.search(r"\b(libs\.[\w.]++)", line):
                yield Dependency(found[found.lastindex or 0])


class Java(Language):
    name = "java"
    suffixes = (".java",)
    grammar = Grammar(
        functions=(
            "method_declaration", "constructor_declaration", "compact_constructor_declaration", "lambda_expression",
        ),
        types=(
            "class_declaration", "interface_declaration", "enum_declaration", "record_declaration",
            "annotation_type_declaration",
        ),
        calls=("method_invocation", "object_creation_expression"),
        bindings={"variable_declarator": ("name", "value"), "assignment_expression": ("left", "right")},
        strings=("string_literal",),
        comments=("line_comment", "block_comment"),
        imports=("import_declaration", "package_declaration"),
        branches=("if_statement",),
        operations=("binary_expression",),
        asserts=("assert_statement",),
        decorators=("annotation", "marker_annotation"),
        binders={"enhanced_for_statement": ("name", "value"), "resource": ("name", "value")},
        blocks=(
            "program", "block", "constructor_body", "try_statement", "try_with_resources_statement", "finally_clause",
            "switch_expression", "switch_block", "synchronized_statement", "labeled_statement",
            "local_variable_declaration",
        ),
        loops=("for_statement", "enhanced_for_statement", "while_statement", "do_statement"),
        cases=("catch_clause", "switch_block_statement_group", "switch_rule"),
        ternaries=("ternary_expression",),
        switches=("switch_expression",),
        numbers=(
            "decimal_integer_literal", "hex_integer_literal", "binary_integer_literal",
            "decimal_floating_point_literal",
        ),
        fields=("field_declaration", "constant_declaration"),
        enum_members=("enum_constant",),
        never_mutated=("type_arguments", "type_parameters", "array_type", "annotation"),
    )  # fmt: skip
    is_compiled = folder_is_package = has_overloads = members_need_no_receiver = True
    inert_decorators = ("Override", "SuppressWarnings", "Deprecated", "VisibleForTesting", "SafeVarargs")
    test_import_pattern = r"import [\w.]*\b(?:testing|junit)\b"
    test_names_in_test_folders = ("*Test.java", "*Tests.java")
    lock_files = ("gradle.lockfile",)
    manifests = {"pom.xml": _read_pom, "build.gradle": _read_gradle, "build.gradle.kts": _read_gradle}
    test_style = "annotated"
    focus_call_pattern = "fit|fdescribe"  # In Spectrum and Oleaster.
    hazardous_calls = {
        Hazard.SHELL: ("Runtime.getRuntime().exec",),
        Hazard.DESERIALISE: ("ObjectInputStream",),
        Hazard.NO_TLS: ("NoopHostnameVerifier",),
    }
    hazardous_decorators = {"PermitAll": Hazard.OPEN_ENDPOINT}
    print_calls = ("System.out.print",)
    opposite_calls = "anyMatch : allMatch"
    probe_blocks = ("block", "constructor_body", "switch_block_statement_group")

    def callee_of(self, call: Node) -> str:
        if call.kind == "method_invocation":
            return f"{call.text_of('object')}.{call.text_of('name')}".lstrip(".")
        return call.text_of("type")

    def imported_names(self, node: Node) -> Iterator[tuple[str, Names]]:
        if node.kind == "import_declaration":
            *module, name = node.text.rstrip("; ").split()[-1].split(".")
            yield name, tuple(module) if name == "*" else (*module, name)

    def parameters(self, function: Node) -> Iterator[Parameter]:
        for node in function.children_of("parameters"):
            if node.kind == "spread_parameter" and len(parts := node.children) > 1:
                yield Parameter(parts[-1].text, normal_type(parts[-2].text), optional=True, passed_by=PassedBy.REST)
            else:
                yield Parameter(node.text_of("name"), normal_type(node.text_of("type")))

    def is_public(self, definition: Definition, tree: Tree) -> bool:
        if definition.parent and definition.parent.node.kind == "interface_declaration":
            return not _has_modifier(definition.node, "private")
        return _has_modifier(definition.node, "public", "protected")

    def is_public_member(self, member: Node) -> bool:
        return member.kind == "constant_declaration" or _has_modifier(member, "public")

    def stub_globals(self, statement: Node, tree: Tree) -> Iterator[tuple[Node, str]]:
        if statement.kind == "package_declaration":
            yield statement, without_values(statement, tree)

    def hazard_of(self, call: CallExpression) -> Hazard | None:
        if call.callee.endswith("csrf().disable") or (call.name == "csrf" and "disable" in call.arguments_text):
            return Hazard.NO_CSRF
        return Hazard.OPEN_ENDPOINT if call.name == "permitAll" else None

    def binds_a_name(self, condition: Node) -> bool:
        return bool(re.search(r"\binstanceof (?:final )?[\w.<>?\[\]]+ \w", condition.text))

    def can_change_string(self, string: Node) -> bool:
        return not string.text.startswith('"""')  # A text block must begin with a line end.

    def must_keep_literal(self, literal: Node, operand: Node, user: Node) -> bool:
        return user.kind == "switch_label" or super().must_keep_literal(literal, operand, user)

    def can_drop(self, statement: Node) -> bool:
        """Keep the value of a switch arm, and assignments in constructors, which a final field may need."""
        outer = [each.kind for each in statement.ancestors()]
        is_assignment = statement.child("assignment_expression") is not None
        return outer[0] != "switch_rule" and not (is_assignment and "constructor_declaration" in outer)

    def empty_value(self, type_name: str) -> str | None:
        return "null" if type_name[0].isupper() and type_name != "String" else None

    def probe(self, path: str) -> str:
        return f"new java.io.File({path}).mkdir()"

    def probe_point(self, node: Node, parent: Node) -> ProbePoint | None:
        must_come_first = node.kind in ("switch_label", "explicit_constructor_invocation")
        return None if must_come_first else super().probe_point(node, parent)


def _has_modifier(node: Node, *words: str) -> bool:
    return (modifiers := node.child("modifiers")) is not None and modifiers.child(*words) is not None
