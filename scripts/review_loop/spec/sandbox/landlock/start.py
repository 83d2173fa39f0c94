"""Starting a command under Landlock and the seccomp filter."""

import os
import socket
import stat
import struct
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

from review_loop.spec.sandbox.landlock import kernel, seccomp
from review_loop.spec.sandbox.landlock.broker import start_broker
from review_loop.spec.sandbox.landlock.kernel import syscall

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 1 << 1, 1 << 2, 1 << 3
_REFER, _TRUNCATE = 1 << 13, 1 << 14
_RIGHTS_OF_VERSION_1 = (1 << 13) - 1
_RIGHTS_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS = {
    "list": _READ_DIR,
    "read": _EXECUTE | _READ_FILE | _READ_DIR,
    "device": _READ_FILE | _WRITE_FILE | _TRUNCATE,
    "write": _RIGHTS_OF_VERSION_1 | _REFER | _TRUNCATE,
}
_SCOPE_SIGNAL = 1 << 1
_RULE_PATH_BENEATH = 1
_PR_SET_NO_NEW_PRIVS = 38


def start(
    argv: Sequence[str], folder: str, environment: Mapping[str, str], settings: Mapping[str, Any]
) -> "subprocess.Popen[bytes]":
    """Must be called while this process has only one thread."""
    ruleset = _ruleset(settings["version"], settings["grants"])
    outer, inner = socket.socketpair()

    def enter() -> None:
        try:
            syscall("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)  # With this, root regains no capability by exec.
            kernel.drop_capabilities()
            syscall("landlock_restrict_self", ruleset, 0)
            socket.send_fds(inner, [b"."], [seccomp.install(settings["version"])])
        except OSError as error:
            os.write(2, f"cannot enter the sandbox: {error.strerror}\n".encode())
            os._exit(127)

    with outer:
        with inner:
            command = subprocess.Popen(argv, cwd=folder, env=environment, start_new_session=True, preexec_fn=enter)
        for listener in socket.recv_fds(outer, 1, 1)[1]:
            start_broker(listener, settings)
    os.close(ruleset)
    return command


def _ruleset(version: int, grants: Sequence[tuple[str, str]]) -> int:
    handled = _RIGHTS_OF_VERSION_1
    if version >= kernel.VERSION_WITH_MOVES:  # Before that, no file can be moved or linked into another folder.
        handled |= _REFER
    if version >= kernel.VERSION_WITH_TRUNCATION:
        handled |= _TRUNCATE
    attributes = struct.pack("=QQQ", handled, 0, _SCOPE_SIGNAL if version >= kernel.VERSION_WITH_SIGNALS else 0)
    ruleset = syscall("landlock_create_ruleset", attributes, len(attributes), 0)
    for path, kind in grants:
        try:
            opened = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except OSError:  # It has gone, or is out of this user's reach anyway.
            continue
        possible = handled if stat.S_ISDIR(os.fstat(opened).st_mode) else handled & _RIGHTS_OF_A_FILE
        if rights := _RIGHTS[kind] & possible:
            syscall("landlock_add_rule", ruleset, _RULE_PATH_BENEATH, struct.pack("=Qi", rights, opened), 0)
        os.close(opened)
    return ruleset
