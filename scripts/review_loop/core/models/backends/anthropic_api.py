"""Anthropic's API, through its SDK."""

import threading
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from review_loop.core.models import interface
from review_loop.core.models.backend import WITHOUT_PROXY, Backend, Connection, environment_value, require_api_settings
from review_loop.core.models.interface import ChatSetup, ModelChoice, Reply, StopReason, TokenUsage, model_error

if TYPE_CHECKING:
    from anthropic import Anthropic, types

# The newest models in the SDK's own list that have a published price.
CLAUDE_MODELS = {"small": "claude-haiku-5-5", "standard": "claude-sonnet-5-5", "large": "claude-opus-5-5"}
_MAX_CACHE_WAIT_SECONDS = 5
_FAILED_STOPS = {
    None: StopReason.CUT_OFF,  # The stream just ended.
    "max_tokens": StopReason.CUT_OFF,
    "pause_turn": StopReason.CUT_OFF,  # Only the server's own tools cause it, and none is offered.
    "refusal": StopReason.REFUSAL,
    "model_context_window_exceeded": StopReason.OVERFLOW,
    "schema_enforcement_failed": StopReason.MALFORMED,
}


class AnthropicBackend(Backend):
    default_models = CLAUDE_MODELS

    def is_default(self) -> bool:
        return bool(environment_value("ANTHROPIC_API_KEY") or environment_value("ANTHROPIC_AUTH_TOKEN"))

    def endpoint(self) -> str | None:
        return environment_value("ANTHROPIC_BASE_URL")

    def require(self, choice: ModelChoice, root: Path) -> None:
        key, token = environment_value("ANTHROPIC_API_KEY"), environment_value("ANTHROPIC_AUTH_TOKEN")
        require_api_settings(choice, key, self.endpoint(), needs_key=not token)

    def connect(self, timeout: float, root: Path) -> Connection:
        import anthropic

        client = anthropic.Anthropic(
            api_key=environment_value("ANTHROPIC_API_KEY"),
            timeout=timeout,
            http_client=anthropic.DefaultHttpxClient(mounts=WITHOUT_PROXY),
            open_telemetry=False,  # A variable could otherwise put the prompts in another program's traces.
        )
        return Connection(partial(_AnthropicChat, client, {}), client.close)


BACKEND = AnthropicBackend()


class _AnthropicChat:
    def __init__(self, client: "Anthropic", cached_prefixes: dict[int, threading.Event], setup: ChatSetup) -> None:
        self._client, self._cached_prefixes, self._setup = client, cached_prefixes, setup
        self._messages: list[types.MessageParam] = []
        self._reply_started = threading.Event()

    def send(self, texts: Sequence[str], results: interface.ToolResults, max_output: int) -> Reply:
        blocks: list[types.TextBlockParam] = [{"type": "text", "text": text} for text in texts]
        if not self._messages and len(blocks) > 1:
            blocks[-2]["cache_control"] = {"type": "ephemeral"}
            self._wait_until_cached(texts[:-1])
        result_blocks: list[types.ToolResultBlockParam] = [
            {"type": "tool_result", "tool_use_id": call_id, "content": text} for call_id, text in results
        ]
        self._messages.append({"role": "user", "content": [*result_blocks, *blocks]})
        try:
            message = self._request(max_output)
        finally:
            self._reply_started.set()
        # Thinking blocks must be sent back unchanged. Empty text blocks are dropped, since the API rejects them.
        if content := [x.to_dict(exclude_none=True) for x in message.content if x.type != "text" or x.text.strip()]:
            self._messages.append({"role": "assistant", "content": cast("list[types.ContentBlockParam]", content)})
        usage = message.usage
        cached, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
        return Reply(
            text="".join(block.text for block in message.content if block.type == "text"),
            calls=tuple(interface.ToolCall(x.id, x.name, x.input) for x in message.content if x.type == "tool_use"),
            usage=TokenUsage(usage.input_tokens + cached + written, usage.output_tokens, cached, written),
            reason=message.stop_reason or "",
            stop=_FAILED_STOPS.get(message.stop_reason),
        )

    def _wait_until_cached(self, prefix: Sequence[str]) -> None:
        """Wait for the first reply with this prefix to start, which caches it. Otherwise every reviewer pays for it."""
        key = hash((self._setup.choice, self._setup.system, *prefix))
        first_reply_started = self._cached_prefixes.setdefault(key, self._reply_started)
        if first_reply_started is not self._reply_started:
            first_reply_started.wait(_MAX_CACHE_WAIT_SECONDS)

    def _request(self, max_output: int, tries: int = 3) -> "types.Message":
        import anthropic

        effort = self._setup.choice.effort
        tools: list[types.ToolParam] = [
            {"name": x.name, "description": x.description, "input_schema": dict(x.schema)} for x in self._setup.tools
        ]
        try:
            with self._client.messages.stream(
                model=str(self._setup.choice.model),
                max_tokens=max_output,
                system=self._setup.system,
                messages=self._messages,
                tools=tools or anthropic.omit,
                cache_control={"type": "ephemeral"},
                output_config=cast("types.OutputConfigParam", {"effort": effort}) if effort else anthropic.omit,
            ) as stream:
                if next(stream, None) is None:
                    raise interface.ModelError(StopReason.MALFORMED, "the reply was not a stream of events")
                self._reply_started.set()
                return stream.get_final_message()
        except anthropic.APIStatusError as error:
            classified = model_error(error.status_code, error.message)
            # The SDK retries a request, but not a stream that has started.
            if error.status_code != 200 or classified.stop is not StopReason.OVERLOADED or tries == 1:
                raise classified from None
        except anthropic.APIError as error:
            raise model_error(None, f"{error.message} {error.__cause__ or ''}") from None
        time.sleep(1 / tries)
        return self._request(max_output, tries - 1)
