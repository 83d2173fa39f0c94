"""Serving a page to this machine alone."""

import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from review_loop.errors import Unfinished
from review_loop.web.app import make_app


def serve(root: Path, announce: Callable[[str], None]) -> None:
    """Until it is interrupted."""
    try:
        listener = socket.create_server(("127.0.0.1", 0))
    except PermissionError:
        fix = "run `review-loop apprentice status --web` in your own terminal, or approve it outside the sandbox"
        raise Unfinished("the session is open, but this sandbox allows no page to be served.", fix) from None
    # In the path and not in a cookie, which a browser would also send to every other port of this machine.
    token = secrets.token_urlsafe(24)
    config = uvicorn.Config(make_app(root, token), log_level="error", lifespan="off", server_header=False)
    with listener, suppress(KeyboardInterrupt):
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/")
        uvicorn.Server(config).run([listener])
