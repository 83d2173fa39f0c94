"""The commits of the protected branch, and what the small ones did to the product's code."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from review_loop.core.git.log import LogEntry, log
from review_loop.core.git.patches import CommitFilePatch, patch_reader
from review_loop.core.git.repository import Repository
from review_loop.core.languages.roles import TEST_FILE_GLOBS, is_product_code
from review_loop.lessons.editing.workspace import one_line
from review_loop.lessons.suggestions.code import MAX_CODE_BYTES, rows_of
from review_loop.router.history.commits import YEAR

MAX_COMMITS = 20_000
_MAX_DIFFED_COMMITS = 4000
_MAX_CODE_FILES = 5  # In one commit. A wider commit is not about one place.
_MAX_DIFF_LINES = 200  # More is a rewrite.
_MAX_CHANGELOG_LINES = 10  # More is a release, not one entry.
_HALF_LIFE = 8 * YEAR
_NOT_DIFFED = (*TEST_FILE_GLOBS, "**/doc/**", "**/docs/**", "*.json", "*.lock")
_CHANGELOG = re.compile(r"(?i)(?:^|/)(?:change(?:s|log)|history|news)(?:\.(?:md|rst|txt))?$")
_TICKET = re.compile(r"#\d{2,}\b|\b(?!UTF|SHA|ISO|RFC|PEP)[A-Z]{2,}-\d{2,}(?:-\d+)?\b")


class EditedFile(NamedTuple):
    """What a commit did to one file. Lines are keyed by row (see `code.py`), and moved lines are left out."""

    patch: CommitFilePatch
    added: dict[bytes, str]
    removed: dict[bytes, str]


class CommitEdits(NamedTuple):
    files: list[EditedFile]
    changelog: str  # The text that the commit added to the changelog.

    @property
    def added(self) -> list[bytes]:
        return [row for file in self.files for row in file.added]

    @property
    def removed(self) -> list[bytes]:
        return [row for file in self.files for row in file.removed]


class BranchHistory:
    def __init__(self, repository: Repository, tip: str) -> None:
        self._repository = repository
        self.commits = log(repository, "--no-merges", f"-{MAX_COMMITS}", tip, mailmap_from=tip)  # The newest first.
        self.by_id = {entry.commit: entry for entry in self.commits}
        self.now = self.commits[0].time if self.commits else 0  # Not the clock, so that results are repeatable.
        self.has_gaps = False  # Whether the clone lacked content that a diff needed.
        self._edits: dict[str, CommitEdits | None] = {}

    def recency(self, entry: LogEntry) -> float:
        """A factor near 1 that falls with age, since what an old commit guarded against may no longer exist."""
        return float(0.6 + 0.45 * 0.5 ** (max(0, self.now - entry.time) / _HALF_LIFE))

    @cached_property
    def recent_edits(self) -> dict[LogEntry, CommitEdits]:
        return self.edits_of(self.commits[:_MAX_DIFFED_COMMITS])

    def edits_of(self, entries: Sequence[LogEntry]) -> dict[LogEntry, CommitEdits]:
        """The edits of those commits that change a little of the product's code, the newest first."""
        wanted = dict.fromkeys(entry.commit for entry in entries)
        if unread := [commit for commit in wanted if commit not in self._edits]:
            self._edits |= self._read(unread)
        return {each: edits for each in self.commits if each.commit in wanted and (edits := self._edits[each.commit])}

    def _read(self, commits: Sequence[str]) -> dict[str, CommitEdits | None]:
        found: dict[str, CommitEdits | None] = dict.fromkeys(commits)
        is_code = cache(is_product_code)
        with patch_reader(self._repository, _NOT_DIFFED, MAX_CODE_BYTES) as reader:
            for patch in reader.read(commits):
                self.has_gaps |= not patch.is_whole
                files = [file for file in patch.files if is_code(file.path)]
                lines = sum(len(file.added) + len(file.removed) for file in files)
                is_small = len(files) <= _MAX_CODE_FILES and lines <= _MAX_DIFF_LINES
                if is_small and (edited := list(_edited_files(files))):
                    found[patch.commit] = CommitEdits(edited, _changelog_entry(patch.files))
        return found

    def read_blob(self, blob: str) -> bytes:
        (stored,) = self._repository.objects([blob], MAX_CODE_BYTES)
        return (stored and stored.data) or b""


def tickets_of(entry: LogEntry) -> set[str]:
    return set(_TICKET.findall(entry.message[:4000]))


def _changelog_entry(files: Sequence[CommitFilePatch]) -> str:
    lines = [line for file in files if _CHANGELOG.search(file.path) for line in file.added]
    return one_line(b" ".join(lines).decode(errors="replace")) if len(lines) <= _MAX_CHANGELOG_LINES else ""


def _edited_files(patches: Sequence[CommitFilePatch]) -> Iterator[EditedFile]:
    files = [EditedFile(patch, rows_of(patch.added), rows_of(patch.removed)) for patch in patches]
    moved = {row for file in files for row in file.added} & {row for file in files for row in file.removed}
    for file in files:
        added, removed = ({row: side[row] for row in side if row not in moved} for side in (file.added, file.removed))
        if file.patch.status in "MR" and b"".join(added) != b"".join(removed):  # Joined, to ignore rewrapping.
            yield EditedFile(file.patch, added, removed)
