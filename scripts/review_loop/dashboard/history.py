"""One pass over the ledger that tallies each run, oldest first. It skips what is held back from a junior (R11)."""

import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from review_loop.core.findings.finding import RecordedFinding, Run, RunSource
from review_loop.core.findings.matching import pasted_originals
from review_loop.core.findings.store import released_findings, team_findings
from review_loop.core.ledger.database import Ledger
from review_loop.core.models.catalogue import UNKNOWN_FAMILY
from review_loop.core.models.interface import StopReason
from review_loop.dashboard.distinct_findings import DistinctFinding, FindingCounter
from review_loop.dashboard.measures import EVERYONE, UNFINISHED, ReviewerGroup, Tally, groups_of
from review_loop.panel.ledger.misses import Defect, Miss, released_misses, why_overlooked
from review_loop.panel.receipt import ReviewResult, changed_lines, review_result
from review_loop.panel.review import EARLIER, Member, Review, Spending, Verdict
from review_loop.panel.store import is_held_back, load_outline

_UNKNOWN_SPENDING = Spending(input=None, output=None, cached=None, cost=None)


class TalliedRun(NamedTuple):
    run: Run
    findings: Sequence[RecordedFinding]
    misses: Sequence[Miss]
    tallies: dict[ReviewerGroup, Tally]  # Empty for a run that is not counted: a replay, or a junior's own review.
    families: frozenset[str] = frozenset()  # The model families of the reviewers that finished.
    lessons: tuple[str, ...] = ()  # The ids of the lessons that the reviewers were given.
    prompts: tuple[tuple[ReviewerGroup, ReviewerGroup], ...] = ()  # Each reviewer, with the prompt that it had.
    is_replay: bool = False


class LedgerHistory(NamedTuple):
    entries: list[TalliedRun]
    findings: list[DistinctFinding]
    is_withheld: bool


class HistoryCache:
    def __init__(self) -> None:
        self._cached: dict[tuple[int, ...], LedgerHistory] = {}

    def history(self, ledger: Ledger, file: Path) -> LedgerHistory:
        """`ledger` is a fresh copy of `file`."""
        stat = file.stat() if file.exists() else None
        # Two writes within one tick of the file system's clock leave the same time, so a recent file is not cached.
        if stat is None or time.time() - stat.st_mtime < 3:
            return _read_history(ledger)
        if (key := (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)) not in self._cached:
            self._cached = {key: _read_history(ledger)}
        return self._cached[key]


def _read_history(ledger: Ledger) -> LedgerHistory:
    released = team_findings(released_findings(ledger))
    pasted_copies = {copy.number for copy, _ in pasted_originals(released.findings)}
    findings, misses = defaultdict(list), defaultdict(list)
    for recorded in released.findings:
        findings[recorded.run.number].append(recorded)
    for miss in released_misses(ledger, released, {run.number for run in released.runs}):
        misses[miss.run].append(miss)
    entries, counter = [], FindingCounter()
    for run in released.runs:
        entry, review = TalliedRun(run, findings[run.number], misses[run.number], {}), load_outline(ledger, run)
        if review is None:
            if run.source is not RunSource.APPRENTICE:
                entry.tallies.update({EVERYONE: Tally(runs=1), ReviewerGroup("reviewer", run.reviewer): Tally(runs=1)})
                originals = [recorded for recorded in entry.findings if recorded.number not in pasted_copies]
                counter.add_submitted(originals, entry.tallies)
        elif is_held_back(review, released):
            continue
        elif review.replay_of:
            entry = entry._replace(is_replay=True)
        else:
            finished = frozenset(member.family for member in review.reviewers if member.stop is StopReason.DONE)
            entry = entry._replace(
                tallies=_tally_review(ledger, review_result(review, entry.findings), entry.misses),
                families=finished - {UNKNOWN_FAMILY},
                lessons=tuple(lesson.id for lesson in review.context.lessons),
                prompts=tuple(map(groups_of, counted_members(review))),
            )
            counter.add_review(review, entry.findings, entry.tallies)
        entries.append(entry)
    return LedgerHistory(entries, counter.finish(), released.is_withheld)


def counted_members(review: Review) -> list[Member]:
    """Return the members that worked in this run. A host does not tell us what its sub-agents spent."""
    members = (member for member in review.active_members if member.role != EARLIER)
    return [replace(member, spending=_UNKNOWN_SPENDING) if member.is_hosted else member for member in members]


def lines_read_and_given(result: ReviewResult) -> dict[int, tuple[int, int]]:
    review, changed, counts = result.review, result.coverage.changed, {}
    generated = len(changed_lines(chunk for chunk in review.chunks if chunk.is_generated))
    for member in review.reviewers:
        read = {read.chunk for read in review.reads if read.member == member.number}
        unread = len(changed_lines(chunk for chunk in review.chunks if chunk.number not in read))
        counts[member.number] = changed - unread, changed if member.takes_generated else changed - generated
    return counts


def _tally_review(ledger: Ledger, result: ReviewResult, misses: Sequence[Miss]) -> dict[ReviewerGroup, Tally]:
    review, coverage, lines = result.review, result.coverage, lines_read_and_given(result)
    everyone, by_group, omitted = counted_members(review), defaultdict(list), len(review.context.omitted)
    for member in everyone:
        for group in groups_of(member):
            by_group[group].append(member)
    tallies = {EVERYONE: (total := _tally_members(everyone))}
    total.update(lines=coverage.changed, lines_read=coverage.changed - coverage.unread_lines, files_not_shown=omitted)
    total["incomplete"] = result.verdict is Verdict.INCOMPLETE
    for miss in misses:
        total[miss.cause] += 1
    for group, members in by_group.items():
        tally = tallies[group] = _tally_members(members)
        tally["incomplete"] = total["incomplete"] and any(map(review.has_work, members))
        reviewers = [member for member in members if member.is_reviewer]
        for read, given in (lines[member.number] for member in reviewers):
            tally.add(Tally(lines_read=read, lines=given, files_not_shown=omitted))
        for miss in misses if reviewers else ():
            tally[_miss_cause(ledger, result, reviewers, miss)] += 1
    return tallies


def _tally_members(members: Sequence[Member]) -> Tally:
    tally, spent = Tally(runs=1, panel_runs=1), Spending.total(member.spending for member in members)
    for member in members:
        tally[member.stop or UNFINISHED] += 1
    if spent.input is not None and spent.output is not None:
        tally.update(tokens=spent.input + spent.output, runs_with_tokens=1)
    if spent.cost is not None:
        tally.update(cost=spent.cost or 0, runs_with_cost=1)
    return tally


def _miss_cause(ledger: Ledger, result: ReviewResult, members: Sequence[Member], miss: Miss) -> str:
    """Return why these members missed the defect. If one of them did report it, use the whole run's cause."""
    raws, numbers = result.review.raw_findings, {member.number for member in members}
    reported_as = next((raw.same_as or raw.number for raw in raws if raw.id == miss.raw), None)
    if any(raw.member in numbers and (raw.same_as or raw.number) == reported_as for raw in raws):
        return miss.cause
    members_result = result._replace(review=replace(result.review, members=tuple(members)))
    return why_overlooked(ledger, members_result, Defect(miss.path, miss.start, miss.end, miss.severity, miss.title))[0]
