"""The risk score: a logistic regression. `benchmarks/risk_fit.py` finds its weights, and keeps each at 0 or more."""

from collections.abc import Sequence
from math import exp, fsum, log1p, sqrt
from typing import NamedTuple

from review_loop.core.languages.roles import Role, is_source
from review_loop.router.risk.file_history import FileHistory, recent_count

_NON_SOURCE_WEIGHT = 0.1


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
    functions = [(each.weight, function) for each in files for function in each.functions]
    return RiskFeatures(
        lines=log1p(fsum(map(_weighted_lines, files))),
        edited=log1p(fsum(each.weight * each.added for each in shipped if each.file.base_path)),
        removed=log1p(fsum(each.weight * each.removed for each in shipped)),
        branches=log1p(fsum(each.weight * each.branches for each in shipped)),
        # The same lines count for more when they are in several files.
        spread=log1p(fsum(each.weight * sqrt(each.added) for each in files)),
        file_faults=log1p(fsum(_edit_size(each) * recent_count(each.faults, now) for each in files)),
        function_faults=log1p(fsum(weight * recent_count(function.faults, now) for weight, function in functions)),
        churn=log1p(fsum(weight * recent_count(function.commits, now) for weight, function in functions)),
        partner=max((each.weight * each.partner.share for each in files if each.partner), default=0),
    )


def score_of(files: Sequence[FileHistory], now: int) -> float:
    log_odds = BIAS + fsum(weight * value for weight, value in zip(WEIGHTS, features_of(files, now), strict=True))
    return round(1 / (1 + exp(-log_odds)), 6)


def _weighted_lines(history: FileHistory) -> float:
    if history.role is None:
        return 0
    return history.file.added_count * (1 if is_source(history.file.path) else _NON_SOURCE_WEIGHT)


def _edit_size(history: FileHistory) -> float:
    """A file's past faults count for more, the more of it is changed."""
    return history.weight * log1p(history.added + history.removed / 4)
