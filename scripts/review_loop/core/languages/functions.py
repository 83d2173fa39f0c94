"""Find the outermost function around a line, from indentation alone.

It needs no grammar and is quick enough for every file of a large project. With a tree at hand, `syntax/outline.py`
gives exact bounds, and nested definitions too.
"""

from bisect import bisect_right
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.regexes import lazy_regex

_STATEMENT_START = lazy_regex(r"(?!\w+:\s*$)[\w$@<]")  # Not a label, which may stand in the margin.
_TYPE = lazy_regex(r"(?:[\w()@]+\s+){0,5}?(?:class|interface|enum|trait|object|impl|module|record)(?:<.*?>)?\s+(\w+)")
_FUNCTION = lazy_regex(
    r"(?!(?:import|package|using|use|from)\s)(?:func \((?:\w+ )?\*?(\w+)[^)]*\) (\w+)"
    r"|(?:[\w()]+\s+){0,4}?(?:defp?|fn|fun|func|function\*?|sub)\s+(?:self\.)?(\w+)"
    r"|(?:\w+\s+){0,2}([\w$.]+(?:\[\w+\])?)\s*[=:](?:\s*[\w$.]+\s*=)?\s*(?:async\s+)?(?:function\b|(?:\([^)]*\)|\w+)[^=(]*=>)"
    r"|[\w$.]+\(.*\bfunction (\w+)"
    r"|(?!(?:if|else|elif|for|while|switch|match|case|catch|try|return|new|throw|raise|with|assert|yield|await|do)\b)"
    r"(?:(?:[\w<>\[\],.?:*&@]++\s++){1,9}[*&]*(?:\w+::)*(\w+)\s*\(|(?!synchronized|function)(\w+)\([^()]*\)[^()=]*\{))"
)
_EXPORT_PREFIX = lazy_regex(r"\b(?:prototype|module|exports)\.")
_MAX_COLUMNS = 200


class FunctionSpan(NamedTuple):
    name: str  # Such as `Cart.total`.
    lines: range  # Counted from 1, with the blank lines that follow.


class FunctionIndex:
    def __init__(self, lines: Sequence[str], enclosed: Container[int]) -> None:
        """`enclosed` has the numbers of the lines that start inside a string or a comment."""
        self.spans = list(_function_spans(lines, enclosed))

    @classmethod
    def of(cls, path: str, lines: Sequence[str]) -> Self:
        return cls(lines, SourceFile(path, "\n".join(lines).encode(errors="replace")).enclosed)

    def at(self, line: int) -> FunctionSpan | None:
        index = bisect_right(self.spans, line, key=lambda span: span.lines.start) - 1
        return self.spans[index] if index >= 0 and line in self.spans[index].lines else None


@lru_cache(maxsize=1024)
def declared_type(code: str) -> str:
    """The name of the type that starts on this line, which is given without its margin. Empty if none does."""
    return found[1] if (found := _TYPE.match(code, 0, _MAX_COLUMNS)) else ""


@lru_cache(maxsize=1024)
def declared_function(code: str) -> str:
    """As `declared_type`. Inside a function, it also takes some statements for declarations."""
    found = _FUNCTION.match(code, 0, _MAX_COLUMNS)
    return _EXPORT_PREFIX.sub("", ".".join(filter(None, found.groups()))) if found else ""


def _function_spans(lines: Sequence[str], enclosed: Container[int]) -> Iterator[FunctionSpan]:
    types: list[tuple[int, str]] = []  # The indent and name of each enclosing type.
    name, start, margin = "", 0, 0
    comment_start = 0  # A comment after the function's last line belongs to what follows.
    for number, line in enumerate(lines, 1):
        code = line.lstrip(" \t")
        indent = len(line) - len(code)
        if not code or number in enclosed:
            continue
        if name and indent > margin:
            comment_start = 0
        elif code.startswith(("#", "//", "/*")):
            comment_start = comment_start or number
        elif _STATEMENT_START.match(code):
            if name:
                yield FunctionSpan(name, range(start, comment_start or number))
            name, start, margin, comment_start = "", number, indent, 0
            types = [(depth, owner) for depth, owner in types if depth < indent]
            if type_name := declared_type(code):
                types.append((indent, type_name))
            elif name := declared_function(code):
                name = f"{types[-1][1]}.{name}" if types else name
    if name:
        yield FunctionSpan(name, range(start, comment_start or len(lines) + 1))
