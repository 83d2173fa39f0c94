"""One conversation with a model: paid for from the budget, and recorded turn by turn."""

import json
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

from review_loop.core.models import interface
from review_loop.core.models.answers import MalformedAnswer
from review_loop.core.models.interface import ChatSetup, ModelError, Reply, StopReason, TokenUsage, Tool
from review_loop.core.models.prices import cost_of
from review_loop.panel import store
from review_loop.panel.executor import BYTES_PER_TOKEN, PanelExecutor
from review_loop.panel.inputs.chunks import byte_size
from review_loop.panel.inputs.messages import patches_message
from review_loop.panel.inputs.tools import NEXT_PATCHES, ToolResult
from review_loop.panel.review import Chunk, ChunkRead, Member

T = TypeVar("T")
MAX_REPAIRS = 2  # How many times a malformed answer is asked for again.
_MAX_LOOK_UPS = 40
_MAX_LOOK_UP_BYTES = 160_000
_SPARE_TURNS = 50
# A request that times out may still be billed.
_UNBILLED_STOPS = (StopReason.RATE_LIMIT, StopReason.OVERLOADED, StopReason.DENIED, StopReason.OVERFLOW)


def repair_message(problem: str) -> str:
    return f"That answer could not be read. {problem} Give it again, as the JSON object that was asked for."


class Conversation:
    def __init__(
        self, executor: PanelExecutor, member: Member, tools: Sequence[Tool], deliveries: Sequence[list[Chunk]] = ()
    ) -> None:
        self.executor, self.member, self.undelivered = executor, member, deque(deliveries)
        self.in_flight: list[Chunk] = []
        self.delivered: list[Chunk] = []  # Chunks that the model has received and replied to.
        setup = ChatSetup(member.choice, member.prompt.system, tools, self._run_tool)
        self._chat = executor.connections[member.choice.backend].chat(setup)
        self._turns_left = _SPARE_TURNS + len(deliveries)
        self._look_ups = self._look_up_bytes = 0
        self._sent_bytes = byte_size(member.prompt.system) + byte_size(json.dumps(tools))

    def next_patches(self) -> str:
        if not self.undelivered:
            return "You have been given every patch."
        chunks = self.undelivered.popleft()
        self.in_flight += chunks
        return patches_message(chunks, sum(map(len, self.undelivered)))

    def send(self, *texts: str) -> str:
        """Return the model's answer, once it has stopped calling tools."""
        with self.executor.writing() as ledger:
            for text in texts:
                store.record_return(ledger, self.member, "message", {}, ToolResult(text))
        reply = self._take_turn(texts, ())
        while reply.calls:
            self.on_tool_calls(reply)
            reply = self._take_turn((), [(call.id, self._run_tool(call.name, call.arguments)) for call in reply.calls])
        return reply.text

    def ask(self, parse: Callable[[str], T], message: str) -> T:
        for _ in range(1 + MAX_REPAIRS):
            try:
                return parse(self.send(message))
            except MalformedAnswer as error:
                problem = str(error)
                message = repair_message(problem)
        raise ModelError(StopReason.MALFORMED, problem)

    def on_delivery(self) -> None:
        """Called when more chunks have been delivered."""

    def on_tool_calls(self, reply: Reply) -> None:
        """Called with each reply that calls a tool, before the tool is run."""

    def on_unusable(self, reply: Reply) -> None:
        """Called with a reply that was cut off, refused or the like."""

    def _take_turn(self, texts: Sequence[str], results: interface.ToolResults) -> Reply:
        if not self.executor.is_wanted():
            raise ModelError(StopReason.INTERRUPTED, "")
        self._turns_left -= 1
        if self._turns_left < 0:
            raise ModelError(StopReason.TURN_LIMIT, "the model went on calling tools, and gave no answer")
        self._sent_bytes += sum(map(byte_size, (*texts, *(text for _, text in results))))
        budget, model = self.executor.budget, self.member.choice.model
        reserved = budget.reserve(model, self._sent_bytes)
        started, reply, error = time.monotonic(), Reply(""), None
        try:
            self.executor.require_open()
            reply = self._chat.send(texts, results, reserved.output)
        except ModelError as raised:
            error = raised
            reply = Reply(error.note, usage=TokenUsage() if error.stop in _UNBILLED_STOPS else None, stop=error.stop)
        finally:
            estimated = TokenUsage(reserved.input, byte_size(reply.text) // BYTES_PER_TOKEN)
            budget.settle(model, reserved, reply.usage or estimated)
        cost = 0 if error and reply.usage else cost_of(model, reply.usage, self.executor.config.prices)
        # Chunks count as read only once the model has replied to a request that held them (R10).
        arrived = [] if error or reply.stop is StopReason.OVERFLOW else self.in_flight
        with self.executor.writing() as ledger:
            store.record_turn(ledger, self.member, reply, cost, time.monotonic() - started, reserved.input)
            store.record_reads(ledger, (ChunkRead(self.member.number, chunk.number) for chunk in arrived))
            if not reply.had_tools:
                store.record_lack_of_tools(ledger, self.member)
        if reply.stop and not error:
            self.on_unusable(reply)
        if arrived:
            self.delivered, self.in_flight = [*self.delivered, *arrived], []
            self.on_delivery()
        was_limited = reply.usage and reserved.output <= reply.usage.output < interface.MAX_OUTPUT_TOKENS
        if reply.stop is StopReason.CUT_OFF and was_limited:
            raise budget.exhausted_error()
        if reply.stop:
            raise error or ModelError(reply.stop, f"the model's reply ended with: {reply.reason or 'nothing'}")
        self._sent_bytes += byte_size(reply.text)
        return reply

    def _run_tool(self, name: str, arguments: object) -> str:
        if name == NEXT_PATCHES.name and self.member.is_reviewer:
            result = ToolResult(self.next_patches())
        elif self._look_ups >= _MAX_LOOK_UPS or self._look_up_bytes >= _MAX_LOOK_UP_BYTES:
            result = ToolResult("No look-ups are left. Report what you could not settle as unsure.")
        else:
            result = self.executor.tools.look_up(name, arguments)
            self._look_ups, self._look_up_bytes = self._look_ups + 1, self._look_up_bytes + byte_size(result.text)
        with self.executor.writing() as ledger:
            store.record_return(ledger, self.member, name, arguments, result)
        return result.text
