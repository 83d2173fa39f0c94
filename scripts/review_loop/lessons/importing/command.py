"""What `lessons import` found.

`review-loop lessons import`.
"""

from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

import click

from review_loop.core.options import current_repository, format_option, full_option, policy_option
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.output.terminal import print_report
from review_loop.core.text import count, list_first
from review_loop.lessons.drafts.report import SETTLE_DRAFTS, draft_document, draft_item
from review_loop.lessons.drafts.store import DraftLesson
from review_loop.lessons.editing.workspace import LessonWorkspace
from review_loop.lessons.importing.formats import ImportedDrafts, ImportFormat, NotImported
from review_loop.lessons.importing.run import import_drafts
from review_loop.lessons.importing.wording import firmness

_MANY = 10


def import_report(imported: ImportedDrafts, is_whole: bool) -> Report:
    drafts = imported.drafts
    headline = (
        f"{count(len(drafts), 'draft')} from {count(len(imported.files), 'file')}, {imported.new:,} new"
        + f"; {len(imported.left_out):,} left out" * bool(imported.left_out)
        + ". A draft bears on no review until a person gives its why."
    )
    rest = "add --full"
    sections = [
        ReportSection("", [draft_item(draft) for draft in sorted(drafts, key=_place_in_line)], rest),
        ReportSection(
            "Withdrawn, since their files changed",
            [ReportItem(each.title, each.id) for each in imported.withdrawn],
            rest,
        ),
        ReportSection("Left out", list(_left_out(imported.left_out, is_whole)), rest),
    ]
    document = {
        "files": [{"path": each.name, "format": each.format} for each in imported.files],
        "new": imported.new,
        "drafts": [draft_document(draft) for draft in drafts],
        "withdrawn": [draft.id for draft in imported.withdrawn],
        "left_out": [{"where": each.where, "why": each.why} for each in imported.left_out],
    }
    step = SETTLE_DRAFTS if drafts else "import another file, or run `review-loop lessons suggest`."
    if len(drafts) > _MANY:
        step += " Start at the top, and stop when they are no longer worth it: the rest can be left."
    return Report(headline, [], sections, step, document, imported.warnings)


def _place_in_line(draft: DraftLesson) -> tuple[int, int]:
    """Someone chose to record each learning and decision. Much of a rule file only describes the project."""
    return (
        (0, 0)
        if draft.source.kind in (ImportFormat.CODERABBIT, ImportFormat.ADR)
        else (1, -firmness(draft.source.quote))
    )


def _left_out(left_out: Iterable[NotImported], is_whole: bool) -> Iterator[ReportItem]:
    """Each reason once, so that a common one cannot crowd out the others."""
    places: dict[str, list[str]] = {}
    for each in left_out:
        places.setdefault(each.why, []).append(each.where)
    for why, (first, *others) in places.items():
        yield ReportItem(why, first, [f"Also {list_first(others, len(others) if is_whole else 3)}"] if others else [])


_FORMAT = click.Choice([each.value for each in ImportFormat], case_sensitive=False)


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
    desk = LessonWorkspace(current_repository(), Path.cwd(), policy_ref, date.today())
    imported = import_drafts(desk, paths, ImportFormat(given) if given else None, repository)
    print_report(import_report(imported, full), form, full)
