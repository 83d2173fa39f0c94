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
from review_loop.bot.service.webhook import make_app
from review_loop.bot.service.worker import ServiceWorker, logger
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.process import INSTALL_GIT, OLDEST_GIT, git_version
from review_loop.core.git.state import make_private


class _StoppableServer(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Exit within 35 seconds even if the database hangs. Every accepted delivery is already stored."""
        threading.Timer(35, os._exit, [0]).start()
        super().handle_exit(sig, frame)


def run_service(settings: ServiceSettings, host: str, port: int) -> NoReturn:
    app = GitHubApp(settings.api_url, settings.app_id, settings.app_key)
    name = f"{socket.gethostname()}-{uuid.uuid4().hex[:12]}"
    _make_state_private(settings.state)
    with (settings.state / "worker").open("a+", encoding="utf-8") as lock_file:
        try:
            fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(f"another service is using {settings.state}.", "give each its own --state") from None
        listener, database = _listen(host, port), ServiceDatabase(settings.database_url, settings.state)
        # The lock shows that the last worker in this folder is dead, so its tasks need not wait for its lease to end.
        lock_file.seek(0)
        database.remove_worker(lock_file.read())
        lock_file.truncate(0)
        print(name, end="", file=lock_file, flush=True)
        _remove_stale_git_locks(settings.state)
        if git_version() < OLDEST_GIT:
            raise Unfinished("this version of git is too old.", INSTALL_GIT)
        app.check_sign_in()
        _log_to_stderr()
        worker = ServiceWorker(settings, database, app, name)
        web_app = make_app(settings, database, worker)
        config = uvicorn.Config(web_app, log_level="warning", lifespan="off", timeout_graceful_shutdown=5)
        server = _StoppableServer(config)
        for number in (signal.SIGTERM, signal.SIGINT):  # Uvicorn raises the signal again once it has stopped.
            signal.signal(number, server.handle_exit)
        worker.start()
        gc.freeze()
        gc.set_threshold(5_000)
        logger.info("Listening on http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1])
        try:
            server.run([listener])
            worker.stop()
            logger.info("Stopped.")
        except Unfinished as failure:
            logger.warning("Stopped, but %s", failure.fault)
    os._exit(0)  # A task may still be waiting for a model. It stays in the queue for the next worker.


def _make_state_private(state: Path) -> None:
    """The folder holds clones of private repositories, and the text of deliveries."""
    os.umask(0o077)
    state.mkdir(parents=True, exist_ok=True)
    for path in (*state.iterdir(), state):
        make_private(path)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        fault = f"cannot listen on {host}:{port}: {error.strerror}."
        raise Unfinished(fault, "give another --host or --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _remove_stale_git_locks(state: Path) -> None:
    """A git process that was killed leaves its locks, and every later fetch would fail on them."""
    for pattern in ("*.lock", "refs/**/*.lock"):
        for lock in state.glob(f"repositories/*/*/.git/{pattern}"):
            lock.unlink(missing_ok=True)


def _log_to_stderr() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
