"""Which findings a lesson has already answered.

Only an exception hides a finding. Other lessons may explain a finding, and then both are shown. A blocker is never
hidden or explained, and an inactive lesson only raises a question (R6).
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import date
from functools import partial

from review_loop.core.change.compare import compare
from review_loop.core.findings import finding as records
from review_loop.core.findings.finding import AssessedFinding, Finding, LessonAnswer, RecordedFinding, Standing
from review_loop.core.findings.matching import topic_words
from review_loop.core.findings.quotes import file_lines
from review_loop.core.git.refs import Refs
from review_loop.core.git.snapshot import Commit, Snapshot
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson
from review_loop.core.lessons.lesson import ANSWERS_FIELD, Kind, Lesson, State
from review_loop.core.lessons.triggers.hits import ChangeMatcher, matches_in
from review_loop.core.lessons.values import read_text
from review_loop.core.lines import overlap
from review_loop.core.masking import mask_lines
from review_loop.core.policy.policy import Policy, who_to_ask

_CODE_NAME = re.compile(r"`[^`]*`|\w*(?:[^\W_]_[^\W_]|[a-z][A-Z]|\w\()\w*")
_PRECEDENCE = (Standing.EXPLAINED, Standing.SILENCED, Standing.LIVE)  # If lessons disagree, showing beats hiding.


def answered_title(lesson: Lesson) -> str:
    """Return the title of the overridden finding that this lesson was made from, or an empty string."""
    return read_text(lesson.lines_of(ANSWERS_FIELD))


def lesson_topic(lesson: Lesson) -> frozenset[str]:
    return topic_words(lesson.title, lesson.why, answered_title(lesson))


def lesson_answer(checked: CheckedLesson, policy: Policy) -> LessonAnswer:
    lesson = checked.lesson
    ask = who_to_ask(lesson, (evidence.path for evidence in checked.evidence), policy, teacher_first=not checked.doubt)
    return LessonAnswer(lesson=lesson.id, title=lesson.title, why=lesson.why, ask=ask, doubt=checked.doubt)


def check_lessons_by_id(ids: Collection[str], policy: Policy, today: date) -> dict[str, CheckedLesson]:
    tracker = EvidenceTracker(policy.tree, policy.ref.commit)
    checked = [check_lesson(lesson, tracker, today) for lesson in policy.lessons_file.lessons if lesson.id in ids]
    # If two lessons share an id, the one in doubt wins, so that a finding that it silenced is shown again.
    return {each.lesson.id: each for each in sorted(checked, key=lambda each: bool(each.doubt))}


def answering_lessons(head: Snapshot, policy: Policy, today: date) -> Iterator[tuple[CheckedLesson, list[Evidence]]]:
    """Yield each lesson that could answer a finding, with where its evidence is once the change is made."""
    at_tip, at_head = EvidenceTracker(policy.tree, policy.ref.commit), EvidenceTracker(head, policy.ref.commit)
    for lesson in policy.lessons_file.lessons:
        is_from_override = lesson.kind in (Kind.DOMAIN, Kind.CONVENTION) and answered_title(lesson)
        if (is_from_override or lesson.kind in (Kind.DECISION, Kind.EXCEPTION)) and lesson.status is not State.RETIRED:
            yield check_lesson(lesson, at_tip, today), [at_head.check(lesson.id, pin) for pin in lesson.pins]


def assess_findings(findings: Sequence[Finding], head: Snapshot, policy: Policy, today: date) -> list[AssessedFinding]:
    lessons = list(answering_lessons(head, policy, today)) if findings else []
    assessed = []
    for finding in findings:
        lines = mask_lines(file_lines(head, finding.path) or [], finding.path)[finding.start - 1 : finding.end]
        is_triggered = partial(_is_triggered_at, finding, head, policy)
        standings = ((_standing_under(each, evidence, finding, is_triggered), each) for each, evidence in lessons)
        answers = [(standing, each) for standing, each in standings if standing]
        standing, lesson = min(answers, key=lambda pair: _PRECEDENCE.index(pair[0]), default=(Standing.LIVE, None))
        assessed.append(AssessedFinding(finding, "\n".join(lines), standing, lesson and lesson_answer(lesson, policy)))
    return assessed


def reassess_findings(findings: Sequence[RecordedFinding], policy: Policy, today: date) -> list[RecordedFinding]:
    """Make a finding live again if a person accepted it, or the lesson that answered it is no longer active."""
    lessons = check_lessons_by_id({found.answer.lesson for found in findings if found.answer}, policy, today)

    def reassess(recorded: RecordedFinding) -> RecordedFinding:
        lesson = lessons.get(recorded.answer.lesson) if recorded.answer else None
        if lesson is None or lesson.state is State.RETIRED:
            return recorded._replace(standing=Standing.LIVE, answer=None)
        standing = Standing.LIVE if lesson.doubt or recorded.is_accepted else recorded.standing
        return recorded._replace(standing=standing, answer=lesson_answer(lesson, policy))

    return list(map(reassess, findings))


def _standing_under(
    checked: CheckedLesson, evidence: Sequence[Evidence], finding: Finding, is_triggered: Callable[[Lesson], bool]
) -> Standing | None:
    """Return None if the lesson is about something else, and LIVE if it is only worth showing beside the finding."""
    lesson = checked.lesson
    is_on_evidence = any(overlap(place, finding) for place in evidence)
    is_exception, is_cited = lesson.kind is Kind.EXCEPTION, lesson.id in finding.lessons
    is_same_topic = _is_same_topic(finding, lesson) or (is_exception and is_cited)
    is_covered = is_exception and is_same_topic and lesson.scope.matches(finding.path)
    if has_triggers := is_exception and bool(lesson.triggers):
        is_covered = is_covered and is_triggered(lesson)
    if not (is_on_evidence or is_covered) or not lesson.reaches(finding.path):
        return None
    is_edited = not all(place.state.is_fresh for place in evidence)
    if checked.doubt or is_edited or not is_same_topic or finding.severity is records.Severity.BLOCKER:
        return Standing.LIVE
    if not is_exception:
        return Standing.LIVE if is_cited else Standing.EXPLAINED
    if has_triggers and not is_covered:
        return Standing.LIVE
    # Words alone are too weak a match to hide a bug, and a trigger only narrows what an exception hides.
    return Standing.SILENCED if is_on_evidence or is_cited or not finding.is_defect else Standing.EXPLAINED


def _is_triggered_at(finding: Finding, head: Snapshot, policy: Policy, lesson: Lesson) -> bool:
    """Whether a pattern matches at the finding's lines. In a file that cannot be parsed, none does."""
    text = "".join(f"{line}\n" for line in file_lines(head, finding.path) or ())
    hits = matches_in(lesson.triggers, finding.path, text)
    removing = [trigger for trigger in lesson.triggers if trigger.removes]
    if hits is not None and removing and head.commit and policy.ref.commit:
        base = Refs(head.repository).merge_base(policy.ref.commit, head.commit)
        files = compare(Commit(head.repository, base), head, [finding.path]) if base else ()
        hits += ChangeMatcher(files).hits(removing, lesson.scope.matches, loosens=True).hits
    # What was taken out lay between two lines, and a finding may name either.
    return any(overlap(hit, finding, near=int(hit.trigger.removes)) for hit in hits or ())


def _is_same_topic(finding: Finding, lesson: Lesson) -> bool:
    """Whether the lesson shares half of the title's words, or one title word and three words in all.

    Names from the code do not count, since any finding on those lines might use them.
    """
    title, body = (topic_words(_CODE_NAME.sub("", text)) for text in (finding.title, finding.body))
    lesson_words = topic_words(_CODE_NAME.sub("", " ".join([lesson.title, lesson.why, answered_title(lesson)])))
    shared = title & lesson_words
    has_enough = 2 * len(shared) >= len(title) or len((title | body) & lesson_words) > 2
    return finding.title == answered_title(lesson) or (bool(shared) and has_enough)
