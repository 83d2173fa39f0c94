"""TypeScript, as it differs from JavaScript."""

from review_loop.core.languages.base import Language, Names
from review_loop.core.languages.javascript import JavaScript

_BASE = JavaScript.grammar


class TypeScript(JavaScript):
    name = "typescript"
    suffixes: Names = (".ts", ".mts", ".cts")
    grammar = _BASE._replace(
        functions=(*_BASE.functions, "function_signature", "method_signature", "abstract_method_signature"),
        types=(
            *_BASE.types, "abstract_class_declaration", "interface_declaration", "type_alias_declaration",
            "enum_declaration", "internal_module",
        ),
        bindings={
            **{kind: fields for kind, fields in _BASE.bindings.items() if kind != "field_definition"},
            "public_field_definition": ("name", "value"),
        },
        binders={**_BASE.binders, "enum_assignment": ("name", "value")},
        inert=(*_BASE.inert, "type_annotation", "type_arguments", "type_identifier", "type_query"),
        wrappers=("non_null_expression",),
        structural_types=("interface_declaration", "type_alias_declaration"),
        fields=("public_field_definition", "property_signature"),
        enum_members=("enum_assignment", "property_identifier"),
        hidden_values={**_BASE.hidden_values, "required_parameter": "value", "optional_parameter": "value"},
        never_mutated=(
            *_BASE.never_mutated, "type_annotation", "type_alias_declaration", "ambient_declaration", "literal_type",
        ),
    )  # fmt: skip
    declaration_endings = (".d.ts",)
    tooling_path_pattern = r"\.d\.[cm]?ts$"
    infers_return_types = True
    null_value = "undefined as any"
    parse_around = Language.parse_around
    constant_condition = Language.constant_condition


class Tsx(TypeScript):
    name = "tsx"
    suffixes = (".tsx",)
