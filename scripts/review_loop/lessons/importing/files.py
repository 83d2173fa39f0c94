"""Finding the files to import, and telling their formats."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from review_loop.core.errors import Failure
from review_loop.core.globs import Patterns
from review_loop.core.lessons.interpret import has_a_lessons_name
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.lessons.sections import LESSON_HEADING
from review_loop.core.policy.rule_files import IMPORTABLE_FILES
from review_loop.core.text import count, decode_prose, list_first
from review_loop.lessons.importing.decision_records import is_record
from review_loop.lessons.importing.formats import ImportedFile, ImportFormat, NotImported
from review_loop.lessons.importing.markdown import split_front_matter

MOST_FILES = 2_000
_LARGEST_TABLE, _LARGEST_TEXT = 20_000_000, 1_000_000
_BY_NAME = {
    ImportFormat.CODERABBIT: Patterns(["*.csv"]),
    **{ImportFormat(name): Patterns(map(str.lower, patterns)) for name, patterns in IMPORTABLE_FILES.items()},
}
_MARKDOWN = (".md", ".markdown", ".mdx")
_NOT_THE_TEAMS = (".git", ".review-loop", "node_modules", ".venv", "venv", "vendor")


def files_in(folder: Path, root: Path) -> Iterator[Path | NotImported]:
    """Files of other types are only counted."""
    others: Counter[str] = Counter()
    found = []

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        for name in sorted(folders):
            if name in _NOT_THE_TEAMS or Path(parent, name).is_symlink():
                folders.remove(name)
                if name not in _NOT_THE_TEAMS[:2]:
                    yield NotImported(name_of(Path(parent, name), root), "such a folder is read only when you name it")
        for file in (Path(parent, name) for name in names):
            if _by_name(file) or file.suffix.lower() in _MARKDOWN:
                found.append(file)
            else:
                others[file.suffix or file.name] += 1
        if len(found) > MOST_FILES:
            raise Failure(f"{folder} holds over {MOST_FILES:,} files to read.", "name the folders that hold the rules")
    for file in sorted(found):
        is_near = not file.is_symlink() or any(map(Path(os.path.realpath(file)).is_relative_to, (folder, root)))
        yield file if is_near else NotImported(name_of(file, root), "it is a link that leads elsewhere")
    if others:
        why = f"{count(others.total(), 'file')} of types that are not read: {list_first(sorted(others), 5)}"
        yield NotImported(name_of(folder, root), why)


def read_document(file: Path, root: Path, given: ImportFormat | None) -> ImportedFile:
    name, known = name_of(file, root), given or _by_name(file)
    if not file.is_file():
        raise Failure(f"there is no file {file}.", "check its name")
    if name == LESSONS_FILE and file.is_relative_to(root):
        known = ImportFormat.LESSONS
    largest = _LARGEST_TABLE if known is ImportFormat.CODERABBIT else _LARGEST_TEXT
    if file.stat().st_size > largest:
        raise Failure(f"{name} is too large: the limit is {largest / 1e6:g} MB.", "split it")
    text = re.sub(r"\r\n?", "\n", decode_prose(file.read_bytes(), name)).replace("\xa0", " ")
    known = known or _by_content(text)
    if known is None:
        raise Failure(
            f"{name} is not a rule file, a learnings export or a decision record.",
            "if it is one, say which with --as. Any list of rules in Markdown is `--as rules`",
        )
    return ImportedFile(name, text, known, file.is_relative_to(root))


def name_of(file: Path, root: Path) -> str:
    return file.relative_to(root).as_posix() if file.is_relative_to(root) else file.name


def _by_name(file: Path) -> ImportFormat | None:
    if has_a_lessons_name(file.name):
        return ImportFormat.LESSONS
    return next((known for known, names in _BY_NAME.items() if names.matches(file.as_posix().lower())), None)


def _by_content(text: str) -> ImportFormat | None:
    front = split_front_matter(text)[0]
    if re.match(r'\s*"?Learning"?,', text):
        return ImportFormat.CODERABBIT
    if "applyto" in front or "globs" in front or "alwaysapply" in front:
        return ImportFormat.COPILOT if "applyto" in front else ImportFormat.CURSOR
    if LESSON_HEADING.search(text):
        return ImportFormat.LESSONS
    return ImportFormat.ADR if is_record(text) else None
