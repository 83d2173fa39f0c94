"""What `scripts/review-loop` and `scripts/check` do before any dependency can be imported.

This module and `newer_python` must run on Python 2.7. The others may assume `OLDEST_PYTHON`.
"""

# Only modules that Python has loaded before it starts a script: PYTHONPATH is still in force here.
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn  # noqa: F401

OLDEST_PYTHON = (3, 11)
SCRIPTS = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
PROJECT = os.path.dirname(SCRIPTS)


def take_over(script):
    # type: (str) -> None
    """Returns only on a Python that is new enough, and that now imports only its own library and our code."""
    sys.path[:] = [entry for entry in sys.path if _is_standard_library(entry)] + [SCRIPTS]
    if sys.version_info < OLDEST_PYTHON:
        from bootstrap.newer_python import restart

        restart(script)
    # An editable install in the user's virtualenv adds a finder, which may lead into the repository under review.
    sys.meta_path[:] = [finder for finder in sys.meta_path if finder.__module__.startswith("_frozen_importlib")]


def cache_folder():
    # type: () -> str
    chosen = os.environ.get("REVIEW_LOOP_CACHE")
    if chosen:
        return os.path.abspath(os.path.expanduser(chosen))
    home = os.path.expanduser("~")
    candidates = {
        "win32": [os.environ.get("LOCALAPPDATA", ""), os.path.join(home, "AppData", "Local")],
        "darwin": [os.environ.get("XDG_CACHE_HOME", ""), os.path.join(home, "Library", "Caches")],
    }.get(sys.platform, [os.environ.get("XDG_CACHE_HOME", ""), os.path.join(home, ".cache")])
    usable = list(filter(os.path.isabs, candidates))  # A relative one would land in the repository under review.
    if not usable:
        stop("there is no home folder for review-loop's cache.", "set REVIEW_LOOP_CACHE to a folder you can write")
    return os.path.join(usable[0], "review-loop")


def stop(fault, fix):
    # type: (str, str) -> NoReturn
    sys.stderr.write("error: " + fault + "\nfix:   " + fix + "\n")
    sys.exit(3)


def _is_standard_library(entry):
    # type: (str) -> bool
    library = os.path.dirname(os.__file__)
    if entry == library:
        return True
    prefixes = (getattr(sys, "base_prefix", sys.prefix), getattr(sys, "base_exec_prefix", sys.exec_prefix))
    return entry.startswith(prefixes) and os.path.basename(entry) in ("lib-dynload", "DLLs")
