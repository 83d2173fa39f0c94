"""What is plotted over time, and what each figure cannot tell."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from review_loop.core.models.interface import StopReason
from review_loop.core.text import count, percent
from review_loop.dashboard.measures import GroupMeasures, ratio
from review_loop.panel.ledger.misses import MissCause
from review_loop.panel.output.report import format_cost

CANNOT_TELL = {
    "runs": "whether the changes were alike. A rise or fall in any figure may come from the code that was reviewed.",
    "coverage": "whether a line was understood. Read means delivered, so this is only a guardrail. A file that was "
    "not shown counts as one unread line, however long it is.",
    "findings": "whether they are right, or what was not found. Live means that it held up and no lesson answered it.",
    "rejections": "who was wrong. The validator is a model too, and may reject a real defect or pass a false one.",
    "overrides": "how good the findings are that nobody ruled on. People tend to rule on those that they dispute.",
    "misses": "how many defects got through. Only those that a person recorded are here, and recent runs have had "
    "less time to show theirs.",
    "stops": "what a panel member would have found, or how often it stopped before a resumed run finished.",
    "tokens": "whether a finding was worth it. A good review of a clean change spends tokens, and finds nothing.",
    "cost": "your bill. These are list rates or the config's prices, and a run of unknown cost adds nothing.",
    "read": "whether a line was understood, or what a reviewer opened with tools. Read means delivered.",
    "held": "whether they are right, or that nothing else is wrong. Only a person's ruling confirms a finding.",
    "before": "how it did on this change. Few rulings prove little, and a miss counts only if a person recorded it.",
    "compare": "which is better. They had different roles and changes. To compare two on the same changes, use "
    "`review --replay` or `score`.",
    "families": "that a family is better. They may have had different roles, and one finding in two wordings may "
    "be counted as two.",
    "lessons": "whether a lesson is true, or what it prevented. A reviewer that heeds one stays quiet, and leaves no "
    "trace. Routes are not recorded.",
}


def format_amount(value: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= size * 0.9995:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}" if value >= 10 else f"{round(value, 2):g}"


def format_whole(value: float) -> str:
    return f"{value:,.0f}"


def as_words(name: str) -> str:
    return name.replace("_", " ")


class Series(NamedTuple):
    name: str
    value: Callable[[GroupMeasures], float | None]
    colour: int


class Plot(NamedTuple):
    name: str
    title: str
    axis: str
    format: Callable[[float], str]
    summary: Callable[[GroupMeasures], str]
    series: Callable[[GroupMeasures], Sequence[Series]]  # Takes everyone's total, so all groups share colours.
    is_stacked: bool = False
    is_unknown: Callable[[GroupMeasures], bool] = lambda _: False
    min_axis_top: float = 0


def _share(part: int, total: int, noun: str, if_none: str) -> str:
    return f"{percent(part / total)} of {count(total, noun)}" if total else if_none


def _coverage_summary(measures: GroupMeasures) -> str:
    if measures.coverage is None:
        return "no record of reading"
    omitted = f" and {count(measures.files_not_shown, 'file')} not shown" if measures.files_not_shown else ""
    return f"{percent(measures.coverage)} of {count(measures.lines, 'line')}{omitted}"


def _stops_summary(measures: GroupMeasures) -> str:
    members = count(sum(measures.stops.values()), "member")
    return f"{measures.stopped_early:,} of {members} stopped early" if measures.stops else "no record of stops"


def _tokens_summary(measures: GroupMeasures) -> str:
    if measures.tokens is None:
        return "tokens unknown"
    unknown = _unknown_runs(measures.runs_with_tokens, measures.runs)
    if measures.tokens_per_live is None:
        return f"{format_amount(measures.tokens)} tokens, and no live finding{unknown}"
    return format_amount(measures.tokens_per_live) + unknown


def cost_summary(measures: GroupMeasures) -> str:
    unknown = "" if measures.cost is None else _unknown_runs(measures.runs_with_cost, measures.runs)
    return format_cost(measures.cost) + unknown


def _unknown_runs(known: int, runs: int) -> str:
    return f", unknown for {runs - known:,} of {count(runs, 'run')}" if known < runs else ""


def _stop_series(everyone: GroupMeasures) -> list[Series]:
    def series(name: str, stops: Sequence[str], colour: int) -> Series:
        return Series(name, lambda measures: sum(measures.stops.get(stop, 0) for stop in stops), colour)

    early = sorted(everyone.stops.keys() - {StopReason.DONE}, key=lambda stop: (-everyone.stops[stop], stop))
    named = [series(as_words(stop), [stop], colour) for colour, stop in enumerate(early, 1)]
    return named if len(early) < 7 else [*named[:5], series("other", early[5:], 0)]


def _miss_series(cause: MissCause, colour: int) -> Series:
    return Series(as_words(cause), lambda measures: measures.misses[cause], colour)


PLOTS = (
    Plot(
        name="runs", title="Runs", axis="runs", format=format_whole, is_stacked=True,
        summary=lambda m: f"{m.runs:,}, with {m.incomplete:,} incomplete",
        series=lambda _: [
            Series("complete", lambda m: m.panel_runs - m.incomplete, 1),
            Series("incomplete", lambda m: m.incomplete, 2),
            Series("not the panel's", lambda m: m.runs - m.panel_runs, 0),
        ],
    ),
    Plot(
        name="coverage", title="Coverage", axis="share of changed lines", format=percent, min_axis_top=1,
        summary=_coverage_summary, is_unknown=lambda m: not m.panel_runs,
        series=lambda _: [Series("read", lambda m: m.coverage, 1)],
    ),
    Plot(
        name="findings", title="Raw and live findings", axis="findings per run", format=format_amount,
        summary=lambda m: f"{m.live:,} live of {m.raw:,} raw",
        series=lambda _: [
            Series("live", lambda m: ratio(m.live, m.runs), 1), Series("raw", lambda m: ratio(m.raw, m.runs), 2)
        ],
    ),
    Plot(
        name="rejections", title="Rejections", axis="share of checked findings", format=percent,
        summary=lambda m: _share(m.rejected, m.checked, "checked finding", "none was checked"),
        series=lambda _: [Series("rejected by the validator", lambda m: m.rejection_rate, 2)],
    ),
    Plot(
        name="overrides", title="Overrides", axis="findings with a ruling", format=format_whole, is_stacked=True,
        summary=lambda m: _share(m.overridden, m.ruled, "ruling", "no rulings"),
        series=lambda _: [Series("overridden", lambda m: m.overridden, 2), Series("accepted", lambda m: m.accepted, 1)],
    ),
    Plot(
        name="misses", title="Misses by cause", axis="misses, by the time of their run", format=format_whole,
        is_stacked=True, summary=lambda m: f"{m.missed:,} recorded" if m.missed else "none recorded",
        series=lambda _: [_miss_series(cause, colour) for colour, cause in enumerate(MissCause, 1)],
    ),
    Plot(
        name="stops", title="Stop reasons", axis="members that stopped early", format=format_whole, is_stacked=True,
        summary=_stops_summary, series=_stop_series,
    ),
    Plot(
        name="tokens", title="Tokens for each live finding", axis="tokens, in and out", format=format_amount,
        summary=_tokens_summary, is_unknown=lambda m: m.runs_with_tokens < m.runs,
        series=lambda _: [Series("tokens", lambda m: m.tokens_per_live, 1)],
    ),
    Plot(
        name="cost", title="Cost", axis="US dollars", format=format_cost, is_stacked=True,
        summary=cost_summary, is_unknown=lambda m: m.runs_with_cost < m.runs,
        series=lambda _: [Series("known cost", lambda m: m.cost, 1)],
    ),
)  # fmt: skip
