"""Everything that the dashboard shows, gathered once for the page, the table and the JSON."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from review_loop.errors import Failure
from review_loop.findings.model import Source
from review_loop.findings.store import GO_ON, WAITING
from review_loop.git.repository import Repository
from review_loop.ledger.copy import copy_of_ledger
from review_loop.ledger.database import Ledger, now
from review_loop.panel.receipt import Result
from review_loop.web.dashboard.families import Family, families_of
from review_loop.web.dashboard.history import Entry, History, Reader, result_for
from review_loop.web.dashboard.lessons import Health, LessonRow, lesson_rows, read_health
from review_loop.web.dashboard.periods import Timeline, timeline
from review_loop.web.dashboard.tally import (
    EVERYONE,
    REVIEWER,
    Measures,
    Tally,
    Who,
    add,
    groups_of,
    measures,
    new_tally,
    summed,
)

RECENT = 20


class Asked(NamedTuple):
    run: int | None = None
    since: date | None = None
    policy_ref: str | None = None


class Group(NamedTuple):
    who: Who
    whole: Measures
    periods: dict[int, Measures]  # Only those in which it took part.
    prompts: dict[int, list[str]]  # The versions that it began to use in each period, but for its first.


class Shown(NamedTuple):
    entry: Entry
    result: Result | None  # None for a run that the panel did not make.
    before: dict[Who, Measures]  # Of its reviewers and their prompts, in all earlier runs.


class Figures(NamedTuple):
    repository: str
    at: str
    since: date | None
    is_withheld: bool
    replays: int
    focus: Shown | None
    recent: list[Shown]  # Newest first, with the one in focus.
    timeline: Timeline
    groups: list[Group]  # Everyone, then those that took part last.
    families: list[Family]
    health: Health
    lessons: list[LessonRow]


def gather(repository: Repository, asked: Asked, today: date, reader: Reader) -> Figures:
    health = read_health(repository, asked.policy_ref, today)
    with copy_of_ledger(repository) as (ledger, file):
        history = reader.history(ledger, file)
        latest = [x.run.number for x in history.entries if x.run.source is not Source.APPRENTICE][-RECENT:]
        number = _checked(asked.run, history) if asked.run else next(reversed(latest), None)
        recent = list(_shown(ledger, history.entries, {number, *latest}))[::-1]
    within = [each for each in history.entries if each.run.at >= str(asked.since or "")]
    counted = [each for each in within if each.tallies]
    steps = timeline([each.run for each in counted])
    return Figures(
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


def _checked(run: int, history: History) -> int:
    if any(each.run.number == run for each in history.entries):
        return run
    if history.is_withheld:  # The same answer whether or not there is such a run (R11).
        raise Failure(f"run {run} cannot be shown: {WAITING}", GO_ON)
    raise Failure(f"there is no run {run} in this ledger.", "see `review-loop ledger list`")


def _shown(ledger: Ledger, entries: Sequence[Entry], wanted: Collection[int | None]) -> Iterator[Shown]:
    so_far = defaultdict[Who, Tally](new_tally)
    for entry in entries:
        if entry.run.number in wanted:
            result = result_for(ledger, entry)
            if result:
                groups = [EVERYONE, *(who for seat in result.review.reviewers for who in groups_of(seat))]
            else:
                groups = [Who(REVIEWER, entry.run.reviewer)] * bool(entry.tallies)
            yield Shown(entry, result, {who: measures(so_far[who]) for who in groups})
        for who, tally in entry.tallies.items():
            add(so_far[who], tally)


def _groups(entries: Sequence[Entry], places: Sequence[int]) -> list[Group]:
    tallies = defaultdict[Who, dict[int, Tally]](lambda: defaultdict(new_tally), {EVERYONE: defaultdict(new_tally)})
    versions = defaultdict[Who, dict[Who, int]](dict)
    for entry, place in zip(entries, places, strict=True):
        for who, tally in entry.tallies.items():
            add(tallies[who][place], tally)
        for reviewer, prompt in entry.prompts:
            for who in (EVERYONE, reviewer):
                versions[who].setdefault(prompt, place)
    groups = [
        Group(
            who, measures(summed(each.values())), {at: measures(x) for at, x in each.items()}, _changes(versions[who])
        )
        for who, each in tallies.items()
    ]
    return sorted(groups, key=lambda x: (x.who != EVERYONE, -max(x.periods, default=0), -x.whole.runs, x.who.label))


def _changes(first_seen: dict[Who, int]) -> dict[int, list[str]]:
    roles, changes = set(), defaultdict(list)
    for prompt, place in first_seen.items():
        if prompt.name in roles:
            changes[place].append(prompt.label)
        roles.add(prompt.name)
    return changes
