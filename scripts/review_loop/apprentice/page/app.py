"""The page's routes."""

import re
import threading
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from review_loop.apprentice import steps
from review_loop.apprentice.page.view import render_page
from review_loop.apprentice.session import Opinion
from review_loop.apprentice.steps import MAX_TEXT_LENGTH, SessionContext, session_context
from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.output.local_server import has_token, not_found, security_headers

_ASSETS = {"page.css": "text/css", "page.js": "text/javascript"}
_MAX_FORM_BYTES = 15 * MAX_TEXT_LENGTH
_HEADERS = security_headers("style-src 'self'; script-src 'self'")


def make_routes(root: Path, token: str) -> list[Route]:
    repository, lock = Repository(root), threading.Lock()  # The repository's `git cat-file` cannot serve two threads.

    def respond(step: str | None, form: Mapping[str, str]) -> Response:
        with lock:
            try:
                with session_context(repository) as context:
                    if step is None:
                        return HTMLResponse(render_page(context, judged=form.get("judged")))
                    return RedirectResponse(_run_step(context, step, form), 303)
            except Failure as failure:
                error = failure.fault
            try:  # The failed step was rolled back, so the page is read in a new transaction.
                with session_context(repository) as context:
                    return HTMLResponse(render_page(context, error=error, typed=form.get("text", "")), 400)
            except Failure as failure:
                return PlainTextResponse(f"error: {failure.fault}\nfix:   {failure.fix}\n", 500)

    async def handle(request: Request) -> Response:
        name = request.path_params.get("name", "")
        response = not_found()
        if has_token(request, token):
            if request.method == "POST":
                body = b""
                async for chunk in request.stream():
                    if len(body := body + chunk) > _MAX_FORM_BYTES:
                        return PlainTextResponse("That is too long, and was not recorded.\n", 413, _HEADERS)
                response = await run_in_threadpool(respond, name, dict(parse_qsl(body.decode(errors="replace"))))
            elif name in _ASSETS:
                response = FileResponse(Path(__file__).with_name(name), media_type=_ASSETS[name])
            elif not name:
                response = await run_in_threadpool(respond, None, dict(request.query_params))
        response.headers.update(_HEADERS)
        return response

    return [Route("/{token}/", handle), Route("/{token}/{name}", handle, methods=["GET", "POST"])]


def _run_step(context: SessionContext, step: str, form: Mapping[str, str]) -> str:
    """Return the URL to redirect to."""
    if form.get("session") != str(context.session.number):
        raise Failure("another session has been opened since that page was loaded, so nothing was recorded.", "")
    text, number = form.get("text", ""), int(form["number"]) if re.fullmatch(r"\d{1,9}", form.get("number", "")) else 0
    if step == "comment":
        steps.comment(context, form.get("path", ""), number, "" if "remove" in form else text)
        return f"./#line-{context.session.files.index(form['path'])}-{number}"
    if step == "judge" and form.get("stance") in tuple(Opinion):
        steps.judge(context, Opinion(form["stance"]), text, expected=number - 1)
        return f"./?judged={number}"
    if step == "submit":
        steps.submit(context, text)
    elif step == "hint":
        steps.hint(context)
    elif step == "reveal":
        steps.reveal(context)
    elif step == "caught":
        steps.debrief(context, caught=[number])
    elif step == "missed":
        steps.debrief(context, missed=[number])
    else:
        raise Failure("choose agree, disagree or unsure." if step == "judge" else "there is no such step.", "")
    return "./"
