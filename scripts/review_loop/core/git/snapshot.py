"""The files of a repository at one moment: a commit, or the working tree. A change and a policy both rest on these."""

import codecs
import os
import re
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from review_loop.core.git import objects
from review_loop.core.git.conversion import FileConverter
from review_loop.core.git.objects import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, TooLarge, TreeEntry, Unreadable
from review_loop.core.git.repository import Repository
from review_loop.core.masking.files import is_secrets_file

__all__ = [
    "EXECUTABLE", "REGULAR", "SUBMODULE", "SYMLINK", "WORKTREE", "Commit", "Snapshot", "TooLarge", "TreeEntry",
    "Unreadable", "WorkTree", "differing_paths",
]  # fmt: skip

WORKTREE = "WORKTREE"
_MAX_SEARCHED_BYTES = 2_000_000
_ENVIRONMENT_FILE = r"(?i)(?:^|/)\.env(?:rc)?(?:[._~ -][^/]*)?$|\.env$"  # It may start with `#!`, for an editor.
_NEVER_A_RULE = r"(?i)(?:^|/)(?:\.|id_)[^/]*$|\.(?:pem|key)$"  # Even in a folder of rules, such as `.ci`.


class Snapshot(ABC):
    _grep_target: str  # The argument that makes `git grep` search this snapshot.

    def __init__(self, repository: Repository, commit: str | None) -> None:
        self.repository = repository
        self.commit = commit  # For the working tree, the commit checked out; None before the first one.

    @property
    @abstractmethod
    def entries(self) -> Mapping[str, TreeEntry]: ...

    def read(self, path: str, limit: int) -> bytes | None:
        """Return the file's bytes (a symlink's target, never what it points to), or None if there is no such file."""
        entry = self.entries.get(path)
        if entry is None or entry.mode == SUBMODULE:
            return None
        if entry.oid is None:
            return self._read_disk(path, limit)
        return _checked_content(next(self.repository.objects([entry.oid], limit)), limit)

    def start_of(self, path: str, size: int) -> bytes:
        """Return the first bytes of a file, however large it is, or none if it cannot be read."""
        entry = self.entries[path]
        if entry.oid:
            return self.repository.start_of(entry.oid, size)
        with suppress(Unreadable):
            return self._start_on_disk(path, size)
        return b""

    def oid_of(self, path: str) -> str | None:
        return self.entries[path].oid

    def read_many(self, paths: Sequence[str], limit: int) -> Iterator[bytes | None]:
        """Yield each file's bytes, or None for one that cannot be read. It is much quicker than one at a time."""
        oids = [self.entries[path].oid for path in paths]
        stored = self.repository.objects(filter(None, oids), limit)
        for path, oid in zip(paths, oids, strict=True):
            try:
                yield _checked_content(next(stored), limit) if oid else self._read_disk(path, limit)
            except Unreadable:
                yield None

    def files_mentioning(self, words: Iterable[str], suffixes: Iterable[str]) -> list[str]:
        """Return the files with one of these endings that hold one of these whole words."""
        patterns = [part for word in words for part in ("-e", word)]
        found = self.repository.attempt(
            "grep", "-lzwaF", "--no-textconv", "--no-color", *patterns, self._grep_target, "--",
            *(f"*{suffix}" for suffix in suffixes),
        )  # fmt: skip
        return [name.removeprefix(f"{self.commit}:") for name in found.records]

    def _read_disk(self, path: str, limit: int) -> bytes:
        """Read an entry that has no id."""
        raise NotImplementedError

    def _start_on_disk(self, path: str, size: int) -> bytes:
        return self._read_disk(path, _MAX_SEARCHED_BYTES)[:size]


class Commit(Snapshot):
    commit: str

    def __init__(self, repository: Repository, commit: str) -> None:
        super().__init__(repository, commit)
        self._grep_target = commit

    def read(self, path: str, limit: int) -> bytes | None:
        # One file needs no listing of the tree, unless `cat-file` cannot be told its name or does not find it.
        if "entries" not in self.__dict__ and path.isprintable():
            found = next(self.repository.objects([f"{self.commit}:{path}"], limit))
            if found and found.kind == "blob":
                return _checked_content(found, limit)
        return super().read(path, limit)

    def oid_of(self, path: str) -> str | None:
        found = self.repository.info(f"{self.commit}:{path}") if path.isprintable() else None
        return found.oid if found else super().oid_of(path)

    @cached_property
    def entries(self) -> Mapping[str, TreeEntry]:
        return _list_tree(self.repository, self.commit)


