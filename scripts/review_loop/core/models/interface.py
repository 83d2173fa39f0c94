"""What is sent to a model and what comes back, whichever the back end."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from review_loop.core.masking import mask
from review_loop.core.text import shorten

MAX_OUTPUT_TOKENS = 32_000  # In one reply, thinking included.
ToolResults = Sequence[tuple[str, str]]  # The id and result of each call in the last reply. Some servers repeat an id.


class StopReason(StrEnum):
    DONE = "done"
    RATE_LIMIT = "rate_limit"
    OVERLOADED = "overloaded"
    TIMEOUT = "timeout"
    DENIED = "denied"
    REFUSAL = "refusal"
    CUT_OFF = "cut_off"
    MALFORMED = "malformed"
    OVERFLOW = "overflow"
    TURN_LIMIT = "turn_limit"
    BUDGET = "budget"
    INTERRUPTED = "interrupted"
    FAILED = "failed"

    @property
    def is_about_the_request(self) -> bool:
        """Whether a new conversation, on other patches or with another model, may well succeed."""
        return self in ("overflow", "cut_off", "refusal", "malformed", "turn_limit")


class ModelError(Exception):
    def __init__(self, stop: StopReason, note: str) -> None:
        self.stop, self.note = stop, shorten(mask(note), 300)  # A server may echo the key that it refuses.
        super().__init__(self.note)


class TokenUsage(NamedTuple):
    input: int = 0  # Includes `cached` and `cache_written`.
    output: int = 0
    cached: int = 0
    cache_written: int = 0


class ModelChoice(NamedTuple):
    backend: str
    model: str | None  # None leaves the choice to the program or the host.
    effort: str | None = None

    def __repr__(self) -> str:
        # This text is hashed into stored signatures and cache keys, so it must not change with the class's name.
        return f"Choice(backend={self.backend!r}, model={self.model!r}, effort={self.effort!r})"


class Tool(NamedTuple):
    name: str
    description: str
    schema: Mapping[str, Any]


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: object


class Reply(NamedTuple):
    text: str
    calls: tuple[ToolCall, ...] = ()
    usage: TokenUsage | None = None
    reason: str = ""  # The back end's own word for why the reply ended.
    stop: StopReason | None = None  # Set if the model was reached, but its reply cannot be used.
    had_tools: bool = True  # False if the tools that were offered did not reach the model.


class ChatSetup(NamedTuple):
    choice: ModelChoice
    system: str
    tools: Sequence[Tool]
    call: Callable[[str, object], str]  # Runs a tool, for a back end that has its own loop and so returns no calls.


_STOP_BY_STATUS = {
    **dict.fromkeys((401, 402, 403), StopReason.DENIED),
    **dict.fromkeys((408, 504), StopReason.TIMEOUT),
    **dict.fromkeys((502, 503, 529), StopReason.OVERLOADED),
    413: StopReason.OVERFLOW,
    429: StopReason.RATE_LIMIT,
}
# Errors inside a stream, and those that a program passes on, have no HTTP status of their own.
_STOP_PATTERNS = {
    StopReason.OVERFLOW: r"context[ _](length|window|size)|prompt is too long|too many tokens|maximum (input )?length",
    StopReason.RATE_LIMIT: r"\b429\b|rate[ _]limit|usage limit|hit your .*limit",
    StopReason.OVERLOADED: r"\b(529|503)\b|overloaded|high demand|at capacity",
    StopReason.TIMEOUT: r"timed? ?out",
    StopReason.DENIED: r"\b401\b|unauthori[sz]ed|not logged in|invalid api key",
    StopReason.CUT_OFF: r"max_output_tokens|output token maximum|stream closed before",
    StopReason.REFUSAL: r"content_filter|usage policy",
}


def model_error(status: int | None, message: str) -> ModelError:
    by_wording = (stop for stop, pattern in _STOP_PATTERNS.items() if re.search(pattern, message, re.IGNORECASE))
    return ModelError(_STOP_BY_STATUS.get(status or 0) or next(by_wording, StopReason.FAILED), message)
