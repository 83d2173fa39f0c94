"""One system call of a sandboxed process, which waits until it is answered."""

import contextlib
import ctypes
import errno
import os
import struct
from collections.abc import Iterator

from review_loop.spec.sandbox.landlock import kernel
from review_loop.spec.sandbox.landlock.kernel import AT_FDCWD, os_error, syscall

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTIFICATION = struct.Struct("=QIIiIQ6Q")
_CONTINUE = 1
_ADDFD_FLAG_SETFD = 1
_MAX_PATH_BYTES = 4096
_NAMES = {number: name for name, number in kernel.MACHINE.numbers.items()} if kernel.MACHINE else {}


class SyscallRequest:
    """Another thread of the caller can change its memory at any time. So the broker may act on data read from that
    memory, but must not let the kernel run the call on the strength of it, unless Landlock will still check the call.
    """

    def __init__(self, listener: int) -> None:
        """Block until the next call arrives."""
        received = ctypes.create_string_buffer(_NOTIFICATION.size)
        syscall("ioctl", listener, _RECEIVE, received)
        self._listener = listener
        self._id, self.thread, _, number, _, _, *arguments = _NOTIFICATION.unpack(received.raw)
        self.call = _NAMES[number]
        self.arguments: list[int] = arguments

    def integer(self, index: int) -> int:
        return ctypes.c_int(self.arguments[index]).value

    def read_memory(self, index: int, size: int) -> bytes:
        memory = os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)
        try:
            return os.pread(memory, size, self.arguments[index])
        except (OSError, OverflowError):
            raise os_error(errno.EFAULT) from None
        finally:
            os.close(memory)

    def path(self, index: int) -> str:
        path, end, _ = self.read_memory(index, _MAX_PATH_BYTES).partition(b"\0")
        if not end:
            raise os_error(errno.ENAMETOOLONG)
        return os.fsdecode(path)

    def descriptor_path(self, descriptor: int) -> str:
        return f"/proc/{self.thread}/cwd" if descriptor == AT_FDCWD else f"/proc/{self.thread}/fd/{descriptor}"

    @contextlib.contextmanager
    def pinned(self, path: str, folder: int = AT_FDCWD, follow: bool = True) -> Iterator[str]:
        """Open the file that the caller means, and yield a path to it that no later rename or link can redirect.

        An empty path means the descriptor `folder` itself. `os.readlink` of the yielded path gives the real location.
        """
        for own, theirs in (("/proc/self/", ""), ("/proc/thread-self/", ""), ("/dev/fd/", "fd/")):
            if path.startswith(own):
                path = f"/proc/{self.thread}/{theirs}{path.removeprefix(own)}"
        whole = os.path.join(self.descriptor_path(folder), path) if path else self.descriptor_path(folder)
        opened = os.open(whole, os.O_PATH if follow or not path else os.O_PATH | os.O_NOFOLLOW)
        try:
            yield f"/proc/self/fd/{opened}"
        finally:
            os.close(opened)

    def give(self, descriptor: int, close_on_exec: bool, number: int | None = None) -> int:
        """Copy our descriptor into the caller, as `number` if that is given. Return its number in the caller."""
        how = 0 if number is None else _ADDFD_FLAG_SETFD
        details = struct.pack("=QIIII", self._id, how, descriptor, number or 0, os.O_CLOEXEC if close_on_exec else 0)
        return syscall("ioctl", self._listener, _ADD_DESCRIPTOR, details)

    def answer(self, result: int | None, error: int = 0) -> None:
        """If `result` is None, the kernel runs the call itself."""
        response = struct.pack("=QqiI", self._id, result or 0, -error, _CONTINUE if result is None else 0)
        with contextlib.suppress(OSError):  # The caller has been killed.
            syscall("ioctl", self._listener, _SEND, response)
