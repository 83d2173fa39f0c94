"""Each lesson's health on the protected branch, and how much the runs in the ledger have used it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Annotated, NamedTuple

from msgspec import Struct

from review_loop.core.findings.finding import Standing
from review_loop.core.git.refs import NamedCommit, Refs
from review_loop.core.git.repository import Repository
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson
from review_loop.core.lessons.lesson import LESSONS_FILE, State
from review_loop.core.output.document import doc
from review_loop.core.policy.branch import POLICY_REF_SETTING, protected_if_any
from review_loop.core.policy.policy import load_policy
from review_loop.dashboard.distinct_findings import DistinctFinding
from review_loop.dashboard.history import TalliedRun
from review_loop.dashboard.measures import Count

_STATE_ORDER = (State.STALE, State.EXPIRED, State.ACTIVE, None, State.RETIRED)


class LessonsHealth(NamedTuple):
    ref: NamedCommit | None = None
    lessons: Sequence[CheckedLesson] = ()
    why_unknown: str | None = None
    warnings: Sequence[str] = ()


class LessonUsage(Struct, frozen=True):
    id: str
    title: str | None
    kind: str | None
    state: Annotated[State | None, doc("Null for one that only the ledger knows.")]
    doubt: str
    last_used: str | None
    given: Annotated[Count, doc("Runs whose reviewers were given it.")] = 0
    cited: Annotated[Count, doc("Findings that cite it.")] = 0
    answered: Annotated[Count, doc("Findings that it explained or silenced.")] = 0
    taught: Annotated[Count, doc("Overrides that taught it.")] = 0


def check_health(repository: Repository, policy_ref: str | None) -> LessonsHealth:
    if not (protected := protected_if_any(Refs(repository), policy_ref)):
        fix = f"Pass --policy-ref BRANCH, or run once: git config {POLICY_REF_SETTING} BRANCH"
        return LessonsHealth(why_unknown=f"No protected branch was found, so the lessons' health is unknown. {fix}")
    policy = load_policy(repository, protected)
    if broken := policy.broken.get(LESSONS_FILE):
        why = f"The lessons' health is unknown: {policy.blame(broken).fault} To fix it, {broken.fix}."
        return LessonsHealth(policy.ref, why_unknown=why)
    tracker = EvidenceTracker(policy.tree, policy.ref.commit)
    lessons = [check_lesson(lesson, tracker, date.today()) for lesson in policy.book.lessons]
    return LessonsHealth(policy.ref, lessons, warnings=policy.warnings)


def lesson_usage(
    health: LessonsHealth, runs: Sequence[TalliedRun], findings: Iterable[DistinctFinding]
) -> list[LessonUsage]:
    """The lessons that need a person come first, and then the most used."""
    uses, last_used = defaultdict[str, Counter[str]](Counter), dict[str, str]()
    for entry in runs:
        for lesson_id in entry.lessons:
            uses[lesson_id]["given"] += 1
            last_used[lesson_id] = entry.run.at
    numbers = {entry.run.number for entry in runs}
    for finding in findings:
        for (lesson_id, use), at in _uses(finding, numbers).items():
            uses[lesson_id][use] += 1
            last_used[lesson_id] = max(at, last_used.get(lesson_id, ""))
    unlisted = sorted(uses.keys() - {checked.lesson.id for checked in health.lessons})
    rows = [LessonUsage(name, None, None, None, "", last_used[name], **uses[name]) for name in unlisted]
    for checked in health.lessons:
        lesson, last, counts = checked.lesson, last_used.get(checked.lesson.id), uses[checked.lesson.id]
        rows.append(LessonUsage(lesson.id, lesson.title, lesson.kind, checked.state, checked.doubt, last, **counts))
    return sorted(rows, key=lambda row: (_STATE_ORDER.index(row.state), -(row.cited + row.answered), -row.given))


def _uses(finding: DistinctFinding, runs: set[int]) -> dict[tuple[str, str], str]:
    """Map each lesson's id and kind of use to the last time that this finding used it so."""
    uses: dict[tuple[str, str], str] = {}
    for copy in (copy for copy in finding.copies if copy.run.number in runs):
        uses |= {(lesson, "cited"): copy.run.at for lesson in copy.finding.lessons}
        if copy.answer and copy.standing is not Standing.LIVE:
            uses[copy.answer.lesson, "answered"] = copy.run.at
    if finding.ruling and finding.ruling.lesson and finding.run in runs:
        uses[finding.ruling.lesson, "taught"] = finding.ruling.at
    return uses
