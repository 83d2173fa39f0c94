"""Serving a page to this machine only: the apprentice's page and the dashboard both use this.

The server listens on loopback, answers only at an address with a random token, and lets the page load nothing from
anywhere else. The token is in the path, since a browser would send a cookie to every other port of this machine too.
"""

import errno
import secrets
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.masking import mask
from review_loop.core.output.escape import printable

_MAX_FORM_BYTES = 750_000  # Room for the longest review, once it is percent-encoded.


class PageRequest(NamedTuple):
    name: str  # What follows the token in the path. It is empty for the page itself.
    is_post: bool
    form: Mapping[str, str]  # The posted form, or else the query.


Responder = Callable[[PageRequest], Response | None]  # None means "not found".


def serve_locally(
    respond: Responder, sources: str, announce: Callable[[str], None], if_sandboxed: Unfinished, port: int = 0
) -> None:
    """Serve until interrupted. `sources` says where style and script may come from, and `announce` gets the URL."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Unfinished(f"port {port} is in use.", "give another, or leave out --port") from None
        raise if_sandboxed from None
    token = secrets.token_urlsafe(24)
    with listener, suppress(KeyboardInterrupt):
        app = _make_app(respond, sources, token)
        config = uvicorn.Config(app, log_level="error", lifespan="off", server_header=False)
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/")
        uvicorn.Server(config).run([listener])


def failure_response(failure: Failure, status: int) -> Response:
    return PlainTextResponse(mask(f"error: {printable(failure.fault)}\nfix:   {printable(failure.fix)}\n"), status)


def _make_app(respond: Responder, sources: str, token: str) -> Starlette:
    lock = threading.Lock()  # A repository's `git cat-file` cannot serve two threads.
    headers = {
        "Content-Security-Policy": f"default-src 'none'; {sources}; img-src data:; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }

    def respond_in_turn(request: PageRequest) -> Response | None:
        with lock:
            return respond(request)

    async def handle(request: Request) -> Response:
        response, is_post, body = None, request.method == "POST", b""
        if secrets.compare_digest(request.path_params["token"].encode(), token.encode()):
            async for chunk in request.stream():
                if len(body := body + chunk) > _MAX_FORM_BYTES:
                    return PlainTextResponse("That is too long, and was not recorded.\n", 413, headers)
            form = dict(parse_qsl(body.decode(errors="replace")) if is_post else request.query_params.items())
            page_request = PageRequest(request.path_params.get("name", ""), is_post, form)
            response = await run_in_threadpool(respond_in_turn, page_request)
        response = response or PlainTextResponse("Not found. Use the address that review-loop printed.\n", 404)
        response.headers.update(headers)
        return response

    routes = [Route("/{token}/", handle), Route("/{token}/{name}", handle, methods=["GET", "POST"])]
    local_only = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    return Starlette(routes=routes, middleware=[local_only])
