"""The scorecard's rates (each a ratio of two sums), their confidence intervals, and the resulting verdict."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import partial
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from review_loop.core.policy.config import ScoreConfig
from review_loop.scorecard.attempts import NonNegative
from review_loop.scorecard.golden.cases import Label
from review_loop.scorecard.grading import CommentOutcome, GradedReview

Counts = tuple[float, float]  # A numerator and a denominator.
Measure = Callable[[GradedReview], Counts]  # What one review adds to a rate's two sums.
_Z_95 = 1.96
_SEVERITY_ORDER = ("blocker", "critical", "high", "bug", "medium", "improvement", "low", "nit", "nitpick")


class ScoreVerdict(StrEnum):
    DROP = "drop"
    SUGGEST = "suggest"
    POST = "post"


class Rate(NamedTuple):
    value: float | None  # None where there is nothing to count.
    interval: tuple[float, float] | None = None  # 95%.
    by_run: Sequence[float | None] = ()


class PerCaseMeans(Struct, frozen=True):
    comments: NonNegative | None
    comments_on_clean: NonNegative | None
    generic: NonNegative | None
    words: NonNegative | None
    cost: NonNegative | None
    seconds: NonNegative | None


def compute_rates(scored: Sequence[GradedReview]) -> dict[str, Rate]:
    overridden: Measure = partial(_labels_found, lambda label: not label.wanted)
    measures = {"recall": recall, "precision": precision, "false_alarms": false_alarms, "overridden_again": overridden}
    return {name: pooled_rate(measure, scored) for name, measure in measures.items()}


def recall_by_severity(scored: Sequence[GradedReview]) -> dict[str, Rate]:
    def rate(severity: str) -> Rate:
        return pooled_rate(partial(_labels_found, lambda label: label.wanted and label.severity == severity), scored)

    used = {label.severity for review in scored for label in review.case.labels if label.wanted}
    return {name: rate(name) for name in (*_SEVERITY_ORDER, *sorted(used - set(_SEVERITY_ORDER))) if name in used}


def per_case_means(scored: Sequence[GradedReview]) -> PerCaseMeans:
    on_clean = [review for review in scored if review.case.is_clean]
    return PerCaseMeans(
        comments=_mean_per_case(lambda review: len(review.comments), scored),
        comments_on_clean=_mean_per_case(lambda review: len(review.comments), on_clean),
        generic=_mean_per_case(lambda review: len(review.generic_phrases), scored),
        words=_mean_per_case(lambda review: sum(len(comment.text.split()) for comment in review.comments), scored),
        cost=_mean_per_case(lambda review: review.attempt.cost, scored),
        seconds=_mean_per_case(lambda review: review.attempt.seconds, scored),
    )


def decide_verdict(
    rates: dict[str, Rate], means: PerCaseMeans, finished: float, limits: ScoreConfig
) -> tuple[ScoreVerdict | None, list[str]]:
    """Return the verdict and its reasons. `finished` is the share of the reviews that did not fail."""
    if not finished:
        return None, ["no review finished"]
    if (found := rates["recall"].value) is None:
        return ScoreVerdict.SUGGEST, ["no case that was reviewed has a label that counts, so recall is unknown"]
    if found < limits.drop_under:
        return ScoreVerdict.DROP, [f"recall is under {limits.drop_under:g}"]
    shortfalls = {
        f"recall is under {limits.post_from:g}": found < limits.post_from,
        f"precision is under {limits.precision:g}": (rates["precision"].value or 0) < limits.precision,
        f"generic phrases are over {limits.generic:g} a case": (means.generic or 0) > limits.generic,
        f"under {limits.reviewed:.0%} of the reviews finished": finished < limits.reviewed,
    }
    if reasons := [reason for reason, applies in shortfalls.items() if applies]:
        return ScoreVerdict.SUGGEST, reasons
    reason = f"recall is at least {limits.post_from:g}, precision at least {limits.precision:g}, "
    return ScoreVerdict.POST, [f"{reason}and generic phrases at most {limits.generic:g} a case"]


def precision(review: GradedReview) -> Counts:
    outcomes = review.outcomes
    return outcomes.count(CommentOutcome.USEFUL), len(outcomes) - outcomes.count(CommentOutcome.REPEAT)


def false_alarms(review: GradedReview) -> Counts:
    return (min(len(review.comments), 1), 1) if review.case.is_clean else (0, 0)


def _labels_found(is_counted: Callable[[Label], bool], review: GradedReview) -> Counts:
    counted = {index for index, label in enumerate(review.case.labels) if is_counted(label)}
    return len(counted & review.found), len(counted)


recall: Measure = partial(_labels_found, lambda label: label.counts_for_recall)


def by_case(reviews: Iterable[GradedReview]) -> dict[str, list[GradedReview]]:
    grouped: dict[str, list[GradedReview]] = {}
    for review in reviews:
        grouped.setdefault(review.case.id, []).append(review)
    return grouped


def mean_counts(counts: Sequence[Counts]) -> Counts:
    return sum(hits for hits, _ in counts) / len(counts), sum(total for _, total in counts) / len(counts)


def ratio(counts: Sequence[Counts]) -> float | None:
    total = sum(total for _, total in counts)
    return round(sum(hits for hits, _ in counts) / total, 9) if total else None  # Rounded, so 0.6 is not 0.5999...


def pooled_rate(measure: Measure, reviews: Sequence[GradedReview]) -> Rate:
    """Average each case over its runs first, so that it weighs the same however many of its reviews finished."""
    per_case = [mean_counts(list(map(measure, runs))) for runs in by_case(reviews).values()]
    if (value := ratio(per_case)) is None:
        return Rate(None)
    runs = sorted({review.attempt.run for review in reviews})
    by_run = [ratio([measure(review) for review in reviews if review.attempt.run == run]) for run in runs]
    return Rate(value, _wilson_interval(value, [(hits, total) for hits, total in per_case if total]), by_run)


def _mean_per_case(amount: Callable[[GradedReview], float | None], reviews: Sequence[GradedReview]) -> float | None:
    """Return None unless the amount is known for every review."""
    known = [[value for value in map(amount, runs) if value is not None] for runs in by_case(reviews).values()]
    return round(fmean(map(fmean, known)), 9) if reviews and sum(map(len, known)) == len(reviews) else None


def _wilson_interval(value: float, per_case: Sequence[Counts]) -> tuple[float, float]:
    """Return the 95% interval, using one run's sample size, reduced when results within a case are correlated."""
    size, cases = sum(total for _, total in per_case), len(per_case)
    variance = sum((hits - value * total) ** 2 for hits, total in per_case) * cases / max(1, cases - 1) / size**2
    if variance > 1e-12:
        size = min(size, max(cases, value * (1 - value) / variance))
    middle, scale = value + _Z_95**2 / (2 * size), 1 + _Z_95**2 / size
    half_width = _Z_95 * sqrt(value * (1 - value) / size + _Z_95**2 / (4 * size**2))
    return round(max(0.0, (middle - half_width) / scale), 4), round(min(1.0, (middle + half_width) / scale), 4)
