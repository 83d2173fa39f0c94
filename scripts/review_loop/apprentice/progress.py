"""How a junior is getting on. It is theirs: it leaves their ledger only by `apprentice export`."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import NamedTuple

from review_loop.apprentice.debrief import Debrief, JudgementResult, assess
from review_loop.apprentice.session import ApprenticeSession, SessionItem, SessionStage
from review_loop.core.findings.finding import RecordedFinding, RulingKind, Severity
from review_loop.core.findings.lesson_answers import answered_title
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import check_lesson
from review_loop.core.lessons.lesson import Lesson, State
from review_loop.core.policy.policy import Policy

_DAYS = (1, 7, 21, 60, 180)  # Until a lesson is due again, by how often in a row it was met and not missed.
_RECENT = 5


class OutOf(NamedTuple):
    got: int
    of: int


class LessonPractice(NamedTuple):
    id: str
    title: str
    met: int
    missed: int
    due: date


class ApprenticeProgress(NamedTuple):
    reviews: int
    drills: int
    caught: OutOf  # Of the findings that stand, and the bugs in drills.
    caught_lately: OutOf
    by_severity: dict[str, OutOf]
    own: OutOf  # What only they found, and how much of it a senior accepted.
    results: dict[JudgementResult, int]
    hints: int
    without_hints: int
    lists_asked_for: int
    lessons: list[LessonPractice]

    @property
    def judged_right(self) -> OutOf:
        """Of the judgements that a lesson or a senior has settled."""
        right = sum(number for result, number in self.results.items() if result.is_credit)
        return OutOf(
            right, right + sum(self.results.get(each, 0) for each in (JudgementResult.TAKEN_IN, JudgementResult.UPHELD))
        )


def progress(
    sessions: Sequence[ApprenticeSession],
    recorded: Sequence[RecordedFinding],
    policy: Policy | None,
    myself: str,
    today: date,
) -> ApprenticeProgress:
    """Only finished sessions count, so it says nothing of one that is under way (R11). Nor do their own rulings."""
    recorded = [each._replace(rulings=tuple(x for x in each.rulings if x.person != myself)) for each in recorded]
    live = [lesson for lesson in policy.book.lessons if lesson.status is not State.RETIRED] if policy else []
    tracker = policy and EvidenceTracker(policy.tree, policy.ref.commit)
    answered = [x for x in live if tracker and answered_title(x) and not check_lesson(x, tracker, today).doubt]
    done = [_with_merged_rulings(each, answered) for each in sessions if each.stage is SessionStage.DONE]
    debriefs = [assess(each, recorded) for each in done if each.submitted]
    real = [each for debrief in debriefs for each in debrief.real]
    lately = [each for debrief in debriefs[-_RECENT:] for each in debrief.real]
    own = [each.recorded for debrief in debriefs if not debrief.session.drill for each in debrief.own]
    results = Counter(each.result for debrief in debriefs for each in debrief.assessed if each.item.judgement)
    severities = sorted({each.item.finding.severity for each in real}, key=lambda each: each.rank)
    return ApprenticeProgress(
        reviews=sum(not each.drill for each in done),
        drills=sum(bool(each.drill) for each in done),
        caught=OutOf(sum(each.is_caught for each in real), len(real)),
        caught_lately=OutOf(sum(each.is_caught for each in lately), len(lately)),
        by_severity={
            severity: OutOf(sum(hits), len(hits))
            for severity in severities
            if (hits := [each.is_caught for each in real if each.item.finding.severity is severity])
        },
        own=OutOf(
            sum(bool(each and each.ruling and each.ruling.kind is RulingKind.ACCEPTED) for each in own), len(own)
        ),
        results=dict(results),
        hints=sum(len(each.hints) for each in done),
        without_hints=sum(not each.hints for each in done),
        lists_asked_for=sum(each.was_revealed for each in done),
        lessons=[each for each in _lessons(debriefs) if policy is None or each.id in {lesson.id for lesson in live}],
    )


def lessons_due(sessions: Sequence[ApprenticeSession], today: date) -> Collection[str]:
    return {each.id for each in progress(sessions, [], None, "", today).lessons if each.due <= today}


def _with_merged_rulings(session: ApprenticeSession, answered: Sequence[Lesson]) -> ApprenticeSession:
    """A senior on another machine rules by merging a lesson."""

    def ruled(item: SessionItem) -> SessionItem:
        finding = item.finding
        ids = [x.id for x in answered if answered_title(x) == finding.title and x.scope.matches(finding.path)]
        is_open = not item.refuted and finding.severity is not Severity.BLOCKER
        return item._replace(refuted=f"{ids[0]} answers it") if ids and is_open else item

    return replace(session, items=tuple(map(ruled, session.items)))


def _lessons(debriefs: Sequence[Debrief]) -> Iterator[LessonPractice]:
    titles: dict[str, str] = {}
    seen: dict[str, list[tuple[date, bool]]] = {}
    for debrief in debriefs:
        day = datetime.fromisoformat(debrief.session.submitted).astimezone().date()
        titles |= {each.id: each.title for each in debrief.session.lessons}
        missed = {
            lesson
            for each in debrief.assessed
            if each.result is JudgementResult.TAKEN_IN or not (each.refuted or each.is_caught or each.result.is_credit)
            for lesson in each.lessons
        }
        behind = (lesson for each in debrief.assessed for lesson in each.lessons)
        for lesson in dict.fromkeys([*(each.id for each in debrief.session.lessons), *behind]):
            seen.setdefault(lesson, []).append((day, lesson in missed))
    for lesson, times in sorted(seen.items()):
        run = next((at for at, (_, was_missed) in enumerate(reversed(times)) if was_missed), len(times))
        due = times[-1][0] + timedelta(_DAYS[min(run, len(_DAYS) - 1)])
        yield LessonPractice(
            lesson, titles.get(lesson, ""), len(times), sum(was_missed for _, was_missed in times), due
        )
