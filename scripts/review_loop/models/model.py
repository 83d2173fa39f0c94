"""What every back end offers."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from review_loop.masking import mask
from review_loop.text import shorten

MOST_OUTPUT = 32_000  # Tokens in one reply, thinking included.
Results = Sequence[tuple[str, str]]  # The id and result of each of the last reply's calls. Some servers repeat an id.


class Stop(StrEnum):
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


class Fault(Exception):
    def __init__(self, stop: Stop, note: str) -> None:
        self.stop, self.note = stop, shorten(mask(note), 300)  # A server may echo the key that it refuses.
        super().__init__(self.note)


class Usage(NamedTuple):
    input: int = 0  # With `cached` and `cache_written`, which are parts of it.
    output: int = 0
    cached: int = 0
    cache_written: int = 0


class Choice(NamedTuple):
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
    usage: Usage | None
    reason: str  # The back end's own word for why it ended.
    stop: Stop | None = None  # Set if the model was reached, and its reply cannot be used.
    had_tools: bool = True  # False if the tools that it was to have did not reach the model.


class Setting(NamedTuple):
    choice: Choice
    system: str
    tools: Sequence[Tool]
    call: Callable[[str, object], str]  # For a back end that runs its own loop, and so returns no calls.


class Chat(Protocol):
    def send(self, texts: Sequence[str], results: Results, most_output: int) -> Reply:
        """In the first message, all but the last text may be cached. A program cannot be held to `most_output`.

        Raises a Fault if the model was not reached.
        """


class Backend(Protocol):
    def chat(self, setting: Setting) -> Chat: ...

    def close(self) -> None:
        """End whatever it started."""


_BY_STATUS = {
    **dict.fromkeys((401, 402, 403), Stop.DENIED),
    **dict.fromkeys((408, 504), Stop.TIMEOUT),
    **dict.fromkeys((502, 503, 529), Stop.OVERLOADED),
    413: Stop.OVERFLOW,
    429: Stop.RATE_LIMIT,
}
# Errors inside a stream, and those that a program passes on, have no status of their own.
_BY_WORDS = {
    Stop.OVERFLOW: r"context[ _](length|window|size)|prompt is too long|too many tokens|maximum (input )?length",
    Stop.RATE_LIMIT: r"\b429\b|rate[ _]limit|usage limit|hit your .*limit",
    Stop.OVERLOADED: r"\b(529|503)\b|overloaded|high demand|at capacity",
    Stop.TIMEOUT: r"timed? ?out",
    Stop.DENIED: r"\b401\b|unauthori[sz]ed|not logged in|invalid api key",
    Stop.CUT_OFF: r"max_output_tokens|output token maximum|stream closed before",
    Stop.REFUSAL: r"content_filter|usage policy",
}


def fault_of(status: int | None, said: str) -> Fault:
    worded = (stop for stop, words in _BY_WORDS.items() if re.search(words, said, re.IGNORECASE))
    return Fault(_BY_STATUS.get(status or 0) or next(worded, Stop.FAILED), said)
