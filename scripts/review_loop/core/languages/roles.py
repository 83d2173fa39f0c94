"""Classify a file by its path as code, settings, test, data or docs, and tell whether it is generated."""

import re
from collections.abc import Iterable
from enum import IntEnum
from fnmatch import fnmatchcase
from posixpath import basename, splitext

from review_loop.core.change.change import Change, FileChange
from review_loop.core.languages.table import WITH_UNPARSED, is_unparsed_source, language_of
from review_loop.core.regexes import lazy_regex


class Role(IntEnum):
    """In the order that files deserve to be read."""

    CODE = 0
    CONFIG = 1
    TEST = 2
    DATA = 3
    DOCS = 4


def _set_of(names: str) -> frozenset[str]:
    return frozenset(names.split())


MEDIA_SUFFIXES = _set_of(
    ".png .jpg .jpeg .gif .webp .avif .ico .icns .bmp .tif .tiff .psd .woff .woff2 .ttf .otf .eot .mp3 .mp4 .ogg .wav"
    " .webm .mov .pdf .mo"
)
PROGRAM_SUFFIXES = tuple(_set_of(".exe .dll .so .dylib .jar .class .wasm .pyc .pyd .node .a .o .whl"))
SAMPLE_FOLDERS = ("example/", "examples/", "benchmarks/", "benches/")
_PROSE_SUFFIXES = _set_of(".md .markdown .mdx .rst .adoc .txt .rdoc .textile .1")
_DATA_SUFFIXES = _set_of(".csv .tsv .svg .po .pot .xlf .arb .strings .css .scss .sass .less")
_PROSE_NAMES = _set_of(
    "readme license licence copying notice authors contributors changes changelog history news .mailmap .gitignore"
)
_TEST_FOLDERS = _set_of("test tests __tests__ __mocks__ __snapshots__ testdata e2e cypress")
_TEST_NAMES = [name for language in WITH_UNPARSED for name in language.test_names]
_TEST_SUPPORT_NAMES = [name for language in WITH_UNPARSED for name in language.test_support_names]
_TEST_NAME = lazy_regex(
    "|".join([*(name.replace(".", r"\.").replace("*", ".*") for name in _TEST_NAMES), r".*\.(?:test|spec)\.[^.]*"]),
    re.DOTALL,
)
_INDEX_STEMS = "|".join(stem for language in WITH_UNPARSED for stem in language.index_stems)
_LOCK_FILES = {name for language in WITH_UNPARSED for name in language.lock_files}
_GENERATED_ENDINGS = (".snap", *(ending for language in WITH_UNPARSED for ending in language.generated_endings))
_TOOLING_PATHS = "|".join(filter(None, (language.tooling_path_pattern for language in WITH_UNPARSED)))
_TEST_IMPORTS = "|".join(filter(None, (language.test_import_pattern for language in WITH_UNPARSED)))
_NON_PRODUCT_FOLDER = (
    r"(?:^|/)(?:\.[^/]+|_?vendor(?:ed)?|third[-_]?party|node_modules|dist|generated|(?:test_?)?fixtures|testing"
    r"|test[-_]?(?:utils?|support|common)|[\w-]*[-_]tests?|[\w-]*benchmarks?|(?<!com/)(?<!org/)examples?"
    r"|samples|specs?|docs|(?:[\w-]*-)?website)/"
)
_NON_PRODUCT_PATH = lazy_regex(f"{_NON_PRODUCT_FOLDER}|{_TOOLING_PATHS}", re.IGNORECASE)
_GENERATED_HEADER = (
    r"(?i)@generated\b|\b(?:auto-?generated|automatically generated)\b|\bgenerated\b.{0,100}\bdo not (?:edit|modify)"
)
_DOWN_MIGRATION = r"(?i)(?:^|[/._-])(?:down|rollback|undo|revert)(?:\.\w+$|/)|(?-i:(?:^|/)U\d[\d._]*__)"

# `is_test_file` as `.gitattributes` patterns. Unlike it, they are case-sensitive and make no exception for migrations.
TEST_FILE_GLOBS = (
    *(f"**/{folder}/**" for folder in sorted(_TEST_FOLDERS)), "spec/**",
    *_TEST_NAMES, *_TEST_SUPPORT_NAMES, "*.test.*", "*.spec.*",
)  # fmt: skip


def role_of(file: FileChange) -> Role:
    # Code that is moved into the tests or the docs is still judged as code.
    return min(role_of_path(name) for name in (file.path, file.base_path or file.path))


