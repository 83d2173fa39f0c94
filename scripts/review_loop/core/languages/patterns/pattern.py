"""Parsing a pattern, and finding it in a file.

A pattern becomes a row of tokens and holes. `$X` takes one node, and `$$$` any number of nodes side by side. A match is
a whole node, or the start of one that is of the pattern's own kind, as an `if` is without its `else`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from review_loop.core.languages.patterns.grammars import PatternGrammar
from review_loop.core.languages.patterns.pieces import (
    CLOSERS,
    DECORATORS,
    ELLIPSIS_COMMENT,
    IN_STRING,
    QUOTE,
    Piece,
    is_list,
)
from review_loop.core.languages.syntax.tree import TooComplex, reject_too_complex
from review_loop.core.regexes import lazy_regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

LARGEST_PARSED = 500_000  # Characters.
_MOST_STEPS, _MOST_STEPS_IN_ALL = 200_000, 3_000_000  # In one file: for one pattern, and for all. One takes 3 µs.
_ELLIPSIS = "$$$"
_HOLE = lazy_regex(r"\$\$\$(?:[A-Z_][A-Z_\d]*)?|(?<![\w$])\$\$?([A-Z_][A-Z_\d]*)(?!\w)")
_PLACEHOLDER = lazy_regex(r"\$?[Hh]ole__(\w*?)__")
_NAMES_A_TYPE = lazy_regex(r"(?:\b(?:class|module|function|interface) +|\bcatch *\()$")
_WHOLE_LIST = lazy_regex(r"(?<=[({;}])\s*\$\$\$[A-Z_\d]*+(?!\s*[,.])|\$\$\$[A-Z_\d]*(?=\s*\}$)(?<!, \$\$\$)")
_CLAUSE = lazy_regex(r"(?:catch|finally|else|elif|except|rescue|ensure)\b")  # Out of place, these parse as names.
_DECLARATIONS_LIKE_CALLS = ("function_declarator", "method_signature")  # Such as `save(int a)`.
_NOT_A_KEYWORD = lazy_regex(r"(?a)(?<=[\w)]\.)[a-z]\w*(?=\()|^[a-z]+[A-Z_]\w*(?=\()")
_WORD = lazy_regex(r"\w++(?![\"'])|\w{4,}|(?<![^ )])(?:[-+*/%<>]|[=!]==?|[<>]=|&&|\|\||\?\?|!!)(?![^ (])")
_BRACKETS = ("(", "[", "{", QUOTE, *CLOSERS)
_MAY_BE_EMPTY = (
    "string_content",
    "raw_string_literal_content",
    "doc_comment",
    "jsx_text",
    "heredoc_content",
    "block",
    "bang",
    "!",
)


class Hole(NamedTuple):
    name: str  # `$$$`, or the name after `$`.


_ANY = Hole(_ELLIPSIS)
_Bound = tuple[tuple[str, tuple[str, ...]], ...]  # The tokens that each repeated hole took.


class Pattern(NamedTuple):
    row: tuple[str | Hole, ...]
    kinds: frozenset[str]
    text: str
    repeated: frozenset[str]  # Holes that must take the same code each time.


class CodeMatch(NamedTuple):
    start: int
    end: int
    tokens: tuple[str, ...]
    holes: tuple[tuple[str, ...], ...]  # What each `$X` took.
    decorated: str = ""  # For a decorator, the name of what it is on.


def has_holes(text: str) -> bool:
    return bool(_HOLE.search(text))


@cache
def required_words(text: str) -> tuple[str, ...]:
    """The words and operators that any match holds, the longest first. Ruby's `do` and `end` may be spelt as braces."""
    words = set(_WORD.findall(_HOLE.sub("()", text))) - {"do", "end"}
    return tuple(sorted(words, key=lambda word: (-len(word), word)))


def has_words(code: str, text: str) -> bool:
    """Whether the code has all the words of this pattern. If not, it need not be parsed."""
    return all(word in code for word in required_words(text)) and all(each.search(code) for each in _short_words(text))


