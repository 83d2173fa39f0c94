"""Finding the files to import, and detecting their formats."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from review_loop.core.errors import Failure
from review_loop.core.globs import Patterns
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.lessons.misplaced import is_named_like_lessons_file
from review_loop.core.lessons.sections import LESSON_HEADING
from review_loop.core.policy.rule_files import IMPORTABLE_FILES
from review_loop.core.text import count, decode_prose, list_first
from review_loop.lessons.editing.file import check_size
from review_loop.lessons.importing.coderabbit import find_header
from review_loop.lessons.importing.decision_records import is_decision_record
from review_loop.lessons.importing.formats import ImportedFile, ImportFormat, NotImported
from review_loop.lessons.importing.markdown import split_front_matter

MAX_FILES = 2_000
_MAX_CSV_BYTES, _MAX_TEXT_BYTES = 20_000_000, 1_000_000
_BY_NAME = {
    ImportFormat.CODERABBIT: Patterns(["*.csv", "*.tsv"]),
    **{ImportFormat(name): Patterns(map(str.lower, patterns)) for name, patterns in IMPORTABLE_FILES.items()},
}
_GREPTILE = Patterns(["*greptile.json", "**/.greptile/*.json", "**/.greptile/*.md"])
_MARKDOWN = (".md", ".markdown", ".mdx")
_SKIPPED_FOLDERS = (".git", ".review-loop", "node_modules", ".venv", "venv", "vendor")


def files_in(folder: Path, root: Path) -> Iterator[Path | NotImported]:
    others: Counter[str] = Counter()
    found = []

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        for name in sorted(folders):
            if name in _SKIPPED_FOLDERS or Path(parent, name).is_symlink():
                folders.remove(name)
                if name not in (".git", ".review-loop"):
                    why = "such a folder is read only when you name it"
                    yield NotImported(display_name(Path(parent, name), root, folder), why)
        for file in (Path(parent, name) for name in names):
            if _format_by_name(file) or file.suffix.lower() in _MARKDOWN:
                found.append(file)
            else:
                others[file.suffix or file.name] += 1
        if len(found) > MAX_FILES:
            raise Failure(f"{folder} holds over {MAX_FILES:,} files to read.", "name the folders that hold the rules")
    for file in sorted(found):
        stays_inside = not file.is_symlink() or any(map(Path(os.path.realpath(file)).is_relative_to, (folder, root)))
        if stays_inside:
            yield file
        else:
            yield NotImported(display_name(file, root, folder), "it is a link that leads elsewhere")
    if others:
        why = f"{count(others.total(), 'file')} of types that are not read: {list_first(sorted(others), 5)}"
        yield NotImported(display_name(folder, root, folder), why)


def read_file_to_import(file: Path, root: Path, forced: ImportFormat | None, named: Path | None) -> ImportedFile:
    """`named` is the folder that was asked for, if the file was found in one."""
    name, detected = display_name(file, root, named), forced or _format_by_name(file)
    if not file.is_file():
        raise Failure(f"there is no file {file}.", "check its name")
    if file == root / LESSONS_FILE:
        detected = ImportFormat.LESSONS
    limit = _MAX_CSV_BYTES if detected is ImportFormat.CODERABBIT else _MAX_TEXT_BYTES
    check_size(name, file.stat().st_size, limit, "split it")
    text = re.sub(r"\r\n?", "\n", decode_prose(_as_utf8(file.read_bytes()), name)).replace("\xa0", " ")
    detected = detected or _format_by_content(text)
    if detected is None:
        fault = f"{name} is not a rule file, a learnings export or a decision record."
        raise Failure(fault, "if it is one, say which with --as. Any list of rules in Markdown is `--as rules`")
    top = _top_of(file, root, named) or file.parent
    return ImportedFile(name, file.relative_to(top).as_posix(), text, detected, top == root, is_named=named is None)


def _as_utf8(data: bytes) -> bytes:
    """A spreadsheet saves text with tabs as UTF-16."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with suppress(UnicodeDecodeError):
            return data.decode("utf-16").encode()
    return data


def display_name(file: Path, root: Path, named: Path | None) -> str:
    """A file's path here. Elsewhere it starts at the name of its clone, since a lesson records it for the team."""
    if file.is_relative_to(root):
        return file.relative_to(root).as_posix()
    return file.relative_to((_top_of(file, root, named) or file).parent).as_posix()


def _top_of(file: Path, root: Path, named: Path | None) -> Path | None:
    """The folder that a file's paths start from. Another tool's file that is named alone has none, if it is outside."""
    if not (named or file.is_relative_to(root) or file.name == LESSONS_FILE):
        return None
    clones = (folder for folder in (file, *file.parents) if folder == root or _is_clone(folder))
    return next(clones, named or file.parent)


def _is_clone(folder: Path) -> bool:
    return os.path.isfile(folder / ".git") or os.path.isfile(folder / ".git" / "HEAD")


def _format_by_name(file: Path) -> ImportFormat | None:
    if is_named_like_lessons_file(file.name):
        return ImportFormat.LESSONS
    if _GREPTILE.matches(file.as_posix().lower()):
        return ImportFormat.RULES
    return next((detected for detected, names in _BY_NAME.items() if names.matches(file.as_posix().lower())), None)


def _format_by_content(text: str) -> ImportFormat | None:
    front = split_front_matter(text)[0]
    if (header := find_header(text)) and header.delimiter != "|" and "repository" in header.columns:
        return ImportFormat.CODERABBIT
    if "applyto" in front or "globs" in front or "alwaysapply" in front:
        return ImportFormat.COPILOT if "applyto" in front else ImportFormat.CURSOR
    if LESSON_HEADING.search(text):
        return ImportFormat.LESSONS
    return ImportFormat.ADR if is_decision_record(text) else None
