"""A whole backtest: index the history, replay it, label the faulty changes, then measure and propose."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from statistics import median_low
from typing import NamedTuple

from review_loop.core.levels import Level
from review_loop.core.policy.policy import Policy
from review_loop.router.backtest.labels import FaultCount, ReplayedChange, count_faults, trace_faults
from review_loop.router.backtest.metrics import Ranking, Threshold, candidate_thresholds, compare_rankings
from review_loop.router.backtest.proposals import ConfigSnippet, FloorProposals, config_snippet, propose_floor
from review_loop.router.backtest.replay import SkippedChanges, choose_period, replay
from review_loop.router.history.build import ProgressCallback, build_index
from review_loop.router.history.commits import DAY
from review_loop.router.history.query import open_history
from review_loop.router.risk.assess import coverage_of
from review_loop.router.risk.result import HistoryCoverage


class Backtest(NamedTuple):
    policy: Policy
    history: HistoryCoverage
    changes: Sequence[ReplayedChange]  # The newest first.
    total: FaultCount
    left_out: SkippedChanges
    median_days_to_fix: int | None
    rankings: Sequence[Ranking]
    levels: dict[Level, FaultCount]
    thresholds: Sequence[Threshold]
    proposals: FloorProposals
    snippet: ConfigSnippet | None


def run_backtest(
    policy: Policy, progress: ProgressCallback, *, limit: int | None, since: date | None, min_age: int | None
) -> Backtest:
    policy.require_whole()
    repository = policy.tree.repository
    build_index(repository, policy.ref.commit, progress)
    history = open_history(repository, policy.ref.commit)
    assert history
    commits = history.commits()
    period = choose_period(commits, history.now, since, min_age)
    unlabelled, left_out = replay(period, history, policy, limit, partial(progress, "Replaying"))
    # Choosing paths needs only the index, so it can study three times as many changes as were replayed.
    studied = [commit for commit in period.commits if commit.depth > 1 and not commit.gap][: 3 * len(unlabelled)]
    depths = [commit.depth for commit in studied] + [change.commit.depth for change in unlabelled]
    traces = trace_faults(history, commits, deeper_than=min(depths, default=history.tip.depth))
    changes = [
        change._replace(fixes=tuple(dict.fromkeys(trace.fix for trace in traces.get(change.commit.oid, ()))))
        for change in unlabelled
    ]
    days_to_fix = [max(0, change.fixes[0].time - change.commit.time) // DAY for change in changes if change.fixes]
    proposals = propose_floor(studied, changes, traces, history, policy)
    return Backtest(
        policy=policy,
        history=coverage_of(history),
        changes=changes,
        total=count_faults(changes),
        left_out=left_out,
        median_days_to_fix=median_low(days_to_fix) if days_to_fix else None,
        rankings=compare_rankings(changes),
        levels={level: count_faults(change for change in changes if change.level is level) for level in Level},
        thresholds=candidate_thresholds(changes, policy.config.risk.values()),
        proposals=proposals,
        snippet=config_snippet(proposals.confirmed, policy.tree) if proposals.confirmed else None,
    )
