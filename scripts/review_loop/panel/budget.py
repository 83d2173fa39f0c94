"""The budget. A request is made only if it fits in what is left, with the longest reply that it allows."""

import threading
from collections.abc import Iterable, Mapping

from review_loop.core.models.interface import MAX_OUTPUT_TOKENS, ModelError, StopReason, TokenUsage
from review_loop.core.models.prices import Price, cost_of
from review_loop.panel.review import Budget

BYTES_A_TOKEN = 3  # On the dear side for code.
USUAL_OUTPUT = 1000  # Tokens in a reply.


class BudgetTracker:
    def __init__(
        self, budget: Budget, spent: Iterable[tuple[str | None, TokenUsage]], prices: Mapping[str, Price]
    ) -> None:
        self._budget, self._prices = budget, prices
        self._dollars, self._tokens, self._in_flight = 0.0, 0, 0
        self._settled = threading.Condition()
        for model, usage in spent:
            self._add(model, usage, 1)

    def reserve(self, model: str | None, sent: int) -> TokenUsage:
        """What is put by for a request of this many bytes. Its `output` is the most that the reply may have."""
        tokens = sent // BYTES_A_TOKEN
        with self._settled:
            # Requests that are under way will cost less than was put by for them.
            self._settled.wait_for(lambda: not self._in_flight or self._room(model, tokens) >= MAX_OUTPUT_TOKENS // 2)
            reserved = TokenUsage(tokens, self._room(model, tokens))
            if reserved.output < USUAL_OUTPUT:
                raise self.spent_out()
            self._add(model, reserved, 1)
            self._in_flight += 1
        return reserved

    def settle(self, model: str | None, reserved: TokenUsage, used: TokenUsage) -> None:
        with self._settled:
            self._add(model, reserved, -1)
            self._add(model, used, 1)
            self._in_flight -= 1
            self._settled.notify_all()

    def spent_out(self) -> ModelError:
        dollars, tokens = self._budget
        limits = [f"${dollars:g}"] if dollars else []
        limits += [f"{tokens:,} tokens"] if tokens else []
        return ModelError(StopReason.BUDGET, f"going on could pass the budget of {' or '.join(limits)}")

    def _room(self, model: str | None, tokens: int) -> int:
        """For the reply, in tokens."""
        room = float(MAX_OUTPUT_TOKENS if self._budget.tokens is None else self._budget.tokens - self._tokens - tokens)
        if self._budget.dollars is not None:
            asking, whole = (self._cost(model, TokenUsage(tokens, output)) for output in (0, MAX_OUTPUT_TOKENS))
            left = self._budget.dollars - self._dollars - asking
            room = min(room, MAX_OUTPUT_TOKENS * left / max(whole - asking, 1e-12))
        return int(min(room, MAX_OUTPUT_TOKENS))

    def _add(self, model: str | None, usage: TokenUsage, sign: int) -> None:
        self._dollars += sign * self._cost(model, usage)
        self._tokens += sign * (usage.input + usage.output)

    def _cost(self, model: str | None, usage: TokenUsage) -> float:
        return 0 if self._budget.dollars is None else cost_of(model, usage, self._prices) or 0
