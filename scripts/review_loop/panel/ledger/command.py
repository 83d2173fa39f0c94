"""`review-loop ledger`."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from review_loop.core import options
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import SEVERITIES, Severity
from review_loop.core.findings.store import released_findings, team_findings
from review_loop.core.ledger.database import now, open_ledger
from review_loop.core.ledger.masked import masked_ledger
from review_loop.core.options import current_repository, format_option, full_option
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import print_report, show_failure
from review_loop.core.text import shorten
from review_loop.lessons.own_words import require_person
from review_loop.panel import store
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.ledger.misses import Defect, nearby_findings, record_miss, require_lines_exist
from review_loop.panel.ledger.numbers import last_run, refuse_if_renumbered, run_option
from review_loop.panel.ledger.report import miss_report, record_report, runs_report, with_reported_misses
from review_loop.panel.receipt import review_result
from review_loop.panel.transfer.importing import import_all, import_report
from review_loop.panel.transfer.tables import shared_tables, tables_as_json


@click.group()
def ledger() -> None:
    """Look at the record of reviews, findings and rulings."""


@ledger.command("list")
@format_option
@full_option
def list_runs(form: str, full: bool) -> None:
    """List the runs, the newest first, and the reported misses that have no cause yet."""
    with open_ledger(current_repository()) as opened:
        released = team_findings(released_findings(opened))
        report = with_reported_misses(runs_report(opened, released), opened, released)
    print_report(report, form, full)


@ledger.command()
@click.argument("run", type=int, required=False, callback=refuse_if_renumbered)
@format_option
@full_option
def show(run: int | None, form: str, full: bool) -> None:
    """Show one run, by default the last. As JSON, a panel's run has every reply and tool return."""
    repository = current_repository()
    with open_ledger(repository) as opened:
        released = team_findings(released_findings(opened))
        runs, warnings = last_run(opened, [stored for stored in released.runs if run in (None, stored.number)])
        if run is not None and not runs and not released.is_withheld:
            raise Failure(f"there is no run {run} in this ledger.", "see `review-loop ledger list`")
        report = record_report(opened, released, runs, repository)
    print_report(report._replace(warnings=warnings if run is None else []), form, full)


@ledger.command()
@click.argument("place", metavar="[PATH:A-B]", required=False)
@click.option("--title", help="The defect, in one line.")
@click.option("--severity", type=click.Choice(SEVERITIES, case_sensitive=False), default="bug", help="Default: bug.")
@run_option("--run", help="Default: the last run of the panel that had that file, or else the last.")
@click.option("--raw", metavar="ID|none", help="The raw finding that reported it. Default: by place and words.")
@click.option("--pr", "pull_request", metavar="NUMBER|URL", help="List this pull request's comments, from GitHub.")
@click.option("--confirm", type=int, metavar="ID", multiple=True, help="With --pr: this comment describes a defect.")
@click.option("--by", metavar="WHO", help="Who confirmed it. Default: git config github.user, or user.name.")
@format_option
@click.pass_obj
def miss(
    confirm_from_comments: Callable[[str, Sequence[int], Defect, str | None], Report],  # The bot's, passed by cli.py.
    place: str | None,
    title: str | None,
    severity: str,
    run: int | None,
    raw: str | None,
    pull_request: str | None,
    confirm: tuple[int, ...],
    by: str | None,
    form: str,
) -> None:
    """Record a defect that a person confirmed and the panel missed, and work out where it was lost."""
    path, start, end = options.parse_location_argument(place) if place else ("", None, None)
    defect = Defect(path, start or 0, end or 0, Severity(severity), shorten(title or "", 300))
    if pull_request:
        if run or raw or ((place or title) and len(confirm) != 1) or (place and not start):
            raise Failure("those options do not go together.", "with --pr, PATH:A-B and --title are for one --confirm")
        print_report(confirm_from_comments(pull_request, confirm, defect, by), form, full=True)
        return
    if confirm or not (start and defect.title):
        example = 'for example: shop/cart.py:12-14 --title "Skips the last item", or --pr NUMBER'
        raise Failure("a miss needs its lines and a title.", example)
    repository = current_repository()
    person = require_person(repository, by)
    with open_ledger(repository, write=True) as opened:
        released, run = released_findings(opened), run or store.latest_with(opened, path)
        review = store.released_review(opened, released, run)
        require_lines_exist(review, ReviewTools(repository, review, store.changed_files(opened, run)), defect)
        recorded = record_miss(opened, review_result(review, released.findings), defect, person, raw, now())
    print_report(miss_report(recorded, nearby_findings(review, defect)), form)


@ledger.command()
@options.formats_option(default="json")
def export(form: str) -> None:
    """Print every run, finding, ruling and miss. Apprentice sessions are the junior's own, and are left out."""
    with open_ledger(current_repository()) as stored, masked_ledger(stored) as opened:
        released = team_findings(released_findings(opened))
        report = with_reported_misses(record_report(opened, released, released.runs), opened, released)
        if form == "json":
            tables = tables_as_json(shared_tables(opened, released))
            report = report._replace(document=replace(report.document, **tables))
    if released.is_withheld:
        report = report._replace(warnings=["findings are held back for an apprentice, so this export is incomplete."])
    print_report(report, form, full=True)


@ledger.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@format_option
@full_option
def import_ledgers(paths: tuple[Path, ...], form: str, full: bool) -> None:
    """Merge other ledgers into this one: SQLite files, zips or folders that hold them, or the JSON of `export`.

    Nothing is imported twice. Exits 2 if a source is refused; the others are still imported.
    """
    repository = current_repository()
    imported, refused = import_all(repository, paths)
    with open_ledger(repository) as opened:
        report = import_report(opened, imported, refused)
    if imported:
        print_report(report, form, full)
    for source in refused:
        show_failure(Failure(source.fault, source.fix))
    sys.exit(Failure.exit_code if refused else 0)
