"""What is plotted over time, and what each figure cannot tell."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from review_loop.core.models.interface import StopReason
from review_loop.core.text import count, percent
from review_loop.dashboard.measures import GroupMeasures, ratio
from review_loop.panel.ledger.misses import MissCause
from review_loop.panel.output.receipt import format_cost

LIMITS = {
    "runs": "whether the changes were alike. A rise or fall in any figure may come from the code that was reviewed.",
    "coverage": "whether a line was understood. Read means delivered, so this is only a guardrail. A file that was "
    "not shown counts as one unread line, however long it is.",
    "findings": "whether they are right, or what was not found. Live means that it held up and no lesson answered it.",
    "rejections": "who was wrong. The validator is a model too, and may reject a real defect or pass a false one.",
    "overrides": "how good the findings are that nobody ruled on. People tend to rule on those that they dispute.",
    "misses": "how many defects got through. Only those that a person recorded are here, and recent runs have had "
    "less time to show theirs.",
    "stops": "what a seat would have found, or how often it stopped before a resumed run finished.",
    "tokens": "whether a finding was worth it. A good review of a clean change spends tokens, and finds nothing.",
    "cost": "your bill. These are list rates or the config's prices, and a run of unknown cost adds nothing.",
    "read": "whether a line was understood, or what a reviewer opened with tools. Read means delivered.",
    "held": "whether they are right, or that nothing else is wrong. Only a person's ruling confirms a finding.",
    "before": "how it did on this change. Few rulings prove little, and a miss counts only if a person recorded it.",
    "compare": "which is better. They had different roles and changes. To compare two on the same changes, use "
    "`review --replay` or `score`.",
    "families": "that a family is better. They may have sat in different roles, and one finding in two wordings may "
    "be counted as two.",
    "lessons": "whether a lesson is true, or what it prevented. A reviewer that heeds one stays quiet, and leaves no "
    "trace. Routes are not recorded.",
}


def amount(value: float) -> str:
    for size, mark in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= size * 0.9995:
            return f"{value / size:.3g}{mark}"
    return f"{value:.3g}" if value >= 10 else f"{round(value, 2):g}"


def whole(value: float) -> str:
    return f"{value:,.0f}"


def words(name: str) -> str:
    return name.replace("_", " ")


class Series(NamedTuple):
    name: str
    value: Callable[[GroupMeasures], float | None]
    colour: int


class Plot(NamedTuple):
    name: str
    title: str
    axis: str
    show: Callable[[float], str]
    is_stacked: bool
    summary: Callable[[GroupMeasures], str]
    series: Callable[
        [GroupMeasures], Sequence[Series]
    ]  # It is given everyone's total, so colours agree among reviewers.
    is_unknown: Callable[[GroupMeasures], bool] = lambda _: False
    least_top: float = 0  # Of its axis.


def _of(part: int, total: int, noun: str, nothing: str) -> str:
    return f"{percent(part / total)} of {count(total, noun)}" if total else nothing


def _coverage(each: GroupMeasures) -> str:
    if each.coverage is None:
        return "no record of reading"
    unshown = f" and {count(each.files_not_shown, 'file')} not shown" if each.files_not_shown else ""
    return f"{percent(each.coverage)} of {count(each.lines, 'line')}{unshown}"


def _tokens(each: GroupMeasures) -> str:
    if each.tokens is None:
        return "tokens unknown"
    said = f"{amount(each.tokens)} tokens, and no live finding"
    return (said if each.tokens_per_live is None else amount(each.tokens_per_live)) + _known(
        each.runs_with_tokens, each
    )


def _known(runs: int, each: GroupMeasures) -> str:
    return f", unknown for {each.runs - runs:,} of {count(each.runs, 'run')}" * (runs < each.runs)


def _stops(everyone: GroupMeasures) -> list[Series]:
    early = sorted(everyone.stops.keys() - {StopReason.DONE}, key=lambda stop: (-everyone.stops[stop], stop))
    named = early if len(early) < 7 else early[:5]
    series = [_among(words(stop), [stop], colour) for colour, stop in enumerate(named, 1)]
    return series + [_among("other", early[5:], 0)] * (named != early)


def _among(name: str, stops: Sequence[str], colour: int) -> Series:
    return Series(name, lambda each: sum(each.stops.get(stop, 0) for stop in stops), colour)


def _cause(cause: str, colour: int) -> Series:
    return Series(words(cause), lambda each: each.misses[cause], colour)


def _per_run(each: GroupMeasures, number: int) -> float | None:
    return ratio(number, each.runs)


PLOTS = (
    Plot(
        "runs", "Runs", "runs", whole, True,
        lambda x: f"{x.runs:,}, with {x.incomplete:,} incomplete",
        lambda _: [
            Series("complete", lambda x: x.panel_runs - x.incomplete, 1),
            Series("incomplete", lambda x: x.incomplete, 2),
            Series("not the panel's", lambda x: x.runs - x.panel_runs, 0),
        ],
    ),
    Plot(
        "coverage", "Coverage", "share of changed lines", percent, False,
        _coverage,
        lambda _: [Series("read", lambda x: x.coverage, 1)],
        lambda x: not x.panel_runs,
        least_top=1,
    ),
    Plot(
        "findings", "Raw and live findings", "findings per run", amount, False,
        lambda x: f"{x.live:,} live of {x.raw:,} raw",
        lambda _: [Series("live", lambda x: _per_run(x, x.live), 1), Series("raw", lambda x: _per_run(x, x.raw), 2)],
    ),
    Plot(
        "rejections", "Rejections", "share of checked findings", percent, False,
        lambda x: _of(x.rejected, x.checked, "checked finding", "none was checked"),
        lambda _: [Series("rejected by the validator", lambda x: x.rejection_rate, 2)],
    ),
    Plot(
        "overrides", "Overrides", "findings with a ruling", whole, True,
        lambda x: _of(x.overridden, x.ruled, "ruling", "no rulings"),
        lambda _: [Series("overridden", lambda x: x.overridden, 2), Series("accepted", lambda x: x.accepted, 1)],
    ),
    Plot(
        "misses", "Misses by cause", "misses, by the time of their run", whole, True,
        lambda x: f"{x.missed:,} recorded" if x.missed else "none recorded",
        lambda _: [_cause(cause, colour) for colour, cause in enumerate(MissCause, 1)],
    ),
    Plot(
        "stops", "Stop reasons", "seats that stopped early", whole, True,
        lambda x: f"{x.stopped_early:,} of {count(sum(x.stops.values()), 'seat')} stopped early" if x.stops
        else "no record of stops",
        _stops,
    ),
    Plot(
        "tokens", "Tokens for each live finding", "tokens, in and out", amount, False,
        _tokens,
        lambda _: [Series("tokens", lambda x: x.tokens_per_live, 1)],
        lambda x: x.runs_with_tokens < x.runs,
    ),
    Plot(
        "cost", "Cost", "US dollars", format_cost, True,
        lambda x: format_cost(x.cost) + _known(x.runs_with_cost, x) * (x.cost is not None),
        lambda _: [Series("known cost", lambda x: x.cost, 1)],
        lambda x: x.runs_with_cost < x.runs,
    ),
)  # fmt: skip
