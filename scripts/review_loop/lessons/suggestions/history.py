"""The commits of the protected branch, and what some of them did to the code."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from review_loop.core.git.log import subject_of
from review_loop.core.git.patches import CommitFilePatch, patch_reader
from review_loop.core.git.repository import Repository
from review_loop.lessons.suggestions.code import LARGEST_FILE, is_product, rows_of
from review_loop.router.history.commits import YEAR

MOST_COMMITS = 20_000
_MOST_COMPARED = 4000  # Commits.
_MOST_FILES = 5  # Of code, in one commit. A wider one is about no one place.
_MOST_LINES = 200  # More is a rewrite.
_HALF_LIFE = 8 * YEAR
_NAMES_ONLY = "**/test/**", "**/tests/**", "**/doc/**", "**/docs/**", "*_test.go", "*.json", "*.lock"
_CHANGELOG = re.compile(r"(?i)(?:^|/)(?:change(?:s|log)|history|news)(?:\.(?:md|rst|txt))?$")
_ONE_ENTRY = 10  # Lines.
_TRAILER = re.compile(r"(?im)^(?:[\w-]+-(?:by|id)|reviewers?|author|git-svn-id|pull-request(?:-sha)?):.*$")


class GitIdentity(NamedTuple):
    name: str
    email: str


class BranchCommit(NamedTuple):
    commit: str
    time: int
    author: GitIdentity
    committer: GitIdentity
    message: str

    @property
    def subject(self) -> str:
        return subject_of(self.message).removeprefix("- ")

    @property
    def words(self) -> str:
        """Without trailers, or the list of commits that a squash leaves."""
        text = self.message[:4000]
        text = text.partition("\n* ")[0] if text.count("\n* ") > 2 else text
        subject, _, body = _TRAILER.sub("", text).strip().partition("\n\n")
        return " ".join((f"{subject.rstrip('. ')}. {body}" if body else subject).split())


class EditedFile(NamedTuple):
    """What a commit did to one file. Lines are keyed by their skeletons, and any that only moved are left out."""

    patch: CommitFilePatch
    came: dict[bytes, str]
    went: dict[bytes, str]


class CommitEdits(NamedTuple):
    edits: list[EditedFile]
    notes: str  # What it added to the changelog.

    @property
    def came(self) -> list[bytes]:
        return [row for edit in self.edits for row in edit.came]

    @property
    def went(self) -> list[bytes]:
        return [row for edit in self.edits for row in edit.went]


class BranchHistory:
    def __init__(self, repository: Repository, tip: str) -> None:
        self._repository = repository
        records = repository.records(
            "-c", f"mailmap.blob={tip}:.mailmap", "log", "-z", "--no-merges", f"-{MOST_COMMITS}", "--encoding=UTF-8",
            "--format=%H%n%ct%n%aN%n%aE%n%cN%n%cE%n%B", tip, "--",
        )  # fmt: skip
        self.commits = [  # The newest first.
            BranchCommit(commit, int(time or 0), GitIdentity(*people[:2]), GitIdentity(*people[2:]), message)
            for commit, time, *people, message in (record.split("\n", 6) for record in records)
        ]
        self.by_id = {each.commit: each for each in self.commits}
        self.now = self.commits[0].time if self.commits else 0  # Not the clock, so that one commit has one answer.
        self.has_gaps = False
        self._deeds: dict[str, CommitEdits | None] = {}

    def relevance(self, past: BranchCommit) -> float:
        """About 1. What an old commit guarded against may be gone from the world."""
        return float(0.6 + 0.45 * 0.5 ** (max(0, self.now - past.time) / _HALF_LIFE))

    @cached_property
    def recent(self) -> dict[BranchCommit, CommitEdits]:
        return self.deeds(self.commits[:_MOST_COMPARED])

    def deeds(self, commits: Sequence[BranchCommit]) -> dict[BranchCommit, CommitEdits]:
        """Of those that edit a little of the product's code, the newest first."""
        wanted = dict.fromkeys(each.commit for each in commits)
        if unread := [commit for commit in wanted if commit not in self._deeds]:
            self._deeds |= self._read(unread)
        return {each: deed for each in self.commits if each.commit in wanted and (deed := self._deeds[each.commit])}

    def _read(self, commits: Sequence[str]) -> dict[str, CommitEdits | None]:
        found: dict[str, CommitEdits | None] = dict.fromkeys(commits)
        is_code = cache(is_product)
        with patch_reader(self._repository, _NAMES_ONLY, LARGEST_FILE) as reader:
            for patch in reader.read(commits):
                self.has_gaps |= not patch.is_whole
                files = [file for file in patch.files if is_code(file.path)]
                is_small = (
                    len(files) <= _MOST_FILES and sum(len(x.added) + len(x.removed) for x in files) <= _MOST_LINES
                )
                if is_small and (edits := list(_edits(files))):
                    found[patch.commit] = CommitEdits(edits, _notes(patch.files))
        return found

    def version(self, blob: str) -> bytes:
        """It is empty if this clone lacks it."""
        (stored,) = self._repository.objects([blob], LARGEST_FILE)
        return (stored and stored.data) or b""


def _notes(files: Sequence[CommitFilePatch]) -> str:
    lines = [line for file in files if _CHANGELOG.search(file.path) for line in file.added]
    words = b" ".join(lines).decode(errors="replace").split()
    return " ".join(words) if len(lines) <= _ONE_ENTRY else ""


def _edits(files: Sequence[CommitFilePatch]) -> Iterator[EditedFile]:
    sides = [(file, rows_of(file.added), rows_of(file.removed)) for file in files]
    moved = {row for _, added, _ in sides for row in added} & {row for _, _, removed in sides for row in removed}
    for file, added, removed in sides:
        came, went = ({row: line for row, line in side.items() if row not in moved} for side in (added, removed))
        if file.status in "MR" and b"".join(came) != b"".join(went):  # Joined, to see through a new wrapping.
            yield EditedFile(file, came, went)
