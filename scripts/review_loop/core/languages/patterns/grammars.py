"""The languages in which a pattern is code, and the surroundings in which a fragment of each can be parsed."""

from posixpath import splitext
from typing import NamedTuple

from review_loop.core.languages.table import LANGUAGES, language_of


class PatternGrammar(NamedTuple):
    """In `contexts` and `endings`, `%s` stands for the pattern. The first that parses is used."""

    name: str  # As ast-grep spells it.
    family: str
    suffixes: tuple[str, ...]
    contexts: tuple[str, ...]
    endings: tuple[str, ...]  # They give a body to a pattern that is only a header, such as `catch ($E)`.
    sigil: str = ""  # What a variable's name starts with.
    own_variables: tuple[str, ...] = ()  # These are the language's, though they look like a pattern's.
    optional_parentheses: bool = False  # Around a call's arguments.
    is_exact: bool = True  # Whether it accepts nearly all valid code.
    markup_pattern: str = ""  # The text around the code in a template, which the grammar cannot parse.
    slow_pattern: str = ""  # Lines with no code that take the parser quadratic time.
    line_break_pattern: str = ""  # The spaces in a one-line pattern that must be line breaks.

    @property
    def fallback(self) -> "PatternGrammar | None":
        """The grammar to try if this one finds an error. Flow's annotations are close enough to TypeScript's."""
        return _BY_SUFFIX[".tsx"] if self.name == "javascript" else None


_BRACES = ("%s { $$$ }",)
_SCRIPT = (
    "%s", "(%s)", "({%s})", "class A { %s }", "class A { %s f() {} }", "try {} %s", "switch (a) { %s }", "%s</a>",
    "<a %s />", "let a: %s", "let a%s",
)  # fmt: skip
_CLASS = (
    "class A { A() { %s; } }", "class A { void f() { f(%s); } }", "%s;", "class A { %s; }", "class A { %s }",
    "%s class A {}", "class A { void f() { try {} %s } }", "class A { void f() { switch (a) { %s } } }",
)  # fmt: skip
_C = ("void f() { %s; }", "%s;", "%s\n", "void f() { try {} %s }", "class A { %s; };")
_CONTEXTS = {  # For the languages in `table.py`. Any other has those of Java.
    **dict.fromkeys(("javascript", "typescript", "tsx"), _SCRIPT),
    "go": ("func f() { %s\n}", "%s\n", "var a = T{%s}", "type T struct { %s }", "var a %s\n"),
    "rust": ("fn f() { %s; }", "%s\nfn f() {}", "fn f() { T { %s } }", "type T = %s;", "fn f() { match a { %s } }"),
}


def _grammar(name: str, suffixes: str, *contexts: str, endings: tuple[str, ...] = _BRACES) -> PatternGrammar:
    return PatternGrammar(name, name, tuple(suffixes.split()), contexts, endings)


GRAMMARS = (
    _grammar(
        "python", ".py .pyi .pyw", "%s", "%s\ndef f(): 0", "try: 0\n%s", "if 0: 0\n%s", "f(%s)", "{%s}",
        endings=("%s: $$$",),
    )._replace(
        slow_pattern=r"(?m)(?:^[ \t]*+(?:#.*+)?\n){100,}+",
        line_break_pattern=r"(?<!async) +(?=(?:except|finally|elif|else(?=:)|async def|def|class)\b|@\w)",
    ),
    *(
        PatternGrammar(each.name, each.family, each.suffixes, _CONTEXTS.get(each.name, (*_CLASS, "%s")), _BRACES)
        for each in LANGUAGES
        if each.is_parsed and each.name != "python"
    ),
    _grammar("ruby", ".rb .rake .jbuilder .ru", "%s", "f(%s)", "begin\n%s\nend", "case a\n%s\nend")
    ._replace(endings=("%s; $$$; end",), optional_parentheses=True),
    _grammar("csharp", ".cs", *_CLASS),
    _grammar(
        "php", ".php", "<?php %s;", "<?php class A { %s }", "<?php class A { %s; }", "<?php try {} %s", "<?php [%s];",
        "<?php f(%s);", "<?php %s class A {}",
    )._replace(
        sigil="$",
        own_variables=("GLOBALS", "_GET", "_POST", "_REQUEST", "_COOKIE", "_SESSION", "_SERVER", "_FILES", "_ENV"),
        markup_pattern=r"(?s)(?:\A|\?>).*?(?:<\?(?:php|=)|\Z)",
    ),
    _grammar("kotlin", ".kt .kts", "fun f() {\n%s\n}", "%s\n", "%s fun f() {}", "val a = f(%s)", "val a = try {} %s")
    ._replace(is_exact=False),
    _grammar("c", ".c", *_C)._replace(is_exact=False),
    _grammar("cpp", ".cc .cpp .cxx .h .hh .hpp", *_C)._replace(family="c", is_exact=False),
    _grammar("swift", ".swift", "func f() { %s }", "%s", "%s func f() {}", "f(%s)", "do {} %s")
    ._replace(is_exact=False),
    _grammar("scala", ".scala", "%s", "%s def f = 0", "a match { %s }"),
    _grammar(
        "dart", ".dart", "void f() { %s; }", "void f() { f(%s); }", "%s;", "%s", "class A { %s }", "%s class A {}",
    ),
    _grammar("elixir", ".ex .exs", "%s", "f(%s)", endings=("%s do $$$ end",)),
    _grammar("lua", ".lua", "%s", "a = %s", endings=("%s end",)),
    _grammar(
        "solidity", ".sol", "contract A { function f() { %s; } }", "contract A { %s }", "contract A { %s; }", "%s;",
    ),
)  # fmt: skip
_RARE_SUFFIXES = (".pyi", ".pyw", ".jbuilder", ".ru", ".kts")
_BY_SUFFIX = {suffix: grammar for grammar in reversed(GRAMMARS) for suffix in grammar.suffixes}


def grammar_of(path: str) -> PatternGrammar | None:
    """None for a file in which a pattern is plain text."""
    return None if path.endswith(".blade.php") else _BY_SUFFIX.get(splitext(path)[1].lower())


def family_suffixes(path: str) -> list[str]:
    """The usual suffixes of the file's language, and of the languages that it can import."""
    grammar = grammar_of(path)
    family = (each for each in GRAMMARS if grammar and each.family == grammar.family)
    return [suffix for each in family for suffix in each.suffixes if suffix not in _RARE_SUFFIXES]


def is_sql(path: str) -> bool:
    language = language_of(path)
    return language is not None and language.name == "sql"
