"""What a file is for, by its name."""

import re
from enum import IntEnum
from posixpath import splitext

from review_loop.change.model import FileChange
from review_loop.syntax.languages import language_of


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
MEDIA = _listed(
    ".png .jpg .jpeg .gif .webp .avif .ico .icns .bmp .tif .tiff .psd .woff .woff2 .ttf .otf .eot .mp3 .mp4 .ogg .wav"
    " .webm .mov .pdf .mo"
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
_TEST_FOLDERS = _listed("test tests __tests__ __mocks__ __snapshots__ testdata e2e cypress")
_TEST_NAME = (
    r"^(?:tests?|conftest)\.py$|^test_.*\.py$|_(?:test|spec)\.(?:py|go|rb|exs)$|\.(?:test|spec)\.\w+$|^tests\.rs$"
)
_GENERATED_HEADER = (
    r"(?i)@generated\b|\b(?:auto-?generated|automatically generated)\b|\bgenerated\b.{0,100}\bdo not (?:edit|modify)"
)


def role_of(file: FileChange) -> Role:
    # Code that is moved into the tests or the docs is still judged as code.
    return min(role_of_path(name) for name in (file.path, file.base_path or file.path))


def role_of_path(path: str) -> Role:
    *folders, name = path.lower().split("/")
    suffix = splitext(name)[1]
    is_code = language_of(path) or suffix in UNPARSED_CODE
    if _TEST_FOLDERS.intersection(folders) or folders[:1] == ["spec"]:
        return Role.TEST
    if re.search(_TEST_NAME, name) and not any("migrat" in folder or folder == "versions" for folder in folders):
        return Role.TEST
    if folders[:1] in (["doc"], ["docs"], ["examples"], ["example"]) or name in _PROSE_NAMES:
        return Role.DOCS
    if is_code:
        return Role.CODE
    if suffix in _PROSE and not re.search(r"requirements|constraints|cmakelists", path.lower()):
        return Role.DOCS
    is_translation = {"locale", "locales", "i18n", "translations"}.intersection(folders) or name.startswith("messages")
    return Role.DATA if suffix in _DATA or suffix in MEDIA or is_translation else Role.CONFIG


def is_lock_file(path: str) -> bool:
    name = path.lower().rpartition("/")[2]
    return name in _LOCK_FILES or name.endswith(".lock")


def is_generated(file: FileChange, marked: frozenset[str]) -> bool:
    """A header counts only if the base had it, and a name only if the file was not just given it."""
    names = (file.path, file.base_path or file.path)
    if all(name in marked or is_lock_file(name) or name.lower().endswith(_GENERATED_ENDINGS) for name in names):
        return True
    header = " ".join(
        line[:200] for line in file.old_lines[:6] if line.lstrip().startswith(("#", "/", "*", "--", "<!"))
    )
    # Migrations start out generated, but people edit them and they run once, on real data.
    return bool(re.search(_GENERATED_HEADER, header)) and "migrat" not in file.path.lower()
