"""Keeping the bytecode of our own code in the user's cache, and out of the plugin's folder. Hooks run this on 3.9."""

import os
import sys
from importlib.machinery import FileFinder, SourceFileLoader
from types import CodeType

from bootstrap import SCRIPTS, cache_folder


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> "CodeType | None":
        # The prefix is set for our files alone. Left on, it would hide the compiled standard library from Python.
        before = sys.pycache_prefix, sys.dont_write_bytecode
        sys.pycache_prefix, sys.dont_write_bytecode = os.path.join(cache_folder(), "bytecode"), False
        try:
            return super().get_code(fullname)
        finally:
            sys.pycache_prefix, sys.dont_write_bytecode = before


def keep_in_cache() -> None:
    sys.pycache_prefix = None  # PYTHONPYCACHEPREFIX would hide what set-up compiled.
    sys.path_hooks.insert(0, _finder)
    for folder in [folder for folder in sys.path_importer_cache if _is_ours(folder)]:
        del sys.path_importer_cache[folder]


def compile_all() -> None:
    """Compile now what a sandbox would have to compile on every run, having nowhere to keep it."""
    for folder, _, names in os.walk(SCRIPTS):
        for name in names:
            if name.endswith(".py"):
                try:
                    _Loader(name, os.path.join(folder, name)).get_code(name)
                except SyntaxError:
                    continue  # Reported by the import that needs the file.


def _finder(folder: str) -> FileFinder:
    if not (_is_ours(folder) and os.path.isdir(folder)):
        raise ImportError(folder)
    return FileFinder(folder, (_Loader, [".py"]))


def _is_ours(folder: str) -> bool:
    return (folder + os.sep).startswith(SCRIPTS + os.sep)
