"""Lending a reviewer's tools to a headless host, over MCP on this machine alone."""

import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from review_loop.core.models.interface import ChatSetup

NAME = "review"
TOKEN_VARIABLE = "REVIEW_LOOP_TOOL_TOKEN"
_Context = ServerRequestContext[Any, Any]


class ToolServer:
    def __init__(self) -> None:
        self._lent: dict[str, ChatSetup] = {}
        self._listed: set[str] = set()
        server: Server[Any] = Server(NAME, on_list_tools=self._list, on_call_tool=self._call)
        app = server.streamable_http_app(json_response=True, stateless_http=True)
        self._server = uvicorn.Server(uvicorn.Config(app, log_level="critical", server_header=False))
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        threading.Thread(target=self._server.run, args=([listener],), daemon=True).start()

    @contextmanager
    def lending(self, setting: ChatSetup) -> Iterator[str]:
        """The token that stands for this reviewer. Without one, a caller gets no tool."""
        token = secrets.token_urlsafe(24)
        self._lent[token] = setting
        try:
            yield token
        finally:
            del self._lent[token]
            self._listed.discard(token)

    def was_listed(self, token: str) -> bool:
        """Whether the program has asked for this reviewer's tools. One that cannot reach them may go on without."""
        return token in self._listed

    def close(self) -> None:
        self._server.should_exit = self._server.force_exit = True

    async def _list(self, context: _Context, _: object) -> types.ListToolsResult:
        setting = self._lent.get(token := _token(context))
        if setting:
            self._listed.add(token)
        harmless = types.ToolAnnotations(read_only_hint=True)  # Codex requires it.
        return types.ListToolsResult(
            tools=[
                types.Tool(name=name, description=description, input_schema=dict(schema), annotations=harmless)
                for name, description, schema in (setting.tools if setting else ())
            ]
        )

    async def _call(self, context: _Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        setting = self._lent.get(_token(context))
        text = setting.call(call.name, call.arguments or {}) if setting else "No such reviewer."
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=setting is None)


def _token(context: _Context) -> str:
    given: str = context.request.headers.get("authorization", "") if context.request else ""
    return given.removeprefix("Bearer ")
