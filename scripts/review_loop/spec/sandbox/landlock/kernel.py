"""System calls that Python has no function for.

They go through ctypes because the supervisor starts without site-packages.
"""

import ctypes
import os
import struct
from typing import NamedTuple

# The number of each call on x86-64 and on ARM64, which lacks the older forms.
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "add_key": (248, 217), "bind": (49, 200), "capset": (126, 91), "chmod": (90, None), "chown": (92, None),
    "connect": (42, 203), "fchmod": (91, 52), "fchmodat": (268, 53), "fchown": (93, 55), "fchownat": (260, 54),
    "fcntl": (72, 25), "fgetxattr": (193, 10), "flistxattr": (196, 13), "fremovexattr": (199, 16),
    "fsetxattr": (190, 7), "fsopen": (430, 430), "fspick": (433, 433), "futimesat": (261, None), "getxattr": (191, 8),
    "io_uring_setup": (425, 425), "ioctl": (16, 29), "keyctl": (250, 219), "kill": (62, 129),
    "landlock_add_rule": (445, 445), "landlock_create_ruleset": (444, 444), "landlock_restrict_self": (446, 446),
    "lchown": (94, None), "lgetxattr": (192, 9), "link": (86, None), "linkat": (265, 37), "listxattr": (194, 11),
    "llistxattr": (195, 12), "lremovexattr": (198, 15), "lsetxattr": (189, 6), "mount_setattr": (442, 442),
    "mq_open": (240, 180), "mq_unlink": (241, 181), "msgctl": (71, 187), "msgget": (68, 186), "msgrcv": (70, 188),
    "msgsnd": (69, 189), "open": (2, None), "open_tree": (428, 428), "openat": (257, 56), "openat2": (437, 437),
    "pidfd_getfd": (438, 438), "pidfd_open": (434, 434), "pidfd_send_signal": (424, 424), "prctl": (157, 167),
    "prlimit64": (302, 261), "removexattr": (197, 14), "request_key": (249, 218), "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240), "seccomp": (317, 277), "semctl": (66, 191), "semget": (64, 190),
    "semop": (65, 193), "semtimedop": (220, 192), "sendmmsg": (307, 269), "sendmsg": (46, 211), "sendto": (44, 206),
    "setxattr": (188, 5), "shmat": (30, 196), "shmctl": (31, 195), "shmget": (29, 194), "socket": (41, 198),
    "socketpair": (53, 199), "tgkill": (234, 131), "tkill": (200, 130), "truncate": (76, 45), "unlink": (87, None),
    "unlinkat": (263, 35), "utime": (132, None), "utimensat": (280, 88), "utimes": (235, None),
}  # fmt: skip
_CAPABILITY_VERSION_3 = 0x20080522
_CREATE_RULESET_VERSION = 1
AT_FDCWD = -100

# The first version of Landlock that covers each of these.
VERSION_WITH_MOVES = 2
VERSION_WITH_TRUNCATION = 3
VERSION_WITH_SIGNALS = 6


class Machine(NamedTuple):
    audit_arch: int
    numbers: dict[str, int]


def _machine() -> Machine | None:
    known = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
    if os.uname().machine not in known or struct.calcsize("P") != 8:
        return None
    audit_arch, column = known[os.uname().machine]
    return Machine(audit_arch, {name: number for name, row in _NUMBERS.items() if (number := row[column]) is not None})


MACHINE = _machine()
_libc = ctypes.CDLL(None, use_errno=True)
_libc.syscall.restype = ctypes.c_long


def syscall(name: str, *arguments: "int | bytes | ctypes.Array[ctypes.c_char] | None") -> int:
    assert MACHINE is not None
    values = (ctypes.c_long(each) if isinstance(each, int) else each for each in (MACHINE.numbers[name], *arguments))
    result: int = _libc.syscall(*values)
    if result < 0:
        raise os_error(ctypes.get_errno())
    return result


def os_error(code: int) -> OSError:
    return OSError(code, os.strerror(code))


def landlock_version() -> int:
    """Return zero if Landlock is missing or disabled."""
    try:
        return syscall("landlock_create_ruleset", None, 0, _CREATE_RULESET_VERSION)
    except OSError:
        return 0


def drop_capabilities() -> None:
    """Affects the calling thread, and any that it starts."""
    syscall("capset", ctypes.create_string_buffer(struct.pack("=Ii", _CAPABILITY_VERSION_3, 0)), bytes(24))
