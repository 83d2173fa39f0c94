"""One line for each active lesson, for a model to choose from. It finds the right one far more often than words do."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import chain

from msgspec import structs

from review_loop.core.change.change import Change
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson
from review_loop.core.lessons.lesson import Kind, Lesson, State
from review_loop.core.output.formats import MAX_CHARACTERS, render
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.policy.policy import Policy
from review_loop.core.text import shorten
from review_loop.router.applicable_lessons import ApplicableLesson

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
    entries: list[tuple[str, str]] = []
    ending, room = [], size - len(SEE_THE_REST)
    applying = {each.checked.lesson.id for each in applicable}
    for checked in _active_lessons(change, policy, applicable, today):
        heading, why = _entry(checked.lesson, applies=checked.lesson.id in applying)
        needed = len(heading) + 1
        if needed > room:
            ending = [SEE_THE_REST]
            break
        room -= needed
        entries.append((heading, why))
    lines, width = [], _fair_width([len(why) for _, why in entries], room)
    for heading, why in entries:
        text = f" Why: {shorten(why, width)}"
        if why and len(text) <= room:
            heading, room = heading + text, room - len(text)
        lines.append(heading)
    return [*lines, *ending]


def with_index(report: Report, form: str, index: Callable[[int], list[str]]) -> Report:
    """Add the index to a route's report. `index` is given the room that the rest leaves."""
    report = report._replace(one_screen=False)
    room = INDEX_SIZE if form == "json" else MAX_CHARACTERS - len(render(report, form)) - _FRAME
    lines = index(max(room, _LEAST_SIZE))
    section = ReportSection("Index of active lessons", [ReportItem("", block=lines or ["There are none."])])
    return report._replace(sections=[*report.sections, section], document=structs.replace(report.document, index=lines))


def _active_lessons(
    change: Change, policy: Policy, applicable: Sequence[ApplicableLesson], today: date
) -> Iterator[CheckedLesson]:
    """Each one whose folder holds a changed file: those that apply, the others by their likeness, and then the rest."""
    from review_loop.router.lesson_ranking import LessonRanking  # Slow to import.

    ranking = LessonRanking(change, policy, applicable, today)
    tracker, seen = EvidenceTracker(policy.tree, policy.ref.commit), set[str]()
    rest = (
        check_lesson(lesson, tracker, today)
        for lesson in policy.lessons_file.lessons
        if lesson.id not in seen and (not lesson.folder or any(map(lesson.reaches, change.all_names)))
    )
    for checked in chain((each.checked for each in ranking.applicable), ranking.others(), rest):
        seen.add(checked.lesson.id)
        if checked.state is State.ACTIVE:
            yield checked


def _entry(lesson: Lesson, applies: bool) -> tuple[str, str]:
    """A lesson's heading and why. An exception says how far it goes, or a reviewer would stay quiet elsewhere too."""
    kind, why = str(lesson.kind), lesson.why
    if lesson.kind is Kind.EXCEPTION and not applies:
        kind, why = f"{kind}, which excuses nothing in this change", ""
    elif lesson.kind is Kind.EXCEPTION:
        where = "where its trigger matches in" if lesson.triggers else "in"
        kind += f", only {where} {shorten(', '.join(lesson.scope.patterns), _LONGEST_TITLE)}"
    return f"{lesson.id} ({kind}) {shorten(lesson.title, _LONGEST_TITLE).removesuffix('.')}.", why


def _fair_width(lengths: Sequence[int], room: int) -> int:
    """The most of each why that lets them all fit, within the limits."""
    widths = range(_LONGEST_WHY, _SHORTEST_WHY, -20)
    fitting = (width for width in widths if sum(min(length, width) + len(" Why: ") for length in lengths) <= room)
    return next(fitting, _SHORTEST_WHY)
