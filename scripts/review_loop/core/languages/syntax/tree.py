"""Syntax trees. Lines count from 1, and a range includes its last line."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from review_loop.core.languages.table import GRAMMARS, Language

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# The parser takes time in proportion to a node's column to place it, and to its depth to find its parent.
_LONGEST_DENSE_LINE = 5000
_DEEPEST = 300


class TooComplex(Exception):
    """The message completes "the source is ..."."""


class Node:
    __slots__ = ("_raw", "begin", "end", "kind", "start", "stop")

    def __init__(self, raw: SgNode) -> None:
        span = raw.range()
        first, last = span.start, span.end
        self._raw = raw
        self.kind = raw.kind()
        self.begin, self.stop = first.index, last.index  # Offsets in characters.
        self.start = first.line + 1
        self.end = max(self.start, last.line + (last.column > 0))

    @property
    def text(self) -> str:
        return self._raw.text()

    @property
    def parent(self) -> Node | None:
        return _node(self._raw.parent())

    @property
    def previous(self) -> Node | None:
        return _node(self._raw.prev())

    @property
    def children(self) -> list[Node]:
        """The named children, without comments."""
        return [Node(raw) for raw in self._raw.named_children() if not raw.kind().endswith("comment")]

    def field(self, *names: str) -> Node | None:
        """The child in the first of these fields that is filled."""
        return next((Node(raw) for name in names if (raw := self._raw.field(name))), None)

    def fields(self, name: str) -> list[Node]:
        return [Node(raw) for raw in self._raw.field_children(name)]

    def text_of(self, *names: str) -> str:
        return next((raw.text() for name in names if (raw := self._raw.field(name))), "")

    def child(self, *kinds: str) -> Node | None:
        return next((Node(raw) for raw in self._raw.children() if raw.kind() in kinds), None)

    def holds(self, other: Node) -> bool:
        return self.begin <= other.begin and other.stop <= self.stop


def _node(raw: SgNode | None) -> Node | None:
    return Node(raw) if raw else None


class Tree:
    """One parsed text. Raises `TooComplex` for minified or absurdly nested source."""

    def __init__(self, text: str, language: Language) -> None:
        from ast_grep_py import SgRoot

        _refuse_extremes(text)
        self.text = text
        self.language = language
        self.grammar = grammar = GRAMMARS[language]
        raw = SgRoot(text, language.value).root()
        self.root = Node(raw)
        kinds = (
            *grammar.functions, *grammar.types, *grammar.calls, *grammar.bindings, *grammar.strings, *grammar.comments,
            *grammar.imports, *grammar.branches, *grammar.operations, *grammar.asserts, *grammar.decorators,
            *grammar.unsafe, "ERROR",
        )  # fmt: skip
        self._by_kind: dict[str, list[Node]] = defaultdict(list)
        open_until: list[int] = []
        for node in map(Node, raw.find_all(any=[{"kind": kind} for kind in kinds])):
            while open_until and open_until[-1] <= node.begin:
                open_until.pop()
            open_until.append(node.stop)
            if len(open_until) > _DEEPEST:
                raise TooComplex("nested too deeply")
            self._by_kind[node.kind].append(node)

    def find(self, kinds: Iterable[str]) -> list[Node]:
        """Nodes of these kinds in reading order. Loops, cases, blocks and exits are reached through `flow` instead."""
        found = (node for kind in kinds for node in self._by_kind.get(kind, ()))
        return sorted(found, key=lambda node: (node.begin, -node.stop))

    def has(self, kinds: Iterable[str]) -> bool:
        return any(kind in self._by_kind for kind in kinds)

    @cached_property
    def faults(self) -> list[Node]:
        """What the parser could not read, and the tokens it had to make up."""
        made_up = (Node(raw) for raw in self.root._raw.find_all(regex="^$") if raw.parent())
        return [*self.find(["ERROR"]), *(node for node in made_up if node.kind not in _MAY_BE_EMPTY)]

    def remarks(self) -> list[Node]:
        """Comments and docstrings."""
        return sorted([*self.find(self.grammar.comments), *self._docstrings()], key=lambda node: node.begin)

    def without(self, nodes: Iterable[Node]) -> list[str]:
        """The lines with these nodes, given in reading order, cut out."""
        pieces, position = [], 0
        for node in nodes:
            if node.begin >= position:
                pieces += [self.text[position : node.begin], "\n" * self.text.count("\n", node.begin, node.stop)]
                position = node.stop
        return "".join([*pieces, self.text[position:]]).split("\n")

    def _docstrings(self) -> Iterator[Node]:
        if self.language is Language.PYTHON:
            for node in self.find(self.grammar.strings):
                # Finding a parent is slow, and most strings plainly stand inside something else.
                before = self.text[max(node.begin - 100, 0) : node.begin].rstrip(" \t")
                parent = node.parent if before[-1:] in ("", "\n") else None
                if parent and parent.kind == "expression_statement" and not node.child("interpolation"):
                    yield node


_MAY_BE_EMPTY = ("string_content", "raw_string_literal_content", "doc_comment", "jsx_text")


def _refuse_extremes(text: str) -> None:
    for line in filter(None, text.split("\n")):
        if len(line) > _LONGEST_DENSE_LINE and len(re.findall(r"[^\w\s/]", line)) > _LONGEST_DENSE_LINE / 5:
            raise TooComplex("minified")
    if sum(map(text.count, "([{")) <= 3 * _DEEPEST:
        return
    depths = accumulate(1 if bracket in "([{" else -1 for bracket in re.findall(r"[][(){}]", text))
    if max(depths, default=0) > 3 * _DEEPEST:  # Brackets in strings and comments are counted too, so allow for them.
        raise TooComplex("nested too deeply")
