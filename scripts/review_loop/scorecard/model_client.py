"""One question to one model."""

from collections.abc import Mapping
from pathlib import Path

from review_loop.core.models.catalogue import connect, require_model
from review_loop.core.models.interface import MAX_OUTPUT_TOKENS, ChatSetup, ModelChoice, ModelError
from review_loop.core.models.prices import Price, cost_of
from review_loop.scorecard.comments.parse import UnusableReview


class ModelClient:
    def __init__(self, choice: ModelChoice, timeout: float, prices: Mapping[str, Price], root: Path) -> None:
        require_model(choice, root)
        self.choice, self._prices = choice, prices
        self._backend = connect(choice.backend, timeout, root)

    def ask(self, system: str, question: str) -> tuple[str, float | None]:
        """The answer, and its cost."""
        try:
            reply = self._backend.chat(ChatSetup(self.choice, system, (), lambda *_: "")).send(
                [question], (), MAX_OUTPUT_TOKENS
            )
        except ModelError as fault:
            raise UnusableReview(f"{fault.stop.replace('_', ' ')}: {fault.note}") from None
        if reply.stop:
            raise UnusableReview(f"{reply.stop.replace('_', ' ')}: {reply.reason}")
        return reply.text, cost_of(self.choice.model, reply.usage, self._prices)

    def close(self) -> None:
        self._backend.close()
