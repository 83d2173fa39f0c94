"""The base class of every language, and the table of its syntax node kinds.

A language subclasses `Language` and overrides what differs. `name` and `suffixes` make its files count as code, and a
`grammar` gives function names, signals, signatures, stubs and mutants. The defaults suit a language with C's syntax.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Literal, NamedTuple

from review_loop.core.languages.manifests import ManifestReader
from review_loop.core.languages.syntax.expressions import CallExpression
from review_loop.core.languages.syntax.mutation import Mutation, ProbePoint, result_mutations
from review_loop.core.languages.syntax.outline import Definition
from review_loop.core.languages.syntax.signatures import Parameter, normal_type
from review_loop.core.languages.syntax.sql import SqlScript
from review_loop.core.languages.syntax.tree import Node, Tree

Names = tuple[str, ...]

DISTINCTIVE_NAME_LENGTH = 12  # A name this long is seldom shared by chance.


class Hazard(Enum):
    """What a dangerous call does. `router/signals/dangers.py` gives each its level and message."""

    NO_TLS = auto()
    NO_CSRF = auto()
    OPEN_ENDPOINT = auto()
    EVAL = auto()
    SHELL = auto()
    DESERIALISE = auto()
    RAW_HTML = auto()
    BUILT_SQL = auto()
    UNSAFE = auto()


class Grammar(NamedTuple):
    """The language's tree-sitter node kinds. A default that is not empty holds the names that most grammars use."""

    # `Tree.find` searches for these, so each must exist in the grammar.
    functions: Names = ()
    types: Names = ()  # Classes, interfaces, modules: named things that hold functions.
    calls: Names = ()
    bindings: Mapping[str, tuple[str, str]] = {}  # Whatever gives a name a value, with the fields that hold the two.
    strings: Names = ()
    comments: Names = ()
    imports: Names = ()
    branches: Names = ()  # With the fields `condition`, `consequence` and `alternative`.
    operations: Names = ()  # Binary operations, with the field `operator`.
    asserts: Names = ()
    decorators: Names = ()  # Also annotations and attributes.
    unsafe: Names = ()

    # Names.
    binders: Mapping[str, tuple[str, str]] = {}  # As `bindings`, for loops and the like. "" is the first child.
    entries: Names = ()  # The `bindings` that fill a literal or a call, and make no variable.
    inert: Names = ()  # A word in these is no use of a value: types, and the text of markup.
    export_lists: Names = ()

    # Statements.
    blocks: Names = ("block",)  # Whatever runs its children in order, the file's root included.
    else_ifs: Names = ()
    loops: Names = ("for_statement", "while_statement", "do_statement")
    cases: Names = ()  # Exception handlers and the arms of a switch.
    switches: Names = ("switch_statement",)  # A mutant must not turn a `break` in these into a `continue`.
    returns: Names = ("return_statement",)
    jumps: Names = ("continue_statement", "break_statement")
    raises: Names = ("throw_statement",)
    declarations: Names = ("variable_declarator",)

    # Expressions.
    assignments: Names = ("assignment_expression",)
    updates: Names = ("update_expression",)  # `x += 1` and `x++`, where they are not plain assignments.
    unary_operations: Names = ("unary_expression",)
    ternaries: Names = ("ternary_expression", "conditional_expression")
    filters: Names = ()  # The `if` of a comprehension.
    lambdas: Names = ()  # Functions whose body may be one expression.
    awaits: Names = ("await_expression",)
    parentheses: Names = ("parenthesized_expression", "condition_clause")
    wrappers: Names = ()  # Other nodes that have the value of their only child.
    numbers: Names = ("integer", "float", "number", "integer_literal", "float_literal", "number_literal")
    booleans: Names = ("true", "false", "boolean_literal")
    characters: Names = ("character_literal", "char_literal")
    nulls: Names = ("null", "nil", "null_literal")
    collections: Names = ("array",)
    joined_strings: Names = ("concatenated_string",)
    interpolations: Names = ("interpolation",)

    # The parts of types, for stubs.
    extensions: Names = ()  # Blocks that add methods to the type in their `type` field.
    structural_types: Names = ()  # Callers must match these even if they are not exported.
    fields: Names = ("field_declaration",)
    enum_members: Names = ()
    # Node kind to the field whose value a stub must hide. If empty, stubs hide whatever follows a `=`.
    hidden_values: Mapping[str, str] = {}

    never_mutated: Names = ("type_arguments", "type_parameters", "array_type")  # Nor are their descendants.


