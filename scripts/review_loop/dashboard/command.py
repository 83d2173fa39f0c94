"""`review-loop dashboard`."""

import re
from datetime import date
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from review_loop.core import options
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.user_files import require_writable, write_user_file
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import print_report
from review_loop.dashboard.figures import DashboardFigures, DashboardQuery, gather_figures
from review_loop.dashboard.history import HistoryCache
from review_loop.dashboard.report import csv_table, dashboard_report
from review_loop.panel.ledger.numbers import refuse_if_renumbered


@click.command()
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Write the page to this .html file, and do not serve it. A name that ends in .csv gets the table of figures.",
)
@click.option(
    "--run",
    type=options.RUN_NUMBER,
    metavar="RUN",
    callback=refuse_if_renumbered,
    help="The run in focus. Default: the last.",
)
@click.option("--since", metavar="DATE", help="Count only runs from this day on: 2026-03-01, or 30d or 12w ago.")
@click.option("--port", type=click.IntRange(1024, 65535), metavar="PORT", help="The port to serve on. Default: any.")
@options.policy_option
@options.format_option
@options.full_option
def dashboard(output: Path | None, since: str | None, port: int | None, form: str, full: bool, **chosen: Any) -> None:
    """Show how the reviewers have done, as one page that is served on this machine only.

    With --format json or markdown, it prints the figures and serves nothing.
    """
    is_served = form == "text" and output is None
    if port and not is_served:
        raise Failure("--port is for serving, and --output or --format serves nothing.", "leave out one of them")
    if output and output.suffix.lower() not in (".html", ".htm", ".csv"):
        fix = "give a name that ends in .html or .csv; for JSON or Markdown, use --format and redirect what it prints"
        raise Failure(f"--output writes a page or a table, and {output} is named as neither.", fix)
    if output:
        require_writable(output)
    query = DashboardQuery(since=None if since is None else options.parse_day(since, date.today()), **chosen)
    figures = gather_figures(options.current_repository(), query, cache := HistoryCache())
    report = dashboard_report(figures)
    if is_served:
        _serve(query, cache, port or 0, report)
    else:
        print_report(_write_file(output, figures, report, form) if output else report, form, full)


def _serve(query: DashboardQuery, cache: HistoryCache, port: int, report: Report) -> None:
    """Each load reads the ledger again, so what an apprentice must not see is gone as soon as they start."""
    from starlette.responses import HTMLResponse, Response

    from review_loop.core.output.local_server import PageRequest, failure_response, serve_locally
    from review_loop.dashboard.page.render import content_sources, render_dashboard

    def respond(request: PageRequest) -> Response | None:
        if request.name:
            return None
        try:
            if (run := request.form.get("run", "").strip()) and not re.fullmatch(r"[1-9][0-9]{0,8}", run):
                raise Failure("that is not the number of a run.", "see `review-loop ledger list`")
            figures = gather_figures(repository, query._replace(run=int(run or 0) or query.run), cache)
            return HTMLResponse(render_dashboard(figures, is_served=True))
        except Failure as failure:
            return failure_response(failure, 500 if isinstance(failure, Unfinished) else 404)

    def announce(url: str) -> None:
        headline, about = f"Your dashboard: {url}", [report.headline, *report.about]
        step = "open it. Each load reads the ledger again, and Ctrl-C stops the page."
        print_report(report._replace(headline=headline, about=about, sections=[], next_step=step), "text")

    repository = options.current_repository()
    fix = "write it to a file with `review-loop dashboard --output FILE.html`, or run this in your own terminal"
    if_sandboxed = Unfinished("this sandbox allows no page to be served.", fix)
    serve_locally(respond, content_sources(), announce, if_sandboxed, port)


def _write_file(file: Path, figures: DashboardFigures, report: Report, form: str) -> Report:
    from review_loop.dashboard.page.render import render_dashboard

    if file.suffix.lower() == ".csv":
        data, step = csv_table(figures.timeline, figures.groups).encode(), "open it in a spreadsheet."
    else:
        data = render_dashboard(figures)
        step = "open it in a browser. It holds paths and findings, so share it only as you would the code."
    write_user_file(file, data.decode())
    return report._replace(
        headline=f"Wrote {file} ({max(1, round(len(data) / 1000)):,} KB).",
        about=[report.headline, *report.about],
        sections=report.sections if form == "markdown" else [],
        next_step=step if figures.recent else report.next_step,
        document=replace(report.document, output=str(file)),
    )
