"""The budget. A request is made only if its estimate fits in what is left."""

import threading
from collections.abc import Mapping

from review_loop.models.model import Fault, Stop, Usage
from review_loop.models.prices import Price, cost_of
from review_loop.panel.model import Review

BYTES_A_TOKEN = 3  # On the dear side for code.
ASSUMED_OUTPUT = 1000  # Tokens in a reply.


def guess(sent: int, sent_before: int = 0) -> Usage:
    """For a request of this many bytes, of which some were in the last one."""
    return Usage(sent // BYTES_A_TOKEN, ASSUMED_OUTPUT, sent_before // BYTES_A_TOKEN)


class Purse:
    def __init__(self, review: Review, prices: Mapping[str, Price]) -> None:
        self._budget, self._prices = review.budget, prices
        self._dollars = sum(each.cost or 0 for each in review.spent)
        self._tokens = sum((each.input or 0) + (each.output or 0) for each in review.spent)
        self._in_flight = 0
        self._settled = threading.Condition()

    def reserve(self, model: str | None, expected: Usage) -> None:
        with self._settled:
            # Requests that are under way may cost less than was put by for them.
            self._settled.wait_for(lambda: not self._in_flight or not self._excess(model, expected))
            if excess := self._excess(model, expected):
                raise Fault(Stop.BUDGET, f"the next request would pass the budget of {excess}")
            self._add(model, expected, 1)
            self._in_flight += 1

    def settle(self, model: str | None, expected: Usage, used: Usage | None) -> None:
        """Where a server counts no tokens, the estimate stands."""
        with self._settled:
            self._add(model, expected, -1)
            self._add(model, used or expected, 1)
            self._in_flight -= 1
            self._settled.notify_all()

    def _excess(self, model: str | None, usage: Usage) -> str:
        dollars, tokens = self._budget
        if dollars is not None and self._dollars + self._cost(model, usage) > dollars:
            return f"${dollars:g}"
        return f"{tokens:,} tokens" if tokens is not None and self._tokens + usage.input + usage.output > tokens else ""

    def _add(self, model: str | None, usage: Usage, sign: int) -> None:
        self._dollars += sign * self._cost(model, usage)
        self._tokens += sign * (usage.input + usage.output)

    def _cost(self, model: str | None, usage: Usage) -> float:
        return 0 if self._budget.dollars is None else cost_of(model, usage, self._prices) or 0
