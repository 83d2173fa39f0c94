"""A scratch copy of a snapshot. The repository is only ever read."""

import contextlib
import threading
import time
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Self

from review_loop.errors import Failure
from review_loop.fence import confined
from review_loop.fence.confined import File
from review_loop.fence.contents import LARGEST_FILE, contents_of
from review_loop.fence.scratch import scratch_folder
from review_loop.git.snapshot import Snapshot

GIT_LOCK = threading.RLock()  # A repository has one `cat-file`, which cannot serve two threads.


class Copy:
    """Use it in a `with` block. Paths are from the top of the repository, with `/`."""

    def __init__(self, snapshot: Snapshot, without: Sequence[str] = ()) -> None:
        self.repository = snapshot.repository
        self.checkout = snapshot.repository.root.resolve()
        self.differing_on_disk: set[str] = set()  # The copy has these as git would commit them.
        self._originals: dict[str, File | None] = {}
        with contextlib.ExitStack() as stack:
            self.private = stack.enter_context(scratch_folder(self.checkout))  # Fenced code cannot write here,
            self.area = self.private / "in"  # and can write to all of this.
            self.root, self.home, self.tmp, self.notes = (self.area / name for name in ("repo", "home", "tmp", "notes"))
            for folder in (self.root, self.home, self.tmp, self.notes):
                folder.mkdir(parents=True)
            with GIT_LOCK:
                for content in contents_of(snapshot, tuple(f"{folder}/" for folder in without)):
                    self.add(content.path, content.file)
                    if content.differs_on_disk:
                        self.differing_on_disk.add(content.path)
            self._stack = stack.pop_all()
        self._stamps: dict[str, int] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    def read(self, path: str) -> bytes | None:
        """None if there is no regular file at `path`."""
        return self._read(f"repo/{path}")

    def write(self, path: str, content: str | bytes | None) -> None:
        """Replace or add a file, until `restore`. None removes it. A link is replaced, never followed."""
        confined.split(path)
        if path not in self._originals:
            self._originals[path] = confined.read(self.area, f"repo/{path}", LARGEST_FILE)
        before = self._originals[path]
        data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
        try:
            self._replace(path, None if data is None else File(data, before is not None and before.is_executable))
        except Failure:
            del self._originals[path]
            raise

    def restore(self, *paths: str) -> None:
        """Undo `write` for these paths, or for all."""
        for path in paths or list(self._originals):
            if path in self._originals:
                self._replace(path, self._originals.pop(path))

    def add(self, path: str, file: File | None, modified: float | None = None) -> None:
        """Make a file part of the copy for good."""
        try:
            confined.put(self.area, f"repo/{path}", file, modified)
        except (NotADirectoryError, IsADirectoryError):
            raise Failure(
                f"cannot write {path}: it is a folder, or lies behind a symbolic link or a file.", "use another path"
            ) from None

    def can_hold(self, path: str) -> bool:
        """Whether every step to this path is a real folder, or is not there yet."""
        parents = [self.root / parent for parent in PurePosixPath(path).parents]
        is_git = ".git" in path.lower().split("/")
        return not is_git and not any(parent.is_symlink() or parent.is_file() for parent in parents)

    def read_note(self, name: str) -> bytes | None:
        """A file in `notes`, the folder for helpers and reports that are no part of the project."""
        return self._read(f"notes/{name}")

    def write_note(self, name: str, content: bytes | None) -> Path:
        confined.put(self.area, f"notes/{name}", None if content is None else File(content))
        return self.notes / name

    def _read(self, path: str) -> bytes | None:
        file = confined.read(self.area, path, LARGEST_FILE)
        return file.data if file and not file.is_link else None

    def _replace(self, path: str, file: File | None) -> None:
        # Python trusts bytecode whose source has the same size and second, so no two versions may share a second.
        now = int(time.time())
        self._stamps[path] = max(now, self._stamps.get(path, now)) + 1
        self.add(path, file, self._stamps[path])
