"""Finding a Python that is new enough, from one that is not. Must run on Python 2.7."""

# ruff: noqa: UP032
import os
import sys

from bootstrap import OLDEST_PYTHON, cache_folder, stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator  # noqa: F401
    from typing import NoReturn  # noqa: F401

_as_text = getattr(os, "fsdecode", str)  # On Python 2 a path is bytes.
_WANTED = "{}.{}".format(*OLDEST_PYTHON)
_PROBE = """
import os, sys
if sys.version_info >= {!r}:
    sys.stdout.buffer.write(os.fsencode(os.path.realpath(sys.executable)))
""".format(OLDEST_PYTHON)


def restart(script):
    # type: (str) -> NoReturn
    note = os.path.join(cache_folder(), "python")
    remembered = _read(note)
    # If the remembered Python is this one, it was replaced by an older one, and starting it again would never end.
    if remembered and os.path.realpath(_as_text(remembered)) != os.path.realpath(sys.executable):
        _become(remembered, script)
    for command in _candidates():
        python = _probe(command)
        if python:
            _write(note, python)
            _become(python, script)
    advice = {
        "darwin": "brew install python",
        "win32": "winget install Python.Python.3.13",
    }.get(sys.platform, "install python{} or later with your package manager".format(_WANTED))
    stop(
        "review-loop needs Python {} or later. This is {}.{}, and no newer one was found.".format(
            _WANTED, *sys.version_info[:2]
        ),
        advice + ", or run: uv python install",
    )


def _become(python, script):
    # type: (bytes, str) -> None
    """Returns only if `python` cannot be started."""
    command = [_as_text(python), "-I", script]
    command.extend(sys.argv[1:])
    try:
        if os.name == "nt":  # There, exec returns to the shell at once and loses the exit code.
            import subprocess

            sys.exit(subprocess.call(command))
        os.execv(command[0], command)
    except OSError:
        return


def _candidates():
    # type: () -> Iterator[list[str]]
    import glob
    import re

    for pattern in _folders():
        # A relative entry on PATH could run a program from the repository under review.
        for folder in sorted(glob.glob(pattern)) if os.path.isabs(pattern) else []:
            for path in sorted(glob.glob(os.path.join(re.sub(r"([*?[])", r"[\1]", folder), "py*"))):
                name = os.path.basename(path).lower()
                versioned = re.match(r"python3\.(\d+)(\.exe)?$", name)
                if name == "py.exe":
                    yield [path, "-3"]
                elif name in ("python3", "python.exe") or (versioned and int(versioned.group(1)) >= OLDEST_PYTHON[1]):
                    yield [path]


def _folders():
    # type: () -> list[str]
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


def _probe(command):
    # type: (list[str]) -> bytes
    """The real path of the Python that `command` starts, or nothing if it is too old or does not work."""
    import subprocess

    try:
        with open(os.devnull, "r+b") as nothing:
            # Version managers choose by the current folder, and the repository under review gets no say.
            return subprocess.check_output(
                command + ["-I", "-S", "-c", _PROBE],  # noqa: RUF005
                stdin=nothing,
                stderr=nothing,
                cwd=os.path.abspath(os.sep),
            )
    except (OSError, subprocess.CalledProcessError):
        return b""


def _read(note):
    # type: (str) -> bytes
    try:
        with open(note, "rb") as file:
            return file.read()
    except EnvironmentError:  # noqa: UP024
        return b""


def _write(note, python):
    # type: (str, bytes) -> None
    try:
        if not os.path.isdir(os.path.dirname(note)):
            os.makedirs(os.path.dirname(note))
        with open(note, "wb") as file:
            file.write(python)
    except EnvironmentError:  # noqa: UP024
        return  # A sandbox. The next run searches again.
