"""Worker threads that each have their own test workspace, and stop together."""

import contextlib
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

from review_loop.core.git.snapshot import Snapshot
from review_loop.spec.mutants.job import MutationJob
from review_loop.spec.runners.workspace import SuiteWorkspace

T = TypeVar("T")


class OutOfTime(Exception):
    """The job's share of the time budget is spent."""


class MustRunAlone(Exception):
    """Copies that run at once would fight over a port, and a mutant would be blamed for the failure."""


class WorkerPool:
    """Use it in a `with` block. However that ends, every process is stopped and every copy removed."""

    def __init__(self, snapshot: Snapshot, job: MutationJob, size: int, deadline: float) -> None:
        self.size = size
        self.stopping = threading.Event()
        self.cleanups = contextlib.ExitStack()
        self._snapshot, self._job, self._deadline = snapshot, job, deadline
        self._workspaces: dict[int, SuiteWorkspace] = {}
        self._pool = ThreadPoolExecutor(size)
        self._busy: list[Future[Any]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        with self.cleanups, self._pool:
            while not all(future.done() for future in self._busy):  # A thread may start a process after a stop.
                for workspace in list(self._workspaces.values()):
                    workspace.sandbox.stop()
                wait(self._busy, 0.05)

    def workspace(self, worker: int) -> SuiteWorkspace:
        if worker not in self._workspaces:
            workspace = SuiteWorkspace(self._snapshot, self._job.package)
            self._workspaces[worker] = self.cleanups.enter_context(workspace)
            for path, content in self._job.checks.items():
                workspace.copy.write(path, content)
        return self._workspaces[worker]

    def check_ports(self) -> None:
        if self.size > 1 and any(each.sandbox.has_bound_a_fixed_port for each in list(self._workspaces.values())):
            raise MustRunAlone

    def run(self, tasks: Sequence[Callable[[int], T]]) -> list[T]:
        """Call each task with the number of a worker. They run at once if there are enough workers."""
        if len(tasks) > self.size:
            return [self.run([task])[0] for task in tasks]
        futures = [self._pool.submit(task, worker) for worker, task in enumerate(tasks)]
        self._busy = list(futures)
        while True:  # In short waits, because a long one cannot be interrupted on Windows.
            done, waiting = wait(futures, max(0, min(0.5, self._deadline - time.monotonic())), FIRST_EXCEPTION)
            for future in done:
                future.result()
            if not waiting:
                return [future.result() for future in futures]
            if time.monotonic() >= self._deadline:
                raise OutOfTime
