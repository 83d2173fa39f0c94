"""What `scripts/review-loop` and `scripts/check` do before any dependency can be imported.

This module and `newer_python` must run on Python 3.6, so that an old `python3` can find a newer one or say how to get
it. The others may assume `OLDEST_PYTHON`.
"""

# Only modules that Python has loaded before it starts a script: PYTHONPATH is still in force here.
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

OLDEST_PYTHON = (3, 11)
SCRIPTS = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
PROJECT = os.path.dirname(SCRIPTS)


def prepare_interpreter(script: str) -> None:
    """Limit imports to the standard library and our code. On a Python that is too old, rerun `script` on a new one."""
    sys.path[:] = [entry for entry in sys.path if _is_standard_library(entry)] + [SCRIPTS]
    if sys.version_info < OLDEST_PYTHON:
        from bootstrap.newer_python import restart

        restart(script)
    # An editable install in the user's virtualenv adds a finder, which may lead into the repository under review.
    sys.meta_path[:] = [finder for finder in sys.meta_path if finder.__module__.startswith("_frozen_importlib")]


def cache_folder() -> str:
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


def import_compiled(name: str) -> None:
    """Import a hook's module from bytecode in the cache, since compiling it would be most of an idle hook's work.

    It may import no more of the standard library than `os` does, or that would be compiled again too.
    """
    folder, before = os.path.join(cache_folder(), "bytecode"), (sys.pycache_prefix, sys.dont_write_bytecode)
    if os.path.isdir(folder):
        sys.pycache_prefix, sys.dont_write_bytecode = folder, False
    __import__(name)
    sys.pycache_prefix, sys.dont_write_bytecode = before


def use_cached_bytecode() -> None:
    """For a hook that has work to do: from now on, import all of our modules as `import_compiled` does."""
    if os.path.isdir(os.path.join(cache_folder(), "bytecode")):
        from bootstrap.bytecode import keep_in_cache

        keep_in_cache()


def stop(problem: str, fix: str) -> "NoReturn":
    sys.stderr.write(f"error: {problem}\nfix:   {fix}\n")
    sys.exit(3)


def _is_standard_library(entry: str) -> bool:
    library = os.path.dirname(os.__file__)
    if entry == library:
        return True
    prefixes = (sys.base_prefix, sys.base_exec_prefix)
    return entry.startswith(prefixes) and os.path.basename(entry) in ("lib-dynload", "DLLs")
