"""How well each ranking puts faulty changes first, and what each threshold on the score would raise."""

import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from math import ceil, floor
from operator import attrgetter
from typing import Annotated, Literal, NamedTuple

from msgspec import Struct

from review_loop.core.levels import Level
from review_loop.core.output.document import doc
from review_loop.router.backtest.replay import FaultCount, ReplayedChange, count_faults
from review_loop.router.risk.result import RiskScore

RankingName = Literal["floor", "size", "score"]
SortKey = Callable[[ReplayedChange], float]

SORT_KEYS: Mapping[RankingName, SortKey] = {
    "floor": attrgetter("floor"),
    "size": attrgetter("added"),
    "score": attrgetter("score"),
}
EFFORT = 0.2  # The share of changes, or of lines, at which the faults caught are counted.
FEWEST_FAULTY = 10  # With fewer, resampling gives intervals that are much too narrow.
_RESAMPLES = 400
_TOP_SHARES = 0.05, 0.1, 0.2, 0.3, 0.5


class TiedChanges(NamedTuple):
    """Changes that a ranking cannot tell apart."""

    changes: int
    lines: int
    faulty: int


class Curve(NamedTuple):
    """Faults caught against effort, as shares. Tied changes make one straight line, so their order has no say."""

    effort: Sequence[float]
    caught: Sequence[float]

    def at(self, effort: float) -> float:
        after = max(1, bisect_left(self.effort, effort))
        (left, right), (low, high) = self.effort[after - 1 : after + 1], self.caught[after - 1 : after + 1]
        return low + (high - low) * (effort - left) / (right - left)


class Measurement(Struct, frozen=True):
    value: float | None
    interval: Annotated[tuple[float, float] | None, doc("95%. Null where there are too few changes.")] = None


class RankingFigures(Struct, frozen=True):
    auc: Measurement
    auc_in_code: Measurement  # Among the changes that can be blamed, so telling docs from code earns nothing.
    caught_by_changes: Measurement
    caught_by_lines: Measurement


class Ranking(NamedTuple):
    name: RankingName
    figures: RankingFigures
    by_changes: Curve
    by_lines: Curve
    behind_score: RankingFigures | None  # The score's figures less its own.


class Threshold(Struct, frozen=True):
    score: RiskScore
    reached: FaultCount
    to_medium: Annotated[FaultCount, doc("Those that `medium_from` would raise above their level without history.")]
    to_high: Annotated[FaultCount, doc("The same, as `high_from`.")]


def ranked_ties(changes: Iterable[ReplayedChange], key: SortKey) -> list[TiedChanges]:
    """Group the changes by their key, the highest first."""
    groups = defaultdict(list)
    for change in changes:
        groups[key(change)].append(change)
    return [
        TiedChanges(len(group), sum(each.lines for each in group), sum(each.is_faulty for each in group))
        for group in map(groups.__getitem__, sorted(groups, reverse=True))
    ]


def curves_of(ties: Sequence[TiedChanges]) -> tuple[Curve, Curve]:
    """Return the curves by changes and by lines. At least one change must be faulty."""
    changes, lines = _running_shares([tie.changes for tie in ties]), _running_shares([tie.lines for tie in ties])
    caught = _running_shares([tie.faulty for tie in ties])
    return Curve(changes, caught), Curve(lines, caught)


def _running_shares(amounts: Sequence[int]) -> list[float]:
    total = sum(amounts)
    return [so_far / total for so_far in accumulate(amounts, initial=0)]


def auc_of(ties: Iterable[TiedChanges]) -> float | None:
    """Return the chance that a faulty change outranks a sound one. A tie counts half."""
    wins, faulty_above, sound_above = 0.0, 0, 0
    for tie in ties:
        wins += (tie.changes - tie.faulty) * (faulty_above + tie.faulty / 2)
        faulty_above += tie.faulty
        sound_above += tie.changes - tie.faulty
    return wins / (faulty_above * sound_above) if faulty_above and sound_above else None


def compare_rankings(changes: Sequence[ReplayedChange]) -> list[Ranking]:
    """Return none unless some changes are faulty and some are not."""
    faulty, sound = [each for each in changes if each.is_faulty], [each for each in changes if not each.is_faulty]
    if not faulty or not sound:
        return []
    # Every ranking gets the same resamples, so the interval of a lead is that of the difference itself.
    draw, samples = random.Random(1).choices, [changes]
    if min(len(faulty), len(sound)) >= FEWEST_FAULTY:
        samples += (draw(faulty, k=len(faulty)) + draw(sound, k=len(sound)) for _ in range(_RESAMPLES))
    values = {name: _figures_by_sample(samples, key) for name, key in SORT_KEYS.items()}
    rankings = []
    for name, own in values.items():
        figures = RankingFigures(**{figure: _measurement(own[figure]) for figure in own})
        lead = RankingFigures(**{figure: _difference(values["score"][figure], own[figure]) for figure in own})
        by_changes, by_lines = curves_of(ranked_ties(changes, SORT_KEYS[name]))
        rankings.append(Ranking(name, figures, by_changes, by_lines, behind_score=None if name == "score" else lead))
    return rankings


def _figures_by_sample(samples: Iterable[Sequence[ReplayedChange]], key: SortKey) -> dict[str, list[float | None]]:
    values = defaultdict(list)
    for changes in samples:
        ties = ranked_ties(changes, key)
        by_changes, by_lines = curves_of(ties)
        values["auc"].append(auc_of(ties))
        values["auc_in_code"].append(auc_of(ranked_ties((each for each in changes if each.can_be_blamed), key)))
        values["caught_by_changes"].append(by_changes.at(EFFORT))
        values["caught_by_lines"].append(by_lines.at(EFFORT))
    return values


def _difference(first: Sequence[float | None], second: Sequence[float | None]) -> Measurement:
    return _measurement([None if a is None or b is None else a - b for a, b in zip(first, second, strict=True)])


def _measurement(values: Sequence[float | None]) -> Measurement:
    """The first value is that of the changes as they were, and the rest are those of the resamples."""
    resampled = sorted(round(value, 4) for value in values[1:] if value is not None)
    tail = _RESAMPLES // 40
    interval = (resampled[tail], resampled[-1 - tail]) if len(resampled) == _RESAMPLES else None
    return Measurement(None if values[0] is None else round(values[0], 4), interval)


def candidate_thresholds(changes: Sequence[ReplayedChange], in_use: Iterable[float]) -> list[Threshold]:
    """Try round scores that about a twentieth to a half of the changes reach, and those in use. The highest first."""
    scores = sorted((change.score for change in changes), reverse=True)
    if not scores:
        return []
    rounded = {_round_down(scores[ceil(share * len(scores)) - 1]) for share in _TOP_SHARES}
    thresholds = []
    for score in sorted({*(rounded - {0}), *in_use}, reverse=True):
        reached = [change for change in changes if change.score >= score]
        to_medium = count_faults(change for change in reached if change.level_without_history < Level.MEDIUM)
        to_high = count_faults(change for change in reached if change.level_without_history < Level.HIGH)
        thresholds.append(Threshold(score, count_faults(reached), to_medium, to_high))
    return thresholds


def _round_down(score: float) -> float:
    scale = 100 if score >= 0.1 else 1000
    return floor(score * scale) / scale
