"""A temporary folder that stands in for the working tree, with none of the change in it."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path

from review_loop.git.entries import EXECUTABLE, SUBMODULE, SYMLINK, Entry
from review_loop.git.repository import Repository
from review_loop.globs import folders_of

_LARGEST_COPIED = 10_000_000


class ProtectedCopy:
    """The `files` of the protected branch, and links to `.git` and to what that branch ignores, such as `.venv`.

    `now` lists the working tree. An untracked folder that `commands` name is linked too, since it may ignore itself.
    """

    def __init__(self, repository: Repository, files: Mapping[str, Entry], now: Iterable[str], commands: str) -> None:
        self._repository = repository
        self.folder = Path(tempfile.mkdtemp(prefix="review-loop-filter-")).resolve()
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self._write({path: entry for path, entry in files.items() if entry.mode != SUBMODULE})
        for path in (".git", *self._ignored(now, commands)):
            if not os.path.lexists(self.folder / path):
                (self.folder / path).symlink_to(repository.root / path)

    def _write(self, files: Mapping[str, Entry]) -> None:
        paths = sorted(files, key=lambda path: files[path].mode == SYMLINK)  # So that no file is written through one.
        stored = self._repository.objects([str(files[path].oid) for path in paths], _LARGEST_COPIED)
        for path, found in zip(paths, stored, strict=True):
            if found is None or found.data is None or {"..", ".git"} & set(path.split("/")):
                continue
            file = self.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            if files[path].mode == SYMLINK:
                file.symlink_to(os.fsdecode(found.data))
            else:
                file.write_bytes(found.data)
                file.chmod(0o700 if files[path].mode == EXECUTABLE else 0o600)

    def _ignored(self, now: Iterable[str], commands: str) -> list[str]:
        taken = {name.rstrip("/") for path in now for name in (path, *folders_of(path))}
        untracked = [
            path
            for path in self._repository.records("ls-files", "-z", "--others", "--directory")
            if path.rstrip("/") not in taken and not path.endswith("__pycache__/") and self._has_parent(path)
        ]
        asked = b"".join(os.fsencode(f"./{path}") + b"\0" for path in untracked)
        there = "-C", str(self.folder), f"--work-tree={self.folder}"
        ignored = self._repository.attempt(*there, "check-ignore", "--no-index", "--stdin", "-z", stdin=asked)
        named = (path for path in untracked if path.endswith("/") and path in commands)
        return [*(path.removeprefix("./") for path in ignored.text.split("\0")[:-1]), *named]

    def _has_parent(self, path: str) -> bool:
        parent = (self.folder / path).parent
        return parent.is_dir() and parent.resolve() == parent
