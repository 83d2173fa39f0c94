"""`review-loop ledger`."""

import click

from review_loop.cli.common import emit, format_option, full_option, here
from review_loop.errors import Failure
from review_loop.findings.store import Released, released, shared
from review_loop.ledger.database import open_ledger
from review_loop.render.findings import ledger_report, list_report
from review_loop.render.formats import FORMATS


@click.group()
def ledger() -> None:
    """Look at the record of findings and rulings."""


@ledger.command("list")
@format_option
@full_option
def list_runs(form: str, full: bool) -> None:
    """List the runs, the newest first."""
    emit(ledger_report(_released()), form, full)


@ledger.command()
@click.argument("run", type=int, required=False)
@format_option
@full_option
def show(run: int | None, form: str, full: bool) -> None:
    """Show one run, by default the last, with its findings and rulings."""
    given = _released()
    runs = [each for each in given.runs if run in (None, each.number)][-1:]
    if run is not None and not runs and not given.is_withheld:
        raise Failure(f"there is no run {run} in this ledger.", "see `review-loop ledger list`")
    emit(list_report(given, runs), form, full)


@ledger.command()
@click.option(
    "--format", "form", type=click.Choice(FORMATS, case_sensitive=False), default="json", help="Default: json."
)
def export(form: str) -> None:
    """Print every run, finding and ruling. Apprentice sessions are the junior's own, and are left out."""
    given = _released()
    report = list_report(given, given.runs)
    warnings = ["findings are held back for an apprentice, so this export is not whole."] * given.is_withheld
    emit(report._replace(warnings=warnings), form, full=True)


def _released() -> Released:
    with open_ledger(here()) as opened:
        return shared(released(opened))
