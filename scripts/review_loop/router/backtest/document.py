"""The JSON that `review-loop risk backtest` prints."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import asdict

from review_loop.core.levels import LevelName
from review_loop.core.output.document import Document, WarningText, doc
from review_loop.router.backtest.labels import FaultCount, ReplayedChange
from review_loop.router.backtest.metrics import Curve, Measurement, Ranking, RankingFigures, RankingName, Threshold
from review_loop.router.backtest.proposals import PROPOSED_LEVEL, ConfigSnippet, FloorProposal, StudyPeriod, pattern_for
from review_loop.router.backtest.replay import SkippedChanges
from review_loop.router.backtest.run import Backtest
from review_loop.router.document import RefRecord
from review_loop.router.risk.result import Count, HistoryCoverage, RiskScore

_STEPS = 50
CurvePoints = Annotated[
    list[Annotated[float, Meta(ge=0, le=1)]],
    Meta(min_length=_STEPS + 1, max_length=_STEPS + 1),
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


class StudyPeriodRecord(Struct, frozen=True):
    first_day: date = field(name="from")
    last_day: date = field(name="to")
    changes: Annotated[Count, doc("Its changes to code or config that still exists.")]
    faulty: Count


class FaultAndFix(Struct, frozen=True):
    commit: str
    fix: str


class FloorProposalRecord(Struct, frozen=True):
    path: Annotated[str, doc("A folder's ends in a slash.")]
    pattern: str
    level: LevelName
    earlier: FaultCount
    later: FaultCount
    raises: FaultCount
    evidence: list[FaultAndFix]


class FloorProposalsRecord(Struct, frozen=True):
    earlier: Annotated[StudyPeriodRecord | None, doc("Where paths were chosen.")]
    later: Annotated[StudyPeriodRecord | None, doc("Where they were checked.")]
    proposed: list[FloorProposalRecord]
    not_borne_out: list[FloorProposalRecord]
    raises: Annotated[FaultCount, doc("The replayed changes that the proposed entries would raise together.")]
    paste: Annotated[ConfigSnippet | None, doc("For .review-loop.yml.")]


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
    history: Annotated[HistoryCoverage, doc("How much history there is to go by.")]
    replayed: FaultCount
    left_out: Annotated[SkippedChanges, doc("Changes that were not replayed. Those before --since are not counted.")]
    median_days_to_fix: Count | None
    rankings: Annotated[list[RankingRecord], doc("Empty unless some changes are faulty and some are not.")]
    levels: Annotated[FaultsByLevel, doc("Under today's policy.")]
    thresholds: Sequence[Threshold]
    floor: FloorProposalsRecord
    output: Annotated[str | None, doc("The picture that was written.")]
    warnings: list[WarningText]
    changes: Annotated[list[ReplayedChangeRecord], doc("The newest first.")]


def backtest_document(backtest: Backtest, output: Path | None) -> BacktestDocument:
    policy, proposals = backtest.policy, backtest.proposals
    return BacktestDocument(
        policy=RefRecord(policy.ref.name, policy.ref.commit),
        history=backtest.history,
        replayed=backtest.total,
        left_out=backtest.left_out,
        median_days_to_fix=backtest.median_days_to_fix,
        rankings=list(map(_ranking_record, backtest.rankings)),
        levels=FaultsByLevel(**{str(level): counts for level, counts in backtest.levels.items()}),
        thresholds=backtest.thresholds,
        floor=FloorProposalsRecord(
            earlier=_period_record(proposals.earlier),
            later=_period_record(proposals.later),
            proposed=list(map(_proposal_record, proposals.confirmed)),
            not_borne_out=[_proposal_record(proposal) for proposal in proposals.chosen if not proposal.is_confirmed],
            raises=proposals.raises,
            paste=backtest.snippet,
        ),
        output=str(output) if output else None,
        warnings=list(map(WarningText, policy.warnings)),
        changes=list(map(_change_record, backtest.changes)),
    )


def _ranking_record(ranking: Ranking) -> RankingRecord:
    return RankingRecord(
        name=ranking.name,
        **asdict(ranking.figures),
        behind_score=ranking.behind_score,
        curve_by_changes=_points(ranking.by_changes),
        curve_by_lines=_points(ranking.by_lines),
    )


def _points(curve: Curve) -> list[float]:
    return [round(curve.at(step / _STEPS), 4) for step in range(_STEPS + 1)]


def _period_record(period: StudyPeriod) -> StudyPeriodRecord | None:
    if not period.commits:
        return None
    return StudyPeriodRecord(period.commits[-1].day, period.commits[0].day, **asdict(period.average))


def _proposal_record(proposal: FloorProposal) -> FloorProposalRecord:
    return FloorProposalRecord(
        path=proposal.path,
        pattern=pattern_for(proposal.path),
        level=PROPOSED_LEVEL.label,
        earlier=proposal.earlier,
        later=proposal.later,
        raises=proposal.raises,
        evidence=[FaultAndFix(commit.oid, fix.oid) for commit, fix in proposal.evidence],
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
