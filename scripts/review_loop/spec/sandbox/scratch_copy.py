"""A scratch copy of a snapshot: what git would commit, in the form that the user's own tests see."""

import contextlib
import threading
import time
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git import lfs
from review_loop.core.git.objects import is_blob
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import EXECUTABLE, SUBMODULE, SYMLINK, Commit, Snapshot, Unreadable, WorkTree
from review_loop.spec.sandbox import safe_files
from review_loop.spec.sandbox.safe_files import FileContent
from review_loop.spec.sandbox.scratch_folder import scratch_folder

LARGEST_FILE = 1_000_000_000
GIT_LOCK = threading.RLock()  # A repository has one `cat-file`, which cannot serve two threads.


class ScratchCopy(contextlib.ExitStack):
    """Use it in a `with` block. Paths are from the top of the repository, with `/`."""

    def __init__(self, snapshot: Snapshot, without: Sequence[str] = ()) -> None:
        super().__init__()
        self.repository = snapshot.repository
        self.checkout = snapshot.repository.root.resolve()
        # Files that differ from what git would commit, as under an encryption filter. The copy has git's version.
        self.differing_on_disk: set[str] = set()
        self._originals: dict[str, FileContent | None] = {}
        with contextlib.ExitStack() as stack:
            self.private = stack.enter_context(scratch_folder(self.checkout))  # Sandboxed code cannot write here.
            self.writable = self.private / "in"  # Sandboxed code can write anywhere in here.
            self.root, self.home, self.tmp = self.writable / "repo", self.writable / "home", self.writable / "tmp"
            self.extras = self.writable / "extras"  # For helpers and reports that are no part of the project.
            for folder in (self.root, self.home, self.tmp, self.extras):
                folder.mkdir(parents=True)
            with GIT_LOCK:
                self._add_snapshot(snapshot, "", tuple(f"{folder}/" for folder in without))
            self.push(stack.pop_all())
        self._mtimes: dict[str, int] = {}

    def read(self, path: str) -> bytes | None:
        return self._read(f"repo/{path}")

    def write(self, path: str, content: str | bytes | None) -> None:
        """Replace or add a file, until `restore`. None removes it. A link is replaced, never followed."""
        safe_files.split_checked(path)
        if path not in self._originals:
            self._originals[path] = safe_files.read(self.writable, f"repo/{path}", LARGEST_FILE)
        before = self._originals[path]
        data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
        is_executable = before is not None and before.is_executable
        try:
            self._replace(path, None if data is None else FileContent(data, is_executable))
        except Failure:
            del self._originals[path]
            raise

    def restore(self, *paths: str) -> None:
        for path in paths or list(self._originals):
            if path in self._originals:
                self._replace(path, self._originals.pop(path))

    def add(self, path: str, file: FileContent | None, modified: float | None = None) -> None:
        """Make a file part of the copy, so that `restore` keeps it."""
        try:
            safe_files.put(self.writable, f"repo/{path}", file, modified)
        except (NotADirectoryError, IsADirectoryError):
            raise Failure(
                f"cannot write {path}: it is a folder, or lies behind a symbolic link or a file.", "use another path"
            ) from None

    def is_safe_path(self, path: str) -> bool:
        """Whether every step to this path is a real folder, or is not there yet."""
        parents = [self.root / parent for parent in PurePosixPath(path).parents]
        is_git = ".git" in path.lower().split("/")
        return not is_git and not any(parent.is_symlink() or parent.is_file() for parent in parents)

    def read_extra(self, name: str) -> bytes | None:
        return self._read(f"extras/{name}")

    def write_extra(self, name: str, content: bytes | None) -> Path:
        safe_files.put(self.writable, f"extras/{name}", None if content is None else FileContent(content))
        return self.extras / name

    def _read(self, path: str) -> bytes | None:
        file = safe_files.read(self.writable, path, LARGEST_FILE)
        return file.data if file and not file.is_link else None

    def _replace(self, path: str, file: FileContent | None) -> None:
        # Give each version its own mtime: Python reuses bytecode if the source has the same size and mtime in seconds.
        now = int(time.time())
        self._mtimes[path] = max(now, self._mtimes.get(path, now)) + 1
        self.add(path, file, self._mtimes[path])

    def _add_snapshot(self, snapshot: Snapshot, prefix: str, without: tuple[str, ...] = ()) -> None:
        """Copy the snapshot under `prefix`. Leave out the folders in `without`, each of which ends in `/`."""
        # Git may not be ignoring untracked secrets: a change can take `.env` out of .gitignore.
        secrets = set(filter(snapshot.is_secret, snapshot.entries)) if isinstance(snapshot, WorkTree) else set()
        for path, entry in snapshot.entries.items():
            if f"{path}/".startswith(without) or path in secrets:
                continue
            if entry.mode != SUBMODULE:
                file, differs_on_disk = _content(snapshot, path)
                if file or differs_on_disk:
                    self.add(prefix + path, file)
                if differs_on_disk:
                    self.differing_on_disk.add(prefix + path)
            elif inner := _submodule(snapshot, path, entry.oid):
                self._add_snapshot(inner, f"{prefix}{path}/")


def _content(snapshot: Snapshot, path: str) -> tuple[FileContent | None, bool]:
    """Return what git would commit, if that can be read, and whether the file on disk differs from it."""
    entry = snapshot.entries[path]
    on_disk = safe_files.read(snapshot.repository.root, path, LARGEST_FILE) if isinstance(snapshot, WorkTree) else None
    if on_disk and entry.oid and is_blob(on_disk.data, entry.oid):
        return on_disk, False
    try:
        data = snapshot.read(path, LARGEST_FILE)
    except Unreadable as error:
        if on_disk:
            return None, True
        raise Unfinished(f"cannot copy {path}: it is {error}.", "make it readable, or have git ignore it") from None
    if data is None:
        return None, False
    if on_disk and (lfs.pointer_hash(data) or on_disk.data.replace(b"\r\n", b"\n") == data.replace(b"\r\n", b"\n")):
        return on_disk, False
    return FileContent(data, entry.mode == EXECUTABLE, entry.mode == SYMLINK), on_disk is not None


def _submodule(snapshot: Snapshot, path: str, oid: str | None) -> Snapshot | None:
    folder = snapshot.repository.root.resolve() / path
    if folder.resolve() != folder or not (folder / ".git").exists():
        return None
    repository = Repository(folder)
    if isinstance(snapshot, Commit) and oid and repository.info(oid):
        return Commit(repository, oid)
    return WorkTree(repository, None)
