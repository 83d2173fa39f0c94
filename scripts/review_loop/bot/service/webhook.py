"""The HTTP routes. A delivery is checked, stored and answered, and nothing else happens while GitHub waits."""

import asyncio
import hmac
import re
from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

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
from review_loop.bot.service.settings import ServiceSettings
from review_loop.bot.service.worker import ServiceWorker
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.json_input import read_json
from review_loop.core.output.document import Document, doc

T = TypeVar("T")
ResponseStatus = Literal["queued", "duplicate", "ignored", "refused", "ok", "unwell"]
_DATABASE_ERRORS: tuple[type[Exception], ...] = (Unfinished, SQLAlchemyError, TimeoutError)


class ServiceResponse(Document):
    """An answer from `review-loop serve`."""

    SCHEMA = "service"
    status: ResponseStatus
    text: str
    tasks: Annotated[int, doc("Only from /backlog.")] | UnsetType = UNSET


def make_app(settings: ServiceSettings, database: ServiceDatabase, worker: ServiceWorker) -> Starlette:
    async def webhook(request: Request) -> JSONResponse:
        signature, length = (request.headers.get(name, "") for name in ("x-hub-signature-256", "content-length"))
        if not re.fullmatch(r"sha256=[0-9a-f]{64}", signature):
            return _respond(401, "refused", "The delivery is not signed.")
        body = None if length.isdecimal() and int(length) > MAX_EVENT_BYTES else await _read_body(request)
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


async def _read_body(request: Request) -> bytes | None:
    """Return None if it is too large."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_EVENT_BYTES:
            return None
    return bytes(body)


def _respond(code: int, status: ResponseStatus, text: str, tasks: int | UnsetType = UNSET) -> JSONResponse:
    return JSONResponse(ServiceResponse(status, text, tasks).to_json(), code)
