"""Serving the page, and running the step that each of its forms asks for."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response

from review_loop.apprentice import steps
from review_loop.apprentice.page.view import render_page
from review_loop.apprentice.session import Opinion
from review_loop.apprentice.steps import SessionContext, session_context
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.repository import Repository
from review_loop.core.output.local_server import PageRequest, failure_response, serve_locally

_ASSETS = {"page.css": "text/css", "page.js": "text/javascript"}


def serve_page(repository: Repository, announce: Callable[[str], None]) -> None:
    fix = "run `review-loop apprentice status --web` in your own terminal, or approve it outside the sandbox"
    if_sandboxed = Unfinished("the session is open, but this sandbox allows no page to be served.", fix)
    serve_locally(partial(_respond, repository), "style-src 'self'; script-src 'self'", announce, if_sandboxed)


def _respond(repository: Repository, request: PageRequest) -> Response | None:
    if request.name and not request.is_post:
        media_type = _ASSETS.get(request.name)
        return FileResponse(Path(__file__).with_name(request.name), media_type=media_type) if media_type else None
    try:
        with session_context(repository) as context:
            if request.is_post:
                return RedirectResponse(_run_step_and_get_url(context, request.name, request.form), 303)
            return HTMLResponse(render_page(context, judged=request.form.get("judged")))
    except Failure as failure:
        error = failure.fault
    try:  # The failed step was rolled back, so the page is read in a new transaction.
        with session_context(repository) as context:
            return HTMLResponse(render_page(context, error=error, typed=request.form.get("text", "")), 400)
    except Failure as failure:
        return failure_response(failure, 500)


def _run_step_and_get_url(context: SessionContext, step: str, form: Mapping[str, str]) -> str:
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