def role_of_path(path: str) -> Role:
    if is_test_file(path):
        return Role.TEST
    path = path.lower()
    *folders, name = path.split("/")
    suffix, language = splitext(name)[1], language_of(name)
    is_doc = path.startswith(("doc/", "docs/")) and not (language and language.docs_folder_is_code)
    if is_doc or path.startswith(SAMPLE_FOLDERS) or name in _PROSE_NAMES:
        return Role.DOCS
    if is_source(path):
        return Role.CODE
    if suffix in _PROSE_SUFFIXES and not any(part in path for part in ("requirements", "constraints", "cmakelists")):
        return Role.DOCS
    is_translation = {"locale", "locales", "i18n", "translations"}.intersection(folders) or name.startswith("messages")
    return Role.DATA if suffix in _DATA_SUFFIXES or suffix in MEDIA_SUFFIXES or is_translation else Role.CONFIG


def code_files(change: Change) -> list[FileChange]:
    return [file for file in change.files if role_of_path(file.path) is Role.CODE]


def is_source(path: str) -> bool:
    return language_of(path) is not None or is_unparsed_source(path.lower())


def is_product_code(path: str) -> bool:
    """Narrower than `Role.CODE`: it also leaves out vendored code, tooling and whatever may support tests."""
    if not is_source(path) or role_of_path(path) is not Role.CODE or has_generated_name(path):
        return False
    return not _NON_PRODUCT_PATH.search(path)


def imports_test_tools(data: bytes) -> bool:
    return bool(re.search(rf"\n(?:{_TEST_IMPORTS})".encode(), data[:4000]))


def is_test_file(path: str) -> bool:
    """Whether the file is a test, or a helper or fixture of tests. The floor has its own, narrower list."""
    *folders, name = path.lower().split("/")
    if _TEST_FOLDERS.intersection(folders) or folders[:1] == ["spec"]:
        return True
    return (has_test_name(name) or name in _TEST_SUPPORT_NAMES) and not is_migration(f"/{'/'.join(folders)}/")


def has_test_name(path: str) -> bool:
    return bool(_TEST_NAME.fullmatch(basename(path.lower())))


def naming_of_test(path: str) -> str | None:
    """The convention that a test file's name follows, such as `test_*.py`. None for a helper, and for other files."""
    language = language_of(path)
    globs = [*language.test_names, *language.test_names_in_test_folders] if language else []
    globs += [f"*{ending}{splitext(path)[1]}" for ending in ("_test", "_spec", ".test", ".spec")]
    matching = (glob for glob in globs if "*" in glob and fnmatchcase(basename(path), glob))
    return next(matching, None) if is_test_file(path) else None


def module_name(path: str) -> str:
    """The name by which a file is imported. An index file takes its folder's name."""
    return basename(re.sub(rf"(?:/(?:{_INDEX_STEMS}))?\.\w+$", "", path))


def subject_name(path: str) -> str:
    """The name that a module and its test files share."""
    return re.sub(r"^test_|[_.](?:test|spec)$|(?<=[a-z])Tests?$", "", module_name(path))


def is_migration(path: str) -> bool:
    return any(part in path.lower() for part in ("migrat", "alembic", "/versions/"))


def undoes_migration(path: str) -> bool:
    return (path.lower().endswith(".sql") or is_migration(path)) and bool(re.search(_DOWN_MIGRATION, path))


def is_lock_file(path: str) -> bool:
    name = basename(path.lower())
    return name in _LOCK_FILES or name.endswith(".lock")


def is_generated(file: FileChange, marked: frozenset[str]) -> bool:
    """Whether a tool wrote the file. `marked` holds the paths that the protected branch marks as generated.

    A change cannot hide a file: a "generated" header counts only in the base, and a renamed file needs both names.
    """
    if all(name in marked or has_generated_name(name) for name in (file.path, file.base_path or file.path)):
        return True
    # Migrations start out generated, but people edit them and they run once, on real data.
    return has_generated_header(file.old_lines[:6]) and not is_migration(file.path)


def has_generated_name(path: str) -> bool:
    return is_lock_file(path) or path.lower().endswith(_GENERATED_ENDINGS)


def has_generated_header(lines: Iterable[str]) -> bool:
    header = " ".join(line[:200] for line in lines if line.lstrip().startswith(("#", "/", "*", "--", "<!")))
    return "generated" in header.lower() and bool(re.search(_GENERATED_HEADER, header))
