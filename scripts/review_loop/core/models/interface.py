"""What every back end offers, and the values that pass through it."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from review_loop.core.masking import mask
from review_loop.core.text import shorten

MAX_OUTPUT_TOKENS = 32_000  # In one reply, thinking included.
ToolResults = Sequence[tuple[str, str]]  # The id and result of each call in the last reply. Some servers repeat an id.


class StopReason(StrEnum):
    """Why a model's work ended."""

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


class ModelError(Exception):
    def __init__(self, stop: StopReason, note: str) -> None:
        self.stop, self.note = stop, shorten(mask(note), 300)  # A server may echo the key that it refuses.
        super().__init__(self.note)


class TokenUsage(NamedTuple):
    input: int = 0  # It includes `cached` and `cache_written`.
    output: int = 0
    cached: int = 0
    cache_written: int = 0


class ModelChoice(NamedTuple):
    backend: str
    model: str | None  # None leaves the choice to the program or the host.
    effort: str | None = None

    def __repr__(self) -> str:
        # This text is hashed into stored signatures and cache keys, so it must not follow the class's name.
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


class Chat(Protocol):
    def send(self, texts: Sequence[str], results: ToolResults, max_output: int) -> Reply:
        """Send the next message, or raise ModelError if the model was not reached.

        In the first message, all but the last text may be cached. A program cannot be limited to `max_output` tokens.
        """


class Connection(Protocol):
    def chat(self, setup: ChatSetup) -> Chat: ...

    def close(self) -> None:
        """End every client, server and process that this connection started."""


class Backend:
    """One way to reach models. A subclass overrides `connect`, and whichever defaults do not suit it."""

    default_models: Mapping[str, str] = {}  # By size: small, standard and large.
    may_shorten_tool_results = False  # If so, patches are given in the prompt and never through a tool.

    def is_default(self) -> bool:
        """Whether the environment selects this back end when no flag or config names one."""
        return False

    def endpoint(self) -> str | None:
        """The URL that the user has set in place of the provider's own."""
        return None

    def model_of_size(self, size: str, configured: Mapping[str, str]) -> str | None:
        return configured.get(size) or self.default_models.get(size)

    def default_family(self) -> str | None:
        """The family of the model that is used when none is named, if that is known."""
        return None

    def require(self, choice: ModelChoice, root: Path) -> None:
        """Raise Unfinished if a key, a program or a setting is missing. `root` is the repository under review."""

    def connect(self, timeout: float, root: Path) -> Connection:
        raise NotImplementedError


def environment_value(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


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
    """Classify a provider's error by its HTTP status, or else by its wording."""
    by_wording = (stop for stop, pattern in _STOP_PATTERNS.items() if re.search(pattern, message, re.IGNORECASE))
    return ModelError(_STOP_BY_STATUS.get(status or 0) or next(by_wording, StopReason.FAILED), message)
