"""`review-loop lessons import`: read the files, leave out what is already settled, and save the rest as drafts."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

import click
from msgspec import Struct

from review_loop.core.errors import Failure
from review_loop.core.lessons.lesson import State
from review_loop.core.lessons.scopes import PathIndex
from review_loop.core.options import format_option, full_option, policy_option
from review_loop.core.output.document import Document, WarningText, doc
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.output.terminal import print_report
from review_loop.core.text import count, list_first
from review_loop.lessons.drafts.report import DraftId, DraftRecord, draft_record, drafts_section, next_step
from review_loop.lessons.drafts.store import DraftLesson, delete_drafts, list_drafts, save_drafts
from review_loop.lessons.drafts.triage import confirmed_ids, dismissed_ids
from review_loop.lessons.editing.workspace import LessonWorkspace
from review_loop.lessons.importing.coderabbit import read_learnings
from review_loop.lessons.importing.decision_records import read_decision_record
from review_loop.lessons.importing.files import display_name, files_in, read_file_to_import
from review_loop.lessons.importing.formats import ImportedFile, ImportFormat, ImportItem, NotImported
from review_loop.lessons.importing.greptile import read_greptile
from review_loop.lessons.importing.lessons_file import read_lessons_file
from review_loop.lessons.importing.rule_files import read_rules
from review_loop.lessons.importing.wording import rule_strength

MAX_DRAFTS = 10_000
_MAX_DRAFTS_WITHOUT_HINT = 10
_FORMAT = click.Choice([each.value for each in ImportFormat], case_sensitive=False)


class ImportedFileRecord(Struct):
    path: str
    format: ImportFormat


class NotImportedRecord(Struct):
    where: str
    why: str


class ImportDocument(Document):
    """What `review-loop lessons import` prints."""

    SCHEMA = "lessons-import"
    files: list[ImportedFileRecord]
    new: Annotated[int, doc("How many of the drafts this clone did not have.")]
    drafts: Annotated[list[DraftRecord], doc("Those that are neither confirmed nor dismissed.")]
    withdrawn: Annotated[list[DraftId], doc("Earlier drafts that these files no longer give.")]
    left_out: list[NotImportedRecord]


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
    """Turn other repositories' lessons and other tools' rules into drafts to confirm.

    FILE is another REVIEW-LESSONS.md, CodeRabbit's learnings export, a Copilot, Cursor or Greptile rule file, a
    decision record, a lessons file that was written as a table or as prose, or a folder of them, such as a clone.
    """
    workspace, forced = LessonWorkspace.here(policy_ref), ImportFormat(given) if given else None
    read = list(_read_all(workspace, paths, forced, repository))  # No draft is saved until every file has been read.
    print_report(_save_and_report(workspace, read, full), form, full)


def _read_all(
    workspace: LessonWorkspace, paths: Sequence[Path], forced: ImportFormat | None, repository_name: str | None
) -> Iterator[ImportedFile | ImportItem]:
    index, done = PathIndex(workspace.tree.entries), set()

    def read(path: Path, named: Path | None = None) -> list[ImportedFile | ImportItem]:
        if path in done:
            return []
        file = read_file_to_import(path, workspace.root, forced, named)
        if file.format is ImportFormat.CODERABBIT:
            items = list(read_learnings(file, index, workspace.repository, repository_name))
        elif file.format is ImportFormat.LESSONS:
            items = list(read_lessons_file(file, index, workspace))
        elif file.format is ImportFormat.RULES and path.suffix.lower() == ".json":
            items = list(read_greptile(file))
        else:
            items = list(read_decision_record(file, index) if file.format is ImportFormat.ADR else read_rules(file))
        done.add(path)
        return [file, *(items or [NotImported(file.name, "it holds no rules")])]

    for typed in paths:
        if re.match(r"(?:https?|ssh):/|git@", typed.as_posix()):
            raise Failure("import reads files and folders, not addresses.", "clone that repository, and name the clone")
        if not os.path.isdir(typed):
            yield from read(Path(os.path.realpath(typed.parent), typed.name))  # A link keeps its own name.
            continue
        for each in files_in(typed.resolve(), workspace.root):
            try:
                yield from read(each, typed.resolve()) if isinstance(each, Path) else [each]
            except Failure as failure:  # A folder holds other things too, so one bad file does not stop the import.
                assert isinstance(each, Path)
                name = display_name(each, workspace.root, typed.resolve())
                why = re.sub(rf"^{re.escape(name)}(?:, |( ))", lambda match: "it " if match[1] else "", failure.fault)
                yield NotImported(name, why)


def _save_and_report(workspace: LessonWorkspace, read: Sequence[ImportedFile | ImportItem], full: bool) -> Report:
    files = [each for each in read if isinstance(each, ImportedFile)]
    left_out = [each for each in read if isinstance(each, NotImported)]
    warnings = [each.text for each in read if isinstance(each, WarningText)]
    lessons = workspace.known_lessons()
    confirmed, dismissed = confirmed_ids(lessons), dismissed_ids(workspace)
    seen: dict[str, DraftLesson] = {}
    drafts = []
    for draft in (each for each in read if isinstance(each, DraftLesson)):
        if (first := seen.setdefault(draft.id, draft)) is not draft:
            left_out.append(NotImported(draft.source.text, f"it repeats {first.id}, from {first.source.text}"))
        elif draft.id in confirmed:
            left_out.append(NotImported(draft.source.text, f"it is the lesson {confirmed[draft.id]} already"))
        elif draft.id in dismissed:
            left_out.append(NotImported(draft.source.text, f"it was dismissed, as {draft.id}"))
        else:
            drafts.append(draft)
    if len(drafts) > MAX_DRAFTS:
        raise Failure(f"that would make over {MAX_DRAFTS:,} drafts, so none was kept.", "import fewer at a time")
    retired = {lesson.id for lesson in lessons if lesson.status is State.RETIRED}
    ended = {each.withdraws: each.where for each in left_out if each.withdraws and each.withdraws not in seen}
    for identifier, where in ended.items():
        if (lesson := confirmed.get(identifier)) and lesson not in retired:
            warnings.append(f"{lesson} came from {where}, which is not in force. See `lessons retire {lesson}`.")
    stored = {draft.id: draft for draft in list_drafts(workspace.repository)}
    # If a copy was deleted, any better-fitting twin takes this place. Otherwise this must be its best place.
    complete = {(file.format, file.name) for file in files if file.is_inside and file.format != ImportFormat.CODERABBIT}
    withdrawn = [
        draft
        for draft in stored.values()
        if not (draft.id in seen or draft.id in confirmed or draft.id in dismissed)
        and (draft.id in ended or (draft.source.kind, re.sub(r":\d+$", "", draft.source.text)) in complete)
    ]
    save_drafts(workspace.repository, (draft for draft in drafts if stored.get(draft.id) != draft))
    delete_drafts(workspace.repository, (draft.id for draft in withdrawn))
    document = ImportDocument(
        files=[ImportedFileRecord(file.name, file.format) for file in files],
        new=sum(draft.id not in stored for draft in drafts),
        drafts=list(map(draft_record, drafts)),
        withdrawn=[draft.id for draft in withdrawn],
        left_out=[NotImportedRecord(each.where, each.why) for each in left_out],
    )
    return _report(document, withdrawn, warnings, full)


def _report(document: ImportDocument, withdrawn: Sequence[DraftLesson], warnings: Sequence[str], full: bool) -> Report:
    drafts = document.drafts
    headline = f"{count(len(drafts), 'draft')} from {count(len(document.files), 'file')}, {document.new:,} new"
    if document.left_out:
        headline += f"; {len(document.left_out):,} left out"
    headline += ". A draft affects no review until a person gives or accepts its why."
    withdrawn_items = [ReportItem(draft.title, draft.id) for draft in withdrawn]
    sections = [
        drafts_section(sorted(drafts, key=_priority)),
        ReportSection("Withdrawn, since their files changed", withdrawn_items, "add --full"),
        ReportSection("Left out", list(_left_out_items(document.left_out, full)), "add --full"),
    ]
    step = next_step(drafts) if drafts else "import another file, or run `review-loop lessons suggest`."
    if len(drafts) > _MAX_DRAFTS_WITHOUT_HINT:
        step += " Start at the top, and stop when they are no longer worth it: the rest can be left."
    return Report(headline, [], sections, step, document, warnings)


def _priority(draft: DraftRecord) -> tuple[int, int]:
    """Sort lessons, learnings and decision records first, then other rules by how much they read like real rules."""
    if draft.why:
        return -1, 0
    is_chosen = draft.source.kind in (ImportFormat.CODERABBIT, ImportFormat.ADR)
    return (0, 0) if is_chosen else (1, -rule_strength(draft.source.quote))


def _left_out_items(left_out: Iterable[NotImportedRecord], full: bool) -> Iterator[ReportItem]:
    places: dict[str, list[str]] = {}
    for each in left_out:
        places.setdefault(each.why, []).append(each.where)
    for why, (first, *others) in places.items():
        yield ReportItem(why, first, [f"Also {list_first(others, len(others) if full else 3)}"] if others else [])
