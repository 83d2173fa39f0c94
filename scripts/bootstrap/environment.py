"""Finding the environment that holds a lock file's packages. This runs on every start, so it imports almost nothing.

An environment is a plain folder of packages, not a virtualenv. It names no interpreter, so the running Python uses it
without starting another, and it outlives the Python that built it.
"""

import hashlib
import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder

from bootstrap import PROJECT, cache_folder, stop

COMPLETE = "complete"  # The file that marks a finished environment.
# The dependency groups that are installed on demand, each with the modules whose import triggers that.
EXTRAS = {
    "models": ("anthropic", "genai_prices", "mcp", "openai"),
    "github": ("github",),
    "service": ("dbos", "sqlalchemy"),
}


class ExtrasOnDemand:
    """An import finder that installs an extra on first use. Installing them all would treble a first install."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        for extra, modules in EXTRAS.items():
            if name in modules:
                sys.path.append(ensure_installed(lock_file(extra)))
                return PathFinder.find_spec(name)
        return None


def lock_file(group: str) -> str:
    return os.path.join(PROJECT, "locks", f"{group}.lock")


def ensure_installed(lock: str) -> str:
    """Return the folder with the lock file's packages, installing them if they are not there yet."""
    folder = environment_folder(lock)
    if not is_complete(folder):
        from bootstrap.install import build

        build(lock, folder)
    return folder


def environment_folder(lock: str) -> str:
    return os.path.join(cache_folder(), "environments", _cache_key(lock))


def is_complete(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, COMPLETE))


def _cache_key(lock: str) -> str:
    try:
        with open(lock, "rb") as file:
            pins = file.read()
    except OSError as error:
        stop(f"cannot read {lock}: {error.strerror}.", "install the plugin again, or restore that file from git")
    # The suffix names the binary interface, but on macOS not the processor.
    machine = "" if sys.platform == "win32" else os.uname().machine
    digest = hashlib.sha256(f"{EXTENSION_SUFFIXES[0]} {machine}\n".encode() + pins).hexdigest()
    return f"{sys.implementation.cache_tag}-{digest[:16]}"
