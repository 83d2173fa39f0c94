"""Dividing time into few enough periods to read. A short history has one period for each run."""

from collections.abc import Iterator, Sequence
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
    length: timedelta | int  # An int is a number of months.
    label_format: str

    def number(self, at: datetime) -> int:
        if isinstance(self.length, timedelta):
            return (at - _EPOCH) // self.length
        return (12 * at.year + at.month - 1) // self.length

    def start(self, number: int) -> datetime:
        if isinstance(self.length, timedelta):
            return _EPOCH + number * self.length
        year, month = divmod(number * self.length, 12)
        return datetime(max(year, 1), month + 1, 1)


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
    """Parse each run's time. An imported run with an invalid date takes the time of the run before it."""
    parsed = {}
    for run in runs:
        with suppress(ValueError):
            parsed[run.number] = datetime.fromisoformat(run.at[:19])
    last = next(iter(parsed.values()), _EPOCH)
    return [last := parsed.get(run.number, last) for run in runs]


def _units() -> Iterator[_TimeUnit]:
    for name, minutes in (("minute", 1), ("10 minutes", 10), ("hour", 60), ("6 hours", 360)):
        yield _TimeUnit(name, timedelta(minutes=minutes), "{0.day} {0:%b %H:%M}")
    for name, days in (("day", 1), ("week", 7), ("2 weeks", 14)):
        yield _TimeUnit(name, timedelta(days=days), "{0.day} {0:%b %Y}")
    yield from (_TimeUnit("month", 1, "{0:%b %Y}"), _TimeUnit("quarter", 3, "{0:%b %Y}"))
    for years in (10**power for power in count()):
        yield _TimeUnit(f"{years} years" if years > 1 else "year", 12 * years, "{0.year}")
