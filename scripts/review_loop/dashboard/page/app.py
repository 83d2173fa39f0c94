"""The served page. Each load reads the ledger, so what an apprentice must not see is gone as soon as they start."""

import re
import threading
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.repository import Repository
from review_loop.core.masking import mask
from review_loop.core.output.escape import printable
from review_loop.core.output.local_server import has_token, not_found, security_headers
from review_loop.dashboard.figures import DashboardQuery, gather_figures
from review_loop.dashboard.history import HistoryCache
from review_loop.dashboard.page.render import content_sources, render_dashboard


def make_routes(root: Path, query: DashboardQuery, cache: HistoryCache, token: str) -> list[Route]:
    repository, lock = Repository(root), threading.Lock()  # The repository's `git cat-file` cannot serve two threads.

    def respond(run: str) -> Response:
        try:
            if run and not re.fullmatch(r"[1-9][0-9]{0,8}", run):
                raise Failure("that is not the number of a run.", "see `review-loop ledger list`")
            with lock:
                figures = gather_figures(repository, query._replace(run=int(run or 0) or query.run), cache)
            return HTMLResponse(render_dashboard(figures, is_served=True))
        except Failure as failure:
            message = f"error: {printable(failure.fault)}\nfix:   {printable(failure.fix)}\n"
            return PlainTextResponse(mask(message), 500 if isinstance(failure, Unfinished) else 404)

    def handle(request: Request) -> Response:
        response = respond(request.query_params.get("run", "").strip()) if has_token(request, token) else not_found()
        response.headers.update(security_headers(content_sources()))
        return response

    return [Route("/{token}/", handle)]
