"""Putting a mutant into functions that are already imported."""

from __future__ import annotations

import gc
import os
import sys
import warnings
from collections import Counter
from types import CodeType, FunctionType


def is_imported(paths: list[str]) -> bool:
    names = {os.path.basename(path) for path in paths}
    files = (vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is type(sys))
    return any(file and os.path.basename(file) in names and os.path.realpath(file) in paths for file in files)


class LoadedFunctions:
    """Every function in memory that comes from one of these files, as they are on disk now."""

    def __init__(self, paths: list[str]) -> None:
        names = {os.path.basename(path) for path in paths}
        self._loaded: dict[str, list[FunctionType]] = {path: [] for path in paths}
        for each in gc.get_objects():
            if type(each) is FunctionType and os.path.basename(each.__code__.co_filename) in names:
                self._loaded.get(os.path.realpath(each.__code__.co_filename), []).append(each)
        self._versions = {path: _compiled(path) if loaded else {} for path, loaded in self._loaded.items()}

    def swap(self, path: str) -> bool:
        """Load the file's current code into its functions. Return False if a fresh import might behave differently."""
        if gc.get_freeze_count() and sys.version_info[:2] != (3, 12):  # gc hides frozen objects. 3.12 always has some.
            return False
        if not self._loaded[path]:
            return not is_imported([path])
        old, new = self._versions[path], _compiled(path)
        places = {(code, code.co_firstlineno): place for place, code in old.items()}
        for function in self._loaded[path]:
            # Code that matches nothing we compiled was rewritten on import, as by pytest or a run-time type checker.
            place = places.get((function.__code__, function.__code__.co_firstlineno))
            code = new.get(place) if place else None
            if code is None or code.co_freevars != function.__code__.co_freevars:
                return False
            function.__code__ = code
        self._versions[path] = new
        return True


def _compiled(path: str) -> dict[str, CodeType]:
    """Map each code object's nesting path, such as `/Cart.0/total.0`, to it. The keys do not depend on line numbers."""
    with open(path, "rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        pending = [("", compile(file.read(), path, "exec", dont_inherit=True))]
    found = {}
    while pending:
        place, code = pending.pop()
        found[place] = code
        seen: Counter[str] = Counter()
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                pending.append((f"{place}/{inner.co_name}.{seen[inner.co_name]}", inner))
                seen[inner.co_name] += 1
    return found
