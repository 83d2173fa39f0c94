"""Importing a lessons file: the unread tables, lists and prose of REVIEW-LESSONS.md, or all of any other file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from review_loop.core.errors import Failure
from review_loop.core.lessons.interpret import anchor_pattern_in, folder_covered_by
from review_loop.core.lessons.lesson import LESSONS_FILE, Kind, State
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.scopes import PathIndex, split_pattern
from review_loop.core.lessons.sections import numbered_lines, read_sections
from review_loop.core.lessons.unread import Passage, could_be_lessons, passages_of
from review_loop.core.lessons.values import read_people, read_scope, read_teacher
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource
from review_loop.lessons.importing.formats import ImportedFile, ImportItem, NotImported
from review_loop.lessons.importing.markdown import plain_text
from review_loop.lessons.importing.wording import EVERYWHERE, guess_kind, guess_title, rule_draft


def read_lessons_file(file: ImportedFile, index: PathIndex) -> Iterator[ImportItem]:
    lines, lessons = numbered_lines(file.text), parse_lessons(file.text, file.name).lessons
    passages = passages_of(lines, read_sections(lines))
    unread = could_be_lessons(passages, lessons)
    is_ours = file.is_inside and file.name == LESSONS_FILE
    if is_ours and lessons and not unread:
        fault = f"{file.name} holds lessons already, and nothing else to draft."
        raise Failure(fault, "see `review-loop lessons list`")
    for lesson in lessons:
        where = f"{file.name}:{lesson.line}"
        if is_ours or lesson.status is State.RETIRED:
            yield NotImported(where, f"it is the lesson {lesson.id} already" if is_ours else "it is retired")
        else:
            kind = Kind.CONVENTION if lesson.kind is Kind.NOTE else lesson.kind
            source = DraftSource(file.format.value, where, f"{lesson.title}: {lesson.why}")
            title = lesson.title or guess_title(lesson.why)
            yield _draft(file, title, kind, source, lesson.scope.patterns, lesson.owners)
    passages_under = Counter(passage.heading for passage in unread)
    lines_drafted = {passage.line for passage in unread}
    for passage in passages:
        if passage.line in lines_drafted:
            is_alone = passages_under[passage.heading] == 1 and "lesson" not in passage.heading.lower()
            yield _draft_from_passage(file, passage, passage.heading if is_alone else "", index)
        elif passage.form != "heading" and not passage.lesson:
            yield NotImported(f"{file.name}:{passage.line}", "it is about the file, or too short to be a lesson")


def _draft_from_passage(file: ImportedFile, passage: Passage, heading: str, index: PathIndex) -> DraftLesson:
    fields = passage.fields
    statement = passage.statement or fields.get("why", "")
    quote = "; ".join(f"{column}: {text}" for column, text in passage.cells.items() if text) or passage.text
    title = plain_text(heading) if heading and passage.form == "text" else guess_title(statement) or shorten(quote, 60)
    kind = passage.kind or guess_kind(quote)
    scope = [each for pattern in read_scope([fields.get("scope", "")]) for each in split_pattern(pattern, index, kind)]
    source = DraftSource(file.format.value, f"{file.name}:{passage.line}", quote)
    people = read_people(fields.get("owner", "")) or filter(None, [read_teacher(fields.get("taught by", ""))])
    return _draft(file, title, kind, source, scope or list(filter(index.match, passage.paths)), people)


def _draft(
    file: ImportedFile, title: str, kind: Kind, source: DraftSource, scope: Sequence[str], ask: Iterable[str]
) -> DraftLesson:
    folder = folder_covered_by(file.name)
    anchored = (anchor_pattern_in(pattern, folder) for pattern in scope or EVERYWHERE)
    return rule_draft(["lesson", folder], title, kind, source, anchored, ask)
