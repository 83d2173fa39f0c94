"""Compares a scoring with a baseline: has the reviewer got worse by more than run-to-run noise?"""

import random
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from review_loop.scorecard import metrics
from review_loop.scorecard.attempts import NonNegative
from review_loop.scorecard.grading import GradedReview
from review_loop.scorecard.metrics import Counts, Measure, by_case, mean_counts, pooled_rate, ratio


class _WatchedRate(NamedTuple):
    measure: Measure
    direction: int  # 1 if higher is better, -1 if lower is.
    significance: float  # The p-value cutoff. The three cutoffs add up to a 5% chance of a false alarm.


_WATCHED_RATES = {
    "recall": _WatchedRate(metrics.recall, direction=1, significance=0.025),
    "precision": _WatchedRate(metrics.precision, direction=1, significance=0.0125),
    "false_alarms": _WatchedRate(metrics.false_alarms, direction=-1, significance=0.0125),
}
_PERMUTATIONS = 2000
_MIN_COLLAPSE_DROP = 0.5  # A drop this large (a collapse) is worse even if the set is too small for significance.
_MIN_COLLAPSE_OUTCOMES = 3  # Labels, comments or clean cases that must have got worse, over all runs.


class MetricChange(Struct, frozen=True):
    before: NonNegative
    after: NonNegative
    chance: NonNegative  # The p-value: how often an unchanged reviewer would look this much worse.
    worse: bool


class LostLabel(Struct, frozen=True):
    case: str
    label: str


class BaselineComparison(Struct, frozen=True):
    cases: int
    worse: bool
    figures: dict[str, MetricChange]
    lost: list[LostLabel]  # Found by every review in the baseline, and by none now.


def compare(before: Sequence[GradedReview], after: Sequence[GradedReview]) -> BaselineComparison:
    """Compare on the cases that both reviewed. Both must have been graded with the same labels and matcher."""
    old, new = (by_case(review for review in reviews if not review.failure) for reviews in (before, after))
    pairs = [(old[case], new[case]) for case in new if case in old]
    lost = [
        LostLabel(now[0].case.id, label.text)
        for then, now in pairs
        for index, label in enumerate(now[0].case.labels)
        if label.counts_for_recall and all(index in r.found for r in then) and not any(index in r.found for r in now)
    ]
    changes = {name: change for name in _WATCHED_RATES if (change := _metric_change(name, pairs))}
    return BaselineComparison(len(pairs), any(change.worse for change in changes.values()), changes, lost)


def _metric_change(name: str, pairs: Sequence[tuple[list[GradedReview], list[GradedReview]]]) -> MetricChange | None:
    watched = _WATCHED_RATES[name]
    measure, direction = watched.measure, watched.direction
    old, new = [review for then, _ in pairs for review in then], [review for _, now in pairs for review in now]
    before, after = pooled_rate(measure, old), pooled_rate(measure, new)
    if before.value is None or after.value is None:
        return None
    fall = (before.value - after.value) * direction
    pools = [([*map(measure, then), *map(measure, now)], len(then)) for then, now in pairs]
    p_value = _permutation_test(pools, direction, fall) if fall > 0 else 1.0
    old_runs, new_runs = ([run * direction for run in rate.by_run if run is not None] for rate in (before, after))
    run_size = max(sum(measure(r)[1] for r in side) / len(runs) for side, runs in ((old, old_runs), (new, new_runs)))
    outcomes_lost = fall * run_size * min(len(old_runs), len(new_runs))
    is_enough = outcomes_lost >= _MIN_COLLAPSE_OUTCOMES - 1e-6 or (name == "recall" and not after.value)
    has_collapsed = fall >= _MIN_COLLAPSE_DROP - 1e-9 and max(new_runs) < min(old_runs) and is_enough
    return MetricChange(before.value, after.value, p_value, worse=p_value <= watched.significance or has_collapsed)


def _permutation_test(pools: Sequence[tuple[list[Counts], int]], direction: int, fall: float) -> float:
    """Return the p-value of `fall`. Each pool is (one case's counts per review, how many are the baseline's)."""
    constant = [counts[0] for counts, _ in pools if len(set(counts)) == 1]
    fixed = sum(hits for hits, _ in constant), sum(total for _, total in constant)
    varying = [(counts, split) for counts, split in pools if len(set(counts)) > 1]
    shuffle, at_least_as_bad = random.Random(0).shuffle, 0  # Seeded, so that the result is repeatable.
    for _ in range(_PERMUTATIONS):
        for counts, _ in varying:
            shuffle(counts)
        before = ratio([fixed, *(mean_counts(counts[:split]) for counts, split in varying)])
        after = ratio([fixed, *(mean_counts(counts[split:]) for counts, split in varying)])
        if before is None or after is None or (before - after) * direction >= fall - 1e-8:
            at_least_as_bad += 1
    return round((at_least_as_bad + 1) / (_PERMUTATIONS + 1), 4)
