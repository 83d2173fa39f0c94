"""The lessons in a spec review. Until the seal only the team's own text is given: a place describes changed code."""

from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import Kind, Lesson
from review_loop.core.lessons.triggers.wording import triggers_in_words
from review_loop.core.policy.policy import Policy
from review_loop.router.lesson_lines import LessonLines, lesson_lines, lessons_bearing_on


class BriefLessons(NamedTuple):
    """Each list is in order of bearing."""

    required: list[Lesson]
    known: list[Lesson]
    related: list[Lesson]  # These are from outside their scope, so none is a requirement.
    doubted: list[CheckedLesson]


def lessons_for_brief(change: Change, policy: Policy) -> BriefLessons:
    ranked = lessons_bearing_on(change, policy)
    lessons = BriefLessons([], [], [each.checked.lesson for each in ranked.related if each.is_strong], [])
    for applicable in ranked.applicable:
        lesson = applicable.checked.lesson
        if applicable.checked.doubt:
            lessons.doubted.append(applicable.checked)
        elif lesson.kind is Kind.DOMAIN:
            lessons.required.append(lesson)
        else:
            lessons.known.append(lesson)
    return lessons


def lines_to_check(change: Change, policy: Policy) -> list[LessonLines]:
    """For the report. A lesson in doubt is only a question (R6), and an exception asks for nothing."""
    ranked = lessons_bearing_on(change, policy)
    rules = (x for x in ranked.applicable if not x.checked.doubt and x.checked.lesson.kind is not Kind.EXCEPTION)
    return list(lesson_lines(ranked._replace(applicable=tuple(rules))))


def requirement_text(lesson: Lesson) -> str:
    return f"{lesson.title}: {' '.join(lesson.why.split())}{_trigger_text(lesson)}"


def brief_text(lesson: Lesson) -> str:
    return f"{lesson.id} {lesson.title} ({lesson.kind}): {lesson.why}{_trigger_text(lesson)}"


def _trigger_text(lesson: Lesson) -> str:
    """Give all the patterns, whichever matched."""
    return f" [The team wrote it for any change that {triggers_in_words(lesson.triggers)}.]" if lesson.triggers else ""
