"""Temporary folders. If the process that made one is killed, the next run removes it."""

import contextlib
import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from review_loop.core.errors import Failure

_PREFIX = "review-loop-fence-"
_LOCK = "lock"
_UNLOCKED_GRACE_SECONDS = 600


@contextlib.contextmanager
def scratch_folder(outside: Path | None = None) -> Iterator[Path]:
    parent = Path(tempfile.gettempdir()).resolve()
    if outside and parent.is_relative_to(outside.resolve()):
        raise Failure(f"the temporary folder {parent} is inside the repository.", "set TMPDIR to a folder outside it")
    _remove_abandoned(parent)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        # Mark the folder as in use with a lock: a process id means nothing from inside another sandbox.
        with _locked(folder):
            yield folder
    finally:
        _force_remove(folder)


def _force_remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        with contextlib.suppress(OSError):
            _make_writable(path)
        shutil.rmtree(path, ignore_errors=True)


def _make_writable(folder: Path) -> None:
    folder.chmod(stat.S_IRWXU)
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            _make_writable(Path(entry))
        elif sys.platform == "win32" and not entry.is_symlink():
            os.chmod(entry, stat.S_IWRITE)


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):  # It is in use, or another run removed it first.
            status = folder.lstat()
            if not stat.S_ISDIR(status.st_mode) or (sys.platform != "win32" and status.st_uid != os.getuid()):
                continue
            if (folder / _LOCK).exists():
                _raise_if_in_use(folder / _LOCK)
                _force_remove(folder)
            elif time.time() - status.st_mtime > _UNLOCKED_GRACE_SECONDS:
                _force_remove(folder)


if sys.platform == "win32":

    def _locked(folder: Path) -> IO[bytes]:
        return open(folder / _LOCK, "wb")

    def _raise_if_in_use(lock: Path) -> None:
        lock.unlink()  # Windows refuses while it is open.

else:
    import fcntl

    @contextlib.contextmanager
    def _locked(folder: Path) -> Iterator[IO[bytes]]:
        with open(folder / "unlocked", "wb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            os.rename(file.name, folder / _LOCK)
            yield file

    def _raise_if_in_use(lock: Path) -> None:
        with open(lock, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
