"""Python."""

import builtins
import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from posixpath import basename, dirname
from typing import Any

from review_loop.core.languages.base import Grammar, Hazard, Language, Names
from review_loop.core.languages.manifests import Dependency, ManifestReader, dependencies_in, read_toml, table_at
from review_loop.core.languages.syntax.expressions import CallExpression
from review_loop.core.languages.syntax.mutation import Mutation, MutationKind, ProbePoint, is_literal, replacing
from review_loop.core.languages.syntax.outline import Definition
from review_loop.core.languages.syntax.signatures import Parameter, PassedBy, normal_type
from review_loop.core.languages.syntax.stubs import name_and_type
from review_loop.core.languages.syntax.tree import Node, Tree

PROBE_HOOK = "_review_loop_probe"  # If a built-in has this name, a probe calls it instead of making a folder.

_NAMED_TUPLE = r"""(?:collections\.)?namedtuple\([\w\s,'"\[\]()]*\)"""  # Only names: no `defaults=`.


class Python(Language):
    name = "python"
    suffixes = (".py", ".pyi", ".pyw")
    grammar = Grammar(
        functions=("function_definition",),
        types=("class_definition",),
        calls=("call",),
        bindings={
            "assignment": ("left", "right"),
            "augmented_assignment": ("left", "right"),
            "keyword_argument": ("name", "value"),
            "pair": ("key", "value"),
        },
        strings=("string",),
        comments=("comment",),
        imports=("import_statement", "import_from_statement", "future_import_statement"),
        branches=("if_statement",),
        operations=("binary_operator", "boolean_operator", "comparison_operator"),
        asserts=("assert_statement",),
        decorators=("decorator",),
        binders={
            "for_statement": ("left", "right"), "named_expression": ("name", "value"), "as_pattern": ("alias", ""),
        },
        entries=("keyword_argument", "pair"),
        inert=("type",),
        blocks=(
            "module", "block", "try_statement", "with_statement", "match_statement", "else_clause", "finally_clause",
        ),
        loops=("for_statement", "while_statement"),
        ternaries=("conditional_expression",),
        else_ifs=("elif_clause",),
        cases=("except_clause", "case_clause"),
        raises=("raise_statement",),
        declarations=("assignment",),
        assignments=("assignment",),
        updates=("augmented_assignment",),
        unary_operations=("not_operator", "unary_operator"),
        filters=("if_clause",),
        lambdas=("lambda",),
        awaits=("await",),
        nulls=("none", "ellipsis"),
        collections=("tuple", "list", "set"),
        hidden_values=dict.fromkeys(("default_parameter", "typed_default_parameter", "keyword_argument"), "value"),
        never_mutated=("type", "type_alias_statement", "format_specifier"),
    )  # fmt: skip
    test_import_pattern = r"(?:from|import) [\w.]*\b(?:testing|pytest|unittest|junit)\b"
    tooling_path_pattern = r"(?:^|/)(?:setup|noxfile)\.py$"
    test_names = ("test_*.py", "*_test.py", "test.py", "tests.py")
    test_support_names = ("conftest.py",)
    index_stems = ("__init__",)
    declaration_endings = (".pyi",)
    generated_endings = ("_pb2.py", "_pb2.pyi", "_pb2_grpc.py")
    lock_files = ("pylock.toml",)
    indentation_matters = True
    constructors = ("__init__", "__call__")
    assigning_declares = True
    setters = ("setattr",)
    inert_decorators = ("override", "final", "no_type_check", "deprecated", "staticmethod")
    skip_call_pattern = r"pytest\.(?:skip|xfail)|self\.skipTest|(?:unittest\.)?SkipTest"
    skip_lines = ("__test__ = False",)
    hazardous_calls = {
        Hazard.SHELL: ("os.system", "os.popen", "subprocess.getoutput"),
        Hazard.DESERIALISE: ("pickle.load", "pickle.loads", "marshal.loads", "yaml.unsafe_load"),
        Hazard.RAW_HTML: ("mark_safe",),
        Hazard.NO_TLS: ("ssl._create_unverified_context",),
        Hazard.NO_CSRF: ("csrf_exempt",),
    }
    hazardous_decorators = {
        "csrf_exempt": Hazard.NO_CSRF,
        "csrf.exempt": Hazard.NO_CSRF,
        "login_not_required": Hazard.OPEN_ENDPOINT,
    }
    print_calls = ("print(",)
    not_operator = "not "
    null_value = "None"
    opposite_calls = "any : all, lower : upper, lstrip : rstrip, startswith : endswith, partition : rpartition"
    unmutated_arguments = {"cast": 0, "typing.cast": 0, "t.cast": 0}

    def manifest_reader(self, path: str) -> ManifestReader | None:
        is_listing = path.endswith((".txt", ".in")) and "requirements" in path
        if is_listing and re.search(r"requirements[^/]*+(?:/[^/]++)?$", path):
            return _read_requirements
        setuptools = {"setup.py": _read_setup_py, "setup.cfg": _read_setup_cfg}
        return {"pyproject.toml": _read_pyproject, "Pipfile": _read_pipfile, **setuptools}.get(basename(path))

    def parse_around(self, text: str, lines: Sequence[int]) -> Tree:
        source = _IndentedSource(text, lines)
        tree = Tree("".join(source.excerpt(0, len(text))), self)
        # Cutting by indentation goes wrong only inside brackets, which leaves a syntax error. Then parse everything.
        return Tree(source.without_comment_lines(0, len(text)), self) if tree.syntax_errors else tree

    def compile_error(self, text: str) -> str:
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(text.encode(), "check", "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return str(error) or type(error).__name__
        return ""

    def docstrings(self, tree: Tree) -> Iterator[Node]:
        for node in tree.find(self.grammar.strings):
            # Finding a parent is slow, so do it only for strings that start a line.
            before = tree.text[max(node.begin - 100, 0) : node.begin].rstrip(" \t")
            parent = node.parent if before[-1:] in ("", "\n") else None
            if parent and parent.kind == "expression_statement" and not node.child("interpolation"):
                yield node

    def ternary_parts(self, ternary: Node) -> list[Node]:
        parts = ternary.children
        return [*parts[1:2], *parts[:1], *parts[2:]]

    def imported_names(self, node: Node) -> Iterator[tuple[str, Names]]:
        if node.kind not in self.grammar.imports:
            return
        written = node.text_of("module_name")
        dots = len(written) - len(written.lstrip("."))
        module = (*[".", *[".."] * (dots - 1)][:dots], *filter(None, written.split(".")))
        if node.child("wildcard_import"):
            yield "*", module
        for part in node.fields("name"):
            path, alias = tuple((part.text_of("name") or part.text).split(".")), part.text_of("alias")
            source = (*module, *path) if alias or module else path[:1]
            yield alias or path[0], ("@", "settings") if source == ("django", "conf", "settings") else source

    def module_paths(self, path: str) -> list[str]:
        # Django's `settings` may be any one file of such a folder.
        return [*super().module_paths(path), *([dirname(path)] if basename(dirname(path)) == "settings" else [])]

    def parameters(self, function: Node) -> Iterator[Parameter]:
        nodes = function.children_of("parameters")
        passed_by = PassedBy.POSITION if any(node.kind == "positional_separator" for node in nodes) else PassedBy.EITHER
        for node in nodes:
            name = (node.text_of("name") or node.text).partition(":")[0].strip()
            if name == "/":
                passed_by = PassedBy.EITHER
            elif name.startswith("**"):
                yield Parameter(name, optional=True, passed_by=PassedBy.REST_KEYWORDS)
            elif name.startswith("*"):
                passed_by = PassedBy.KEYWORD
                if name != "*":
                    yield Parameter(name, optional=True, passed_by=PassedBy.REST)
            elif name not in ("self", "cls"):
                default = normal_type(node.text_of("value"))
                yield Parameter(name, optional=bool(default), passed_by=passed_by, default=default)

    def return_type(self, function: Node) -> str:
        return ""

    def is_public(self, definition: Definition, tree: Tree) -> bool:
        return not definition.name.startswith("_") or definition.name in self.constructors

    def is_public_in_stub(self, definition: Definition) -> bool:
        return bool(definition.parent and re.fullmatch(r"__\w+__", definition.name))

    def stub_globals(self, statement: Node, tree: Tree) -> Iterator[tuple[Node, str]]:
        return ((statement, line) for line in self.stub_member(statement, tree))

    def stub_member(self, statement: Node, tree: Tree) -> Iterator[str]:
        for node in statement.children if statement.kind == "expression_statement" else ():
            if node.kind == "assignment" and re.fullmatch(r"[^\W_]\w*", node.text_of("left")):
                value = node.text_of("right")
                shown = " ".join(value.split()) if re.fullmatch(_NAMED_TUPLE, value) else "..."
                yield f"{name_and_type(node, tree)} = {shown}" if value else name_and_type(node, tree)

    def without_missing(self, tree: Tree, missing: Collection[str]) -> tuple[str, dict[str, str]]:
        lost: dict[str, str] = {}
        edits = []
        for statement in tree.find(self.grammar.imports):
            module, parts, kept = statement.text_of("module_name"), statement.fields("name"), []
            for part in parts:
                needs = f"{module}.{part.text_of('name') or part.text}".split(".")
                if blamed := [name for name in missing if name in needs]:
                    lost[part.text_of("alias") or needs[-1]] = blamed[-1]
                else:
                    kept.append(part.text)
            if len(kept) < len(parts):
                start = f"from {module} import" if module else "import"
                edits.append((statement, f"{start} {', '.join(kept)}" if kept else "pass"))
        return tree.edited(edits), lost

    def hazard_of(self, call: CallExpression) -> Hazard | None:
        if call.node.language.name != self.name:
            return None
        is_unsafe_yaml = call.callee == "yaml.load" and "Safe" not in call.node.text
        return Hazard.EVAL if call.callee == "exec" else Hazard.DESERIALISE if is_unsafe_yaml else None

    def is_exempt(self, node: Node) -> bool:
        """Skip types that are written as expressions, such as `Literal["a"]`."""
        if node.kind == "subscript":
            generic = node.text_of("value").rpartition(".")[2]
            return generic in ("Literal", "Optional", "Union", "Annotated", "Callable")
        return node.kind == "assignment" and node.text_of("type").endswith("TypeAlias")

    def constant_condition(self, condition: Node, value: bool) -> str:
        if ":=" in condition.text:  # Keep the condition, since later code uses the name that it binds.
            return f"({condition.text}) {'or' if value else 'and'} {value}"
        return str(value)

    def dropped(self, statement: Node) -> str:
        return "pass"

    def extra_mutations(self, node: Node) -> Iterator[Mutation]:
        if node.kind != "argument_list" or not (arguments := node.children):
            return
        yield from _drop_keyword_mutations(node)
        # The last argument is often optional, so None there may go unnoticed. A built-in would only raise.
        call = node.parent if arguments[-1].kind in ("identifier", "attribute") else None
        if call and call.kind == "call" and call.text_of("function") not in vars(builtins):
            yield replacing(arguments[-1], MutationKind.ARGUMENT, "None")

    def probe(self, path: str) -> str:
        return f'__import__("builtins").__dict__.get("{PROBE_HOOK}", __import__("os").makedirs)({path}, 448, True)'

    def probe_point(self, node: Node, parent: Node) -> ProbePoint | None:
        if parent.kind not in ("block", "module") and node.kind != "elif_clause":
            return None
        if node.kind.removesuffix("_statement") in ("expression", "return", "raise", "delete", "break", "continue"):
            return ProbePoint(node.begin)
        # A compound statement cannot follow a semicolon, so the probe goes around the first thing that it evaluates.
        first = node.field("condition", "subject") or (node.field("right") if node.kind == "for_statement" else None)
        if clause := node.child("with_clause"):
            first = clause.children[0].children[0]
            first = first.children[0] if first.kind == "as_pattern" else first
            if " as " in first.text:  # `with (a as b):` is not an expression, so a probe cannot wrap it.
                return None
        return ProbePoint(first.begin, first.stop) if first else None


def _drop_keyword_mutations(argument_list: Node) -> Iterator[Mutation]:
    arguments = argument_list.children
    for index, argument in enumerate(arguments):
        value = argument.field("value") if argument.kind == "keyword_argument" else None
        if (value is None or is_literal(value)) and argument.kind != "dictionary_splat":
            continue
        if comma := re.match(r"[ \t]*,[ \t]*", argument_list.text[argument.stop - argument_list.begin :]):
            yield Mutation(MutationKind.ARGUMENT, argument.begin, argument.stop + comma.end(), "")
        elif index == len(arguments) - 1:
            shares_line = index > 0 and arguments[index - 1].end == argument.start
            begin = arguments[index - 1].stop if shares_line else argument.begin
            yield Mutation(MutationKind.ARGUMENT, begin, argument.stop, "")


# --- Parsing only part of a file

_SKIPPED_STATEMENTS = ("@", "def ", "async def ", "class ", "import ", "from ", '"""', 'r"""', "if TYPE_CHECKING")
_MAX_CLASS_DEPTH = 3
_CLASS_BODY = r"(?m)^[^#\n]*:[ \t]*+(?:#.*+)?\n(?:[ \t]*+(?:#.*+)?\n)*+([ \t]++)"
# Everything up to the next string in triple quotes, and then that string.
_NEXT_LONG_STRING = r"""(?sx)
    (?: [^\#"']++ | \#[^\n]*+ | (?!"{3})"(?:[^"\\\n]++|\\.)*+"? | (?!'{3})'(?:[^'\\\n]++|\\.)*+'? )*+
    (?: (?P<string> (?P<quote>"{3}|'{3}) (?:[^"'\\]++|\\.?|(?!(?P=quote))["'])*+ (?P=quote)? ) | \Z )
"""


class _IndentedSource:
    """Splits Python source by indentation. It works on offsets, since a loop over the lines would be too slow."""

    def __init__(self, text: str, wanted_lines: Sequence[int]) -> None:
        self._text, self._wanted = text, wanted_lines
        strings = (found for found in re.finditer(_NEXT_LONG_STRING, text) if found["string"])
        self._string_edges = [edge for found in strings for edge in (found.start("string") + 1, found.end())]

    def excerpt(self, begin: int, stop: int, indent: str = "", line: int = 1, depth: int = 0) -> Iterator[str]:
        """Keep the statements that hold a wanted line, and the module's own logic. The rest become `pass`."""
        text = self._text
        for first, after in pairwise([begin, *self._statement_offsets(begin, stop, indent), stop]):
            breaks = text.count("\n", first, after)
            is_wanted = bisect_left(self._wanted, line) < bisect_left(self._wanted, line + max(breaks, 1))
            if not is_wanted and (depth or text.startswith(_SKIPPED_STATEMENTS, first)):
                yield f"{indent}pass" + "\n" * breaks
            elif is_wanted and depth < _MAX_CLASS_DEPTH and (body := self._class_body(first, after, indent)):
                yield self.without_comment_lines(first, body.start(1))
                body_line = line + text.count("\n", first, body.start(1))
                yield from self.excerpt(body.start(1), after, body[1], body_line, depth + 1)
            else:
                yield self.without_comment_lines(first, after)
            line += breaks

    def without_comment_lines(self, begin: int, stop: int) -> str:
        """Blank out comment lines, because the parser takes quadratic time over a run of them."""

        def blanked(comment: re.Match[str]) -> str:
            return comment[0] if self._in_string(begin + comment.start()) else ""

        text = self._text[begin:stop]
        return re.sub(r"(?m)^[ \t]*+#.*+", blanked, text) if "#" in text else text

    def _statement_offsets(self, begin: int, stop: int, indent: str) -> Iterator[int]:
        """Where each statement but the first begins. A decorator begins the definition that it is on."""
        is_decorated = self._text.startswith("@", begin + len(indent))
        statement = re.compile(rf"\n{indent}(?!(?:else|elif|except|finally)\b)[^\s#)\]}}]")
        for found in statement.finditer(self._text, begin, stop):
            if not self._in_string(found.start()):
                if not is_decorated:
                    yield found.start() + 1
                is_decorated = found[0][-1] == "@"

    def _class_body(self, begin: int, stop: int, indent: str) -> re.Match[str] | None:
        """If the statement is a class, a match whose group 1 is the indent of its body's first line."""
        header = begin
        if self._text.startswith("@", begin + len(indent)):
            header = self._text.find(f"\n{indent}class ", begin, stop) + 1 or begin
        if not self._text.startswith("class ", header + len(indent)) or self._in_string(header):
            return None
        body = re.compile(_CLASS_BODY).search(self._text, header, stop)
        return body if body and not self._in_string(body.start(1)) else None

    def _in_string(self, offset: int) -> bool:
        return bisect_right(self._string_edges, offset) % 2 == 1


# --- Manifests


def _normal_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _read_specifiers(lines: Any) -> Iterator[Dependency]:
    for line in lines if isinstance(lines, list) else ():
        line = line.strip()[:1000] if isinstance(line, str) else ""
        url = re.search(r"(?:\b[a-z+]{3,12}://|\bgit@)[^\s#;]++", line)
        name = re.match(r"([A-Za-z0-9][\w.-]*+)\s*+(?:[\[<>=!~;@(\\]|$)", line)
        if url and not url[0].startswith("file:"):
            egg = re.search(r"#egg=([\w.-]+)", line) or (None if line.startswith("git@") else name)
            yield Dependency(_normal_name(egg[1]) if egg else "", source=re.sub(r"@[^/@:]++$", "", url[0]))
        elif name:
            yield Dependency(_normal_name(name[1]))


def _read_requirements(text: str) -> Iterator[Dependency]:
    lines = [line.partition(" #")[0] for line in text.split("\n") if not line.lstrip().startswith("#")]
    is_compiled = "# via" in text  # pip-compile's output. The direct dependencies are in its input file.
    return (found._replace(indirect=is_compiled and not found.source) for found in _read_specifiers(lines))


def _read_pyproject(text: str) -> Iterator[Dependency]:
    document = read_toml(text)
    project, tools = table_at(document, "project"), table_at(document, "tool")
    lists = [
        project.get("dependencies"),
        table_at(document, "build-system").get("requires"),
        table_at(tools, "uv").get("dev-dependencies"),
        *table_at(project, "optional-dependencies").values(),
        *table_at(document, "dependency-groups").values(),
        *table_at(tools, "pdm", "dev-dependencies").values(),
    ]
    own_name = _normal_name(str(project.get("name")))
    yield from (found for listed in lists for found in _read_specifiers(listed) if found.name != own_name)
    for table in (table_at(tools, "poetry"), *table_at(tools, "poetry", "group").values()):
        yield from dependencies_in(table_at(table, "dependencies") | table_at(table, "dev-dependencies"), _normal_name)
    yield from (found for found in dependencies_in(table_at(tools, "uv", "sources"), _normal_name) if found.source)


def _read_pipfile(text: str) -> Iterator[Dependency]:
    document = read_toml(text)
    return dependencies_in(table_at(document, "packages") | table_at(document, "dev-packages"), _normal_name)


def _read_setup_py(text: str) -> Iterator[Dependency]:
    depth, is_wanted = 0, False
    quoted = r""""[^"\n]*+"|'[^'\n]*+'"""
    tokens = rf"#[^\n]*+|(?P<key>{quoted})\s*+:|(?P<text>{quoted})|\b(?P<name>\w++)\s*+=|[][(){{}}]"
    for token in re.finditer(tokens, text):
        if not depth and (name := token["name"] or token["key"]):
            is_wanted = bool(re.search(r"(?i)(?<!python_)require|^deps$|dependencies", name))
        elif is_wanted and token[0] in ("[", "(", "{", "]", ")", "}"):
            depth += 1 if token[0] in "[({" else -1
            is_wanted, depth = depth > 0, max(depth, 0)
        elif depth and token["text"] and not token["text"][1:-1].endswith((".txt", ".in")):
            yield from _read_specifiers([token["text"][1:-1]])


def _read_setup_cfg(text: str) -> Iterator[Dependency]:
    section, is_wanted = "", False
    for line in text.split("\n"):
        if line.startswith("["):
            section, is_wanted = line.strip(), False
        elif line[:1].isalnum():
            key, _, line = line.partition("=")
            is_listing = key.strip() in ("install_requires", "setup_requires", "tests_require")
            is_wanted = is_listing or section == "[options.extras_require]"
        if is_wanted and not line.lstrip().startswith("#"):
            yield from _read_specifiers([line.partition(" #")[0]])
