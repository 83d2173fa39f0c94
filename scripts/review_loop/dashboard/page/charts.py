"""The charts over time, and the table that compares reviewers. Each series is one SVG path, to keep the page small."""

from collections.abc import Callable, Iterator, Sequence
from math import floor, log10
from typing import NamedTuple

from review_loop.core.text import list_first, percent
from review_loop.dashboard.figures import GroupFigures
from review_loop.dashboard.measures import GroupMeasures, ratio
from review_loop.dashboard.periods import Timeline
from review_loop.dashboard.plots import Plot, Series, format_amount, format_whole
from review_loop.panel.output.report import format_cost

LEFT, RIGHT, TOP, BOTTOM = 46, 354, 30, 140  # The plot area's edges, in an SVG viewBox of 360 by 176.
Values = Sequence[float | None]


class ChartLabel(NamedTuple):
    at: float
    text: str
    anchor: str = "middle"


class SeriesPath(NamedTuple):
    name: str
    colour: int
    path: str
    dots: str = ""


class Chart:
    """One plot of one group's figures, laid out for `parts.html`. `series` is empty if there is nothing to draw."""

    def __init__(self, plot: Plot, figures: GroupFigures, timeline: Timeline, everyone: GroupMeasures) -> None:
        series, size = plot.series(everyone), len(timeline.periods)
        rows = {each: _values_by_period(figures, each.value, size) for each in series}
        columns = [[value or 0 for value in column] for column in zip(*rows.values(), strict=True)]
        tallest = max(map(sum if plot.is_stacked else max, columns), default=0)
        has_point = not plot.is_stacked and any(value is not None for row in rows.values() for value in row)
        self.plot, self.summary = plot, plot.summary(figures.total)
        self.step = step = round((RIGHT - LEFT) / size, 2)  # The width of a period.
        xs = [round(LEFT + step * (period + 0.5), 1) for period in range(size)]
        ticks = _ticks(plot, max(tallest, plot.min_axis_top))
        scale = (BOTTOM - TOP) / ticks[-1]
        paths = _bars(rows, xs, min(step * 0.76, 26), scale) if plot.is_stacked else _lines(rows, xs, scale)
        self.series = list(paths) if tallest > 0 or has_point else []
        self.y_labels = [ChartLabel(round(BOTTOM - tick * scale, 1), _tick_text(plot, tick)) for tick in ticks]
        self.x_labels = _x_labels(timeline, xs)
        tooltips = {period: _tooltip(plot, series, figures, timeline, period) for period in figures.periods}
        self.tooltips = [ChartLabel(round(xs[period] - step / 2, 1), text) for period, text in tooltips.items()]
        self.unknown_xs = [xs[period] for period, measures in figures.periods.items() if plot.is_unknown(measures)]
        self.new_prompts_path = "".join(f"M{xs[i] - step / 2:.1f} {TOP}V{BOTTOM}" for i in figures.new_prompts)


def _values_by_period(figures: GroupFigures, value: Callable[[GroupMeasures], float | None], periods: int) -> Values:
    return [value(figures.periods[period]) if period in figures.periods else None for period in range(periods)]


def _ticks(plot: Plot, tallest: float) -> list[float]:
    tallest = tallest or 1
    power = 10.0 ** floor(log10(tallest / 4))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor * 4 >= tallest * 0.999999)
    if plot.format is format_whole:
        step = 3 if step == 2.5 else max(step, 1)
    return [step * i for i in range(5) if step * (i - 1) < tallest * 0.999999]


def _tick_text(plot: Plot, tick: float) -> str:
    if plot.format is percent:
        return f"{tick * 100:.3g}%"
    text = format_amount(tick) if tick >= 1 else f"{tick:.3g}"
    return f"${text}" if plot.format is format_cost else text


