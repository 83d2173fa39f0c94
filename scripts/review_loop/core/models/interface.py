"""What every back end offers.

Which way the SDKs' requests travel.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from review_loop.core.masking import mask
from review_loop.core.text import shorten

MAX_OUTPUT_TOKENS = 32_000  # Tokens in one reply, thinking included.
ToolResults = Sequence[
    tuple[str, str]
]  # The id and result of each of the last reply's calls. Some servers repeat an id.


class StopReason(StrEnum):
    """Why a reviewer's work ended."""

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
    input: int = 0  # With `cached` and `cache_written`, which are parts of it.
    output: int = 0
    cached: int = 0
    cache_written: int = 0


class ModelChoice(NamedTuple):
    backend: str
    model: str | None  # None: the program's or the host's own.
    effort: str | None = None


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
    calls: tuple[ToolCall, ...]
    usage: TokenUsage | None
    reason: str  # The back end's own word for why it ended.
    stop: StopReason | None = None  # Set if the model was reached, and its reply cannot be used.
    had_tools: bool = True  # False if the tools that it was to have did not reach the model.


class ChatSetup(NamedTuple):
    choice: ModelChoice
    system: str
    tools: Sequence[Tool]
    call: Callable[[str, object], str]  # For a back end that runs its own loop, and so returns no calls.


class Chat(Protocol):
    def send(self, texts: Sequence[str], results: ToolResults, most_output: int) -> Reply:
        """In the first message, all but the last text may be cached. A program cannot be held to `most_output`.

        Raises a Fault if the model was not reached.
        """


class Connection(Protocol):
    def chat(self, setting: ChatSetup) -> Chat: ...

    def close(self) -> None:
        """End whatever it started."""


_BY_STATUS = {
    **dict.fromkeys((401, 402, 403), StopReason.DENIED),
    **dict.fromkeys((408, 504), StopReason.TIMEOUT),
    **dict.fromkeys((502, 503, 529), StopReason.OVERLOADED),
    413: StopReason.OVERFLOW,
    429: StopReason.RATE_LIMIT,
}
# Errors inside a stream, and those that a program passes on, have no status of their own.
_BY_WORDS = {
    StopReason.OVERFLOW: r"context[ _](length|window|size)|prompt is too long|too many tokens|maximum (input )?length",
    StopReason.RATE_LIMIT: r"\b429\b|rate[ _]limit|usage limit|hit your .*limit",
    StopReason.OVERLOADED: r"\b(529|503)\b|overloaded|high demand|at capacity",
    StopReason.TIMEOUT: r"timed? ?out",
    StopReason.DENIED: r"\b401\b|unauthori[sz]ed|not logged in|invalid api key",
    StopReason.CUT_OFF: r"max_output_tokens|output token maximum|stream closed before",
    StopReason.REFUSAL: r"content_filter|usage policy",
}


def model_error(status: int | None, said: str) -> ModelError:
    worded = (stop for stop, words in _BY_WORDS.items() if re.search(words, said, re.IGNORECASE))
    return ModelError(_BY_STATUS.get(status or 0) or next(worded, StopReason.FAILED), said)


# A proxy from the environment would otherwise get the key and the code that are meant for a server on this machine.
WITHOUT_PROXY: dict[str, None] = dict.fromkeys(f"all://{x}" for x in ("localhost", "127.0.0.1", "0.0.0.0", "[::1]"))
