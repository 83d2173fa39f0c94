"""What the seats of one run share while they work side by side."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from review_loop.core.errors import Failure
from review_loop.core.ledger.database import Ledger
from review_loop.core.models.catalogue import connect
from review_loop.core.models.interface import Connection, ModelError, StopReason
from review_loop.core.policy.config import ReviewConfig
from review_loop.panel import store
from review_loop.panel.budget import BudgetTracker
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.review import Member

Progress = Callable[[Member, str], None]
Job = tuple[Member, Callable[[], None]]


class PanelExecutor:
    def __init__(
        self,
        writing: Callable[[], AbstractContextManager[Ledger]],
        purse: BudgetTracker,
        desk: ReviewTools,
        config: ReviewConfig,
        progress: Progress,
        is_wanted: Callable[[], bool],
    ) -> None:
        self.desk, self.config, self.purse, self.is_wanted = desk, config, purse, is_wanted
        self._writing, self._progress = writing, progress
        self._backends: dict[str, Connection] = {}
        self._lock, self._is_closed = threading.Lock(), False

    def backend(self, seat: Member) -> Connection:
        name = seat.choice.backend
        if name not in self._backends:
            self._backends[name] = connect(name, self.config.timeout, self.desk.base.repository.root)
        return self._backends[name]

    @contextmanager
    def writing(self) -> Iterator[Ledger]:
        with self._lock:
            self.require_open()
            with self._writing() as ledger:
                yield ledger

    def require_open(self) -> None:
        if self._is_closed:
            raise ModelError(StopReason.INTERRUPTED, "")

    def tell(self, seat: Member, news: str) -> None:
        with self._lock:
            if not self._is_closed:
                self._progress(seat, news)

    def run_all(self, jobs: Sequence[Job]) -> None:
        """One job's fault is recorded on its seat, and ends no other. The threads do not outlive Ctrl-C."""
        for seat, _ in jobs:
            self.backend(seat)
        waiting, crashes = deque(jobs), list[Failure]()
        workers = [
            threading.Thread(target=self._work, args=(waiting, crashes), daemon=True)
            for _ in jobs[: self.config.parallel]
        ]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        if crashes:
            raise crashes[0]

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for backend in self._backends.values():
            backend.close()

    def _work(self, waiting: deque[Job], crashes: list[Failure]) -> None:
        while True:
            try:
                seat, job = waiting.popleft()
            except IndexError:
                return
            try:
                job()
            except Exception as error:
                fault = (
                    error
                    if isinstance(error, ModelError)
                    else ModelError(StopReason.FAILED, f"{type(error).__name__}: {error}")
                )
                try:
                    with self.writing() as ledger:
                        store.record_stop(ledger, seat, fault.stop, fault.note)
                except ModelError:
                    return
                except Failure as failure:  # The ledger itself has failed.
                    crashes.append(failure)
                    return
                self.tell(seat, f"stopped ({fault.stop.replace('_', ' ')})")
