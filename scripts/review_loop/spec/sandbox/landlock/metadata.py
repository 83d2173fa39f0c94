"""Let a sandboxed process change a file's mode, owner, times or length only inside the scratch copy."""

import errno
import os
import struct
from typing import NamedTuple

from review_loop.spec.sandbox.landlock.kernel import AT_FDCWD, os_error, syscall
from review_loop.spec.sandbox.landlock.request import SyscallRequest

_AT_SYMLINK_NOFOLLOW, _AT_EMPTY_PATH = 0x100, 0x1000


class _CallLayout(NamedTuple):
    """What a call changes, and the index of each of its arguments."""

    changes: str
    value: int
    descriptor: int | None = None
    path: int | None = None
    flags: int | None = None


CALLS = {
    "chmod": _CallLayout("mode", 1, path=0),
    "fchmod": _CallLayout("mode", 1, descriptor=0),
    "fchmodat": _CallLayout("mode", 2, descriptor=0, path=1),
    "chown": _CallLayout("owner", 1, path=0),
    "lchown": _CallLayout("owner", 1, path=0),
    "fchown": _CallLayout("owner", 1, descriptor=0),
    "fchownat": _CallLayout("owner", 2, descriptor=0, path=1, flags=4),
    "utime": _CallLayout("times", 1, path=0),
    "utimes": _CallLayout("times", 1, path=0),
    "futimesat": _CallLayout("times", 2, descriptor=0, path=1),
    "utimensat": _CallLayout("times", 2, descriptor=0, path=1, flags=3),
    "truncate": _CallLayout("length", 1, path=0),
}


def change_metadata(writable: str, request: SyscallRequest) -> int:
    layout = CALLS[request.call]
    flags = 0 if layout.flags is None else request.integer(layout.flags)
    descriptor = AT_FDCWD if layout.descriptor is None else request.integer(layout.descriptor)
    path = ""
    if layout.path is not None and (request.arguments[layout.path] or descriptor == AT_FDCWD):
        path = request.path(layout.path)
        if not path and not flags & _AT_EMPTY_PATH:
            raise os_error(errno.ENOENT)
    follow = request.call != "lchown" and not flags & _AT_SYMLINK_NOFOLLOW
    with request.pinned(path, descriptor, follow) as file:
        if not os.readlink(file).startswith(f"{writable}/"):
            raise os_error(errno.EPERM)
        if layout.changes == "mode":
            os.chmod(file, request.integer(layout.value))
        elif layout.changes == "owner":
            os.chown(file, request.integer(layout.value), request.integer(layout.value + 1))
        elif layout.changes == "length":
            os.truncate(file, request.arguments[layout.value])
        else:
            syscall("utimensat", AT_FDCWD, os.fsencode(file), _times(request, layout.value), 0)
    return 0


def _times(request: SyscallRequest, index: int) -> bytes | None:
    """Convert the call's times to the form `utimensat` takes: seconds and nanoseconds of access, then modification."""
    if not request.arguments[index]:
        return None
    try:
        if request.call == "utime":
            accessed, changed = struct.unpack("=2q", request.read_memory(index, 16))
            return struct.pack("=4q", accessed, 0, changed, 0)
        accessed, accessed_part, changed, changed_part = struct.unpack("=4q", request.read_memory(index, 32))
        scale = 1 if request.call == "utimensat" else 1000
        return struct.pack("=4q", accessed, accessed_part * scale, changed, changed_part * scale)
    except struct.error:
        raise os_error(errno.EINVAL) from None
