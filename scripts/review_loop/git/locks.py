"""Taking turns. The lock is on a folder itself, so a process that may only read it can take it, and no file is left."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from review_loop.errors import Unfinished

PATIENCE = 60  # Seconds.

_held: set[tuple[int, Path]] = set()  # By thread.


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """A thread may take it again. Windows has no such lock, but there an open file cannot be replaced or deleted."""
    holder = threading.get_ident(), folder
    if holder in _held or sys.platform == "win32":
        yield
        return
    handle = os.open(folder, os.O_RDONLY)
    try:
        _wait_for(handle, folder)
        _held.add(holder)
        yield
    finally:
        _held.discard(holder)
        os.close(handle)


def _wait_for(handle: int, folder: Path) -> None:
    import fcntl

    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        try:
            return fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.005)
    raise Unfinished(f"another review-loop command is still using {folder}.", "let it finish, and run this again")
