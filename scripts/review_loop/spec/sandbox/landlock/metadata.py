"""Changing a file's mode, owner, times or length, only if it is in the scratch copy."""

import errno
import os
import struct
from typing import NamedTuple

from review_loop.spec.sandbox.landlock.kernel import AT_FDCWD, refusal, syscall
from review_loop.spec.sandbox.landlock.request import SyscallRequest

_AT_SYMLINK_NOFOLLOW, _AT_EMPTY_PATH = 0x100, 0x1000


class _CallLayout(NamedTuple):
    """What a call changes, and which of its arguments is which."""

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


def change(area: str, request: SyscallRequest) -> int:
    form = CALLS[request.call]
    flags = 0 if form.flags is None else request.integer(form.flags)
    descriptor = AT_FDCWD if form.descriptor is None else request.integer(form.descriptor)
    path = ""
    if form.path is not None and (request.arguments[form.path] or descriptor == AT_FDCWD):
        path = request.path(form.path)
        if not path and not flags & _AT_EMPTY_PATH:
            raise refusal(errno.ENOENT)
    follow = request.call != "lchown" and not flags & _AT_SYMLINK_NOFOLLOW
    with request.pinned(path, descriptor, follow) as file:
        if not os.readlink(file).startswith(f"{area}/"):
            raise refusal(errno.EPERM)
        if form.changes == "mode":
            os.chmod(file, request.integer(form.value))
        elif form.changes == "owner":
            os.chown(file, request.integer(form.value), request.integer(form.value + 1))
        elif form.changes == "length":
            os.truncate(file, request.arguments[form.value])
        else:
            syscall("utimensat", AT_FDCWD, os.fsencode(file), _times(request, form.value), 0)
    return 0


def _times(request: SyscallRequest, index: int) -> bytes | None:
    """As `utimensat` takes them: seconds and nanoseconds, of the last access and then of the last change."""
    if not request.arguments[index]:
        return None
    try:
        if request.call == "utime":
            accessed, changed = struct.unpack("=2q", request.memory(index, 16))
            return struct.pack("=4q", accessed, 0, changed, 0)
        accessed, accessed_part, changed, changed_part = struct.unpack("=4q", request.memory(index, 32))
        scale = 1 if request.call == "utimensat" else 1000
        return struct.pack("=4q", accessed, accessed_part * scale, changed, changed_part * scale)
    except struct.error:
        raise refusal(errno.EINVAL) from None
