"""Finding a pattern in a file.

`$X` takes one node, and `$$$` any number of nodes side by side. A match is a whole node, or the start of one that is of
the pattern's own kind, as an `if` is without its `else`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice, takewhile
from typing import TYPE_CHECKING, NamedTuple

from review_loop.core.languages.patterns.grammars import PatternGrammar
from review_loop.core.languages.patterns.pattern import Pattern, required_words
from review_loop.core.languages.patterns.pieces import CLOSERS, DECORATORS, QUOTE, SHORTHAND, Piece, is_list, words_of
from review_loop.core.languages.patterns.rows import ANY, Hole, OpenEnd, Row
from review_loop.core.languages.syntax.tree import TooComplex, parse_file, reject_too_complex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

LARGEST_PARSED = 500_000  # Characters.
_MOST_STEPS, _MOST_STEPS_IN_ALL = 200_000, 3_000_000  # In one file: for one pattern, and for all. One takes 3 µs.
_DECLARATIONS_LIKE_CALLS = ("function_declarator", "method_signature")  # Such as `save(int a)`.
_BLOCKS = ("block", "body", "then", "statements", "statement_list", "body_statement", "declaration_list")
_MOST_TOKENS_AROUND = 40
_PLAIN_ACCESS = {"?.": ".", "&.": ".", "?->": "->"}  # A pattern's plain access matches a null-safe one too.
_BRACKETS = ("(", "[", "{", QUOTE, *CLOSERS)
_MAY_BE_EMPTY = (
    "string_content", "raw_string_literal_content", "doc_comment", "jsx_text", "heredoc_content", "block", "bang", "!",
)  # fmt: skip
_Bound = tuple[tuple[str, tuple[str, ...]], ...]  # The tokens that each repeated hole took.


class CodeMatch(NamedTuple):
    start: int
    end: int
    tokens: tuple[str, ...]
    holes: tuple[tuple[str, ...], ...]  # What each `$X` took.
    decorated: str = ""  # For a decorator, the name of what it is on.
    around: tuple[str, ...] = ()  # For a fragment such as `verify=False`, the tokens of what it is part of.


class ParsedCode:
    """One version of a file. Making one, or searching it, raises `TooComplex` if that would take long."""

    def __init__(self, text: str, grammar: PatternGrammar) -> None:
        if len(text) > LARGEST_PARSED:
            raise TooComplex("too large")
        reject_too_complex(text)
        code = _cut_out(grammar.slow_pattern, text) if grammar.slow_pattern else text
        self._raw = parse_file(code, grammar.name)
        if grammar.markup_pattern and self._raw.find(kind="ERROR"):
            self._raw = parse_file(_cut_out(grammar.markup_pattern, text, ";"), grammar.name)
        self._steps_left = _MOST_STEPS_IN_ALL
        self._root = Piece(self._raw, grammar)
        self.grammar = grammar

    @cached_property
    def errors(self) -> list[tuple[int, int]]:
        """The first and last lines of each syntax error."""
        found = self._raw.find_all(any=[{"kind": "ERROR"}, {"regex": "^$"}]) if self._raw.text().strip() else []
        return [Piece(node, self.grammar).lines for node in found if _is_real_error(node)]

    def find(
        self, pattern: Pattern, is_wanted: Callable[[int, int], bool], without: Sequence[Pattern | str] = ()
    ) -> Iterator[CodeMatch]:
        """Yield the matches, in reading order, among the nodes whose first and last lines are wanted.

        Code that holds any of `without`, each a pattern or one token, is no match.
        """
        budget = _Budget(min(_MOST_STEPS, self._steps_left))
        try:
            for piece, holes in _Search(pattern, budget).within([self._root], is_wanted):
                tokens = piece.tokens()
                budget.spend(len(tokens) // 4)
                if not any(_holds(_with_decorators(piece), each, budget) for each in without):
                    decorated = _decorated_name(piece)
                    around = () if decorated or "(" in piece.text else _tokens_around(piece)
                    yield CodeMatch(*piece.lines, tokens, tuple(hole.tokens() for hole in holes), decorated, around)
        finally:
            self._steps_left -= budget.spent


def _holds(pieces: Sequence[Piece], wanted: Pattern | str, budget: _Budget) -> bool:
    if isinstance(wanted, Pattern):
        return any(_Search(wanted, budget).within(pieces, lambda _first, _last: True))
    tokens = [token for piece in pieces for token in piece.tokens()]
    return wanted in tokens or wanted in words_of(tokens)


def _with_decorators(piece: Piece) -> list[Piece]:
    """The piece, and the decorators that are on it or beside it."""
    assert piece.parent
    siblings, at = piece.parent.parts, piece.parent.parts.index(piece)
    before, after = reversed(siblings[:at]), siblings[at + 1 :] if piece.kind in DECORATORS else ()
    return [piece, *(each for side in (before, after) for each in takewhile(lambda x: x.kind in DECORATORS, side))]


def _is_real_error(node: SgNode) -> bool:
    parent = node.parent() if node.text().startswith("&") else None  # The grammar refuses a bare `&` in JSX.
    return node.kind() not in _MAY_BE_EMPTY and not (parent and parent.kind() in ("jsx_element", "string"))


def _cut_out(pattern: str, text: str, filler: str = "") -> str:
    """The text without what the regular expression matches, and with the same line numbers."""
    return re.sub(pattern, lambda found: filler + "\n" * found[0].count("\n"), text)


def _may_be_a_match(piece: Piece, pattern: Pattern) -> bool:
    if piece.parent is None or not _may_be_of_kind(piece.kind, pattern.kinds):
        return False
    # A node that only wraps another, or adds parts that the pattern leaves out, would give the same match again.
    shares_a_colon = ":" in pattern.rows[0] and any(":" in (part.kind, part.token) for part in piece.parts)
    counts_all = shares_a_colon or piece.kind in pattern.kinds - {SHORTHAND}
    return not piece.parts or sum(counts_all or not part.is_optional for part in piece.parts) > 1


@cache
def _may_be_of_kind(kind: str, pattern_kinds: frozenset[str]) -> bool:
    """A fragment's kind depends on where it stands, so nearly any may match. Only a call is always a call."""
    if all(re.search("call|invocation", each) for each in pattern_kinds):
        return bool(re.search("call|invocation|conversion|attribute", kind))
    return not kind.endswith(_DECLARATIONS_LIKE_CALLS)


