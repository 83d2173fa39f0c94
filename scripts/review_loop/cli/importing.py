"""`review-loop lessons import`."""

from datetime import date
from pathlib import Path

import click

from review_loop.cli.common import emit, format_option, full_option, here, policy_option
from review_loop.interchange.imports.model import Format
from review_loop.interchange.imports.run import import_drafts
from review_loop.render.imported_drafts import import_report
from review_loop.teaching.desk import Desk

_FORMAT = click.Choice([each.value for each in Format], case_sensitive=False)


@click.command("import")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--as", "given", type=_FORMAT, help="What the files are. Default: told from their names and text.")
@click.option(
    "--repository", metavar="NAME", help="This repository's name in CodeRabbit's export. Default: a remote's."
)
@policy_option
@format_option
@full_option
def import_lessons(
    paths: tuple[Path, ...], given: str | None, repository: str | None, policy_ref: str | None, form: str, full: bool
) -> None:
    """Turn other tools' rules into drafts to confirm.

    FILE is CodeRabbit's learnings export, a Copilot or Cursor rule file, a decision record, a lessons file that
    was written as a table or as prose, or a folder of them.
    """
    desk = Desk(here(), Path.cwd(), policy_ref, date.today())
    imported = import_drafts(desk, paths, Format(given) if given else None, repository)
    emit(import_report(imported, full), form, full)
