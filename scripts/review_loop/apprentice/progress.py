"""A junior's progress over all their sessions. It is private: it leaves their ledger only by `apprentice export`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from textwrap import dedent
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from review_loop.apprentice.debrief import Debrief, JudgementResult, make_debrief
from review_loop.apprentice.session import ApprenticeSession, SessionItem, SessionStage
from review_loop.core.findings.finding import RecordedFinding, Severity
from review_loop.core.findings.lesson_answers import answered_title, check_lessons_by_id
from review_loop.core.lessons.lesson import Lesson, State
from review_loop.core.lessons.triggers.hits import matches_in
from review_loop.core.output.document import Document, doc
from review_loop.core.policy.policy import Policy

_DAYS_UNTIL_DUE = (1, 7, 21, 60, 180)  # Indexed by the lesson's streak of sessions without a miss.
_RECENT_SESSIONS = 5


class OutOf(Struct, frozen=True):
    got: int
    of: int

    def __str__(self) -> str:
        return f"{self.got} of {self.of}"


class LessonPractice(Struct, frozen=True):
    id: str
    title: str
    met: int
    missed: int
    due: date
    is_due: bool


class ApprenticeProgress(Document):
    """What `review-loop apprentice progress` prints."""

    SCHEMA = "apprentice-progress"
    reviews: int
    drills: int
    caught: Annotated[OutOf, doc("Of the findings that were not refuted, and the bugs in drills.")]
    caught_lately: OutOf
    by_severity: dict[Severity, OutOf]
    own: Annotated[OutOf, doc("Points that only they made, and how many a senior accepted.")]
    results: dict[JudgementResult, int]
    hints: int
    without_hints: int
    lists_asked_for: int
    lessons: list[LessonPractice]
    judged_right: Annotated[OutOf, doc("Of the judgements that a lesson or a senior has settled.")]


def measure_progress(
    sessions: Sequence[ApprenticeSession], findings: Sequence[RecordedFinding], policy: Policy | None, own_name: str
) -> ApprenticeProgress:
    """Count only finished sessions, to reveal nothing about an open one (R11), and ignore rulings by `own_name`."""
    findings = [each._replace(rulings=tuple(r for r in each.rulings if r.person != own_name)) for each in findings]
    lessons = [lesson for lesson in policy.lessons_file.lessons if lesson.status is not State.RETIRED] if policy else []
    ids = {lesson.id for lesson in lessons if answered_title(lesson)}
    checked = check_lessons_by_id(ids, policy, date.today()) if policy else {}
    answering = [health.lesson for health in checked.values() if not health.doubt]
    done = [
        replace(session, items=tuple(_refute_by_lesson(item, answering) for item in session.items))
        for session in sessions
        if session.stage is SessionStage.DONE
    ]
    debriefs = [make_debrief(session, findings) for session in done if session.submitted]
    items = [item for debrief in debriefs for item in debrief.unrefuted]
    by_severity = defaultdict(list)
    for assessed in sorted(items, key=lambda assessed: assessed.item.finding.severity.rank):
        by_severity[assessed.item.finding.severity].append(assessed.is_caught)
    own = [point.recorded for debrief in debriefs if not debrief.session.drill for point in debrief.own_points]
    results = Counter(judged.result for debrief in debriefs for judged in debrief.items if judged.item.judgement)
    right = sum(number for result, number in results.items() if result.is_credit)
    return ApprenticeProgress(
        reviews=sum(not session.drill for session in done),
        drills=sum(bool(session.drill) for session in done),
        caught=_out_of([item.is_caught for item in items]),
        caught_lately=_out_of([item.is_caught for each in debriefs[-_RECENT_SESSIONS:] for item in each.unrefuted]),
        by_severity={severity: _out_of(caught) for severity, caught in by_severity.items()},
        own=_out_of([recorded is not None and recorded.is_accepted for recorded in own]),
        results=dict(results),
        hints=sum(len(session.hint_times) for session in done),
        without_hints=sum(not session.hint_times for session in done),
        lists_asked_for=sum(session.was_revealed for session in done),
        lessons=[each for each in _practice(debriefs) if not policy or each.id in {lesson.id for lesson in lessons}],
        judged_right=OutOf(right, right + results[JudgementResult.WRONGLY_AGREED] + results[JudgementResult.UPHELD]),
    )


def _out_of(successes: Sequence[bool]) -> OutOf:
    return OutOf(sum(successes), len(successes))


def _refute_by_lesson(item: SessionItem, lessons: Sequence[Lesson]) -> SessionItem:
    """Mark the item refuted if a lesson answers it, which is how a senior on another machine overrides it."""
    finding = item.finding
    if not item.refutation and finding.severity is not Severity.BLOCKER:
        for lesson in lessons:
            if answered_title(lesson) == finding.title and _covers(lesson, item):
                return replace(item, refutation=f"{lesson.id} answers it")
    return item


def _covers(lesson: Lesson, item: SessionItem) -> bool:
    """A lesson with triggers must be pinned in the item's file, or match its code."""
    path = item.finding.path
    if not (lesson.reaches(path) and lesson.scope.matches(path)):
        return False
    is_pinned = any(pin.path == path for pin in lesson.pins)
    return not lesson.triggers or is_pinned or bool(matches_in(lesson.triggers, path, dedent(item.code)))


def _applied(session: ApprenticeSession) -> set[str]:
    """The lessons on the reading list, less those that were only related, or whose triggers did not match."""
    placed = {each.lesson for each in session.lesson_lines}
    return {lesson.id for lesson in session.lessons if not lesson.related and (lesson.id in placed or not lesson.when)}


def _practice(debriefs: Sequence[Debrief]) -> Iterator[LessonPractice]:
    titles = {lesson.id: lesson.title for debrief in debriefs for lesson in debrief.session.lessons}
    last_met, misses = dict[str, date](), defaultdict[str, list[bool]](list)  # One for each session, latest first.
    for debrief in reversed(debriefs):
        met = _applied(debrief.session).union(*(item.lessons for item in debrief.items))
        for lesson in met:
            last_met.setdefault(lesson, datetime.fromisoformat(debrief.session.submitted).astimezone().date())
            misses[lesson].append(any(item.is_missed and lesson in item.lessons for item in debrief.items))
    for lesson, missed in sorted(misses.items()):
        streak = missed.index(True) if any(missed) else len(missed)
        due = last_met[lesson] + timedelta(_DAYS_UNTIL_DUE[min(streak, len(_DAYS_UNTIL_DUE) - 1)])
        yield LessonPractice(lesson, titles.get(lesson, ""), len(missed), sum(missed), due, is_due=due <= date.today())
