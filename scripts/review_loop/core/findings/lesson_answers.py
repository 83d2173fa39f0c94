"""Which findings the team has already answered.

Only an exception hides a finding. Another lesson may explain one, and then both are shown. No lesson does either to a
blocker, and one that is not active is only a question (R6).
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from review_loop.core.findings.finding import (
    AssessedFinding,
    Finding,
    LessonAnswer,
    RecordedFinding,
    RulingKind,
    Severity,
    Standing,
)
from review_loop.core.findings.matching import topic_words
from review_loop.core.findings.quotes import file_lines
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson
from review_loop.core.lessons.lesson import ANSWERS_FIELD, Kind, Lesson, State
from review_loop.core.lessons.values import read_text
from review_loop.core.lines import overlap
from review_loop.core.masking import mask_lines
from review_loop.core.policy.owners import who_to_ask
from review_loop.core.policy.policy import Policy

_NAME = re.compile(r"`[^`]*`|\w*(?:[^\W_]_[^\W_]|[a-z][A-Z]|\w\()\w*")


def answered_title(lesson: Lesson) -> str:
    return read_text(lesson.lines_of(ANSWERS_FIELD))


def lesson_topic(lesson: Lesson) -> frozenset[str]:
    return topic_words(lesson.title, lesson.why, answered_title(lesson))


def lesson_answer(checked: CheckedLesson, policy: Policy) -> LessonAnswer:
    lesson = checked.lesson
    ask = who_to_ask(lesson, (each.path for each in checked.evidence), policy, teacher_first=not checked.doubt)
    return LessonAnswer(lesson.id, lesson.title, lesson.why, ask, checked.doubt)


def answering_lessons(head: Snapshot, policy: Policy, today: date) -> Iterator[tuple[CheckedLesson, list[Evidence]]]:
    """Each lesson that could answer a finding, with where its lines stand once the change is made."""
    at_tip, at_head = EvidenceTracker(policy.tree, policy.ref.commit), EvidenceTracker(head, policy.ref.commit)
    for lesson in policy.book.lessons:
        excuses = lesson.kind in (Kind.DECISION, Kind.EXCEPTION) or (
            lesson.kind in (Kind.DOMAIN, Kind.CONVENTION) and answered_title(lesson)
        )
        if excuses and lesson.status is not State.RETIRED:
            yield check_lesson(lesson, at_tip, today), [at_head.check(lesson.id, pin) for pin in lesson.pins]


def assess_findings(findings: Sequence[Finding], head: Snapshot, policy: Policy, today: date) -> list[AssessedFinding]:
    lessons = list(answering_lessons(head, policy, today)) if findings else []
    weighed = []
    for finding in findings:
        code = "\n".join(
            mask_lines(file_lines(head, finding.path) or [], finding.path)[finding.start - 1 : finding.end]
        )
        spoken = [(found, each) for each, places in lessons if (found := _standing(finding, each, places))]
        # One that shows both goes before one that hides.
        order = [Standing.EXPLAINED, Standing.SILENCED, Standing.LIVE]
        standing, checked = min(spoken, key=lambda each: order.index(each[0]), default=(Standing.LIVE, None))
        weighed.append(AssessedFinding(finding, code, standing, checked and lesson_answer(checked, policy)))
    return weighed


def _standing(finding: Finding, checked: CheckedLesson, places: Sequence[Evidence]) -> Standing | None:
    """None if the lesson is about something else. LIVE if it is worth showing beside the finding, and no more."""
    lesson = checked.lesson
    is_on_it = any(overlap(each, finding) for each in places)
    is_exception, is_cited = lesson.kind is Kind.EXCEPTION, lesson.id in finding.lessons
    is_same = _is_same_matter(finding, lesson) or (is_exception and is_cited)
    if not is_on_it and not (is_exception and is_same and lesson.scope.matches(finding.path)):
        return None
    is_edited = not all(each.state.is_fresh for each in places)
    if checked.doubt or is_edited or not is_same or finding.severity is Severity.BLOCKER:
        return Standing.LIVE
    if not is_exception:
        return Standing.LIVE if is_cited else Standing.EXPLAINED
    # Words alone are too weak a match to hide a bug.
    return Standing.SILENCED if is_on_it or is_cited or finding.severity is not Severity.BUG else Standing.EXPLAINED


def _is_same_matter(finding: Finding, lesson: Lesson) -> bool:
    """Half of the title's words are the lesson's, or one is and the body has two more. Names from the code, which any
    finding there might use, do not count."""
    title, body = (topic_words(_NAME.sub("", text)) for text in (finding.title, finding.body))
    taught = topic_words(_NAME.sub("", " ".join([lesson.title, lesson.why, answered_title(lesson)])))
    shared = title & taught
    is_its_own = finding.title == answered_title(lesson)
    return is_its_own or (bool(shared) and (2 * len(shared) >= len(title) or len((title | body) & taught) > 2))


def reassess_findings(recorded: Sequence[RecordedFinding], policy: Policy, today: date) -> list[RecordedFinding]:
    """A finding is live again once a person accepts it, or the lesson that answered it is no longer active."""
    tracker, cited = (
        EvidenceTracker(policy.tree, policy.ref.commit),
        {each.answer.lesson for each in recorded if each.answer},
    )
    checked = {each.id: check_lesson(each, tracker, today) for each in policy.book.lessons if each.id in cited}

    def renewed(each: RecordedFinding) -> RecordedFinding:
        lesson = checked.get(each.answer.lesson) if each.answer else None
        if lesson is None or lesson.state is State.RETIRED:
            return each._replace(standing=Standing.LIVE, answer=None)
        is_live = lesson.doubt or (each.ruling and each.ruling.kind is RulingKind.ACCEPTED)
        return each._replace(standing=Standing.LIVE if is_live else each.standing, answer=lesson_answer(lesson, policy))

    return list(map(renewed, recorded))
