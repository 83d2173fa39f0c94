"""Each lesson's health on the protected branch, beside the use that the ledger has of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from review_loop.core.findings.finding import Standing
from review_loop.core.git.refs import NamedCommit, Refs
from review_loop.core.git.repository import Repository
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson
from review_loop.core.lessons.lesson import LESSONS_FILE, State
from review_loop.core.policy.branch import POLICY_REF_SETTING, protected_if_any
from review_loop.core.policy.policy import load_policy
from review_loop.dashboard.distinct_findings import DistinctFinding
from review_loop.dashboard.history import RunEntry

_ORDER = (State.STALE, State.EXPIRED, State.ACTIVE, None, State.RETIRED)


class LessonsHealth(NamedTuple):
    ref: NamedCommit | None = None
    lessons: Sequence[CheckedLesson] = ()
    fault: str | None = None  # Why it is unknown.
    warnings: Sequence[str] = ()


class LessonUsage(NamedTuple):
    id: str
    title: str | None  # This, the kind and the state are None for one that only the ledger knows.
    kind: str | None
    state: State | None
    doubt: str
    last_used: str | None
    given: int = 0  # Runs.
    cited: int = 0  # These three are findings.
    answered: int = 0
    taught: int = 0


def read_health(repository: Repository, policy_ref: str | None, today: date) -> LessonsHealth:
    protected = protected_if_any(Refs(repository), policy_ref)
    if protected is None:
        fix = f"Pass --policy-ref BRANCH, or run once: git config {POLICY_REF_SETTING} BRANCH"
        return LessonsHealth(fault=f"No protected branch was found, so the lessons' health is unknown. {fix}")
    policy = load_policy(repository, protected)
    if broken := policy.broken.get(LESSONS_FILE):
        fault = f"The lessons' health is unknown: {policy.blame(broken).fault} To mend it, {broken.fix}."
        return LessonsHealth(policy.ref, fault=fault)
    tracker = EvidenceTracker(policy.tree, policy.ref.commit)
    return LessonsHealth(
        policy.ref, [check_lesson(x, tracker, today) for x in policy.book.lessons], None, policy.warnings
    )


def lesson_rows(
    health: LessonsHealth, entries: Sequence[RunEntry], matters: Iterable[DistinctFinding]
) -> list[LessonUsage]:
    """Those that need a person come first, then the most used."""
    uses, last = defaultdict[str, Counter[str]](Counter), dict[str, str]()
    runs = {each.run.number for each in entries}
    for entry in entries:
        for lesson in entry.lessons:
            uses[lesson]["given"] += 1
            last[lesson] = entry.run.at
    for matter in matters:
        for (lesson, use), at in _uses(matter, runs).items():
            uses[lesson][use] += 1
            last[lesson] = max(at, last.get(lesson, ""))
    rows = [
        LessonUsage(x.id, x.title, x.kind, checked.state, checked.doubt, last.get(x.id), **uses[x.id])
        for checked in health.lessons
        for x in [checked.lesson]
    ]
    unlisted = sorted(uses.keys() - {each.id for each in rows})
    rows += [LessonUsage(each, None, None, None, "", last[each], **uses[each]) for each in unlisted]
    return sorted(rows, key=lambda x: (_ORDER.index(x.state), -(x.cited + x.answered), -x.given))


def _uses(matter: DistinctFinding, runs: set[int]) -> dict[tuple[str, str], str]:
    uses: dict[tuple[str, str], str] = {}
    for each in (copy for copy in matter.copies if copy.run.number in runs):
        uses |= {(lesson, "cited"): each.run.at for lesson in each.finding.lessons}
        if each.answer and each.standing is not Standing.LIVE:
            uses[each.answer.lesson, "answered"] = each.run.at
    if matter.ruling and matter.ruling.lesson and matter.run in runs:
        uses[matter.ruling.lesson, "taught"] = matter.ruling.at
    return uses
