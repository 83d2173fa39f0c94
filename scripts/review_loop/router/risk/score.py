"""The score: a logistic regression whose weights `benchmarks/risk_fit.py` finds. None is below zero."""

from collections.abc import Sequence
from math import exp, fsum, log1p, sqrt
from typing import NamedTuple

from review_loop.core.languages.roles import Role, is_source
from review_loop.router.risk.file_history import FileHistory, recency

_NOT_SOURCE = 0.1


class RiskFeatures(NamedTuple):
    lines: float
    edited: float
    removed: float
    branches: float
    spread: float
    file_faults: float
    function_faults: float
    churn: float
    partner: float


BIAS = -3.52
WEIGHTS = RiskFeatures(
    lines=0.32,
    edited=0.09,
    removed=0.03,
    branches=0.16,
    spread=0.05,
    file_faults=0.2,
    function_faults=0.23,
    churn=0.13,
    partner=0.14,
)


def features_of(files: Sequence[FileHistory], now: int) -> RiskFeatures:
    shipped = [each for each in files if each.role is not Role.TEST]
    worked = [(each.share, function.commits) for each in files for function in each.functions]
    return RiskFeatures(
        lines=log1p(fsum(map(_lines, files))),
        edited=log1p(fsum(each.share * each.added for each in shipped if each.file.base_path)),
        removed=log1p(fsum(each.share * each.removed for each in shipped)),
        branches=log1p(fsum(each.share * each.branches for each in shipped)),
        # The same lines count for more when they are in several files.
        spread=log1p(fsum(each.share * sqrt(each.added) for each in files)),
        file_faults=log1p(fsum(_stirred(each) * recency(each.faults, now) for each in files)),
        function_faults=log1p(fsum(share * recency((x for x in by if x.is_fault), now) for share, by in worked)),
        churn=log1p(fsum(share * recency(by, now) for share, by in worked)),
        partner=max((each.share * each.partner.share for each in files if each.partner), default=0),
    )


def score_of(files: Sequence[FileHistory], now: int) -> float:
    odds = BIAS + fsum(weight * value for weight, value in zip(WEIGHTS, features_of(files, now), strict=True))
    return round(1 / (1 + exp(-odds)), 6)


def _lines(each: FileHistory) -> float:
    share = 0 if each.role is None else 1 if is_source(each.file.path) else _NOT_SOURCE
    return share * sum(len(hunk.new) for hunk in each.file.hunks)


def _stirred(each: FileHistory) -> float:
    """A file's faults count for more, the more of it is changed."""
    return each.share * log1p(each.added + each.removed / 4)