def _tokens_around(fragment: Piece) -> tuple[str, ...]:
    """Those of the statement that the fragment is part of, or of as much of it as is short."""
    piece = fragment
    while (outer := piece.parent) and outer.parent and not outer.kind.endswith(_BLOCKS):
        nodes = (leaf for leaf in outer.leaves() if leaf.raw)
        if next(islice(nodes, _MOST_TOKENS_AROUND, None), None):
            break
        piece = outer
    return () if piece.text.rstrip(";") == fragment.text else piece.tokens()


def _is_rest_of(node: Piece, piece: Piece) -> bool:
    """Whether a pattern may leave the node at this piece. Not right after an inner node: `a.b` is not `a.b.c`."""
    first = node.parts[0]
    return piece is not first and not (first.parts and piece is first.next)


def _fits(hole: Hole, piece: Piece) -> bool:
    is_node = piece.raw is not None and piece.raw.is_named()
    return is_node and piece.token.startswith(hole.before) and piece.token.endswith(hole.after)


def _decorated_name(piece: Piece) -> str:
    outer: Piece | None = piece
    while outer and outer.kind not in DECORATORS:
        outer = outer.parent
    if outer is None or outer.raw is None:
        return ""
    around = (*outer.raw.ancestors()[: 2 if outer.parent and outer.parent.is_optional else 1], *outer.raw.next_all())
    return next((name.text() for node in around if (name := node.field("name"))), "")


class _Budget:
    def __init__(self, most_steps: int) -> None:
        self._most_steps, self.spent = most_steps, 0

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > self._most_steps:
            raise TooComplex("too complex for the pattern")


