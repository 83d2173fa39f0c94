"""Running commands in a scratch copy, inside the sandbox that `backends` chooses."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from review_loop.core.policy.run_limits import Limits
from review_loop.spec.sandbox import access
from review_loop.spec.sandbox.backends import require_sandbox
from review_loop.spec.sandbox.process import HELPER_RUNTIME, Launch, ProcessResult, SandboxedProcess
from review_loop.spec.sandbox.scratch_copy import ScratchCopy

# An allowlist, so that no secret gets in by having a name that we do not know.
_HARMLESS_VARIABLES = (
    "LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME TZ USER LOGNAME USERNAME"
    " LD_LIBRARY_PATH JAVA_HOME SDKROOT DEVELOPER_DIR"
    " SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE"
)


class Sandbox:
    """A command can read the system's folders, those on PATH, `readable` and the copy, and write only the copy.

    Every path is the same inside as outside. `readable` may be added to at any time. The constructor raises `Failure`
    where no sandbox works, unless a person has allowed runs without one.
    """

    def __init__(self, copy: ScratchCopy, readable: Iterable[Path] = (), services: Sequence[int | str] = ()) -> None:
        self.copy = copy
        backend = require_sandbox(copy.repository)
        self.isolation, self._confine = backend.isolation, backend.confine
        self.readable = [*readable, *access.path_folders_outside(copy.checkout)]
        self._private = access.private_folders(copy.repository)
        self._services = services
        self._running: set[SandboxedProcess] = set()
        for service in services:
            access.require_running(service)
        if any(isinstance(service, int) for service in services):
            self.readable += HELPER_RUNTIME

    @property
    def has_bound_a_fixed_port(self) -> bool:
        """Whether a command bound a fixed port, on which parallel copies would collide."""
        return (self.copy.private / access.FIXED_PORT_MARKER).exists()

    def environment(self, names: Iterable[str] = ()) -> dict[str, str]:
        copy = self.copy
        folders = (
            copy.root / path.relative_to(copy.checkout) if path.is_relative_to(copy.checkout) else path
            for path in access.path_folders()
        )
        return {
            "PATH": os.pathsep.join(map(str, folders)),
            **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(copy.home)),
            **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(copy.tmp)),
            "CI": "true",  # Runners then neither watch for changes nor write missing snapshots.
            "TERM": "dumb",
            **{name: os.environ[name] for name in (*_HARMLESS_VARIABLES.split(), *names) if name in os.environ},
        }

    def run(self, argv: Sequence[str], folder: Path, env: Mapping[str, str], limits: Limits) -> ProcessResult:
        """Run a command to its end, with no stdin. No process that it started is left running."""
        with self._start(Launch(argv, folder, env, limits), pipes=False) as process:
            return process.wait()

    def start(self, argv: Sequence[str], folder: Path, env: Mapping[str, str], limits: Limits) -> SandboxedProcess:
        """Start a long-lived command with pipes. The limits cover its whole life and all its forks together."""
        return self._start(Launch(argv, folder, env, limits), pipes=True)

    def stop(self) -> None:
        for process in list(self._running):
            process.stop()

    def _start(self, launch: Launch, pipes: bool) -> SandboxedProcess:
        rules = access.access_rules(self.copy.writable, self.readable, self._private, self._services)
        process = SandboxedProcess(self._confine(launch, rules), self.copy.private, pipes)
        self._running = {process, *(other for other in self._running if other.is_running)}
        return process
