"""The function around a line, going by indentation. It serves languages that we have no grammar for, too."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress, count
from typing import NamedTuple

_TYPE = r"\s*+(?:[\w()@]+\s+){0,5}?(?:class|interface|enum|trait|object|impl|module|record)(?:<.*?>)?\s+(\w+)"
_FUNCTION = (
    r"\s*+(?:(?:[\w()]+\s+){0,4}?(?:def|fn|fun|func|function\*?|sub)\s+(?:\([^)]*\)\s*|self\.)?(\w+)"
    r"|(?:\w+\s+){0,2}(?:[\w$]+\.)*([\w$]+)\s*[=:]\s*(?:async\s+)?(?:function\b|(?:\([^)]*\)|\w+)[^=(]*=>)"
    r"|(?!(?:if|else|elif|for|while|switch|match|case|catch|try|return|new|throw|raise|with|assert|yield|await|do)\b)"
    r"(?:(?:\w[\w<>\[\],.?:*&]*+\s++){1,9}[*&]*(?:\w+::)*(\w+)\s*\(|(?!synchronized|function)(\w+)\([^()]*\)[^()=]*\{))"
)
_WIDEST = 200  # Characters of a line that are read.
_DEEPEST = 80


class IndentedFunction(NamedTuple):
    name: str  # Such as `Cart.total`.
    lines: range  # Counted from 1.


def function_at(lines: Sequence[str], number: int) -> IndentedFunction | None:
    """The outermost one."""
    owner = ""
    for index in reversed(list(_outward(lines, number - 1))):
        line = lines[index][:_WIDEST]
        if kind := re.match(_TYPE, line):
            owner = f"{kind[1]}."
        elif function := re.match(_FUNCTION, line):
            stop = _next_opener(lines, range(index + 1, len(lines)), _depth(line) + 1) or len(lines)
            return IndentedFunction(owner + function[function.lastindex or 0], range(index + 1, stop + 1))
    return None


def _outward(lines: Sequence[str], start: int) -> Iterator[int]:
    """The line, then each line that opens a block around it."""
    index = next((each for each in range(min(start, len(lines) - 1), -1, -1) if lines[each].strip()), None)
    while index is not None:
        yield index
        index = _next_opener(lines, range(index - 1, -1, -1), _depth(lines[index]))


def _next_opener(lines: Sequence[str], among: range, depth: int) -> int | None:
    matches = map(_opener(depth).match, map(lines.__getitem__, among)) if depth else ()
    return next(compress(count(among.start, among.step), matches), None)


def _depth(line: str) -> int:
    return min(len(line) - len(line.lstrip()), _DEEPEST)


@cache
def _opener(depth: int) -> re.Pattern[str]:
    """A line that is indented less, and could open a block."""
    return re.compile(rf"[ \t]{{0,{depth - 1}}}+[\w$@<]")
