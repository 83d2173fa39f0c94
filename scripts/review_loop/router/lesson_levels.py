"""What a lesson that applies asks of a change: a level, the reason for it, and who to ask."""

from collections.abc import Iterator, Sequence

from review_loop.core.lessons.lesson import Kind
from review_loop.core.levels import Level
from review_loop.core.policy.policy import NEEDS_ITS_OWNER, Policy, who_to_ask
from review_loop.core.text import list_first
from review_loop.router.applicable_lessons import ApplicableLesson
from review_loop.router.result import LessonQuestion, RoutedLesson, RouteReason, lesson_place_text


def route_lesson(applicable: ApplicableLesson, policy: Policy) -> RoutedLesson:
    lesson, owner_must_approve = applicable.checked.lesson, needs_its_owner(applicable)
    teacher_first = lesson.kind is Kind.DECISION and not applicable.checked.doubt
    ask = who_to_ask(lesson, applicable.files, policy, teacher_first=teacher_first)
    if lesson.kind is not Kind.DECISION and lesson.kind not in NEEDS_ITS_OWNER:
        level = Level.LOW
    elif applicable.checked.still_applies and (owner_must_approve or applicable.touched):
        level = Level.HIGH
    else:
        level = Level.MEDIUM if applicable.checked.doubt or applicable.nearby else Level.LOW
    return RoutedLesson(applicable, level, ask)


def needs_its_owner(applicable: ApplicableLesson) -> bool:
    """An incident or owner lesson does, unless it has triggers and the change only comes near its lines."""
    lesson = applicable.checked.lesson
    is_set_off = bool(applicable.touched or applicable.hits or applicable.untried)
    return lesson.kind in NEEDS_ITS_OWNER and (is_set_off or not lesson.triggers)


def lesson_reasons(lessons: Sequence[RoutedLesson]) -> Iterator[RouteReason]:
    for routed in lessons:
        if routed.level > Level.LOW:
            applicable = routed.applicable
            place = next((each.place for each in applicable.places), None)
            rule = applicable.checked.lesson.id
            yield RouteReason("lesson", routed.level, _reason_text(routed), rule, place, applicable.files)


def _reason_text(routed: RoutedLesson) -> str:
    applicable, lesson, person = routed.applicable, routed.applicable.checked.lesson, routed.ask or "the team"
    named = f'{lesson.id} "{lesson.title}"' if lesson.title else lesson.id
    if routed.level is Level.MEDIUM and applicable.checked.doubt:
        return f"{lesson.id} covers this code but needs confirming: a question for {person}"
    if routed.level is Level.MEDIUM:
        return f"May affect {named}. Ask {person}. The change {applicable.nearby[0].because}"
    if lesson.kind is Kind.DECISION:
        return f"May reverse a recorded decision: {named}. Ask {person}. The change {applicable.touched[0].because}"
    is_hit = applicable.hits and not applicable.touched
    if lesson.kind is Kind.OWNER:
        text = f"{routed.ask or 'Someone'} holds the risk here: {named}"
    else:
        text = f"{'Code like this' if is_hit else 'This code'} had an incident: {named}"
        text += f", owned by {routed.ask}" if routed.ask else ""
    if is_hit:
        return f"{text}. {lesson_place_text(applicable.hits[0])}"
    if applicable.untried and not applicable.touched:
        return f"{text}. Its triggers could not be tried on {list_first(applicable.untried, 2)}"
    return text


def lesson_questions(lessons: Sequence[RoutedLesson]) -> Iterator[LessonQuestion]:
    # A lesson in doubt is a question for a person, never a rule (R6).
    for routed in lessons:
        lesson = routed.applicable.checked.lesson
        if doubt := routed.applicable.checked.doubt:
            yield LessonQuestion(lesson.id, routed.ask, f'Does "{lesson.title}" still hold? {lesson.id} {doubt}.')
