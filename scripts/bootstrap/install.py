"""Building an environment from a lock file.

It is built in a temporary folder and then renamed, so a killed run leaves nothing half made and racing runs need no
lock.
"""

import contextlib
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from bootstrap import SCRIPTS, bytecode, stop
from bootstrap.environment import COMPLETE, is_complete

_EXTRA_DESCRIPTIONS = {"models": "the model SDKs", "github": "the GitHub client", "service": "the service's queue"}
_UNFINISHED = "unfinished-"
_ABANDONED_AFTER_SECONDS = 24 * 60 * 60
# Settings that a user may have for their own installs, and that would send this one elsewhere or refuse it.
_PIP_SETTINGS = {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_USER": "0", "PIP_ROOT_USER_ACTION": "ignore"}
_DROPPED_SETTINGS = ("PIP_PREFIX", "PIP_ROOT", "PIP_PYTHON", "PYTHONPATH", "PYTHONPYCACHEPREFIX")


def build(lock: str, folder: str) -> None:
    group = Path(lock).stem
    what = _EXTRA_DESCRIPTIONS.get(group, "review-loop's dependencies")
    extras = [group] if group in _EXTRA_DESCRIPTIONS else []
    with staged(Path(folder), *extras) as target:
        installer = _install_command(target.parent)
        print(f"Installing {what}, once, in {folder}", file=sys.stderr, flush=True)
        done = _run([*installer, "--require-hashes", "--no-deps", "--target", str(target), "-r", lock], target.parent)
        if done.returncode:
            print(*done.stdout.strip().splitlines()[-12:], sep="\n", file=sys.stderr)
            problem = f"{what} could not be installed; the reason is above."
            _cannot_build(problem, "check the network and pip's settings", *extras)
        _run([sys.executable, "-I", "-S", "-m", "compileall", "-qq", "-j0", str(target)], target.parent)
        bytecode.compile_all()


@contextlib.contextmanager
def staged(folder: Path, *extras: str) -> Iterator[Path]:
    """A new folder to fill, which becomes `folder` unless another run gets there first."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(folder.parent)
        with tempfile.TemporaryDirectory(prefix=_UNFINISHED, dir=folder.parent, ignore_cleanup_errors=True) as scratch:
            target = Path(scratch, "new")
            target.mkdir()
            yield target
            (target / COMPLETE).touch()
            _publish(target, folder)
    except OSError as error:
        _cannot_build(
            f"review-loop cannot write its environment in {folder.parent}: {error.strerror or error}.",
            "set REVIEW_LOOP_CACHE to a folder you can write",
            *extras,
        )
    except KeyboardInterrupt:
        sys.exit(130)


def _publish(target: Path, folder: Path) -> None:
    try:
        target.rename(folder)
    except OSError:
        if not is_complete(str(folder)):  # A cache cleaner took the files and left the folders.
            folder.rename(target.with_name("old"))
            target.rename(folder)


def _remove_abandoned(parent: Path) -> None:
    for leftover in parent.glob(f"{_UNFINISHED}*"):
        with contextlib.suppress(OSError):
            if time.time() - leftover.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                shutil.rmtree(leftover)


def _install_command(scratch: Path) -> list[str]:
    python = [sys.executable, "-E", "-P"]
    install = ["install", "--no-compile", "--no-input", "--disable-pip-version-check"]
    if _run([*python, "-m", "pip", "--version"], scratch).returncode == 0:
        return [*python, "-m", "pip", *install]
    if wheel := _bundled_pip():
        return [*python, str(wheel / "pip"), *install]
    uv = shutil.which("uv")
    if not uv or not os.path.isabs(uv):
        stop(
            f"{sys.executable} has no pip, which review-loop needs once to install its dependencies.",
            "install pip (on Debian or Ubuntu: sudo apt install python3-pip) or uv, then try again",
        )
    return [uv, "pip", "install", "--python", sys.executable]


def _bundled_pip() -> Path | None:
    """The wheel that `ensurepip` would install. pip runs straight from it."""
    folders = [sysconfig.get_config_var("WHEEL_PKG_DIR")]
    if (ensurepip := importlib.util.find_spec("ensurepip")) and ensurepip.origin:
        folders.append(Path(ensurepip.origin).with_name("_bundled"))
    return next((wheel for folder in folders if folder for wheel in Path(folder).glob("pip-*.whl")), None)


def _run(command: list[str], scratch: Path) -> subprocess.CompletedProcess[str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _DROPPED_SETTINGS}
    return subprocess.run(
        command,
        cwd=scratch,
        env=inherited | _PIP_SETTINGS | {"TMPDIR": str(scratch)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def _cannot_build(problem: str, fix: str, *extras: str) -> NoReturn:
    # This Python by its full path: in another shell `python3` may be another version, with an environment of its own.
    words = [sys.executable, os.path.join(SCRIPTS, "review-loop"), "--set-up", *extras]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    # Codex sets this for approved commands too, so it can explain a failure but not predict one.
    if os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED") == "1":
        stop(problem, f"approve this one command to run outside Codex's sandbox, then try again: {command}")
    stop(problem, f"{fix}, or leave any sandbox, and run: {command}")