class Language:
    """Attributes named `*_pattern` are regular expressions, kept as text so that importing compiles none."""

    name = ""  # As ast-grep spells it.
    suffixes: Names = ()
    grammar = Grammar()
    is_compiled = False

    @property
    def family(self) -> str:
        """A name shared by languages that can import each other's files."""
        return self.name

    # --- Files

    test_names: Names = ()  # Globs in lower case. Such a file is a test in any folder.
    test_names_in_test_folders: Names = ()  # Production code may match these globs too.
    test_support_names: Names = ()  # Test code that a runner does not pick by its name.
    test_import_pattern = ""  # The start of a line that imports a test framework.
    tooling_path_pattern = ""  # Code that only builds, configures or declares the product.
    index_stems: Names = ()  # A file such as `index.js` goes by its folder's name.
    import_suffix_pattern = ""  # What an import may add to a module's path.
    declaration_endings: Names = ()  # Files with types and no code.
    generated_endings: Names = ()
    lock_files: Names = ()  # In lower case. Any `*.lock` is one already.
    manifests: Mapping[str, ManifestReader] = {}  # By file name.
    folder_is_package = False  # Files in one folder use each other without imports.
    docs_folder_is_code = False
    indentation_matters = False
    comment_pattern = b""  # Needed only if the `fp1` lexer does not know the language.
    documented_pattern = ""  # A plain comment above such a line is documentation.

    def manifest_reader(self, path: str) -> ManifestReader | None:
        return self.manifests.get(path.rpartition("/")[2])

    # --- Reading code

    constructors: Names = ()  # Methods that callers reach by the name of the type or the object.
    returns_last_expression = False

    @property
    def is_parsed(self) -> bool:
        return bool(self.grammar.functions)

    def parse_around(self, text: str, lines: Sequence[int]) -> Tree:
        """A tree with the file's own line numbers, which holds at least the definitions around these sorted lines."""
        return Tree(text, self)

    def read_sql(self, text: str) -> SqlScript | None:
        return None

    def compile_error(self, text: str) -> str | None:
        """The compiler's error, or "" if there is none. None if the language cannot be compiled in this process."""
        return None

    def docstrings(self, tree: Tree) -> Iterable[Node]:
        return ()

    def name_of(self, definition: Node) -> str:
        return definition.text_of("name")

    def body_of(self, definition: Node) -> Node | None:
        """The definition's body. A stub shows everything before it."""
        return definition.field("body") or definition.child("function_body", "class_body", *self.grammar.blocks)

    def callee_of(self, call: Node) -> str:
        return call.text_of("function", "constructor", "type", "macro")

    def ternary_parts(self, ternary: Node) -> list[Node]:
        """The condition, then the values for true and for false."""
        return ternary.children

    # --- Names

    assigning_declares = False  # If so, a variable belongs to the whole function that assigns it.
    members_need_no_receiver = False  # A method can write `rate` for `this.rate`.
    setters: Names = ()  # Functions that set a member of their first argument.
    inert_decorators: Names = ()  # They change nothing that the code does.
    error_check_pattern = ""  # The condition of a return that only passes an error on.

    def imported_names(self, node: Node) -> Iterable[tuple[str, Names]]:
        """If the node is an import: each name that it binds, or `*`, with the parts of the path that it stands for.

        A relative path starts with `.` or `..`, and one whose start is unknown with `@`.
        """
        return ()

    def exported_name(self, target: Names) -> Names:
        """The name by which other files know what is assigned to this target."""
        return target

    def module_paths(self, path: str) -> list[str]:
        """The paths by which a file can be imported."""
        stem = path.rpartition(".")[0]
        folder, _, name = stem.rpartition("/")
        return [folder, stem] if name in self.index_stems else [stem]

    # --- Signatures

    infers_return_types = False  # If so, adding or dropping a return type breaks no caller.
    async_changes_return_type = False  # Even though the declared type stays the same.
    has_overloads = False

    def parameters(self, function: Node) -> Iterator[Parameter]:
        for node in function.children_of("parameters"):
            default = normal_type(node.text_of("value", "default_value"))
            name = node.text_of("name", "declarator") or node.text
            yield Parameter(name, normal_type(node.text_of("type")), optional=bool(default), default=default)

    def return_type(self, function: Node) -> str:
        """The declared return type, or "" if no compiler enforces it."""
        return normal_type(function.text_of("return_type", "result", "type"))

    def is_public(self, definition: Definition, tree: Tree) -> bool:
        """Whether other files may use a definition, given that they may use its parent."""
        return self.is_public_member(definition.node)

    def is_public_member(self, member: Node) -> bool:
        name = self.name_of(member)
        before_name = member.text[:200].partition(name)[0] if name else ""
        return bool(name) and not name.startswith("_") and not re.search(r"\bprivate\b", before_name)

    def use_pattern(self, name: str, defined_in: str, used_in: str, text: str) -> str | None:
        """A regex for what precedes a use of the top-level `name` in `text`. None selects the usual import rules."""
        return None

    # --- Stubs. They must show names and types only, and never a value or a body.

    def is_public_in_stub(self, definition: Definition) -> bool:
        return False

    def stub_header(self, definition: Definition, header: str) -> str | None:
        """The header with any keyword that stands outside its node. None leaves the definition out."""
        return header

    def stub_globals(self, statement: Node, tree: Tree) -> Iterable[tuple[Node, str]]:
        """Stub lines for a top-level statement that is not a definition, each with the node that sets its order."""
        return ()

    def stub_member(self, statement: Node, tree: Tree) -> Iterable[str]:
        """The lines for a statement in a type's body that is neither a definition, a field nor an enum member."""
        return ()

    # --- Tests

    test_style: Literal["named", "annotated", "called"] = "named"  # `def test_a`, `@Test` or `it("a", ...)`.
    finds_tests_by_name = True
    has_inline_tests = False  # Tests may be in the file that they test; see `marks_test_code`.
    asserts_with_if = False  # As in `if got != want { t.Fatal() }`.
    focus_call_pattern = ""  # Such a call skips all the other tests.
    # Libraries borrow names from each other, so these two are tried in every language.
    skip_call_pattern = ""
    skip_lines: Names = ()  # Lines that disable a whole test file.

    def marks_test_code(self, decorator: Node) -> bool:
        return False

    def without_missing(self, tree: Tree, missing: Collection[str]) -> tuple[str, dict[str, str]]:
        """Rewrite a test file to load without `missing`. Also map each dropped import to the name that it needed."""
        return tree.text, {}

    # --- Signals. Each is tried in every language: Rust calls a browser's `window.eval`, for example.

    hazardous_calls: Mapping[Hazard, Names] = {}  # By whole callee.
    hazardous_decorators: Mapping[str, Hazard] = {}
    print_calls: Names = ()  # Prefixes of lines that only print.

    def hazard_of(self, call: CallExpression) -> Hazard | None:
        """Classify a call that `hazardous_calls` cannot. For a common name, check the call's language first."""
        return None

    # --- Mutants

    not_operator = "!"
    null_value = ""  # A value that fits any variable, if the language has one.
    variables_start_empty = False  # If so, code still runs when a variable's first assignment is dropped.
    opposite_calls = ""  # Pairs, as in "floor : ceil, any : all".
    unmutated_arguments: Mapping[str, int] = {}  # For a callee, the index of an argument that no test could check.

    def is_exempt(self, node: Node) -> bool:
        """Whether to skip this node and its descendants, because mutants there say nothing about the tests."""
        return False

    def binds_a_name(self, condition: Node) -> bool:
        """Whether the condition declares a variable, so that a mutated version would not compile."""
        return False

    def constant_condition(self, condition: Node, value: bool) -> str:
        # The condition stays, so that its variables are still used and its types still narrowed.
        return f"({condition.text}) {'|| true' if value else '&& false'}"

    def can_change_string(self, string: Node) -> bool:
        return True

    def must_keep_literal(self, literal: Node, operand: Node, user: Node) -> bool:
        """`operand` is the literal with its sign and parentheses, and `user` is the node that holds it."""
        return user.kind in self.grammar.loops and literal.kind in self.grammar.booleans  # `while true` is an idiom.

    def can_drop(self, statement: Node) -> bool:
        return True

    def dropped(self, statement: Node) -> str:
        # Keep the statement as dead code, or a compiler may reject unused variables, imports and exceptions.
        return f"{{ if (false) {statement.text} }}" if self.is_compiled else ";"

    def empty_value(self, type_name: str) -> str | None:
        return None

    def result_mutations(self, statement: Node, value: Node, result_type: Node) -> Iterable[Mutation]:
        """Mutations that return another value of the declared type. Not called if there is a `null_value`."""
        return result_mutations(value, result_type.text)

    def extra_mutations(self, node: Node) -> Iterable[Mutation]:
        return ()

    # --- Probes, which show whether any test runs a mutant's code. Without them, every mutant is run.

    probe_blocks: Names = ("block",)  # The node kinds whose children can take a probe in front.

    @property
    def has_probes(self) -> bool:
        return bool(self.probe('""'))

    def probe(self, path: str) -> str:
        """A statement that makes the folder `path`, which is a string literal. Empty if the language has no probes."""
        return ""

    def probe_import(self, text: str) -> tuple[int, str] | None:
        """The offset and text of an import that probes need, if any."""
        return None

    def probe_point(self, node: Node, parent: Node) -> ProbePoint | None:
        """Where a probe can go so that it runs just before the node. None sends the search to the parent."""
        return ProbePoint(node.begin) if parent.kind in self.probe_blocks else None

    def runs_at_compile_time(self, node: Node) -> bool:
        return False
