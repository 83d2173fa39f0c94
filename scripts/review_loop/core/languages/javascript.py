"""JavaScript."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from review_loop.core.languages.base import Grammar, Hazard, Language, Names
from review_loop.core.languages.manifests import Dependency, InstallScript, table_at
from review_loop.core.languages.syntax import stubs
from review_loop.core.languages.syntax.expressions import CallExpression
from review_loop.core.languages.syntax.mutation import ProbePoint
from review_loop.core.languages.syntax.outline import Definition
from review_loop.core.languages.syntax.signatures import Parameter, PassedBy, normal_type
from review_loop.core.languages.syntax.tree import Node, Tree

_HOISTED = ("function_declaration", "generator_function_declaration")
_REQUIRE = r"""(?:require|await import)\(["']([^"']+)["']\)((?:\.\w+)*)"""


def _read_package_json(text: str) -> Iterator[Dependency | InstallScript]:
    document = json.loads(text)
    for name, command in table_at(document, "scripts").items():
        if name in ("preinstall", "install", "postinstall"):
            yield InstallScript(name, str(command))
    for section in ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies"):
        for name, version in table_at(document, section).items():
            version = str(version)[:1000]
            if alias := re.match(r"npm:(@?[^@]+)", version):
                yield Dependency(alias[1])
            elif not version.startswith(("workspace:", "file:", "link:", ".")):
                yield Dependency(name, version.partition("#")[0] if "/" in version else "")


class JavaScript(Language):
    name = "javascript"
    family = "javascript"  # TypeScript inherits it.
    suffixes: Names = (".js", ".jsx", ".mjs", ".cjs")
    grammar = Grammar(
        functions=(*_HOISTED, "function_expression", "generator_function", "arrow_function", "method_definition"),
        types=("class_declaration", "class"),
        calls=("call_expression", "new_expression"),
        bindings={
            "variable_declarator": ("name", "value"),
            "assignment_expression": ("left", "right"),
            "augmented_assignment_expression": ("left", "right"),
            "pair": ("key", "value"),
            "field_definition": ("property", "value"),
        },
        strings=("string", "template_string"),
        comments=("comment",),
        imports=("import_statement",),
        branches=("if_statement",),
        operations=("binary_expression",),
        decorators=("decorator",),
        binders={"for_in_statement": ("left", "right"), "export_statement": ("alias", "value")},
        entries=("pair",),
        inert=("jsx_text",),
        export_lists=("export_clause",),
        blocks=(
            "program", "statement_block", "try_statement", "switch_statement", "switch_body", "else_clause",
            "finally_clause", "labeled_statement", "lexical_declaration", "variable_declaration",
        ),
        loops=("for_statement", "for_in_statement", "while_statement", "do_statement"),
        cases=("catch_clause", "switch_case", "switch_default"),
        updates=("augmented_assignment_expression", "update_expression"),
        ternaries=("ternary_expression",),
        lambdas=("arrow_function",),
        nulls=("null", "undefined"),
        interpolations=("template_substitution",),
        fields=("field_definition",),
        hidden_values={"assignment_pattern": "right", "object_assignment_pattern": "right"},
    )  # fmt: skip
    import_suffix_pattern = r"\.[cm]?[jt]sx?$"
    tooling_path_pattern = r"\.conf(?:ig)?\.[cm]?[jt]s$"
    index_stems = ("index",)
    generated_endings = (".min.js", ".min.css", ".js.map", ".css.map", "_pb.js", "_pb.d.ts")
    lock_files = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb")
    manifests = {"package.json": _read_package_json}
    constructors = ("constructor",)
    setters = ("Object.assign", "Object.defineProperty", "Reflect.set")
    test_style = "called"
    finds_tests_by_name = False
    skip_call_pattern = (
        r"x(?:it|test|describe)|(?:it|test|describe|suite|context)(?:\.\w+)?\.(?:skip|todo|skipIf|fixme|failing)"
        r"|(?:this|t|ctx)\.skip"
    )
    focus_call_pattern = r"fit|fdescribe|(?:it|test|describe|suite|context)\.only(?:\.\w+)?"
    hazardous_calls = {
        Hazard.EVAL: ("eval", "window.eval", "vm.runInThisContext", "vm.runInNewContext"),
        Hazard.SHELL: ("execSync", "child_process.exec", "child_process.execSync", "cp.exec", "cp.execSync"),
        Hazard.RAW_HTML: ("document.write",),
    }
    print_calls = ("console.log(",)
    null_value = "undefined"
    variables_start_empty = True
    opposite_calls = (
        "some : every, toLowerCase : toUpperCase, trimStart : trimEnd, startsWith : endsWith, indexOf : lastIndexOf"
    )
    probe_blocks = ("program", "statement_block")

    def parse_around(self, text: str, lines: Sequence[int]) -> Tree:
        from review_loop.core.languages.typescript import Tsx

        tree = Tree(text, self)
        if not tree.syntax_errors:
            return tree
        # The file may have Flow annotations, which are close enough to TypeScript's.
        return min(tree, Tree(text, Tsx()), key=lambda attempt: len(attempt.syntax_errors))

    def imported_names(self, node: Node) -> Iterator[tuple[str, Names]]:
        if node.kind in ("import_statement", "export_statement") and (source := node.field("source")):
            clause, module = node.text[: source.begin - node.begin], source.text
        elif node.kind == "variable_declarator" and (required := re.fullmatch(_REQUIRE, node.text_of("value"))):
            clause, module = node.text_of("name"), f"{required[1]}{required[2].replace('.', '/')}"
        else:
            return
        path = tuple(re.sub(self.import_suffix_pattern, "", module.strip("'\"")).split("/"))
        whole, _, listed = re.sub(r"^(?:import|export)\b|\bfrom\s*$", "", clause).partition("{")
        for name in re.findall(r"\*(?!\s*as)|\b(?!(?:as|type)\b)[\w$]+", whole):
            yield name, path
        for name, alias in re.findall(r"(?:\btype\s+)?([\w$]+)(?:(?:\s+as\s|\s*:)\s*([\w$]+))?", listed):
            yield alias or name, (*path, name)

    def exported_name(self, target: Names) -> Names:
        name = tuple(part for part in target if part != "prototype")
        start = 2 if name[:2] == ("module", "exports") else 1 if name[0] == "exports" else 0
        return name[start:] or ("default",)

    def parameters(self, function: Node) -> Iterator[Parameter]:
        for node in function.children_of("parameters") or function.fields("parameter"):
            name = node.text_of("pattern", "left") or node.text
            default = normal_type(node.text_of("value", "right"))
            is_rest = name.startswith("...")
            if name != "this":
                yield Parameter(
                    name="{...}" if name.startswith("{") else name,
                    type=_parameter_type(node),
                    optional=bool(default) or node.kind == "optional_parameter" or is_rest,
                    passed_by=PassedBy.REST if is_rest else PassedBy.POSITION,
                    default=default,
                )

    def is_public(self, definition: Definition, tree: Tree) -> bool:
        holder = definition.node if definition.node.field("name") else definition.node.parent or definition.node
        modifier = holder.child("accessibility_modifier")
        if definition.name.rpartition(".")[2].startswith(("#", "_")) or (modifier and modifier.text == "private"):
            return False
        return bool(definition.parent) or definition.name.partition(".")[0] in _exported_names(tree)

    def is_public_member(self, member: Node) -> bool:
        modifier, name = member.child("accessibility_modifier"), member.text_of("name", "property")
        return bool(name) and not name.startswith(("#", "_")) and (modifier is None or modifier.text == "public")

    def is_public_in_stub(self, definition: Definition) -> bool:
        """Show a default export that has no name."""
        holder = None if definition.name else definition.node.parent
        return holder is not None and holder.kind == "export_statement"

    def stub_header(self, definition: Definition, header: str) -> str | None:
        ancestors = list(definition.node.ancestors())
        holder, statement = ancestors[0], ancestors[-2:][0]
        if holder.kind == "export_statement":
            return f"export default {header}" if holder.child("default") else f"export {header}"
        if holder.kind == "variable_declarator":
            header = f"const {header}"
        if definition.parent:
            return header
        if holder.kind in ("object", "pair") and statement.kind == "export_statement":
            return None  # `stub_globals` shows this member as part of its object.
        is_plain = "exports" in definition.name or definition.node.kind in self.grammar.structural_types
        return header if is_plain else f"export {header}"

    def stub_globals(self, statement: Node, tree: Tree) -> Iterator[tuple[Node, str]]:
        if statement.kind != "export_statement":
            return
        if statement.child("export_clause", "*", "namespace_export"):
            yield statement, stubs.without_values(statement, tree)
        for node in statement.children_of("declaration"):
            name = node.field("name") if node.kind == "variable_declarator" else None
            if name and name.kind == "identifier" and not stubs.holds_function(node, tree):
                yield node, f"export const {stubs.name_and_type(node, tree)} = {_function_headers_of(node, tree)}"
        if (value := statement.field("value")) and value.kind == "object":
            yield statement, f"export default {_function_headers_of(statement, tree)}"

    def without_missing(self, tree: Tree, missing: Collection[str]) -> tuple[str, dict[str, str]]:
        lost: dict[str, str] = {}
        edits = []
        for statement in tree.find(self.grammar.imports):
            module = statement.text_of("source").strip("'\"").rpartition("/")[2]
            needs = re.sub(self.import_suffix_pattern, "", module).split(".")
            clause = statement.child("import_clause")
            imported = set(re.findall(r"[\w$]+", clause.text if clause else "")) - {"as", "type"}
            if gone := {local: name for local in imported for name in missing if name in needs}:
                edits.append((statement, ""))
                lost |= gone
        return tree.edited(edits), lost

    def hazard_of(self, call: CallExpression) -> Hazard | None:
        return Hazard.EVAL if call.callee == "Function" and call.node.language.family == self.family else None

    def is_exempt(self, node: Node) -> bool:
        """Skip JSX styling attributes, and the module in `export ... from`."""
        if node.kind == "jsx_attribute":
            return node.text.startswith(("className", "style", "data-test"))
        parent = node.parent if node.kind == "string" else None
        return parent is not None and parent.kind == "export_statement" and parent.field_contains("source", node)

    def constant_condition(self, condition: Node, value: bool) -> str:
        return "true" if value else "false"

    def can_change_string(self, string: Node) -> bool:
        return (parent := string.parent) is None or parent.kind != "call_expression"  # Not a tagged template.

    def probe(self, path: str) -> str:
        # Use `eval` to hide the code from type checkers and bundlers. An ES module has no `require`.
        fs = 'process.getBuiltinModule ? process.getBuiltinModule("fs") : require("fs")'
        code = json.dumps(f"({fs}).mkdirSync({path}, {{recursive: true}})")
        return f"try {{ eval({code}) }} catch {{}}"

    def probe_point(self, node: Node, parent: Node) -> ProbePoint | None:
        is_hoisted = node.kind in _HOISTED or (node.kind == "export_statement" and node.child(*_HOISTED))
        if is_hoisted or node.text.startswith("super("):
            return None
        if parent.kind in ("switch_case", "switch_default") and node.kind.endswith(("statement", "declaration")):
            return ProbePoint(node.begin)
        return super().probe_point(node, parent)


@lru_cache(maxsize=1)
def _exported_names(tree: Tree) -> set[str]:
    exported = {"exports", "module"}
    for statement in tree.root.children:
        if declaration := statement.kind == "export_statement" and statement.field("declaration"):
            exported.update(part.text_of("name") for part in [declaration, *declaration.children])
        elif re.match(r"export\b|(?:(?:var|let|const) \w+ = )?(?:module\.)?exports\b", statement.text):
            # Only the names listed count, and not those in the body of a function that is exported in place.
            exported.update(re.findall(r"[\w$]+", statement.text.partition("(")[0]))
    return exported


def _parameter_type(parameter: Node) -> str:
    """The parameter's type. For an options object, only its required members: new optional ones break no caller."""
    members = (annotation := parameter.field("type")) and annotation.child("object_type")
    if not members:
        return normal_type(parameter.text_of("type"))
    return "{" + ";".join(sorted(normal_type(each.text) for each in members.children if not each.child("?"))) + "}"


def _function_headers_of(holder: Node, tree: Tree) -> str:
    value, members = holder.field("value"), []
    for node in value.children if value and value.kind == "object" else ():
        function = node.field("value") or node
        if function.kind in tree.grammar.functions and (body := function.field("body")):
            key = f"{node.text_of('key')}: " if node.kind == "pair" else ""
            members.append(f"{key}{stubs.without_values(function, tree, body.begin)} ...")
    return f"{{ {', '.join(members)}, ... }}" if members else "..."
