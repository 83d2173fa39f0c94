"""A lock between processes. It is on a folder itself, so read access is enough to take it, and no file is left."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from review_loop.core.errors import Unfinished

LOCK_TIMEOUT = 60  # Seconds.

_held: set[tuple[int, Path]] = set()  # By thread.

if sys.platform == "win32":
    import hashlib
    import msvcrt
    import tempfile

    def _open(folder: Path) -> int:
        """Windows cannot lock a folder, so an empty file stands for it."""
        name = hashlib.sha256(os.fsencode(os.path.normcase(folder.resolve()))).hexdigest()[:32]
        return os.open(Path(tempfile.gettempdir(), f"review-loop-{name}.lock"), os.O_RDWR | os.O_CREAT)

    def _try_lock(handle: int) -> None:
        msvcrt.locking(handle, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _open(folder: Path) -> int:
        return os.open(folder, os.O_RDONLY)

    def _try_lock(handle: int) -> None:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """A thread that holds the lock may take it again. The system releases it when the process ends, however it ends."""
    holder = threading.get_ident(), folder
    if holder in _held:
        yield
        return
    handle = _open(folder)
    try:
        _wait_for(handle, folder)
        _held.add(holder)
        yield
    finally:
        _held.discard(holder)
        os.close(handle)


def _wait_for(handle: int, folder: Path) -> None:
    deadline = time.monotonic() + LOCK_TIMEOUT
    while time.monotonic() < deadline:
        try:
            return _try_lock(handle)
        except (BlockingIOError, PermissionError):
            time.sleep(0.005)
    raise Unfinished(f"another review-loop command is still using {folder}.", "let it finish, and run this again")
