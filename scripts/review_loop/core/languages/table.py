"""The languages whose syntax we inspect.

What each language's parser calls the things we look for. SQL has no parser; see `sql`.
"""

from enum import StrEnum
from posixpath import splitext
from typing import NamedTuple


class Language(StrEnum):
    PYTHON = "python"
    JAVASCRIPT = "javascript"
    TYPESCRIPT = "typescript"
    TSX = "tsx"
    GO = "go"
    JAVA = "java"
    RUST = "rust"
    SQL = "sql"


SUFFIXES = {
    Language.PYTHON: (".py", ".pyi", ".pyw"),
    Language.JAVASCRIPT: (".js", ".jsx", ".mjs", ".cjs"),
    Language.TYPESCRIPT: (".ts", ".mts", ".cts"),
    Language.TSX: (".tsx",),
    Language.GO: (".go",),
    Language.JAVA: (".java",),
    Language.RUST: (".rs",),
    Language.SQL: (".sql",),
}
_BY_SUFFIX = {suffix: language for language, suffixes in SUFFIXES.items() for suffix in suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(splitext(path)[1].lower())


Kinds = tuple[str, ...]


class Grammar(NamedTuple):
    functions: Kinds
    types: Kinds  # Named things that hold functions: classes, interfaces, modules.
    calls: Kinds
    bindings: dict[str, tuple[str, str]]  # Whatever gives a name a value, with the fields that hold the two.
    strings: Kinds
    comments: Kinds
    imports: Kinds
    branches: Kinds
    operations: Kinds
    loops: Kinds
    cases: Kinds  # Parts of a statement that may not run: handlers and arms.
    blocks: Kinds
    returns: Kinds
    jumps: Kinds
    raises: Kinds = ()
    asserts: Kinds = ()
    decorators: Kinds = ()
    unsafe: Kinds = ()


_PYTHON = Grammar(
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
    loops=("for_statement", "while_statement"),
    cases=("except_clause", "case_clause"),
    blocks=("module", "block", "try_statement", "with_statement", "match_statement", "else_clause", "finally_clause"),
    returns=("return_statement",),
    jumps=("continue_statement", "break_statement"),
    raises=("raise_statement",),
    asserts=("assert_statement",),
    decorators=("decorator",),
)

_JAVASCRIPT = Grammar(
    functions=(
        "function_declaration", "function_expression", "generator_function_declaration", "generator_function",
        "arrow_function", "method_definition",
    ),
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
    loops=("for_statement", "for_in_statement", "while_statement", "do_statement"),
    cases=("catch_clause", "switch_case", "switch_default"),
    blocks=(
        "program", "statement_block", "try_statement", "switch_statement", "switch_body", "else_clause",
        "finally_clause", "labeled_statement", "lexical_declaration", "variable_declaration",
    ),
    returns=("return_statement",),
    jumps=("continue_statement", "break_statement"),
    raises=("throw_statement",),
    decorators=("decorator",),
)  # fmt: skip

_TYPESCRIPT = _JAVASCRIPT._replace(
    functions=(*_JAVASCRIPT.functions, "function_signature", "method_signature", "abstract_method_signature"),
    types=(
        *_JAVASCRIPT.types, "abstract_class_declaration", "interface_declaration", "type_alias_declaration",
        "enum_declaration", "internal_module",
    ),
    bindings={
        **{kind: fields for kind, fields in _JAVASCRIPT.bindings.items() if kind != "field_definition"},
        "public_field_definition": ("name", "value"),
    },
)  # fmt: skip

_GO = Grammar(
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
    loops=("for_statement",),
    cases=("expression_case", "type_case", "communication_case", "default_case"),
    blocks=(
        "source_file", "block", "statement_list", "expression_switch_statement", "type_switch_statement",
        "select_statement", "labeled_statement", "var_declaration",
    ),
    returns=("return_statement",),
    jumps=("continue_statement", "break_statement"),
)  # fmt: skip

_JAVA = Grammar(
    functions=("method_declaration", "constructor_declaration", "compact_constructor_declaration", "lambda_expression"),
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
    loops=("for_statement", "enhanced_for_statement", "while_statement", "do_statement"),
    cases=("catch_clause", "switch_block_statement_group", "switch_rule"),
    blocks=(
        "program", "block", "constructor_body", "try_statement", "try_with_resources_statement", "finally_clause",
        "switch_expression", "switch_block", "synchronized_statement", "labeled_statement",
        "local_variable_declaration",
    ),
    returns=("return_statement",),
    jumps=("continue_statement", "break_statement"),
    raises=("throw_statement",),
    asserts=("assert_statement",),
    decorators=("annotation", "marker_annotation"),
)  # fmt: skip

_RUST = Grammar(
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
    loops=("for_expression", "while_expression", "loop_expression"),
    cases=("match_arm",),
    blocks=("source_file", "block", "unsafe_block", "else_clause", "match_expression", "match_block"),
    returns=("return_expression",),
    jumps=("continue_expression", "break_expression"),
    decorators=("attribute_item",),
    unsafe=("unsafe_block",),
)

GRAMMARS = {
    Language.PYTHON: _PYTHON,
    Language.JAVASCRIPT: _JAVASCRIPT,
    Language.TYPESCRIPT: _TYPESCRIPT,
    Language.TSX: _TYPESCRIPT,
    Language.GO: _GO,
    Language.JAVA: _JAVA,
    Language.RUST: _RUST,
}