@lru_cache(maxsize=8)  # The protected branch's tip is often the merge base too.
def _list_tree(repository: Repository, commit: str) -> Mapping[str, TreeEntry]:
    entries = {}
    for record in repository.records("ls-tree", "-r", "-z", "--full-tree", commit):
        fields, _, path = record.partition("\t")
        mode, _, oid = fields.split()
        entries[path] = TreeEntry(mode, oid)
    return entries


class _WorkTreeListing(NamedTuple):
    working: dict[str, TreeEntry]
    staged: dict[str, TreeEntry]  # Without files that are only marked to be added.
    assumed: set[str]  # Git was told not to look at these on disk.


class WorkTree(Snapshot):
    """What `git add --all` would stage. Nothing is written to get it.

    An untracked secrets file such as `.env` is listed but cannot be read, unless it is a script or `is_rule` is true.
    Clean filters run only as the commit `protected` configures them, and not at all if `protected` is None.
    """

    def __init__(
        self,
        repository: Repository,
        commit: str | None,
        protected: str | None = None,
        is_rule: Callable[[str], bool] = lambda _: False,
    ) -> None:
        super().__init__(repository, commit)
        self._protected, self._is_rule, self._grep_target = protected, is_rule, "--untracked"

    def files_mentioning(self, words: Iterable[str], suffixes: Iterable[str]) -> list[str]:
        words, suffixes = list(words), tuple(suffixes)
        # `git grep` searches the disk, which for these files is not what would be committed.
        edited = (path for path, entry in self.entries.items() if entry.is_file and not entry.oid)
        converted = {path for path in edited if path.endswith(suffixes) and not self._is_as_on_disk(path)}
        converted.update(path for path in self._listing.assumed if path.endswith(suffixes) and path in self.entries)
        pattern, paths = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?!\w)"), sorted(converted)
        texts = ((data or b"").decode(errors="replace") for data in self.read_many(paths, _MAX_SEARCHED_BYTES))
        found = [path for path, text in zip(paths, texts, strict=True) if pattern.search(text)]
        return sorted(found + [path for path in super().files_mentioning(words, suffixes) if path not in converted])

    def differing_from(self, old: Mapping[str, TreeEntry]) -> set[str]:
        """Return the changed paths, less those that only look edited: saved again, converted, or held by LFS."""
        paths = differing_paths(old, self.entries)
        maybe_edited = (path for path in paths if path in old and self.entries.get(path) == (old[path].mode, None))
        stored = {path: oid for path in maybe_edited if (oid := old[path].oid) and old[path].mode != SUBMODULE}
        return (paths - self._conversion.unchanged(stored)) | self.edits_in_submodules.keys()

    @cached_property
    def edits_in_submodules(self) -> Mapping[str, tuple[str, ...]]:
        """For each submodule that has uncommitted work, and each untracked repository, the paths of that work."""
        paths = (path for path, entry in self.entries.items() if entry.mode == SUBMODULE)
        found = {path: self._edits_in(path) for path in paths if path not in self._listing.assumed}
        return {path: edits for path, edits in found.items() if edits}

    def read_secrets(self, path: str, limit: int) -> bytes:
        """Read a file that `read` refuses with objects.HoldsSecrets. The result must never be shown, sent or stored."""
        return self._conversion.on_disk(path, limit)

    def is_secret(self, path: str) -> bool:
        """Whether it is an untracked secrets file, such as `.env`."""
        if path in self._listing.staged or not is_secrets_file(path) or not self.entries[path].is_file:
            return False
        with suppress(Unreadable):
            return not is_script_or_rule(path, self._conversion.start_on_disk(path, 5), self._is_rule)
        return True

    def _edits_in(self, path: str) -> tuple[str, ...]:
        repository = self.repository.submodule(path)
        if repository is None:
            return ()
        head = repository.info("HEAD")
        pinned = self._trusted().get(path) if self._protected else None
        protected = pinned.oid if pinned and pinned.oid and repository.info(pinned.oid) else None
        inner = WorkTree(repository, head.oid if head else None, protected)
        # No commit of an untracked repository is known to anyone else. A linked worktree has a file for `.git`.
        is_new = path not in self._listing.staged and (repository.root / ".git").is_dir()
        old = _list_tree(repository, head.oid) if head and not is_new else {}
        edited, nested = inner.differing_from(old), inner.edits_in_submodules
        deeper = (f"{folder}/{name}" for folder, names in nested.items() for name in names)
        return tuple(sorted([*(edited - nested.keys()), *deeper]))

    @cached_property
    def entries(self) -> Mapping[str, TreeEntry]:
        return self._listing.working

    @cached_property
    def _listing(self) -> _WorkTreeListing:
        list_index = "ls-files", "-z", "--stage", "-v"
        list_edits = "diff-files", "--raw", "-z", "--no-renames", "--ignore-submodules=dirty"
        list_untracked = "ls-files", "-z", "--others", "--exclude-standard"
        index, edits, untracked = self.repository.records_of([list_index, list_edits, list_untracked])
        staged, assumed = {}, set()
        for record in index:
            fields, _, path = record.partition("\t")
            tag, mode, oid, _ = fields.split()
            staged[path] = TreeEntry(mode, oid)
            if tag in "hsS":  # Marked assume-unchanged or skip-worktree.
                assumed.add(path)
        working = dict(staged)
        for fields, path in zip(edits[::2], edits[1::2], strict=True):
            mode, status = fields.split()[1::3]
            if status == "D" or int(mode) == 0:
                working.pop(path, None)
            else:
                working[path] = TreeEntry(mode, None)
            if status == "A":
                del staged[path]
        for path in untracked:
            working[path.rstrip("/")] = TreeEntry(self._untracked_mode(path), None)
        return _WorkTreeListing(working, staged, assumed)

    def _untracked_mode(self, path: str) -> str:
        if path.endswith("/"):  # Git lists a repository inside this one as a folder.
            return SUBMODULE
        try:
            mode = os.lstat(f"{self.repository.root}/{path}").st_mode
        except OSError:
            return REGULAR
        if stat.S_ISLNK(mode):
            return SYMLINK
        tracks_modes = self.repository.config.get("core.filemode", "true") != "false"
        return EXECUTABLE if tracks_modes and mode & stat.S_IXUSR else REGULAR

    def _read_disk(self, path: str, limit: int) -> bytes:
        if self.is_secret(path):
            raise objects.HoldsSecrets("an untracked file that holds secrets")
        return self._conversion.read(path, limit)

    def _start_on_disk(self, path: str, size: int) -> bytes:
        if self._is_as_on_disk(path):
            return self._conversion.start_on_disk(path, size)
        return super()._start_on_disk(path, size)

    def _is_as_on_disk(self, path: str) -> bool:
        return not self.is_secret(path) and self._conversion.is_plain(path)

    def _trusted(self) -> Mapping[str, TreeEntry]:
        commit = self._protected or self.commit
        return _list_tree(self.repository, commit) if commit else {}

    @cached_property
    def _conversion(self) -> FileConverter:
        listing = self._listing
        return FileConverter(self.repository, listing.working, listing.staged, self._trusted, bool(self._protected))


def is_script_or_rule(path: str, start: bytes, is_rule: Callable[[str], bool]) -> bool:
    """Such a file is reviewed, even if it is named as a file of secrets. `start` is its first bytes."""
    if re.search(_ENVIRONMENT_FILE, path):
        return False
    is_script = start.removeprefix(codecs.BOM_UTF8).startswith(b"#!")
    return is_script or (is_rule(path) and not re.search(_NEVER_A_RULE, path))


def differing_paths(old: Mapping[str, TreeEntry], new: Mapping[str, TreeEntry]) -> set[str]:
    """Return the paths whose entries are not known to be equal."""
    return {path for path in old.keys() | new.keys() if old.get(path) != new.get(path) or not old[path].oid}


def _checked_content(found: objects.GitObject | None, limit: int) -> bytes:
    if found is None:
        raise Unreadable("not in this clone, and could not be fetched")
    objects.check_size(found.size, limit)
    return found.data or b""
