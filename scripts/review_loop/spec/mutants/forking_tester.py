"""The quick way to try a mutant under pytest: fork a running process, and run only the tests that reach the mutant.

Three methods are tried, fastest first, moving on whenever the result might differ from that of a new process:
a `collected` fork, which has already collected the tests and has the mutant swapped in; a `fresh` fork, which has
imported nothing of the project; and the whole suite in a new process.
"""

import contextlib
import json
import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any

from msgspec import Struct, convert

from review_loop.core.languages.python import PROBE_HOOK
from review_loop.core.text import list_first
from review_loop.spec.mutants.baseline import ProbeCoverage, SuiteBaseline, TestsAreFlaky, TestsFail
from review_loop.spec.mutants.full_suite_tester import FullSuiteTester, time_limit
from review_loop.spec.mutants.job import MutationJob
from review_loop.spec.mutants.mutant import PATCH_KIND, Mutant, MutantOutcome, MutantResult
from review_loop.spec.runners.workspace import SuiteWorkspace
from review_loop.spec.sandbox.process import EndReason, SandboxedProcess

_QUICK_TEST_SECONDS = 0.02
_MAX_NEARBY_MUTANTS = 50
_MIN_REPEAT_SECONDS = 0.15
_OUTCOMES = {"passed": MutantOutcome.SURVIVED, "failed": MutantOutcome.CAUGHT, "timeout": MutantOutcome.TIMEOUT}
_PLUGIN = "review_loop_forks"  # The name under which pytest imports `pytest_plugin`.
_MAX_ANSWER_BYTES = 200_000_000
_GRACE_SECONDS = 10


class ForkAnswer(Struct):
    state: str  # ready, passed, failed, timeout, or unsure when a fork cannot stand in for a new process.
    ran: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    seconds: dict[str, float] = {}
    reach: dict[str, ProbeCoverage] = {}


class ForkClient:
    """Talks to `pytest_plugin.server` in the sandbox. Starts the server on first use, and again if a limit kills it."""

    def __init__(self, workspace: SuiteWorkspace, job: MutationJob) -> None:
        self._workspace, self._job = workspace, job
        self._stack = workspace.enter_context(contextlib.ExitStack())  # The server ends with the workspace.
        self._process: SandboxedProcess | None = None
        self._is_usable = False
        self._has_collected: bool | None = None
        self._files = [job.package.relative_path(path) for path in job.checks]
        for file in (Path(__file__).parent / "pytest_plugin").glob("*.py"):
            workspace.copy.write_extra(f"python/{_PLUGIN}/{file.name}", file.read_bytes())

    def can_fork(self, fork: str, **probing: Any) -> bool:
        """Get ready for a `fresh` or `collected` fork. Call it before each request, while the copy has no mutant."""
        if self._process is None:
            # Rewriting assertions is most of what collecting costs, and only improves messages that nobody reads.
            options = ["-p", f"{_PLUGIN}.server", "--assert=plain", f"--rootdir={self._workspace.folder}"]
            process = self._workspace.start([*options, *(f"./{file}" for file in self._files)])
            self._process, self._has_collected = self._stack.enter_context(process), None
            paths = [str(self._workspace.copy.root / path) for path in self._job.paths]
            self._is_usable = self.ask(paths=paths).state == "ready"
        if self._is_usable and fork == "collected" and self._has_collected is None:
            self._has_collected = self.ask(fork="collect", **probing).state == "ready"
        return self._is_usable and self._process is not None and (fork == "fresh" or bool(self._has_collected))

    def unload_probes(self) -> None:
        """Reload the source in the collected process. Call this after the probes are removed from the files."""
        if self._process and self._has_collected:
            self._has_collected = self.ask(fork="unload_probes").state == "ready"

    def ask(self, *, seconds: float = 0, **request: object) -> ForkAnswer:
        """Send a request, and wait for up to `seconds`, or by default the limit on a run of the tests."""
        process, seconds = self._process, seconds or self._job.package.limits.seconds or 600
        assert process is not None
        timer = threading.Timer(seconds + _GRACE_SECONDS, process.stop)
        timer.start()
        try:
            process.stdin.write(json.dumps(request | {"seconds": seconds, "files": self._files}).encode() + b"\n")
            process.stdin.flush()
            return convert(json.loads(process.stdout.readline(_MAX_ANSWER_BYTES)), ForkAnswer)
        except (OSError, ValueError):
            reason = process.stop().reason
        finally:
            timer.cancel()
        self._stack.close()
        self._process = None
        return ForkAnswer("unsure" if reason in (EndReason.EXITED, EndReason.STOPPED) else "timeout")


