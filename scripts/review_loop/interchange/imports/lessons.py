"""A lessons file. What is not read as a lesson here becomes a draft: its tables, lists and prose, or all of another."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from review_loop.errors import Failure
from review_loop.interchange.imports.markdown import plain
from review_loop.interchange.imports.model import Document, Found, LeftOut
from review_loop.interchange.imports.wording import EVERYWHERE, Places, kind_of, lasting_words, question_for, title_of
from review_loop.lessons.misplaced import folder_about, from_the_top
from review_loop.lessons.model import LESSONS_FILE, Kind, Lesson, State
from review_loop.lessons.parse import parse_book
from review_loop.lessons.scopes import Files, split_pattern
from review_loop.lessons.sections import numbered, read_sections
from review_loop.lessons.unread import Passage, could_be_lessons, passages_of
from review_loop.lessons.values import read_people, read_scope, read_teacher
from review_loop.teaching.drafts import DraftLesson, Source, draft_id
from review_loop.text import shorten


def read_lessons(document: Document, places: Places) -> Iterator[Found]:
    lines, lessons = numbered(document.text), parse_book(document.text, document.name).lessons
    passages = passages_of(lines, read_sections(lines))
    unread, files = could_be_lessons(passages, lessons), Files(places.files)
    is_ours = document.is_inside and document.name == LESSONS_FILE
    if is_ours and lessons and not unread:
        raise Failure(
            f"{document.name} holds lessons already, and nothing else to draft.", "see `review-loop lessons list`"
        )
    for lesson in lessons:
        where = f"{document.name}:{lesson.line}"
        if is_ours or lesson.status is State.RETIRED:
            yield LeftOut(where, f"it is the lesson {lesson.id} already" if is_ours else "it is retired")
        else:
            yield _placed(_of_lesson(lesson, Source(document.format.value, where)), document)
    under = Counter(passage.heading for passage in unread)
    lines_drafted = {passage.line for passage in unread}
    for passage in passages:
        where = f"{document.name}:{passage.line}"
        if passage.line in lines_drafted:
            is_alone = under[passage.heading] == 1 and "lesson" not in passage.heading.lower()
            titled = passage if is_alone else replace(passage, heading="")
            yield _placed(_of_passage(titled, Source(document.format.value, where), files), document)
        elif passage.form != "heading" and not passage.lesson:
            yield LeftOut(where, "it is about the file, or too short to be a lesson")


def _of_lesson(lesson: Lesson, source: Source) -> DraftLesson:
    kind = Kind.CONVENTION if lesson.kind is Kind.NOTE else lesson.kind
    source = source._replace(quote=f"{lesson.title}: {lesson.why}")
    return DraftLesson("", lesson.title or title_of(lesson.why), kind, source, lesson.scope.patterns, ask=lesson.owners)


def _of_passage(passage: Passage, source: Source, files: Files) -> DraftLesson:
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


def _placed(draft: DraftLesson, document: Document) -> DraftLesson:
    folder = folder_about(document.name)
    scope = tuple(from_the_top(pattern, folder) for pattern in draft.scope or EVERYWHERE)
    identity = draft_id("lesson", lasting_words(draft.source.quote), folder)
    return draft._replace(id=identity, scope=scope, question=question_for(draft.kind))
