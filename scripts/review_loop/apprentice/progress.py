"""How a junior is getting on. It is theirs: it leaves their ledger only by `apprentice export`."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import NamedTuple

from review_loop.apprentice.model import Item, Session, Stage
from review_loop.apprentice.outcome import Debrief, Result, assess
from review_loop.findings.answers import answered_title
from review_loop.findings.model import Call, Recorded, Severity
from review_loop.lessons.evidence import Tracker
from review_loop.lessons.health import check_lesson
from review_loop.lessons.model import Lesson, State
from review_loop.policy.load import Policy

_DAYS = (1, 7, 21, 60, 180)  # Until a lesson is due again, by how often in a row it was met and not missed.
_RECENT = 5


class Share(NamedTuple):
    got: int
    of: int


class Met(NamedTuple):
    id: str
    title: str
    met: int
    missed: int
    due: date


class Progress(NamedTuple):
    reviews: int
    drills: int
    caught: Share  # Of the findings that stand, and the bugs in drills.
    caught_lately: Share
    by_severity: dict[str, Share]
    own: Share  # What only they found, and how much of it a senior accepted.
    results: dict[Result, int]
    hints: int
    without_hints: int
    lists_asked_for: int
    lessons: list[Met]

    @property
    def judged_right(self) -> Share:
        """Of the judgements that a lesson or a senior has settled."""
        right = sum(number for result, number in self.results.items() if result.is_credit)
        return Share(right, right + sum(self.results.get(each, 0) for each in (Result.TAKEN_IN, Result.UPHELD)))


def progress(
    sessions: Sequence[Session], recorded: Sequence[Recorded], policy: Policy | None, myself: str, today: date
) -> Progress:
    """Only finished sessions count, so it says nothing of one that is under way (R11). Nor do their own rulings."""
    recorded = [each._replace(rulings=tuple(x for x in each.rulings if x.person != myself)) for each in recorded]
    live = [lesson for lesson in policy.book.lessons if lesson.status is not State.RETIRED] if policy else []
    tracker = policy and Tracker(policy.tree, policy.ref.commit)
    answered = [x for x in live if tracker and answered_title(x) and not check_lesson(x, tracker, today).doubt]
    done = [_with_merged_rulings(each, answered) for each in sessions if each.stage is Stage.DONE]
    debriefs = [assess(each, recorded) for each in done if each.submitted]
    real = [each for debrief in debriefs for each in debrief.real]
    lately = [each for debrief in debriefs[-_RECENT:] for each in debrief.real]
    own = [each.recorded for debrief in debriefs if not debrief.session.drill for each in debrief.own]
    results = Counter(each.result for debrief in debriefs for each in debrief.assessed if each.item.judgement)
    severities = sorted({each.item.finding.severity for each in real}, key=lambda each: each.rank)
    return Progress(
        reviews=sum(not each.drill for each in done),
        drills=sum(bool(each.drill) for each in done),
        caught=Share(sum(each.is_caught for each in real), len(real)),
        caught_lately=Share(sum(each.is_caught for each in lately), len(lately)),
        by_severity={
            severity: Share(sum(hits), len(hits))
            for severity in severities
            if (hits := [each.is_caught for each in real if each.item.finding.severity is severity])
        },
        own=Share(sum(bool(each and each.ruling and each.ruling.kind is Call.ACCEPTED) for each in own), len(own)),
        results=dict(results),
        hints=sum(len(each.hints) for each in done),
        without_hints=sum(not each.hints for each in done),
        lists_asked_for=sum(each.was_revealed for each in done),
        lessons=[each for each in _lessons(debriefs) if policy is None or each.id in {lesson.id for lesson in live}],
    )


def lessons_due(sessions: Sequence[Session], today: date) -> Collection[str]:
    return {each.id for each in progress(sessions, [], None, "", today).lessons if each.due <= today}


def _with_merged_rulings(session: Session, answered: Sequence[Lesson]) -> Session:
    """A senior on another machine rules by merging a lesson."""

    def ruled(item: Item) -> Item:
        finding = item.finding
        ids = [x.id for x in answered if answered_title(x) == finding.title and x.scope.matches(finding.path)]
        is_open = not item.refuted and finding.severity is not Severity.BLOCKER
        return item._replace(refuted=f"{ids[0]} answers it") if ids and is_open else item

    return replace(session, items=tuple(map(ruled, session.items)))


def _lessons(debriefs: Sequence[Debrief]) -> Iterator[Met]:
    titles: dict[str, str] = {}
    seen: dict[str, list[tuple[date, bool]]] = {}
    for debrief in debriefs:
        day = datetime.fromisoformat(debrief.session.submitted).astimezone().date()
        titles |= {each.id: each.title for each in debrief.session.lessons}
        missed = {
            lesson
            for each in debrief.assessed
            if each.result is Result.TAKEN_IN or not (each.refuted or each.is_caught or each.result.is_credit)
            for lesson in each.lessons
        }
        behind = (lesson for each in debrief.assessed for lesson in each.lessons)
        for lesson in dict.fromkeys([*(each.id for each in debrief.session.lessons), *behind]):
            seen.setdefault(lesson, []).append((day, lesson in missed))
    for lesson, times in sorted(seen.items()):
        run = next((at for at, (_, was_missed) in enumerate(reversed(times)) if was_missed), len(times))
        due = times[-1][0] + timedelta(_DAYS[min(run, len(_DAYS) - 1)])
        yield Met(lesson, titles.get(lesson, ""), len(times), sum(was_missed for _, was_missed in times), due)
