"""The table of languages, and lookups by a file's name."""

import re
from posixpath import splitext

from review_loop.core.languages import go, java, javascript, python, rust, sql, typescript, unparsed
from review_loop.core.languages.base import Language
from review_loop.core.languages.fp1.lexicon import lexicon_of, literal_pattern
from review_loop.core.languages.manifests import ManifestReader

LANGUAGES: tuple[Language, ...] = (
    python.Python(),
    javascript.JavaScript(),
    typescript.TypeScript(),
    typescript.Tsx(),
    go.Go(),
    java.Java(),
    rust.Rust(),
    sql.Sql(),
)

WITH_UNPARSED = (*LANGUAGES, unparsed.Unparsed())  # Adds the file names and manifests of languages with no parser.
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
_QUOTED = rb"""|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(_suffix(path))


def parsed_language_of(path: str) -> Language | None:
    language = language_of(path)
    return language if language and language.is_parsed else None


def suffixes_of(family: str) -> tuple[str, ...]:
    return tuple(suffix for language in LANGUAGES if language.family == family for suffix in language.suffixes)


def is_unparsed_source(path: str) -> bool:
    return splitext(path)[1] in unparsed.Unparsed.suffixes and language_of(path) is None


def without_import_suffix(module: str) -> str:
    """`./cart.js` as `./cart`."""
    return re.sub("|".join(filter(None, (language.import_suffix_pattern for language in LANGUAGES))), "", module)


def manifest_reader(path: str) -> ManifestReader | None:
    return next(filter(None, (language.manifest_reader(path) for language in WITH_UNPARSED)), None)


def indentation_matters(path: str) -> bool:
    language = language_of(path)
    return language.indentation_matters if language else _suffix(path) in unparsed.INDENTED_SUFFIXES


def comments_and_strings(path: str) -> re.Pattern[bytes]:
    """A pattern that matches each comment and each string of such a file, in turn."""
    language = language_of(path)
    comment = language.comment_pattern if language else unparsed.COMMENT_PATTERNS.get(_suffix(path))
    return re.compile(comment + _QUOTED, re.DOTALL) if comment else literal_pattern(lexicon_of(path))


def takes_doc_comment(path: str, line: str) -> bool:
    language = language_of(path)
    pattern = language.documented_pattern if language else unparsed.DOCUMENTED_PATTERNS.get(_suffix(path))
    return bool(pattern and re.match(pattern, line))


def _suffix(path: str) -> str:
    return splitext(path)[1].lower()
