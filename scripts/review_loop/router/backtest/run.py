"""A whole backtest: index the history, replay it, label the faulty changes, then measure and propose."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from statistics import median_low
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import asdict

from review_loop.core.levels import Level, LevelName
from review_loop.core.output.document import Count, Document, WarningText, doc
from review_loop.core.output.terminal import ProgressLine
from review_loop.core.policy.policy import Policy
from review_loop.router.backtest import metrics, replay
from review_loop.router.backtest.metrics import Measurement, Ranking, RankingFigures, RankingName, Threshold
from review_loop.router.backtest.proposals import FloorProposals, propose_floor
from review_loop.router.backtest.replay import FaultCount, ReplayedChange, SkippedChanges, count_faults
from review_loop.router.document import RefRecord
from review_loop.router.history.build import build_index
from review_loop.router.history.commits import DAY
from review_loop.router.history.query import open_history
from review_loop.router.risk.result import IndexedCoverage, RiskScore
from review_loop.router.risk.score import coverage_of

_EFFORTS = [step / 50 for step in range(51)]
CurvePoints = Annotated[
    list[Annotated[float, Meta(ge=0, le=1)]],
    Meta(min_length=len(_EFFORTS), max_length=len(_EFFORTS)),
    doc("The share of faulty changes caught at 0%, 2%, ... 100% of the effort."),
]


class RankingRecord(Struct, frozen=True):
    name: RankingName
    auc: Measurement
    auc_in_code: Annotated[Measurement, doc("Among the changes to code or config.")]
    caught_by_changes: Annotated[Measurement, doc("The share of faulty changes in the first 20% of changes.")]
    caught_by_lines: Annotated[Measurement, doc("The same, in the first 20% of lines.")]
    behind_score: Annotated[RankingFigures | None, doc("The score's figures less this ranking's.")]
    curve_by_changes: CurvePoints
    curve_by_lines: CurvePoints


class FaultsByLevel(Struct, frozen=True):
    low: FaultCount
    medium: FaultCount
    high: FaultCount


class ReplayedChangeRecord(Struct, frozen=True):
    commit: str
    date: date
    score: Annotated[RiskScore, doc("From what was known at its parent.")]
    floor: LevelName
    level: LevelName
    added: Annotated[Count, doc("The size that is ranked.")]
    lines: Annotated[Count, doc("The effort: lines added and removed, and at least 1.")]
    fixes: Annotated[list[str], doc("The later commits that were traced to it. With any, it counts as faulty.")]


class BacktestDocument(Document):
    """What `review-loop risk backtest` prints."""

    SCHEMA = "risk-backtest"

    policy: RefRecord
    history: IndexedCoverage
    replayed: FaultCount
    left_out: Annotated[SkippedChanges, doc("Changes that were not replayed. Those before --since are not counted.")]
    median_days_to_fix: Count | None
    rankings: Annotated[list[RankingRecord], doc("Empty unless some changes are faulty and some are not.")]
    levels: Annotated[FaultsByLevel, doc("Under today's policy.")]
    thresholds: Sequence[Threshold]
    floor: FloorProposals
    output: Annotated[str | None, doc("The picture that was written.")]
    warnings: list[WarningText]
    changes: Annotated[list[ReplayedChangeRecord], doc("The newest first.")]


class Backtest(NamedTuple):
    """The document, and what the text and the picture need besides."""

    document: BacktestDocument
    rankings: Sequence[Ranking]  # With their exact curves.
    thresholds_in_use: Mapping[Level, float]
    subjects: Mapping[str, str]  # Of the commits that proposals cite.


def run_backtest(
    policy: Policy, limit: int | None, since: date | None, min_age: int | None, output: Path | None
) -> Backtest:
    policy.require_whole(policy.tree.entries)
    repository, progress = policy.tree.repository, ProgressLine()
    build_index(repository, policy.ref.commit, progress)
    history = open_history(repository, policy.ref.commit)
    assert history
    commits = history.commits()
    period = replay.choose_period(commits, history.now, since, min_age)
    unlabelled, left_out = replay.replay(period, history, policy, limit, partial(progress, "Replaying"))
    # Choosing paths needs only the index, so it can study three times as many changes as were replayed.
    studied = [commit for commit in period.commits if commit.depth > 1 and not commit.gap][: 3 * len(unlabelled)]
    depths = [commit.depth for commit in studied] + [change.commit.depth for change in unlabelled]
    traces = replay.trace_faults(history, commits, deeper_than=min(depths, default=history.tip.depth))
    changes = [
        change._replace(fixes=tuple(dict.fromkeys(trace.fix for trace in traces.get(change.commit.oid, ()))))
        for change in unlabelled
    ]
    days_to_fix = [max(0, change.fixes[0].time - change.commit.time) // DAY for change in changes if change.fixes]
    proposals = propose_floor(studied, changes, traces, history, policy)
    rankings = metrics.compare_rankings(changes)
    by_level = {str(level): count_faults(change for change in changes if change.level is level) for level in Level}
    document = BacktestDocument(
        policy=RefRecord(policy.ref.name, policy.ref.commit),
        history=coverage_of(history),
        replayed=count_faults(changes),
        left_out=left_out,
        median_days_to_fix=median_low(days_to_fix) if days_to_fix else None,
        rankings=list(map(_ranking_record, rankings)),
        levels=FaultsByLevel(**by_level),
        thresholds=metrics.candidate_thresholds(changes, policy.config.risk.values()),
        floor=proposals,
        output=str(output) if output else None,
        warnings=list(map(WarningText, policy.warnings)),
        changes=list(map(_change_record, changes)),
    )
    cited = {evidence.commit for proposal in proposals.proposed for evidence in proposal.evidence}
    subjects = {commit.oid: commit.subject for commit in studied if commit.oid in cited}
    return Backtest(document, rankings, thresholds_in_use=policy.config.risk, subjects=subjects)


def _ranking_record(ranking: Ranking) -> RankingRecord:
    return RankingRecord(
        name=ranking.name,
        **asdict(ranking.figures),
        behind_score=ranking.behind_score,
        curve_by_changes=[round(ranking.by_changes.at(effort), 4) for effort in _EFFORTS],
        curve_by_lines=[round(ranking.by_lines.at(effort), 4) for effort in _EFFORTS],
    )


def _change_record(change: ReplayedChange) -> ReplayedChangeRecord:
    return ReplayedChangeRecord(
        commit=change.commit.oid,
        date=change.commit.day,
        score=change.score,
        floor=change.floor.label,
        level=change.level.label,
        added=change.added,
        lines=change.lines,
        fixes=[fix.oid for fix in change.fixes],
    )
