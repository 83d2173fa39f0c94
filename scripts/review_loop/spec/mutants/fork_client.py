"""Talking to the pytest process in the fence. `inside.server` is the other end."""

import contextlib
import json
import threading
from pathlib import Path
from typing import Any, NamedTuple

from review_loop.spec.mutants.job import MutationJob
from review_loop.spec.runners.workspace import SuiteWorkspace
from review_loop.spec.sandbox.process import EndReason, SandboxedProcess

_PACKAGE = "review_loop_warm"
_LONGEST_ANSWER = 200_000_000
_GRACE_SECONDS = 10


class ForkAnswer(NamedTuple):
    state: str  # ready, passed, failed, timeout, or unsure when a fork cannot stand in for a new process.
    ran: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    seconds: dict[str, float] = {}  # noqa: RUF012
    reach: dict[str, dict[str, Any]] = {}  # noqa: RUF012


class ForkClient:
    """It is started again if a limit ends it."""

    def __init__(self, bench: SuiteWorkspace, job: MutationJob) -> None:
        self._bench, self._job = bench, job
        self._stack = contextlib.ExitStack()
        self._process: SandboxedProcess | None = None
        self._is_usable = False
        self._has_collected: bool | None = None
        self._files = [job.package.inside(path) for path in job.tests.files]
        for file in (Path(__file__).parent / "pytest_plugin").glob("*.py"):
            bench.copy.write_note(f"python/{_PACKAGE}/{file.name}", file.read_bytes())

    def close(self) -> None:
        self._stack.close()
        self._process = None

    def is_ready(self, warm: bool, **probing: str) -> bool:
        """Call it before each request, while there is no plant in the copy."""
        seconds = self._bench.limits.seconds or 600
        if self._process is None:
            targets = [f"./{file}" for file in self._files]
            # Rewriting assertions is most of what collecting costs, and only improves messages that nobody reads.
            options = ["-p", f"{_PACKAGE}.server", "--assert=plain", f"--rootdir={self._bench.folder}"]
            argv = [*self._bench.argv, *options, *targets]
            self._process, self._has_collected = self._stack.enter_context(self._bench.start(argv)), None
            paths = [str(self._bench.copy.root / path) for path in self._job.paths]
            self._is_usable = self.ask(seconds, paths=paths).state == "ready"
        if self._is_usable and warm and self._has_collected is None:
            self._has_collected = self.ask(seconds, fork="collect", **probing).state == "ready"
        return self._is_usable and self._process is not None and (not warm or bool(self._has_collected))

    def unprobe(self) -> None:
        """Call it once the probes are out of the copy."""
        if self._process and self._has_collected:
            self._has_collected = self.ask(self._bench.limits.seconds or 600, fork="unprobe").state == "ready"

    def ask(self, seconds: float, **request: object) -> ForkAnswer:
        process = self._process
        assert process is not None
        request |= {"seconds": seconds, "within": self._job.tests.ids or self._files}
        timer = threading.Timer(seconds + _GRACE_SECONDS, process.stop)
        timer.start()
        try:
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            answer = ForkAnswer(**json.loads(process.stdout.readline(_LONGEST_ANSWER)))
            return answer._replace(ran=tuple(answer.ran), failed=tuple(answer.failed))
        except (OSError, ValueError, TypeError):
            ending = process.stop().ending
        finally:
            timer.cancel()
        self.close()
        return ForkAnswer("unsure" if ending in (EndReason.EXITED, EndReason.STOPPED) else "timeout")
