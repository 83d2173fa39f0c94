"""The Anthropic SDK."""

import threading
import time
from collections.abc import Sequence
from typing import cast

import anthropic
from anthropic.types import (
    ContentBlockParam,
    Message,
    MessageParam,
    OutputConfigParam,
    TextBlockParam,
    ToolParam,
    ToolResultBlockParam,
)

from review_loop.core.models.catalogue import key_for
from review_loop.core.models.interface import (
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

_WAIT_FOR_CACHE = 5  # Seconds.
_UNUSABLE = {
    None: StopReason.CUT_OFF,  # The stream just ended.
    "max_tokens": StopReason.CUT_OFF,
    "pause_turn": StopReason.CUT_OFF,  # Only the server's own tools bring it, and none is offered.
    "refusal": StopReason.REFUSAL,
    "model_context_window_exceeded": StopReason.OVERFLOW,
    "schema_enforcement_failed": StopReason.MALFORMED,
}


class AnthropicConnection:
    def __init__(self, timeout: float) -> None:
        self.client = anthropic.Anthropic(
            api_key=key_for("anthropic"),
            timeout=timeout,
            http_client=anthropic.DefaultHttpxClient(mounts=WITHOUT_PROXY),
            open_telemetry=False,  # A variable could otherwise put the prompts in another program's traces.
        )
        self.prefixes: dict[int, threading.Event] = {}

    def chat(self, setting: ChatSetup) -> "_AnthropicChat":
        return _AnthropicChat(self, setting)

    def close(self) -> None:
        self.client.close()


class _AnthropicChat:
    def __init__(self, connection: AnthropicConnection, setting: ChatSetup) -> None:
        self._connection, self._setting = connection, setting
        self._messages: list[MessageParam] = []
        self._begun = threading.Event()

    def send(self, texts: Sequence[str], results: ToolResults, most_output: int) -> Reply:
        blocks = [TextBlockParam(type="text", text=text) for text in texts]
        if not self._messages and len(blocks) > 1:
            blocks[-2]["cache_control"] = {"type": "ephemeral"}
            self._wait_for_prefix(texts[:-1])
        answers = [ToolResultBlockParam(type="tool_result", tool_use_id=i, content=text) for i, text in results]
        self._messages.append({"role": "user", "content": [*answers, *blocks]})
        try:
            message = self._ask(most_output)
        finally:
            self._begun.set()
        self._keep(message)
        used = message.usage
        cached, written = used.cache_read_input_tokens or 0, used.cache_creation_input_tokens or 0
        return Reply(
            "".join(block.text for block in message.content if block.type == "text"),
            tuple(ToolCall(each.id, each.name, each.input) for each in message.content if each.type == "tool_use"),
            TokenUsage(used.input_tokens + cached + written, used.output_tokens, cached, written),
            message.stop_reason or "",
            _UNUSABLE.get(message.stop_reason),
        )

    def _wait_for_prefix(self, prefix: Sequence[str]) -> None:
        """A prefix is in the cache once a reply to it has begun. Reviewers that all set off at once would each pay."""
        choice = self._setting.choice
        first = self._connection.prefixes.setdefault(hash((choice, self._setting.system, *prefix)), self._begun)
        if first is not self._begun:
            first.wait(_WAIT_FOR_CACHE)

    def _keep(self, message: Message) -> None:
        # Thinking goes back untouched. An empty text, which models do send, is refused.
        kept = [each.to_dict(exclude_none=True) for each in message.content if each.type != "text" or each.text.strip()]
        if kept:
            self._messages.append({"role": "assistant", "content": cast(list[ContentBlockParam], kept)})

    def _ask(self, most_output: int, tries: int = 3) -> Message:
        choice, system, tools, _ = self._setting
        offered = [ToolParam(name=x.name, description=x.description, input_schema=dict(x.schema)) for x in tools]
        try:
            with self._connection.client.messages.stream(
                model=str(choice.model),
                max_tokens=most_output,
                system=system,
                messages=self._messages,
                tools=offered or anthropic.omit,
                cache_control={"type": "ephemeral"},
                output_config=cast(OutputConfigParam, {"effort": choice.effort}) if choice.effort else anthropic.omit,
            ) as stream:
                if next(stream, None) is None:
                    raise ModelError(StopReason.MALFORMED, "the reply was not a stream of events")
                self._begun.set()
                return stream.get_final_message()
        except anthropic.APIStatusError as error:
            fault = model_error(error.status_code, error.message)
            # The SDK retries a request, but not a stream that has begun.
            if error.status_code != 200 or fault.stop is not StopReason.OVERLOADED or tries == 1:
                raise fault from None
        except anthropic.APIError as error:
            raise model_error(None, f"{error.message} {error.__cause__ or ''}") from None
        time.sleep(1 / tries)
        return self._ask(most_output, tries - 1)
