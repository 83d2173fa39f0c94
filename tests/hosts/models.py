"""Scripted models behind the two wire formats that the hosts speak.

A script is a generator function. It is given the first `Request`, yields a `Call`, is sent the request that answers
it, and so on; what it returns is the model's last message.
"""

import json
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler


@dataclass
class Call:
    tool: str
    arguments: dict
    namespace: str | None = None  # Codex groups some of its tools.


@dataclass
class Request:
    """What the host delivered: all of its text, and the result of the latest call."""

    text: str
    result: str | None


class ScriptedModel:
    def __init__(self):
        self.play(None)

    def play(self, script):
        self.requests = []
        self.failure = None
        self._script = script
        self._steps = None

    def handler(self):
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                kind, text = model.answer(self.path.partition("?")[0], body)
                self.send_response(200)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(text.encode())))
                self.end_headers()
                self.wfile.write(text.encode())

            def log_message(self, *_):
                pass

        return Handler

    def _next(self, body, request):
        if not body.get("tools"):  # The host's own errands, such as naming the conversation.
            return "ok"
        self.requests.append(request)
        try:
            if self._steps is None:
                self._steps = self._script(request)
                return next(self._steps)
            return self._steps.send(request)
        except StopIteration as end:
            return end.value or "Done."
        except Exception as error:  # A dropped connection would only make the host retry. The driver raises it.
            self.failure = error
            return "The script failed."


class AnthropicMessages(ScriptedModel):
    def answer(self, path, body):
        usage = {"input_tokens": len(json.dumps(body)) // 4, "output_tokens": 1}
        if path.endswith("/count_tokens"):
            return "application/json", json.dumps(usage)
        results = [
            text_in(block["content"])
            for message in body["messages"]
            for block in message["content"]
            if isinstance(block, dict) and block["type"] == "tool_result"
        ]
        step = self._next(body, Request(text_in(body["messages"]), results[-1] if results else None))
        if isinstance(step, Call):
            block = {"type": "tool_use", "id": f"toolu_{len(self.requests)}", "name": step.tool, "input": {}}
            delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
        else:
            block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
        message = {"id": f"msg_{len(self.requests)}", "type": "message", "role": "assistant", "content": []}
        return event_stream(
            {"type": "message_start", "message": message | {"model": body["model"], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        )


class OpenAIResponses(ScriptedModel):
    def answer(self, path, body):
        results = [text_in(item["output"]) for item in body["input"] if item.get("type") == "function_call_output"]
        step = self._next(body, Request(text_in(body["input"]), results[-1] if results else None))
        number = len(self.requests)
        if isinstance(step, Call):
            arguments = json.dumps(step.arguments)
            item = {"type": "function_call", "call_id": f"call_{number}", "name": step.tool, "arguments": arguments}
            item |= {"namespace": step.namespace} if step.namespace else {}
        else:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
        return event_stream(
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{number}"}},
        )


def event_stream(*events):
    return "text/event-stream", "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def text_in(value):
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_in, value)))
    if isinstance(value, dict):
        return text_in([value.get(key) for key in ("text", "content", "output")])
    return value or ""
