"""Read and write files in a folder that untrusted code can also write to, without ever following a link."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure

_FLAGS = sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class FileContent(NamedTuple):
    data: bytes
    is_executable: bool = False
    is_link: bool = False  # Then `data` is its target.


def split_checked(path: str) -> list[str]:
    """Return the parts of a path, or raise `Failure` if it could lead outside the folder or into `.git`."""
    parts = path.split("/")
    odd_on_windows = sys.platform == "win32" and ("\\" in path or ":" in path)
    if odd_on_windows or "\0" in path or any(part.lower() in ("", ".", "..", ".git") for part in parts):
        raise Failure(f"{path!r} is not a path inside the repository.", "name it from the top, like tests/test_cart.py")
    return parts


def read(top: Path, path: str, limit: int) -> FileContent | None:
    """Return a link, or a regular file of at most `limit` bytes. None for anything else."""
    try:
        with _parent(top, path, create=False) as (folder, name):
            if stat.S_ISLNK(os.lstat(name, dir_fd=folder).st_mode):
                return FileContent(os.fsencode(os.readlink(name, dir_fd=folder)), is_link=True)
            with open(os.open(name, os.O_RDONLY | _FLAGS, dir_fd=folder), "rb") as file:
                status = os.fstat(file.fileno())
                if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
                    return None
                return FileContent(file.read(status.st_size), bool(status.st_mode & stat.S_IXUSR))
    except OSError:
        return None


def put(top: Path, path: str, file: FileContent | None, modified: float | None = None) -> None:
    """Replace whatever file or link is at `path`. None removes it."""
    with _parent(top, path, create=True) as (folder, name):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(name, dir_fd=folder)
        if file is None:
            return
        if file.is_link:
            os.symlink(os.fsdecode(file.data), name, dir_fd=folder)
            return
        mode = 0o755 if file.is_executable else 0o644
        with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _FLAGS, mode, dir_fd=folder), "wb") as opened:
            opened.write(file.data)
            opened.flush()
            if modified:
                os.utime(name if folder is None else opened.fileno(), (modified, modified))


@contextlib.contextmanager
def _parent(top: Path, path: str, create: bool) -> Iterator[tuple[int | None, str]]:
    *folders, name = split_checked(path)
    if sys.platform == "win32":
        parent = top.joinpath(*folders)
        if parent.resolve() != parent:
            raise NotADirectoryError(path)
        if create:
            parent.mkdir(parents=True, exist_ok=True)
        yield None, str(parent / name)
        return
    # By descriptor, because a running test could swap a folder for a link between a check and its use.
    current = os.open(top, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for folder in folders:
            if create:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(folder, dir_fd=current)
            current, above = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=current), current
            os.close(above)
        yield current, name
    finally:
        os.close(current)
