"""Record which tests reach each probe, and whether a value computed there can outlive the test, as in a cache."""

from __future__ import annotations

import contextlib
import dis
import functools
import gc
import os
import re
import sys
from collections import Counter, defaultdict
from types import CodeType, FrameType
from typing import Any

_MAX_STACK_WALKS = 20  # For one probe in one test.
_CACHE_NAME = re.compile(r"(?i)cache|memo(?!ry)|lazy|singleton|^_+instance")
_RUNNER_MODULES = ("_pytest", "pytest_", "unittest.case", "doctest")
_MUTATING_METHODS = frozenset(("setdefault", "append", "add", "update", "extend", "insert"))
# Saved now, because tests may monkeypatch them.
_getpid, _listdir, _mkdir, _rmdir = os.getpid, os.listdir, os.mkdir, os.rmdir


class ProbeRecorder:
    def __init__(self, marks: str) -> None:
        self.wide_fixtures = 0  # How many fixtures wider than function scope are being set up.
        self._marks = marks
        self.process = _getpid()  # The process that runs the tests.
        self._hits: Counter[str] = Counter()
        self._tests: dict[str, list[str]] = defaultdict(list)
        self._at_import: set[str] = set()
        self._shared: set[str] = set()
        self._callers: dict[str, set[CodeType]] = defaultdict(set)
        self._long_lived: set[int] = set()
        self._stores_of: dict[CodeType, tuple[bool, bool]] = {}

    def probe(self, mark: str, *_: object) -> None:
        self._hits[mark] += 1
        if self._hits[mark] > _MAX_STACK_WALKS:
            return
        if _getpid() != self.process:
            with contextlib.suppress(OSError):
                _mkdir(mark)
        elif self.wide_fixtures or self._may_outlive_test(mark, sys._getframe(1)):
            self._shared.add(mark)

    def end_collection(self) -> None:
        self._at_import = self._take_reached()
        self._long_lived = set(map(id, gc.get_objects()))

    def end_test(self, test: str) -> None:
        for mark in self._take_reached():
            self._tests[mark].append(test)

    def summary(self) -> dict[str, Any]:
        wrapper = type(functools.lru_cache(lambda: None))  # It is written in C, so it has no frame on the stack.
        wrapped = (getattr(each, "__wrapped__", None) for each in gc.get_objects() if type(each) is wrapper)
        cached = {getattr(function, "__code__", None) for function in wrapped}
        return {
            mark.rpartition("/")[2]: {
                "tests": self._tests.get(mark, []),
                "at_import": mark in self._at_import,
                "is_shared": mark in self._shared or not cached.isdisjoint(self._callers[mark]),
            }
            for mark in {*self._tests, *self._at_import}
        }

    def _take_reached(self) -> set[str]:
        # Marks on disk come from other processes, which may serve later tests too, so they count as shared.
        outside = {f"{self._marks}/{name}" for name in _listdir(self._marks)}
        for mark in outside:
            _rmdir(mark)
        self._shared |= outside
        hits, self._hits = self._hits, Counter()
        return outside.union(list(hits))

    def _may_outlive_test(self, mark: str, frame: FrameType | None) -> bool:
        while frame and not str(frame.f_globals.get("__name__")).startswith(_RUNNER_MODULES):
            code = frame.f_code
            self._callers[mark].add(code)
            if code not in self._stores_of:
                self._stores_of[code] = _may_store_values(code)
            globally, on_self = self._stores_of[code]
            if globally or (on_self and self._is_long_lived(frame.f_locals.get("self", frame.f_locals.get("cls")))):
                return True
            frame = frame.f_back
        return False

    def _is_long_lived(self, owner: object) -> bool:
        return id(owner) in self._long_lived and not hasattr(type(owner), "assertEqual")


def _may_store_values(code: CodeType) -> tuple[bool, bool]:
    """Whether the code may store a value beyond the call, and whether it may store one on `self`."""
    steps = list(dis.get_instructions(code))
    kinds = {(step.opname, step.argval) for step in steps if step.opname.startswith("STORE")}
    owners = {_owner(steps[max(0, at - 12) : at], step) for at, step in enumerate(steps) if _writes(step)}
    globally = (
        (code.co_name == "<module>" and not code.co_filename.startswith("<"))
        or any(kind == "STORE_GLOBAL" or (kind == "STORE_DEREF" and name in code.co_freevars) for kind, name in kinds)
        or any(kind == "LOAD_GLOBAL" or name in code.co_freevars for kind, name in owners)
        or any(map(_CACHE_NAME.search, (code.co_name, *code.co_names, *code.co_varnames, *code.co_freevars)))
    )
    return globally, any(name in ("self", "cls") for _, name in owners)


def _writes(step: dis.Instruction) -> bool:
    is_method = step.opname in ("LOAD_METHOD", "LOAD_ATTR")
    return step.opname in ("STORE_ATTR", "STORE_SUBSCR") or (is_method and step.argval in _MUTATING_METHODS)


def _owner(before: list[dis.Instruction], write: dis.Instruction) -> tuple[str, str]:
    """Return the load opcode and name of the `a` in `a.b.c = ...`, `a.b[key] = ...` or `a.b.append(...)`."""
    loads = [
        (step.opname, name)
        for step in before
        if step.opname.startswith(("LOAD_FAST", "LOAD_GLOBAL", "LOAD_DEREF", "LOAD_CONST", "LOAD_SMALL_INT"))
        for name in (step.argval if step.opname.count("LOAD_FAST") == 2 else (step.argval,))
    ]
    found = loads[-2:-1] if write.opname == "STORE_SUBSCR" else loads[-1:]
    return (found[0][0], str(found[0][1])) if found else ("", "")
