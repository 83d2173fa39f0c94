"""What an export works with.

The team's files: read as they are, and replaced whole.
"""

import codecs
import os
import stat
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.snapshot import SYMLINK, WorkTree
from review_loop.core.git.user_files import write_user_file
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.text import decode, refuse_nul


class ExportEntry(NamedTuple):
    """An active lesson, as other tools get it."""

    id: str
    line: str  # One Markdown bullet.
    globs: tuple[str, ...]


class TeamFile(NamedTuple):
    """A file that the team may write in too."""

    name: str  # As the tool looks for it.
    place: Path  # With links followed.
    text: str | None  # With its own line ends. None if there is no such file.
    has_bom: bool = False


class Drift(StrEnum):
    NONE = "current"
    MISSING = "missing"
    DIFFERS = "differs"
    LEFT_OVER = "left_over"


class PlannedFile(NamedTuple):
    file: TeamFile
    text: str | None  # None if there should be no such file.
    lessons: Sequence[str]

    @property
    def drift(self) -> Drift:
        if self.text == self.file.text:
            return Drift.NONE
        return Drift.MISSING if self.file.text is None else Drift.LEFT_OVER if self.text is None else Drift.DIFFERS


class TargetPlan(NamedTuple):
    """For one target. A lesson that none of its files has did not fit in `limit`."""

    files: Sequence[PlannedFile]
    limit: str
    warnings: Sequence[str] = ()

    @property
    def lessons(self) -> set[str]:
        return {identity for each in self.files for identity in each.lessons}


class ExportPlan(NamedTuple):
    source: str
    plans: Mapping[str, TargetPlan]
    active: Sequence[str]  # The most important first.
    inactive: Mapping[str, str]  # Why each is not, to follow its id in a sentence.
    unchecked: Mapping[str, str]  # The fix for each that a fuller clone may find active.
    warnings: Sequence[str]

    @property
    def drifted(self) -> list[PlannedFile]:
        """Once each, though two targets may be one file."""
        files = (each for plan in self.plans.values() for each in plan.files)
        return list({each.file.place: each for each in files if each.drift is not Drift.NONE}.values())


_LARGEST = 1_000_000


def read_file(tree: WorkTree, name: str) -> TeamFile:
    root = tree.repository.root
    place = Path(os.path.realpath(root / name))
    inside = place.relative_to(root).as_posix().lower() if place.is_relative_to(root) else None
    if inside is None or ".git" in inside.split("/"):
        raise Failure(f"{name} leads out of the repository's files, to {place}.", "put the file itself there")
    if inside in (LESSONS_FILE.lower(), CONFIG_FILE):
        raise Failure(f"{name} is a link to {place.name}, which an export never writes.", "remove the link")
    if name in tree.entries and tree.entries[name].mode == SYMLINK and not (root / name).is_symlink():
        fault = f"{name} is a symbolic link that git checked out as a plain file."
        raise Failure(fault, "set `git config core.symlinks true`, and check it out again")
    if not os.path.lexists(place):
        return TeamFile(name, place, None)
    if not place.is_file():
        raise Failure(f"{name} is a folder, or a link that leads to no file.", "put the file itself there")
    if place.stat().st_size > _LARGEST:
        raise Failure(f"{name} is too large: the limit is {_LARGEST / 1e6:g} MB.", "make it smaller")
    data = place.read_bytes()
    text = decode(data, name)
    refuse_nul(text, name)
    return TeamFile(name, place, text, data.startswith(codecs.BOM_UTF8))


def write_files(files: Sequence[PlannedFile]) -> None:
    for file in (each.file for each in files):
        # Replacing a file asks only for its folder's permission.
        if file.text is not None and not file.place.stat().st_mode & stat.S_IWUSR:
            raise Failure(f"{file.name} is read-only, so nothing was written.", "make it writable, or leave it out")
    for each in files:
        _replace(each)


def _replace(planned: PlannedFile) -> None:
    try:
        if planned.text is None:
            planned.file.place.unlink()
        else:
            write_user_file(planned.file.place, "\ufeff" * planned.file.has_bom + planned.text)
    except OSError as error:
        fault = f"{planned.file.name} was not written: {error.strerror}."
        raise Unfinished(fault, "mend that, and run it again") from None
