"""One conversation with a model: paid for from the budget, and recorded turn by turn."""

import json
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

from review_loop.core.models.interface import (
    MAX_OUTPUT_TOKENS,
    ChatSetup,
    ModelError,
    Reply,
    StopReason,
    TokenUsage,
    Tool,
    ToolResults,
)
from review_loop.core.models.prices import cost_of
from review_loop.panel import store
from review_loop.panel.answers import MalformedAnswer
from review_loop.panel.budget import BYTES_A_TOKEN
from review_loop.panel.executor import PanelExecutor
from review_loop.panel.inputs import messages
from review_loop.panel.inputs.chunks import size
from review_loop.panel.inputs.tools import NEXT_PATCHES, ToolResult
from review_loop.panel.review import Chunk, ChunkRead, Member

T = TypeVar("T")
REPAIRS = 2  # Times that a malformed answer is asked for again.
_MOST_LOOK_UPS = 40
_MOST_LOOKED_UP = 160_000  # Bytes.
_SPARE_TURNS = 50
_FREE = (
    StopReason.RATE_LIMIT,
    StopReason.OVERLOADED,
    StopReason.DENIED,
    StopReason.OVERFLOW,
)  # A request that times out may be billed.


def ask_again(fault: object) -> str:
    return f"That answer could not be read. {fault} Give it again, as the JSON object that was asked for."


class Conversation:
    def __init__(
        self, room: PanelExecutor, seat: Member, tools: Sequence[Tool], deliveries: Sequence[list[Chunk]] = ()
    ) -> None:
        self.room, self.seat, self.to_come = room, seat, deque(deliveries)
        self.sending: list[Chunk] = []
        self.held: list[Chunk] = []  # Those that the model has replied after.
        self.on_read: Callable[[], None] = lambda: None
        self.on_aside: Callable[[Reply], None] = lambda _: None  # For a reply that calls a tool.
        self.on_unusable: Callable[[Reply], None] = lambda _: None  # For one that is cut off, or the like.
        self._chat = room.backend(seat).chat(ChatSetup(seat.choice, seat.prompt.system, tools, self._call))
        self._turns_left = _SPARE_TURNS + len(deliveries)
        self._look_ups = self._looked_up = 0
        self._sent = size(seat.prompt.system) + size(json.dumps(tools))

    def next_patches(self) -> str:
        if not self.to_come:
            return "You have been given every patch."
        pieces = self.to_come.popleft()
        self.sending += pieces
        return messages.patches(pieces, sum(map(len, self.to_come)))

    def say(self, *texts: str) -> str:
        """The model's answer, once it has stopped calling tools."""
        with self.room.writing() as ledger:
            for text in texts:
                store.record_return(ledger, self.seat, "message", {}, text)
        reply = self._send(texts, ())
        while reply.calls:
            self.on_aside(reply)
            reply = self._send((), [(call.id, self._call(call.name, call.arguments)) for call in reply.calls])
        return reply.text

    def ask(self, read: Callable[[str], T], *texts: str) -> T:
        for _ in range(1 + REPAIRS):
            try:
                return read(self.say(*texts))
            except MalformedAnswer as error:
                fault = str(error)
                texts = (ask_again(fault),)
        raise ModelError(StopReason.MALFORMED, fault)

    def _send(self, texts: Sequence[str], results: ToolResults) -> Reply:
        if not self.room.is_wanted():
            raise ModelError(StopReason.INTERRUPTED, "")
        self._turns_left -= 1
        if self._turns_left < 0:
            raise ModelError(StopReason.TURN_LIMIT, "the model went on calling tools, and gave no answer")
        self._sent += sum(map(size, (*texts, *(text for _, text in results))))
        purse, model = self.room.purse, self.seat.choice.model
        reserved = purse.reserve(model, self._sent)
        began, reply, fault = time.monotonic(), Reply("", (), None, ""), None
        try:
            self.room.require_open()
            reply = self._chat.send(texts, results, reserved.output)
        except ModelError as error:
            reply, fault = Reply(error.note, (), TokenUsage() if error.stop in _FREE else None, "", error.stop), error
        finally:
            purse.settle(model, reserved, reply.usage or TokenUsage(reserved.input, size(reply.text) // BYTES_A_TOKEN))
        cost = 0 if fault and reply.usage else cost_of(model, reply.usage, self.room.config.prices)
        # A line is read once a model has replied with it in view (R10).
        arrived = [] if fault or reply.stop is StopReason.OVERFLOW else self.sending
        with self.room.writing() as ledger:
            store.record_turn(ledger, self.seat, reply, cost, time.monotonic() - began, reserved.input)
            store.record_reads(ledger, (ChunkRead(self.seat.number, piece.number, False) for piece in arrived))
            if not reply.had_tools:
                store.record_lack_of_tools(ledger, self.seat)
        if reply.stop and not fault:
            self.on_unusable(reply)
        if arrived:
            self.held, self.sending = [*self.held, *arrived], []
            self.on_read()
        if (
            reply.stop is StopReason.CUT_OFF
            and reply.usage
            and reserved.output <= reply.usage.output < MAX_OUTPUT_TOKENS
        ):
            raise purse.spent_out()
        if reply.stop:
            raise fault or ModelError(reply.stop, f"the model's reply ended with: {reply.reason or 'nothing'}")
        self._sent += size(reply.text)
        return reply

    def _call(self, name: str, arguments: object) -> str:
        if name == NEXT_PATCHES.name and self.seat.is_reviewer:
            returned = ToolResult(self.next_patches())
        elif self._look_ups >= _MOST_LOOK_UPS or self._looked_up >= _MOST_LOOKED_UP:
            returned = ToolResult("No look-ups are left. Report what you could not settle as unsure.")
        else:
            returned = self.room.desk.look_up(name, arguments)
            self._look_ups, self._looked_up = self._look_ups + 1, self._looked_up + size(returned.text)
        with self.room.writing() as ledger:
            store.record_return(ledger, self.seat, name, arguments, returned.text, returned.shown)
        return returned.text
