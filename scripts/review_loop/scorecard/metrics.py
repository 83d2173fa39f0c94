"""Each figure is a ratio of two sums over reviews. Here are the sums, and how far a ratio can be trusted.

The scorecard's figures, and the verdict that follows from them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from review_loop.core.policy.config import ScoreConfig
from review_loop.scorecard.grading import CommentOutcome, GradedReview

Part = tuple[float, float]  # What one review adds above the line, and below it.
Measure = Callable[[GradedReview], Part]
_Z = 1.96


class Rate(NamedTuple):
    value: float | None  # None where there is nothing to count.
    interval: tuple[float, float] | None = None  # 95%.
    by_run: Sequence[float | None] = ()


def recall(graded: GradedReview) -> Part:
    counted = {at for at, label in enumerate(graded.case.labels) if label.counts}
    return len(counted & graded.found), len(counted)


def recall_of(severity: str) -> Measure:
    def measure(graded: GradedReview) -> Part:
        counted = {at for at, label in enumerate(graded.case.labels) if label.wanted and label.severity == severity}
        return len(counted & graded.found), len(counted)

    return measure


def precision(graded: GradedReview) -> Part:
    return graded.worth.count(CommentOutcome.USEFUL), len(graded.worth) - graded.worth.count(CommentOutcome.REPEAT)


def false_alarms(graded: GradedReview) -> Part:
    return graded.case.is_clean and bool(graded.comments), graded.case.is_clean


def overridden_again(graded: GradedReview) -> Part:
    unwanted = {at for at, label in enumerate(graded.case.labels) if not label.wanted}
    return len(unwanted & graded.found), len(unwanted)


def by_case(reviews: Iterable[GradedReview]) -> dict[str, list[GradedReview]]:
    grouped = defaultdict(list)
    for each in reviews:
        grouped[each.case.id].append(each)
    return dict(grouped)


def mean_part(parts: Sequence[Part]) -> Part:
    """A case weighs the same however many of its reviews finished."""
    return sum(each[0] for each in parts) / len(parts), sum(each[1] for each in parts) / len(parts)


def ratio(parts: Sequence[Part]) -> float | None:
    below = sum(each[1] for each in parts)
    return round(sum(each[0] for each in parts) / below, 9) if below else None  # So that 0.6 is not 0.5999.


def pooled_rate(measure: Measure, reviews: Sequence[GradedReview]) -> Rate:
    parts = [mean_part(list(map(measure, each))) for each in by_case(reviews).values()]
    if (value := ratio(parts)) is None:
        return Rate(None)
    runs = sorted({each.attempt.run for each in reviews})
    by_run = [ratio([measure(each) for each in reviews if each.attempt.run == run]) for run in runs]
    return Rate(value, _interval(value, [each for each in parts if each[1]]), by_run)


def per_case(amount: Callable[[GradedReview], float | None], reviews: Sequence[GradedReview]) -> float | None:
    """None unless it is known for every review."""
    known = [[x for x in map(amount, each) if x is not None] for each in by_case(reviews).values()]
    return round(fmean(map(fmean, known)), 9) if reviews and sum(map(len, known)) == len(reviews) else None


def _interval(value: float, parts: Sequence[Part]) -> tuple[float, float]:
    """Wilson's. Repeats add no labels, and labels of one case that stand or fall together count for fewer."""
    size, cases = sum(below for _, below in parts), len(parts)
    spread = sum((above - value * below) ** 2 for above, below in parts) * cases / max(1, cases - 1) / size**2
    size = min(size, max(cases, value * (1 - value) / spread)) if spread > 1e-12 else size
    middle, scale = value + _Z**2 / (2 * size), 1 + _Z**2 / size
    half = _Z * sqrt(value * (1 - value) / size + _Z**2 / (4 * size**2))
    return round(max(0.0, (middle - half) / scale), 4), round(min(1.0, (middle + half) / scale), 4)


_GRAVEST_FIRST = ("blocker", "critical", "high", "bug", "medium", "improvement", "low", "nit", "nitpick")


class ScoreVerdict(StrEnum):
    DROP = "drop"
    SUGGEST = "suggest"
    POST = "post"


class Metrics(NamedTuple):
    recall: Rate
    by_severity: dict[str, Rate]
    precision: Rate
    false_alarms: Rate  # Of the reviews of clean cases, those that said anything.
    overridden_again: Rate
    comments_on_clean: float | None  # This and the next five are for one review of one case.
    comments: float | None
    generic: float | None
    words: float | None
    cost: float | None
    seconds: float | None
    reviewed: float


def compute_metrics(reviews: Sequence[GradedReview]) -> Metrics:
    """A review that failed is in none of them but `reviewed`."""
    scored = [each for each in reviews if not each.failure]
    named = {label.severity for each in scored for label in each.case.labels if label.wanted}
    severities = [*(each for each in _GRAVEST_FIRST if each in named), *sorted(named - set(_GRAVEST_FIRST))]
    return Metrics(
        recall=pooled_rate(recall, scored),
        by_severity={each: pooled_rate(recall_of(each), scored) for each in severities},
        precision=pooled_rate(precision, scored),
        false_alarms=pooled_rate(false_alarms, scored),
        overridden_again=pooled_rate(overridden_again, scored),
        comments_on_clean=per_case(lambda x: len(x.comments), [each for each in scored if each.case.is_clean]),
        comments=per_case(lambda x: len(x.comments), scored),
        generic=per_case(lambda x: len(x.generic), scored),
        words=per_case(lambda x: x.words, scored),
        cost=per_case(lambda x: x.attempt.cost, scored),
        seconds=per_case(lambda x: x.attempt.seconds, scored),
        reviewed=len(scored) / len(reviews),
    )


def decide_verdict(figures: Metrics, limits: ScoreConfig) -> tuple[ScoreVerdict | None, list[str]]:
    """With its reasons. There is none if no review finished."""
    recall, precision, generic = figures.recall.value, figures.precision.value or 0, figures.generic or 0
    if not figures.reviewed:
        return None, ["no review finished"]
    if recall is None:
        return ScoreVerdict.SUGGEST, ["no case that was reviewed has a label that counts, so recall is unknown"]
    if recall < limits.drop_under:
        return ScoreVerdict.DROP, [f"recall is under {limits.drop_under:g}"]
    bars = {
        f"recall is under {limits.post_from:g}": recall < limits.post_from,
        f"precision is under {limits.precision:g}": precision < limits.precision,
        f"generic phrases are over {limits.generic:g} a case": generic > limits.generic,
        f"under {limits.reviewed:.0%} of the reviews finished": figures.reviewed < limits.reviewed,
    }
    if reasons := [text for text, is_so in bars.items() if is_so]:
        return ScoreVerdict.SUGGEST, reasons
    return ScoreVerdict.POST, [
        f"recall is at least {limits.post_from:g}, precision at least {limits.precision:g}, "
        f"and generic phrases at most {limits.generic:g} a case"
    ]