def _x_labels(timeline: Timeline, xs: Sequence[float]) -> list[ChartLabel]:
    labels = [ChartLabel(x, period.label) for x, period in zip(xs, timeline.periods, strict=True)]
    if len(labels) == 1 or (timeline.unit == "run" and len(labels) <= 5):
        return labels
    ends = [ChartLabel(LEFT, labels[0].text, "start"), ChartLabel(RIGHT, labels[-1].text, "end")]
    return [*ends, labels[(len(labels) - 1) // 2]] if len(labels) > 6 else ends


def _tooltip(plot: Plot, series: Sequence[Series], figures: GroupFigures, timeline: Timeline, period: int) -> str:
    measures = figures.periods[period]
    values = {each.name: each.value(measures) for each in series} if len(series) > 1 else {}
    parts = ", ".join(f"{name} {plot.format(value)}" for name, value in values.items() if value)
    prompts = f"New prompt: {list_first(figures.new_prompts[period])}" if period in figures.new_prompts else ""
    return "\n".join(filter(None, [f"{timeline.periods[period].label}: {plot.summary(measures)}", parts, prompts]))


def _bars(rows: dict[Series, Values], xs: Sequence[float], width: float, scale: float) -> Iterator[SeriesPath]:
    bases = [float(BOTTOM)] * len(xs)
    for series, row in rows.items():
        path = ""
        for i, value in enumerate(row):
            if value:
                path += f"M{xs[i] - width / 2:.1f} {bases[i]:.1f}v{-value * scale:.1f}h{width:.1f}V{bases[i]:.1f}z"
                bases[i] -= value * scale
        if path:
            yield SeriesPath(series.name, series.colour, path)


def _lines(rows: dict[Series, Values], xs: Sequence[float], scale: float) -> Iterator[SeriesPath]:
    for series, row in rows.items():
        ys = [None if value is None else round(BOTTOM - value * scale, 1) for value in row]
        yield SeriesPath(series.name, series.colour, _line_path(xs, ys), _dots_path(xs, ys))


def _line_path(xs: Sequence[float], ys: Values) -> str:
    points = zip(xs, ys, [None, *ys], strict=False)
    return "".join(f"{'M' if previous is None else 'L'}{x:g} {y:g}" for x, y, previous in points if y is not None)


def _dots_path(xs: Sequence[float], ys: Values) -> str:
    return "".join(f"M{x:g} {y:g}h0" for x, y in zip(xs, ys, strict=True) if y is not None)


def _sparkline(values: Values, top: float) -> SeriesPath:
    """Draw a line from zero to `top` in a view of 80 by 22. A value with no known neighbour gets a dot."""
    xs = [round(2 + 76 * (i + 0.5) / len(values), 1) for i in range(len(values))]
    ys = [None if value is None else round(20 - 18 * value / (top or 1), 1) for value in values]
    padded = [None, *ys, None]
    isolated = [y if padded[i] is None and padded[i + 2] is None else None for i, y in enumerate(ys)]
    return SeriesPath("", 1, _line_path(xs, ys), _dots_path(xs, isolated))


class ComparisonCell(NamedTuple):
    title: str
    text: str  # Empty if the denominator is zero.
    out_of: int | None = None
    sparkline: SeriesPath | None = None


class ComparisonColumn(NamedTuple):
    title: str
    value: Callable[[GroupMeasures], float | None]
    format: Callable[[float], str]
    out_of: Callable[[GroupMeasures], int | None] = lambda _: None  # The denominator of a rate.
    is_unknown: Callable[[GroupMeasures], bool] = lambda _: False

    def cell(self, measures: GroupMeasures) -> ComparisonCell:
        if (value := self.value(measures)) is None:
            return ComparisonCell(self.title, "unknown" if measures.runs and self.is_unknown(measures) else "")
        return ComparisonCell(self.title, self.format(value), self.out_of(measures))


def _is_outside_panel(measures: GroupMeasures) -> bool:
    return not measures.panel_runs


def _per_run(measures: GroupMeasures, findings: int) -> float | None:
    """A validator or a triager reads no patches and reports no findings, so it has no such figure."""
    return ratio(findings, measures.runs) if measures.lines or _is_outside_panel(measures) else None


def _early_stop_rate(measures: GroupMeasures) -> float | None:
    return ratio(measures.stopped_early, sum(measures.stops.values()))


def _format_small_cost(dollars: float) -> str:
    """A small model's runs cost too little for `format_cost` to tell them apart."""
    return f"${dollars:.4f}" if 0.0001 <= dollars < 0.01 else format_cost(dollars)


COLUMNS = (
    ComparisonColumn("Coverage", lambda m: m.coverage, percent, is_unknown=_is_outside_panel),
    ComparisonColumn("Raw per run", lambda m: _per_run(m, m.raw), format_amount),
    ComparisonColumn("Live per run", lambda m: _per_run(m, m.live), format_amount),
    ComparisonColumn("Rejected", lambda m: m.rejection_rate, percent, out_of=lambda m: m.checked),
    ComparisonColumn("Overridden", lambda m: m.override_rate, percent, out_of=lambda m: m.ruled),
    ComparisonColumn("Misses", lambda m: m.missed if m.lines else None, format_whole),
    ComparisonColumn("Stopped early", _early_stop_rate, percent, is_unknown=_is_outside_panel),
    ComparisonColumn(
        "Tokens per live finding", lambda m: m.tokens_per_live, format_amount, is_unknown=lambda m: m.tokens is None
    ),
    ComparisonColumn(
        "Cost per run",
        lambda m: ratio(m.cost, m.runs_with_cost),
        _format_small_cost,
        is_unknown=lambda m: m.cost is None,
    ),
)


def comparison_rows(groups: Sequence[GroupFigures], periods: int) -> list[list[ComparisonCell]]:
    rows = [[column.cell(figures.total) for column in COLUMNS] for figures in groups]
    for index, column in enumerate(COLUMNS if periods > 1 else ()):
        lines = [_values_by_period(figures, column.value, periods) for figures in groups]
        top = max((value or 0 for line in lines for value in line), default=0)
        for row, line in zip(rows, lines, strict=True):
            row[index] = row[index]._replace(sparkline=_sparkline(line, top))
    return rows
