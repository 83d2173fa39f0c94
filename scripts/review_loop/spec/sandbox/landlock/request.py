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
_AT_THIS_NUMBER = 1
_LONGEST_PATH = 4096
_NAMES = {number: name for name, number in kernel.MACHINE.numbers.items()} if kernel.MACHINE else {}


class SyscallRequest:
    """Another thread of the caller can change its memory at any time. So what is read from there may be acted on by
    the broker, but is never a reason to let the call itself go on, unless Landlock will still judge it.
    """

    def __init__(self, listener: int) -> None:
        """Waits for the next call."""
        received = ctypes.create_string_buffer(_NOTIFICATION.size)
        syscall("ioctl", listener, _RECEIVE, received)
        self._listener = listener
        self._id, self.thread, _, number, _, _, *arguments = _NOTIFICATION.unpack(received.raw)
        self.call = _NAMES[number]
        self.arguments: list[int] = arguments

    def integer(self, index: int) -> int:
        return ctypes.c_int(self.arguments[index]).value

    def memory(self, index: int, size: int) -> bytes:
        """Up to `size` bytes from where an argument points."""
        memory = os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)
        try:
            return os.pread(memory, size, self.arguments[index])
        except (OSError, OverflowError):
            raise os_error(errno.EFAULT) from None
        finally:
            os.close(memory)

    def path(self, index: int) -> str:
        path, end, _ = self.memory(index, _LONGEST_PATH).partition(b"\0")
        if not end:
            raise os_error(errno.ENAMETOOLONG)
        return os.fsdecode(path)

    def descriptor_path(self, descriptor: int) -> str:
        return f"/proc/{self.thread}/cwd" if descriptor == AT_FDCWD else f"/proc/{self.thread}/fd/{descriptor}"

    @contextlib.contextmanager
    def pinned(self, path: str, folder: int = AT_FDCWD, follow: bool = True) -> Iterator[str]:
        """A name for the file that the caller means, which stays that file whatever is renamed or linked meanwhile.

        An empty path means the descriptor `folder` itself. `os.readlink` of the name says where the file really is.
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
        """Put a copy of our descriptor into the caller, in place of `number` if that is given. Gives its number."""
        how = 0 if number is None else _AT_THIS_NUMBER
        details = struct.pack("=QIIII", self._id, how, descriptor, number or 0, os.O_CLOEXEC if close_on_exec else 0)
        return syscall("ioctl", self._listener, _ADD_DESCRIPTOR, details)

    def answer(self, result: int | None, error: int = 0) -> None:
        """With no result, the kernel goes on with the call."""
        response = struct.pack("=QqiI", self._id, result or 0, -error, _CONTINUE if result is None else 0)
        with contextlib.suppress(OSError):  # The caller has been killed.
            syscall("ioctl", self._listener, _SEND, response)
