"""What each family of models found that no other did, where another had the chance.

Everything that the dashboard shows, gathered once for the page, the table and the JSON.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import RunSource, Standing
from review_loop.core.findings.store import WITHHELD_FIX, WITHHELD_REASON
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import Ledger, copy_of_ledger, now
from review_loop.dashboard.distinct_findings import DistinctFinding
from review_loop.dashboard.history import HistoryCache, LedgerHistory, RunEntry, result_for
from review_loop.dashboard.lesson_health import LessonsHealth, LessonUsage, lesson_rows, read_health
from review_loop.dashboard.measures import (
    EVERYONE,
    REVIEWER,
    GroupMeasures,
    ReviewerGroup,
    Tally,
    add,
    groups_of,
    measures,
    new_tally,
    summed,
)
from review_loop.dashboard.periods import Timeline, timeline
from review_loop.panel.receipt import ReviewResult


class FamilyFigures(NamedTuple):
    family: str
    runs: int = 0  # That it finished beside another.
    shared: int = 0
    alone: int = 0
    accepted: int = 0  # These two are of what it found alone.
    overridden: int = 0


def families_of(entries: Sequence[RunEntry], matters: Iterable[DistinctFinding]) -> list[FamilyFigures]:
    mixed = {each.run.number: each.families for each in entries if len(each.families) > 1}
    counts = defaultdict[str, Counter[str]](Counter)
    for families in mixed.values():
        for family in families:
            counts[family]["runs"] += 1
    for matter in matters:
        if matter.run in mixed and matter.fate == Standing.LIVE:
            is_alone, ruling = len(matter.families) == 1, [matter.ruling.kind.value] if matter.ruling else []
            for family in matter.families & mixed[matter.run]:
                counts[family].update(["alone", *ruling] if is_alone else ["shared"])
    return sorted((FamilyFigures(name, **each) for name, each in counts.items()), key=lambda x: (-x.runs, x.family))


RECENT = 20


class DashboardQuery(NamedTuple):
    run: int | None = None
    since: date | None = None
    policy_ref: str | None = None


class GroupFigures(NamedTuple):
    who: ReviewerGroup
    whole: GroupMeasures
    periods: dict[int, GroupMeasures]  # Only those in which it took part.
    prompts: dict[int, list[str]]  # The versions that it began to use in each period, but for its first.


class RunDetail(NamedTuple):
    entry: RunEntry
    result: ReviewResult | None  # None for a run that the panel did not make.
    before: dict[ReviewerGroup, GroupMeasures]  # Of its reviewers and their prompts, in all earlier runs.


class DashboardFigures(NamedTuple):
    repository: str
    at: str
    since: date | None
    is_withheld: bool
    replays: int
    focus: RunDetail | None
    recent: list[RunDetail]  # Newest first, with the one in focus.
    timeline: Timeline
    groups: list[GroupFigures]  # Everyone, then those that took part last.
    families: list[FamilyFigures]
    health: LessonsHealth
    lessons: list[LessonUsage]


def gather(repository: Repository, asked: DashboardQuery, today: date, reader: HistoryCache) -> DashboardFigures:
    health = read_health(repository, asked.policy_ref, today)
    with copy_of_ledger(repository) as (ledger, file):
        history = reader.history(ledger, file)
        latest = [x.run.number for x in history.entries if x.run.source is not RunSource.APPRENTICE][-RECENT:]
        number = _checked(asked.run, history) if asked.run else next(reversed(latest), None)
        recent = list(_shown(ledger, history.entries, {number, *latest}))[::-1]
    within = [each for each in history.entries if each.run.at >= str(asked.since or "")]
    counted = [each for each in within if each.tallies]
    steps = timeline([each.run for each in counted])
    return DashboardFigures(
        repository=repository.root.name,
        at=now(),
        since=asked.since,
        is_withheld=history.is_withheld,
        replays=sum(each.is_replay for each in within),
        focus=next((each for each in recent if each.entry.run.number == number), None),
        recent=recent,
        timeline=steps,
        groups=_groups(counted, steps.places),
        families=families_of(counted, history.matters),
        health=health,
        lessons=lesson_rows(health, counted, history.matters),
    )


def _checked(run: int, history: LedgerHistory) -> int:
    if any(each.run.number == run for each in history.entries):
        return run
    if history.is_withheld:  # The same answer whether or not there is such a run (R11).
        raise Failure(f"run {run} cannot be shown: {WITHHELD_REASON}", WITHHELD_FIX)
    raise Failure(f"there is no run {run} in this ledger.", "see `review-loop ledger list`")


def _shown(ledger: Ledger, entries: Sequence[RunEntry], wanted: Collection[int | None]) -> Iterator[RunDetail]:
    so_far = defaultdict[ReviewerGroup, Tally](new_tally)
    for entry in entries:
        if entry.run.number in wanted:
            result = result_for(ledger, entry)
            if result:
                groups = [EVERYONE, *(who for seat in result.review.reviewers for who in groups_of(seat))]
            else:
                groups = [ReviewerGroup(REVIEWER, entry.run.reviewer)] * bool(entry.tallies)
            yield RunDetail(entry, result, {who: measures(so_far[who]) for who in groups})
        for who, tally in entry.tallies.items():
            add(so_far[who], tally)


def _groups(entries: Sequence[RunEntry], places: Sequence[int]) -> list[GroupFigures]:
    tallies = defaultdict[ReviewerGroup, dict[int, Tally]](
        lambda: defaultdict(new_tally), {EVERYONE: defaultdict(new_tally)}
    )
    versions = defaultdict[ReviewerGroup, dict[ReviewerGroup, int]](dict)
    for entry, place in zip(entries, places, strict=True):
        for who, tally in entry.tallies.items():
            add(tallies[who][place], tally)
        for reviewer, prompt in entry.prompts:
            for who in (EVERYONE, reviewer):
                versions[who].setdefault(prompt, place)
    groups = [
        GroupFigures(
            who, measures(summed(each.values())), {at: measures(x) for at, x in each.items()}, _changes(versions[who])
        )
        for who, each in tallies.items()
    ]
    return sorted(groups, key=lambda x: (x.who != EVERYONE, -max(x.periods, default=0), -x.whole.runs, x.who.label))


def _changes(first_seen: dict[ReviewerGroup, int]) -> dict[int, list[str]]:
    roles, changes = set(), defaultdict(list)
    for prompt, place in first_seen.items():
        if prompt.name in roles:
            changes[place].append(prompt.label)
        roles.add(prompt.name)
    return changes
