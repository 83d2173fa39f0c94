"""The summary's lines about lessons. A place that a lesson bears on gets a link, and never an inline comment."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from review_loop.bot.escaping import escape_line
from review_loop.bot.inline_comments import lesson_link
from review_loop.bot.pull_request import GitHubPull
from review_loop.core.lessons.lesson import Lesson
from review_loop.core.text import shorten
from review_loop.router.applicable_lessons import LessonPlace
from review_loop.router.result import RoutedLesson, untried_text

_MAX_LINKS = 10  # For one lesson.


def lesson_items(pull: GitHubPull, max_bytes: int) -> Iterator[str]:
    """Yield the active lessons in order of bearing. If room is short, those with a place lose detail, and stay."""
    active = [routed for routed in pull.route.lessons if not routed.applicable.checked.doubt]
    brief = [_brief_item(pull, routed) if routed.applicable.places else "" for routed in active]
    spare = max_bytes - sum(map(_size, filter(None, brief)))
    for routed, short in zip(active, brief, strict=True):
        full = _full_item(pull, routed)
        if short and _size(full) - _size(short) > spare:
            yield short
        else:
            spare -= _size(full) - _size(short)
            yield full


def related_items(pull: GitHubPull) -> Iterator[str]:
    for routed in pull.route.related:
        if routed.related.is_strong:
            lesson, (place, because) = routed.related.checked.lesson, routed.related.at
            name = escape_line(f"{_name(lesson, routed.ask)}:", 250)
            yield f"{lesson_link(pull, lesson)} {name} {pull.place_link(place)} {escape_line(because, 150)}."


def question_items(pull: GitHubPull) -> Iterator[str]:
    places = {routed.applicable.checked.lesson.id: routed.applicable.places for routed in pull.route.lessons}
    for question in pull.route.questions:
        text = escape_line(f"For {question.ask or 'the team'}: {question.text}")
        yield "\n".join([text, *_place_lines(pull, places.get(question.lesson, ()), 1)])


def _full_item(pull: GitHubPull, routed: RoutedLesson) -> str:
    applicable, lesson = routed.applicable, routed.applicable.checked.lesson
    text = escape_line(f"{_name(lesson, routed.ask)}. Why: {lesson.why}", 600)
    lines = [f"{lesson_link(pull, lesson)} {text}", *_place_lines(pull, applicable.places, _MAX_LINKS)]
    if applicable.untried:
        lines.append(f"  - {escape_line(untried_text(applicable.untried))}")
    return "\n".join(lines)


def _brief_item(pull: GitHubPull, routed: RoutedLesson) -> str:
    lesson = routed.applicable.checked.lesson
    name = f"{lesson_link(pull, lesson)} {escape_line(_name(lesson, routed.ask))}"
    return "\n".join([name, *_place_lines(pull, routed.applicable.places, 1)])


def _name(lesson: Lesson, ask: str | None) -> str:
    return f"{shorten(lesson.title, 150)} ({', '.join(filter(None, (lesson.kind, ask)))})"


def _place_lines(pull: GitHubPull, places: Sequence[LessonPlace], limit: int) -> Iterator[str]:
    for because, same in groupby(places[:limit], key=lambda each: each.because):
        links = ", ".join(pull.place_link(each.place) for each in same)
        yield f"  - At {links}, the change {escape_line(because, 200)}."
    if len(places) > limit:
        yield f"  - And {len(places) - limit:,} more."


def _size(item: str) -> int:
    return len(f"- {item}\n".encode())
