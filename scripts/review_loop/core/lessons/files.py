"""Finding and reading a repository's lessons files: the one at the top, and those of its folders."""

import posixpath
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import SYMLINK, Snapshot, Unreadable
from review_loop.core.lessons.lesson import LESSONS_FILE, LessonsFile, folder_of, is_lessons_file
from review_loop.core.lessons.parse import parse_lessons, read_rule_file
from review_loop.core.policy.attributes import read_attributes
from review_loop.core.regexes import lazy_regex

MOST_FOLDER_FILES = 1_000
MOST_FOLDER_TEXT = 10_000_000  # Characters, in the files of all folders together.
_MAX_LINK_BYTES = 4096
# A file directly in `vendor/` is the team's own word on that folder. One further down came with a package.
_COPY = lazy_regex(
    r"(?i)(?:^|/)(?:(?:_?vendor(?:ed)?|third[-_]?party|node_modules|site-packages)/[^/]+"
    r"|(?:__|test[-_]?)?fixtures(?:__)?|test[-_]?(?:data|repos))/"
)


class TypedFiles(NamedTuple):
    """The lessons files of a snapshot, by path. The one at the top comes first."""

    parsed: dict[str, LessonsFile]  # As typed: the paths in each are relative to its folder.
    unreadable: dict[str, Failure]


def lessons_files(snapshot: Snapshot, *planned: str) -> list[str]:
    """The lessons files that are read, the top one first. Copies in vendored code and in fixtures are not.

    `planned` are files that do not exist yet.
    """
    in_folders = sorted({path for path in (*snapshot.entries, *planned) if path.endswith(f"/{LESSONS_FILE}")})
    top = [LESSONS_FILE] if LESSONS_FILE in snapshot.entries else []
    if not in_folders:
        return top
    attributes = read_attributes(snapshot)

    def is_copy(path: str) -> bool:
        is_vendored = attributes.is_vendored(path)
        return bool(_COPY.search(path)) if is_vendored is None else is_vendored

    return top + [path for path in in_folders if not is_copy(path) and not _links_to_a_file_above(snapshot, path)]


def _links_to_a_file_above(snapshot: Snapshot, path: str) -> bool:
    """Such a link, as a documentation site may have, shows lessons that reach its folder already."""
    if path in snapshot.entries and snapshot.entries[path].mode == SYMLINK:
        with suppress(Unreadable):
            typed = (snapshot.read(path, _MAX_LINK_BYTES) or b"").decode(errors="replace")
            target = posixpath.normpath(posixpath.join(folder_of(path), typed))
            is_above = target != path and path.startswith(folder_of(target))
            return is_above and is_lessons_file(target) and target in snapshot.entries
    return False


def read_files(snapshot: Snapshot, edited: Mapping[str, LessonsFile] | None = None) -> TypedFiles:
    """`edited` stands in for the snapshot's own version of those files."""
    edited = edited or {}
    paths = sorted({*lessons_files(snapshot), *edited}, key=lambda path: (path != LESSONS_FILE, path))
    in_folders = [path for path in paths if path != LESSONS_FILE]
    found, texts, size = TypedFiles({}, {}), {}, 0
    excess = _too_many(len(in_folders))
    for path in paths:
        if path in edited or (excess and path != LESSONS_FILE):
            continue
        try:
            texts[path] = read_rule_file(snapshot, path) or ""
        except Failure as failure:
            found.unreadable[path] = failure
        if path != LESSONS_FILE and (size := size + len(texts.get(path, ""))) > MOST_FOLDER_TEXT:
            fault = f"the lessons files in folders are too large: the limit is {MOST_FOLDER_TEXT / 1e6:g} MB in all."
            excess = Failure(fault, "delete retired lessons")
    if excess:  # To read only some would let one team's file push out another's.
        found.unreadable.update(dict.fromkeys(in_folders, excess))
    for path in (path for path in paths if path not in found.unreadable):
        try:
            found.parsed[path] = edited[path] if path in edited else parse_lessons(texts[path], path)
        except Failure as failure:
            found.unreadable[path] = failure
    return found


def _too_many(files: int) -> Failure | None:
    if files <= MOST_FOLDER_FILES:
        return None
    fault = f"{files:,} folders have a {LESSONS_FILE}, and the limit is {MOST_FOLDER_FILES:,}."
    return Failure(fault, "move some lessons into the file of a folder above")