class SharedJobHistory:
    def __init__(self) -> None:
        # For each test, where it has caught a mutant: both (path, line) and (path, None).
        self.caught_at: dict[str, set[tuple[str, int | None]]] = defaultdict(set)
        self.passing: list[tuple[str, ...]] = [("",)]  # Known passing runs: (file or "" for all, *tests in order).


class ForkingTester(FullSuiteTester):
    def __init__(self, workspace: SuiteWorkspace, job: MutationJob, history: SharedJobHistory) -> None:
        super().__init__(workspace, job)
        self._history, self._client = history, ForkClient(workspace, job)

    def shard_baseline(self, index: int, shards: int) -> SuiteBaseline | None:
        """Run one shard of the tests with probes, and some again without. None if forks cannot be used."""
        began, client, shard = time.monotonic(), self._client, (index, shards)
        with self._probes_inserted() as marks:
            probing: dict[str, Any] = {"marks": marks.as_posix(), "hook": PROBE_HOOK}
            fork = "collected" if client.can_fork("collected", **probing) else "fresh"
            if not client.can_fork("fresh"):
                return None
            answer = _run_and_reject_flaky(lambda: client.ask(fork=fork, shard=shard, **probing))
        if answer.state == "timeout":
            place = list_first(answer.ran[-1:]) or "collecting"
            raise TestsFail(f"they were stopped by a limit on time or memory, in {place}")
        if answer.state != "passed":
            return None
        client.unload_probes()
        reach = {int(name): coverage for name, coverage in answer.reach.items() if name.isdecimal()}
        baseline = SuiteBaseline(None, time.monotonic() - began, reach=reach, durations=answer.seconds)
        if not self._pass_without_mutant(_tests_to_repeat(baseline), baseline):
            whole = self._ask(None, baseline, self._quickest_fork(), shard=shard)
            if whole.state != "passed":
                raise TestsAreFlaky(whole.failed or whole.ran[-1:])
        return baseline

    def try_mutant(self, mutant: Mutant, baseline: SuiteBaseline) -> MutantResult:
        coverage = (baseline.reach or {}).get(self.job.probe_of.get(mutant, -1))
        # Code that runs on import, such as a table, a default or a decorator, only takes effect on import.
        needs_import = coverage is None or coverage.at_import or mutant.kind == PATCH_KIND
        needs_all = coverage is None or needs_import or coverage.is_shared
        tests = self._ordered_tests(mutant, set(coverage.tests if coverage else ()), needs_all, baseline)
        # Collecting is the slow part of a fresh fork, so first collect only the file most likely to catch the mutant.
        first = ("fresh", tests[0].partition("::")[0]) if needs_import else ("collected", "")
        for fork, file in (first, ("fresh", "")):
            limits = _cpu_limits((test for test in tests if not file or test.startswith(f"{file}::")), baseline)
            answer = self._ask(mutant, baseline, fork, tests=limits, rest=needs_all, file=file)
            if answer.state == "unsure" or (answer.state == "passed" and file):
                continue
            if answer.state != "passed" and not self._pass_without_mutant(answer.ran, baseline, file):
                if file:
                    continue
                break
            caught_by = answer.ran[-1] if answer.ran and answer.state == "failed" else None
            if caught_by:
                self._history.caught_at[caught_by] |= {(mutant.path, None), (mutant.path, mutant.line)}
            return MutantResult(mutant, _OUTCOMES[answer.state], caught_by)
        return FullSuiteTester(self.workspace, self.job).try_mutant(mutant, baseline)

    def _quickest_fork(self) -> str:
        return "collected" if self._client.can_fork("collected") else "fresh"

    def _ask(self, mutant: Mutant | None, baseline: SuiteBaseline, fork: str, **request: object) -> ForkAnswer:
        if not self._client.can_fork(fork):
            return ForkAnswer("unsure")
        if mutant:
            request["path"] = str(self.workspace.copy.root / mutant.path)
        # The mutant is on disk as well as in memory, for what is imported late and for other processes.
        with self._files_replaced({mutant.path: self.job.plan.mutated_source(mutant)} if mutant else {}):
            return self._client.ask(seconds=time_limit(baseline.seconds), fork=fork, **request)

    def _pass_without_mutant(self, tests: tuple[str, ...], baseline: SuiteBaseline, file: str = "") -> bool:
        """A failure is caused by the mutant only if the same tests, in the same order, pass without it."""
        run = (file, *tests)
        if any(known[: len(run)] == run for known in self._history.passing):
            return True
        known = (test for test in tests if test in baseline.durations)  # A mutant can rename a test.
        limits, fork = _cpu_limits(known, baseline), "fresh" if file else self._quickest_fork()
        answer = _run_and_reject_flaky(lambda: self._ask(None, baseline, fork, tests=limits, file=file))
        if answer.state == "passed":
            self._history.passing.append(run)
        return answer.state == "passed"

    def _ordered_tests(self, mutant: Mutant, covering: set[str], needs_all: bool, baseline: SuiteBaseline) -> list[str]:
        """Sort cheap tests that are likely to catch the mutant first. Ties keep their order, to share fixtures."""
        neighbours = [] if covering else [each for each in self.job.probe_of if each.path == mutant.path]
        distance = {  # To the nearest line that each test reaches.
            test: abs(other.line - mutant.line)
            for other in sorted(neighbours, key=lambda each: -abs(each.line - mutant.line))[-_MAX_NEARBY_MUTANTS:]
            for test in (baseline.reach or {}).get(self.job.probe_of[other], ProbeCoverage()).tests
        }

        def rank(test: str) -> tuple[object, ...]:
            caught = self._history.caught_at.get(test, ())
            cost = int(math.log(max(1, baseline.durations.get(test, 0) / _QUICK_TEST_SECONDS), 8))
            is_new_to_line, is_new_to_file = (mutant.path, mutant.line) not in caught, (mutant.path, None) not in caught
            return test not in covering, cost, is_new_to_line, distance.get(test, math.inf), is_new_to_file

        every_test = dict.fromkeys([*baseline.durations, *covering])
        return sorted((test for test in every_test if needs_all or test in covering), key=rank)


def _run_and_reject_flaky(run: Callable[[], ForkAnswer]) -> ForkAnswer:
    answer = run()
    if answer.state == "failed" and run().state == "passed":
        raise TestsAreFlaky(answer.failed or answer.ran[-1:])
    return answer


def _cpu_limits(tests: Iterable[str], baseline: SuiteBaseline) -> Mapping[str, float]:
    """Limit each test by CPU seconds, which unlike wall time do not grow on a busy machine."""
    return {test: 1 + 10 * baseline.durations.get(test, 0) for test in tests}


def _tests_to_repeat(baseline: SuiteBaseline) -> tuple[str, ...]:
    """Choose all of a small suite, and a tenth of a large one, starting with the tests that reach a mutant."""
    durations = baseline.durations
    covering = {test for coverage in (baseline.reach or {}).values() for test in coverage.tests}
    ranked = sorted(durations, key=lambda test: (test not in covering, durations[test]))
    allowed = max(_MIN_REPEAT_SECONDS, sum(durations.values()) / 10)
    spent = accumulate((durations[test] for test in ranked), initial=0.0)
    chosen = {test for test, before in zip(ranked, spent, strict=False) if before < allowed}
    return tuple(test for test in durations if test in chosen)
