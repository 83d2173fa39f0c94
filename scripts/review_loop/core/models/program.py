"""Running a host's program so that nothing of the repository under review can reach it."""

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from review_loop.core.models.interface import ModelError, StopReason

# They name the repository, or tell the program that it runs inside another session.
_DROPPED = ("GIT_", "PWD", "OLDPWD", "CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CODEX_THREAD_ID")


def _path(root: Path) -> str:
    """A folder such as `node_modules/.bin` would let the change supply the program, or the `node` that runs it."""
    folders = (each for each in os.environ.get("PATH", "").split(os.pathsep) if os.path.isabs(each))
    return os.pathsep.join(each for each in folders if not Path(each).resolve().is_relative_to(root.resolve()))


def find_program(name: str, root: Path) -> str | None:
    return shutil.which(name, path=_path(root))


class HostProgram:
    def __init__(self, name: str, timeout: float, root: Path) -> None:
        self._name, self._timeout, self._file = name, timeout, find_program(name, root) or name
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(_DROPPED)}
        direct = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
        self._environment = inherited | {"PATH": _path(root), "NO_PROXY": direct, "no_proxy": direct}
        self._scratch = tempfile.TemporaryDirectory(prefix="review-loop-", ignore_cleanup_errors=True)
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock, self._is_closed = threading.Lock(), False

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """An empty one that only this user can read."""
        with tempfile.TemporaryDirectory(dir=self._scratch.name, ignore_cleanup_errors=True) as name:
            yield Path(name)

    def run(self, arguments: Sequence[str], prompt: str, folder: Path, extra: Mapping[str, str]) -> tuple[str, str]:
        """What it printed, and what to say if that is of no use."""
        pipe = subprocess.PIPE
        with self._lock:
            if self._is_closed:
                raise ModelError(StopReason.INTERRUPTED, "")
            process = subprocess.Popen(
                [self._file, *arguments],
                cwd=folder,
                env=self._environment | dict(extra),
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                start_new_session=True,
            )
            self._running.add(process)
        with process:
            try:
                out, err = process.communicate(prompt.encode(errors="backslashreplace"), self._timeout)
            except subprocess.TimeoutExpired:
                _kill(process)
                raise ModelError(
                    StopReason.TIMEOUT, f"{self._name} gave no answer in {self._timeout:g} seconds"
                ) from None
            finally:
                with self._lock:
                    self._running.discard(process)
        last = err.decode(errors="replace").strip().splitlines()[-3:]
        return out.decode(errors="replace"), f"{self._name} exited {process.returncode}. {' '.join(last)}"

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for process in self._running:
                _kill(process)
        self._scratch.cleanup()


def _kill(process: "subprocess.Popen[bytes]") -> None:
    import psutil

    with suppress(psutil.Error):
        for each in [*psutil.Process(process.pid).children(recursive=True), psutil.Process(process.pid)]:
            with suppress(psutil.Error):
                each.kill()