@cache
def _short_words(text: str) -> list[re.Pattern[str]]:
    """`as` is in `class`, and `==` is in `===`, so these must be found whole. In a string, part of a word may match."""
    words = () if re.search("[\"'`]", text) else required_words(text)
    short = (word for word in words if re.fullmatch(r"\w{1,3}|[=!]=", word))
    return [re.compile(f"{word}(?<![=!]..)(?!=)" if "=" in word else rf"{word}\b(?<!\w{word})") for word in short]


@cache
def is_valid(text: str, grammar: PatternGrammar) -> bool:
    """Whether the text is one expression, statement, clause or declaration of the language, and more than holes."""
    shape = _NOT_A_KEYWORD.sub("a", text)  # Many patterns differ only in such names, and one parse does for all.
    if shape != text and is_valid(shape, grammar):
        return True
    return bool(_HOLE.sub("", text).strip(",; ")) and any(_readings(text, grammar))


@cache
def parse_pattern(text: str, grammar: PatternGrammar) -> Pattern | None:
    if not is_valid(text, grammar) or not (readings := list(_readings(text, grammar))):
        return None
    row = tuple(_row(readings[0]))
    names = Counter(each.name for each in row if isinstance(each, Hole) and each.name[0] not in "_$")
    repeated = frozenset(name for name, count in names.items() if count > 1)
    return Pattern(row, frozenset(each.kind for each in readings), text, repeated)


def _readings(text: str, grammar: PatternGrammar) -> Iterator[Piece]:
    """The pattern in each context that it fits, in the first spelling that fits any."""
    for code in _spellings(text.rstrip("; "), grammar):
        fitting = filter(None, (_parse_in(context, code, grammar) for context in grammar.contexts))
        if first := next(fitting, None):
            yield first
            if not first.kind.endswith(("call", "invocation", "expression")):  # Those are the same anywhere.
                yield from fitting
            return


def _spellings(text: str, grammar: PatternGrammar) -> Iterator[str]:
    """The pattern as code, with a name in place of each hole. Then the same with what a writer may have left out."""

    def placeholder(hole: re.Match[str]) -> str:
        if hole[1] in grammar.own_variables:
            return hole[0]
        start = "H" if _NAMES_A_TYPE.search(hole.string, 0, hole.start()) else f"{grammar.sigil}h"
        return f"{start}ole__{hole[1] or ''}__"

    may_be_a_header = re.search(r"[\w$)\]>:'\"]$", text)
    for whole in (text, *(ending % text.rstrip(":") for ending in grammar.endings if may_be_a_header)):
        yield _HOLE.sub(placeholder, whole)
        if grammar.line_break_pattern:
            yield _HOLE.sub(placeholder, re.sub(grammar.line_break_pattern, "\n", whole))
        elif "{" in whole or _ELLIPSIS in whole:
            commented = _WHOLE_LIST.sub(ELLIPSIS_COMMENT, whole)
            ended = re.sub(r"(?<=[^\s{};/])(?=\s*\})", ";", commented)
            yield from (_HOLE.sub(placeholder, each) for each in dict.fromkeys((commented, ended)) if each != whole)


def _parse_in(context: str, code: str, grammar: PatternGrammar) -> Piece | None:
    """The innermost node that is all of the code, if the code has no syntax error in this context."""
    before, after = context.split("%s")
    root = _parse(before + code + after, grammar)
    node, start, stop = root, len(before), len(before) + len(code)
    while inner := next((each for each in node.children() if _spans(each, start, stop)), None):
        node = inner
    if node is root or node.text().strip().rstrip(";") != code or (is_list(node.kind()) and code[-1] not in CLOSERS):
        return None
    piece = Piece(node, grammar)
    if _CLAUSE.match(code) and next(piece.leaves()).kind.endswith(("identifier", "name")):
        return None
    return None if any(map(_is_flaw, _descendants(root))) else piece


