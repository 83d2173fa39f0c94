"""A sandboxed command while it runs, and how it ended. `supervisor` is the process at the other end."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import IO, NamedTuple, Self

import psutil

from review_loop.core.policy.run_limits import Limits
from review_loop.spec.sandbox import port_relay, supervisor

PYTHON = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
# What our helper programs must be able to read to run inside a sandbox.
HELPER_RUNTIME = (Path(PYTHON), Path(sys.base_prefix), Path(port_relay.__file__))
_KILLED_EXIT_CODE = 137


class EndReason(StrEnum):
    EXITED = "exited"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    OUTPUT = "output"
    PROCESSES = "processes"
    DISK = "disk"
    STOPPED = "stopped"  # By review-loop itself.


class ProcessResult(NamedTuple):
    reason: EndReason
    code: int | None  # Only if it exited. Death by signal N is 128 + N, and a missing program 127.
    output: str  # Stdout and stderr as they came, up to the limit.
    seconds: float

    def explain(self, limits: Limits) -> str:
        """Return the end of a sentence that starts with "the tests"."""
        return {
            EndReason.EXITED: f"exited with code {self.code}",
            EndReason.TIMEOUT: f"were stopped after {limits.seconds or 0:.3g} seconds",
            EndReason.MEMORY: f"were stopped for using over {limits.memory_mb:,} MB of memory",
            EndReason.OUTPUT: f"were stopped for printing over {limits.output_mb:,} MB",
            EndReason.PROCESSES: f"were stopped for running over {limits.processes:,} processes",
            EndReason.DISK: "were stopped before they filled the disk",
            EndReason.STOPPED: "were stopped",
        }[self.reason]


class Launch(NamedTuple):
    argv: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    limits: Limits
    wrapper: Sequence[str] = ()
    ports: Sequence[int] = ()  # To relay into the wrapper's own network.
    has_tmpfs: bool = False  # The wrapper keeps /tmp and /dev in memory.
    landlock: Mapping[str, object] | None = None  # The settings for `landlock.start`.


class SandboxedProcess:
    """Use it in a `with` block, which ends the command and all that it started.

    With `pipes`, talk to it through `stdin` and `stdout` (bytes; flush what you write), and only its stderr is kept as
    output. When it ends for any reason, a limit included, `stdout` reaches its end and `wait` says why.
    """

    stdin: IO[bytes]
    stdout: IO[bytes]

    def __init__(self, launch: Launch, private: Path, pipes: bool) -> None:
        self._mark = secrets.token_hex(16)
        self._report = private / f"{self._mark}.json"
        self._settings_file = private / f"{self._mark}.settings"
        self._output = bytearray()
        self._max_output = launch.limits.output_mb * 1_000_000
        self._result: ProcessResult | None = None
        self._was_stopped = False
        self._result_lock = threading.Lock()
        self._started = time.monotonic()
        self._settings_file.write_text(json.dumps(self._settings(launch)), encoding="ascii")
        self._supervisor = subprocess.Popen(
            [PYTHON, "-I", "-S", "-B", supervisor.__file__, self._settings_file],
            cwd=private,
            env=launch.environment,
            stdin=subprocess.PIPE if pipes else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if pipes else subprocess.STDOUT,
            start_new_session=True,
        )
        assert self._supervisor.stdout is not None
        if self._supervisor.stdin:
            self.stdin, self.stdout = self._supervisor.stdin, self._supervisor.stdout
        output = self._supervisor.stderr or self._supervisor.stdout
        self._reader = threading.Thread(target=self._collect_output, args=(output,), daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        if self._supervisor.stdin:
            with contextlib.suppress(OSError):
                self.stdin.close()
            self.stdout.close()

    @property
    def is_running(self) -> bool:
        return self._supervisor.poll() is None

    def stop(self) -> ProcessResult:
        self._was_stopped = self._was_stopped or self.is_running
        self._supervisor.terminate()
        return self.wait()

    def wait(self) -> ProcessResult:
        self._supervisor.wait()
        with self._result_lock:
            self._result = self._result or self._read_result()
        return self._result

    def _read_result(self) -> ProcessResult:
        seconds = time.monotonic() - self._started
        try:
            reason, code = json.loads(self._report.read_bytes())
            self._report.unlink()
        except (OSError, ValueError):  # Something ended the supervisor itself.
            reason, code = (EndReason.STOPPED, None) if self._was_stopped else (EndReason.EXITED, _KILLED_EXIT_CODE)
            for process in supervisor.processes_marked(self._mark):
                with contextlib.suppress(psutil.Error):
                    process.kill()
        self._reader.join(5)
        if len(self._output) > self._max_output:
            reason, code = EndReason.OUTPUT, None
        output = self._output[: self._max_output].decode(errors="replace")
        return ProcessResult(EndReason(reason), code, output, seconds)

    def _collect_output(self, stream: IO[bytes]) -> None:
        with stream:
            while data := os.read(stream.fileno(), 65536):
                if len(self._output) <= self._max_output:
                    self._output += data
                    if len(self._output) > self._max_output:
                        self._supervisor.terminate()

    def _settings(self, launch: Launch) -> dict[str, object]:
        return {
            "argv": list(map(str, launch.argv)),
            "wrapper": launch.wrapper,
            "ports": launch.ports,
            "has_tmpfs": launch.has_tmpfs,
            "landlock": launch.landlock,
            "folder": str(launch.folder),
            "seconds": launch.limits.seconds,
            "memory": launch.limits.memory_mb * 1_000_000,
            "output": self._max_output,
            "processes": launch.limits.processes,
            "parent": os.getpid(),
            "mark": self._mark,
            "report": str(self._report),
            "python": PYTHON,
            "import_path": [str(Path(__file__).parents[3]), str(Path(psutil.__file__).parents[1])],
        }
