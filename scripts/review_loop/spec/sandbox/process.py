"""A fenced command while it runs."""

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
RUNTIME = (
    Path(PYTHON),
    Path(sys.base_prefix),
    Path(port_relay.__file__),
)  # What our helpers need to run inside a sandbox.
_KILLED = 137


class EndReason(StrEnum):
    EXITED = "exited"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    OUTPUT = "output"
    PROCESSES = "processes"
    DISK = "disk"
    STOPPED = "stopped"  # We asked for it.


class ProcessResult(NamedTuple):
    ending: EndReason
    code: int | None  # Only if it exited. Death by signal N is 128 + N, and a missing program 127.
    output: str  # Stdout and stderr as they came, up to the limit.
    seconds: float

    def explain(self, limits: Limits) -> str:
        """Completes "the tests ..."."""
        return {
            EndReason.EXITED: f"exited with code {self.code}",
            EndReason.TIMEOUT: f"were stopped after {limits.seconds or 0:.3g} seconds",
            EndReason.MEMORY: f"were stopped for using over {limits.memory_mb:,} MB of memory",
            EndReason.OUTPUT: f"were stopped for printing over {limits.output_mb:,} MB",
            EndReason.PROCESSES: f"were stopped for running over {limits.processes:,} processes",
            EndReason.DISK: "were stopped before they filled the disk",
            EndReason.STOPPED: "were stopped",
        }[self.ending]


class Launch(NamedTuple):
    argv: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    limits: Limits
    wrapper: Sequence[str] = ()
    ports: Sequence[int] = ()  # To relay into the wrapper's own network.
    has_tmpfs: bool = False  # The wrapper keeps /tmp and /dev in memory.
    landlock: Mapping[str, object] | None = None  # The orders for `landlock.start`.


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
        self._orders_file = private / f"{self._mark}.orders"
        self._output = bytearray()
        self._most_output = launch.limits.output_mb * 1_000_000
        self._ended: ProcessResult | None = None
        self._was_stopped = False
        self._ending = threading.Lock()
        self._started = time.monotonic()
        self._orders_file.write_text(json.dumps(self._orders(launch)), encoding="ascii")
        self._keeper = subprocess.Popen(
            [PYTHON, "-I", "-S", "-B", supervisor.__file__, self._orders_file],
            cwd=private,
            env=launch.environment,
            stdin=subprocess.PIPE if pipes else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if pipes else subprocess.STDOUT,
            start_new_session=True,
        )
        assert self._keeper.stdout is not None
        if self._keeper.stdin:
            self.stdin, self.stdout = self._keeper.stdin, self._keeper.stdout
        self._reader = threading.Thread(
            target=self._collect, args=(self._keeper.stderr or self._keeper.stdout,), daemon=True
        )
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        if self._keeper.stdin:
            with contextlib.suppress(OSError):
                self.stdin.close()
            self.stdout.close()

    @property
    def is_running(self) -> bool:
        return self._keeper.poll() is None

    def stop(self) -> ProcessResult:
        """End it now, from any thread."""
        self._was_stopped = self._was_stopped or self.is_running
        self._keeper.terminate()
        return self.wait()

    def wait(self) -> ProcessResult:
        """Wait until it and all that it started have ended."""
        self._keeper.wait()
        with self._ending:
            self._ended = self._ended or self._conclude()
        return self._ended

    def _conclude(self) -> ProcessResult:
        seconds = time.monotonic() - self._started
        try:
            ending, code = json.loads(self._report.read_bytes())
            self._report.unlink()
        except (OSError, ValueError):  # Something ended the keeper itself.
            ending, code = (EndReason.STOPPED, None) if self._was_stopped else (EndReason.EXITED, _KILLED)
            for process in supervisor.marked(self._mark):
                with contextlib.suppress(psutil.Error):
                    process.kill()
        self._reader.join(5)
        if len(self._output) > self._most_output:
            ending, code = EndReason.OUTPUT, None
        return ProcessResult(
            EndReason(ending), code, self._output[: self._most_output].decode(errors="replace"), seconds
        )

    def _collect(self, stream: IO[bytes]) -> None:
        with stream:
            while data := os.read(stream.fileno(), 65536):
                if len(self._output) <= self._most_output:
                    self._output += data
                    if len(self._output) > self._most_output:
                        self._keeper.terminate()

    def _orders(self, launch: Launch) -> dict[str, object]:
        return {
            "argv": list(map(str, launch.argv)),
            "wrapper": launch.wrapper,
            "ports": launch.ports,
            "has_tmpfs": launch.has_tmpfs,
            "landlock": launch.landlock,
            "folder": str(launch.folder),
            "seconds": launch.limits.seconds,
            "memory": launch.limits.memory_mb * 1_000_000,
            "output": self._most_output,
            "processes": launch.limits.processes,
            "parent": os.getpid(),
            "mark": self._mark,
            "report": str(self._report),
            "python": PYTHON,
            "import_path": [str(Path(__file__).parents[3]), str(Path(psutil.__file__).parents[1])],
        }
