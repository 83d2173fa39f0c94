"""Importing a lessons file: another repository's lessons, and the tables, lists and prose that are not read."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence

from review_loop.core.errors import Failure
from review_loop.core.lessons.files import lessons_files
from review_loop.core.lessons.lesson import LESSONS_FILE, Kind, Lesson, LessonsFile, State
from review_loop.core.lessons.misplaced import anchor_pattern_in, folder_covered_by
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.scopes import PathIndex, interpret_scope, split_pattern
from review_loop.core.lessons.sections import numbered_lines, read_sections
from review_loop.core.lessons.triggers.scope import language_scope
from review_loop.core.lessons.unread import Passage, could_be_lessons, passages_of
from review_loop.core.lessons.values import read_people, read_scope, read_teacher
from review_loop.core.masking import mask
from review_loop.core.output.document import WarningText
from review_loop.core.text import list_first, shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource, DraftTrigger, draft_id
from review_loop.lessons.editing.workspace import LessonWorkspace
from review_loop.lessons.importing.formats import ImportedFile, ImportItem, NotImported
from review_loop.lessons.importing.markdown import plain_text
from review_loop.lessons.importing.wording import EVERYWHERE, guess_kind, guess_title, rule_draft, rule_strength


def read_lessons_file(file: ImportedFile, index: PathIndex, workspace: LessonWorkspace) -> Iterator[ImportItem]:
    lines, parsed = numbered_lines(file.text), parse_lessons(file.text, file.name)
    passages = passages_of(lines, read_sections(lines))
    candidates = could_be_lessons(passages, parsed.lessons)
    unread = [each for each in candidates if not _is_introduction(each, parsed)]
    if not _is_in_force_here(file, workspace):
        yield from _import_lessons(file, parsed.lessons, index, workspace)
    elif parsed.lessons and not unread:
        fault = f"{file.name} holds lessons already, and nothing else to draft."
        raise Failure(fault, "see `review-loop lessons list`")
    else:
        yield from (NotImported(f"{file.name}:{x.line}", f"it is the lesson {x.id} already") for x in parsed.lessons)
    passages_under = Counter(passage.heading for passage in candidates)
    lines_drafted = {passage.line for passage in unread}
    for passage in passages:
        if passage.line in lines_drafted:
            is_alone = passages_under[passage.heading] == 1 and "lesson" not in passage.heading.lower()
            yield _draft_from_passage(file, passage, passage.heading if is_alone else "", index)
        elif passage.form != "heading" and not passage.lesson:
            yield NotImported(f"{file.name}:{passage.line}", "it is about the file, or too short to be a lesson")


def _is_introduction(passage: Passage, parsed: LessonsFile) -> bool:
    """Whether it is prose above the file's lessons that gives no order and has no fields."""
    if not parsed.lessons or passage.form != "text" or passage.line > parsed.lessons[0].line:
        return False
    return not (passage.fields or passage.id or rule_strength(passage.text))


def _is_in_force_here(file: ImportedFile, workspace: LessonWorkspace) -> bool:
    """A folder's file that is not merged may be a copy, made to be imported. One in `.github/` is misplaced."""
    is_merged = file.path in lessons_files(workspace.protected_tree or workspace.tree)
    return file.is_inside and (file.path == LESSONS_FILE or (is_merged and bool(folder_covered_by(file.path))))


def _import_lessons(
    file: ImportedFile, lessons: Sequence[Lesson], index: PathIndex, workspace: LessonWorkspace
) -> Iterator[ImportItem]:
    elsewhere = (each for each in workspace.known_lessons() if not (file.is_inside and each.file == file.path))
    ours = {(each.title, each.why): each.id for each in elsewhere}
    if file.is_inside and folder_covered_by(file.path) and file.path in lessons_files(workspace.tree):
        yield WarningText(f"once merged, {file.name} is read as its folder's lessons. If it is only a copy, delete it.")
    for lesson in lessons:
        where = f"{file.name}:{lesson.line}"
        unread_when = [each for each in lesson.problems if lesson.field("when") and each.line == lesson.line_of("when")]
        if lesson.status is State.RETIRED:
            yield NotImported(where, "it is retired", withdraws=_draft_from_lesson(file, lesson, index).id)
        elif same := ours.get((lesson.title, lesson.why)):
            yield NotImported(where, f"it is the lesson {same} already")
        elif unread_when:  # Without its triggers, it would act on all of its scope.
            yield NotImported(where, f"{unread_when[0].text}. Correct that, and import it again")
        elif any(mask(text) != text for each in lesson.triggers for text in (each.pattern, *each.without)):
            yield NotImported(where, "its `when` looks like a secret, and a draft is stored with secrets masked")
        else:
            yield _draft_from_lesson(file, lesson, index)


