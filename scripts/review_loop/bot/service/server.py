"""Starting and stopping the service."""

import fcntl
import gc
import logging
import os
import signal
import socket
import sys
import threading
import uuid
from pathlib import Path
from types import FrameType
from typing import NoReturn

import uvicorn

from review_loop.bot.service.database import ServiceDatabase
from review_loop.bot.service.github_app import GitHubApp
from review_loop.bot.service.settings import ServiceSettings
from review_loop.bot.service.webhook import application
from review_loop.bot.service.worker import ServiceWorker
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.process import INSTALL_GIT, OLDEST_GIT, git_version
from review_loop.core.git.state import make_private

_logger = logging.getLogger("review-loop")
_LONGEST_STOP = 35  # Seconds.


class _StoppableServer(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A database that hangs must not keep it from stopping. Everything that was accepted is stored."""
        threading.Timer(_LONGEST_STOP, os._exit, [0]).start()
        super().handle_exit(sig, frame)


def run(settings: ServiceSettings, host: str, port: int) -> NoReturn:
    app, name = (
        GitHubApp(settings.api_url, settings.app_id, settings.key),
        f"{socket.gethostname()}-{uuid.uuid4().hex[:12]}",
    )
    _make_state_private(settings.state)
    with (settings.state / "worker").open("a+", encoding="utf-8") as claim:
        try:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(f"another service is using {settings.state}.", "give each its own --state") from None
        listener, records = _listener(host, port), ServiceDatabase(settings.database, settings.state)
        # The lock shows that the last worker in this folder is dead, so its tasks need not wait for its lease to end.
        claim.seek(0)
        records.leave(claim.read())
        claim.truncate(0)
        print(name, end="", file=claim, flush=True)
        _unlock_clones(settings.state)
        _require_git()
        app.check()
        _log_to_stderr()
        worker = ServiceWorker(settings, records, app, name)
        config = uvicorn.Config(
            application(settings, records, worker), log_level="warning", lifespan="off", timeout_graceful_shutdown=5
        )
        server = _StoppableServer(config)
        for number in (signal.SIGTERM, signal.SIGINT):  # Uvicorn hands the signal on once it has stopped.
            signal.signal(number, server.handle_exit)
        worker.start()
        gc.freeze()
        gc.set_threshold(5_000)
        _logger.info("Listening on http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1])
        try:
            server.run([listener])
            worker.stop()
            _logger.info("Stopped.")
        except Unfinished as failure:
            _logger.warning("Stopped, but %s", failure.fault)
    os._exit(0)  # A task may still be waiting for a model. It is in the queue for the next worker.


def _make_state_private(state: Path) -> None:
    """It holds private repositories, and the text of deliveries."""
    os.umask(0o077)
    state.mkdir(parents=True, exist_ok=True)
    for path in (*state.iterdir(), state):
        make_private(path)


def _listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Unfinished(
            f"cannot listen on {host}:{port}: {error.strerror}.", "give another --host or --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _require_git() -> None:
    if git_version() < OLDEST_GIT:
        raise Unfinished("this version of git is too old.", INSTALL_GIT)


def _unlock_clones(state: Path) -> None:
    """A git that was killed leaves its locks, and every later fetch would fail on them."""
    for pattern in ("*.lock", "refs/**/*.lock"):
        for lock in state.glob(f"repositories/*/*/.git/{pattern}"):
            lock.unlink(missing_ok=True)


def _log_to_stderr() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    _logger.addHandler(handler)
    _logger.setLevel(logging.INFO)
    _logger.propagate = False
