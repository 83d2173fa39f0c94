"""Dividing time into few enough periods to read. A short history has one period for each run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import count
from typing import NamedTuple

from msgspec import Struct

from review_loop.core.findings.finding import Run

MAX_PERIODS = 30
_EPOCH = datetime(1, 1, 1)  # A Monday.


class TimelinePeriod(Struct, frozen=True):
    start: str
    label: str


class Timeline(NamedTuple):
    unit: str
    periods: list[TimelinePeriod]
    period_of_run: list[int]  # For each run, an index into `periods`.


class _TimeUnit(NamedTuple):
    name: str
    number: Callable[[datetime], int]  # Of the period that a time is in.
    start: Callable[[int], datetime]  # Of the period with that number.
    label_format: str


def make_timeline(runs: Sequence[Run]) -> Timeline:
    """`runs` must be oldest first. Periods are in UTC."""
    if len(runs) <= MAX_PERIODS:
        return Timeline("run", [TimelinePeriod(run.at, f"Run {run.number}") for run in runs], list(range(len(runs))))
    times = _run_times(runs)
    unit = next(unit for unit in _units() if unit.number(times[-1]) - unit.number(times[0]) < MAX_PERIODS)
    first, last = unit.number(times[0]), unit.number(times[-1])
    starts = map(unit.start, range(first, last + 1))
    periods = [TimelinePeriod(f"{start.isoformat()}+00:00", unit.label_format.format(start)) for start in starts]
    return Timeline(unit.name, periods, [unit.number(time) - first for time in times])


def _run_times(runs: Sequence[Run]) -> list[datetime]:
    """An imported run may be dated on a day that no calendar has. It takes the time of the run before it."""
    parsed = {}
    for run in runs:
        with suppress(ValueError):
            parsed[run.number] = datetime.fromisoformat(run.at[:19])
    last = next(iter(parsed.values()), _EPOCH)
    return [last := parsed.get(run.number, last) for run in runs]


def _units() -> Iterator[_TimeUnit]:
    clock, day = "{0.day} {0:%b %H:%M}", "{0.day} {0:%b %Y}"
    for name, minutes in (("minute", 1), ("10 minutes", 10), ("hour", 60), ("6 hours", 360)):
        yield _fixed_unit(name, timedelta(minutes=minutes), clock)
    for name, days in (("day", 1), ("week", 7), ("2 weeks", 14)):
        yield _fixed_unit(name, timedelta(days=days), day)
    yield _month_unit("month", 1, "{0:%b %Y}")
    yield _month_unit("quarter", 3, "{0:%b %Y}")
    for years in (10**power for power in count()):
        yield _month_unit(f"{years} years" if years > 1 else "year", 12 * years, "{0.year}")


def _fixed_unit(name: str, step: timedelta, label_format: str) -> _TimeUnit:
    return _TimeUnit(name, lambda at: (at - _EPOCH) // step, lambda number: _EPOCH + number * step, label_format)


def _month_unit(name: str, months: int, label_format: str) -> _TimeUnit:
    def start(number: int) -> datetime:
        year, month = divmod(number * months, 12)
        return datetime(max(year, 1), month + 1, 1)

    return _TimeUnit(name, lambda at: (12 * at.year + at.month - 1) // months, start, label_format)
