"""The tests with no plant: they must pass, twice, before a failure can be blamed on a plant."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from review_loop.core.errors import Unfinished
from review_loop.core.text import list_first, shorten


class ProbeCoverage(NamedTuple):
    """What is known of a probe that was passed."""

    tests: tuple[str, ...] = ()
    is_early: bool = False  # Passed while the tests were being collected.
    is_shared: bool = False  # What was worked out there may be kept for other tests, as in a cache.


class SuiteBaseline(NamedTuple):
    fault: str | None  # None if the tests passed.
    seconds: float
    failed: tuple[str, ...] = ()
    was_stopped: bool = False  # By a limit.
    reach: Mapping[int, ProbeCoverage] | None = None  # Only from a run with probes.
    durations: Mapping[str, float] | None = None  # Of each test, in the order that they ran.


class TestsFail(Unfinished):
    def __init__(self, fault: str) -> None:
        super().__init__(
            f"the tests do not pass with no bug planted, so no plant was tried: {fault}.",
            'mend them, or pass a command that leaves them out: --test "COMMAND"',
        )


class TestsAreFlaky(Unfinished):
    def __init__(self, tests: tuple[str, ...], fault: str | None = None) -> None:
        named = list_first((shorten(test, 150) for test in tests), 10) or fault
        super().__init__(
            f"the tests are flaky: with no bug planted, this passed in one run and failed in another: {named}.",
            'mend it or leave it out with --test "COMMAND"; if two runs at once disturb each other, pass --jobs 1',
        )


def confirm_baseline(
    clean: SuiteBaseline, probed: SuiteBaseline, again: Callable[[bool], SuiteBaseline]
) -> SuiteBaseline:
    """What is known after one run without probes and one with. `again(with_probes)` makes another.

    It has no `reach` if the probes themselves make the tests fail, as with a test that reads the source.
    """
    if clean.fault:
        repeated = clean if clean.was_stopped else probed if probed.failed == clean.failed else again(False)
        if repeated.fault and probed.fault:
            raise TestsFail(clean.fault)
        raise TestsAreFlaky(clean.failed, clean.fault)
    if not probed.fault:
        return probed._replace(seconds=max(clean.seconds, probed.seconds))
    if not probed.was_stopped and not again(True).fault:
        raise TestsAreFlaky(probed.failed, probed.fault)
    if (last := again(False)).fault:
        raise TestsAreFlaky(last.failed, last.fault)
    return clean


def merge_baselines(shares: Sequence[SuiteBaseline]) -> SuiteBaseline:
    """Passing runs of parts of a suite, as one."""
    reach: dict[int, ProbeCoverage] = {}
    for probe, new in (each for share in shares for each in (share.reach or {}).items()):
        old = reach.get(probe, ProbeCoverage())
        reach[probe] = ProbeCoverage(
            (*old.tests, *new.tests), old.is_early or new.is_early, old.is_shared or new.is_shared
        )
    durations = {test: seconds for share in shares for test, seconds in (share.durations or {}).items()}
    by_file = sorted(durations.items(), key=lambda each: each[0].partition("::")[0])
    return SuiteBaseline(None, sum(share.seconds for share in shares), reach=reach, durations=dict(by_file))
