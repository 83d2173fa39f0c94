"""A lessons file. What is not read as a lesson here becomes a draft: its tables, lists and prose, or all of another."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from review_loop.core.errors import Failure
from review_loop.core.lessons.interpret import folder_about, from_the_top
from review_loop.core.lessons.lesson import LESSONS_FILE, Kind, Lesson, State
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.scopes import PathIndex, split_pattern
from review_loop.core.lessons.sections import numbered_lines, read_sections
from review_loop.core.lessons.unread import Passage, could_be_lessons, passages_of
from review_loop.core.lessons.values import read_people, read_scope, read_teacher
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource, draft_id
from review_loop.lessons.importing.formats import ImportedFile, ImportItem, NotImported
from review_loop.lessons.importing.markdown import plain
from review_loop.lessons.importing.wording import EVERYWHERE, KnownPaths, kind_of, lasting_words, question_for, title_of


def read_lessons_file(document: ImportedFile, places: KnownPaths) -> Iterator[ImportItem]:
    lines, lessons = numbered_lines(document.text), parse_lessons(document.text, document.name).lessons
    passages = passages_of(lines, read_sections(lines))
    unread, files = could_be_lessons(passages, lessons), PathIndex(places.files)
    is_ours = document.is_inside and document.name == LESSONS_FILE
    if is_ours and lessons and not unread:
        raise Failure(
            f"{document.name} holds lessons already, and nothing else to draft.", "see `review-loop lessons list`"
        )
    for lesson in lessons:
        where = f"{document.name}:{lesson.line}"
        if is_ours or lesson.status is State.RETIRED:
            yield NotImported(where, f"it is the lesson {lesson.id} already" if is_ours else "it is retired")
        else:
            yield _placed(_of_lesson(lesson, DraftSource(document.format.value, where)), document)
    under = Counter(passage.heading for passage in unread)
    lines_drafted = {passage.line for passage in unread}
    for passage in passages:
        where = f"{document.name}:{passage.line}"
        if passage.line in lines_drafted:
            is_alone = under[passage.heading] == 1 and "lesson" not in passage.heading.lower()
            titled = passage if is_alone else replace(passage, heading="")
            yield _placed(_of_passage(titled, DraftSource(document.format.value, where), files), document)
        elif passage.form != "heading" and not passage.lesson:
            yield NotImported(where, "it is about the file, or too short to be a lesson")


def _of_lesson(lesson: Lesson, source: DraftSource) -> DraftLesson:
    kind = Kind.CONVENTION if lesson.kind is Kind.NOTE else lesson.kind
    source = source._replace(quote=f"{lesson.title}: {lesson.why}")
    return DraftLesson("", lesson.title or title_of(lesson.why), kind, source, lesson.scope.patterns, ask=lesson.owners)


def _of_passage(passage: Passage, source: DraftSource, files: PathIndex) -> DraftLesson:
    fields = passage.fields
    statement = passage.statement or fields.get("why", "")
    quote = "; ".join(f"{column}: {text}" for column, text in passage.cells.items() if text) or passage.text
    is_titled = passage.heading and passage.form == "text"
    title = plain(passage.heading) if is_titled else title_of(statement) or shorten(quote, 60)
    kind = passage.kind or kind_of(quote)
    scope = [each for pattern in read_scope([fields.get("scope", "")]) for each in split_pattern(pattern, files, kind)]
    scope = scope or list(filter(files.match, passage.paths))
    people = read_people(fields.get("owner", "")) or filter(None, [read_teacher(fields.get("taught by", ""))])
    return DraftLesson("", title, kind, source._replace(quote=quote), tuple(scope), ask=tuple(people))


def _placed(draft: DraftLesson, document: ImportedFile) -> DraftLesson:
    folder = folder_about(document.name)
    scope = tuple(from_the_top(pattern, folder) for pattern in draft.scope or EVERYWHERE)
    identity = draft_id("lesson", lasting_words(draft.source.quote), folder)
    return draft._replace(id=identity, scope=scope, question=question_for(draft.kind))
