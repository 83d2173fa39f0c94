"""The files of a repository at one moment: a commit, or what is on disk."""

import hashlib
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from review_loop.git.objects import Stored
from review_loop.git.repository import Repository

REGULAR = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
SUBMODULE = "160000"
WORKTREE = "WORKTREE"


class Entry(NamedTuple):
    mode: str
    oid: str | None  # None for a file on disk that may differ from what git has stored.

    @property
    def is_file(self) -> bool:
        return self.mode in (REGULAR, EXECUTABLE)


class Unreadable(Exception):
    """The file exists, but its content is not to be had. The message completes "the file is ..."."""


class TooLarge(Unreadable):
    pass


class Snapshot(ABC):
    def __init__(self, repository: Repository, commit: str | None) -> None:
        self.repository = repository
        self.commit = commit  # For the working tree, the commit checked out; None before the first one.

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        return self._list()

    def read(self, path: str, limit: int) -> bytes | None:
        """The file's bytes (a symlink's target, never what it points to), or None if there is no such file."""
        entry = self.entries.get(path)
        if entry is None or entry.mode == SUBMODULE:
            return None
        if entry.oid is None:
            return self._read_disk(path, limit)
        return _data(next(self.repository.objects([entry.oid], limit)), limit)

    def oid_of(self, path: str) -> str | None:
        return self.entries[path].oid

    def read_many(self, paths: Sequence[str], limit: int) -> Iterator[bytes | None]:
        """The bytes of each of these files, or None for one that cannot be read. Much quicker than one at a time."""
        oids = [self.entries[path].oid for path in paths]
        stored = self.repository.objects(filter(None, oids), limit)
        for path, oid in zip(paths, oids, strict=True):
            try:
                yield _data(next(stored), limit) if oid else self._read_disk(path, limit)
            except Unreadable:
                yield None

    def files_mentioning(self, words: Iterable[str], suffixes: Iterable[str]) -> list[str]:
        """Files with one of these endings that hold one of these whole words."""
        patterns = [part for word in words for part in ("-e", word)]
        found = self.repository.attempt(
            "grep", "-lzwaF", "--no-textconv", "--no-color", *patterns, self._grep_target(), "--",
            *(f"*{suffix}" for suffix in suffixes),
        )  # fmt: skip
        return [name.removeprefix(f"{self.commit}:") for name in found.text.split("\0")[:-1]]

    @abstractmethod
    def _list(self) -> Mapping[str, Entry]: ...

    @abstractmethod
    def _grep_target(self) -> str: ...

    def _read_disk(self, path: str, limit: int) -> bytes:
        file = self.repository.root / path
        try:
            status = file.lstat()
            if stat.S_ISLNK(status.st_mode):
                return os.fsencode(os.readlink(file))
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable("not a regular file")
            _check_size(status.st_size, limit)
            return file.read_bytes()
        except OSError as error:
            raise Unreadable(f"not readable ({error.strerror})") from None


class Commit(Snapshot):
    commit: str

    def __init__(self, repository: Repository, commit: str) -> None:
        super().__init__(repository, commit)

    def read(self, path: str, limit: int) -> bytes | None:
        # One file needs no listing of the tree, unless `cat-file` cannot be told its name or does not find it.
        if "entries" not in self.__dict__ and path.isprintable():
            found = next(self.repository.objects([f"{self.commit}:{path}"], limit))
            if found and found.kind == "blob":
                return _data(found, limit)
        return super().read(path, limit)

    def oid_of(self, path: str) -> str | None:
        found = self.repository.info(f"{self.commit}:{path}") if path.isprintable() else None
        return found.oid if found else super().oid_of(path)

    def _list(self) -> Mapping[str, Entry]:
        return _list_tree(self.repository, self.commit)

    def _grep_target(self) -> str:
        return self.commit


