"""Answers one JSON request for each line on stdin; `forking_tester.ForkClient` is the other end.

There are two places to fork from. A `fresh` fork starts before any of the project is imported, and collects the tests
itself. A `collected` fork starts from a process that has collected them, and swaps the mutant into its functions.
"""

from __future__ import annotations

import builtins
import contextlib
import gc
import json
import os
import random
import select
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any, NoReturn

import pytest
from _pytest import runner

from .reach import ProbeRecorder
from .swap import LoadedFunctions, is_imported

# These plugins would measure, or run the tests in other processes.
_SWITCHED_OFF = {"no_cov": "--no-cov", "numprocesses": "-n0", "benchmark_disable": "--benchmark-disable"}
_UNSURE = {"state": "unsure"}
_USUAL_THRESHOLDS = gc.get_threshold()
gc.set_threshold(100_000)  # Collect rarely until the tests run: start-up makes little garbage.


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Iterator[None]:
    args += [flag for name, flag in _SWITCHED_OFF.items() if hasattr(early_config.known_args_namespace, name)]
    early_config.pluginmanager.register(_serve())
    yield


def _serve() -> ForkedRun:
    """Return only in a forked child, which then carries on as pytest."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.dup(1)
    devnull = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(devnull, standard)
    paths = json.loads(requests.readline())["paths"]
    # If the project is itself a pytest plugin, it is already imported, so no fork can be fresh.
    _send(answers, _UNSURE if is_imported(paths) else {"state": "ready"})
    collector = None
    for line in requests:
        request = json.loads(line)
        if request["fork"] == "fresh":
            child, pipe = _fork()
            if not child:
                return ForkedRun(request, pipe)
            _send(answers, _watch(child, pipe, request["seconds"]))
            continue
        if collector is None:
            reading, writing = os.pipe()
            child, pipe = _fork()
            if not child:
                os.close(writing)
                return CollectedSession(request, paths, reading, pipe)
            os.close(reading)
            collector = writing, os.fdopen(pipe, "rb")
        answer = b""
        with contextlib.suppress(BrokenPipeError):
            _send(collector[0], request)
            answer = collector[1].readline()
        _send(answers, json.loads(answer) if answer else _UNSURE)
    os._exit(0)


class ForkedRun:
    def __init__(self, request: dict[str, Any], pipe: int) -> None:
        self._request, self._pipe = request, pipe
        self._failed: list[str] = []
        self._seconds: dict[str, float] = {}
        self._recorder = ProbeRecorder(request["marks"]) if "marks" in request else None
        if self._recorder:
            setattr(builtins, request["hook"], self._recorder.probe)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collect_file(self) -> Iterator[None]:
        outcome: Any = yield
        if file := self._request.get("file"):
            found = outcome.get_result()
            outcome.force_result([each for each in found if each.nodeid == file or each.nodeid.endswith("__init__.py")])

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._failed.append(report.nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._failed.append(report.nodeid)
        if report.when == "call" and not report.skipped:
            self._seconds.setdefault(report.nodeid, 0)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        recorder = self._recorder if fixturedef.scope != "function" else None
        if recorder:
            recorder.wide_fixtures += 1
        yield
        if recorder:
            recorder.wide_fixtures -= 1

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> NoReturn:
        if self._recorder:
            self._recorder.end_collection()
        self._run_and_exit(session)

    def _run_and_exit(self, session: Any) -> NoReturn:
        gc.freeze()  # Otherwise garbage collection would copy all the memory that a fork shares with its parent.
        gc.set_threshold(*_USUAL_THRESHOLDS)
        items = [] if self._failed else self._selected_tests(session.items)
        for index, (item, limit) in enumerate(items):
            self._run(item, items[index + 1][0] if index + 1 < len(items) else None, limit)
            if self._failed and "shard" not in self._request:
                break
        with contextlib.suppress(Exception):
            runner.pytest_sessionfinish(session)  # Ends the fixtures that are still open after a failure.
        answer: dict[str, Any] = {"state": "failed" if self._failed else "passed", "failed": self._failed}
        if self._recorder:
            gc.unfreeze()
            answer.update(seconds=self._seconds, reach=self._recorder.summary())
        _send(self._pipe, answer)
        os._exit(0)

    def _selected_tests(self, items: list[Any]) -> list[tuple[Any, float]]:
        """Return each test with the processor time that it may take; zero for no limit."""
        if files := set(self._request["files"]):
            items = [item for item in items if item.nodeid.partition("::")[0] in files]
        if "shard" in self._request:
            return [(item, 0) for item in _shard(items, *self._request["shard"])]
        limits: dict[str, float] = self._request["tests"]
        places = {name: place for place, name in enumerate(limits)}
        named = sorted((item for item in items if item.nodeid in limits), key=lambda item: places[item.nodeid])
        # If a named test is not found, as when its name differs between processes, run all the other tests too.
        wants_rest = self._request.get("rest") or len({item.nodeid for item in named}) < len(limits)
        rest = [item for item in items if item.nodeid not in limits] if wants_rest else []
        return [(item, limits.get(item.nodeid, 0)) for item in (*named, *rest)]

    def _run(self, item: Any, following: Any, limit: float) -> None:
        _send(self._pipe, item.nodeid)
        item.repr_failure = item._repr_failure_py = lambda *_, **__: ""  # A traceback can cost more than the test.
        signal.setitimer(signal.ITIMER_PROF, limit)
        began = _now()
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        if item.nodeid in self._seconds:
            self._seconds[item.nodeid] = _now() - began
        if self._recorder:
            self._recorder.end_test(item.nodeid)


class CollectedSession(ForkedRun):
    """Collects the tests once, perhaps with probes but never with a mutant, and then forks for each request."""

    def __init__(self, request: dict[str, Any], paths: list[str], requests: int, answers: int) -> None:
        super().__init__(request, answers)
        self._paths, self._requests = paths, requests

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> NoReturn:
        if self._recorder:
            self._recorder.end_collection()
        answers, functions = self._pipe, LoadedFunctions(self._paths)
        capture = session.config.pluginmanager.getplugin("capturemanager")
        is_sure = not self._failed and threading.active_count() == 1  # A fork has none of the other threads.
        for line in os.fdopen(self._requests, "rb"):
            self._request = json.loads(line)
            if is_sure and self._request["fork"] == "unload_probes":
                is_sure, self._recorder = all(map(functions.swap, self._paths)), None
            if not is_sure or self._request["fork"] != "collected":
                _send(answers, {"state": "ready"} if is_sure else _UNSURE)
                continue
            child, self._pipe = _fork()
            if child:
                _send(answers, _watch(child, self._pipe, self._request["seconds"]))
                if capture:
                    capture.read_global_capture()  # Empty the capture file, which all forks share.
            elif "path" in self._request and not functions.swap(self._request["path"]):
                _send(self._pipe, _UNSURE)
                os._exit(0)
            else:
                if self._recorder:
                    self._recorder.process = os.getpid()
                self._run_and_exit(session)
        os._exit(0)


def _shard(items: list[Any], index: int, shards: int) -> list[Any]:
    """A file's tests stay together, as one may need another. A parametrized test's cases may be split up."""
    groups = [item.nodeid if hasattr(item, "callspec") else item.nodeid.partition("::")[0] for item in items]
    mine = set(sorted(set(groups))[index::shards])
    return [item for place, item in enumerate(items) if groups[place] in mine]


def _now() -> float:
    return time.clock_gettime(time.CLOCK_MONOTONIC)  # Tests freeze the usual clocks.


def _fork() -> tuple[int, int]:
    """Return the child's id (0 in the child, which leads a new process group), and this end of a pipe from it."""
    reading, writing = os.pipe()
    state = random.getstate()
    child = os.fork()
    os.close(writing if child else reading)
    if not child:
        os.setpgid(0, 0)
        random.setstate(state)  # Python seeds it anew in a child, which would undo a seed that the tests have set.
    return child, reading if child else writing


def _send(descriptor: int, message: object) -> None:
    data = json.dumps(message).encode() + b"\n"
    while data:
        data = data[os.write(descriptor, data) :]


def _watch(child: int, pipe: int, seconds: float) -> dict[str, Any]:
    """Read the name of each test as the child starts it, then the child's answer. Kill its process group after."""
    deadline, received, status = time.monotonic() + seconds, bytearray(), None
    while not received.endswith(b"}\n") and time.monotonic() < deadline:
        if select.select([pipe], [], [], 0.05)[0]:
            data = os.read(pipe, 1 << 20)
            received += data
            if data:
                continue
        if status is not None:
            break
        # Poll for the child's exit, not for end of file: its own children can hold the pipe open.
        found, code = os.waitpid(child, os.WNOHANG)
        status = code if found else None
    os.close(pipe)
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    if status is None:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    messages = [json.loads(line) for line in received.split(b"\n")[:-1]]
    answer = messages.pop() if messages and isinstance(messages[-1], dict) else {}
    timed_out = status is None or (os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGPROF)
    return {"state": "timeout" if timed_out else "failed", "ran": messages, **answer}
