"""The table that compares reviewers, or prompt versions, side by side."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from review_loop.core.text import percent
from review_loop.dashboard.figures import GroupFigures
from review_loop.dashboard.measures import GroupMeasures, ratio
from review_loop.dashboard.page.charts import SeriesPath, sparkline, values_by_period
from review_loop.dashboard.plots import format_amount, format_whole
from review_loop.panel.output.receipt import format_cost


class ComparisonCell(NamedTuple):
    title: str
    text: str  # Empty for a share of nothing.
    out_of: int | None = None
    sparkline: SeriesPath | None = None


class ComparisonColumn(NamedTuple):
    title: str
    value: Callable[[GroupMeasures], float | None]
    format: Callable[[float], str]
    out_of: Callable[[GroupMeasures], int | None] = lambda _: None  # What a share is a share of.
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
    """Each cell gets a sparkline over time, and those in one column share a scale."""
    rows = [[column.cell(figures.total) for column in COLUMNS] for figures in groups]
    for index, column in enumerate(COLUMNS if periods > 1 else ()):
        lines = [values_by_period(figures, column.value, periods) for figures in groups]
        top = max((value or 0 for line in lines for value in line), default=0)
        for row, line in zip(rows, lines, strict=True):
            row[index] = row[index]._replace(sparkline=sparkline(line, top))
    return rows
