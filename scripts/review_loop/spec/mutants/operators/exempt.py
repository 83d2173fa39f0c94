"""Code in which a mutant would say nothing about the tests: logging, messages, types, assertions and tests."""

import re

from review_loop.core.languages.syntax.mutation import is_string
from review_loop.core.languages.syntax.tree import Node

_LOGGING = re.compile(
    r"(?i)(?:^|[._:])(?:console|log|logs|logger|logging|slog|klog|glog|warnings|tracing)(?:\(.*\))?(?:\.|::)"
    r"(?:log|trace|debug|info|warn|error|exception|critical|fatal|print|fine|severe|with)\w*$"
    r"|^(?:e?print(?:ln)?|pprint|debug|warn|deprecate|fmt\.Print\w*|System\.(?:out|err)\.print\w*)$|\.printStackTrace$"
)
_DECLARES = re.compile(r"(?:\w+\.)?(?:TypeVar|ParamSpec|NewType|TypedDict|getLogger|require|import)")
_TAKES_A_MESSAGE = re.compile(
    r"(?:Error|Exception|Warning|Errorf|errors\.(?:New|Wrapf?)|\.expect|\.context|requireNonNull|\bpanic|\bErr)$"
)
_NAMES_A_MESSAGE = re.compile(r"(?i)(?:^|[._])(?:msg|message|help|description|epilog|usage|metavar|doc)$")
_METADATA_NAME = re.compile(r"__\w+__|serialVersionUID")
_NOT_AT_RUN_TIME = re.compile(r"""(?:\w+\.)?TYPE_CHECKING|__name__ == ["']__main__["']""")
_BINDINGS = ("assignment", "variable_declarator", "keyword_argument", "pair", "assignment_expression")


def is_exempt(node: Node) -> bool:
    """Whether to skip this node and everything under it."""
    kind, grammar = node.kind, node.grammar
    if kind in (*grammar.imports, *grammar.asserts, *grammar.never_mutated) or node.language.is_exempt(node):
        return True
    if kind in grammar.calls:
        name = callee(node)
        return bool(_LOGGING.search(name) or _DECLARES.fullmatch(name))
    if kind == "expression_statement":  # Docstrings, "use strict", and statements that only log.
        return all(is_string(child) or is_exempt(child) for child in node.children)
    if kind in grammar.branches:
        return node.field("alternative") is None and _only_logs_or_never_runs(node)
    if kind in _BINDINGS:
        return bool(_METADATA_NAME.fullmatch(_bound_name(node)))
    return _is_unmutated_argument(node)


def holds_user_facing_text(node: Node) -> bool:
    if node.kind in node.grammar.calls:
        return bool(_TAKES_A_MESSAGE.search(callee(node)))
    is_named_message = node.kind in _BINDINGS and _NAMES_A_MESSAGE.search(_bound_name(node))
    return node.kind in node.grammar.raises or bool(is_named_message)


def callee(call: Node) -> str:
    """Return the called name, such as `self.log.info`."""
    return "".join(call.language.callee_of(call).split())


def _bound_name(node: Node) -> str:
    return node.text_of("left", "name", "key").strip("\"'")


def _only_logs_or_never_runs(branch: Node) -> bool:
    if _NOT_AT_RUN_TIME.fullmatch(branch.text_of("condition")):
        return True
    body = branch.field("consequence")
    if body is None:
        return False
    statements = (body.child("statement_list") or body).children if body.kind.endswith("block") else [body]
    callees = (callee(call) for statement in statements for call in statement.children)
    # A fatal log ends the program, so its condition is a guard.
    only_logs = all(_LOGGING.search(name) and "fatal" not in name.lower() for name in callees)
    return only_logs and {statement.kind for statement in statements} == {"expression_statement"}


def _is_unmutated_argument(node: Node) -> bool:
    parent = node.parent if node.language.unmutated_arguments else None
    if parent is None or parent.kind != "argument_list" or (call := parent.parent) is None:
        return False
    index = node.language.unmutated_arguments.get(callee(call))
    return index is not None and [each.begin for each in parent.children].index(node.begin) == index
