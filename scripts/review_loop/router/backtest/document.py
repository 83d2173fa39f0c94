"""A backtest as JSON."""

from pathlib import Path

from review_loop.router.backtest.labels import ReplayedChange
from review_loop.router.backtest.metrics import Curve, Ranking, RankingFigures
from review_loop.router.backtest.proposals import LEVEL, FloorProposal, StudyPeriod, pattern_for
from review_loop.router.backtest.replay import day_of
from review_loop.router.backtest.run import Backtest

_POINTS = 50


def document(backtest: Backtest, output: Path | None) -> dict[str, object]:
    policy, proposals = backtest.policy, backtest.proposals
    return {
        "policy": {"ref": policy.ref.name, "commit": policy.ref.commit},
        "history": backtest.history._asdict(),
        "replayed": backtest.total._asdict(),
        "left_out": backtest.left_out._asdict(),
        "median_days_to_fix": backtest.days_to_fix,
        "rankings": list(map(_ranking, backtest.rankings)),
        "levels": {str(level): tally._asdict() for level, tally in backtest.levels.items()},
        "thresholds": [
            {"score": score, "reached": reached._asdict(), "to_medium": medium._asdict(), "to_high": high._asdict()}
            for score, reached, medium, high in backtest.thresholds
        ],
        "floor": {
            "earlier": _span(proposals.earlier),
            "later": _span(proposals.later),
            "proposed": list(map(_proposal, proposals.held)),
            "not_borne_out": [_proposal(each) for each in proposals.chosen if not each.holds],
            "raises": proposals.raises._asdict(),
            "paste": backtest.paste and backtest.paste._asdict(),
        },
        "output": output and str(output),
        "warnings": [{"text": text} for text in policy.warnings],
        "changes": list(map(_change, backtest.changes)),
    }


def _ranking(ranking: Ranking) -> dict[str, object]:
    return {
        "name": ranking.name,
        **_figures(ranking.figures),
        "behind_score": ranking.behind_score and _figures(ranking.behind_score),
        "curve_by_changes": _points(ranking.by_changes),
        "curve_by_lines": _points(ranking.by_lines),
    }


def _figures(figures: RankingFigures) -> dict[str, object]:
    return {name: estimate._asdict() for name, estimate in figures._asdict().items()}


def _points(curve: Curve) -> list[float]:
    return [round(curve.at(point / _POINTS), 4) for point in range(_POINTS + 1)]


def _span(span: StudyPeriod) -> dict[str, object] | None:
    if not span.commits:
        return None
    return {"from": str(day_of(span.commits[-1])), "to": str(day_of(span.commits[0])), **span.average._asdict()}


def _proposal(proposal: FloorProposal) -> dict[str, object]:
    return {
        "path": proposal.path,
        "pattern": pattern_for(proposal.path),
        "level": str(LEVEL),
        "earlier": proposal.earlier._asdict(),
        "later": proposal.later._asdict(),
        "raises": proposal.raises._asdict(),
        "evidence": [{"commit": commit.oid, "fix": fix.oid} for commit, fix in proposal.evidence],
    }


def _change(change: ReplayedChange) -> dict[str, object]:
    return {
        "commit": change.commit.oid,
        "date": str(day_of(change.commit)),
        "score": change.score,
        "floor": str(change.floor),
        "level": str(change.level),
        "added": change.added,
        "lines": change.lines,
        "fixes": [fix.oid for fix in change.fixes],
    }
