"""Finding a Python that is new enough, from one that is not. Must run on Python 3.6."""

import glob
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from bootstrap import OLDEST_PYTHON, cache_folder, stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import NoReturn

_WANTED = "{}.{}".format(*OLDEST_PYTHON)
_PROBE = f"""
import os, sys
if sys.version_info >= {OLDEST_PYTHON}:
    sys.stdout.buffer.write(os.fsencode(os.path.realpath(sys.executable)))
"""


def restart(script: str) -> "NoReturn":
    cache_file = Path(cache_folder(), "python")
    try:
        remembered = os.fsdecode(cache_file.read_bytes())
    except OSError:
        remembered = ""
    # If the remembered Python is this one, it was replaced by an older one, and starting it again would never end.
    if remembered and os.path.realpath(remembered) != os.path.realpath(sys.executable):
        _exec(remembered, script)
    for command in _candidates():
        python = _probe(command)
        if python:
            with suppress(OSError):  # In a sandbox, the next run searches again.
                cache_file.parent.mkdir(parents=True, exist_ok=True)
                cache_file.write_bytes(os.fsencode(python))
            _exec(python, script)
    advice = {
        "darwin": "brew install python",
        "win32": "winget install Python.Python.3.13",
    }.get(sys.platform, f"install python{_WANTED} or later with your package manager")
    current = f"{sys.version_info.major}.{sys.version_info.minor}"
    stop(
        f"review-loop needs Python {_WANTED} or later. This is {current}, and no newer one was found.",
        f"{advice}, or run: uv python install",
    )


def _exec(python: str, script: str) -> None:
    """Returns only if `python` cannot be started."""
    command = [python, "-I", script, *sys.argv[1:]]
    with suppress(OSError):
        if os.name == "nt":  # There, exec returns to the shell at once and loses the exit code.
            sys.exit(subprocess.call(command))
        os.execv(python, command)


def _candidates() -> "Iterator[list[str]]":
    for pattern in _folder_patterns():
        # A relative entry on PATH could run a program from the repository under review.
        for folder in sorted(glob.glob(pattern)) if os.path.isabs(pattern) else []:
            for path in sorted(glob.glob(os.path.join(glob.escape(folder), "py*"))):
                name = os.path.basename(path).lower()
                versioned = re.match(r"python3\.(\d+)(\.exe)?$", name)
                if name == "py.exe":
                    yield [path, "-3"]
                elif name in ("python3", "python.exe") or (versioned and int(versioned[1]) >= OLDEST_PYTHON[1]):
                    yield [path]


def _folder_patterns() -> "list[str]":
    """Patterns for the folders that may hold a Python: PATH, then those of uv, pyenv and Homebrew."""
    setting, join, home = os.environ.get, os.path.join, os.path.expanduser("~")
    data = setting("APPDATA") or setting("XDG_DATA_HOME") or join(home, ".local", "share")
    uv = setting("UV_PYTHON_INSTALL_DIR") or join(data, "uv", "python")
    pyenv = setting("PYENV_ROOT") or join(home, ".pyenv")
    brew = setting("HOMEBREW_PREFIX")
    folders = setting("PATH", "").split(os.pathsep)
    folders += [join(uv, "*", "bin"), join(uv, "*")]
    folders += [join(pyenv, "versions", "*", "bin"), join(pyenv, "pyenv-win", "versions", "*")]
    for prefix in [brew] if brew else ["/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"]:
        folders += [join(prefix, "bin"), join(prefix, "opt", "python@3*", "bin")]
    return folders


def _probe(command: "list[str]") -> str:
    """The real path of the Python that `command` starts, or nothing if it is too old or does not work."""
    nothing, root = subprocess.DEVNULL, os.path.abspath(os.sep)
    try:
        # Version managers choose by the current folder, and the repository under review must have no say.
        printed = subprocess.check_output([*command, "-I", "-S", "-c", _PROBE], stdin=nothing, stderr=nothing, cwd=root)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(printed)
