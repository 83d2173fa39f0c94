"""`review-loop lessons export`."""

import sys
from datetime import date

import click

from review_loop.core.git.locks import locked
from review_loop.core.git.snapshot import WORKTREE
from review_loop.core.options import current_repository, format_option, full_option
from review_loop.core.output.terminal import print_report
from review_loop.lessons.exporting.plan import write_files
from review_loop.lessons.exporting.report import export_report, lesson_line
from review_loop.lessons.exporting.targets import TARGETS, plan_export
from review_loop.lessons.view import LessonView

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
    repository = current_repository()
    with locked(repository.root):  # Or a slower export could write older lessons over a newer one's.
        export = plan_export(LessonView(repository, ref, None, date.today()), targets, lesson_line)
        if not check:
            write_files(export.drifted)
    print_report(export_report(export, check), form, full)
    sys.exit(1 if check and export.drifted else 0)
