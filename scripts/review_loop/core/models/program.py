"""Running a program with a timeout, and running a host's program out of reach of the repository under review."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from review_loop.core.models.interface import ModelError, StopReason

_STDERR_TAIL_BYTES = 4000
# Prefixes of variables that name the repository, or tell the program that it runs inside another session.
_DROPPED = ("GIT_", "PWD", "OLDPWD", "CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CODEX_THREAD_ID")
ProgramTimeout = subprocess.TimeoutExpired


class OutputTooLarge(Exception):
    pass


class ProgramRunner:
    """Runs programs from any thread. Whatever a program started is killed when it ends, times out or is closed."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock, self._is_closed = threading.Lock(), False

    def run(
        self,
        command: str | Sequence[str],
        stdin: bytes,
        environment: Mapping[str, str],
        folder: Path | None = None,
        max_output: int | None = None,
    ) -> "subprocess.CompletedProcess[bytes]":
        """Run a list of arguments, or a string through the shell. Only the end of stderr is returned.

        Raises ProgramTimeout, OutputTooLarge, or InterruptedError if the runner has been closed.
        """
        with tempfile.TemporaryFile() as input_file, tempfile.TemporaryFile() as errors:
            input_file.write(stdin)
            input_file.seek(0)
            with self._lock:
                if self._is_closed:
                    raise InterruptedError
                process = subprocess.Popen(
                    command,
                    shell=isinstance(command, str),
                    cwd=folder,
                    env=environment,
                    stdin=input_file,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    start_new_session=True,
                )
                self._running.add(process)
            try:
                output = self._output_of(process, max_output)
            finally:
                with self._lock:
                    self._running.discard(process)
                _kill_tree(process)
                process.wait()
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - _STDERR_TAIL_BYTES))
            return subprocess.CompletedProcess(command, process.returncode, output, errors.read())

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for process in self._running:
                _kill_tree(process)

    def _output_of(self, process: "subprocess.Popen[bytes]", max_output: int | None) -> bytes:
        deadline, output = time.monotonic() + self.timeout, list[bytes]()

        def read() -> None:
            assert process.stdout
            with process.stdout:
                output.append(process.stdout.read(-1 if max_output is None else max_output + 1))

        # In a thread, because a process that escaped the kill could keep the pipe open for ever.
        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        reader.join(min(self.timeout, threading.TIMEOUT_MAX))
        if not output:
            raise ProgramTimeout(process.args, self.timeout)
        if max_output is not None and len(output[0]) > max_output:
            raise OutputTooLarge
        process.wait(deadline - time.monotonic())
        return output[0]


def _kill_tree(process: "subprocess.Popen[bytes]") -> None:
    """Kill both the descendants and the process group: a child may leave the group, and an orphan is no descendant."""
    if process.poll() is None:
        import psutil

        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        process.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)


def _path_outside(root: Path) -> str:
    """Return PATH without folders in the repository, such as `node_modules/.bin`, where a change could add programs."""
    folders = (folder for folder in os.environ.get("PATH", "").split(os.pathsep) if os.path.isabs(folder))
    return os.pathsep.join(folder for folder in folders if not Path(folder).resolve().is_relative_to(root.resolve()))


def find_program(name: str, root: Path) -> str | None:
    return shutil.which(name, path=_path_outside(root))


class HostProgram:
    """A program such as `claude`, with an environment that says nothing of the repository at `root`."""

    def __init__(self, name: str, timeout: float, root: Path) -> None:
        self._name, self._file, self._runner = name, find_program(name, root) or name, ProgramRunner(timeout)
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(_DROPPED)}
        no_proxy = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
        self._environment = inherited | {"PATH": _path_outside(root), "NO_PROXY": no_proxy, "no_proxy": no_proxy}

    def run(self, arguments: Sequence[str], prompt: str, folder: Path, variables: Mapping[str, str]) -> tuple[str, str]:
        """Return the program's stdout, and an error message to use if that output cannot be parsed."""
        stdin, environment = prompt.encode(errors="backslashreplace"), {**self._environment, **variables}
        try:
            done = self._runner.run([self._file, *arguments], stdin, environment, folder)
        except ProgramTimeout:
            message = f"{self._name} gave no answer in {self._runner.timeout:g} seconds"
            raise ModelError(StopReason.TIMEOUT, message) from None
        except InterruptedError:
            raise ModelError(StopReason.INTERRUPTED, "") from None
        last_lines = done.stderr.decode(errors="replace").strip().splitlines()[-3:]
        return done.stdout.decode(errors="replace"), f"{self._name} exited {done.returncode}. {' '.join(last_lines)}"

    def close(self) -> None:
        self._runner.close()
