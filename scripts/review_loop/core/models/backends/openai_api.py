"""Any endpoint that speaks OpenAI's chat completions."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from review_loop.core.errors import Unfinished
from review_loop.core.models import interface
from review_loop.core.models.backend import WITHOUT_PROXY, Backend, Connection, environment_value, require_api_settings
from review_loop.core.models.interface import ChatSetup, ModelChoice, Reply, StopReason, TokenUsage, model_error

if TYPE_CHECKING:
    from openai import OpenAI
    from openai.types import ReasoningEffort
    from openai.types.chat import ChatCompletion, ChatCompletionFunctionToolParam, ChatCompletionMessageParam

_OPENAI_URL = "https://api.openai.com/v1"
_CUT_OFF_REASONS = ("length", "model_length", "max_tokens", "abort", "error", "insufficient_system_resource")
_FAILED_STOPS = {**dict.fromkeys(_CUT_OFF_REASONS, StopReason.CUT_OFF), "content_filter": StopReason.REFUSAL}
_TOOLS_UNSUPPORTED = re.compile(r"(?i)(support|enable|requires?).*\btool|\btool.*(support|enable|requires)")
_MIN_WINDOW_TOKENS = 2000
_TEMPLATE_TOKENS = 250  # A chat template alone can move the count by this much.
_WORD = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]+")  # Each match is at least about one token.


class OpenAIBackend(Backend):
    # The newest models in the SDK's own list that have a published price.
    default_models: Mapping[str, str] = {"small": "gpt-6-luna", "standard": "gpt-6.1-terra", "large": "gpt-6.1-sol"}

    def is_default(self) -> bool:
        return bool(self.endpoint() or environment_value("MODEL_API_KEY"))

    def endpoint(self) -> str | None:
        return environment_value("MODEL_BASE_URL")

    def model_of_size(self, size: str, configured: Mapping[str, str]) -> str | None:
        default = None if self.endpoint() else self.default_models[size]
        return environment_value("REVIEW_MODEL") or configured.get(size) or default

    def require(self, choice: ModelChoice, root: Path) -> None:
        require_api_settings(choice, self._key(), self.endpoint(), needs_key=not self.endpoint())

    def connect(self, timeout: float, root: Path) -> Connection:
        import openai

        # The server that the SDK's own variables are meant for. It may be a gateway that another program uses.
        sdk_url = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/") or _OPENAI_URL
        if sdk_url != _OPENAI_URL and not self.endpoint() and environment_value("MODEL_API_KEY"):
            raise Unfinished(
                "OPENAI_BASE_URL names a server that MODEL_API_KEY may not be meant for, so nothing was sent.",
                f"set MODEL_BASE_URL to the server that you mean, such as {_OPENAI_URL}",
            )
        key = self._key() or "none"  # Local servers need no key, but the SDK rejects an empty one.
        url = self.endpoint() or sdk_url
        headers = None if url.rstrip("/") == sdk_url else _only_our_headers(key, openai.omit)
        http = openai.DefaultHttpxClient(mounts=WITHOUT_PROXY)
        client = openai.OpenAI(api_key=key, base_url=url, timeout=timeout, default_headers=headers, http_client=http)
        return Connection(partial(_OpenAIChat, client, set()), client.close)

    def _key(self) -> str | None:
        """OpenAI's own key is never sent to another endpoint."""
        return environment_value("MODEL_API_KEY") or (None if self.endpoint() else environment_value("OPENAI_API_KEY"))


BACKEND = OpenAIBackend()


