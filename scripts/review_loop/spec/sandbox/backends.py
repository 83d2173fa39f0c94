"""Choose the strongest sandbox that passes the probe, and refuse to run if none does."""

import functools
import os
import socket
import sys
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from review_loop.core.errors import Failure
from review_loop.core.git.process import isolated_environment, start_git, wait_for_git
from review_loop.core.git.repository import Repository
from review_loop.spec.sandbox import bubblewrap, seatbelt
from review_loop.spec.sandbox.access import find_program
from review_loop.spec.sandbox.probe import Confine, probe_sandbox
from review_loop.spec.sandbox.process import Launch

UNSANDBOXED_SETTING = "review-loop.allowUnsandboxed"


class SandboxKind(StrEnum):
    BUBBLEWRAP = "bubblewrap"
    LANDLOCK = "landlock"
    SEATBELT = "seatbelt"
    HOST = "host"  # No sandbox of ours, but we are inside an agent's sandbox that refuses sockets.
    PROCESS = "process"  # No sandbox at all.


class SandboxSummary(Struct, frozen=True):
    level: SandboxKind
    summary: str


class _Claim(NamedTuple):
    holds: bool
    protection: str
    exposure: str


class Isolation(Struct, frozen=True):
    """Stored with a spec review. Every level has a scratch copy, limits, and an environment without secrets."""

    level: SandboxKind
    no_network: bool  # Except for the services that config names.
    processes_hidden: bool
    files_hidden: bool  # The home folder and the checkout cannot be read, and only the copy can be written.
    why: str = ""  # Why no stronger sandbox was used.

    @property
    def summary(self) -> str:
        claims = (
            _Claim(self.no_network, "no network", "the network"),
            _Claim(self.processes_hidden, "no sight of other processes", "other processes"),
            _Claim(self.files_hidden, "your files hidden", "your files"),
        )
        active = ["a scratch copy", "limits", "no secrets in the environment"]
        active += [claim.protection for claim in claims if claim.holds]
        exposed = [claim.exposure for claim in claims if not claim.holds]
        because = f", because {self.why}" if self.why else ""
        if not self.files_hidden:
            caveat = f" NO SANDBOX: tests could still reach {', '.join(exposed)}{because}."
        elif not self.processes_hidden:
            caveat = f" Tests could still see which files exist and which commands are running{because}."
        else:
            caveat = ""
        return f"{self.level}: {', '.join(active)}.{caveat}"

    def summarized(self) -> SandboxSummary:
        return SandboxSummary(self.level, self.summary)


class SandboxBackend(NamedTuple):
    isolation: Isolation
    confine: Confine


class _BackendUnavailable(Exception):
    """The message completes a sentence that starts with the sandbox's name."""


def require_sandbox(repository: Repository) -> SandboxBackend:
    """Return the back end to use, or raise `Failure`. Call it before any of the project's code is run."""
    reasons: list[str] = []
    switches: list[str] = []
    for level, find in _candidates().items():
        try:
            if os.environ.get(switch := f"REVIEW_LOOP_{level.upper()}") == "off":
                switches.append(switch)
                raise _BackendUnavailable(f"is turned off by {switch}")
            confine = find(repository)
        except _BackendUnavailable as why:
            reasons.append(f"{level} {why}")
        else:
            hides, skipped = level is SandboxKind.BUBBLEWRAP, "; ".join(reasons)
            isolation = Isolation(level, no_network=True, processes_hidden=hides, files_hidden=True, why=skipped)
            return SandboxBackend(isolation, confine)
    why_none = "; ".join(reasons) or "review-loop has none for this system"
    is_in_host = _sockets_are_refused()
    if not _allows_unsandboxed(repository):
        raise Failure(
            f"nothing was run, because no sandbox works here: {why_none}.",
            f"{_how_to_get_a_sandbox(is_in_host, switches)}. Or, to let any code under review read and change all "
            f"of their files, a person can allow it for this clone: git config --local {UNSANDBOXED_SETTING} true "
            "(an agent must not run that for them)",
        )
    level = SandboxKind.HOST if is_in_host else SandboxKind.PROCESS
    because = f"{UNSANDBOXED_SETTING} is set and {why_none}"
    isolation = Isolation(level, no_network=is_in_host, processes_hidden=False, files_hidden=False, why=because)
    return SandboxBackend(isolation, lambda launch, _: launch)


def _allows_unsandboxed(repository: Repository) -> bool:
    """Read the setting only from `.git/config`, which a change cannot supply. A change could supply an included
    file, a folder that git takes for a bare repository, or environment variables by way of a tool such as direnv.
    """
    arguments = ["--git-dir=.git", "config", "--local", "--no-includes", "--type=bool", "--get", UNSANDBOXED_SETTING]
    return wait_for_git(start_git(repository.root, arguments, isolated_environment())).text == "true"


def _candidates() -> dict[SandboxKind, Callable[[Repository], Confine]]:
    if sys.platform == "darwin":
        return {SandboxKind.SEATBELT: lambda _: _probed(seatbelt.confine, seatbelt.PROGRAM)}
    return {SandboxKind.BUBBLEWRAP: _bubblewrap, SandboxKind.LANDLOCK: _landlock} if sys.platform == "linux" else {}


def _bubblewrap(repository: Repository) -> Confine:
    program = find_program("bwrap", repository.root.resolve())
    if program is None:
        raise _BackendUnavailable("is not installed")
    return _probed(bubblewrap.confine, str(program))


def _landlock(_: Repository) -> Confine:
    # These modules load only on Linux.
    from review_loop.spec.sandbox.landlock import grants, kernel

    if kernel.MACHINE is None:
        raise _BackendUnavailable("is supported only on x86-64 and ARM64")
    if not (version := kernel.landlock_version()):
        raise _BackendUnavailable("is not enabled in this kernel")
    return _probed(grants.confine, version)


def _probed(confine: Callable[..., Launch], setting: str | int) -> Confine:
    if fault := _cached_probe(confine, setting):
        raise _BackendUnavailable(fault)
    return functools.partial(confine, setting)


@functools.cache
def _cached_probe(confine: Callable[..., Launch], setting: str | int) -> str:
    return probe_sandbox(functools.partial(confine, setting))


def _sockets_are_refused() -> bool:
    try:
        with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname(), 5):
            return False
    except OSError as error:
        return isinstance(error, PermissionError)


def _how_to_get_a_sandbox(is_in_host: bool, switches: list[str]) -> str:
    if is_in_host:
        return "approve running this command outside the agent's sandbox, so that it can start its own"
    if switches:
        return f"unset {' and '.join(switches)}"
    if sys.platform == "linux":
        return "install bubblewrap, or use a kernel with Landlock (Linux 5.13 or later)"
    return "run it in Linux with bubblewrap, such as in a virtual machine or WSL"
