"""Keeping a run from filling the disk. It runs in the supervisor."""

import contextlib
import glob
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class _WrittenFile(NamedTuple):
    path: str
    size: int


class DiskLimit:
    """Stops a run once it has written more than the disk has left. Parallel runs still leave room, with no setting."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._began = time.time() - 1  # A file's times are coarser than the clock.
        self._free_at_start = shutil.disk_usage(folder).free

    def is_filling(self, processes: Iterable[int]) -> bool:
        try:
            free = shutil.disk_usage(self._folder).free
        except OSError:  # The copy has gone.
            return False
        if self._free_at_start - free <= free:  # Others write to the disk too, so this is only a first check.
            return False
        written = _deleted_open_bytes(processes) + sum(file.size for file in self._written())
        self._free_at_start = free + written
        return written > free

    def remove_largest_files(self) -> None:
        files = list(self._written())
        total = sum(file.size for file in files)
        for file in files:
            if file.size > total / 10:
                with contextlib.suppress(OSError):
                    os.unlink(file.path)

    def _written(self) -> Iterator[_WrittenFile]:
        for parent, _, names in os.walk(self._folder):
            for path in (os.path.join(parent, name) for name in names):
                with contextlib.suppress(OSError):
                    status = os.lstat(path)
                    if status.st_ctime >= self._began:
                        allocated = getattr(status, "st_blocks", status.st_size) * 512
                        yield _WrittenFile(path, min(status.st_size, allocated))


def _deleted_open_bytes(processes: Iterable[int]) -> int:
    sizes = {}  # Stays empty without /proc, which only Linux has.
    for path in (path for process in processes for path in glob.glob(f"/proc/{process}/fd/*")):
        with contextlib.suppress(OSError):
            status = os.stat(path)
            if not status.st_nlink:
                sizes[status.st_dev, status.st_ino] = status.st_size
    return sum(sizes.values())
