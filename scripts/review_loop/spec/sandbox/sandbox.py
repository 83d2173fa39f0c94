"""Running commands in a scratch copy."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from review_loop.core.policy.run_limits import Limits
from review_loop.spec.sandbox.access import FIXED_PORT_NOTE, Service, access_rules, private_folders, require_running
from review_loop.spec.sandbox.backends import require_sandbox
from review_loop.spec.sandbox.process import RUNTIME, Launch, ProcessResult, SandboxedProcess
from review_loop.spec.sandbox.scratch_copy import ScratchCopy
from review_loop.spec.sandbox.variables import clean_environment, is_within, search_path


class Sandbox:
    """A command can read the system's folders, those on PATH, `readable` and the copy, and write only the copy.

    Every path is the same inside as outside. `readable` may be added to at any time. Where no sandbox holds and no
    person has allowed that, making a fence is a `Failure`.
    """

    def __init__(self, copy: ScratchCopy, readable: Iterable[Path] = (), services: Sequence[Service] = ()) -> None:
        self.copy = copy
        self.isolation, self._confine = require_sandbox(copy.repository)
        self.readable = [*readable, *(path for path in search_path() if not is_within(path, copy.checkout))]
        self._private = private_folders(copy.repository)
        self._services = services
        self._running: set[SandboxedProcess] = set()
        for service in services:
            require_running(service)
        if any(isinstance(service, int) for service in services):
            self.readable += RUNTIME

    @property
    def has_taken_a_fixed_port(self) -> bool:
        """Whether a command chose a port for its server that the same command in another copy could not have too."""
        return (self.copy.private / FIXED_PORT_NOTE).exists()

    def environment(self, names: Iterable[str] = ()) -> dict[str, str]:
        """Harmless variables and those named, with a scratch home and temporary folder."""
        return clean_environment(self.copy, names)

    def run(self, argv: Sequence[str], folder: Path, env: Mapping[str, str], limits: Limits) -> ProcessResult:
        """Run a command to its end, with no stdin. Nothing that it started is left."""
        with self._start(argv, folder, env, limits, pipes=False) as process:
            return process.wait()

    def start(self, argv: Sequence[str], folder: Path, env: Mapping[str, str], limits: Limits) -> SandboxedProcess:
        """Start a long-lived command with pipes. The limits cover its whole life and all its forks together."""
        return self._start(argv, folder, env, limits, pipes=True)

    def stop(self) -> None:
        """End whatever is running, from any thread."""
        for process in list(self._running):
            process.stop()

    def _start(
        self, argv: Sequence[str], folder: Path, env: Mapping[str, str], limits: Limits, pipes: bool
    ) -> SandboxedProcess:
        view = access_rules(self.copy.area, self.readable, self._private, self._services)
        process = SandboxedProcess(self._confine(Launch(argv, folder, env, limits), view), self.copy.private, pipes)
        self._running = {process, *(each for each in self._running if each.is_running)}
        return process
