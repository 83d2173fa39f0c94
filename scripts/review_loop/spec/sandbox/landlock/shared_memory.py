"""Give the run a private /dev/shm. Python's multiprocessing keeps its locks there, and the real one is shared."""

import contextlib
import os
import re

from review_loop.spec.sandbox.landlock.request import SyscallRequest


class SharedMemory:
    """Redirects paths in /dev/shm. Any other path is left to the kernel, where Landlock checks it."""

    def __init__(self, folder: str) -> None:
        self._folder = folder  # Sandboxed code cannot reach it, so it holds no link.
        os.makedirs(folder, exist_ok=True)

    def open(self, request: SyscallRequest) -> int | None:
        at = 1 if request.call == "openat" else 0
        if (path := self._redirected_path(request, at)) is None:
            return None
        flags = request.integer(at + 1)
        opened = os.open(path, flags, 0o600)
        try:
            return request.give(opened, bool(flags & os.O_CLOEXEC))
        finally:
            os.close(opened)

    def link(self, request: SyscallRequest) -> int | None:
        old, new = (self._redirected_path(request, index) for index in ((1, 3) if request.call == "linkat" else (0, 1)))
        if old is None or new is None:
            return None
        os.link(old, new)
        return 0

    def unlink(self, request: SyscallRequest) -> int | None:
        if (path := self._redirected_path(request, 1 if request.call == "unlinkat" else 0)) is None:
            return None
        os.unlink(path)
        return 0

    def _redirected_path(self, request: SyscallRequest, index: int) -> str | None:
        with contextlib.suppress(OSError):
            if found := re.fullmatch(r"/dev/shm/(?!\.\.?$)([^/]+)", request.path(index)):
                return os.path.join(self._folder, found[1])
        return None
