"""What a language's tree-sitter grammar calls the constructs that we look for."""

from collections.abc import Mapping
from typing import NamedTuple

Kinds = tuple[str, ...]


class Grammar(NamedTuple):
    """Node kinds. A default that is not empty holds the names that most grammars use."""

    # `Tree.find` searches for these, so each must exist in the grammar.
    functions: Kinds = ()
    types: Kinds = ()  # Classes, interfaces, modules: named things that hold functions.
    calls: Kinds = ()
    bindings: Mapping[str, tuple[str, str]] = {}  # Whatever gives a name a value, with the fields that hold the two.
    strings: Kinds = ()
    comments: Kinds = ()
    imports: Kinds = ()
    branches: Kinds = ()  # With the fields `condition`, `consequence` and `alternative`.
    operations: Kinds = ()  # Binary ones, with the field `operator`.
    asserts: Kinds = ()
    decorators: Kinds = ()  # Also annotations and attributes.
    unsafe: Kinds = ()

    # Statements.
    blocks: Kinds = ("block",)  # Whatever runs its children in order, the file's root included.
    else_ifs: Kinds = ()
    loops: Kinds = ("for_statement", "while_statement", "do_statement")
    cases: Kinds = ()  # Exception handlers and the arms of a switch.
    switches: Kinds = ("switch_statement",)  # A `break` in one must stay a `break`.
    returns: Kinds = ("return_statement",)
    jumps: Kinds = ("continue_statement", "break_statement")
    raises: Kinds = ("throw_statement",)
    declarations: Kinds = ("variable_declarator",)

    # Expressions.
    assignments: Kinds = ("assignment_expression",)
    updates: Kinds = ("update_expression",)  # `x += 1` and `x++`, where they are not plain assignments.
    unary_operations: Kinds = ("unary_expression",)
    ternaries: Kinds = ("ternary_expression", "conditional_expression")
    filters: Kinds = ()  # The `if` of a comprehension.
    lambdas: Kinds = ()  # Functions whose body may be one expression.
    awaits: Kinds = ("await_expression",)
    parentheses: Kinds = ("parenthesized_expression", "condition_clause")
    wrappers: Kinds = ()  # Whatever else has the value of its only child.
    numbers: Kinds = ("integer", "float", "number", "integer_literal", "float_literal", "number_literal")
    booleans: Kinds = ("true", "false", "boolean_literal")
    characters: Kinds = ("character_literal", "char_literal")
    nulls: Kinds = ("null", "nil", "null_literal")
    collections: Kinds = ("array",)
    joined_strings: Kinds = ("concatenated_string",)
    interpolations: Kinds = ("interpolation",)

    # The parts of types, for stubs.
    extensions: Kinds = ()  # Blocks that add methods to the type in their `type` field.
    structural_types: Kinds = ()  # Callers must match these even if they are not exported.
    fields: Kinds = ("field_declaration",)
    enum_members: Kinds = ()
    # For each kind in a header, the field with a value that a stub must hide. If empty, all that follows a `=` is.
    hidden_values: Mapping[str, str] = {}

    never_mutated: Kinds = ("type_arguments", "type_parameters", "array_type")  # With all that is under them.
