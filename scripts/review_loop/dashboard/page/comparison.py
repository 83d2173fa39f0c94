"""The columns in which reviewers and prompt versions stand side by side."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from review_loop.core.text import percent
from review_loop.dashboard.figures import GroupFigures
from review_loop.dashboard.measures import GroupMeasures, ratio
from review_loop.dashboard.page.charts import SeriesPath, spark
from review_loop.dashboard.plots import amount, whole
from review_loop.panel.output.receipt import format_cost


class ComparisonColumn(NamedTuple):
    title: str
    value: Callable[[GroupMeasures], float | None]
    show: Callable[[float], str]
    basis: Callable[[GroupMeasures], int | None] = lambda _: None  # What a share is of.
    is_unknown: Callable[[GroupMeasures], bool] = lambda _: False


class ComparisonCell(NamedTuple):
    text: str  # Empty for a share of nothing.
    basis: int | None
    line: SeriesPath | None = None


def _of_panel(each: GroupMeasures, value: int) -> int | None:
    return value if each.lines else None


def _is_outside(each: GroupMeasures) -> bool:
    return bool(each.runs) and not each.panel_runs


def _a_run(each: GroupMeasures, number: int) -> float | None:
    """A validator or a triage reads no patches, and reports no findings."""
    return ratio(number, each.runs) if each.lines or _is_outside(each) else None


def _dollars(value: float) -> str:
    """A small model's runs cost too little for `money` to tell them apart."""
    return f"${value:.4f}" if 0.0001 <= value < 0.01 else format_cost(value)


COLUMNS = (
    ComparisonColumn("Coverage", lambda x: x.coverage, percent, is_unknown=_is_outside),
    ComparisonColumn("Raw per run", lambda x: _a_run(x, x.raw), amount),
    ComparisonColumn("Live per run", lambda x: _a_run(x, x.live), amount),
    ComparisonColumn("Rejected", lambda x: x.rejection_rate, percent, lambda x: x.checked),
    ComparisonColumn("Overridden", lambda x: x.override_rate, percent, lambda x: x.ruled),
    ComparisonColumn("Misses", lambda x: _of_panel(x, x.missed), whole),
    ComparisonColumn(
        "Stopped early", lambda x: ratio(x.stopped_early, sum(x.stops.values())), percent, is_unknown=_is_outside
    ),
    ComparisonColumn(
        "Tokens per live finding",
        lambda x: x.tokens_per_live,
        amount,
        is_unknown=lambda x: x.runs > 0 and x.tokens is None,
    ),
    ComparisonColumn(
        "Cost per run",
        lambda x: ratio(x.cost, x.runs_with_cost),
        _dollars,
        is_unknown=lambda x: x.runs > 0 and x.cost is None,
    ),
)


def cells(each: GroupMeasures) -> list[ComparisonCell]:
    return [_cell(column, each) for column in COLUMNS]


def comparison(groups: Sequence[GroupFigures], periods: int) -> list[list[ComparisonCell]]:
    """Each cell has its line over time. Those of a column share one scale."""
    rows = [cells(group.whole) for group in groups]
    for index, column in enumerate(COLUMNS if periods > 1 else ()):
        lines = [[column.value(x.periods[at]) if at in x.periods else None for at in range(periods)] for x in groups]
        top = max((value or 0 for line in lines for value in line), default=0)
        for row, line in zip(rows, lines, strict=True):
            row[index] = row[index]._replace(line=spark(line, top))
    return rows


def _cell(column: ComparisonColumn, each: GroupMeasures) -> ComparisonCell:
    value = column.value(each)
    if value is None:
        return ComparisonCell("unknown" * column.is_unknown(each), None)
    return ComparisonCell(column.show(value), column.basis(each))
