"""Syntax trees, from ast-grep. Parsing raises `TooComplex` for minified or absurdly nested source."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    from review_loop.core.languages.base import Language

# Limits that keep parsing fast: finding a node's position is linear in its column, and its parent in its depth.
_MAX_DENSE_LINE_LENGTH = 5000
_MAX_DEPTH = 300
_MAX_KEPT_CHARACTERS = 50_000
_MAY_BE_EMPTY = ("string_content", "raw_string_literal_content", "doc_comment", "jsx_text")


class TooComplex(Exception):
    """The message completes "the source is ..."."""


class Node:
    """`begin` and `stop` are offsets in characters. `start` and `end` are its first and last lines, counted from 1."""

    __slots__ = ("_raw", "begin", "end", "grammar", "kind", "language", "start", "stop")

    def __init__(self, raw: SgNode, language: Language) -> None:
        span = raw.range()
        first, last = span.start, span.end
        self._raw = raw
        self.language, self.grammar = language, language.grammar
        self.kind = raw.kind()
        self.begin, self.stop = first.index, last.index
        self.start = first.line + 1
        self.end = max(self.start, last.line + 1 if last.column else last.line)

    @property
    def text(self) -> str:
        return self._raw.text()

    @property
    def parent(self) -> Node | None:
        return Node(raw, self.language) if (raw := self._raw.parent()) else None

    @property
    def previous(self) -> Node | None:
        return Node(raw, self.language) if (raw := self._raw.prev()) else None

    @property
    def children(self) -> list[Node]:
        """The named children, without comments."""
        return [Node(raw, self.language) for raw in self._raw.named_children() if not raw.kind().endswith("comment")]

    def ancestors(self) -> Iterator[Node]:
        node = self
        while parent := node.parent:
            yield (node := parent)

    def field(self, *names: str) -> Node | None:
        """The child in the first of these fields that is filled."""
        return next((Node(raw, self.language) for name in names if (raw := self._raw.field(name))), None)

    def fields(self, name: str) -> list[Node]:
        return [Node(raw, self.language) for raw in self._raw.field_children(name)]

    def text_of(self, *names: str) -> str:
        return next((raw.text() for name in names if (raw := self._raw.field(name))), "")

    def children_of(self, name: str) -> list[Node]:
        return node.children if (node := self.field(name)) else []

    def child(self, *kinds: str) -> Node | None:
        """The first child of one of these kinds. Keywords and punctuation count."""
        return next((Node(raw, self.language) for raw in self._raw.children() if raw.kind() in kinds), None)

    def contains(self, other: Node) -> bool:
        return self.begin <= other.begin and other.stop <= self.stop

    def field_contains(self, name: str, other: Node) -> bool:
        return (node := self.field(name)) is not None and node.contains(other)


class Tree:
    def __init__(self, text: str, language: Language) -> None:
        reject_too_complex(text)
        self.text = text
        self.language = language
        self.grammar = grammar = language.grammar
        self.root = Node(parse_file(text, language.name), language)
        kinds = (
            *grammar.functions, *grammar.types, *grammar.calls, *grammar.bindings, *grammar.strings, *grammar.comments,
            *grammar.imports, *grammar.branches, *grammar.operations, *grammar.asserts, *grammar.decorators,
            *grammar.unsafe, "ERROR",
        )  # fmt: skip
        self._by_kind: dict[str, list[Node]] = defaultdict(list)
        open_until: list[int] = []
        for raw in self.root._raw.find_all(any=[{"kind": kind} for kind in kinds]):
            node = Node(raw, language)
            while open_until and open_until[-1] <= node.begin:
                open_until.pop()
            open_until.append(node.stop)
            if len(open_until) > _MAX_DEPTH:
                raise TooComplex("nested too deeply")
            self._by_kind[node.kind].append(node)

    def find(self, kinds: Iterable[str]) -> list[Node]:
        """Nodes of these kinds, in reading order. Only the kinds in the first group of `Grammar` are found."""
        found = (node for kind in kinds for node in self._by_kind.get(kind, ()))
        return sorted(found, key=lambda node: (node.begin, -node.stop))

    def search(self, kinds: Sequence[str]) -> list[Node]:
        """Like `find`, for any kinds, even those that the grammar lacks. Each call walks the whole tree."""
        try:
            found = self.root._raw.find_all(any=[{"kind": kind} for kind in kinds])
        except RuntimeError:  # Raising it takes 50 ms, so a grammar should replace the defaults that it lacks.
            found = self.root._raw.find_all(
                any=[{"kind": kind} for kind in kinds if _has_kind(self.language.name, kind)]
            )
        return [Node(raw, self.language) for raw in found if raw.is_named()]

    @cached_property
    def syntax_errors(self) -> list[Node]:
        """The nodes that the parser could not read, and the missing tokens that it inserted."""
        empty = (Node(raw, self.language) for raw in self.root._raw.find_all(regex="^$") if raw.parent())
        return [*self.find(["ERROR"]), *(node for node in empty if node.kind not in _MAY_BE_EMPTY)]

    @cached_property
    def function_offsets(self) -> set[int]:
        return {node.begin for node in self.find(self.grammar.functions)}

    def lines_without_comments(self) -> list[str]:
        """The lines with comments and docstrings blanked out, so line numbers stay the same."""
        comments = [*self.find(self.grammar.comments), *self.language.docstrings(self)]
        return self.edited((node, "\n" * self.text.count("\n", node.begin, node.stop)) for node in comments).split("\n")

    def edited(self, replacements: Iterable[tuple[Node, str]], begin: int = 0, stop: int | None = None) -> str:
        """The text from `begin` to `stop`, with these nodes replaced. A node inside a replaced one is ignored."""
        parts, position = [], begin
        for node, replacement in sorted(replacements, key=lambda pair: pair[0].begin):
            if node.begin >= position:
                parts += [self.text[position : node.begin], replacement]
                position = node.stop
        return "".join([*parts, self.text[position:stop]])


def parse_source(text: str, language: str) -> SgNode:
    from ast_grep_py import SgRoot

    return SgRoot(text.encode(errors="replace").decode(), language).root()  # It refuses a lone surrogate.


def parse_file(text: str, language: str) -> SgNode:
    """Triggers and signals parse the same changed files, so the last few small trees are kept."""
    return _kept_tree(text, language) if len(text) <= _MAX_KEPT_CHARACTERS else parse_source(text, language)


_kept_tree = lru_cache(maxsize=16)(parse_source)


@cache
def _has_kind(language: str, kind: str) -> bool:
    try:
        parse_source("", language).find(kind=kind)
    except RuntimeError:
        return False
    return True


def reject_too_complex(text: str) -> None:
    for line in text.split("\n"):
        if len(line) > _MAX_DENSE_LINE_LENGTH and len(re.findall(r"[^\w\s/]", line)) > _MAX_DENSE_LINE_LENGTH / 5:
            raise TooComplex("minified")
    max_brackets = 3 * _MAX_DEPTH  # Brackets in strings and comments are counted too, so allow for them.
    if sum(map(text.count, "([{")) > max_brackets:
        depths = accumulate(1 if bracket in "([{" else -1 for bracket in re.findall(r"[][(){}]", text))
        if max(depths) > max_brackets:
            raise TooComplex("nested too deeply")
