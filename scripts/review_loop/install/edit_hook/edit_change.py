"""A Change of one edit. Both of its sides are the working tree, so earlier work is its context and not part of it."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property

from review_loop.core.change.change import Change
from review_loop.core.change.compare import compare
from review_loop.core.git.snapshot import REGULAR, WORKTREE, Commit, Snapshot, TreeEntry, WorkTree
from review_loop.core.lessons.evidence.sources import LARGEST_SOURCE

Contents = Mapping[str, bytes | None]  # By path. None stands for no such file.


class _EditedTree(Commit):
    """The working tree with some files replaced. It is a Commit only so that it can be the base of a Change."""

    def __init__(self, disk: WorkTree, files: Contents) -> None:
        super().__init__(disk.repository, WORKTREE)
        self._disk, self._files = disk, files

    @cached_property
    def entries(self) -> Mapping[str, TreeEntry]:
        entries = {**self._disk.entries, **dict.fromkeys(self._files, TreeEntry(REGULAR, None))}
        return {path: entry for path, entry in entries.items() if self._files.get(path, b"") is not None}

    def read(self, path: str, limit: int) -> bytes | None:
        return Snapshot.read(self, path, limit)

    def oid_of(self, path: str) -> str | None:
        return Snapshot.oid_of(self, path)

    def files_mentioning(self, words: Iterable[str], suffixes: Iterable[str]) -> list[str]:
        words, suffixes = list(words), tuple(suffixes)
        pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?!\w)".encode())
        edited = (path for path, data in self._files.items() if path.endswith(suffixes) and pattern.search(data or b""))
        return sorted({*self._disk.files_mentioning(words, suffixes)}.difference(self._files).union(edited))

    def _read_disk(self, path: str, limit: int) -> bytes:
        return (self._files[path] if path in self._files else self._disk.read(path, limit)) or b""


def edit_change(disk: WorkTree, before: Contents | None, after: Contents) -> Change:
    """With no `before`, the edit is not made yet, and starts from what is on disk."""
    if before is None:
        before = {path: read_on_disk(disk, path) for path in after}
    base, head = _EditedTree(disk, before), _EditedTree(disk, after)
    paths = sorted(path for path in after if before[path] is not None or after[path] is not None)
    return Change(compare(base, head, paths), base, head, WORKTREE, WORKTREE)


def read_on_disk(disk: WorkTree, path: str) -> bytes | None:
    """Unlike the working tree's own `read`, this takes an ignored file, and one behind a filter, as it is."""
    file = disk.repository.root / path
    with suppress(OSError):
        if file.is_symlink():
            return os.fsencode(file.readlink())
        if file.is_file():
            with file.open("rb") as stream:
                return stream.read(LARGEST_SOURCE)
    return None


def encode_text(text: str | None) -> bytes | None:
    """The hook escapes bytes that are not UTF-8 as surrogates. Any other surrogate is a model's slip."""
    return None if text is None else re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", text).encode(errors="surrogateescape")
