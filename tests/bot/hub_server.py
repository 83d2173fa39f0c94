"""The hub's HTTP server: REST and git on one loopback port, and the faults that a test can put in their way."""

import base64
import contextlib
import json
import math
import re
import socket
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer

from hub_git import NOTHING
from hub_rest import answer, error
from hub_state import NAME, OWNER

API = "/api/v3"
GIT = re.compile(rf"/{OWNER}/{NAME}(?:\.git)?(/info/refs|/git-upload-pack|/git-receive-pack)")


@dataclass
class Trap:
    """For a fault, `action` gives the reply to send in place of the real one, or None to send nothing."""

    method: str | None
    pattern: str
    action: Callable
    times: int = 1
    after: bool = False

    def catches(self, method, path):
        # A broad pattern is meant for the API, and would otherwise be spent on a fetch.
        meant = ".git" in self.pattern or not GIT.fullmatch(path)
        return self.times > 0 and meant and self.method in (None, method) and re.search(self.pattern, path)


def _json_reply(status, headers, body):
    limits = {
        "x-ratelimit-limit": "5000",
        "x-ratelimit-remaining": "4999",
        "x-ratelimit-reset": str(int(time.time()) + 3600),
    }
    content = b"" if body is None else json.dumps(body).encode()
    return status, {"Content-Type": "application/json; charset=utf-8"} | limits | headers, content


def failure(how):
    if how == "drop":
        return None
    if how == "empty":
        return _json_reply(200, {}, None)
    return _json_reply(how, {}, error(how, BaseHTTPRequestHandler.responses[how][0]))


def rate_limited(secondary, wait):
    if secondary:
        return _json_reply(403, {"retry-after": str(wait)}, error(403, "You have exceeded a secondary rate limit."))
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(math.ceil(time.time() + wait))}
    return _json_reply(403, headers, error(403, "API rate limit exceeded for installation."))


class Server(HTTPServer):
    request_queue_size = 256

    def __init__(self, hub):
        super().__init__(("127.0.0.1", 0), Handler)
        self.hub = hub
        self.faults, self.hooks = [], []
        self._connections = {}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def process_request(self, request, address):
        self._connections[request] = threading.Thread(target=self._converse, args=(request, address), daemon=True)
        self._connections[request].start()

    def _converse(self, request, address):
        # A client may be killed at any point of a request.
        with request, contextlib.suppress(OSError):
            self.finish_request(request, address)
        del self._connections[request]

    def stop(self):
        self.shutdown()
        self.server_close()
        for connection, thread in self._connections.copy().items():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            thread.join(5)

    def spring(self, traps, method, path):
        with self.hub.lock:
            trap = next((trap for trap in traps if trap.catches(method, path)), None)
            if trap:
                trap.times -= 1
            return trap


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        content = self._content()
        try:
            reply = self._reply(content)
        except Exception:
            self.server.hub.violations.append(f"{self.command} {self.path}: {traceback.format_exc()}")
            reply = failure(500)
        if reply is None:
            self.close_connection = True
            return
        status, headers, body = reply
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PATCH = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass

    def parse_request(self):
        if not self.raw_requestline.endswith(b"\n"):
            raise ConnectionAbortedError
        return super().parse_request()

    def _exactly(self, size):
        content = self.rfile.read(size)
        if len(content) < size:
            raise ConnectionAbortedError
        return content

    def _content(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self._exactly(int(self.headers.get("Content-Length") or 0))
        chunks = []
        while size := int(self.rfile.readline().strip() or b"0", 16):
            chunks.append(self._exactly(size + 2)[:-2])
        self._exactly(2)
        return b"".join(chunks)

    def _reply(self, content):
        server, method = self.server, self.command
        target, _, query = self.path.partition("?")
        path = target.removeprefix(API)
        if not GIT.fullmatch(target):
            server.hub.log.append((method, path))
        if hook := server.spring(server.hooks, method, path):
            hook.action()
        fault = server.spring(server.faults, method, path)
        if fault is None:
            return self._serve(target, query, content)
        if fault.after:
            self._serve(target, query, content)
        return fault.action()

    def _serve(self, target, query, content):
        hub, authorization = self.server.hub, self.headers.get("Authorization", "")
        if match := GIT.fullmatch(target):
            return self._serve_git(match[1], query, authorization, content)
        if target.startswith(f"{API}/"):
            return _json_reply(*answer(hub, self.command, target.removeprefix(API), query, authorization, content))
        hub.violations.append(f"{self.command} {target}: the hub has no such page")
        return failure(404)

    def _serve_git(self, path, query, authorization, content):
        hub, caller = self.server.hub, None
        scheme, _, encoded = authorization.partition(" ")
        with contextlib.suppress(ValueError):
            user, _, token = base64.b64decode(encoded).decode().partition(":")
            if scheme.lower() == "basic" and user == "x-access-token":
                caller = hub.callers.get(token)
        if caller is None:
            return 401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, b""
        if not hub.may_read(caller):
            return 404, {"Content-Type": "text/plain"}, b"Repository not found.\n"
        if "git-receive-pack" in path + query and not hub.may_write(caller):
            return 403, {"Content-Type": "text/plain"}, b"Write access to repository not granted.\n"
        if path != "/git-receive-pack":
            return hub.bare.serve(self.command, path, query, self.headers, content)
        with hub.lock:
            before = hub.bare.branches()
            reply = hub.bare.serve(self.command, path, query, self.headers, content)
            after = hub.bare.branches()
            for branch in before | after:
                hub.record_push(branch, before.get(branch, NOTHING), after.get(branch, NOTHING), caller.login)
        return reply
