"""Any endpoint that speaks OpenAI's chat completions."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

import openai
from openai.types import ReasoningEffort
from openai.types.chat import ChatCompletion, ChatCompletionFunctionToolParam, ChatCompletionMessageParam

from review_loop.models.catalogue import endpoint, key_for
from review_loop.models.model import MOST_OUTPUT, Fault, Reply, Results, Setting, Stop, ToolCall, Usage, fault_of

_UNUSABLE = {"length": Stop.CUT_OFF, "content_filter": Stop.REFUSAL}
_NO_TOOLS = re.compile(r"(?i)(support|enable|requires?).*\btool|\btool.*(support|enable|requires)")
_SMALLEST_WINDOW = 2000  # Tokens.
_WORD = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]+")  # Each takes about one token, or more.


class Connection:
    def __init__(self, timeout: float) -> None:
        key = key_for("openai") or "none"  # Local servers need none, and the SDK refuses an empty one.
        self.client = openai.OpenAI(api_key=key, base_url=endpoint("openai"), timeout=timeout)
        self.without_tools: set[str | None] = set()

    def chat(self, setting: Setting) -> "_Chat":
        return _Chat(self, setting)

    def close(self) -> None:
        self.client.close()


class _Chat:
    def __init__(self, connection: Connection, setting: Setting) -> None:
        self._connection, self._setting = connection, setting
        self._messages: list[ChatCompletionMessageParam] = [{"role": "system", "content": setting.system}]
        self._sent: list[str] = []

    def send(self, texts: Sequence[str], results: Results, most_output: int) -> Reply:
        for identity, text in results:
            self._messages.append({"role": "tool", "tool_call_id": identity, "content": text})
        if texts:
            self._messages.append({"role": "user", "content": "\n\n".join(texts)})
        self._sent += [*texts, *(text for _, text in results)]
        try:
            reply = self._read(self._ask(most_output))
        except (ValueError, TypeError, AttributeError, LookupError):  # The SDK does not check what a server sends.
            raise Fault(Stop.MALFORMED, "the server's reply is not a chat completion") from None
        # Some local servers drop what does not fit and say nothing. Only their count of tokens gives it away (R10).
        if reply.usage and _is_cut(reply.usage.input, self._sent):
            return reply._replace(stop=Stop.OVERFLOW, reason=f"only {reply.usage.input:,} tokens were taken in")
        return reply

    def _ask(self, most_output: int) -> ChatCompletion:
        choice, has_tools = self._setting.choice, self._setting.choice.model not in self._connection.without_tools
        tools: list[ChatCompletionFunctionToolParam] = [
            {"type": "function", "function": {"name": name, "description": description, "parameters": dict(schema)}}
            for name, description, schema in self._setting.tools
        ]
        try:
            return self._connection.client.chat.completions.create(
                model=str(choice.model),
                messages=self._messages,
                tools=tools if tools and has_tools else openai.omit,
                # Only under a budget, since a server with a lower limit of its own refuses a higher one.
                max_completion_tokens=most_output if most_output < MOST_OUTPUT else openai.omit,
                reasoning_effort=cast(ReasoningEffort, choice.effort) or openai.omit,
            )
        except openai.APIStatusError as error:
            if not (has_tools and error.status_code == 400 and _NO_TOOLS.search(error.message)):
                raise fault_of(error.status_code, error.message) from None
        except openai.APIError as error:
            raise fault_of(None, f"{error.message} {error.__cause__ or ''}") from None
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
            usage = Usage(int(used.prompt_tokens), int(used.completion_tokens or 0), int(cached or 0))
        said = kept["content"]
        text = said if isinstance(said, str) else "".join(part.get("text", "") for part in said)
        stop = Stop.REFUSAL if message.refusal else _UNUSABLE.get(reason)
        return Reply(text, tuple(calls), usage, str(reason or ""), stop)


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
