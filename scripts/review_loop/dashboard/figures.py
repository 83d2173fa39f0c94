"""Everything that the dashboard shows, gathered once for the page, the CSV table and the JSON."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from typing import Annotated, NamedTuple

from msgspec import Struct

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import RunSource, Standing
from review_loop.core.findings.store import WITHHELD_FIX, WITHHELD_REASON
from review_loop.core.git.refs import NamedCommit, Refs
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import Ledger, copy_of_ledger, now
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson
from review_loop.core.lessons.lesson import LESSONS_FILE, State
from review_loop.core.output.document import Count, doc
from review_loop.core.policy.branch import POLICY_REF_SETTING, protected_if_any
from review_loop.core.policy.policy import load_policy
from review_loop.dashboard.distinct_findings import DistinctFinding
from review_loop.dashboard.history import HistoryCache, TalliedRun
from review_loop.dashboard.measures import EVERYONE, GroupKind, GroupMeasures, ReviewerGroup, Tally, groups_of
from review_loop.dashboard.periods import Timeline, make_timeline
from review_loop.panel.receipt import ReviewResult, review_result
from review_loop.panel.store import load_outline

RECENT_RUNS = 20
_STATE_ORDER = (State.STALE, State.EXPIRED, State.ACTIVE, None, State.RETIRED)


class DashboardQuery(NamedTuple):
    run: int | None = None
    since: date | None = None
    policy_ref: str | None = None


class GroupFigures(NamedTuple):
    group: ReviewerGroup
    total: GroupMeasures
    periods: dict[int, GroupMeasures]  # Only the periods in which the group took part.
    new_prompts: dict[int, list[str]]  # By period, the prompt versions that it changed to.


class FamilyFigures(Struct, frozen=True):
    family: str
    runs: Annotated[Count, doc("That it finished beside another family.")] = 0
    shared: Count = 0
    alone: Count = 0
    accepted: Annotated[Count, doc("Of those that it found alone.")] = 0
    overridden: Annotated[Count, doc("Of those that it found alone.")] = 0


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


class RunDetail(NamedTuple):
    entry: TalliedRun
    result: ReviewResult | None  # None for a run that the panel did not make.
    before: dict[ReviewerGroup, GroupMeasures]  # How its reviewers and their prompts did in all earlier runs.


class DashboardFigures(NamedTuple):
    repository: str
    at: str
    since: date | None
    is_withheld: bool
    replays: int
    focus: RunDetail | None
    recent: list[RunDetail]  # Newest first. It includes the one in focus.
    timeline: Timeline
    groups: list[GroupFigures]  # Everyone first, and then the most recently active.
    families: list[FamilyFigures]
    health: LessonsHealth
    lessons: list[LessonUsage]

    @property
    def everyone(self) -> GroupFigures:
        return self.groups[0]

    @property
    def lesson_states(self) -> Counter[str]:
        return Counter(lesson.state for lesson in self.lessons if lesson.state)

    def groups_of_kind(self, kind: GroupKind) -> list[GroupFigures]:
        return [figures for figures in self.groups if figures.group.kind == kind]


def gather_figures(repository: Repository, query: DashboardQuery, cache: HistoryCache) -> DashboardFigures:
    health = _check_health(repository, query.policy_ref)
    with copy_of_ledger(repository) as (ledger, file):
        history = cache.history(ledger, file)
        if query.run and all(entry.run.number != query.run for entry in history.entries):
            if history.is_withheld:  # The answer is the same whether or not there is such a run (R11).
                raise Failure(f"run {query.run} cannot be shown: {WITHHELD_REASON}", WITHHELD_FIX)
            raise Failure(f"there is no run {query.run} in this ledger.", "see `review-loop ledger list`")
        numbers = [entry.run.number for entry in history.entries if entry.run.source is not RunSource.APPRENTICE]
        focus = query.run or next(reversed(numbers), None)
        recent = list(_run_details(ledger, history.entries, {focus, *numbers[-RECENT_RUNS:]}))[::-1]
    in_range = [entry for entry in history.entries if entry.run.at >= str(query.since or "")]
    counted = [entry for entry in in_range if entry.tallies]
    timeline = make_timeline([entry.run for entry in counted])
    return DashboardFigures(
        repository=repository.root.name,
        at=now(),
        since=query.since,
        is_withheld=history.is_withheld,
        replays=sum(entry.is_replay for entry in in_range),
        focus=next((detail for detail in recent if detail.entry.run.number == focus), None),
        recent=recent,
        timeline=timeline,
        groups=_group_figures(counted, timeline),
        families=_family_figures(counted, history.findings),
        health=health,
        lessons=_lesson_usage(health, counted, history.findings),
    )


def _run_details(ledger: Ledger, entries: Sequence[TalliedRun], wanted: Collection[int | None]) -> Iterator[RunDetail]:
    so_far = defaultdict[ReviewerGroup, Tally](Tally)
    for entry in entries:
        if entry.run.number in wanted:
            if review := load_outline(ledger, entry.run):
                groups = [EVERYONE, *(group for member in review.reviewers for group in groups_of(member))]
            else:
                groups = [group for group in entry.tallies if group != EVERYONE]
            result = review_result(review, entry.findings) if review else None
            yield RunDetail(entry, result, before={group: so_far[group].measures() for group in groups})
        for group, tally in entry.tallies.items():
            so_far[group].add(tally)


def _group_figures(entries: Sequence[TalliedRun], timeline: Timeline) -> list[GroupFigures]:
    tallies = defaultdict[ReviewerGroup, dict[int, Tally]](lambda: defaultdict(Tally), {EVERYONE: defaultdict(Tally)})
    first_periods = defaultdict[ReviewerGroup, dict[ReviewerGroup, int]](dict)  # Of each prompt that a group has used.
    for entry, period in zip(entries, timeline.period_of_run, strict=True):
        for group, tally in entry.tallies.items():
            tallies[group][period].add(tally)
        for reviewer, prompt in entry.prompts:
            for group in (EVERYONE, reviewer):
                first_periods[group].setdefault(prompt, period)
    result = []
    for group, by_period in tallies.items():
        total, roles, new_prompts = Tally(), set(), defaultdict(list)
        for tally in by_period.values():
            total.add(tally)
        for prompt, period in first_periods[group].items():
            if prompt.name in roles:  # A role's first prompt is not a change of prompt.
                new_prompts[period].append(prompt.label)
            roles.add(prompt.name)
        periods = {period: tally.measures() for period, tally in by_period.items()}
        result.append(GroupFigures(group, total.measures(), periods, new_prompts))
    return sorted(result, key=lambda f: (f.group != EVERYONE, -max(f.periods, default=0), -f.total.runs, f.group.label))


def _family_figures(entries: Sequence[TalliedRun], findings: Iterable[DistinctFinding]) -> list[FamilyFigures]:
    """Count the findings that only one model family made, in runs where at least two families finished."""
    mixed_runs = {entry.run.number: entry.families for entry in entries if len(entry.families) > 1}
    counts = defaultdict[str, Counter[str]](Counter)
    for family in (family for families in mixed_runs.values() for family in families):
        counts[family]["runs"] += 1
    for finding in findings:
        if finding.run in mixed_runs and finding.outcome == Standing.LIVE:
            ruling = [finding.ruling.kind.value] if finding.ruling else []
            for family in finding.families & mixed_runs[finding.run]:
                counts[family].update(["alone", *ruling] if len(finding.families) == 1 else ["shared"])
    figures = (FamilyFigures(family, **numbers) for family, numbers in counts.items())
    return sorted(figures, key=lambda family: (-family.runs, family.family))


def _check_health(repository: Repository, policy_ref: str | None) -> LessonsHealth:
    if not (protected := protected_if_any(Refs(repository), policy_ref)):
        fix = f"Pass --policy-ref BRANCH, or run once: git config {POLICY_REF_SETTING} BRANCH"
        return LessonsHealth(why_unknown=f"No protected branch was found, so the lessons' health is unknown. {fix}")
    policy = load_policy(repository, protected)
    if broken := policy.broken.get(LESSONS_FILE):
        why = f"The lessons' health is unknown: {policy.blame(broken).fault} To fix it, {broken.fix}."
        return LessonsHealth(policy.ref, why_unknown=why)
    tracker = EvidenceTracker(policy.tree, policy.ref.commit)
    lessons = [check_lesson(lesson, tracker, date.today()) for lesson in policy.lessons_file.lessons]
    unread = (f"Some lessons are left out: {failure.fault}" for failure in policy.lessons_file.unreadable.values())
    return LessonsHealth(policy.ref, lessons, warnings=(*policy.warnings, *dict.fromkeys(unread)))


def _lesson_usage(health: LessonsHealth, runs: list[TalliedRun], findings: list[DistinctFinding]) -> list[LessonUsage]:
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
    uses: dict[tuple[str, str], str] = {}
    for copy in (copy for copy in finding.copies if copy.run.number in runs):
        uses |= {(lesson, "cited"): copy.run.at for lesson in copy.finding.lessons}
        if copy.answer and copy.standing is not Standing.LIVE:
            uses[copy.answer.lesson, "answered"] = copy.run.at
    if finding.ruling and finding.ruling.lesson and finding.run in runs:
        uses[finding.ruling.lesson, "taught"] = finding.ruling.at
    return uses
