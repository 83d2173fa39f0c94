"""A syntax tree without its layout: no comments, semicolons, trailing commas, quote style or needless parentheses.

The node kinds here are those of all the grammars together. A piece's parts are made only when they are asked for.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from review_loop.core.languages.patterns.grammars import PatternGrammar
from review_loop.core.regexes import lazy_regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

QUOTE = '"'  # The token at each end of any string.
IN_STRING = "\0"  # Each character of a string is a token. This goes before it, so that it equals no token of code.
_PLACEHOLDER = r"\$?[Hh]ole__(\w*?)__end"  # The name that a hole has while its pattern is parsed.
PLACEHOLDER = lazy_regex(_PLACEHOLDER)
SHORTHAND = "shorthand_property_identifier"  # `{ a }`, which is `{ a: a }`.
CLOSERS = (")", "]", "}")
ELLIPSIS_COMMENT = "/*hole__*/"  # Stands for `$$$` where a name would be a syntax error.

_STRING = lazy_regex(r"""([A-Za-z$@]{0,3})("{3}|'{3}|["'`])(.*)\2""", re.DOTALL)
_IN_STRING = lazy_regex(f"{_PLACEHOLDER}|(?s:.)")
_INTERPOLATIONS = ("interpolation", "template_substitution", "interpolated_expression")
_NOT_CODE = (";", "\n", "line_continuation", "empty_statement")
_LISTS = ("block", "then", "statements", "exceptions", "body_statement", "call_suffix")
_LISTS_OF_NAMES = (
    "modifiers", "import_statement", "import_from_statement", "import_clause", "named_imports", "import_spec_list",
    "use_list", "attribute_list",
)  # fmt: skip
_ALIASES_AND_CASTS = (
    "aliased_import", "import_specifier", "as_expression", "satisfies_expression", "non_null_expression",
)  # fmt: skip
_OPTIONAL_TOKENS = {  # By the kind of the node that they are in.
    "enum_declaration": "const", "for_in_statement": "await", "generic_function": "::", "qualified_name": "\\",
    "conditional_access_expression": "?",
}  # fmt: skip
_HEREDOCS = ("heredoc_body", "nowdoc_body")
_BLOCK_BRACES = {"do": "{", "end": "}"}
DECORATORS = ("decorator", "annotation", "marker_annotation", "attribute_list", "attribute_item")
_OPTIONAL = frozenset((
    *DECORATORS, *_HEREDOCS, "async", "static", "modifier", "modifiers", "accessibility_modifier", "static_modifier",
    "visibility_modifier", "function_modifiers", "throws", "type_annotation", "type_arguments", "type_argument_list",
    "type_parameters", "type_parameter_list",
))  # fmt: skip


def words_of(tokens: Iterable[object]) -> Counter[str]:
    """How often each word occurs among these tokens, in code or in a string. Holes are passed over."""
    spaced = (each[1:] if each[0] == IN_STRING else f" {each} " for each in tokens if isinstance(each, str))
    return Counter(re.findall(r"\w+", "".join(spaced)))


@cache
def is_list(kind: str) -> bool:
    """Whether a node of this kind may only group statements or items, with no brackets of its own."""
    return kind in _LISTS or kind.endswith(("_list", "_body"))


@cache
def _binds_tightly(kind: str) -> bool:
    return bool(re.search("operator|binary|unary", kind)) or _is_primary(kind)


@cache
def _is_primary(kind: str) -> bool:
    """Whether an expression of this kind is the same with no parentheses around it, since a cast does not count."""
    return bool(re.search("identifier|member|attribute|access|selector|call|invocation|^as_|non_null", kind))


class Piece:
    """A node, or a token that no node stands for. A pattern need not mention an optional piece."""

    __slots__ = ("_lines", "_parts", "_text", "grammar", "is_optional", "kind", "next", "parent", "raw", "token")

    def __init__(self, raw: SgNode | None, grammar: PatternGrammar, token: str = "", is_optional: bool = False) -> None:
        self.raw, self.grammar, self.token = raw, grammar, token
        self.kind = raw.kind() if raw else ""
        self.is_optional = is_optional or self.kind in _OPTIONAL
        self.parent: Piece | None = None
        self.next: Piece | None = None  # What follows it in the file: a sibling, or what follows its parent.
        self._parts: list[Piece] | None = None if raw else []
        self._text: str | None = None
        self._lines: tuple[int, int] | None = None

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = self.raw.text() if self.raw else ""
        return self._text

    @property
    def lines(self) -> tuple[int, int]:
        """Its first and last lines, counted from 1."""
        if self._lines is None:
            assert self.raw
            span = self.raw.range()
            first, last = span.start.line + 1, span.end
            self._lines = first, max(first, last.line + 1 if last.column else last.line)
        return self._lines

    @property
    def parts(self) -> list[Piece]:
        """Empty for a piece with a `token`. Ask for the parts before reading that."""
        if self._parts is None:
            self._parts = self._string_parts() or self._code_parts()
            for part, following in zip(self._parts, [*self._parts[1:], self.next], strict=False):
                part.parent, part.next = self, following
        return self._parts

    def leaves(self) -> Iterator[Piece]:
        pending = [self]
        while pending:
            piece = pending.pop()
            pending += reversed(piece.parts)
            if piece.token:
                yield piece

    def tokens(self) -> tuple[str, ...]:
        return tuple(leaf.token for leaf in self.leaves())

    def _token(self, token: str, is_optional: bool = False) -> Piece:
        return Piece(None, self.grammar, token, is_optional)

    def _code_parts(self) -> list[Piece]:
        assert self.raw
        if self.kind == SHORTHAND and not PLACEHOLDER.search(self.text):
            value = Piece(self.raw, self.grammar)
            value.kind = "identifier"
            return [self._token(self.text, is_optional=True), self._token(":", is_optional=True), value]
        children = self.raw.children()
        if not children or self.kind in ("variable_name", "block_comment"):
            self.token = " ".join(self.text.split())
            return []
        parts = [part for part in (Piece(child, self.grammar) for child in children) if not part._is_layout()]
        if len(parts) > 2 and parts[-2].kind == "," and parts[-1].kind in CLOSERS:
            del parts[-2]
        if self.kind == "parenthesized_expression" and len(parts) > 2 and not self._needs_parentheses(parts[1]):
            return parts[1:-1]
        if self.kind == "jsx_self_closing_element":
            return [*parts[:-1], self._token("/", is_optional=True), self._token(">")]
        if self.kind == "call_expression" and parts[0].kind == "await_expression":  # How `await f<T>()` is parsed.
            return [self._token("await", is_optional=True), *parts[0].parts[1:], *parts[1:]]
        if self.kind in ("arrow_function", "lambda_expression"):
            parts = self._with_parentheses_around_parameter(parts)
        for part in self._optional_among(parts):
            part.is_optional = True
        return self._in_one_spelling(parts) if self.grammar.optional_parentheses else parts

    def _needs_parentheses(self, inner: Piece) -> bool:
        return self.parent is not None and _binds_tightly(self.parent.kind) and not _is_primary(inner.kind)

    def _with_parentheses_around_parameter(self, parts: list[Piece]) -> list[Piece]:
        if len(parts) < 3 or parts[-3].kind not in ("identifier", "implicit_parameter"):
            return parts
        opening, closing = self._token("(", is_optional=True), self._token(")", is_optional=True)
        return [*parts[:-3], opening, parts[-3], closing, *parts[-2:]]

    def _optional_among(self, parts: list[Piece]) -> Iterator[Piece]:
        if self.kind in _LISTS_OF_NAMES:
            yield from (part for part in parts if part.kind not in ("from", "import", "{", "}", "[", "]"))
        elif self.kind in _ALIASES_AND_CASTS:
            yield from parts[1:]
        elif self.kind in _OPTIONAL_TOKENS:
            yield from (part for part in parts if part.kind == _OPTIONAL_TOKENS[self.kind])
        for before, part in pairwise(parts):
            if before.kind in (":", "->") and part.kind.endswith(("type", "type_identifier")):
                yield from (before, part)

    def _is_layout(self) -> bool:
        if self.kind.endswith("comment"):
            return self.text != ELLIPSIS_COMMENT
        return self.kind in _NOT_CODE or (self.kind == "jsx_text" and not self.text.strip())

    def _in_one_spelling(self, parts: list[Piece]) -> list[Piece]:
        """Give every call its parentheses, every block its braces, and every key its colon."""
        assert self.raw
        if self.kind == "do_block":
            return [self._token(_BLOCK_BRACES[part.kind]) if part.kind in _BLOCK_BRACES else part for part in parts]
        if self.kind in ("argument_list", "method_parameters") and parts and parts[0].kind != "(":
            return [self._token("("), *parts, self._token(")")]
        if self.kind == "pair" and parts[0].kind == "simple_symbol":
            return [self._token(parts[0].text[1:]), self._token(":"), *parts[2:]]
        if self.kind == "call" and not self.raw.field("arguments"):
            at = len(parts) - bool(self.raw.field("block"))
            parts[at:at] = self._token("(", is_optional=True), self._token(")", is_optional=True)
        return parts

    def _string_parts(self) -> list[Piece]:
        assert self.raw
        if self.kind in _HEREDOCS:
            return self._quoted("", 0, len(self.text))
        found = "string" in self.kind and _STRING.fullmatch(self.text)
        if not found or ((first := self.raw.child(0)) and not first.is_leaf()):  # Then it wraps or joins strings.
            return []
        prefix = re.sub("[ru@]", "", found[1].lower()) + ("`" if found[2] == "`" else "")
        return self._quoted(prefix, *found.span(3))

    def _quoted(self, prefix: str, at: int, stop: int) -> list[Piece]:
        """The parts of a string whose text lies between these offsets."""
        assert self.raw
        inner = [child for child in self.raw.named_children() if child.kind() in _INTERPOLATIONS]
        parts = [self._token(prefix, is_optional=not inner)] if prefix else []
        parts.append(self._token(QUOTE))
        offset = self.raw.range().start.index if inner else 0
        for child in inner:
            span = child.range()
            parts += [*self._string_text(at, span.start.index - offset), Piece(child, self.grammar)]
            at = span.end.index - offset
        return [*parts, *self._string_text(at, stop), self._token(QUOTE)]

    def _string_text(self, start: int, stop: int) -> Iterator[Piece]:
        text = re.sub(r"\\(?=['\"])", "", self.text[start:stop])
        return (self._token(IN_STRING + found[0]) for found in _IN_STRING.finditer(text))
