"""Parsing a pattern, which is a fragment of code with holes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from review_loop.core.languages.patterns.grammars import PatternGrammar
from review_loop.core.languages.patterns.pieces import CLOSERS, ELLIPSIS_COMMENT, Piece, is_list
from review_loop.core.languages.patterns.rows import Hole, Row, rows_of
from review_loop.core.languages.syntax.tree import parse_source
from review_loop.core.regexes import lazy_regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_HOLE = lazy_regex(r"\$\$\$|(?<![\w$])\$\$?([A-Z_][A-Z_\d]*)(?!\w)")
_STRING_OR_ELLIPSIS_NAME = lazy_regex(r"""("[^"]*"|'[^']*'|`[^`]*`)|(?<=\$\$\$)[A-Z_][A-Z_\d]*""")
# After these, a name must have a capital in Ruby, and no `$` in PHP.
_NAMES_A_TYPE = lazy_regex(r"(?:\b(?:class|module|function|interface) +|\bcatch *\()$")
_WHOLE_LIST = lazy_regex(r"(?<=[({;}])\s*\$\$\$(?!\s*[,.])")  # For statements, members or parameters.
_CLAUSE = lazy_regex(r"(?:catch|finally|else|elif|except|rescue|ensure)\b")  # Out of place, these parse as names.
_ONLY_HOLES = lazy_regex(r"\(*[\0,; ]*\)*")  # With NUL for each hole.
_IMPORTED_HOLE = lazy_regex(r"(?<=from )\$\w+$")  # In JavaScript only a string can stand there.
# The name of a called method, or of a called function if it has several words.
_NOT_A_KEYWORD = lazy_regex(r"(?a)(?<=[\w)]\.)[a-z]\w*(?=\()|^[a-z]+[A-Z_]\w*(?=\()")
# A word that is not a string's prefix, or an operator that stands apart.
_WORD = lazy_regex(r"\w++(?![\"'])|\w{4,}|(?<![^ )])(?:[-+*/%<>]|[=!]==?|[<>]=|&&|\|\||\?\?|!!)(?![^ (])")


class Pattern(NamedTuple):
    rows: tuple[Row, ...]  # Any one may match.
    kinds: frozenset[str]  # Of its node, in each context that it fits.
    text: str
    repeated: frozenset[str]  # Holes that must take the same code each time.


def has_holes(text: str) -> bool:
    return bool(_HOLE.search(text))


def _drop_ellipsis_names(text: str) -> str:
    """`$$$ARGS` is `$$$`. In a string, capitals after `$$$` are its text."""
    return _STRING_OR_ELLIPSIS_NAME.sub(r"\1", text)


def is_one_token(text: str) -> bool:
    """Whether this is a name, a keyword or an operator. After `without`, such a token need not parse."""
    return bool(re.fullmatch(r"\w+|[-+*/%<>=!&|?.:]+", text))


@cache
def required_words(text: str) -> tuple[str, ...]:
    """The words and operators that any match holds, the longest first. Ruby's `do` and `end` may be spelt as braces."""
    words = set(_WORD.findall(_HOLE.sub("()", _drop_ellipsis_names(text)))) - {"do", "end"}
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
    is_only_holes = _ONLY_HOLES.fullmatch(_HOLE.sub("\0", _drop_ellipsis_names(text)))
    return not is_only_holes and any(_readings(text, grammar))


@cache
def parse_pattern(text: str, grammar: PatternGrammar) -> Pattern | None:
    if not is_valid(text, grammar) or not (readings := list(_readings(text, grammar))):
        return None
    rows = rows_of(readings[0])
    names = Counter(each.name for each in rows[0] if isinstance(each, Hole) and each.name[0] not in "_$")
    repeated = frozenset(name for name, count in names.items() if count > 1)
    return Pattern(rows, frozenset(each.kind for each in readings), text, repeated)


def _readings(text: str, grammar: PatternGrammar) -> Iterator[Piece]:
    """The pattern in each context that it fits, in the first spelling that fits any."""
    for code in _spellings(_drop_ellipsis_names(text).rstrip("; "), grammar):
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
        return f"{start}ole__{hole[1] or ''}__end"

    may_be_a_header = re.search(r"[\w$)\]>:'\"]$", text)
    for whole in (text, *(ending % text.rstrip(":") for ending in grammar.endings if may_be_a_header)):
        yield _HOLE.sub(placeholder, whole)
        if grammar.line_break_pattern:
            yield _HOLE.sub(placeholder, re.sub(grammar.line_break_pattern, "\n", whole))
        elif _IMPORTED_HOLE.search(whole):
            yield _HOLE.sub(placeholder, _IMPORTED_HOLE.sub(r'"\g<0>"', whole))
        elif "{" in whole or "$$$" in whole:
            commented = _WHOLE_LIST.sub(ELLIPSIS_COMMENT, whole)
            ended = re.sub(r"(?<=[^\s{};/])(?=\s*\})", ";", commented)
            yield from (_HOLE.sub(placeholder, each) for each in dict.fromkeys((commented, ended)) if each != whole)


def _parse_in(context: str, code: str, grammar: PatternGrammar) -> Piece | None:
    """The innermost node that is all of the code, if the code has no syntax error in this context."""
    before, after = context.split("%s")
    root = parse_source(before + code + after, grammar.name)
    node, start, stop = root, len(before), len(before) + len(code)
    while inner := next((each for each in node.children() if _spans(each, start, stop)), None):
        node = inner
    if node is root or node.text().strip().rstrip(";") != code or (is_list(node.kind()) and code[-1] not in CLOSERS):
        return None
    piece = Piece(node, grammar)
    if _CLAUSE.match(code) and next(piece.leaves()).kind.endswith(("identifier", "name")):
        return None
    return None if any(map(_is_flaw, _descendants(root))) else piece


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
