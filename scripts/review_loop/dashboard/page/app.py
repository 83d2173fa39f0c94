"""The served page. Each load looks at the ledger, so what an apprentice must not see goes as soon as they start."""

import re
import threading
from datetime import date
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.repository import Repository
from review_loop.core.masking import mask
from review_loop.core.output.escape import printable
from review_loop.core.output.local_server import has_token, not_found, security_headers
from review_loop.dashboard.figures import DashboardQuery, gather
from review_loop.dashboard.history import HistoryCache
from review_loop.dashboard.page.render import page, sources


def make_routes(root: Path, asked: DashboardQuery, reader: HistoryCache, token: str) -> list[Route]:
    repository, one_at_a_time = Repository(root), threading.Lock()  # Its `cat-file` cannot serve two threads.

    def answer(typed: str) -> Response:
        try:
            if typed and not re.fullmatch(r"[1-9][0-9]{0,8}", typed):
                raise Failure("that is not the number of a run.", "see `review-loop ledger list`")
            with one_at_a_time:
                figures = gather(repository, asked._replace(run=int(typed or 0) or asked.run), date.today(), reader)
            return HTMLResponse(page(figures, is_served=True))
        except Failure as failure:
            said = f"error: {printable(failure.fault)}\nfix:   {printable(failure.fix)}\n"
            return PlainTextResponse(mask(said), 500 if isinstance(failure, Unfinished) else 404)

    def handle(request: Request) -> Response:
        response = answer(request.query_params.get("run", "").strip()) if has_token(request, token) else not_found()
        response.headers.update(security_headers(sources()))
        return response

    return [Route("/{token}/", handle)]
