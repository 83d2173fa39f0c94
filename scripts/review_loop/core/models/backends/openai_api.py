"""Any endpoint that speaks OpenAI's chat completions."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

import openai
from openai.types import ReasoningEffort
from openai.types.chat import ChatCompletion, ChatCompletionFunctionToolParam, ChatCompletionMessageParam

from review_loop.core.errors import Unfinished
from review_loop.core.models.catalogue import endpoint, key_for
from review_loop.core.models.interface import (
    MAX_OUTPUT_TOKENS,
    WITHOUT_PROXY,
    ChatSetup,
    ModelError,
    Reply,
    StopReason,
    TokenUsage,
    ToolCall,
    ToolResults,
    model_error,
)

_OPENAI = "https://api.openai.com/v1"
_UNUSABLE = {
    **dict.fromkeys(
        ("length", "model_length", "max_tokens", "abort", "error", "insufficient_system_resource"), StopReason.CUT_OFF
    ),
    "content_filter": StopReason.REFUSAL,
}
_NO_TOOLS = re.compile(r"(?i)(support|enable|requires?).*\btool|\btool.*(support|enable|requires)")
_SMALLEST_WINDOW = 2000  # Tokens.
_NOTICEABLE = 250  # Tokens. A chat template alone can move the count by less.
_WORD = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]+")  # Each takes about one token, or more.


class OpenAIConnection:
    def __init__(self, timeout: float) -> None:
        key = key_for("openai") or "none"  # Local servers need none, and the SDK refuses an empty one.
        # The server that the SDK's own variables are meant for. It may be a gateway that another program uses.
        usual = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/") or _OPENAI
        if usual != _OPENAI and not endpoint("openai") and os.environ.get("MODEL_API_KEY", "").strip():
            raise Unfinished(
                "OPENAI_BASE_URL names a server that MODEL_API_KEY may not be meant for, so nothing was sent.",
                f"set MODEL_BASE_URL to the server that you mean, such as {_OPENAI}",
            )
        url = endpoint("openai") or usual
        self.client = openai.OpenAI(
            api_key=key,
            base_url=url,
            timeout=timeout,
            default_headers=None if url.rstrip("/") == usual else cast(dict[str, str], _only_our_headers(key)),
            http_client=openai.DefaultHttpxClient(mounts=WITHOUT_PROXY),
        )
        self.without_tools: set[str | None] = set()

    def chat(self, setting: ChatSetup) -> "_OpenAIChat":
        return _OpenAIChat(self, setting)

    def close(self) -> None:
        self.client.close()


class _OpenAIChat:
    def __init__(self, connection: OpenAIConnection, setting: ChatSetup) -> None:
        self._connection, self._setting = connection, setting
        self._messages: list[ChatCompletionMessageParam] = [{"role": "system", "content": setting.system}]
        self._sent: list[str] = []
        self._taken_in = 0  # Tokens, by the server's count for the last request.
        self._has_tools = True

    def send(self, texts: Sequence[str], results: ToolResults, most_output: int) -> Reply:
        for identity, text in results:
            self._messages.append({"role": "tool", "tool_call_id": identity, "content": text})
        if texts:
            self._messages.append({"role": "user", "content": "\n\n".join(texts)})
        new = [*texts, *(text for _, text in results)]
        self._sent += new
        try:
            reply = self._read(self._ask(most_output))
        except (ValueError, TypeError, AttributeError, LookupError):  # The SDK does not check what a server sends.
            raise ModelError(StopReason.MALFORMED, "the server's reply is not a chat completion") from None
        # Some local servers drop what does not fit and say nothing. Only their count of tokens gives it away (R10).
        before, self._taken_in = self._taken_in, reply.usage.input if reply.usage else 0
        if _is_cut(self._taken_in, self._sent) or _has_not_grown(before, self._taken_in, new):
            return reply._replace(stop=StopReason.OVERFLOW, reason=f"only {self._taken_in:,} tokens were taken in")
        return reply

    def _ask(self, most_output: int) -> ChatCompletion:
        choice = self._setting.choice
        self._has_tools = not (self._setting.tools and choice.model in self._connection.without_tools)
        tools: list[ChatCompletionFunctionToolParam] = [
            {"type": "function", "function": {"name": name, "description": description, "parameters": dict(schema)}}
            for name, description, schema in self._setting.tools
        ]
        try:
            return self._connection.client.chat.completions.create(
                model=str(choice.model),
                messages=self._messages,
                tools=tools if tools and self._has_tools else openai.omit,
                # Only under a budget, since a server with a lower limit of its own refuses a higher one.
                max_completion_tokens=most_output if most_output < MAX_OUTPUT_TOKENS else openai.omit,
                reasoning_effort=cast(ReasoningEffort, choice.effort) or openai.omit,
            )
        except openai.APIStatusError as error:
            if not (tools and self._has_tools and error.status_code == 400 and _NO_TOOLS.search(error.message)):
                raise model_error(error.status_code, error.message) from None
        except openai.APIError as error:
            raise model_error(None, f"{error.message} {error.__cause__ or ''}") from None
        self._connection.without_tools.add(choice.model)  # It can still be handed every patch.
        return self._ask(most_output)

    def _read(self, completion: ChatCompletion) -> Reply:
        message, reason, used = completion.choices[0].message, completion.choices[0].finish_reason, completion.usage
        # Whole, because some servers add signed reasoning that must come back.
        kept = message.model_dump(exclude_none=True, exclude={"annotations"}, warnings=False)
        kept = {"role": "assistant", "content": ""} | {key: value for key, value in kept.items() if value}
        self._messages.append(cast(ChatCompletionMessageParam, kept))
        calls = [
            ToolCall(x["id"], x["function"]["name"], _decoded(x["function"].get("arguments") or "{}"))
            for x in kept.get("tool_calls", ())
        ]
        usage = None
        if used and used.prompt_tokens:
            cached = used.prompt_tokens_details and used.prompt_tokens_details.cached_tokens
            usage = TokenUsage(int(used.prompt_tokens), int(used.completion_tokens or 0), int(cached or 0))
        said = kept["content"]
        text = said if isinstance(said, str) else "".join(part.get("text", "") for part in said if _is_answer(part))
        stop = StopReason.REFUSAL if message.refusal else _UNUSABLE.get(reason)
        return Reply(text, tuple(calls), usage, str(reason or ""), stop, self._has_tools)


def _only_our_headers(key: str) -> dict[str, str | openai.Omit]:
    """Cancels each header that the SDK takes from the environment, which it would send to any server."""
    custom = (line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n"))
    ours = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    ambient = ("OpenAI-Organization", "OpenAI-Project", *custom)
    return {**{name: ours.get(name.title(), openai.omit) for name in ambient}, **ours}


def _is_answer(part: dict[str, object]) -> bool:
    """Some servers give reasoning as another part of the content."""
    return part.get("type", "text") in ("text", "output_text") and not part.get("thought")


def _has_not_grown(before: int, now: int, new: Sequence[str]) -> bool:
    """A server that drops the oldest messages counts little more than it did for the last request."""
    least = sum(len(_WORD.findall(text)) for text in new) / 2
    return before >= _SMALLEST_WINDOW and now > 0 and least > _NOTICEABLE and now - before < least


def _is_cut(taken_in: int, sent: Sequence[str]) -> bool:
    """Windows are powers of two, so a count just under one needs less to be doubted."""
    is_full = (1 << (taken_in - 1).bit_length()) - taken_in < 16
    if taken_in < _SMALLEST_WINDOW or not (is_full or taken_in < sum(map(len, sent)) / 5):
        return False
    return taken_in < sum(len(_WORD.findall(text)) for text in sent) * (1.5 if is_full else 0.5)


def _decoded(arguments: object) -> object:
    with suppress(ValueError, TypeError, RecursionError):
        return json.loads(cast(str, arguments))
    return arguments
