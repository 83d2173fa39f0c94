"""From files to the drafts that wait for a person."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from review_loop.core.errors import Failure
from review_loop.core.lessons.lesson import State
from review_loop.lessons.drafts.confirm import known_lessons
from review_loop.lessons.drafts.dismissals import dismissed_ids
from review_loop.lessons.drafts.store import DraftLesson, confirmed_ids, delete_drafts, list_drafts, save_drafts
from review_loop.lessons.editing.workspace import LessonWorkspace
from review_loop.lessons.importing.coderabbit import read_learnings
from review_loop.lessons.importing.decision_records import read_record
from review_loop.lessons.importing.files import files_in, name_of, read_document
from review_loop.lessons.importing.formats import (
    ImportedDrafts,
    ImportedFile,
    ImportFormat,
    ImportItem,
    ImportNote,
    NotImported,
)
from review_loop.lessons.importing.lessons_file import read_lessons_file
from review_loop.lessons.importing.rule_files import read_rules
from review_loop.lessons.importing.wording import KnownPaths

MOST_DRAFTS = 10_000


def import_drafts(
    desk: LessonWorkspace, paths: Sequence[Path], given: ImportFormat | None, repository_name: str | None
) -> ImportedDrafts:
    """Nothing is kept until every file has been read."""
    read = list(_read_all(desk, paths, given, repository_name))
    documents = [each for each in read if isinstance(each, ImportedFile)]
    left_out = [each for each in read if isinstance(each, NotImported)]
    warnings = [each.text for each in read if isinstance(each, ImportNote)]
    lessons = known_lessons(desk)
    confirmed, dismissed = confirmed_ids(lessons), dismissed_ids(desk)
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
    if len(drafts) > MOST_DRAFTS:
        raise Failure(f"that would make over {MOST_DRAFTS:,} drafts, so none was kept.", "import fewer at a time")
    retired = {lesson.id for lesson in lessons if lesson.status is State.RETIRED}
    ended = {each.withdraws: each.where for each in left_out if each.withdraws and each.withdraws not in seen}
    for identity, where in ended.items():
        if (lesson := confirmed.get(identity)) and lesson not in retired:
            warnings.append(f"{lesson} came from {where}, which is not in force. See `lessons retire {lesson}`.")
    kept = {draft.id: draft for draft in list_drafts(desk.refs.repository)}
    # An export of learnings may be partial, and a name outside the repository may be another file's.
    whole = {
        (each.format, each.name) for each in documents if each.is_inside and each.format is not ImportFormat.CODERABBIT
    }
    withdrawn = [
        draft
        for draft in kept.values()
        if not (draft.id in seen or draft.id in confirmed or draft.id in dismissed)
        and (draft.id in ended or (draft.source.kind, re.sub(r":\d+$", "", draft.source.text)) in whole)
    ]
    save_drafts(desk.refs.repository, (draft for draft in drafts if kept.get(draft.id) != draft))
    delete_drafts(desk.refs.repository, (draft.id for draft in withdrawn))
    return ImportedDrafts(
        documents, drafts, sum(draft.id not in kept for draft in drafts), withdrawn, left_out, warnings
    )


def _read_all(
    desk: LessonWorkspace, paths: Sequence[Path], given: ImportFormat | None, repository_name: str | None
) -> Iterator[ImportedFile | ImportItem]:
    places, done = KnownPaths(desk.tree.entries), set()

    def read(file: Path) -> list[ImportedFile | ImportItem]:
        if file in done:
            return []
        document = read_document(file, desk.root, given)
        if document.format is ImportFormat.CODERABBIT:
            found = list(read_learnings(document, places, desk.refs.repository, repository_name))
        elif document.format is ImportFormat.LESSONS:
            found = list(read_lessons_file(document, places))
        else:
            found = list(read_record(document, places) if document.format is ImportFormat.ADR else read_rules(document))
        done.add(file)
        return [document, *(found or [NotImported(document.name, "it holds no rules")])]

    for typed in paths:
        if not os.path.isdir(typed):
            yield from read(Path(os.path.realpath(typed.parent), typed.name))  # A link keeps its own name.
            continue
        for each in files_in(typed.resolve(), desk.root):
            try:
                yield from read(each) if isinstance(each, Path) else [each]
            except Failure as failure:  # A folder holds other things too.
                assert isinstance(each, Path)
                name = name_of(each, desk.root)
                yield NotImported(
                    name, re.sub(rf"^{re.escape(name)}(?:, |( ))", lambda m: "it " * bool(m[1]), failure.fault)
                )
