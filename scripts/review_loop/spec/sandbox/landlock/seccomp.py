"""The seccomp filter: which system calls are refused, and which are passed to the broker."""

import ctypes
import errno
import os
import socket
import struct
from collections.abc import Iterator
from typing import NamedTuple

from review_loop.spec.sandbox.landlock import kernel, metadata, processes

_ALLOW, _NOTIFY, _ERRNO, _KILL = 0x7FFF0000, 0x7FC00000, 0x00050000, 0x80000000
_LOAD, _AND, _JUMP_IF_EQUAL, _JUMP_IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_NUMBER_AT, _ARCH_AT, _ARGUMENTS_AT = 0, 4, 16
_SET_MODE_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 1 << 3, 1 << 5
_ALL_BITS = 0xFFFFFFFF
# Newer calls, some of which change file attributes, fail with ENOSYS. Programs then fall back to older calls.
_MAX_SYSCALL_NUMBER = 451

_XATTR_CALLS = (
    "setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr"
    " removexattr lremovexattr fremovexattr"
)
# These fail with ENOSYS. io_uring bypasses seccomp, and Landlock does not see a detached mount.
# The rest reach the user's keys, queues and shared memory without opening a file.
_DISABLED_CALLS = (
    "io_uring_setup open_tree fsopen fspick mount_setattr add_key request_key keyctl mq_open mq_unlink"
    " shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl"
)
# These change a file that is open only for reading: SETFLAGS, FSSETXATTR, SETVERSION (twice), ENABLE_VERITY and
# SET_ENCRYPTION_POLICY, each with the prefix FS_IOC_.
_FILE_IOCTLS = (0x40086602, 0x401C5820, 0x40087602, 0x40086604, 0x40806685, 0x800C6613)
_F_SETOWN, _F_SETOWN_EX, _FIOSETOWN, _SIOCSPGRP = 8, 15, 0x8901, 0x8902
_FLAGS_OF_OPEN = {"open": 1, "openat": 2}
_FLAGS_OF_SEND = {"sendto": 3, "sendmsg": 2, "sendmmsg": 3}
_SOCKET_TYPE_MASK = 0xF


class _FilterRule(NamedTuple):
    """The first rule that matches decides. With a mask, it matches if those bits of the argument equal the value."""

    call: str
    action: int
    argument: int = 0
    mask: int = 0
    value: int = 0


def install(version: int) -> int:
    """Filter this process and all that it starts. Return the descriptor that the broker listens on."""
    code = b"".join(_program(version))
    instructions = ctypes.create_string_buffer(code)
    program = struct.pack("HP", len(code) // 8, ctypes.addressof(instructions))
    # WAIT_KILLABLE came with the same kernel as Landlock version 2. It stops signals from interrupting a brokered call.
    flags = _NEW_LISTENER | _WAIT_KILLABLE if version >= 2 else _NEW_LISTENER
    return kernel.syscall("seccomp", _SET_MODE_FILTER, flags, program)


def _rules(version: int) -> Iterator[_FilterRule]:
    denied, missing = _ERRNO | errno.EACCES, _ERRNO | errno.ENOSYS
    yield from (_FilterRule(call, missing) for call in _DISABLED_CALLS.split())
    yield from (_FilterRule(call, _ERRNO | errno.EOPNOTSUPP) for call in _XATTR_CALLS.split())
    yield from (_FilterRule("ioctl", _ERRNO | errno.ENOTTY, 1, _ALL_BITS, request) for request in _FILE_IOCTLS)
    # With its own listener, the command could answer its own calls after the supervisor has gone.
    yield _FilterRule("seccomp", denied, 1, _NEW_LISTENER, _NEW_LISTENER)

    # A datagram, and TCP Fast Open, reach an address without `connect`.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        yield _FilterRule("socketpair", denied, 1, _SOCKET_TYPE_MASK, kind)
    for call, flags in _FLAGS_OF_SEND.items():
        yield _FilterRule(call, _ERRNO | errno.EOPNOTSUPP, flags, socket.MSG_FASTOPEN, socket.MSG_FASTOPEN)

    for call, flags in _FLAGS_OF_OPEN.items():
        # Access mode 3 opens a file for neither reading nor writing, which Landlock does not check.
        yield _FilterRule(call, denied, flags, os.O_ACCMODE, os.O_ACCMODE)
        if version < kernel.VERSION_WITH_TRUNCATION:
            yield _FilterRule(call, denied, flags, os.O_ACCMODE | os.O_TRUNC, os.O_RDONLY | os.O_TRUNC)
        yield _FilterRule(call, _NOTIFY, flags, os.O_ACCMODE, os.O_RDWR)  # It may be for shared memory.
    yield _FilterRule("openat2", missing)  # Its flags are in memory, where a filter cannot read them.

    yield _FilterRule("prlimit64", _ALLOW, 0, _ALL_BITS, 0)
    yield _FilterRule("prlimit64", _NOTIFY)
    if version < kernel.VERSION_WITH_SIGNALS:
        yield from (_FilterRule(call, _NOTIFY) for call in processes.SIGNALS)
        yield _FilterRule("pidfd_send_signal", missing)
        # The owner of a descriptor is sent a signal when it is ready.
        yield from (_FilterRule("fcntl", denied, 1, _ALL_BITS, command) for command in (_F_SETOWN, _F_SETOWN_EX))
        yield from (_FilterRule("ioctl", denied, 1, _ALL_BITS, request) for request in (_FIOSETOWN, _SIOCSPGRP))

    for call in ("socket", "bind", "connect", "link", "linkat", "unlink", "unlinkat", *metadata.CALLS):
        yield _FilterRule(call, _NOTIFY)


def _program(version: int) -> Iterator[bytes]:
    assert kernel.MACHINE is not None
    yield _instruction(_LOAD, _ARCH_AT)
    yield _instruction(_JUMP_IF_EQUAL, kernel.MACHINE.audit_arch, if_true=1)
    yield _instruction(_RETURN, _KILL)  # A 32-bit program numbers its calls differently.
    yield _instruction(_LOAD, _NUMBER_AT)
    yield _instruction(_JUMP_IF_ABOVE, _MAX_SYSCALL_NUMBER, if_false=1)
    yield _instruction(_RETURN, _ERRNO | errno.ENOSYS)
    for rule in _rules(version):
        if rule.call not in kernel.MACHINE.numbers:
            continue
        body = [_instruction(_RETURN, rule.action)]
        if rule.mask:
            body = [
                _instruction(_LOAD, _ARGUMENTS_AT + 8 * rule.argument),  # Its low half, which is all of an `int`.
                _instruction(_AND, rule.mask),
                _instruction(_JUMP_IF_EQUAL, rule.value, if_false=1),
                *body,
                _instruction(_LOAD, _NUMBER_AT),
            ]
        yield _instruction(_JUMP_IF_EQUAL, kernel.MACHINE.numbers[rule.call], if_false=len(body))
        yield from body
    yield _instruction(_RETURN, _ALLOW)


def _instruction(operation: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    """Encode one BPF instruction. `if_true` and `if_false` are numbers of instructions to skip."""
    return struct.pack("=HBBI", operation, if_true, if_false, value)