class _OpenAIChat:
    def __init__(self, client: "OpenAI", models_without_tools: set[str | None], setup: ChatSetup) -> None:
        self._client, self._models_without_tools, self._setup = client, models_without_tools, setup
        self._messages: list[ChatCompletionMessageParam] = [{"role": "system", "content": setup.system}]
        self._sent: list[str] = []
        self._input_tokens = 0  # By the server's count, for the last request.
        self._has_tools = True

    def send(self, texts: Sequence[str], results: interface.ToolResults, max_output: int) -> Reply:
        for call_id, text in results:
            self._messages.append({"role": "tool", "tool_call_id": call_id, "content": text})
        if texts:
            self._messages.append({"role": "user", "content": "\n\n".join(texts)})
        new = [*texts, *(text for _, text in results)]
        self._sent += new
        try:
            reply = self._read_reply(self._request(max_output))
        except (ValueError, TypeError, AttributeError, LookupError):  # The SDK does not check what a server sends.
            raise interface.ModelError(StopReason.MALFORMED, "the server's reply is not a chat completion") from None
        # Some local servers silently drop input that does not fit. Only their token count reveals that (R10).
        previous, self._input_tokens = self._input_tokens, reply.usage.input if reply.usage else 0
        if _was_truncated(self._input_tokens, self._sent) or _dropped_old_messages(previous, self._input_tokens, new):
            return reply._replace(stop=StopReason.OVERFLOW, reason=f"only {self._input_tokens:,} tokens were taken in")
        return reply

    def _request(self, max_output: int) -> "ChatCompletion":
        import openai

        choice = self._setup.choice
        self._has_tools = not (self._setup.tools and choice.model in self._models_without_tools)
        tools: list[ChatCompletionFunctionToolParam] = [
            {"type": "function", "function": {"name": x.name, "description": x.description, "parameters": {**x.schema}}}
            for x in self._setup.tools
            if self._has_tools
        ]
        try:
            return self._client.chat.completions.create(
                model=str(choice.model),
                messages=self._messages,
                tools=tools or openai.omit,
                # Sent only when a budget lowers it, since a server rejects a value above its own limit.
                max_completion_tokens=max_output if max_output < interface.MAX_OUTPUT_TOKENS else openai.omit,
                reasoning_effort=cast("ReasoningEffort", choice.effort) or openai.omit,
            )
        except openai.APIStatusError as error:
            if not (tools and error.status_code == 400 and _TOOLS_UNSUPPORTED.search(error.message)):
                raise model_error(error.status_code, error.message) from None
        except openai.APIError as error:
            raise model_error(None, f"{error.message} {error.__cause__ or ''}") from None
        self._models_without_tools.add(choice.model)  # Retry without tools: patches can go in messages.
        return self._request(max_output)

    def _read_reply(self, completion: "ChatCompletion") -> Reply:
        message, reason, counts = completion.choices[0].message, completion.choices[0].finish_reason, completion.usage
        # The whole message goes back, because some servers add signed reasoning that they require.
        fields = message.model_dump(exclude_none=True, exclude={"annotations"}, warnings=False)
        fields = {"role": "assistant", "content": ""} | {key: value for key, value in fields.items() if value}
        self._messages.append(cast("ChatCompletionMessageParam", fields))
        calls = tuple(map(_tool_call, fields.get("tool_calls", ())))
        usage = None
        if counts and counts.prompt_tokens:
            cached = counts.prompt_tokens_details and counts.prompt_tokens_details.cached_tokens
            usage = TokenUsage(int(counts.prompt_tokens), int(counts.completion_tokens or 0), int(cached or 0))
        content = fields["content"]
        text = content if isinstance(content, str) else "".join(map(_answer_text, content))
        stop = StopReason.REFUSAL if message.refusal else _FAILED_STOPS.get(reason)
        return Reply(text, calls, usage, reason=str(reason or ""), stop=stop, had_tools=self._has_tools)


def _only_our_headers(key: str, omit: object) -> dict[str, str]:
    """Override each header that the SDK takes from the environment, since it would send them to any server."""
    custom = (line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n"))
    ours = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    from_environment = ("OpenAI-Organization", "OpenAI-Project", *custom)
    return {name: ours.get(name.title(), cast(str, omit)) for name in from_environment} | ours


def _answer_text(part: Mapping[str, Any]) -> str:
    """Return a content part's text, or nothing if the part is reasoning."""
    is_answer = part.get("type", "text") in ("text", "output_text") and not part.get("thought")
    return part.get("text", "") if is_answer else ""


def _dropped_old_messages(previous_tokens: int, tokens: int, new: Sequence[str]) -> bool:
    """Whether the token count grew too little since the last request, which means old messages were dropped."""
    least_growth = sum(len(_WORD.findall(text)) for text in new) / 2
    is_measurable = previous_tokens >= _MIN_WINDOW_TOKENS and tokens > 0 and least_growth > _TEMPLATE_TOKENS
    return is_measurable and tokens - previous_tokens < least_growth


def _was_truncated(tokens: int, sent: Sequence[str]) -> bool:
    """Whether the token count is too low for what was sent. Just under a power of two suggests a full window."""
    is_full = (1 << (tokens - 1).bit_length()) - tokens < 16
    if tokens < _MIN_WINDOW_TOKENS or not (is_full or tokens < sum(map(len, sent)) / 5):
        return False
    return tokens < sum(len(_WORD.findall(text)) for text in sent) * (1.5 if is_full else 0.5)


def _tool_call(call: Mapping[str, Any]) -> interface.ToolCall:
    arguments = call["function"].get("arguments") or "{}"
    with suppress(ValueError, TypeError, RecursionError):  # The tool then tells the model what is wrong.
        arguments = json.loads(arguments)
    return interface.ToolCall(call["id"], call["function"]["name"], arguments)
