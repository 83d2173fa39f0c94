"""`review-loop ledger`."""

import json
import sys
from collections.abc import Collection
from pathlib import Path

import click

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Run
from review_loop.core.findings.store import ReleasedFindings, released_findings, team_findings, unguarded_findings
from review_loop.core.ledger.database import Ledger, open_ledger
from review_loop.core.ledger.masked import masked_ledger
from review_loop.core.options import current_repository, format_option, formats_option, full_option
from review_loop.core.output.formats import render
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import print_report, show_failure
from review_loop.panel import store
from review_loop.panel.findings.report import list_report
from review_loop.panel.ledger.miss_command import miss
from review_loop.panel.ledger.misses import released_misses
from review_loop.panel.ledger.numbers import last_run, refuse_if_renumbered
from review_loop.panel.ledger.report import LoggedReview, record_report, runs_report, with_reports
from review_loop.panel.ledger.reported_misses import released_reports
from review_loop.panel.receipt import review_result
from review_loop.panel.review import Verdict
from review_loop.panel.transfer.importing import import_all
from review_loop.panel.transfer.report import import_report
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
        given = team_findings(released_findings(opened))
        report = with_reports(runs_report(given, _verdicts(opened, given)), released_reports(opened, given))
    print_report(report, form, full)


@ledger.command()
@click.argument("run", type=int, required=False, callback=refuse_if_renumbered)
@format_option
@full_option
def show(run: int | None, form: str, full: bool) -> None:
    """Show one run, by default the last. As JSON, a panel's run has every reply and tool return."""
    with open_ledger(current_repository()) as opened:
        given = team_findings(released_findings(opened))
        runs, warnings = (
            last_run(opened, given.runs) if run is None else ([x for x in given.runs if x.number == run], [])
        )
        if run is not None and not runs and not given.is_withheld:
            raise Failure(f"there is no run {run} in this ledger.", "see `review-loop ledger list`")
        report = _record(opened, given, runs)
    print_report(report._replace(warnings=[*report.warnings, *warnings]), form, full)


ledger.add_command(miss)


@ledger.command()
@formats_option(default="json")
def export(form: str) -> None:
    """Print every run, finding, ruling and miss. Apprentice sessions are the junior's own, and are left out."""
    with open_ledger(current_repository()) as stored, masked_ledger(stored) as opened:
        given = team_findings(released_findings(opened))
        report = with_reports(_record(opened, given, given.runs), released_reports(opened, given))
        if form == "json":
            report = report._replace(document={**report.document, **tables_as_json(shared_tables(opened, given))})
    warnings = ["findings are held back for an apprentice, so this export is not whole."] * given.is_withheld
    print_report(report._replace(warnings=warnings), form, full=True)


@ledger.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@format_option
@full_option
def import_ledgers(paths: tuple[Path, ...], form: str, full: bool) -> None:
    """Merge other ledgers into this one: SQLite files, zips or folders that hold them, or the JSON of `export`.

    Nothing is imported twice. Exits 2 if a source is refused; the others are still imported.
    """
    imported = import_all(current_repository(), paths, trial_render)
    if imported.taken:
        print_report(import_report(imported), form, full)
    for each in imported.refused:
        show_failure(each.failure)
    sys.exit(Failure.exit_code if imported.refused else 0)


def trial_render(opened: Ledger, numbers: Collection[int]) -> None:
    """Lays these runs out as the commands that read the ledger would, for nobody."""
    nothing = ReleasedFindings([], [], False)
    reports = [with_reports(record_report(nothing, [], [], []), released_reports(opened, nothing))]
    for number in numbers:
        given = ReleasedFindings(*unguarded_findings(opened, number), False)
        reports += [list_report(given, given.runs), _record(opened, given, given.runs)]
    for report in reports:
        json.dumps(report.document, allow_nan=False)
        render(report, "text", whole=True)
        render(report, "markdown", whole=True)


def _verdicts(opened: Ledger, given: ReleasedFindings) -> dict[int, Verdict]:
    """As they stand now: the one that is stored is from before any ruling."""
    stored = store.verdicts(opened)
    ruled = sorted(stored.keys() & {each.run.number for each in given.findings if each.ruling})
    reviews = store.released_reviews(opened, given, ruled)
    return {**stored, **{each.run: review_result(each, given.findings).verdict for each in reviews if each.run}}


def _record(opened: Ledger, given: ReleasedFindings, runs: list[Run]) -> Report:
    of_the_panel = store.verdicts(opened).keys() & {each.number for each in runs}
    reviews = list(store.released_reviews(opened, given, sorted(of_the_panel)))
    logged = [LoggedReview(review_result(each, given.findings), store.log_of(opened, each)) for each in reviews]
    shown = {each.run for each in reviews if each.run}
    return record_report(given, runs, logged, released_misses(opened, given, shown))
