"""The page's routes."""

import threading
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from review_loop.apprentice import steps
from review_loop.apprentice.page.view import render_page
from review_loop.apprentice.session import Opinion
from review_loop.apprentice.steps import LONGEST_REVIEW, SessionContext, session_context
from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.output.local_server import has_token, not_found, security_headers

_ASSETS = {"page.css": "text/css", "page.js": "text/javascript"}
_LARGEST_FORM = 15 * LONGEST_REVIEW
_HEADERS = security_headers("style-src 'self'; script-src 'self'")


def make_routes(root: Path, token: str) -> list[Route]:
    repository, one_at_a_time = Repository(root), threading.Lock()  # Its `cat-file` cannot serve two threads.

    def answer(step: str | None, form: Mapping[str, str]) -> Response:
        with one_at_a_time:
            fault = None
            try:
                with session_context(repository, date.today()) as seat:
                    if step is None:
                        return HTMLResponse(render_page(seat, judged=form.get("judged")))
                    return RedirectResponse(_take(seat, step, form), 303)
            except Failure as failure:
                fault = failure
            try:
                with session_context(repository, date.today()) as seat:
                    return HTMLResponse(render_page(seat, fault=fault.fault, typed=form), 400)
            except Failure as failure:
                return PlainTextResponse(f"error: {failure.fault}\nfix:   {failure.fix}\n", 500)

    async def handle(request: Request) -> Response:
        name = request.path_params.get("name", "")
        response = not_found()
        if has_token(request, token):
            if request.method == "POST":
                body = b""
                async for piece in request.stream():
                    if len(body := body + piece) > _LARGEST_FORM:
                        return PlainTextResponse("That is too long, and was not recorded.\n", 413, _HEADERS)
                response = await run_in_threadpool(answer, name, dict(parse_qsl(body.decode(errors="replace"))))
            elif name in _ASSETS:
                response = FileResponse(Path(__file__).with_name(name), media_type=_ASSETS[name])
            elif not name:
                response = await run_in_threadpool(answer, None, dict(request.query_params))
        response.headers.update(_HEADERS)
        return response

    return [Route("/{token}/", handle), Route("/{token}/{name}", handle, methods=["GET", "POST"])]


def _take(seat: SessionContext, step: str, form: Mapping[str, str]) -> str:
    """Gives where to go next."""
    if form.get("session") != str(seat.session.number):
        raise Failure("another session has been opened since that page was loaded, so nothing was recorded.", "")
    text, number = (
        form.get("text", ""),
        int(typed) if (typed := form.get("number", ""))[:9].isdecimal() and len(typed) < 10 else 0,
    )
    if step == "comment":
        steps.comment(seat, form.get("path", ""), number, "" if "remove" in form else text)
        return f"./#line-{seat.session.files.index(form['path'])}-{number}"
    if step == "judge" and form.get("stance") in tuple(Opinion):
        steps.judge(seat, Opinion(form["stance"]), text, expected=number - 1)
        return f"./?judged={number}"
    if step == "submit":
        steps.submit(seat, text)
    elif step == "hint":
        steps.hint(seat)
    elif step == "reveal":
        steps.reveal(seat)
    elif step in ("caught", "missed"):
        steps.debrief(seat, False, [number] * (step == "caught"), [number] * (step == "missed"))
    else:
        raise Failure("choose agree, disagree or unsure." if step == "judge" else "there is no such step.", "")
    return "./"
