"""A whole backtest."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from statistics import median_low
from typing import NamedTuple

from review_loop.core.levels import Level
from review_loop.core.policy.policy import Policy
from review_loop.router.backtest.labels import FaultCount, ReplayedChange, trace_faults
from review_loop.router.backtest.metrics import Ranking, Threshold, by_level, rank, tally, thresholds
from review_loop.router.backtest.proposals import ConfigSnippet, FloorProposals, propose, to_paste
from review_loop.router.backtest.replay import choose_period, replay
from review_loop.router.history.build import ProgressCallback, build_index
from review_loop.router.history.commits import DAY
from review_loop.router.history.query import open_history
from review_loop.router.risk.assess import coverage_of
from review_loop.router.risk.result import HistoryCoverage


class BacktestOptions(NamedTuple):
    limit: int | None
    since: date | None
    min_age: int | None


class SkippedChanges(NamedTuple):
    too_new: int
    older: int
    too_early: int
    missing: int
    too_large: int


class Backtest(NamedTuple):
    policy: Policy
    history: HistoryCoverage
    changes: Sequence[ReplayedChange]  # The newest first.
    total: FaultCount
    left_out: SkippedChanges
    days_to_fix: int | None  # The median.
    rankings: Sequence[Ranking]
    levels: dict[Level, FaultCount]
    thresholds: Sequence[Threshold]
    proposals: FloorProposals
    paste: ConfigSnippet | None


def run_backtest(policy: Policy, asked: BacktestOptions, progress: ProgressCallback) -> Backtest:
    policy.require_whole()
    repository = policy.tree.repository
    build_index(repository, policy.ref.commit, progress)
    tip = open_history(repository, policy.ref.commit)
    assert tip
    commits = tip.commits()
    period = choose_period(commits, tip.now, asked.since, asked.min_age)
    unlabelled, skipped, older = replay(period.settled, tip, policy, asked.limit, partial(progress, "Replaying"))
    # Paths need only the index, so they are chosen on up to twice as many changes again, from before the replay.
    studied = [each for each in period.settled if each.depth > 1 and not each.gap][: 3 * len(unlabelled)]
    shallowest = min((each.depth for each in (*studied, *(x.commit for x in unlabelled))), default=tip.tip.depth)
    traces = trace_faults(tip, commits, shallowest)
    changes = [
        x._replace(fixes=tuple(dict.fromkeys(fix for fix, _ in traces.get(x.commit.oid, ())))) for x in unlabelled
    ]
    waits = [max(0, each.fixes[0].time - each.commit.time) // DAY for each in changes if each.fixes]
    proposals = propose(studied, changes, traces, tip, policy)
    return Backtest(
        policy=policy,
        history=coverage_of(tip),
        changes=changes,
        total=tally(changes),
        left_out=SkippedChanges(period.too_new, older, skipped["too_early"], skipped["missing"], skipped["too_large"]),
        days_to_fix=median_low(waits) if waits else None,
        rankings=rank(changes),
        levels=by_level(changes),
        thresholds=thresholds(changes, policy.config.risk.values()),
        proposals=proposals,
        paste=to_paste(proposals.held, policy.tree) if proposals.held else None,
    )
