"""Cutting time into steps few enough to read. A short history has one step for each run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import count
from typing import NamedTuple

from review_loop.core.findings.finding import Run

MOST = 30
_EPOCH = datetime(1, 1, 1)  # A Monday.


class TimelinePeriod(NamedTuple):
    start: str
    label: str


class Timeline(NamedTuple):
    unit: str
    periods: list[TimelinePeriod]
    places: list[int]  # The period of each run.


class _TimeUnit(NamedTuple):
    name: str
    number: Callable[[datetime], int]
    start: Callable[[int], datetime]
    form: str


def timeline(runs: Sequence[Run]) -> Timeline:
    """Of runs in the order of time, which is UTC."""
    if len(runs) <= MOST:
        return Timeline("run", [TimelinePeriod(run.at, f"Run {run.number}") for run in runs], list(range(len(runs))))
    times = _times(runs)
    unit = next(each for each in _units() if each.number(times[-1]) - each.number(times[0]) < MOST)
    first, last = unit.number(times[0]), unit.number(times[-1])
    starts = map(unit.start, range(first, last + 1))
    periods = [TimelinePeriod(f"{each.isoformat()}+00:00", unit.form.format(each)) for each in starts]
    return Timeline(unit.name, periods, [unit.number(each) - first for each in times])


def _times(runs: Sequence[Run]) -> list[datetime]:
    """An imported run may be dated on a day that no calendar has. It goes with its neighbour."""
    read = {}
    for run in runs:
        with suppress(ValueError):
            read[run.number] = datetime.fromisoformat(run.at[:19])
    last = next(iter(read.values()), _EPOCH)
    return [last := read.get(run.number, last) for run in runs]


def _units() -> Iterator[_TimeUnit]:
    clock, day = "{0.day} {0:%b %H:%M}", "{0.day} {0:%b %Y}"
    for name, minutes in (("minute", 1), ("10 minutes", 10), ("hour", 60), ("6 hours", 360)):
        yield _fixed(name, timedelta(minutes=minutes), clock)
    for name, days in (("day", 1), ("week", 7), ("2 weeks", 14)):
        yield _fixed(name, timedelta(days=days), day)
    yield _months("month", 1, "{0:%b %Y}")
    yield _months("quarter", 3, "{0:%b %Y}")
    for years in (10**power for power in count()):
        yield _months(f"{years} years" if years > 1 else "year", 12 * years, "{0.year}")


def _fixed(name: str, step: timedelta, form: str) -> _TimeUnit:
    return _TimeUnit(name, lambda at: (at - _EPOCH) // step, lambda number: _EPOCH + number * step, form)


def _months(name: str, months: int, form: str) -> _TimeUnit:
    def start(number: int) -> datetime:
        year, month = divmod(number * months, 12)
        return datetime(max(year, 1), month + 1, 1)

    return _TimeUnit(name, lambda at: (12 * at.year + at.month - 1) // months, start, form)
