"""Running the members of one review in parallel, with the connections, budget and ledger that they share."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from review_loop.core.errors import Failure
from review_loop.core.ledger.file import Ledger
from review_loop.core.models.backend import Connection
from review_loop.core.models.catalogue import connect
from review_loop.core.models.interface import MAX_OUTPUT_TOKENS, ModelError, StopReason, TokenUsage
from review_loop.core.models.prices import Price, cost_of
from review_loop.core.policy.config import ReviewConfig
from review_loop.panel import store
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.review import Budget, Member

BYTES_PER_TOKEN = 3  # For code, this overestimates the tokens.
TYPICAL_REPLY_TOKENS = 1000
OnProgress = Callable[[Member, str], None]
LedgerWriter = Callable[[], AbstractContextManager[Ledger]]
Job = tuple[Member, Callable[[], None]]


class BudgetTracker:
    """Allows a request only if the remaining budget covers it and the longest reply that it permits."""

    def __init__(
        self, budget: Budget, spent: Iterable[tuple[str | None, TokenUsage]], prices: Mapping[str, Price]
    ) -> None:
        self._budget, self._prices = budget, prices
        self._dollars, self._tokens, self._in_flight = 0.0, 0, 0
        self._settled = threading.Condition()
        for model, usage in spent:
            self._add(model, usage)

    def reserve(self, model: str | None, request_bytes: int) -> TokenUsage:
        """Set aside what a request may cost. The result's `output` is the most tokens that the reply may have."""
        tokens = request_bytes // BYTES_PER_TOKEN
        with self._settled:
            # Wait for requests in flight: they usually cost less than was reserved, which frees budget.
            enough = MAX_OUTPUT_TOKENS // 2
            self._settled.wait_for(lambda: not self._in_flight or self._affordable_output(model, tokens) >= enough)
            reserved = TokenUsage(tokens, self._affordable_output(model, tokens))
            if reserved.output < TYPICAL_REPLY_TOKENS:
                raise self.exhausted_error()
            self._add(model, reserved)
            self._in_flight += 1
        return reserved

    def settle(self, model: str | None, reserved: TokenUsage, used: TokenUsage) -> None:
        with self._settled:
            self._add(model, reserved, sign=-1)
            self._add(model, used)
            self._in_flight -= 1
            self._settled.notify_all()

    def exhausted_error(self) -> ModelError:
        limits = [f"${self._budget.dollars:g}"] if self._budget.dollars else []
        limits += [f"{self._budget.tokens:,} tokens"] if self._budget.tokens else []
        return ModelError(StopReason.BUDGET, f"going on could pass the budget of {' or '.join(limits)}")

    def _affordable_output(self, model: str | None, tokens: int) -> int:
        most = float(MAX_OUTPUT_TOKENS if self._budget.tokens is None else self._budget.tokens - self._tokens - tokens)
        if self._budget.dollars is not None:
            request, with_reply = (self._cost(model, TokenUsage(tokens, output)) for output in (0, MAX_OUTPUT_TOKENS))
            left = self._budget.dollars - self._dollars - request
            most = min(most, MAX_OUTPUT_TOKENS * left / max(with_reply - request, 1e-12))
        return int(min(most, MAX_OUTPUT_TOKENS))

    def _add(self, model: str | None, usage: TokenUsage, sign: int = 1) -> None:
        self._dollars += sign * self._cost(model, usage)
        self._tokens += sign * (usage.input + usage.output)

    def _cost(self, model: str | None, usage: TokenUsage) -> float:
        return 0 if self._budget.dollars is None else cost_of(model, usage, self._prices) or 0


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

    def report_progress(self, member: Member, status: str) -> None:
        with self._lock:
            if not self._is_closed:
                self.on_progress(member, status)

    def run_all(self, jobs: Sequence[Job]) -> None:
        """Run the jobs in parallel. A job's error is recorded on its member, and does not stop the other jobs."""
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