def _parse(text: str, grammar: PatternGrammar) -> SgNode:
    from ast_grep_py import SgRoot

    return SgRoot(text.encode(errors="replace").decode(), grammar.name).root()  # It refuses a lone surrogate.


def _spans(node: SgNode, start: int, stop: int) -> bool:
    span = node.range()
    return span.start.index <= start and stop <= span.end.index


def _descendants(node: SgNode) -> list[SgNode]:
    found = [node]
    for each in found:
        found += each.children()
    return found


def _is_flaw(node: SgNode) -> bool:
    """Whether this is a syntax error, a token that the parser made up, or a comment, which could never match."""
    kind = node.kind()
    return kind == "ERROR" or not node.text() or (kind.endswith("comment") and node.text() != ELLIPSIS_COMMENT)


def _row(pattern: Piece) -> Iterator[str | Hole]:
    leaves = list(pattern.leaves())
    if leaves[-1].token == ")" and not leaves[-1].raw:  # A call typed with no parentheses may have more arguments.
        leaves.pop()
    for leaf in leaves:
        token = leaf.token
        hole = _PLACEHOLDER.fullmatch(token.removeprefix(IN_STRING))
        if token == ELLIPSIS_COMMENT or (hole and (not hole[1] or token[0] == IN_STRING)):
            yield _ANY
        elif hole:
            yield Hole(hole[1])
        elif not (
            token in "()" and leaf.is_optional
        ):  # `a.save` is any call of `save`, and `a.save()` has no arguments.
            yield _PLACEHOLDER.sub(lambda found: f"${found[1] or '$$'}", token)


