"""Go."""

import re
from collections.abc import Collection, Iterator
from posixpath import basename, dirname

from review_loop.core.languages.base import Grammar, Hazard, Language, Names
from review_loop.core.languages.manifests import Dependency
from review_loop.core.languages.syntax import mutation, stubs
from review_loop.core.languages.syntax.expressions import CallExpression
from review_loop.core.languages.syntax.mutation import Mutation, MutationKind, replacing
from review_loop.core.languages.syntax.outline import Definition, definitions, holder_of, reachable_names
from review_loop.core.languages.syntax.signatures import Parameter, PassedBy, normal_type
from review_loop.core.languages.syntax.tree import Node, Tree


def _read_go_mod(text: str) -> Iterator[Dependency]:
    block = ""
    for line in text.split("\n"):
        words = line.partition("//")[0].split()
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
            continue
        directive, *rest = [block, *words] if block else words or [""]
        if directive == "require" and rest:
            yield Dependency(re.sub(r"[/.]v\d+$", "", rest[0]), indirect="// indirect" in line)
        elif directive == "replace" and "=>" in rest[:-1]:
            target = rest[rest.index("=>") + 1]
            if target != rest[0] and not target.startswith("."):
                yield Dependency(rest[0], target)


class Go(Language):
    name = "go"
    suffixes = (".go",)
    grammar = Grammar(
        functions=("function_declaration", "method_declaration", "method_elem", "func_literal"),
        types=("type_spec", "type_alias"),
        calls=("call_expression",),
        bindings={
            "short_var_declaration": ("left", "right"),
            "assignment_statement": ("left", "right"),
            "var_spec": ("name", "value"),
            "const_spec": ("name", "value"),
            "keyed_element": ("key", "value"),
        },
        strings=("interpreted_string_literal", "raw_string_literal"),
        comments=("comment",),
        imports=("import_declaration", "package_clause"),
        branches=("if_statement",),
        operations=("binary_expression",),
        binders={"range_clause": ("left", "right")},
        entries=("keyed_element",),
        blocks=(
            "source_file", "block", "statement_list", "expression_switch_statement", "type_switch_statement",
            "select_statement", "labeled_statement", "var_declaration",
        ),
        loops=("for_statement",),
        raises=(),
        ternaries=(),
        cases=("expression_case", "type_case", "communication_case", "default_case"),
        switches=("expression_switch_statement", "type_switch_statement", "select_statement"),
        assignments=("assignment_statement",),
        updates=("inc_statement", "dec_statement"),
        wrappers=("literal_element",),
        numbers=("int_literal", "float_literal"),
        characters=("rune_literal",),
        hidden_values={"array_type": "length", "field_declaration": "tag"},
        never_mutated=("type_arguments", "array_type", "type_declaration"),
    )  # fmt: skip
    is_compiled = folder_is_package = docs_folder_is_code = asserts_with_if = True
    test_import_pattern = r'\t"testing"\n'
    error_check_pattern = r"\w*[eE]rr\w* != nil"
    test_names = ("*_test.go",)
    generated_endings = (".pb.go", ".pb.gw.go")
    lock_files = ("go.sum", "go.work.sum")
    manifests = {"go.mod": _read_go_mod}
    documented_pattern = r"func |type |var |const |package |\t[A-Z]\w*(?:\(.*\) \S|\s+[\w*\[]|\s+=)"
    skip_call_pattern = r"(?:t|tt|tb|b|\w+\.T\(\))\.Skip(?:f|Now)?"
    skip_lines = ("//go:build ignore", "// +build ignore")
    hazardous_calls = {Hazard.RAW_HTML: ("template.HTML",), Hazard.UNSAFE: ("unsafe.Pointer",)}
    print_calls = ("fmt.Print",)
    opposite_calls = "Min : Max, Floor : Ceil, ToLower : ToUpper, HasPrefix : HasSuffix, TrimPrefix : TrimSuffix"
    unmutated_arguments = {"make": 2}  # The capacity.
    probe_blocks = ("block", "statement_list")

    def body_of(self, definition: Node) -> Node | None:
        declared = definition.field("type") if definition.kind == "type_spec" else None
        if declared and declared.kind in ("struct_type", "interface_type"):
            return declared.child("field_declaration_list", "{")
        return definition.field("body")

    def imported_names(self, node: Node) -> Iterator[tuple[str, Names]]:
        for alias, path in (
            re.findall(r'(?:([\w.]+)[ \t]+)?"(.*?)"', node.text[6:]) if node.kind == "import_declaration" else ()
        ):
            name = basename(re.sub(r"[/.]v\d+$", "", path))
            yield "*" if alias == "." else alias or name, tuple(path.split("/"))

    def module_paths(self, path: str) -> list[str]:
        return [dirname(path)]

    def parameters(self, function: Node) -> Iterator[Parameter]:
        return _parameters(function.children_of("parameters"))

    def return_type(self, function: Node) -> str:
        result = function.field("result")
        if result and result.kind == "parameter_list":
            return ",".join(parameter.type for parameter in _parameters(result.children))
        return super().return_type(function)

    def is_public(self, definition: Definition, tree: Tree) -> bool:
        # A function literal is named for the field that it fills, which says nothing of who may call it.
        return definition.node.kind != "func_literal" and all(map(_is_exported, definition.qualified.split(".")))

    def is_public_member(self, member: Node) -> bool:
        return _is_exported(member.text)

    def use_pattern(self, name: str, defined_in: str, used_in: str, text: str) -> str:
        package = dirname(defined_in)
        return r"(?<![\w.])" if dirname(used_in) == package else rf"\b{re.escape(basename(package))}\."

    def is_public_in_stub(self, definition: Definition) -> bool:
        return _is_exported(definition.name) and _is_variable(definition)

    def stub_header(self, definition: Definition, header: str) -> str:
        if not definition.is_function:
            return f"type {header}"
        return f"var {header}" if _is_variable(definition) else header

    def stub_globals(self, statement: Node, tree: Tree) -> Iterator[tuple[Node, str]]:
        if statement.kind == "package_clause":
            yield statement, stubs.without_values(statement, tree)
        elif statement.kind in ("const_declaration", "var_declaration"):
            for spec in (statement.child("var_spec_list") or statement).children:
                if _is_exported(spec.text) and not stubs.holds_function(spec, tree):
                    yield spec, f"{statement.kind.partition('_')[0]} {stubs.name_and_type(spec, tree)} = ..."

    def without_missing(self, tree: Tree, missing: Collection[str]) -> tuple[str, dict[str, str]]:
        functions = [each for each in definitions(tree) if each.is_function and each.name and not each.parent]
        text = tree.edited(
            (each.node, f"func {each.name}(*testing.T) {{}}" if each.name.startswith("Test") else "")
            for each in functions
            if not reachable_names({each.name}, functions).isdisjoint(missing)
        )

        def blank_if_unused(found: re.Match[str]) -> str:  # Go refuses an import that is not used.
            name = found[2] or found[3].strip('"').rpartition("/")[2]
            return found[0] if re.search(rf"\b{re.escape(name)}\.", text) else f"{found[1]}_ {found[3]}"

        return re.sub(r'(?m)^(import[ \t]+|[ \t]+)(?:(\w+)[ \t]+)?("[\w./-]+")$', blank_if_unused, text), {}

    def hazard_of(self, call: CallExpression) -> Hazard | None:
        is_command = call.callee in ("exec.Command", "exec.CommandContext")
        return Hazard.SHELL if is_command and re.search(r'sh",\s*+"-c"', call.arguments_text) else None

    def must_keep_literal(self, literal: Node, operand: Node, user: Node) -> bool:
        """The compiler refuses `[1:0]`, and two equal keys or cases."""
        if user.kind == "slice_expression":
            return user.field_contains("start", operand) and user.text_of("end") == literal.text
        is_key = user.kind == "keyed_element" and user.begin == operand.begin
        return is_key or user.kind == "expression_case" or super().must_keep_literal(literal, operand, user)

    def can_drop(self, statement: Node) -> bool:
        return False  # `extra_mutations` drops more kinds of statement than the shared operator would.

    def extra_mutations(self, node: Node) -> Iterator[Mutation]:
        is_call = node.kind in ("expression_statement", "defer_statement", "go_statement")
        if is_call or (node.kind == "assignment_statement" and node.text_of("left") != "_"):
            parent = node.parent
            if parent and parent.kind == "statement_list" and not node.text.startswith("panic("):
                kind = MutationKind.CALL if is_call else MutationKind.ASSIGNMENT
                yield replacing(node, kind, f"if false {{ {node.text} }}")

    def empty_value(self, type_name: str) -> str | None:
        return "nil" if type_name == "error" or type_name.startswith(("*", "[]", "map[")) else None

    def result_mutations(self, statement: Node, value: Node, result_type: Node) -> Iterator[Mutation]:
        types = [result_type.text]
        if result_type.kind == "parameter_list":
            types = [each.text_of("type") for each in result_type.children for _ in each.fields("name") or [each]]
        if len(value.children) != len(types):
            return
        for result, type_name in zip(value.children, types, strict=True):
            for found in mutation.result_mutations(result, type_name):
                conditions = (node.text_of("condition") for node in result.ancestors() if node.kind == "if_statement")
                if found.text != "nil" or f"{result.text} != nil" in conditions:
                    yield found
                    continue
                # Without an enclosing `if err != nil`, the variable may become unused, so keep the old statement.
                text, shift = statement.text, statement.begin
                changed = f"{text[: result.begin - shift]}nil{text[result.stop - shift :]}"
                yield replacing(statement, MutationKind.RETURN, f"if false {{ {text} }}; {changed}")

    def probe(self, path: str) -> str:
        return f"reviewLoopOS.Mkdir({path}, 448)"

    def probe_import(self, text: str) -> tuple[int, str] | None:
        package = Tree(text, self).root.child("package_clause")
        return (package.stop, '; import reviewLoopOS "os"') if package else None


def _parameters(nodes: list[Node]) -> Iterator[Parameter]:
    for node in nodes:
        is_rest = node.kind == "variadic_parameter_declaration"
        declared = normal_type(node.text_of("type")).replace("interface{}", "any")
        for name in node.fields("name") or [node]:
            yield Parameter(name.text, declared, is_rest, PassedBy.REST if is_rest else PassedBy.POSITION)


def _is_exported(name: str) -> bool:
    return name[:1].isupper()


def _is_variable(definition: Definition) -> bool:
    return (holder := holder_of(definition.node)) is not None and holder.kind == "var_spec"
