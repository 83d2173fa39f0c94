"""A junior's progress over all their sessions. It is private: it leaves their ledger only by `apprentice export`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from review_loop.apprentice.debrief import Debrief, JudgementResult, make_debrief
from review_loop.apprentice.session import ApprenticeSession, SessionItem, SessionStage
from review_loop.core.findings.finding import RecordedFinding, Severity
from review_loop.core.findings.lesson_answers import answered_title, check_lessons_by_id
from review_loop.core.lessons.lesson import Lesson, State
from review_loop.core.output.document import Document, doc
from review_loop.core.policy.policy import Policy

_DAYS_UNTIL_DUE = (1, 7, 21, 60, 180)  # By how many times in a row a lesson was met and not missed.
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
    """Only finished sessions count, so this reveals nothing about an open one (R11). Rulings by `own_name` do not."""
    findings = [each._replace(rulings=tuple(r for r in each.rulings if r.person != own_name)) for each in findings]
    lessons = [lesson for lesson in policy.book.lessons if lesson.status is not State.RETIRED] if policy else []
    ids = {lesson.id for lesson in lessons if answered_title(lesson)}
    checked = check_lessons_by_id(ids, policy, date.today()) if policy else {}
    answering = [each.lesson for each in checked.values() if not each.doubt]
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
    results = Counter(each.result for debrief in debriefs for each in debrief.items if each.item.judgement)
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
        judged_right=OutOf(right, right + results[JudgementResult.TAKEN_IN] + results[JudgementResult.UPHELD]),
    )


def _out_of(successes: Sequence[bool]) -> OutOf:
    return OutOf(sum(successes), len(successes))


def _refute_by_lesson(item: SessionItem, lessons: Sequence[Lesson]) -> SessionItem:
    """A senior on another machine rules on a finding by merging a lesson that answers it."""
    finding = item.finding
    if not item.refutation and finding.severity is not Severity.BLOCKER:
        for lesson in lessons:
            if answered_title(lesson) == finding.title and lesson.scope.matches(finding.path):
                return replace(item, refutation=f"{lesson.id} answers it")
    return item


def _practice(debriefs: Sequence[Debrief]) -> Iterator[LessonPractice]:
    titles, last_met = dict[str, str](), dict[str, date]()
    times_met, times_missed, streak = Counter[str](), Counter[str](), Counter[str]()
    for debrief in debriefs:
        assigned = {lesson.id: lesson.title for lesson in debrief.session.lessons}
        titles |= assigned
        missed = {
            lesson
            for item in debrief.items
            if item.result is JudgementResult.TAKEN_IN
            or not (item.refutation or item.is_caught or item.result.is_credit)
            for lesson in item.lessons
        }
        times_missed.update(missed)
        for lesson in {*assigned, *(lesson for item in debrief.items for lesson in item.lessons)}:
            last_met[lesson] = datetime.fromisoformat(debrief.session.submitted).astimezone().date()
            times_met[lesson] += 1
            streak[lesson] = 0 if lesson in missed else streak[lesson] + 1
    for lesson, day in sorted(last_met.items()):
        due = day + timedelta(_DAYS_UNTIL_DUE[min(streak[lesson], len(_DAYS_UNTIL_DUE) - 1)])
        title = titles.get(lesson, "")
        yield LessonPractice(lesson, title, times_met[lesson], times_missed[lesson], due, is_due=due <= date.today())
