"""The geometry of a chart. Each series is one SVG path, which keeps hundreds of charts small."""

from collections.abc import Iterator, Sequence
from math import floor, log10
from typing import NamedTuple

from review_loop.core.text import list_first, percent
from review_loop.dashboard.figures import GroupFigures
from review_loop.dashboard.measures import GroupMeasures
from review_loop.dashboard.periods import Timeline
from review_loop.dashboard.plots import Plot, Series, amount, whole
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
    levels: list[ChartLabel]
    times: list[ChartLabel]
    tips: list[ChartLabel]
    unknown: list[float]
    prompts: str
    step: float


def chart(plot: Plot, group: GroupFigures, steps: Timeline, everyone: GroupMeasures) -> Chart:
    series, size = plot.series(everyone), len(steps.periods)
    rows = [[each.value(group.periods[at]) if at in group.periods else None for at in range(size)] for each in series]
    columns = [[value or 0 for value in column] for column in zip(*rows, strict=True)]
    tallest, step = max(map(sum if plot.is_stacked else max, columns), default=0), round((RIGHT - LEFT) / size, 2)
    has_marks = tallest > 0 or (not plot.is_stacked and any(value is not None for row in rows for value in row))
    xs, levels = [round(LEFT + step * (at + 0.5), 1) for at in range(size)], _levels(plot, max(tallest, plot.least_top))
    scale = (BOTTOM - TOP) / levels[-1]
    drawn = _bars(series, rows, xs, min(step * 0.76, 26), scale) if plot.is_stacked else _lines(series, rows, xs, scale)
    return Chart(
        plot=plot,
        summary=plot.summary(group.whole),
        series=list(drawn) if has_marks else [],
        levels=[ChartLabel(round(BOTTOM - each * scale, 1), _level_text(plot, each)) for each in levels],
        times=_times(steps, xs),
        tips=[ChartLabel(round(xs[at] - step / 2, 1), _tip(plot, series, group, steps, at)) for at in group.periods],
        unknown=[xs[at] for at, each in group.periods.items() if plot.is_unknown(each)],
        prompts="".join(f"M{xs[at] - step / 2:.1f} {TOP}V{BOTTOM}" for at in group.prompts),
        step=step,
    )


def spark(values: Values, top: float) -> SeriesPath:
    """A line in a view of 80 by 22, from zero to `top`."""
    xs = [round(2 + 76 * (at + 0.5) / len(values), 1) for at in range(len(values))]
    ys = [None if value is None else round(20 - 18 * value / (top or 1), 1) for value in values]
    edged = [None, *ys, None]
    lone = [y if edged[at] is None and edged[at + 2] is None else None for at, y in enumerate(ys)]
    return SeriesPath("", 1, _line(xs, ys), _dots(xs, lone))


def _levels(plot: Plot, tallest: float) -> list[float]:
    """Round numbers from zero, with the last at or above the tallest value."""
    tallest = tallest or 1
    power = 10.0 ** floor(log10(tallest / 4))
    step = max(next(power * x for x in (1, 2, 2.5, 5, 10) if power * x * 4 >= tallest * 0.999999), plot.show is whole)
    step = 3 if step == 2.5 and plot.show is whole else step
    return [step * at for at in range(5) if step * (at - 1) < tallest * 0.999999]


def _level_text(plot: Plot, level: float) -> str:
    if plot.show is percent:
        return f"{level * 100:.3g}%"
    text = amount(level) if level >= 1 else f"{level:.3g}"
    return f"${text}" if plot.show is format_cost else text


def _times(steps: Timeline, xs: Sequence[float]) -> list[ChartLabel]:
    labels, last = [each.label for each in steps.periods], len(xs) - 1
    if steps.unit == "run" and last < 5:
        return [ChartLabel(x, label) for x, label in zip(xs, labels, strict=True)]
    ends = [ChartLabel(LEFT, labels[0], "start"), ChartLabel(RIGHT, labels[last], "end")]
    return (
        ends + [ChartLabel(xs[last // 2], labels[last // 2])] * (last > 5) if last else [ChartLabel(xs[0], labels[0])]
    )


def _tip(plot: Plot, series: Sequence[Series], group: GroupFigures, steps: Timeline, at: int) -> str:
    each = group.periods[at]
    values = [(x.name, x.value(each)) for x in series] if len(series) > 1 else []
    parts = ", ".join(f"{name} {plot.show(value)}" for name, value in values if value)
    prompts = f"New prompt: {list_first(group.prompts[at])}" if at in group.prompts else ""
    return "\n".join(filter(None, [f"{steps.periods[at].label}: {plot.summary(each)}", parts, prompts]))


def _bars(
    series: Sequence[Series], rows: Sequence[Values], xs: Sequence[float], width: float, scale: float
) -> Iterator[SeriesPath]:
    floors = [float(BOTTOM)] * len(xs)
    for each, row in zip(series, rows, strict=True):
        path = ""
        for at, value in enumerate(row):
            if value:
                path += f"M{xs[at] - width / 2:.1f} {floors[at]:.1f}v{-value * scale:.1f}h{width:.1f}V{floors[at]:.1f}z"
                floors[at] -= value * scale
        if path:
            yield SeriesPath(each.name, each.colour, path)


def _lines(series: Sequence[Series], rows: Sequence[Values], xs: Sequence[float], scale: float) -> Iterator[SeriesPath]:
    for each, row in zip(series, rows, strict=True):
        ys = [None if value is None else round(BOTTOM - value * scale, 1) for value in row]
        yield SeriesPath(each.name, each.colour, _line(xs, ys), _dots(xs, ys))


def _line(xs: Sequence[float], ys: Values) -> str:
    """It breaks where a value is unknown."""
    points = zip(xs, ys, [None, *ys], strict=False)
    return "".join(f"{'M' if before is None else 'L'}{x:g} {y:g}" for x, y, before in points if y is not None)


def _dots(xs: Sequence[float], ys: Values) -> str:
    return "".join(f"M{x:g} {y:g}h0" for x, y in zip(xs, ys, strict=True) if y is not None)
