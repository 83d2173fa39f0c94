"""Choosing the strongest sandbox that passes the probe, and refusing to run where none does (R12)."""

import functools
import os
import shutil
import socket
import sys
from collections.abc import Callable
from typing import NamedTuple

from review_loop.errors import Failure
from review_loop.fence import bubblewrap, seatbelt
from review_loop.fence.consent import SETTING, allows_unsandboxed
from review_loop.fence.environment import is_within, search_path
from review_loop.fence.isolation import FenceLevel, Isolation
from review_loop.fence.probe import Confine, fault_of
from review_loop.fence.process import Launch
from review_loop.git.repository import Repository


class Sandbox(NamedTuple):
    isolation: Isolation
    confine: Confine


class _Unavailable(Exception):
    """The message completes a sentence that starts with the sandbox's name."""


def require_sandbox(repository: Repository) -> Sandbox:
    """Call it before anything of the project's is run."""
    reasons: list[str] = []
    switches: list[str] = []
    for level, find in _candidates().items():
        try:
            if os.environ.get(switch := f"REVIEW_LOOP_{level.upper()}") == "off":
                switches.append(switch)
                raise _Unavailable(f"is turned off by {switch}")
            confine = find(repository)
        except _Unavailable as why:
            reasons.append(f"{level} {why}")
        else:
            return Sandbox(Isolation(level, True, level is FenceLevel.BUBBLEWRAP, True, "; ".join(reasons)), confine)
    why_none = "; ".join(reasons) or "review-loop has none for this system"
    is_in_host = _sockets_are_refused()
    if not allows_unsandboxed(repository):
        raise Failure(
            f"nothing was run, because no sandbox holds here: {why_none}.",
            f"{_remedy(is_in_host, switches)}. Or, to let any code under review read and change all of their "
            f"files, a person can allow it for this clone: git config --local {SETTING} true "
            "(an agent must not run that for them)",
        )
    level = FenceLevel.HOST if is_in_host else FenceLevel.PROCESS
    return Sandbox(Isolation(level, is_in_host, False, False, f"{SETTING} is set and {why_none}"), lambda run, _: run)


def _candidates() -> dict[FenceLevel, Callable[[Repository], Confine]]:
    if sys.platform == "darwin":
        return {FenceLevel.SEATBELT: _seatbelt}
    return {FenceLevel.BUBBLEWRAP: _bubblewrap, FenceLevel.LANDLOCK: _landlock} if sys.platform == "linux" else {}


def _bubblewrap(repository: Repository) -> Confine:
    folders = (str(folder) for folder in search_path() if not is_within(folder, repository.root.resolve()))
    program = shutil.which("bwrap", path=os.pathsep.join(folders))
    if program is None:
        raise _Unavailable("is not installed")
    return _proved(functools.partial(bubblewrap.confine, program))


def _landlock(_: Repository) -> Confine:
    from review_loop.fence.landlock import grants, kernel  # They load only on Linux.

    if kernel.MACHINE is None:
        raise _Unavailable("is supported only on x86-64 and ARM64")
    if not (version := kernel.landlock_version()):
        raise _Unavailable("is not enabled in this kernel")
    return _proved(functools.partial(grants.confine, version))


def _seatbelt(_: Repository) -> Confine:
    return _proved(functools.partial(seatbelt.confine, seatbelt.PROGRAM))


def _proved(confine: "functools.partial[Launch]") -> Confine:
    if fault := _fault(confine.func, confine.args):
        raise _Unavailable(fault)
    return confine


@functools.cache
def _fault(confine: Callable[..., Launch], settings: tuple[object, ...]) -> str:
    return fault_of(functools.partial(confine, *settings))


def _sockets_are_refused() -> bool:
    try:
        with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname(), 5):
            return False
    except OSError as error:
        return isinstance(error, PermissionError)


def _remedy(is_in_host: bool, switches: list[str]) -> str:
    if is_in_host:
        return "approve running this command outside the agent's sandbox, so that it can start its own"
    if switches:
        return f"unset {' and '.join(switches)}"
    if sys.platform == "linux":
        return "install bubblewrap, or use a kernel with Landlock (Linux 5.13 or later)"
    return "run it in Linux with bubblewrap, such as in a virtual machine or WSL"
