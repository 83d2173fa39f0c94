"""Serving a page to this machine only: the apprentice's page and the dashboard both use this.

The server listens on loopback, answers only at an address with a random token, and lets the page load nothing from
anywhere else. The token is in the path, since a browser would send a cookie to every other port of this machine too.
"""

import errno
import secrets
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from review_loop.core.errors import Unfinished


def serve_locally(
    make_routes: Callable[[str], Sequence[Route]],
    announce: Callable[[str], None],
    if_sandboxed: Unfinished,
    port: int = 0,
) -> None:
    """Serve until interrupted. `make_routes` is given the token, and `announce` the page's URL."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Unfinished(f"port {port} is in use.", "give another, or leave out --port") from None
        raise if_sandboxed from None
    token = secrets.token_urlsafe(24)
    with listener, suppress(KeyboardInterrupt):
        local_only = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
        app = Starlette(routes=make_routes(token), middleware=[local_only])
        config = uvicorn.Config(app, log_level="error", lifespan="off", server_header=False)
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/")
        uvicorn.Server(config).run([listener])


def security_headers(sources: str) -> dict[str, str]:
    """`sources` holds the content security policy's directives for the page's style and script."""
    return {
        "Content-Security-Policy": f"default-src 'none'; {sources}; img-src data:; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }


def has_token(request: Request, token: str) -> bool:
    return secrets.compare_digest(request.path_params["token"].encode(), token.encode())


def not_found() -> Response:
    return PlainTextResponse("Not found. Use the address that review-loop printed.\n", 404)
