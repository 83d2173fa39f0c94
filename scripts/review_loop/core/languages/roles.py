"""What a file is for, by its name."""

import re
from collections.abc import Iterable
from enum import IntEnum
from posixpath import basename, splitext

from review_loop.core.change.change import Change, FileChange
from review_loop.core.languages.table import language_of


class Role(IntEnum):
    """In the order that files deserve to be read."""

    CODE = 0
    CONFIG = 1
    TEST = 2
    DATA = 3
    DOCS = 4


def _listed(names: str) -> frozenset[str]:
    return frozenset(names.split())


UNPARSED_CODE = _listed(
    ".c .h .cc .cpp .cxx .hpp .cs .m .mm .rb .rake .php .kt .kts .scala .swift .dart .ex .exs .erl .clj .hs .ml .lua"
    " .pl .r .jl .zig .groovy .sol .vue .svelte .pyx .pxd .sh .bash .zsh .ps1 .bat .cmd .tf"
)
MEDIA_SUFFIXES = _listed(
    ".png .jpg .jpeg .gif .webp .avif .ico .icns .bmp .tif .tiff .psd .woff .woff2 .ttf .otf .eot .mp3 .mp4 .ogg .wav"
    " .webm .mov .pdf .mo"
)
PROGRAM_SUFFIXES = (
    ".exe",
    ".dll",
    ".so",
    ".dylib",
    ".jar",
    ".class",
    ".wasm",
    ".pyc",
    ".pyd",
    ".node",
    ".a",
    ".o",
    ".whl",
)
_PROSE = _listed(".md .markdown .mdx .rst .adoc .txt .rdoc .textile .1")
_DATA = _listed(".csv .tsv .svg .po .pot .xlf .arb .strings .css .scss .sass .less")
_PROSE_NAMES = _listed(
    "readme license licence copying notice authors contributors changes changelog history news .mailmap .gitignore"
)
_LOCK_FILES = _listed(
    "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb go.sum go.work.sum gradle.lockfile"
    " packages.lock.json package.resolved pylock.toml .terraform.lock.hcl"
)
_GENERATED_ENDINGS = (
    ".lock", ".min.js", ".min.css", ".js.map", ".css.map", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py", ".pb.go", ".pb.gw.go",
    ".pb.cc", ".pb.h", "_pb.js", "_pb.d.ts", ".g.dart", ".designer.cs", ".snap",
)  # fmt: skip
SAMPLE_FOLDERS = ("example/", "examples/", "benchmarks/", "benches/")
_TEST_FOLDERS = _listed("test tests __tests__ __mocks__ __snapshots__ testdata e2e cypress")
_TEST_ENDINGS = ("_test.py", "_test.go", "_test.rb", "_spec.rb", "_test.exs")
_UNDO_FILE = r"(?i)(?:^|[/._-])(?:down|rollback|undo|revert)(?:\.\w+$|/)|(?-i:(?:^|/)U\d[\d._]*__)"
_GENERATED_HEADER = (
    r"(?i)@generated\b|\b(?:auto-?generated|automatically generated)\b|\bgenerated\b.{0,100}\bdo not (?:edit|modify)"
)


def role_of(file: FileChange) -> Role:
    # Code that is moved into the tests or the docs is still judged as code.
    return min(role_of_path(name) for name in (file.path, file.base_path or file.path))


def role_of_path(path: str) -> Role:
    *folders, name = path.lower().split("/")
    suffix = splitext(name)[1]
    if _TEST_FOLDERS.intersection(folders) or folders[:1] == ["spec"]:
        return Role.TEST
    is_named = has_test_name(name) or name in ("conftest.py", "tests.rs")
    if is_named and not is_migration(f"/{'/'.join(folders)}/"):
        return Role.TEST
    is_doc = path.lower().startswith(("doc/", "docs/")) and suffix != ".go"  # In Go that is a package like any other.
    if is_doc or path.lower().startswith(SAMPLE_FOLDERS) or name in _PROSE_NAMES:
        return Role.DOCS
    if is_source(path):
        return Role.CODE
    if suffix in _PROSE and not any(part in path.lower() for part in ("requirements", "constraints", "cmakelists")):
        return Role.DOCS
    is_translation = {"locale", "locales", "i18n", "translations"}.intersection(folders) or name.startswith("messages")
    return Role.DATA if suffix in _DATA or suffix in MEDIA_SUFFIXES or is_translation else Role.CONFIG


def is_source(path: str) -> bool:
    """It is in a programming language, whatever it is for."""
    return language_of(path) is not None or splitext(path.lower())[1] in UNPARSED_CODE


def module_name(path: str) -> str:
    """The name that its tests would carry. An index file goes by its folder's."""
    return basename(re.sub(r"(?:/(?:index|__init__|mod))?\.\w+$", "", path))


def has_test_name(path: str) -> bool:
    """Whether a test runner would pick the file out by its name."""
    name = path.lower().rpartition("/")[2]
    if name.endswith(".py") and (name.startswith("test_") or name in ("test.py", "tests.py")):
        return True
    return name.endswith(_TEST_ENDINGS) or name.split(".")[1:-1][-1:] in (["test"], ["spec"])


def is_migration(path: str) -> bool:
    return any(part in path.lower() for part in ("migrat", "alembic", "/versions/"))


def undoes_migration(path: str) -> bool:
    return (path.lower().endswith(".sql") or is_migration(path)) and bool(re.search(_UNDO_FILE, path))


def is_lock_file(path: str) -> bool:
    name = path.lower().rpartition("/")[2]
    return name in _LOCK_FILES or name.endswith(".lock")


def is_generated(file: FileChange, marked: frozenset[str]) -> bool:
    """A header counts only if the base had it, and a name only if the file was not just given it."""
    names = (file.path, file.base_path or file.path)
    if all(name in marked or has_generated_name(name) for name in names):
        return True
    # Migrations start out generated, but people edit them and they run once, on real data.
    return has_generated_header(file.old_lines[:6]) and not is_migration(file.path)


def has_generated_name(path: str) -> bool:
    return is_lock_file(path) or path.lower().endswith(_GENERATED_ENDINGS)


def has_generated_header(lines: Iterable[str]) -> bool:
    header = " ".join(line[:200] for line in lines if line.lstrip().startswith(("#", "/", "*", "--", "<!")))
    return "generated" in header.lower() and bool(re.search(_GENERATED_HEADER, header))


def code_files(change: Change) -> list[FileChange]:
    return [file for file in change.files if role_of_path(file.path) is Role.CODE]
