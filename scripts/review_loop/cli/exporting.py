"""`review-loop lessons export`."""

import sys
from datetime import date

import click

from review_loop.cli.common import emit, format_option, full_option, here
from review_loop.git.locks import locked
from review_loop.git.snapshot import WORKTREE
from review_loop.interchange.exports.disk import carry_out
from review_loop.interchange.exports.plan import TARGETS, plan_export
from review_loop.render.exported import export_report, lesson_line
from review_loop.teaching.shelf import Shelf

_TARGET = click.Choice(list(TARGETS), case_sensitive=False)


@click.command("export")
@click.argument("targets", metavar="TARGET...", nargs=-1, required=True, type=_TARGET)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the export would change a file.")
@click.option("--ref", metavar="REF", default=WORKTREE, help="Export this ref's lessons. Default: those on disk.")
@format_option
@full_option
def export_lessons(targets: tuple[str, ...], check: bool, ref: str, form: str, full: bool) -> None:
    """Write the active lessons for another review tool.

    TARGET is copilot, bugbot, coderabbit, claude (REVIEW.md) or agents (AGENTS.md).
    """
    repository = here()
    with locked(repository.root):  # Or a slower export could write older lessons over a newer one's.
        export = plan_export(Shelf(repository, ref, None, date.today()), targets, lesson_line)
        if not check:
            carry_out(export.drifted)
    emit(export_report(export, check), form, full)
    sys.exit(1 if check and export.drifted else 0)