def _draft_from_lesson(file: ImportedFile, lesson: Lesson, index: PathIndex) -> DraftLesson:
    """The evidence stays behind: the same path and lines may hold quite other code here."""
    kind = Kind.CONVENTION if lesson.kind is Kind.NOTE else lesson.kind
    title = lesson.title or guess_title(lesson.why) or lesson.id
    source = DraftSource(file.format.value, f"{file.name}:{lesson.line}", f"{lesson.title}: {lesson.why}")
    scope, unmatched = _scope_here(file, lesson, index)
    has_secret = mask(lesson.why) != lesson.why  # A draft is stored masked, and then its why is not word for word.
    pinned = list_first(dict.fromkeys(pin.path for pin in lesson.pins))
    remarks = [
        "it is stale where it comes from" if lesson.status is State.STALE else "",
        f"nothing here matches {list_first(unmatched)}" if unmatched else "",
        f"its evidence in {pinned} is not kept" if lesson.pins else "",
        "its why holds a secret, so it needs a new one" if has_secret else "",
    ]
    said = "; ".join(filter(None, remarks))
    return DraftLesson(
        id=draft_id("lesson", title, "why:", lesson.why, "in:", folder_covered_by(file.path)),
        title=title,
        kind=kind,
        source=source,
        scope=tuple(scope),
        question=f"{said}. Does it hold here, and for which code?" if said else "does it hold here?",
        when=tuple(DraftTrigger(*each) for each in lesson.triggers),
        why="" if has_secret else lesson.why,
        taught_by=lesson.taught_by if lesson.teacher else "",
        owner=", ".join(lesson.named_owners),
        expires=str(lesson.expires or ""),
    )


def _scope_here(file: ImportedFile, lesson: Lesson, index: PathIndex) -> tuple[list[str], list[str]]:
    """The lesson's patterns that match files here, with its exclusions, and the patterns that match none."""
    typed = [part for pattern in lesson.scope.patterns for part in split_pattern(pattern, index, lesson.kind)]
    if lesson.kind is Kind.EXCEPTION and interpret_scope(lesson, index)[0].problems != lesson.problems:
        return [], typed  # To keep only the part that can be read could widen it.
    folder = folder_covered_by(file.path)
    if file.is_named and not any(path.startswith(f"{folder}/") and path != file.path for path in index.paths):
        folder = ""  # It is a copy, or that folder has become this repository.
    patterns = [anchor_pattern_in(pattern, folder) for pattern in typed]
    unmatched = [pattern for pattern in patterns if not pattern.startswith("!") and not index.match(pattern)]
    kept = [pattern for pattern in patterns if pattern not in unmatched]
    if not all(pattern.startswith("!") for pattern in kept):
        return kept, unmatched
    if lesson.triggers and lesson.kind is not Kind.EXCEPTION:
        named = [pin.path for pin in lesson.pins] or [each for each in unmatched if posixpath.splitext(each)[1]]
        return list(filter(index.match, language_scope(named))), unmatched
    return [], unmatched


def _draft_from_passage(file: ImportedFile, passage: Passage, heading: str, index: PathIndex) -> DraftLesson:
    fields = passage.fields
    statement = passage.statement or fields.get("why", "")
    quote = "; ".join(f"{column}: {text}" for column, text in passage.cells.items() if text) or passage.text
    title = plain_text(heading) if heading and passage.form == "text" else guess_title(statement) or shorten(quote, 60)
    kind = passage.kind or guess_kind(quote)
    scope = [each for pattern in read_scope([fields.get("scope", "")]) for each in split_pattern(pattern, index, kind)]
    source = DraftSource(file.format.value, f"{file.name}:{passage.line}", quote)
    people = read_people(fields.get("owner", "")) or filter(None, [read_teacher(fields.get("taught by", ""))])
    folder = folder_covered_by(file.path)
    anchored = (
        anchor_pattern_in(each, folder) for each in scope or list(filter(index.match, passage.paths)) or EVERYWHERE
    )
    return rule_draft(["lesson", folder], title, kind, source, anchored, people)
