"""One pass over the ledger, oldest run first. Nothing that is held back from an apprentice gets past it (R11)."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.findings.finding import RecordedFinding, Run, RunSource
from review_loop.core.findings.matching import pasted_originals
from review_loop.core.findings.store import released_findings, team_findings
from review_loop.core.ledger.database import Ledger
from review_loop.dashboard.distinct_findings import DistinctFinding, FindingCounter, finished_families
from review_loop.dashboard.measures import EVERYONE, REVIEWER, ReviewerGroup, Tally, groups_of, new_tally
from review_loop.dashboard.run_tallies import sittings, tallies_of
from review_loop.panel.ledger.misses import Miss, released_misses
from review_loop.panel.receipt import ReviewResult, review_result
from review_loop.panel.store import is_held_back, load_outline

_TICK = 3  # Seconds.


class RunEntry(NamedTuple):
    run: Run
    findings: Sequence[RecordedFinding]
    misses: Sequence[Miss]
    tallies: dict[ReviewerGroup, Tally]  # Empty for a run that is not counted: a replay, or a junior's own review.
    families: frozenset[str] = frozenset()  # Of the reviewers that finished.
    lessons: tuple[str, ...] = ()  # That its reviewers were given.
    prompts: tuple[tuple[ReviewerGroup, ReviewerGroup], ...] = ()  # Each reviewer, with the prompt that it had.
    is_replay: bool = False


class LedgerHistory(NamedTuple):
    entries: list[RunEntry]
    matters: list[DistinctFinding]
    is_withheld: bool


class HistoryCache:
    """Keeps the history for as long as the ledger's file stays as it was."""

    def __init__(self) -> None:
        self._kept: dict[tuple[int, ...], LedgerHistory] = {}

    def history(self, ledger: Ledger, file: Path) -> LedgerHistory:
        """`ledger` is a copy of that file, just made. A write since then is within the tick, so it is not kept."""
        state = file.stat() if file.exists() else None
        # A write may leave the time as it was, if the last was within the same tick of the file system's clock.
        if state is None or time.time() - state.st_mtime < _TICK:
            return _read(ledger)
        if (key := (state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns)) not in self._kept:
            self._kept = {key: _read(ledger)}
        return self._kept[key]


def _read(ledger: Ledger) -> LedgerHistory:
    given = team_findings(released_findings(ledger))
    copies = {copy.number for copy, _ in pasted_originals(given.findings)}
    found, missed = defaultdict(list), defaultdict(list)
    for each in given.findings:
        found[each.run.number].append(each)
    for miss in released_misses(ledger, given, {run.number for run in given.runs}):
        missed[miss.run].append(miss)
    entries, matters = [], FindingCounter()
    for run in given.runs:
        entry, review = RunEntry(run, found[run.number], missed[run.number], {}), load_outline(ledger, run)
        if review is None:
            if run.source is not RunSource.APPRENTICE:
                entry.tallies.update(_one_run([EVERYONE, ReviewerGroup(REVIEWER, run.reviewer)]))
                matters.take_findings([x for x in entry.findings if x.number not in copies], entry.tallies)
        elif is_held_back(review, given):
            continue
        elif review.replay_of:
            entry = entry._replace(is_replay=True)
        else:
            entry.tallies.update(tallies_of(ledger, review_result(review, entry.findings), entry.misses))
            matters.take_review(review, entry.findings, entry.tallies)
            lessons = tuple(each.id for each in review.context.lessons)
            prompts = tuple(groups_of(seat) for seat, _ in sittings(review))
            entry = entry._replace(families=finished_families(review), lessons=lessons, prompts=prompts)
        entries.append(entry)
    return LedgerHistory(entries, matters.settle(), given.is_withheld)


def result_for(ledger: Ledger, entry: RunEntry) -> ReviewResult | None:
    review = load_outline(ledger, entry.run)
    return review_result(review, entry.findings) if review else None


def _one_run(groups: Iterable[ReviewerGroup]) -> dict[ReviewerGroup, Tally]:
    tallies = {who: new_tally() for who in groups}
    for tally in tallies.values():
        tally["runs"] = 1
    return tallies
