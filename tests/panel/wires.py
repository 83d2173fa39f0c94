"""A scripted model behind the three wire formats that the back ends speak. It proves plumbing, and no more.

A brain is a function from what the server has `Seen` to a text, a `Use` of a tool, or a `Break`.
"""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from hosts.models import event_stream, text_in


@dataclass
class Use:
    tool: str
    arguments: object = field(default_factory=dict)
    saying: str | None = None  # This and `times` are only for chat completions.
    times: int = 1


@dataclass
class Break:
    kind: str  # A key of ERRORS, or: hang, drop, garbage, refusal, cut_off.


@dataclass
class Seen:
    path: str
    body: dict
    headers: dict
    text: str  # All of the conversation but the model's own turns.
    results: list
    turn: int
    was_answered: bool = False

    @property
    def role(self):
        found = re.search(r"(?m)^# Your role: (\w+)", self.text)
        return found[1] if found else "triage" if "`order`" in self.text else None

    @property
    def lines(self):
        """Each changed line in its patches, as (path, side, number)."""
        found, path = set(), None
        for line in self.text.split("\n"):
            if header := re.fullmatch(r"=== (.*?)(?: \(.*\))? ===", line):
                path = header[1]
            elif row := re.match(r"(\d+)([-+]) ", line):
                found.add((path, "added" if row[2] == "+" else "removed", int(row[1])))
        return found


ERRORS = {
    "rate_limit": (429, "rate_limit_error", "Slow down."),
    "overloaded": (529, "overloaded_error", "Overloaded"),
    "overflow": (400, "invalid_request_error", "prompt is too long: 300000 tokens > 200000 maximum"),
    "denied": (401, "authentication_error", "The key {key} is not valid."),
}


class Server:
    def __init__(self, brain):
        self.brain, self.seen, self.crashes = brain, [], []
        self.over = threading.Event()
        self.output_tokens = 50

    def of(self, role):
        return [each for each in self.seen if each.role == role]

    def handler(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                data = self.rfile.read(length := int(self.headers["Content-Length"]))
                if len(data) < length:  # The client was killed.
                    return
                body = json.loads(data)
                if reply := server.answer(self.path.partition("?")[0], body, dict(self.headers)):
                    status, kind, text = reply
                    self.send_response(status)
                    self.send_header("Content-Type", kind)
                    self.send_header("Content-Length", str(len(text.encode())))
                    self.send_header("Retry-After-Ms", "1")
                    self.send_header("Retry-After", "0")
                    self.end_headers()
                    self.wfile.write(text.encode())

            def log_message(self, *_):
                pass

        return Handler

    def answer(self, path, body, headers):
        if path.endswith("/count_tokens"):
            return 200, "application/json", json.dumps({"input_tokens": len(json.dumps(body)) // 4})
        seen = _read(path, body, headers)
        self.seen.append(seen)
        try:
            step = self.brain(seen)
        except Exception as error:
            self.crashes.append(error)
            step = Break("denied")
        kind = step.kind if isinstance(step, Break) else None
        if kind in ("hang", "drop"):
            self.over.wait(60 * (kind == "hang"))
            return None
        if kind in ERRORS:
            return _error(seen, kind)
        if kind == "garbage":
            return 200, "text/html", "<html>Sign in to this network</html>"
        seen.was_answered = True
        write = {"messages": _message, "completions": _completion, "responses": _response}[path.rpartition("/")[2]]
        said = {"refusal": "I will not.", "cut_off": '{"findings": [{"path": "sh'}.get(kind, step)
        return 200, *write(seen, said, kind, self.usage(seen))

    def usage(self, seen):
        return len(json.dumps(seen.body)) // 4, self.output_tokens


def _read(path, body, headers):
    items = body.get("messages") or body["input"]
    blocks = [block for item in items if isinstance(item.get("content"), list) for block in item["content"]]
    results = [text_in(x) for x in (*items, *blocks) if x.get("role") == "tool" or x.get("type") in _RESULTS]
    own = [x for x in items if x.get("role") == "assistant" or x.get("type") == "function_call"]
    text = text_in([body.get("system"), body.get("instructions"), [x for x in items if x not in own]])
    return Seen(path, body, headers, text, results, len(own) + text.count("\n# You answered\n"))


_RESULTS = ("tool_result", "function_call_output")


def _error(seen, kind):
    status, name, message = ERRORS[kind]
    error = {
        "type": name,
        "message": message.format(key=seen.headers.get("X-Api-Key") or seen.headers.get("Authorization")),
    }
    if not seen.path.endswith("/messages"):
        status = 503 if status == 529 else status
        if kind == "overflow":
            error |= {
                "code": "context_length_exceeded",
                "message": "Your input exceeds the context window of this model.",
            }
    return status, "application/json", json.dumps({"type": "error", "error": error})


def _offered(seen, tool):
    names = [each.get("name") for each in seen.body.get("tools", ())]
    return next((name for name in names if name and name.endswith(f"__{tool}")), tool)


def _message(seen, said, kind, usage):
    if isinstance(said, Use):
        block = {"type": "tool_use", "id": f"toolu_{seen.turn}", "name": _offered(seen, said.tool), "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(said.arguments)}, "tool_use"
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": said}
        reason = {"refusal": "refusal", "cut_off": "max_tokens"}.get(kind, "end_turn")
    counts = dict(
        zip(
            ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
            usage,
            strict=False,
        )
    )
    message = {
        "id": f"msg_{id(seen)}",
        "type": "message",
        "role": "assistant",
        "content": [],
        "model": seen.body["model"],
    }
    return event_stream(
        {"type": "message_start", "message": message | {"usage": counts}},
        {
            "type": "content_block_start",
            "index": 0,
            "content_block": {"type": "thinking", "thinking": "", "signature": ""},
        },
        {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "signed"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": block},
        {"type": "content_block_delta", "index": 1, "delta": delta},
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": counts},
        {"type": "message_stop"},
    )


def _completion(seen, said, kind, usage):
    if isinstance(said, Use):
        function = {"name": said.tool, "arguments": json.dumps(said.arguments)}
        call = {"id": f"call_{seen.turn}", "type": "function", "function": function}
        message, reason = {"content": said.saying, "tool_calls": [call] * said.times}, "tool_calls"
    else:
        message = {"content": None, "refusal": said} if kind == "refusal" else {"content": said}
        reason = "length" if kind == "cut_off" else "stop"
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage[:2])}
    return "application/json", json.dumps(
        {"id": "c", "object": "chat.completion", "choices": [choice], "usage": counts}
    )


def _response(seen, said, kind, usage):
    if isinstance(said, Use):
        item = {"type": "function_call", "call_id": f"call_{seen.turn}", "name": said.tool, "namespace": "mcp__review"}
        item["arguments"] = json.dumps(said.arguments)
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": said}]}
    counts = {"input_tokens": usage[0], "output_tokens": usage[1], "total_tokens": sum(usage[:2])}
    end = {"type": "response.completed", "response": {"id": "r", "usage": counts}}
    if kind:
        why = {"reason": "content_filter" if kind == "refusal" else "max_output_tokens"}
        end = {
            "type": "response.incomplete",
            "response": {"id": "r", "status": "incomplete", "incomplete_details": why},
        }
    return event_stream(
        {"type": "response.created", "response": {"id": "r"}}, {"type": "response.output_item.done", "item": item}, end
    )
