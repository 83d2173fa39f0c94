"""Wording lessons for the panel: those that apply, the related ones, notes under a patch, and the index of all."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date

from msgspec.structs import replace

from review_loop.core.change.change import Change
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import Kind
from review_loop.core.lessons.triggers.wording import triggers_in_words
from review_loop.core.lines import format_location, overlap
from review_loop.core.masking import mask
from review_loop.core.policy.policy import Policy
from review_loop.core.text import list_first, shorten
from review_loop.panel.inputs.chunks import escape_invisible, pack
from review_loop.panel.review import Chunk, LessonText, ReviewContext
from review_loop.router.applicable_lessons import ApplicableLesson, LessonPlace
from review_loop.router.lesson_index import SEE_THE_REST, lesson_index
from review_loop.router.lesson_lines import LessonLines
from review_loop.router.related_lessons import RelatedLesson
from review_loop.router.result import untried_text

MAX_LESSON_BYTES = 32_000
_NOTE_BYTES = 3_000  # Under one chunk, which must still fit a page.
_MAX_PLACES = 10  # Listed under one lesson.
_RELATED = "These are the nearest from outside their scope, by names and words alone. Judge whether each applies."
_INDEX = (
    "Any of these may apply to code outside its scope: open one whose title fits the change. "
    "An exception that is only listed here excuses nothing."
)
_SEARCH_THE_REST = "Others, which bear less on the change, can be found by searching with `lesson`."


def word_lesson(checked: CheckedLesson, max_why: int = 2000) -> str:
    """The text is hashed into chunk keys, so rewording it makes re-reviews read again."""
    lesson = checked.lesson
    places = ", ".join(format_location(x.path, x.start, x.end) for x in checked.evidence[:3] if x.start)
    if checked.doubt:
        text = f'{lesson.id} QUESTION, not a rule: does "{lesson.title}" still hold? It {checked.doubt}. It said:'
    else:
        text = f"{lesson.id} ({f'{lesson.kind}, about {places}' if places else lesson.kind}) {lesson.title}. Why:"
    text += f" {shorten(lesson.why, max_why)}"
    if lesson.triggers:
        only = "only " if lesson.kind is Kind.EXCEPTION else ""
        text += f" It holds {only}where a change {shorten(triggers_in_words(lesson.triggers), 2000)}."
    return escape_invisible(mask(text))


def applicable_text(applicable: ApplicableLesson, hidden: Collection[str]) -> LessonText:
    """`hidden` has the files whose text is not shown. A place in one is left out, since it describes that text."""
    checked = applicable.checked
    return LessonText(
        id=checked.lesson.id,
        is_active=not checked.doubt,
        files=tuple(map(escape_invisible, applicable.files)),
        text=word_lesson(checked),
        places=tuple(_shown(checked, each) for each in applicable.places if each.place.path not in hidden),
        untried=tuple(map(escape_invisible, applicable.untried)),
    )


def related_text(related: RelatedLesson) -> LessonText:
    checked, place = related.checked, replace(_shown(related.checked, related.at), related=True)
    return LessonText(checked.lesson.id, is_active=True, files=(), text=word_lesson(checked), places=(place,))


def _shown(checked: CheckedLesson, at: LessonPlace) -> LessonLines:
    lesson, (path, start, end) = checked.lesson, at.place
    title, because = (escape_invisible(mask(shorten(text, 200))) for text in (lesson.title, at.because))
    return LessonLines(lesson.id, title, escape_invisible(path), start, end, because)


def index_text(change: Change, policy: Policy, applicable: Sequence[ApplicableLesson]) -> str:
    lines = lesson_index(change, policy, applicable, date.today())
    return "\n".join(_SEARCH_THE_REST if line == SEE_THE_REST else escape_invisible(mask(line)) for line in lines)


def notes_by_chunk(chunks: Sequence[Chunk], lessons: Iterable[LessonText]) -> Iterator[list[str]]:
    """For each chunk of one file, yield a note on each place that it holds. Each lesson's first note comes first."""
    notes: dict[int, dict[str, list[str]]] = {chunk.number: {} for chunk in chunks}
    for lesson in lessons:
        doubt = "" if lesson.is_active else " It is a QUESTION."
        for place in (place for place in lesson.places if chunks and place.path == chunks[0].path):
            nearest = min(chunks, key=lambda chunk: _distance(chunk, place))
            notes[nearest.number].setdefault(lesson.id, []).append(f"{place.start}! {place.text}{doubt}")
    for of_chunk in notes.values():
        rows = [*(rows[0] for rows in of_chunk.values()), *(row for rows in of_chunk.values() for row in rows[1:])]
        shown = next(iter(pack(rows, _NOTE_BYTES)), [])
        yield [*shown, f"! {len(rows) - len(shown):,} more notes are left out."] if rows != shown else shown


def _distance(chunk: Chunk, place: LessonLines) -> int:
    """Negative if the chunk holds the place's first line."""
    return -1 if chunk.start <= place.start <= chunk.end else max(chunk.start - place.end, place.start - chunk.end, 0)


def lessons_section(
    context: ReviewContext, chunks: Sequence[Chunk], paths: Collection[str], cited: Collection[str] = ()
) -> Iterator[str]:
    """The lessons for these files, in order of bearing. Those that are cited, or bear on these chunks, come first."""

    def is_here(place: LessonLines) -> bool:
        return any(overlap(place, chunk) for chunk in chunks)

    def item(lesson: LessonText) -> str:
        places = sorted((x for x in lesson.places if x.path in paths), key=lambda place: not is_here(place))
        lines = [f"- {lesson.text}", *map(_place_line, places[:_MAX_PLACES])]
        if more := len(places[_MAX_PLACES:]):
            lines.append(f"  And {more:,} more: see the notes under the patches.")
        files = [path for path in lesson.files if path in paths]
        if 0 < len(files) < len(paths):
            lines.append(f"  Of these files, it applies to {list_first(files, 10)}.")
        if untried := [path for path in lesson.untried if path in paths]:
            lines.append(f"  {untried_text(untried)}")
        return "\n".join(lines)

    lessons = [x for x in context.lessons if x.id in cited or any(path in paths for path in x.files)]
    lessons.sort(key=lambda x: (x.id not in cited, not any(map(is_here, x.places)), not x.places))
    if lessons:
        items = pack(map(item, lessons), MAX_LESSON_BYTES)[0]
        if left_out := len(lessons) - len(items):
            items.append(f"{left_out:,} less pressing ones are left out.")
        yield "\n".join(["# The team's lessons\n", *items])


def other_lessons_sections(context: ReviewContext) -> Iterator[str]:
    """The related lessons and the index. Only reviewers get them: a validator is given what a finding cites."""
    if context.related:
        items = (line for x in context.related for line in (f"- {x.text}", *map(_place_line, x.places)))
        yield "\n".join([f"# Related lessons\n\n{_RELATED}\n", *items])
    if context.lesson_index:
        yield f"# Index of the active lessons\n\n{_INDEX}\n\n{context.lesson_index}"


def _place_line(place: LessonLines) -> str:
    return f"  At {format_location(place.path, place.start, place.end)} the change {place.because}."
