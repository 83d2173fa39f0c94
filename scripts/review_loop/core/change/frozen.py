"""Freezing a change as text, so that it can be stored and outlives a rebase or later edits on disk."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from msgspec import Struct

from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.change.compare import compare
from review_loop.core.change.limits import LARGEST_COMPARED
from review_loop.core.change.secrets import learn_secrets, learn_secrets_again
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import REGULAR, Commit, Snapshot, TreeEntry
from review_loop.core.masking import has_placeholder, mask, mask_lines, restore_secrets

LARGEST_FROZEN = 20_000_000  # Characters in the changed files.


class FrozenChange(Struct, frozen=True):
    """Apprentice sessions store it, so the field names are a stored format."""

    base: str  # The merge base. It is on the base branch, so it outlives a rebase.
    head: str | None
    base_name: str
    head_name: str
    files: dict[str, str | None]  # The new text of each, masked. None if it is deleted.
    others: tuple[str, ...]  # Changed files that are not text.
    before: dict[str, str]  # Old text to use in place of the base's, by path.


class PatchedCommit(Commit):
    """A commit, with some files replaced. Their secrets stay masked, except those that the commit also has."""

    def __init__(self, base: Commit, files: Mapping[str, str | None]) -> None:
        super().__init__(base.repository, base.commit)
        self._base, self._files = base, files

    def read(self, path: str, limit: int) -> bytes | None:
        return Snapshot.read(self, path, limit)  # A commit's own shortcut would ask git, which has the old text.

    @cached_property
    def entries(self) -> Mapping[str, TreeEntry]:
        old = self._base.entries
        edited = {path: TreeEntry(old[path].mode if path in old else REGULAR, None) for path in self._files}
        return {path: entry for path, entry in {**old, **edited}.items() if self._files.get(path, "") is not None}

    def _read_disk(self, path: str, limit: int) -> bytes:
        text = self._files[path] or ""
        if has_placeholder(text):  # Otherwise a masked line that the change left alone would look like an edit.
            text = restore_secrets(text, self._old_text(path))
        return text.encode()

    def _old_text(self, path: str) -> str:
        """Return the base's text of this file. A new file may be a rename, so it gets that of all deleted ones."""
        gone = [name for name, text in self._files.items() if text is None and name in self._base.entries]
        versions = self._base.read_many([path] if path in self._base.entries else gone, LARGEST_COMPARED)
        return "\n".join(data.decode("utf-8-sig", "backslashreplace") for data in versions if data)


def change_key(change: Change) -> str:
    """Hash the content only, so that committing or amending the same work is not a new change."""
    parts = [(file.names, file.old_text, file.new_text) for file in change.files]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def freeze(change: Change, limit: int = LARGEST_FROZEN) -> FrozenChange:
    texts = [file for file in change.files if file.form is FileForm.TEXT]
    if sum(len(file.new_text) for file in texts) > limit:
        raise Failure(f"the changed files hold over {limit:,} characters.", "choose a smaller change")
    files: dict[str, str | None] = dict.fromkeys(file.base_path for file in texts if file.base_path)
    learn_secrets(texts)
    files |= {file.path: mask(file.new_text) for file in texts if file.status is not FileStatus.DELETED}
    others = tuple(file.path for file in change.files if file.form is not FileForm.TEXT)
    return FrozenChange(change.base.commit, change.head.commit, change.base_name, change.head_name, files, others, {})


def thaw(repository: Repository, frozen: FrozenChange) -> Change:
    """Rebuild the change. Its lines are masked, so they may be shown."""
    commit = require_commit(repository, frozen.base)
    base, head = PatchedCommit(commit, frozen.before), PatchedCommit(commit, frozen.files)
    learn_secrets_again(commit, frozen.head, frozen.head_name, frozen.files)
    return Change(tuple(map(_masked, compare(base, head))), base, head, frozen.base_name, frozen.head_name)


def _masked(file: FileChange) -> FileChange:
    old, new = (mask_lines(lines, file.path) for lines in (file.old_lines, file.new_lines))
    return replace(file, old_lines=tuple(old), new_lines=tuple(new))


def require_commit(repository: Repository, commit: str) -> Commit:
    if repository.info(commit) is None:
        raise Unfinished(f"the commit {commit[:10]} is no longer in this clone.", "fetch it, or start again")
    return Commit(repository, commit)
