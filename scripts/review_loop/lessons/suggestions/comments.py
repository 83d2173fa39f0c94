"""The comments that a file's authors left for each other. Documentation for callers is not among them."""

import re
from collections.abc import Iterator
from functools import cache
from posixpath import splitext
from typing import NamedTuple

from review_loop.core.languages.fp1.lexicon import lexicon_of, literal_pattern
from review_loop.lessons.suggestions.code import CodeFile

_STRING = rb"""|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_SLASHES = rb"//[^\n]*|/\*.*?(?:\*/|\Z)"
_HASH = rb"(?<!\S)#[^\n]*"
# For the languages that have no lexicon. That table is frozen, since fingerprints depend on it.
_OTHERS = {
    suffix: re.compile(comment + _STRING, re.DOTALL)
    for suffixes, comment in {
        ".rb .rake .ex .exs .pl .r .jl .sh .bash .zsh .ps1 .pxd": _HASH,
        ".m .mm .scala .zig .groovy .sol .vue .svelte": _SLASHES,
        ".tf .php": _HASH + b"|" + _SLASHES,
        ".lua .hs": rb"--[^\n]*",
        ".erl": rb"%[^\n]*",
        ".clj": rb";[^\n]*",
    }.items()
    for suffix in suffixes.split()
}
_OPENERS = (b"#", b"//", b"/*", b"--", b"%", b";")
_DOCUMENTATION = (b"/**", b"/*!", b"///", b"//!", b"#:", b"#'", b"#!", b"-- |", b"---")
_MARKS = re.compile(r'(?m)^\s*(?:/\*+|//+|[#%;*]+(?!/)|--+)|\*+/\s*$|"""')
_PRIVATE = re.compile(rb"\bdef _[a-z]\w*\([^()]*\)[^\n:]*:\s+r?\Z")  # No caller outside reads its docstring.
# Where documentation is written as a plain comment, it is told by what follows it.
_DOCUMENTED = {
    ".go": re.compile(r"func |type |var |const |package |\t[A-Z]\w*(?:\(.*\) \S|\s+[\w*\[]|\s+=)"),
    ".rb": re.compile(r"\s*(?:def|class|module|attr_\w+) "),
}


class CodeComment(NamedTuple):
    start: int
    end: int
    text: str  # On one line, and without its marks.
    is_trailing: bool


@cache
def comments_of(file: CodeFile) -> list[CodeComment]:
    return list(_comments(file))


def _comments(file: CodeFile) -> Iterator[CodeComment]:
    """Comments on lines that follow each other are one."""
    documented = _DOCUMENTED.get(splitext(file.path)[1].lower())
    for start, end, raw, is_trailing in _blocks(file):
        below = file.text[end] if end < len(file.text) and not is_trailing else ""
        is_header = (not below.strip() or end - start > 5) and not any(map(file.is_code, range(1, start + 1)))
        if not is_header and not raw.startswith(_DOCUMENTATION) and not (documented and documented.match(below)):
            yield CodeComment(start, end, " ".join(_MARKS.sub("", raw.decode(errors="replace")).split()), is_trailing)


def _blocks(file: CodeFile) -> list[tuple[int, int, bytes, bool]]:
    pattern = _OTHERS.get(splitext(file.path)[1].lower()) or literal_pattern(lexicon_of(file.path))
    blocks: list[tuple[int, int, list[bytes], bool]] = []
    data, line, counted = file.data, 1, 0
    for found in pattern.finditer(data):
        raw, at = found[0], found.start()
        is_note = raw.startswith(b'"""') and _PRIVATE.search(data, max(0, at - 400), at)
        if not is_note and not raw.startswith(_OPENERS):
            continue
        line, counted = line + data.count(b"\n", counted, at), at
        is_trailing = bool(data[data.rfind(b"\n", 0, at) + 1 : at].strip())
        start, parts = line, [raw]
        last = blocks[-1] if blocks and not is_trailing and not raw.startswith(b"/*") else None
        if last and last[1] == line - 1 and not last[3] and not last[2][0].startswith(b"/*"):
            start, _, parts, _ = blocks.pop()
            parts.append(raw)
        blocks.append((start, min(line + raw.count(b"\n"), len(file.lines)), parts, is_trailing))
    return [(start, end, b"\n".join(parts), is_trailing) for start, end, parts, is_trailing in blocks]
