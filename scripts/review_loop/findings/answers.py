"""Which findings the team has already answered.

Only an exception hides a finding. Another lesson may explain one, and then both are shown. No lesson does either to a
blocker, and one that is not active is only a question (R6).
"""

from collections.abc import Iterator, Sequence
from datetime import date

from review_loop.change.model import Change
from review_loop.findings.model import Answer, Finding, Severity, Standing, Weighed
from review_loop.findings.quotes import lines_of
from review_loop.findings.words import topic
from review_loop.lessons.evidence import Evidence, Tracker
from review_loop.lessons.health import Checked, check_lesson
from review_loop.lessons.model import ANSWERS, Kind, Lesson, State
from review_loop.lessons.values import read_text
from review_loop.policy.load import Policy
from review_loop.routing.approvals import who_to_ask


def answered_title(lesson: Lesson) -> str:
    return read_text(lesson.lines_of(ANSWERS))


def lesson_topic(lesson: Lesson) -> frozenset[str]:
    return topic(lesson.title, lesson.why, answered_title(lesson))


def answer_of(checked: Checked, policy: Policy) -> Answer:
    lesson = checked.lesson
    ask = who_to_ask(lesson, (each.path for each in checked.evidence), policy, teacher_first=not checked.doubt)
    return Answer(lesson.id, lesson.title, lesson.why, ask, checked.doubt)


def answering_lessons(change: Change, policy: Policy, today: date) -> Iterator[tuple[Checked, list[Evidence]]]:
    """Each lesson that could answer a finding, with where its lines stand once the change is made."""
    at_tip, at_head = Tracker(policy.tree, policy.ref.commit), Tracker(change.head, policy.ref.commit)
    for lesson in policy.book.lessons:
        excuses = lesson.kind in (Kind.DECISION, Kind.EXCEPTION) or (
            lesson.kind in (Kind.DOMAIN, Kind.CONVENTION) and answered_title(lesson)
        )
        if excuses and lesson.status is not State.RETIRED:
            yield check_lesson(lesson, at_tip, today), [at_head.check(lesson.id, pin) for pin in lesson.pins]


def weigh(findings: Sequence[Finding], change: Change, policy: Policy, today: date) -> list[Weighed]:
    lessons = list(answering_lessons(change, policy, today)) if findings else []
    weighed = []
    for finding in findings:
        code = "\n".join((lines_of(change.head, finding.path) or [])[finding.start - 1 : finding.end])
        spoken = [(found, each) for each, places in lessons if (found := _standing(finding, each, places))]
        # One that shows both goes before one that hides.
        order = [Standing.EXPLAINED, Standing.SILENCED, Standing.LIVE]
        standing, checked = min(spoken, key=lambda each: order.index(each[0]), default=(Standing.LIVE, None))
        weighed.append(Weighed(finding, code, standing, checked and answer_of(checked, policy)))
    return weighed


def _standing(finding: Finding, checked: Checked, places: Sequence[Evidence]) -> Standing | None:
    """None if the lesson is about something else. LIVE if it is worth showing beside the finding, and no more."""
    lesson = checked.lesson
    is_on_it = any(
        each.path == finding.path and each.start <= finding.end and finding.start <= each.end for each in places
    )
    shared = len(lesson_topic(lesson) & topic(finding.title, finding.body))
    is_exception = lesson.kind is Kind.EXCEPTION
    # Away from its own lines only an exception speaks, and it must match the finding's title, not a word in passing.
    is_covered = is_exception and lesson.scope.matches(finding.path) and shared > 1
    if not is_on_it and not (is_covered and lesson_topic(lesson) & topic(finding.title)):
        return None
    is_edited = not all(each.state.is_fresh for each in places)
    is_disputed = lesson.id in finding.lessons and not is_exception
    if checked.doubt or is_edited or is_disputed or not shared or finding.severity is Severity.BLOCKER:
        return Standing.LIVE
    return Standing.SILENCED if is_exception and shared > 1 else Standing.EXPLAINED
