"""`review-loop lessons drafts` and `dismiss`."""

from datetime import date
from pathlib import Path

import click

from review_loop.core.options import current_repository, format_option, full_option, policy_option
from review_loop.core.output.terminal import print_report
from review_loop.lessons.drafts import dismissals
from review_loop.lessons.drafts.confirm import waiting
from review_loop.lessons.drafts.report import dismissal_report, drafts_report
from review_loop.lessons.drafts.store import find_draft, list_drafts
from review_loop.lessons.editing.workspace import LessonWorkspace


@click.command()
@policy_option
@format_option
@full_option
def drafts(policy_ref: str | None, form: str, full: bool) -> None:
    """List the suggested and imported drafts that wait for a person."""
    desk = LessonWorkspace(current_repository(), Path.cwd(), policy_ref, date.today())
    print_report(drafts_report(waiting(desk, list_drafts(desk.refs.repository))), form, full)


@click.command()
@click.argument("identities", metavar="ID...", nargs=-1, required=True)
@click.option("--because", metavar="TEXT", help="Why no lesson is owed.")
@click.option("--by", metavar="WHO", help="The person who says so. Default: your git identity.")
@click.option("--undo", is_flag=True, help="Take a dismissal back.")
@policy_option
@format_option
def dismiss(
    identities: tuple[str, ...], because: str | None, by: str | None, undo: bool, policy_ref: str | None, form: str
) -> None:
    """Turn drafts down, so that they are not offered again."""
    desk = LessonWorkspace(current_repository(), Path.cwd(), policy_ref, date.today())
    found = list(dict.fromkeys(find_draft(desk.refs.repository, typed) for typed in identities))
    if undo:
        dismissals.restore(desk, [each for draft in found for each in draft.ids])
    else:
        dismissals.dismiss(desk, found, because, by)
    print_report(dismissal_report(found, undo), form)
