"""The languages whose syntax we inspect."""

from enum import StrEnum
from posixpath import splitext


class Language(StrEnum):
    PYTHON = "python"
    JAVASCRIPT = "javascript"
    TYPESCRIPT = "typescript"
    TSX = "tsx"
    GO = "go"
    JAVA = "java"
    RUST = "rust"
    SQL = "sql"


SUFFIXES = {
    Language.PYTHON: (".py", ".pyi", ".pyw"),
    Language.JAVASCRIPT: (".js", ".jsx", ".mjs", ".cjs"),
    Language.TYPESCRIPT: (".ts", ".mts", ".cts"),
    Language.TSX: (".tsx",),
    Language.GO: (".go",),
    Language.JAVA: (".java",),
    Language.RUST: (".rs",),
    Language.SQL: (".sql",),
}
_BY_SUFFIX = {suffix: language for language, suffixes in SUFFIXES.items() for suffix in suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(splitext(path)[1].lower())
