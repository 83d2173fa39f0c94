"""Faults caught against review effort, when changes are read from the top of a ranking.

The three rankings, and how far their figures can be trusted.

How many changes each level gets, and what letting history raise the level would add.
"""

import random
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from math import ceil, floor
from operator import attrgetter
from typing import NamedTuple

from review_loop.core.levels import Level
from review_loop.router.backtest.labels import FaultCount, ReplayedChange

Key = Callable[[ReplayedChange], float]


class TiedChanges(NamedTuple):
    """Changes that a ranking cannot tell apart."""

    changes: int
    lines: int
    faulty: int


class Curve(NamedTuple):
    """Shares, from 0 to 1. A step is a straight line, so the order of tied changes has no say."""

    effort: Sequence[float]
    caught: Sequence[float]

    def at(self, effort: float) -> float:
        after = max(1, bisect_left(self.effort, effort))
        (left, right), (low, high) = self.effort[after - 1 : after + 1], self.caught[after - 1 : after + 1]
        return low + (high - low) * (effort - left) / (right - left)


def steps_of(changes: Iterable[ReplayedChange], key: Key) -> list[TiedChanges]:
    """The highest first."""
    sums: dict[float, list[int]] = {}
    for change in changes:
        tied = sums.setdefault(key(change), [0, 0, 0])
        tied[0] += 1
        tied[1] += change.lines
        tied[2] += change.is_faulty
    return [TiedChanges(*sums[value]) for value in sorted(sums, reverse=True)]


def curves_of(steps: Sequence[TiedChanges]) -> tuple[Curve, Curve]:
    """By changes, and by lines. At least one change must be faulty."""
    changes, lines, caught = map(_shares, zip(*steps, strict=True))
    return Curve(changes, caught), Curve(lines, caught)


def auc_of(steps: Iterable[TiedChanges]) -> float | None:
    """The chance that a faulty change outranks a sound one. A tie counts half."""
    wins, faulty_above, sound_above = 0.0, 0, 0
    for changes, _, faulty in steps:
        wins += (changes - faulty) * (faulty_above + faulty / 2)
        faulty_above += faulty
        sound_above += changes - faulty
    return wins / (faulty_above * sound_above) if faulty_above and sound_above else None


def _shares(amounts: Sequence[int]) -> list[float]:
    total = sum(amounts)
    return [each / total for each in accumulate(amounts, initial=0)]


KEYS: Mapping[str, Key] = {"floor": attrgetter("floor"), "size": attrgetter("added"), "score": attrgetter("score")}
EFFORT = 0.2
FEWEST_FAULTY = 10  # With fewer, resampling gives intervals that are much too narrow.
_DRAWS = 400


class Measurement(NamedTuple):
    value: float | None
    interval: tuple[float, float] | None = None  # 95%.


class RankingFigures(NamedTuple):
    auc: Measurement
    auc_in_code: Measurement  # Among the changes that can be blamed. Telling docs from code earns nothing here.
    caught_by_changes: Measurement
    caught_by_lines: Measurement


class Ranking(NamedTuple):
    name: str
    figures: RankingFigures
    by_changes: Curve
    by_lines: Curve
    behind_score: RankingFigures | None  # The score's figures less its own.


def rank(changes: Sequence[ReplayedChange]) -> list[Ranking]:
    """Empty, unless some changes are faulty and some are not."""
    faulty, sound = [x for x in changes if x.is_faulty], [x for x in changes if not x.is_faulty]
    if not faulty or not sound:
        return []
    # Every ranking gets the same draws, so the interval of a lead is of the difference itself.
    draw, samples = random.Random(1).choices, [changes]
    for _ in range(_DRAWS if min(len(faulty), len(sound)) >= FEWEST_FAULTY else 0):
        samples.append(draw(faulty, k=len(faulty)) + draw(sound, k=len(sound)))
    values = {name: list(zip(*(_measure(each, key) for each in samples), strict=True)) for name, key in KEYS.items()}
    return [
        Ranking(
            name,
            RankingFigures(*map(_estimate, values[name])),
            *curves_of(steps_of(changes, key)),
            None if name == "score" else RankingFigures(*map(_lead, values["score"], values[name])),
        )
        for name, key in KEYS.items()
    ]


def _measure(changes: Sequence[ReplayedChange], key: Key) -> tuple[float | None, ...]:
    steps, in_code = steps_of(changes, key), steps_of((each for each in changes if each.can_be_blamed), key)
    return auc_of(steps), auc_of(in_code), *(curve.at(EFFORT) for curve in curves_of(steps))


def _lead(ours: Sequence[float | None], theirs: Sequence[float | None]) -> Measurement:
    return _estimate([None if a is None or b is None else a - b for a, b in zip(ours, theirs, strict=True)])


def _estimate(values: Sequence[float | None]) -> Measurement:
    """The first value is of the changes as they were, and the rest are of draws from them."""
    drawn = sorted(round(each, 4) for each in values[1:] if each is not None)
    tail = _DRAWS // 40
    interval = (drawn[tail], drawn[-1 - tail]) if len(drawn) == _DRAWS else None
    return Measurement(None if values[0] is None else round(values[0], 4), interval)


_TOP_SHARES = 0.05, 0.1, 0.2, 0.3, 0.5


class Threshold(NamedTuple):
    score: float
    reached: FaultCount
    to_medium: FaultCount  # Those that it would raise as `medium_from`, from their level without history.
    to_high: FaultCount


def tally(changes: Iterable[ReplayedChange]) -> FaultCount:
    labels = [each.is_faulty for each in changes]
    return FaultCount(len(labels), sum(labels))


def by_level(changes: Sequence[ReplayedChange]) -> dict[Level, FaultCount]:
    return {level: tally(each for each in changes if each.level is level) for level in Level}


def thresholds(changes: Sequence[ReplayedChange], in_use: Iterable[float]) -> list[Threshold]:
    """Round scores that about a twentieth to a half of the changes reach, and the config's own. The highest first."""
    scores = sorted((each.score for each in changes), reverse=True)
    if not scores:
        return []
    rounded = {_round_down(scores[ceil(share * len(scores)) - 1]) for share in _TOP_SHARES}
    return [_threshold(changes, score) for score in sorted({*(rounded - {0}), *in_use}, reverse=True)]


def _round_down(score: float) -> float:
    scale = 100 if score >= 0.1 else 1000
    return floor(score * scale) / scale


def _threshold(changes: Sequence[ReplayedChange], score: float) -> Threshold:
    reached = [each for each in changes if each.score >= score]
    raised = (tally(x for x in reached if x.level_without_history < level) for level in (Level.MEDIUM, Level.HIGH))
    return Threshold(score, tally(reached), *raised)
