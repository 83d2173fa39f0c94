"""Serving a page to this machine alone."""

import errno
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import uvicorn
from starlette.applications import Starlette

from review_loop.apprentice.page.app import make_app
from review_loop.core.errors import Unfinished


def serve(root: Path, announce: Callable[[str], None]) -> None:
    """The junior's page."""
    fix = "run `review-loop apprentice status --web` in your own terminal, or approve it outside the sandbox"
    refusal = Unfinished("the session is open, but this sandbox allows no page to be served.", fix)
    serve_app(partial(make_app, root), announce, refusal)


def serve_app(
    app_for: Callable[[str], Starlette], announce: Callable[[str], None], refusal: Unfinished, port: int = 0
) -> None:
    """Until it is interrupted. `app_for` is given the token, and `refusal` is raised in a sandbox."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except PermissionError:
        raise refusal from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Unfinished(f"port {port} is in use.", "give another, or leave out --port") from None
        raise refusal from None
    # In the path and not in a cookie, which a browser would also send to every other port of this machine.
    token = secrets.token_urlsafe(24)
    with listener, suppress(KeyboardInterrupt):
        config = uvicorn.Config(app_for(token), log_level="error", lifespan="off", server_header=False)
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/")
        uvicorn.Server(config).run([listener])
