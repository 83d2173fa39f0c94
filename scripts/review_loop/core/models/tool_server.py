"""Serving a reviewer's tools to a headless program, over MCP on loopback."""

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

_Context = ServerRequestContext[Any, Any]


class ToolServer:
    def __init__(self, name: str) -> None:
        self._setups: dict[str, ChatSetup] = {}  # By token.
        self._listed: set[str] = set()
        server: Server[Any] = Server(name, on_list_tools=self._list_tools, on_call_tool=self._call_tool)
        app = server.streamable_http_app(json_response=True, stateless_http=True)
        self._server = uvicorn.Server(uvicorn.Config(app, log_level="critical", server_header=False))
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        threading.Thread(target=self._server.run, args=([listener],), daemon=True).start()

    @contextmanager
    def serving(self, setup: ChatSetup) -> Iterator[str]:
        """Yield the bearer token for this chat's tools. A caller without a token gets no tools."""
        token = secrets.token_urlsafe(24)
        self._setups[token] = setup
        try:
            yield token
        finally:
            del self._setups[token]
            self._listed.discard(token)

    def was_listed(self, token: str) -> bool:
        """Whether the program fetched the tool list. A program that cannot reach the server may run without tools."""
        return token in self._listed

    def close(self) -> None:
        self._server.should_exit = self._server.force_exit = True

    async def _list_tools(self, context: _Context, _: object) -> types.ListToolsResult:
        setup = self._setups.get(token := _bearer_token(context))
        if setup:
            self._listed.add(token)
        read_only = types.ToolAnnotations(read_only_hint=True)  # Codex requires it.
        tools = [
            types.Tool(name=x.name, description=x.description, input_schema=dict(x.schema), annotations=read_only)
            for x in (setup.tools if setup else ())
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(self, context: _Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        setup = self._setups.get(_bearer_token(context))
        text = setup.call(call.name, call.arguments or {}) if setup else "No such reviewer."
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=setup is None)


def _bearer_token(context: _Context) -> str:
    header: str = context.request.headers.get("authorization", "") if context.request else ""
    return header.removeprefix("Bearer ")
