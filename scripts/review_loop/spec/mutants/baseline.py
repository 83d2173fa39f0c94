"""The baseline: the tests with no mutant. They must pass, twice, before a failure can be blamed on a mutant."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from review_loop.core.errors import Unfinished
from review_loop.core.text import list_first, shorten


class ProbeCoverage(Struct, frozen=True):
    tests: tuple[str, ...] = ()
    at_import: bool = False  # The probe ran while the tests were being collected.
    is_shared: bool = False  # A value computed at the probe may be reused by other tests, as from a cache.


class SuiteBaseline(NamedTuple):
    fault: str | None  # None if the tests passed.
    seconds: float
    failed: tuple[str, ...] = ()
    hit_a_limit: bool = False
    reach: Mapping[int, ProbeCoverage] | None = None  # Coverage by probe number. None for a run without probes.
    durations: Mapping[str, float] = {}  # Seconds for each test, in the order that they ran.


class TestsFail(Unfinished):
    def __init__(self, fault: str) -> None:
        super().__init__(
            f"the tests do not pass with no mutant in place, so no mutant was tried: {fault}.",
            'fix them, or pass a command that leaves them out: --test "COMMAND"',
        )


class TestsAreFlaky(Unfinished):
    def __init__(self, tests: tuple[str, ...], fault: str | None = None) -> None:
        named = list_first((shorten(test, 150) for test in tests), 10) or fault
        super().__init__(
            f"the tests are flaky: with no mutant in place, this passed in one run and failed in another: {named}.",
            'fix it or leave it out with --test "COMMAND"; if two runs at once disturb each other, pass --jobs 1',
        )


def confirm_baseline(
    clean: SuiteBaseline, probed: SuiteBaseline, rerun: Callable[[bool], SuiteBaseline]
) -> SuiteBaseline:
    """Combine a run without probes and one with, or raise if the tests fail or are flaky. `rerun` takes `with_probes`.

    The result has no `reach` if the probes themselves make the tests fail, as with a test that reads the source.
    """
    if clean.fault:
        repeated = clean if clean.hit_a_limit else probed if probed.failed == clean.failed else rerun(False)
        if repeated.fault and probed.fault:
            raise TestsFail(clean.fault)
        raise TestsAreFlaky(clean.failed, clean.fault)
    if not probed.fault:
        return probed._replace(seconds=max(clean.seconds, probed.seconds))
    if not probed.hit_a_limit and not rerun(True).fault:
        raise TestsAreFlaky(probed.failed, probed.fault)
    if (last := rerun(False)).fault:
        raise TestsAreFlaky(last.failed, last.fault)
    return clean


def merge_baselines(shards: Sequence[SuiteBaseline]) -> SuiteBaseline:
    reach: dict[int, ProbeCoverage] = {}
    for probe, new in (each for shard in shards for each in (shard.reach or {}).items()):
        old = reach.get(probe, ProbeCoverage())
        at_import, is_shared = old.at_import or new.at_import, old.is_shared or new.is_shared
        reach[probe] = ProbeCoverage(old.tests + new.tests, at_import, is_shared)
    durations = {test: seconds for shard in shards for test, seconds in shard.durations.items()}
    by_file = {test: durations[test] for test in sorted(durations, key=lambda test: test.partition("::")[0])}
    return SuiteBaseline(None, sum(shard.seconds for shard in shards), reach=reach, durations=by_file)
