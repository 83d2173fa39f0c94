"""The plan of an export, and reading and writing the files that it covers."""

import codecs
import os
import stat
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.snapshot import SYMLINK, WorkTree
from review_loop.core.git.user_files import write_user_file
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.text import decode, refuse_nul
from review_loop.lessons.editing.file import check_size

_MAX_BYTES = 1_000_000


class ExportEntry(NamedTuple):
    id: str
    line: str  # One Markdown bullet.
    globs: tuple[str, ...]


class TargetFile(NamedTuple):
    name: str  # As the tool looks for it.
    real_path: Path  # With links followed.
    text: str | None  # With its own line ends. None if there is no such file.
    bom: str = ""  # The byte-order mark, if the file starts with one.


class Drift(StrEnum):
    """How a file on disk differs from the plan. The values appear in JSON."""

    NONE = "current"
    MISSING = "missing"
    DIFFERS = "differs"
    LEFT_OVER = "left_over"


class PlannedFile(NamedTuple):
    file: TargetFile
    text: str | None  # None if there should be no such file.
    lessons: Sequence[str]

    @property
    def drift(self) -> Drift:
        if self.text == self.file.text:
            return Drift.NONE
        if self.file.text is None:
            return Drift.MISSING
        return Drift.LEFT_OVER if self.text is None else Drift.DIFFERS


class TargetPlan(NamedTuple):
    """The files of one tool. An active lesson that is in none of them did not fit in `limit`."""

    files: Sequence[PlannedFile]
    limit: str
    warnings: Sequence[str] = ()


def read_file(tree: WorkTree, name: str) -> TargetFile:
    root = tree.repository.root
    real_path = Path(os.path.realpath(root / name))
    inside = real_path.relative_to(root).as_posix().lower() if real_path.is_relative_to(root) else None
    if inside is None or ".git" in inside.split("/"):
        raise Failure(f"{name} leads out of the repository's files, to {real_path}.", "put the file itself there")
    if inside == CONFIG_FILE or real_path.name.lower() == LESSONS_FILE.lower():
        raise Failure(f"{name} is a link to {real_path.name}, which an export never writes.", "remove the link")
    if name in tree.entries and tree.entries[name].mode == SYMLINK and not (root / name).is_symlink():
        fault = f"{name} is a symbolic link that git checked out as a plain file."
        raise Failure(fault, "set `git config core.symlinks true`, and check it out again")
    if not os.path.lexists(real_path):
        return TargetFile(name, real_path, None)
    if not real_path.is_file():
        raise Failure(f"{name} is a folder, or a link that leads to no file.", "put the file itself there")
    check_size(name, real_path.stat().st_size, _MAX_BYTES, "make it smaller")
    data = real_path.read_bytes()
    text = decode(data, name)
    refuse_nul(text, name)
    return TargetFile(name, real_path, text, "\ufeff" if data.startswith(codecs.BOM_UTF8) else "")


def write_files(files: Sequence[PlannedFile]) -> None:
    for file in (each.file for each in files):
        # Check for read-only files first: an atomic replace needs only the folder's permission, so it would succeed.
        if file.text is not None and not file.real_path.stat().st_mode & stat.S_IWUSR:
            raise Failure(f"{file.name} is read-only, so nothing was written.", "make it writable, or leave it out")
    for planned in files:
        try:
            if planned.text is None:
                planned.file.real_path.unlink()
            else:
                write_user_file(planned.file.real_path, planned.file.bom + planned.text)
        except OSError as error:
            fault = f"{planned.file.name} was not written: {error.strerror}."
            raise Unfinished(fault, "fix that, and run it again") from None
