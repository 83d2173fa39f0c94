"""The budget. A request is made only if it fits in what is left, with the longest reply that it allows."""

import threading
from collections.abc import Iterable, Mapping

from review_loop.models.model import MOST_OUTPUT, Fault, Stop, Usage
from review_loop.models.prices import Price, cost_of
from review_loop.panel.model import Budget

BYTES_A_TOKEN = 3  # On the dear side for code.
USUAL_OUTPUT = 1000  # Tokens in a reply.


class Purse:
    def __init__(self, budget: Budget, spent: Iterable[tuple[str | None, Usage]], prices: Mapping[str, Price]) -> None:
        self._budget, self._prices = budget, prices
        self._dollars, self._tokens, self._in_flight = 0.0, 0, 0
        self._settled = threading.Condition()
        for model, usage in spent:
            self._add(model, usage, 1)

    def reserve(self, model: str | None, sent: int) -> Usage:
        """What is put by for a request of this many bytes. Its `output` is the most that the reply may have."""
        tokens = sent // BYTES_A_TOKEN
        with self._settled:
            # Requests that are under way will cost less than was put by for them.
            self._settled.wait_for(lambda: not self._in_flight or self._room(model, tokens) >= MOST_OUTPUT // 2)
            reserved = Usage(tokens, self._room(model, tokens))
            if reserved.output < USUAL_OUTPUT:
                raise self.spent_out()
            self._add(model, reserved, 1)
            self._in_flight += 1
        return reserved

    def settle(self, model: str | None, reserved: Usage, used: Usage) -> None:
        with self._settled:
            self._add(model, reserved, -1)
            self._add(model, used, 1)
            self._in_flight -= 1
            self._settled.notify_all()

    def spent_out(self) -> Fault:
        dollars, tokens = self._budget
        limits = [f"${dollars:g}"] if dollars else []
        limits += [f"{tokens:,} tokens"] if tokens else []
        return Fault(Stop.BUDGET, f"going on could pass the budget of {' or '.join(limits)}")

    def _room(self, model: str | None, tokens: int) -> int:
        """For the reply, in tokens."""
        room = float(MOST_OUTPUT if self._budget.tokens is None else self._budget.tokens - self._tokens - tokens)
        if self._budget.dollars is not None:
            asking, whole = (self._cost(model, Usage(tokens, output)) for output in (0, MOST_OUTPUT))
            left = self._budget.dollars - self._dollars - asking
            room = min(room, MOST_OUTPUT * left / max(whole - asking, 1e-12))
        return int(min(room, MOST_OUTPUT))

    def _add(self, model: str | None, usage: Usage, sign: int) -> None:
        self._dollars += sign * self._cost(model, usage)
        self._tokens += sign * (usage.input + usage.output)

    def _cost(self, model: str | None, usage: Usage) -> float:
        return 0 if self._budget.dollars is None else cost_of(model, usage, self._prices) or 0
