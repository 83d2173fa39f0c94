"""`review-loop dashboard`."""

from datetime import date
from functools import partial
from pathlib import Path

import click

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.user_files import require_writable, write_user_file
from review_loop.core.options import (
    RUN_NUMBER,
    current_repository,
    format_option,
    full_option,
    parse_day,
    policy_option,
)
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import print_report
from review_loop.dashboard.csv_table import sheet
from review_loop.dashboard.figures import DashboardFigures, DashboardQuery, gather
from review_loop.dashboard.history import HistoryCache
from review_loop.dashboard.page.render import page
from review_loop.dashboard.report import figures_report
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
    "--run", type=RUN_NUMBER, metavar="RUN", callback=refuse_if_renumbered, help="The run in focus. Default: the last."
)
@click.option("--since", metavar="DATE", help="Count only runs from this day on: 2026-03-01, or 30d or 12w ago.")
@click.option("--port", type=click.IntRange(1024, 65535), metavar="PORT", help="Serve on it. Default: any free one.")
@policy_option
@format_option
@full_option
def dashboard(
    output: Path | None,
    run: int | None,
    since: str | None,
    port: int | None,
    policy_ref: str | None,
    form: str,
    full: bool,
) -> None:
    """Show how the reviewers have done, as one page that is served on this machine only.

    With --format json or markdown, it prints the figures and serves nothing.
    """
    today, is_served = date.today(), form == "text" and output is None
    if port and not is_served:
        raise Failure("--port is for serving, and --output or --format serves nothing.", "leave out one of them")
    if output:
        _check_output(output)
    asked = DashboardQuery(run, None if since is None else parse_day(since, today), policy_ref)
    figures = gather(current_repository(), asked, today, reader := HistoryCache())
    report = figures_report(figures)
    if is_served:
        _serve(asked, reader, port or 0, report)
    elif output:
        print_report(_written(output, figures, report, form), form, full)
    else:
        print_report(report, form, full)


def _serve(asked: DashboardQuery, reader: HistoryCache, port: int, report: Report) -> None:
    from review_loop.core.output.local_server import serve_locally
    from review_loop.dashboard.page.app import make_routes

    def announce(url: str) -> None:
        step = "open it. Each load reads the ledger again, and Ctrl-C stops the page."
        print_report(
            Report(f"Your dashboard: {url}", [report.headline, *report.about], [], step, {}, report.warnings), "text"
        )

    fix = "write it to a file with `review-loop dashboard --output FILE.html`, or run this in your own terminal"
    refusal = Unfinished("this sandbox allows no page to be served.", fix)
    serve_locally(partial(make_routes, current_repository().root, asked, reader), announce, refusal, port)


def _written(file: Path, figures: DashboardFigures, report: Report, form: str) -> Report:
    is_table = file.suffix.lower() == ".csv"
    data = sheet(figures.timeline, figures.groups).encode() if is_table else page(figures)
    write_user_file(file, data.decode())
    opening = "open it in a browser. It holds paths and findings, so share it only as you would the code."
    return report._replace(
        headline=f"Wrote {file} ({max(1, round(len(data) / 1000)):,} KB).",
        about=[report.headline, *report.about],
        sections=report.sections if form == "markdown" else [],
        next_step=report.next_step if not figures.recent else "open it in a spreadsheet." if is_table else opening,
        document={**report.document, "output": str(file)},
    )


def _check_output(file: Path) -> None:
    if file.suffix.lower() not in (".html", ".htm", ".csv"):
        raise Failure(
            f"--output writes a page or a table, and {file} is named as neither.",
            "give a name that ends in .html or .csv; for JSON or Markdown, use --format and redirect what it prints",
        )
    require_writable(file)
