"""What counts as a comment, a string and layout in each kind of file. This table is frozen: do not add to it."""

import re
from functools import cache
from posixpath import splitext
from typing import NamedTuple


class Lexicon(NamedTuple):
    name: str
    comment: bytes
    string: bytes
    rest: bytes
    blocks: str = ""  # "statements": as in Python. "lines": every line's depth counts. "": indentation is layout.
    either_quote: bool = False
    optional_semicolons: bool = False
    is_code: bool = True


_NEVER = rb"(?!)"
_SINGLE = rb"'(?:[^'\\\n]++|\\.)*+'"
_DOUBLE = rb'"(?:[^"\\\n]++|\\.)*+"'
_QUOTED = _SINGLE + b"|" + _DOUBLE
_TRIPLE = rb'"""(?:[^"\\]++|\\.|"(?!""))*+(?:"""|\Z)'
_PYTHON_STRINGS = b"|".join((_TRIPLE, _TRIPLE.replace(b'"', b"'"), _QUOTED))
_BLOCK_COMMENT = rb"/\*.*?(?:\*/|\Z)"
_SLASHES = rb"//[^\n]*|" + _BLOCK_COMMENT
_REGEX_LITERAL = (
    rb"(?:(?<=[(,=:\[!&|?])|(?<=[(,=:\[!&|?>] )|(?<=return )|(?<=  )|(?<=\t))"
    rb"/(?![*/ =])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,1000}+/"
)
_CODE = (
    rb"[\w$\x80-\xff]+|\.\.\.|[=!]==|(?:\*\*|//|<<|>>>?|&&|\|\||\?\?)=?|\+\+|--|=>|->|<-|::|\?\.|[-+*/%&|^<>=!:@]=|\S"
)
_WORDS = rb"[^\s'\"]+|\S"

PYTHON = Lexicon(
    "python", rb"#[^\n]*", rb"[rRbBuUfFtT]{0,2}(?:" + _PYTHON_STRINGS + b")", _CODE, "statements", either_quote=True
)
_PYTHON_LITERALS = rb"#[^\n]*|" + _PYTHON_STRINGS
JAVASCRIPT = Lexicon(
    "javascript",
    _SLASHES,
    b"|".join((_QUOTED, rb"`(?:[^`\\]++|\\.)*+`", _REGEX_LITERAL)),
    _CODE,
    either_quote=True,
    optional_semicolons=True,
)
RUST = Lexicon(
    "rust",
    _SLASHES,
    rb'r(?P<fence>\#{0,9})".*?(?:"(?P=fence)|\Z)|"(?:[^"\\]++|\\.)*+"|\'(?:\\.[^\'\n]{0,8}|[\x80-\xff]+|[^\'\\])\'',
    _CODE,
)
_GO = Lexicon("go", _SLASHES, _QUOTED + rb"|`[^`]*+`", _CODE, optional_semicolons=True)
_BRACES = Lexicon("braces", _SLASHES, _TRIPLE + b"|" + _QUOTED, _CODE)
_SQL = Lexicon("sql", rb"--[^\n]*|" + _BLOCK_COMMENT, rb"'(?:[^']++|'')*+'|\"[^\"\n]*+\"", _CODE)
_YAML = Lexicon("yaml", rb"(?<!\S)#[^\n]*", _QUOTED, rb"[^\s'\"\[\]{},]+|\S", "lines", either_quote=True, is_code=False)
_PROSE = Lexicon("prose", _NEVER, _NEVER, rb"\S+", is_code=False)
_OTHER = Lexicon("other", _NEVER, _QUOTED, _WORDS, "lines", is_code=False)

# The suffixes in one group are one language: evidence can move between their files.
_GROUPS = {
    ".py .pyi .pyw .pyx": PYTHON,
    ".js .jsx .mjs .cjs .ts .tsx .mts .cts": JAVASCRIPT,
    ".go": _GO,
    ".rs": RUST,
    ".c .h .cc .cpp .cxx .hh .hpp": _BRACES,
    ".kt .kts": _BRACES,
    **dict.fromkeys((".java", ".cs", ".swift", ".dart", ".php", ".proto", ".json"), _BRACES),
    ".sql": _SQL,
    ".yml .yaml": _YAML,
    ".md .markdown .rst .adoc": _PROSE,
}
_BY_SUFFIX = {suffix: (group, lexicon) for group, lexicon in _GROUPS.items() for suffix in group.split()}


def lexicon_of(path: str) -> Lexicon:
    return _lookup(path)[1]


def language_group(path: str) -> str:
    return _lookup(path)[0]


def _lookup(path: str) -> tuple[str, Lexicon]:
    suffix = splitext(path)[1].lower()
    return _BY_SUFFIX.get(suffix, (suffix, _OTHER))


@cache
def literal_pattern(lexicon: Lexicon) -> re.Pattern[bytes]:
    return re.compile(_PYTHON_LITERALS if lexicon is PYTHON else lexicon.comment + b"|" + lexicon.string, re.DOTALL)


@cache
def scanner(lexicon: Lexicon) -> re.Pattern[bytes]:
    parts = (lexicon.comment, lexicon.string, lexicon.rest)
    return re.compile(
        rb"(?P<newline>\n)|(?P<joiner>\\\n)|(?P<comment>%b)|(?P<string>%b)|(?P<rest>%b)" % parts, re.DOTALL
    )
