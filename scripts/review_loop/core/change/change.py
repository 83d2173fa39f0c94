"""The immutable description of a change: its files, and their hunks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import count
from typing import NamedTuple

from review_loop.core.change.limits import DiffSize
from review_loop.core.git.snapshot import Commit, Snapshot
from review_loop.core.languages.fp1.tokens import SourceFile

_BLOCK_DELIMITER = re.compile(r"\"\"\"|'''|/\*|\*/|`")  # Of a comment or string that can hold several lines.


class FileStatus(StrEnum):
    ADDED = "added"
    MODIFIED = "modified"
    DELETED = "deleted"
    RENAMED = "renamed"
    COPIED = "copied"  # Its lines all count as added; `old_path` is where they came from.


class FileForm(StrEnum):
    TEXT = "text"
    BINARY = "binary"
    SYMLINK = "symlink"  # Its one line is the link's target.
    SUBMODULE = "submodule"
    UNREAD = "unread"  # `FileChange.unread` says why.


class Omission(StrEnum):
    """The reasons for not reading a file that affect its level, or whether a review is complete."""

    LFS = "lfs"
    SECRETS = "secrets"
    UNDIFFED = "undiffed"  # Only for reviewers. The route reads it.
    PAST_THE_LIMIT = "past the limit"  # Of the whole change.


class Hunk(NamedTuple):
    """The lines `old` became the lines `new`, counted from 1. An empty range starts at the line after the gap."""

    old: range
    new: range


@dataclass(frozen=True)
class FileChange:
    path: str  # For a deleted file, the name it had.
    old_path: str | None  # Only for a rename or a copy.
    status: FileStatus
    form: FileForm
    old_mode: str | None
    new_mode: str | None
    old_lines: tuple[str, ...] = ()  # Whole files, without line ends.
    new_lines: tuple[str, ...] = ()
    hunks: tuple[Hunk, ...] = ()
    unread: str = ""  # Why its lines were not read. It completes "the file is ...".
    omission: Omission | None = None
    amount: DiffSize = DiffSize()  # noqa: RUF009  # Also of a patch that is too large to keep.
    edits_inside: tuple[str, ...] = ()  # The paths of a submodule's uncommitted work.

    @property
    def names(self) -> tuple[str, ...]:
        return (self.path, self.old_path) if self.old_path else (self.path,)

    @property
    def base_path(self) -> str | None:
        """The file that `old_lines` come from."""
        return None if self.status in (FileStatus.ADDED, FileStatus.COPIED) else self.old_path or self.path

    @cached_property
    def old_text(self) -> str:
        return "".join(f"{line}\n" for line in self.old_lines)

    @cached_property
    def new_text(self) -> str:
        return "".join(f"{line}\n" for line in self.new_lines)

    @cached_property
    def toggled_lines(self) -> tuple[tuple[int, int], ...]:
        """The old and new numbers of unchanged lines that the edits around them comment out or bring back."""
        if not self.old_lines or not any(_BLOCK_DELIMITER.search(line) for _, line in (*self.added(), *self.removed())):
            return ()
        old, new = SourceFile(self.path, self.old_text.encode()), SourceFile(self.path, self.new_text.encode())
        stops = [*(hunk.old.start for hunk in self.hunks[1:]), len(old.lines) + 1]
        return tuple(
            pair
            for hunk, stop in zip(self.hunks, stops, strict=True)
            for pair in zip(range(hunk.old.stop, stop), count(hunk.new.stop))
            if old.rows[pair[0] - 1] and (pair[0] in old.enclosed) != (pair[1] in new.enclosed)
        )

    @property
    def added_count(self) -> int:
        return sum(len(hunk.new) for hunk in self.hunks)

    def added(self) -> Iterator[tuple[int, str]]:
        return ((number, self.new_lines[number - 1]) for hunk in self.hunks for number in hunk.new)

    def removed(self) -> Iterator[tuple[int, str]]:
        return ((number, self.old_lines[number - 1]) for hunk in self.hunks for number in hunk.old)

    def new_span(self, start: int, end: int) -> tuple[int, int]:
        """Return where these old lines are in the new file. A deleted file keeps its old numbers."""
        if not self.new_lines:
            return start, end
        first = min(self._new_line(start, last=False), len(self.new_lines))
        return first, max(first, self._new_line(end, last=True))

    def _new_line(self, line: int, last: bool) -> int:
        shift = 0
        for hunk in self.hunks:
            if line < hunk.old.start:
                break
            if line in hunk.old:
                return hunk.new.stop - 1 if last else hunk.new.start
            shift = hunk.new.stop - hunk.old.stop
        return line + shift


@dataclass(frozen=True)
class Change:
    files: tuple[FileChange, ...]  # In path order.
    base: Commit  # The merge base.
    head: Snapshot
    base_name: str
    head_name: str

    @cached_property
    def all_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for file in self.files for name in file.names))

    @property
    def line_count(self) -> int:
        """Lines added and removed."""
        return sum(len(hunk.old) + len(hunk.new) for file in self.files for hunk in file.hunks)
