"""What every served page has: it answers only at its own address, and may load nothing from anywhere else."""

import secrets
from collections.abc import Sequence

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route


def headers(sources: str) -> dict[str, str]:
    """`sources` says where the page's style and script may come from."""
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


def local_app(routes: Sequence[Route]) -> Starlette:
    return Starlette(
        routes=routes, middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])]
    )
