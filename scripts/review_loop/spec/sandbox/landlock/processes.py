"""Let a sandboxed process signal, or set the limits of, only processes that the same run started."""

import contextlib
import errno
import os

from review_loop.spec.sandbox.landlock.kernel import os_error
from review_loop.spec.sandbox.landlock.request import SyscallRequest

SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")


def check_target(request: SyscallRequest) -> None:
    """Refuse a target outside the run. The target is passed by value, so it cannot change after this check."""
    target = request.integer(0)
    if target == -1:  # Every process of the user's.
        raise os_error(errno.EPERM)
    # A group lies within one session, and the run has its own, so any member stands for the whole group.
    if target != 0 and not _is_ours(target if target > 0 else _member_of(-target)):
        raise os_error(errno.EPERM)


def status_of(process: int, field: str) -> int:
    try:
        with open(f"/proc/{process}/status", "rb") as file:
            return next(int(line.split()[1]) for line in file if line.startswith(f"{field}:".encode()))
    except (OSError, StopIteration):
        raise os_error(errno.ESRCH) from None


def _is_ours(process: int) -> bool:
    """The supervisor adopts orphans, so every process of the run is its descendant."""
    while process > 1:
        process = status_of(process, "PPid")
        if process == os.getpid():
            return True
    return False


def _member_of(group: int) -> int:
    for process in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError):
            if os.getpgid(process) == group:
                return process
    raise os_error(errno.ESRCH)
