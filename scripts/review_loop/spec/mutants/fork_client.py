"""Talking to the pytest process in the sandbox. `pytest_plugin.server` is the other end."""

import contextlib
import json
import threading
from pathlib import Path
from typing import Any

from msgspec import Struct, convert

from review_loop.spec.mutants.baseline import ProbeCoverage
from review_loop.spec.mutants.job import MutationJob
from review_loop.spec.runners.workspace import SuiteWorkspace
from review_loop.spec.sandbox.process import EndReason, SandboxedProcess

_PLUGIN = "review_loop_forks"  # The name under which pytest imports `pytest_plugin`.
_LONGEST_ANSWER = 200_000_000
_GRACE_SECONDS = 10


class ForkAnswer(Struct):
    state: str  # ready, passed, failed, timeout, or unsure when a fork cannot stand in for a new process.
    ran: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    seconds: dict[str, float] = {}
    reach: dict[str, ProbeCoverage] = {}


class ForkClient:
    """The process is started on first use, and again if a limit ends it."""

    def __init__(self, workspace: SuiteWorkspace, job: MutationJob) -> None:
        self._workspace, self._job = workspace, job
        self._stack = contextlib.ExitStack()
        self._process: SandboxedProcess | None = None
        self._is_usable = False
        self._has_collected: bool | None = None
        self._files = [job.package.relative_path(path) for path in job.checks]
        for file in (Path(__file__).parent / "pytest_plugin").glob("*.py"):
            workspace.copy.write_extra(f"python/{_PLUGIN}/{file.name}", file.read_bytes())

    def close(self) -> None:
        self._stack.close()
        self._process = None

    def can_fork(self, fork: str, **probing: Any) -> bool:
        """Get ready for a `fresh` or `collected` fork. Call it before each request, while the copy has no mutant."""
        if self._process is None:
            # Rewriting assertions is most of what collecting costs, and only improves messages that nobody reads.
            options = ["-p", f"{_PLUGIN}.server", "--assert=plain", f"--rootdir={self._workspace.folder}"]
            process = self._workspace.start([*options, *(f"./{file}" for file in self._files)])
            self._process, self._has_collected = self._stack.enter_context(process), None
            paths = [str(self._workspace.copy.root / path) for path in self._job.paths]
            self._is_usable = self.ask(paths=paths).state == "ready"
        if self._is_usable and fork == "collected" and self._has_collected is None:
            self._has_collected = self.ask(fork="collect", **probing).state == "ready"
        return self._is_usable and self._process is not None and (fork == "fresh" or bool(self._has_collected))

    def unload_probes(self) -> None:
        """Call it once the probes are out of the copy's files."""
        if self._process and self._has_collected:
            self._has_collected = self.ask(fork="unload_probes").state == "ready"

    def ask(self, *, seconds: float = 0, **request: object) -> ForkAnswer:
        """Send a request, and wait for up to `seconds`, or by default the limit on a run of the tests."""
        process, seconds = self._process, seconds or self._job.package.limits.seconds or 600
        assert process is not None
        timer = threading.Timer(seconds + _GRACE_SECONDS, process.stop)
        timer.start()
        try:
            process.stdin.write(json.dumps(request | {"seconds": seconds, "files": self._files}).encode() + b"\n")
            process.stdin.flush()
            return convert(json.loads(process.stdout.readline(_LONGEST_ANSWER)), ForkAnswer)
        except (OSError, ValueError):
            reason = process.stop().reason
        finally:
            timer.cancel()
        self.close()
        return ForkAnswer("unsure" if reason in (EndReason.EXITED, EndReason.STOPPED) else "timeout")
