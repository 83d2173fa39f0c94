"""Running the members of one review in parallel, with the connections, budget and ledger that they share."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from review_loop.core.errors import Failure
from review_loop.core.ledger.file import Ledger
from review_loop.core.models.catalogue import connect
from review_loop.core.models.interface import Connection, ModelError, StopReason
from review_loop.core.policy.config import ReviewConfig
from review_loop.panel import store
from review_loop.panel.budget import BudgetTracker
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.review import Member

OnProgress = Callable[[Member, str], None]
LedgerWriter = Callable[[], AbstractContextManager[Ledger]]
Job = tuple[Member, Callable[[], None]]


@dataclass
class PanelExecutor:
    open_writer: LedgerWriter
    budget: BudgetTracker
    tools: ReviewTools
    config: ReviewConfig
    on_progress: OnProgress
    is_wanted: Callable[[], bool]

    def __post_init__(self) -> None:
        self.connections: dict[str, Connection] = {}  # By back end.
        self._lock, self._is_closed = threading.Lock(), False

    @contextmanager
    def writing(self) -> Iterator[Ledger]:
        with self._lock:
            self.require_open()
            with self.open_writer() as ledger:
                yield ledger

    def require_open(self) -> None:
        if self._is_closed:
            raise ModelError(StopReason.INTERRUPTED, "")

    def report_progress(self, member: Member, news: str) -> None:
        with self._lock:
            if not self._is_closed:
                self.on_progress(member, news)

    def run_all(self, jobs: Sequence[Job]) -> None:
        """One job's error is recorded on its member, and stops no other. The threads do not outlive Ctrl-C."""
        for backend in dict.fromkeys(member.choice.backend for member, _ in jobs):
            if backend not in self.connections:
                self.connections[backend] = connect(backend, self.config.timeout, self.tools.base.repository.root)
        queue, failures, threads = deque(jobs), list[Failure](), min(len(jobs), self.config.parallel)
        workers = [threading.Thread(target=self._work, args=(queue, failures), daemon=True) for _ in range(threads)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        if failures:
            raise failures[0]

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for connection in self.connections.values():
            connection.close()

    def _work(self, queue: deque[Job], failures: list[Failure]) -> None:
        while True:
            try:
                member, job = queue.popleft()
            except IndexError:
                return
            try:
                job()
            except Exception as error:
                if not isinstance(error, ModelError):
                    error = ModelError(StopReason.FAILED, f"{type(error).__name__}: {error}")
                try:
                    with self.writing() as ledger:
                        store.record_stop(ledger, member, error.stop, error.note)
                except ModelError:  # The run was interrupted.
                    return
                except Failure as failure:  # The ledger itself has failed.
                    failures.append(failure)
                    return
                self.report_progress(member, f"stopped ({error.stop.replace('_', ' ')})")
