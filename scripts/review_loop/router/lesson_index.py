"""One line for each active lesson, for a model to choose from. It finds the right one far more often than words do."""

from collections.abc import Callable, Sequence
from datetime import date

from msgspec import structs

from review_loop.core.change.change import Change
from review_loop.core.lessons.lesson import Kind, Lesson
from review_loop.core.output.formats import MAX_CHARACTERS, render
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.policy.policy import Policy
from review_loop.core.text import shorten
from review_loop.router.applicable_lessons import ApplicableLesson
from review_loop.router.related_lessons import LessonRanking

INDEX_SIZE = 18_000  # Characters. Hosts cut output that is much longer.
SEE_THE_REST = "Others that bear less on the change did not fit: see `review-loop lessons search WORDS` or `list`."
_LEAST_SIZE, _FRAME = 9000, 100
_LONGEST_TITLE = 160
_SHORTEST_WHY, _LONGEST_WHY = 100, 600


def lesson_index(
    change: Change, policy: Policy, applicable: Sequence[ApplicableLesson], today: date, size: int = INDEX_SIZE
) -> list[str]:
    """The lines, best first, in `size` characters. If some lessons do not fit, the last line says so.

    Titles come first. The room that they leave goes to the whys, of the best lessons if not of all.
    """
    headings: list[tuple[Lesson, str]] = []
    ending, room = [], size - len(SEE_THE_REST)
    for checked in LessonRanking(change, policy, applicable, today).active():
        heading = _heading(checked.lesson)
        needed = len(heading) + 1
        if needed > room:
            ending = [SEE_THE_REST]
            break
        room -= needed
        headings.append((checked.lesson, heading))
    lines, width = [], _fair_width([len(lesson.why) for lesson, _ in headings], room)
    for lesson, heading in headings:
        why = f" Why: {shorten(lesson.why, width)}"
        if len(why) <= room:
            heading, room = heading + why, room - len(why)
        lines.append(heading)
    return [*lines, *ending]


def with_index(report: Report, form: str, index: Callable[[int], list[str]]) -> Report:
    """Add the index to a route's report. `index` is given the room that the rest leaves."""
    report = report._replace(one_screen=False)
    room = INDEX_SIZE if form == "json" else MAX_CHARACTERS - len(render(report, form)) - _FRAME
    lines = index(max(room, _LEAST_SIZE))
    section = ReportSection("Index of active lessons", [ReportItem("", block=lines or ["There are none."])])
    return report._replace(sections=[*report.sections, section], document=structs.replace(report.document, index=lines))


def _heading(lesson: Lesson) -> str:
    kind: str = lesson.kind
    if lesson.kind is Kind.EXCEPTION:  # Anywhere else, it must not keep a reviewer quiet.
        kind += f", only in {shorten(', '.join(lesson.scope.patterns), _LONGEST_TITLE)}"
    return f"{lesson.id} ({kind}) {shorten(lesson.title, _LONGEST_TITLE).removesuffix('.')}."


def _fair_width(lengths: Sequence[int], room: int) -> int:
    """The most of each why that lets them all fit, within the limits."""
    widths = range(_LONGEST_WHY, _SHORTEST_WHY, -20)
    fitting = (width for width in widths if sum(min(length, width) + len(" Why: ") for length in lengths) <= room)
    return next(fitting, _SHORTEST_WHY)
