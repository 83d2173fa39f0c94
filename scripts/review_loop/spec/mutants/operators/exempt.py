"""Code in which a plant would teach nothing: logging, messages, types, assertions and tests."""

import re

from review_loop.core.languages.syntax.mutation import CALLS, STRINGS, callee, fills
from review_loop.core.languages.syntax.tree import Node

_NEVER = frozenset((
    "import_statement", "import_from_statement", "future_import_statement", "import_declaration", "use_declaration",
    "assert_statement", "type", "type_annotation", "type_arguments", "type_parameters", "type_alias_statement",
    "type_alias_declaration", "type_declaration", "ambient_declaration", "literal_type",
    "array_type", "annotation", "attribute_item", "inner_attribute_item", "macro_definition", "extern_modifier",
    "format_specifier",
))  # fmt: skip
_LOGGING = re.compile(
    r"(?i)(?:^|[._:])(?:console|log|logs|logger|logging|slog|klog|glog|warnings|tracing)(?:\(.*\))?(?:\.|::)"
    r"(?:log|trace|debug|info|warn|error|exception|critical|fatal|print|fine|severe|with)\w*$"
    r"|^(?:e?print(?:ln)?|pprint|debug|warn|deprecate|fmt\.Print\w*|System\.(?:out|err)\.print\w*)$|\.printStackTrace$"
)
_ABOUT_TYPES = re.compile(r"(?:\w+\.)?(?:TypeVar|ParamSpec|NewType|TypedDict|getLogger|require|import)")
_TAKES_A_MESSAGE = re.compile(
    r"(?:Error|Exception|Warning|Errorf|errors\.(?:New|Wrapf?)|\.expect|\.context|requireNonNull|\bpanic|\bErr)$"
)
_NAMES_A_MESSAGE = re.compile(r"(?i)(?:^|[._])(?:msg|message|help|description|epilog|usage|metavar|doc)$")
_BOOKKEEPING = re.compile(r"__\w+__|serialVersionUID")
_NOT_AT_RUN_TIME = re.compile(r"""(?:\w+\.)?TYPE_CHECKING|__name__ == ["']__main__["']""")
_BINDINGS = ("assignment", "variable_declarator", "keyword_argument", "pair", "assignment_expression")


def is_quiet(node: Node) -> bool:
    """Whether to plant nothing in this node or under it."""
    kind = node.kind
    if kind in _NEVER:
        return True
    if kind in CALLS:
        name = callee(node)
        return bool(_LOGGING.search(name) or _ABOUT_TYPES.fullmatch(name))
    if kind == "macro_invocation":
        return callee(node) != "vec"
    if kind == "expression_statement":  # Docstrings, "use strict", and statements that only log.
        return all(child.kind in STRINGS or is_quiet(child) for child in node.children)
    if kind in ("if_statement", "if_expression"):
        return node.field("alternative") is None and _decides_nothing(node)
    if kind in _BINDINGS:
        return bool(_BOOKKEEPING.fullmatch(_bound_name(node))) or node.text_of("type").endswith("TypeAlias")
    if kind in ("mod_item", "function_item", "impl_item"):
        return _is_rust_test(node)
    if kind == "jsx_attribute":
        return node.text.startswith(("className", "style", "data-test"))
    if kind == "subscript":
        return node.text_of("value").rpartition(".")[2] in ("Literal", "Optional", "Union", "Annotated", "Callable")
    return _is_not_a_value(node)


def holds_a_message(node: Node) -> bool:
    """Whether the strings under this node are words for people."""
    if node.kind in ("raise_statement", "throw_statement"):
        return True
    if node.kind in CALLS:
        return bool(_TAKES_A_MESSAGE.search(callee(node)))
    return node.kind in _BINDINGS and bool(_NAMES_A_MESSAGE.search(_bound_name(node)))


def _bound_name(node: Node) -> str:
    return node.text_of("left", "name", "key").strip("\"'")


def _decides_nothing(branch: Node) -> bool:
    if _NOT_AT_RUN_TIME.fullmatch(branch.text_of("condition")):
        return True
    body = branch.field("consequence")
    statements = body.children if body and body.kind.endswith("block") else [body] if body else []
    if statements and statements[0].kind == "statement_list":
        statements = statements[0].children
    return bool(statements) and all(each.kind == "expression_statement" and _only_logs(each) for each in statements)


def _only_logs(statement: Node) -> bool:
    names = [callee(child) for child in statement.children]
    # A fatal log ends the program, so its condition is a guard.
    return all(_LOGGING.search(name) and "fatal" not in name.lower() for name in names)


def _is_rust_test(item: Node) -> bool:
    before = item.previous
    while before and before.kind in ("attribute_item", "line_comment", "block_comment"):
        if re.match(r"#\[(?:cfg\((?:all\()?|\w+::)?(?:test|bench)\b", before.text):
            return True
        before = before.previous
    return False


def _is_not_a_value(node: Node) -> bool:
    """The module in `export ... from`, the type given to `cast`, and the capacity given to Go's `make`."""
    parent = node.parent
    if parent is None:
        return False
    if parent.kind == "export_statement":
        return fills(node, parent, "source")
    call = parent.parent if parent.kind == "argument_list" else None
    place = {"cast": 0, "typing.cast": 0, "t.cast": 0, "make": 2}.get(callee(call)) if call else None
    return place is not None and [each.begin for each in parent.children].index(node.begin) == place
