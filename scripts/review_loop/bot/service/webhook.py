"""The routes. A delivery is checked, stored and answered. Nothing else happens while GitHub waits."""

import asyncio
import hmac
import re
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy.exc import SQLAlchemyError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from review_loop import __version__
from review_loop.bot.events import LARGEST_EVENT, tasks_of
from review_loop.bot.service import queue
from review_loop.bot.service.database import ServiceDatabase
from review_loop.bot.service.settings import ServiceSettings
from review_loop.bot.service.worker import ServiceWorker
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.json_input import read_json
from review_loop.core.output.document import SCHEMA_VERSION

T = TypeVar("T")
_NAME = f"review-loop {__version__}"
_PATIENCE = 8  # Seconds. GitHub waits for ten.
_AWAY: tuple[type[Exception], ...] = (Unfinished, SQLAlchemyError, TimeoutError)


def application(settings: ServiceSettings, records: ServiceDatabase, worker: ServiceWorker) -> Starlette:
    async def webhook(request: Request) -> JSONResponse:
        signature, length = (request.headers.get(name, "") for name in ("x-hub-signature-256", "content-length"))
        if not re.fullmatch(r"sha256=[0-9a-f]{64}", signature):
            return _answer(401, "refused", "The delivery is not signed.")
        body = None if length.isdecimal() and int(length) > LARGEST_EVENT else await _body(request)
        if body is None:
            return _answer(413, "refused", f"The delivery is over {LARGEST_EVENT >> 20} MB.")
        name, delivery = (request.headers.get(name, "") for name in ("x-github-event", "x-github-delivery"))
        return await _in_time(lambda: receive(name, delivery, signature, body))

    def receive(name: str, delivery: str, signature: str, body: bytes) -> JSONResponse:
        if not hmac.compare_digest(signature, f"sha256={hmac.digest(settings.secret.encode(), body, 'sha256').hex()}"):
            return _answer(401, "refused", "The signature does not match.")
        if not re.fullmatch(r"[a-z0-9_]{1,100} [A-Za-z0-9-]{1,100}", f"{name} {delivery}"):
            return _answer(400, "refused", "The delivery lacks its event's name or its id.")
        try:
            tasks = tasks_of(name, read_json(body, "the delivery", ""), protected=settings.protected)
            if not tasks:
                return _answer(200, "ignored", "This event needs nothing.")
            if not tasks[0].installation:
                return _answer(400, "refused", "The delivery is not a GitHub App's: it names no installation.")
        except Failure as failure:
            return _answer(400, "refused", failure.fault)
        is_new = records.receive(delivery, tasks)
        worker.wake()
        return _answer(202, "queued", "Stored.") if is_new else _answer(200, "duplicate", "It was stored before.")

    async def health(_: Request) -> JSONResponse:
        await _in_time(records.check)
        return _answer(503, "unwell", worker.ailment) if worker.ailment else _answer(200, "ok", _NAME)

    async def backlog(_: Request) -> JSONResponse:
        # The inbox first, since tasks move from it to the queue.
        tasks = await _in_time(lambda: sum(len(tasks) for _, tasks in records.waiting()) + queue.backlog())
        return _answer(200, "ok", "Tasks that are waiting or running.", tasks=tasks)

    routes = [Route("/webhook", webhook, methods=["POST"]), Route("/health", health), Route("/backlog", backlog)]
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(_AWAY, _unwell) | {ClientDisconnect: _cut_short})


async def _in_time(work: Callable[[], T]) -> T:
    return await asyncio.wait_for(asyncio.to_thread(work), _PATIENCE)


async def _body(request: Request) -> bytes | None:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_EVENT:
            return None
    return bytes(body)


def _unwell(_request: Request, _error: Exception) -> JSONResponse:
    return _answer(503, "unwell", "The database cannot be used.")


def _cut_short(_request: Request, _error: Exception) -> JSONResponse:
    return _answer(400, "refused", "The delivery was cut short.")


def _answer(code: int, status: str, text: str, **more: int) -> JSONResponse:
    return JSONResponse({"schema_version": SCHEMA_VERSION, "status": status, "text": text, **more}, code)
