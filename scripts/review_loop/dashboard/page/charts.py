"""The geometry of the charts. Each series is one SVG path, which keeps hundreds of charts small."""

from collections.abc import Callable, Iterator, Sequence
from math import floor, log10
from typing import NamedTuple

from review_loop.core.text import list_first, percent
from review_loop.dashboard.figures import GroupFigures
from review_loop.dashboard.measures import GroupMeasures
from review_loop.dashboard.periods import Timeline
from review_loop.dashboard.plots import Plot, Series, format_amount, format_whole
from review_loop.panel.output.receipt import format_cost

LEFT, RIGHT, TOP, BOTTOM = 46, 354, 30, 140  # In a view of 360 by 176.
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


class Chart(NamedTuple):
    plot: Plot
    summary: str
    series: list[SeriesPath]  # Empty if there is nothing to draw.
    y_labels: list[ChartLabel]
    x_labels: list[ChartLabel]
    tooltips: list[ChartLabel]
    unknown_xs: list[float]
    new_prompts_path: str
    step: float  # The width of a period.


def make_chart(plot: Plot, figures: GroupFigures, timeline: Timeline, everyone: GroupMeasures) -> Chart:
    series, size = plot.series(everyone), len(timeline.periods)
    rows = [values_by_period(figures, each.value, size) for each in series]
    columns = [[value or 0 for value in column] for column in zip(*rows, strict=True)]
    tallest, step = max(map(sum if plot.is_stacked else max, columns), default=0), round((RIGHT - LEFT) / size, 2)
    has_data = tallest > 0 or (not plot.is_stacked and any(value is not None for row in rows for value in row))
    xs, ticks = [round(LEFT + step * (i + 0.5), 1) for i in range(size)], _ticks(plot, max(tallest, plot.min_axis_top))
    scale = (BOTTOM - TOP) / ticks[-1]
    paths = _bars(series, rows, xs, min(step * 0.76, 26), scale) if plot.is_stacked else _lines(series, rows, xs, scale)
    tooltips = {period: _tooltip(plot, series, figures, timeline, period) for period in figures.periods}
    return Chart(
        plot=plot,
        summary=plot.summary(figures.total),
        series=list(paths) if has_data else [],
        y_labels=[ChartLabel(round(BOTTOM - tick * scale, 1), _tick_text(plot, tick)) for tick in ticks],
        x_labels=_x_labels(timeline, xs),
        tooltips=[ChartLabel(round(xs[period] - step / 2, 1), text) for period, text in tooltips.items()],
        unknown_xs=[xs[period] for period, measures in figures.periods.items() if plot.is_unknown(measures)],
        new_prompts_path="".join(f"M{xs[period] - step / 2:.1f} {TOP}V{BOTTOM}" for period in figures.new_prompts),
        step=step,
    )


def values_by_period(figures: GroupFigures, value: Callable[[GroupMeasures], float | None], periods: int) -> Values:
    return [value(figures.periods[period]) if period in figures.periods else None for period in range(periods)]


def _ticks(plot: Plot, tallest: float) -> list[float]:
    """Return round numbers from zero, with the last at or above the tallest value."""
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


def _bars(
    series: Sequence[Series], rows: Sequence[Values], xs: Sequence[float], width: float, scale: float
) -> Iterator[SeriesPath]:
    bases = [float(BOTTOM)] * len(xs)
    for each, row in zip(series, rows, strict=True):
        path = ""
        for i, value in enumerate(row):
            if value:
                path += f"M{xs[i] - width / 2:.1f} {bases[i]:.1f}v{-value * scale:.1f}h{width:.1f}V{bases[i]:.1f}z"
                bases[i] -= value * scale
        if path:
            yield SeriesPath(each.name, each.colour, path)


def _lines(series: Sequence[Series], rows: Sequence[Values], xs: Sequence[float], scale: float) -> Iterator[SeriesPath]:
    for each, row in zip(series, rows, strict=True):
        ys = [None if value is None else round(BOTTOM - value * scale, 1) for value in row]
        yield SeriesPath(each.name, each.colour, _line_path(xs, ys), _dots_path(xs, ys))


def _line_path(xs: Sequence[float], ys: Values) -> str:
    """The line breaks where a value is unknown."""
    points = zip(xs, ys, [None, *ys], strict=False)
    return "".join(f"{'M' if previous is None else 'L'}{x:g} {y:g}" for x, y, previous in points if y is not None)


def _dots_path(xs: Sequence[float], ys: Values) -> str:
    return "".join(f"M{x:g} {y:g}h0" for x, y in zip(xs, ys, strict=True) if y is not None)


def sparkline(values: Values, top: float) -> SeriesPath:
    """Draw a line from zero to `top` in a view of 80 by 22. A value with no known neighbour gets a dot."""
    xs = [round(2 + 76 * (i + 0.5) / len(values), 1) for i in range(len(values))]
    ys = [None if value is None else round(20 - 18 * value / (top or 1), 1) for value in values]
    padded = [None, *ys, None]
    isolated = [y if padded[i] is None and padded[i + 2] is None else None for i, y in enumerate(ys)]
    return SeriesPath("", 1, _line_path(xs, ys), _dots_path(xs, isolated))
