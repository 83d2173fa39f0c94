"""The quick way to try a plant under pytest: fork a running process, and run only the tests that reach it.

Each shortcut gives way to a slower one where it cannot be sure, and the last of them is the plain way.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate

from review_loop.core.text import list_first
from review_loop.spec.mutants.baseline import ProbeCoverage, SuiteBaseline, TestsAreFlaky, TestsFail
from review_loop.spec.mutants.fork_client import ForkAnswer, ForkClient
from review_loop.spec.mutants.full_suite_tester import FullSuiteTester, files_replaced, probes_inserted, time_limit
from review_loop.spec.mutants.job import MutationJob
from review_loop.spec.mutants.mutant import PATCH_KIND, Mutant, MutantOutcome, MutantResult
from review_loop.spec.mutants.operators.probes import PYTHON_HOOK
from review_loop.spec.runners.workspace import SuiteWorkspace

_QUICK_SECONDS = 0.02
_MOST_NEIGHBOURS = 50
_REPEATED_SECONDS = 0.15
_OUTCOMES = {"passed": MutantOutcome.SURVIVED, "failed": MutantOutcome.CAUGHT, "timeout": MutantOutcome.TIMEOUT}


class JobHistory:
    """What all the threads of one job have learnt."""

    def __init__(self) -> None:
        self.killed_at: dict[str, set[tuple[str, int | None]]] = defaultdict(set)  # A test's files, and lines in them.
        self.passing: list[tuple[str, ...]] = [("",)]  # The file collected ("" for all), then tests that pass in order.


class ForkingTester:
    """It serves one thread."""

    def __init__(self, bench: SuiteWorkspace, job: MutationJob, experience: JobHistory) -> None:
        self.bench, self.job, self._experience = bench, job, experience
        self._server = ForkClient(bench, job)

    def close(self) -> None:
        self._server.close()

    def baseline(self, share: int, shares: int) -> SuiteBaseline | None:
        """Runs this share of the tests with probes, and some again without. None if only the plain way can tell."""
        began, seconds = time.monotonic(), self.bench.limits.seconds or 600
        with probes_inserted(self.bench, self.job, wanted=True) as marks:
            probing = {"marks": marks.as_posix(), "hook": PYTHON_HOOK}
            fork = "warm" if self._server.is_ready(warm=True, **probing) else "cold"
            if not self._server.is_ready(warm=False):
                return None
            answer = self._steady(lambda: self._server.ask(seconds, fork=fork, share=(share, shares), **probing))
        if answer.state == "timeout":
            raise TestsFail(
                f"they were stopped by a limit on time or memory, in {list_first(answer.ran[-1:]) or 'collecting'}"
            )
        if answer.state != "passed":
            return None
        self._server.unprobe()
        reach = {int(name): ProbeCoverage(**each) for name, each in answer.reach.items() if name.isdecimal()}
        baseline = SuiteBaseline(None, time.monotonic() - began, reach=reach, durations=answer.seconds)
        if not self._pass_unplanted(_worth_repeating(baseline), baseline):
            whole = self._ask(None, baseline, self._quickest_fork(), share=(share, shares))
            if whole.state != "passed":
                raise TestsAreFlaky(whole.failed or whole.ran[-1:])
        return baseline

    def attempt(self, plant: Mutant, baseline: SuiteBaseline) -> MutantResult:
        reach = (baseline.reach or {}).get(self.job.probe_of.get(plant, -1))
        # Code that runs on import, such as a table, a default or a decorator, only takes effect on import.
        needs_import = reach is None or reach.is_early or plant.kind == PATCH_KIND
        needs_all = reach is None or needs_import or reach.is_shared
        tests = self._ordered(plant, reach, needs_all, baseline)
        # A cold fork spends its time on collecting, so it begins with the likeliest file alone.
        first = ("cold", tests[0].partition("::")[0]) if needs_import else ("warm", "")
        for fork, file in (first, ("cold", "")):
            limits = self._limits((test for test in tests if not file or test.startswith(f"{file}::")), baseline)
            answer = self._ask(plant, baseline, fork, tests=limits, rest=needs_all, file=file)
            if answer.state == "unsure" or (answer.state == "passed" and file):
                continue
            if answer.state != "passed" and not self._pass_unplanted(answer.ran, baseline, file):
                if file:
                    continue
                break
            killer = answer.ran[-1] if answer.ran and answer.state == "failed" else None
            if killer:
                self._experience.killed_at[killer] |= {(plant.path, None), (plant.path, plant.line)}
            return MutantResult(plant, _OUTCOMES[answer.state], killer)
        return FullSuiteTester(self.bench, self.job).attempt(plant, baseline)

    def _quickest_fork(self) -> str:
        return "warm" if self._server.is_ready(warm=True) else "cold"

    def _ask(self, plant: Mutant | None, baseline: SuiteBaseline, fork: str, **request: object) -> ForkAnswer:
        if not self._server.is_ready(warm=fork == "warm"):
            return ForkAnswer("unsure")
        # The plant is on disk as well as in memory, for what is imported late and for other processes.
        with files_replaced(self.bench, {plant.path: self.job.plan.planted(plant)} if plant else {}):
            request |= {"path": str(self.bench.copy.root / plant.path)} if plant else {}
            return self._server.ask(time_limit(baseline.seconds), fork=fork, **request)

    def _pass_unplanted(self, tests: tuple[str, ...], baseline: SuiteBaseline, file: str = "") -> bool:
        """A failure is the plant's doing only if the same tests, in the same order, pass without it."""
        run = (file, *tests)
        if any(known[: len(run)] == run for known in self._experience.passing):
            return True
        known = (test for test in tests if test in (baseline.durations or {}))  # A plant can rename a test.
        limits, fork = self._limits(known, baseline), "cold" if file else self._quickest_fork()
        answer = self._steady(lambda: self._ask(None, baseline, fork, tests=limits, file=file))
        if answer.state == "passed":
            self._experience.passing.append(run)
        return answer.state == "passed"

    @staticmethod
    def _steady(run: Callable[[], ForkAnswer]) -> ForkAnswer:
        answer = run()
        if answer.state == "failed" and run().state == "passed":
            raise TestsAreFlaky(answer.failed or answer.ran[-1:])
        return answer

    def _ordered(
        self, plant: Mutant, reach: ProbeCoverage | None, needs_all: bool, baseline: SuiteBaseline
    ) -> Sequence[str]:
        """The cheapest and likeliest first. Otherwise the order is kept, so that tests still share their fixtures."""
        durations, passed = baseline.durations or {}, baseline.reach or {}
        covering = set(reach.tests if reach else ())
        others = [] if covering else [each for each in self.job.probe_of if each.path == plant.path]
        distance = {  # To the nearest line that each test reaches.
            test: abs(other.line - plant.line)
            for other in sorted(others, key=lambda each: -abs(each.line - plant.line))[-_MOST_NEIGHBOURS:]
            for test in passed.get(self.job.probe_of[other], ProbeCoverage()).tests
        }

        def promise(test: str) -> tuple[object, ...]:
            killed = self._experience.killed_at.get(test, ())
            cost = int(math.log(max(1, durations.get(test, 0) / _QUICK_SECONDS), 8))
            is_new = (plant.path, plant.line) not in killed, (plant.path, None) not in killed
            return test not in covering, cost, is_new[0], distance.get(test, math.inf), is_new[1]

        every = dict.fromkeys([*durations, *covering])
        return sorted((test for test in every if needs_all or test in covering), key=promise)

    @staticmethod
    def _limits(tests: Iterable[str], baseline: SuiteBaseline) -> Mapping[str, float]:
        """In seconds of processor time, which a busy machine does not stretch."""
        return {test: 1 + 10 * (baseline.durations or {}).get(test, 0) for test in tests}


def _worth_repeating(baseline: SuiteBaseline) -> tuple[str, ...]:
    """All of a small suite; of a large one a tenth, first what reaches a plant. Any other is repeated if it fails."""
    durations = baseline.durations or {}
    covering = {test for reach in (baseline.reach or {}).values() for test in reach.tests}
    ranked = sorted(durations, key=lambda test: (test not in covering, durations[test]))
    allowed = max(_REPEATED_SECONDS, sum(durations.values()) / 10)
    spent = accumulate((durations[test] for test in ranked), initial=0.0)
    chosen = {test for test, before in zip(ranked, spent, strict=False) if before < allowed}
    return tuple(test for test in durations if test in chosen)