@lru_cache(maxsize=8)  # The protected branch's tip is often the merge base too.
def _list_tree(repository: Repository, commit: str) -> Mapping[str, Entry]:
    entries = {}
    for record in repository.records("ls-tree", "-r", "-z", "--full-tree", commit):
        about, _, path = record.partition("\t")
        mode, _, oid = about.split()
        entries[path] = Entry(mode, oid)
    return entries


class WorkTree(Snapshot):
    """Tracked files as they are on disk, and untracked ones that are not ignored. Nothing is written to get them."""

    def _list(self) -> Mapping[str, Entry]:
        staged, edits, untracked = self.repository.records_of(
            [
                ("ls-files", "-z", "--stage", "-v"),
                ("diff-files", "--raw", "-z", "--no-renames", "--ignore-submodules=dirty"),
                ("ls-files", "-z", "--others", "--exclude-standard"),
            ]
        )
        entries = self._index(staged)
        for about, path in zip(edits[::2], edits[1::2], strict=True):
            mode, status = about.split()[1::3]
            if status == "D" or int(mode) == 0:
                entries.pop(path, None)
            else:
                entries[path] = Entry(mode, None)
        for path in untracked:
            entries[path.rstrip("/")] = Entry(self._untracked_mode(path), None)
        return entries

    def _index(self, records: Iterable[str]) -> dict[str, Entry]:
        entries = {}
        for record in records:
            about, _, path = record.partition("\t")
            tag, mode, oid, _ = about.split()
            if tag != "h" or mode == SUBMODULE:
                entries[path] = Entry(mode, oid)
            elif os.path.lexists(self.repository.root / path):  # Git was told to assume that it is unchanged.
                entries[path] = Entry(mode, None)
        return entries

    def _untracked_mode(self, path: str) -> str:
        file = self.repository.root / path
        if path.endswith("/"):  # Git lists a repository inside this one as a folder.
            return SUBMODULE
        if file.is_symlink():
            return SYMLINK
        trusted = self.repository.config.get("core.filemode", "true") != "false"
        return EXECUTABLE if trusted and file.exists() and file.stat().st_mode & stat.S_IXUSR else REGULAR

    def _grep_target(self) -> str:
        return "--untracked"

    def same_as_stored(self, stored: Mapping[str, str]) -> set[str]:
        """Which of these files (path to blob id) only look edited: touched, converted at checkout, or held by LFS."""
        same, converted = set(), []
        for path, oid in stored.items():
            try:
                data = self._read_disk(path, _LARGEST_COMPARED)
                if _blob_id(data, oid) == oid or self._is_lfs_content(data, oid):
                    same.add(path)
                elif b"\r\n" in data and _blob_id(data.replace(b"\r\n", b"\n"), oid) == oid:
                    converted.append(path)
            except Unreadable:
                continue
        for start in range(0, len(converted), 50):  # Only git knows whether it would turn these line ends back.
            paths = converted[start : start + 50]
            oids = self.repository.run("hash-object", "--", *paths).split()
            same.update(path for path, oid in zip(paths, oids, strict=True) if oid == stored[path])
        return same

    def _is_lfs_content(self, data: bytes, oid: str) -> bool:
        info = self.repository.info(oid)
        if info is None or info.size > _LARGEST_LFS_POINTER:
            return False
        return f"\noid sha256:{hashlib.sha256(data).hexdigest()}\n".encode() in self.repository.content(oid)


_LARGEST_COMPARED = 100_000_000
_LARGEST_LFS_POINTER = 1024


def _blob_id(data: bytes, like: str) -> str:
    digest = hashlib.new("sha1" if len(like) == 40 else "sha256", b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def _data(found: Stored | None, limit: int) -> bytes:
    if found is None:
        raise Unreadable("not in this clone, and could not be fetched")
    _check_size(found.size, limit)
    return found.data or b""


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"too large ({size / 1e6:.1f} MB; the limit is {limit / 1e6:g} MB)")