class ParsedCode:
    """One version of a file. Making one, or searching it, raises `TooComplex` if that would take long."""

    def __init__(self, text: str, grammar: PatternGrammar) -> None:
        if len(text) > LARGEST_PARSED:
            raise TooComplex("too large")
        reject_too_complex(text)
        self._raw = _parse(_without(grammar.slow_pattern, text) if grammar.slow_pattern else text, grammar)
        if grammar.markup_pattern and self._raw.find(kind="ERROR"):
            self._raw = _parse(_without(grammar.markup_pattern, text, ";"), grammar)
        self._steps_left = _MOST_STEPS_IN_ALL
        self._root = Piece(self._raw, grammar)

    @cached_property
    def errors(self) -> list[tuple[int, int]]:
        """The first and last lines of each syntax error."""
        found = self._raw.find_all(any=[{"kind": "ERROR"}, {"regex": "^$"}]) if self._raw.text().strip() else []
        return [Piece(node, self._root.grammar).lines for node in found if _is_real_error(node)]

    def find(self, pattern: Pattern, is_wanted: Callable[[int, int], bool]) -> Iterator[CodeMatch]:
        """Yield the matches, in reading order, among the nodes whose first and last lines are wanted."""
        search, pending = _Search(pattern, min(_MOST_STEPS, self._steps_left)), [self._root]
        try:
            while pending:
                piece = pending.pop()
                if piece.raw and is_wanted(*piece.lines) and has_words(piece.text, pattern.text):
                    search.spend(len(piece.text) // 200)  # In a deep tree, the same text is read at each level.
                    pending += reversed(piece.parts)
                    if _may_be_a_match(piece, pattern) and (holes := search.match(piece)) is not None:
                        tokens, taken = piece.tokens(), tuple(hole.tokens() for hole in holes)
                        search.spend(len(tokens) // 4)
                        yield CodeMatch(*piece.lines, tokens, taken, _decorated_name(piece))
        finally:
            self._steps_left -= search.steps


def _is_real_error(node: SgNode) -> bool:
    parent = node.parent() if node.text().startswith("&") else None  # The grammar refuses a bare `&` in JSX.
    return node.kind() not in _MAY_BE_EMPTY and not (parent and parent.kind() in ("jsx_element", "string"))


def _without(pattern: str, text: str, filler: str = "") -> str:
    """The text without what the regular expression matches, and with the same line numbers."""
    return re.sub(pattern, lambda found: filler + "\n" * found[0].count("\n"), text)


def _may_be_a_match(piece: Piece, pattern: Pattern) -> bool:
    if piece.parent is None or piece.kind.endswith(_DECLARATIONS_LIKE_CALLS):
        return False
    is_own_kind = piece.kind in pattern.kinds
    # A node that only wraps another would give the same match again.
    return not piece.parts or sum(is_own_kind or not part.is_optional for part in piece.parts) > 1


def _decorated_name(piece: Piece) -> str:
    outer: Piece | None = piece
    while outer and outer.kind not in DECORATORS:
        outer = outer.parent
    if outer is None or outer.raw is None:
        return ""
    around = (*outer.raw.ancestors()[: 2 if outer.parent and outer.parent.is_optional else 1], *outer.raw.next_all())
    return next((name.text() for node in around if (name := node.field("name"))), "")


class _State(NamedTuple):
    at: int  # In the pattern's row.
    piece: Piece | None  # The first that is not yet taken.
    holes: tuple[Piece, ...] = ()
    bound: _Bound = ()


class _Search:
    def __init__(self, pattern: Pattern, most_steps: int) -> None:
        self._pattern, self._most_steps, self.steps = pattern, most_steps, 0

    def match(self, node: Piece) -> tuple[Piece, ...] | None:
        """What the holes take, or None if the node is no match. No state is tried twice, so `$$$` stays cheap."""
        pending, seen = [_State(0, node)], set()
        while pending:
            state = pending.pop()
            if (key := (state.at, state.piece, state.bound)) in seen:
                continue
            seen.add(key)
            self.spend(1)
            if state.at == len(self._pattern.row) and self._may_end_before(state.piece, node):
                return state.holes
            pending += self._steps_from(state, None if state.piece is node.next else state.piece)
        return None

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self._most_steps:
            raise TooComplex("too complex for the pattern")

    def _may_end_before(self, piece: Piece | None, node: Piece) -> bool:
        if piece is node.next:
            return True
        if piece is None or piece.parent is None or node.kind not in self._pattern.kinds:
            return False
        is_only_first_part = node.parts[0].parts and piece is node.parts[0].next  # That is a match by itself.
        return (piece.parent is node or is_list(piece.parent.kind)) and not is_only_first_part

    def _steps_from(self, state: _State, piece: Piece | None) -> Iterator[_State]:
        """`piece` is None at the end of the node."""
        at, _, holes, bound = state
        ahead = self._pattern.row[at : at + 2]
        if ahead in ((_ANY, ","), (",", _ANY)):  # A comma goes with a `$$$` that takes nothing.
            yield _State(at + 2, state.piece, holes, bound)
        wanted = ahead[0] if ahead else None
        if wanted == _ANY:
            yield _State(at + 1, state.piece, holes, bound)
        if piece is None:
            return
        parts = piece.parts
        if piece.is_optional or not (parts or piece.token):
            yield _State(at, piece.next, holes, bound)
        if parts and wanted and (wanted != _ANY or is_list(piece.kind)):
            yield _State(at, parts[0], holes, bound)
        if wanted == _ANY:
            if piece.token not in _BRACKETS:
                yield _State(at, piece.next, holes, bound)
        elif isinstance(wanted, Hole):
            if piece.raw and piece.raw.is_named() and (now_bound := self._bind(wanted.name, piece, bound)) is not None:
                yield _State(at + 1, piece.next, (*holes, piece), now_bound)
        elif wanted == piece.token:
            yield _State(at + 1, piece.next, holes, bound)

    def _bind(self, name: str, piece: Piece, bound: _Bound) -> _Bound | None:
        if name not in self._pattern.repeated:
            return bound
        tokens, earlier = piece.tokens(), dict(bound)
        self.spend(len(tokens))
        return tuple(earlier.items()) if earlier.setdefault(name, tokens) == tokens else None