class _State(NamedTuple):
    at: int  # In the pattern's row.
    piece: Piece | None  # The first that is not yet taken.
    holes: tuple[tuple[str, Piece], ...] = ()
    bound: _Bound = ()


class _Search:
    def __init__(self, pattern: Pattern, budget: _Budget) -> None:
        self._pattern, self._budget = pattern, budget

    def within(
        self, pieces: Sequence[Piece], is_wanted: Callable[[int, int], bool]
    ) -> Iterator[tuple[Piece, list[Piece]]]:
        """Yield each match, and what its holes take, in the order of their names."""
        pending, words = list(pieces), required_words(self._pattern.text)
        while pending:
            piece = pending.pop()
            if piece.raw and all(map(piece.text.__contains__, words)) and is_wanted(*piece.lines):
                self._budget.spend(len(piece.text) // 200)  # In a deep tree, the same text is read at each level.
                pending += reversed(piece.parts)
                rows = self._pattern.rows if _may_be_a_match(piece, self._pattern) else ()
                if end := next(filter(None, (self._match(row, piece) for row in rows)), None):
                    yield piece, [taken for _, taken in sorted(end.holes, key=lambda hole: hole[0])]

    def _match(self, row: Row, node: Piece) -> _State | None:
        """The last state, or None if the node is no match. No state is tried twice, so `$$$` stays cheap."""
        pending, seen = [_State(0, node)], set()
        while pending:
            state = pending.pop()
            if (key := (state.at, state.piece, state.bound)) in seen:
                continue
            seen.add(key)
            self._budget.spend(1)
            if state.at == len(row) and self._may_end_before(state.piece, node):
                return state
            pending += self._steps_from(state, row, None if state.piece is node.next else state.piece)
        return None

    def _may_end_before(self, piece: Piece | None, node: Piece) -> bool:
        if piece is node.next:
            return True
        if piece is None or piece.parent is None or node.kind not in self._pattern.kinds:
            return False
        return (piece.parent is node or is_list(piece.parent.kind)) and _is_rest_of(node, piece)

    def _steps_from(self, state: _State, row: Row, piece: Piece | None) -> Iterator[_State]:
        """`piece` is None at the end of the node."""
        at, _, holes, bound = state
        ahead = row[at : at + 2]
        if ahead in ((ANY, ","), (",", ANY)):  # A comma goes with a `$$$` that takes nothing.
            yield _State(at + 2, state.piece, holes, bound)
        wanted = ahead[0] if ahead else None
        if wanted == ANY or isinstance(wanted, OpenEnd):
            yield _State(at + 1, state.piece, holes, bound)
        if piece is None:
            return
        if isinstance(wanted, OpenEnd):
            if (node := piece.parent) and node.kind == wanted.kind and _is_rest_of(node, piece):
                yield _State(at + 1, node.next, holes, bound)
            return
        parts = piece.parts
        if piece.is_optional or not (parts or piece.token):
            yield _State(at, piece.next, holes, bound)
        if parts and wanted and (wanted != ANY or is_list(piece.kind)):
            yield _State(at, parts[0], holes, bound)
        if wanted == ANY:
            if piece.token not in _BRACKETS:
                yield _State(at, piece.next, holes, bound)
        elif isinstance(wanted, Hole):
            if _fits(wanted, piece) and (now_bound := self._bind(wanted.name, piece, bound)) is not None:
                yield _State(at + 1, piece.next, (*holes, (wanted.name, piece)), now_bound)
        elif wanted in (piece.token, _PLAIN_ACCESS.get(piece.token, piece.token)):
            yield _State(at + 1, piece.next, holes, bound)

    def _bind(self, name: str, piece: Piece, bound: _Bound) -> _Bound | None:
        if name not in self._pattern.repeated:
            return bound
        tokens, earlier = piece.tokens(), dict(bound)
        self._budget.spend(len(tokens))
        return tuple(earlier.items()) if earlier.setdefault(name, tokens) == tokens else None
