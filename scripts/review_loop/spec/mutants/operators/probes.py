"""Probes: statements put in front of others, which leave a mark when they run and change nothing else.

A mark is an empty folder named by the probe's number. That needs no library in any language, and works from any
thread or process. No probe adds a line, so line numbers stay as they were.
"""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from review_loop.core.languages.syntax.mutation import SCRIPTS
from review_loop.core.languages.syntax.tree import Node, Tree
from review_loop.core.languages.table import Language

PYTHON_HOOK = "_review_loop_probe"  # A built-in that, where it is defined, is called in place of making the folder.
_BLOCKS = ("block", "statement_list", "statement_block", "constructor_body", "switch_block_statement_group")
_NOT_RUN_IN_PLACE = (
    "function_declaration", "generator_function_declaration", "switch_label", "explicit_constructor_invocation",
    "case_clause", "label",
)  # fmt: skip


class ProbePoint(NamedTuple):
    """Where a probe goes: in front of a statement, or around an expression that ends at `stop`."""

    begin: int
    stop: int | None = None


def probe_points(tree: Tree, spans: Iterable[tuple[int, int]]) -> Iterator[ProbePoint | None]:
    """For each span of characters, a point that is passed before they can have any effect, if there is one."""
    children = cache(lambda node: node.children)  # A table may have thousands, and a plant in each.
    for begin, stop in spans:
        around = [tree.root]
        while inner := children(around[-1]):
            node = inner[bisect_right(inner, begin, key=attrgetter("begin")) - 1]
            if not node.begin <= begin <= stop <= node.stop:
                break
            around.append(node)
        yield _first_point(around[::-1], tree)


def _first_point(around: list[Node], tree: Tree) -> ProbePoint | None:
    if any(each.kind in ("const_item", "static_item") or _is_const_function(each) for each in around):
        return None
    for inner, outer in pairwise(around):
        point = _python_point(inner, outer) if tree.language is Language.PYTHON else _point(inner, outer, tree)
        if point:
            return point
    return None


def _is_const_function(node: Node) -> bool:
    modifiers = node.child("function_modifiers") if node.kind == "function_item" else None
    return modifiers is not None and "const" in modifiers.text


def _python_point(inner: Node, outer: Node) -> ProbePoint | None:
    if outer.kind not in ("block", "module") and inner.kind != "elif_clause":
        return None
    if inner.kind.removesuffix("_statement") in ("expression", "return", "raise", "delete", "break", "continue"):
        return ProbePoint(inner.begin)
    # A compound statement cannot follow a semicolon, so the probe goes around the first thing that it evaluates.
    first = inner.field("condition", "subject") or (inner.field("right") if inner.kind == "for_statement" else None)
    if clause := inner.child("with_clause"):
        first = clause.children[0].children[0]
        first = first.children[0] if first.kind == "as_pattern" else first
        if " as " in first.text:  # In brackets, which would then be an expression's.
            return None
    return ProbePoint(first.begin, first.stop) if first else None


def _point(inner: Node, outer: Node, tree: Tree) -> ProbePoint | None:
    is_script = tree.language in SCRIPTS
    in_a_case = outer.kind in ("switch_case", "switch_default") and inner.kind.endswith(("statement", "declaration"))
    if not (outer.kind in _BLOCKS or in_a_case or (is_script and outer.kind == "program")):
        return None
    is_exported_function = inner.kind == "export_statement" and inner.child(*_NOT_RUN_IN_PLACE)
    if inner.kind in _NOT_RUN_IN_PLACE or inner.kind.endswith("_item") or is_exported_function:
        return None
    previous = inner.previous
    if inner.text.startswith("super(") or (previous and previous.kind == "attribute_item"):
        return None
    return ProbePoint(inner.begin)


def with_probes(text: str, language: Language, points: Mapping[ProbePoint, int], folder: str) -> str:
    """The source with a probe of the given number at each point. Marks are made in `folder`."""
    insertions = []
    for point, number in points.items():
        probe = _probe(language, json.dumps(f"{folder}/{number}", ensure_ascii=False))
        if point.stop is None:
            insertions.append((point.begin, f"{probe}; "))
        else:
            insertions += [(point.begin, f"({probe} or ("), (point.stop, "))")]
    if language is Language.GO and points:
        package = Tree(text, language).root.child("package_clause")
        insertions += [(package.stop, '; import reviewLoopOS "os"')] if package else []
    pieces, position = [], 0
    for offset, inserted in sorted(insertions):
        pieces += [text[position:offset], inserted]
        position = offset
    return "".join([*pieces, text[position:]])


def _probe(language: Language, mark: str) -> str:
    if language is Language.PYTHON:
        make = '__import__("os").makedirs'
        return f'__import__("builtins").__dict__.get("{PYTHON_HOOK}", {make})({mark}, 448, True)'
    if language is Language.GO:
        return f"reviewLoopOS.Mkdir({mark}, 448)"
    if language is Language.JAVA:
        return f"new java.io.File({mark}).mkdir()"
    if language is Language.RUST:
        return f"let _ = ::std::fs::create_dir({mark})"
    # In a string, so that no type checker or bundler reads it. An ES module has no `require`.
    files = 'process.getBuiltinModule ? process.getBuiltinModule("fs") : require("fs")'
    code = json.dumps(f"({files}).mkdirSync({mark}, {{recursive: true}})")
    return f"try {{ eval({code}) }} catch {{}}"
