"""The HTTP server: starting and stopping it, and its routes.

A delivery is checked, stored and answered. Nothing else happens while GitHub waits.
"""

import asyncio
import fcntl
import gc
import hmac
import logging
import os
import re
import signal
import socket
import sys
import threading
import uuid
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Annotated, Literal, NoReturn, TypeVar

import uvicorn
from msgspec import UNSET, UnsetType
from sqlalchemy.exc import SQLAlchemyError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from review_loop import __version__
from review_loop.bot.events import MAX_EVENT_BYTES, tasks_for_event
from review_loop.bot.service import queue
from review_loop.bot.service.database import ServiceDatabase
from review_loop.bot.service.github_app import GitHubApp, ServiceSettings
from review_loop.bot.service.worker import ServiceWorker, logger
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.process import INSTALL_GIT, OLDEST_GIT, git_version
from review_loop.core.git.state import make_private
from review_loop.core.json_input import read_json
from review_loop.core.output.document import Document, doc

T = TypeVar("T")
ResponseStatus = Literal["queued", "duplicate", "ignored", "refused", "ok", "unwell"]
_DATABASE_ERRORS: tuple[type[Exception], ...] = (Unfinished, SQLAlchemyError, TimeoutError)


class _StoppableServer(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Exit within 35 seconds even if the database hangs. Every accepted delivery is already stored."""
        threading.Timer(35, os._exit, [0]).start()
        super().handle_exit(sig, frame)


def run_service(settings: ServiceSettings, host: str, port: int) -> NoReturn:
    app, name = GitHubApp(settings), f"{socket.gethostname()}-{uuid.uuid4().hex[:12]}"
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
        web_app = _make_app(settings, database, worker)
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


class ServiceResponse(Document):
    """An answer from `review-loop serve`."""

    SCHEMA = "service"
    status: ResponseStatus
    text: str
    tasks: Annotated[int, doc("Only from /backlog.")] | UnsetType = UNSET


def _make_app(settings: ServiceSettings, database: ServiceDatabase, worker: ServiceWorker) -> Starlette:
    async def webhook(request: Request) -> JSONResponse:
        signature, length = (request.headers.get(name, "") for name in ("x-hub-signature-256", "content-length"))
        if not re.fullmatch(r"sha256=[0-9a-f]{64}", signature):
            return _respond(401, "refused", "The delivery is not signed.")
        body = None if length.isdecimal() and int(length) > MAX_EVENT_BYTES else await _read_body_within_limit(request)
        if body is None:
            return _respond(413, "refused", f"The delivery is over {MAX_EVENT_BYTES >> 20} MB.")
        event, delivery = (request.headers.get(name, "") for name in ("x-github-event", "x-github-delivery"))
        return await _with_timeout(lambda: store(event, delivery, signature, body))

    def store(event: str, delivery: str, signature: str, body: bytes) -> JSONResponse:
        expected = hmac.digest(settings.webhook_secret.encode(), body, "sha256").hex()
        if not hmac.compare_digest(signature, f"sha256={expected}"):
            return _respond(401, "refused", "The signature does not match.")
        if not re.fullmatch(r"[a-z0-9_]{1,100} [A-Za-z0-9-]{1,100}", f"{event} {delivery}"):
            return _respond(400, "refused", "The delivery lacks its event's name or its id.")
        try:
            tasks = tasks_for_event(event, read_json(body, "the delivery", ""), protected=settings.protected)
        except Failure as failure:
            return _respond(400, "refused", failure.fault)
        if not tasks:
            return _respond(200, "ignored", "This event needs nothing.")
        if not tasks[0].installation:
            return _respond(400, "refused", "The delivery is not a GitHub App's: it names no installation.")
        is_new = database.store_delivery(delivery, tasks)
        worker.has_delivery.set()
        return _respond(202, "queued", "Stored.") if is_new else _respond(200, "duplicate", "It was stored before.")

    async def health(_: Request) -> JSONResponse:
        await _with_timeout(database.check)
        problem = worker.health_problem
        return _respond(503, "unwell", problem) if problem else _respond(200, "ok", f"review-loop {__version__}")

    def count_tasks() -> int:  # The inbox is counted first, since tasks move from it to the queue.
        return sum(len(tasks) for _, tasks in database.waiting_deliveries()) + queue.backlog()

    async def backlog(_: Request) -> JSONResponse:
        return _respond(200, "ok", "Tasks that are waiting or running.", await _with_timeout(count_tasks))

    routes = [Route("/webhook", webhook, methods=["POST"]), Route("/health", health), Route("/backlog", backlog)]
    handlers = dict.fromkeys(_DATABASE_ERRORS, lambda *_: _respond(503, "unwell", "The database cannot be used."))
    handlers[ClientDisconnect] = lambda *_: _respond(400, "refused", "The delivery was cut short.")
    return Starlette(routes=routes, exception_handlers=handlers)


async def _with_timeout(work: Callable[[], T]) -> T:
    return await asyncio.wait_for(asyncio.to_thread(work), 8)  # GitHub waits for ten seconds.


async def _read_body_within_limit(request: Request) -> bytes | None:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_EVENT_BYTES:
            return None
    return bytes(body)


def _respond(code: int, status: ResponseStatus, text: str, tasks: int | UnsetType = UNSET) -> JSONResponse:
    return JSONResponse(ServiceResponse(status, text, tasks).to_json(), code)
