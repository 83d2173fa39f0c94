"""Whether a reviewer has got worse by more than its own runs differ."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from review_loop.scorecard import metrics
from review_loop.scorecard.grading import GradedReview
from review_loop.scorecard.metrics import Measure, Part, by_case, mean_part, pooled_rate, ratio

# Each with the direction that is better, and its part of a 5% chance of a false alarm.
_WATCHED: dict[str, tuple[Measure, int, float]] = {
    "recall": (metrics.recall, 1, 0.025),
    "precision": (metrics.precision, 1, 0.0125),
    "false_alarms": (metrics.false_alarms, -1, 0.0125),
}
_SHUFFLES = 2000
_COLLAPSE = 0.5  # A small set may be unable to reach those chances, whatever the reviewer does.
_FEWEST = 3  # Labels, comments or clean cases that a collapse must rest on, over all runs.


class MetricChange(NamedTuple):
    figure: str
    before: float
    after: float
    chance: float  # Of so large a change for the worse, if the reviewer were the same.
    is_worse: bool


class BaselineComparison(NamedTuple):
    cases: int
    shifts: list[MetricChange]
    lost: list[tuple[str, str]]  # Labels, by case, that every earlier review found and none does now.

    @property
    def is_worse(self) -> bool:
        return any(each.is_worse for each in self.shifts)


def compare(before: Sequence[GradedReview], after: Sequence[GradedReview]) -> BaselineComparison:
    """On the cases that both reviewed. Both must have been graded by the same labels and matcher."""
    old, new = (by_case(x for x in reviews if not x.failure) for reviews in (before, after))
    pairs = [(old[case], new[case]) for case in new if case in old]
    lost = [
        (now[0].case.id, label.text)
        for then, now in pairs
        for at, label in enumerate(now[0].case.labels)
        if label.counts and all(at in x.found for x in then) and not any(at in x.found for x in now)
    ]
    return BaselineComparison(len(pairs), [shift for name in _WATCHED if (shift := _shift(name, pairs))], lost)


def _shift(name: str, pairs: Sequence[tuple[list[GradedReview], list[GradedReview]]]) -> MetricChange | None:
    measure, better, allowed = _WATCHED[name]
    then, now = (pooled_rate(measure, [x for pair in pairs for x in pair[side]]) for side in (0, 1))
    if then.value is None or now.value is None:
        return None
    fall = (then.value - now.value) * better
    pools = [([*map(measure, old), *map(measure, new)], len(old)) for old, new in pairs]
    chance = _chance(pools, better, fall) if fall > 0 else 1.0
    runs = [[x * better for x in each.by_run if x is not None] for each in (then, now)]
    size = max(sum(measure(x)[1] for pair in pairs for x in pair[side]) / len(y) for side, y in enumerate(runs))
    is_no_fluke = fall * size * min(map(len, runs)) >= _FEWEST - 1e-6 or (name == "recall" and not now.value)
    has_collapsed = fall >= _COLLAPSE - 1e-9 and max(runs[1]) < min(runs[0]) and is_no_fluke
    return MetricChange(name, then.value, now.value, chance, chance <= allowed or has_collapsed)


def _chance(pools: Sequence[tuple[list[Part], int]], better: int, fall: float) -> float:
    """A permutation test: each case's reviews are dealt again between then and now. Seeded, so that it repeats."""
    steady = [parts[0] for parts, _ in pools if len(set(parts)) == 1]
    fixed, varying = (sum(x[0] for x in steady), sum(x[1] for x in steady)), [x for x in pools if len(set(x[0])) > 1]
    shuffle, as_bad = random.Random(0).shuffle, 0
    for _ in range(_SHUFFLES):
        for parts, _ in varying:
            shuffle(parts)
        then = ratio([fixed, *(mean_part(parts[:split]) for parts, split in varying)])
        now = ratio([fixed, *(mean_part(parts[split:]) for parts, split in varying)])
        as_bad += then is None or now is None or (then - now) * better >= fall - 1e-8
    return round((as_bad + 1) / (_SHUFFLES + 1), 4)
