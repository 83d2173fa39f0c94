"""`review-loop lessons import`, and its report."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from review_loop.core.options import format_option, full_option, policy_option
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.output.terminal import print_report
from review_loop.core.text import count, list_first
from review_loop.lessons.drafts.report import DRAFTS_NEXT_STEP, DraftRecord, drafts_section
from review_loop.lessons.editing.workspace import LessonWorkspace
from review_loop.lessons.importing.formats import ImportFormat
from review_loop.lessons.importing.run import ImportedDrafts, NotImportedRecord, import_drafts
from review_loop.lessons.importing.wording import rule_strength

_FORMAT = click.Choice([each.value for each in ImportFormat], case_sensitive=False)
_MANY_DRAFTS = 10


@click.command("import")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--as", "given", type=_FORMAT, help="What the files are. Default: detected from their names and text.")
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
    workspace, forced = LessonWorkspace.here(policy_ref), ImportFormat(given) if given else None
    print_report(_report(import_drafts(workspace, paths, forced, repository), full), form, full)


def _report(imported: ImportedDrafts, full: bool) -> Report:
    document, drafts = imported.document, imported.document.drafts
    headline = f"{count(len(drafts), 'draft')} from {count(len(document.files), 'file')}, {document.new:,} new"
    if document.left_out:
        headline += f"; {len(document.left_out):,} left out"
    headline += ". A draft affects no review until a person gives its why."
    withdrawn = [ReportItem(draft.title, draft.id) for draft in imported.withdrawn]
    sections = [
        drafts_section(sorted(drafts, key=_priority)),
        ReportSection("Withdrawn, since their files changed", withdrawn, "add --full"),
        ReportSection("Left out", list(_left_out_items(document.left_out, full)), "add --full"),
    ]
    step = DRAFTS_NEXT_STEP if drafts else "import another file, or run `review-loop lessons suggest`."
    if len(drafts) > _MANY_DRAFTS:
        step += " Start at the top, and stop when they are no longer worth it: the rest can be left."
    return Report(headline, [], sections, step, document, imported.warnings)


def _priority(draft: DraftRecord) -> tuple[int, int]:
    """Learnings and decisions come first, since someone chose to record each. Much of a rule file is description."""
    is_chosen = draft.source.kind in (ImportFormat.CODERABBIT, ImportFormat.ADR)
    return (0, 0) if is_chosen else (1, -rule_strength(draft.source.quote))


def _left_out_items(left_out: Iterable[NotImportedRecord], full: bool) -> Iterator[ReportItem]:
    """One item for each reason, so that a common one cannot crowd out the others."""
    places: dict[str, list[str]] = {}
    for each in left_out:
        places.setdefault(each.why, []).append(each.where)
    for why, (first, *others) in places.items():
        yield ReportItem(why, first, [f"Also {list_first(others, len(others) if full else 3)}"] if others else [])
