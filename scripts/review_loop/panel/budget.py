"""Keeping to the budget. A request is made only if it fits in what is left, with the longest reply that it allows."""

import threading
from collections.abc import Iterable, Mapping

from review_loop.core.models.interface import MAX_OUTPUT_TOKENS, ModelError, StopReason, TokenUsage
from review_loop.core.models.prices import Price, cost_of
from review_loop.panel.review import Budget

BYTES_PER_TOKEN = 3  # For code, this overestimates the tokens.
TYPICAL_REPLY_TOKENS = 1000


class BudgetTracker:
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
            # Requests that are under way will cost less than was reserved, so it is worth waiting for them.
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
