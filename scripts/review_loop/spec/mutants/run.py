"""Trying a plan's mutants against the tests, package by package, within a time budget."""

import contextlib
import functools
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple, Self, TypeVar

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.table import language_of
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count
from review_loop.spec.mutants.baseline import SuiteBaseline, confirm_baseline, merge_baselines
from review_loop.spec.mutants.forking_tester import ForkingTester, SharedJobHistory
from review_loop.spec.mutants.full_suite_tester import FullSuiteTester
from review_loop.spec.mutants.job import MutationJob
from review_loop.spec.mutants.mutant import (
    PATCH_KIND,
    Mutant,
    MutantOutcome,
    MutantResult,
    MutationPlan,
    MutationResult,
)
from review_loop.spec.runners.canary import LoadedFrom
from review_loop.spec.runners.languages.python import Pytest
from review_loop.spec.runners.packages import find_packages
from review_loop.spec.runners.workspace import SuiteWorkspace
from review_loop.spec.sandbox.backends import require_sandbox

_TesterOfWorker = Callable[[int], FullSuiteTester]
T = TypeVar("T")


class OutOfTime(Exception):
    """The job's share of the time budget is spent."""


class MustRunAlone(Exception):
    """The tests bind a fixed port, so parallel copies would collide and the failure would be blamed on a mutant."""


class WorkerPool:
    """Threads that each have a test workspace. Its `with` block ends by stopping and removing them all."""

    def __init__(self, snapshot: Snapshot, job: MutationJob, size: int, deadline: float) -> None:
        self.size = size
        self.stopping = threading.Event()
        self._cleanups = contextlib.ExitStack()
        self._snapshot, self._job, self._deadline = snapshot, job, deadline
        self._workspaces: dict[int, SuiteWorkspace] = {}
        self._pool = ThreadPoolExecutor(size)
        self._busy: list[Future[Any]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        with self._cleanups, self._pool:
            while not all(future.done() for future in self._busy):  # A thread may start a process after a stop.
                for workspace in list(self._workspaces.values()):
                    workspace.sandbox.stop()
                wait(self._busy, 0.05)

    def workspace(self, worker: int) -> SuiteWorkspace:
        if worker not in self._workspaces:
            workspace = SuiteWorkspace(self._snapshot, self._job.package)
            self._workspaces[worker] = self._cleanups.enter_context(workspace)
            for path, content in self._job.checks.items():
                workspace.copy.write(path, content)
        return self._workspaces[worker]

    def check_ports(self) -> None:
        if self.size > 1 and any(each.sandbox.has_bound_a_fixed_port for each in list(self._workspaces.values())):
            raise MustRunAlone

    def run(self, tasks: Sequence[Callable[[int], T]]) -> list[T]:
        """Call each task with the number of a worker. They run at once if there are enough workers."""
        if len(tasks) > self.size:
            return [self.run([task])[0] for task in tasks]
        futures = [self._pool.submit(task, worker) for worker, task in enumerate(tasks)]
        self._busy = list(futures)
        while True:  # In short waits, because a long one cannot be interrupted on Windows.
            done, waiting = wait(futures, max(0, min(0.5, self._deadline - time.monotonic())), FIRST_EXCEPTION)
            for future in done:
                future.result()
            if not waiting:
                return [future.result() for future in futures]
            if time.monotonic() >= self._deadline:
                raise OutOfTime


class MutationOptions(NamedTuple):
    command: str | None  # From `--test`.
    budget: float  # In seconds, for everything: the baseline too.
    progress: Callable[[str], None]
    plain: bool = False  # Run the whole suite in a new process for each mutant.
    jobs: int | None = None  # How many mutants at once. By default, one for each core.
    checks: Mapping[str, bytes] = {}  # Test files to add, and run in place of the project's.


def run_mutants(plan: MutationPlan, change: Change, policy: Policy, options: MutationOptions) -> MutationResult:
    """Try as many mutants as there is time for. After Ctrl-C, return the results so far.

    If a package's tests fail, are flaky or do not load the scratch copy, its mutants are left untried. If that
    happens to every package, raise `Failure`.
    """
    result = MutationResult(plan, options.progress)
    if not plan.mutants:
        return result
    require_sandbox(change.head.repository)
    began, failures = time.monotonic(), []
    try:
        jobs = sorted(_jobs(change, policy, options, result), key=lambda job: len(job.mutants))
        for index, job in enumerate(jobs):
            package, now = job.package, time.monotonic()
            options.progress(f"Trying {count(len(job.mutants), 'mutant')} against `{package.command.text}`.")
            # Share the remaining time equally. Small packages go first, so their unused time passes to the large ones.
            deadline = now + (began + options.budget - now) / (len(jobs) - index)
            workers = (options.jobs or _cores()) if package.config.parallel else 1
            try:
                _run_job(job, change.head, workers, deadline, result, options)
            except Failure as failure:
                failures.append(failure)
                result.give_up(job.mutants, f"`{package.command.text}` could not be used")
                result.add_note(f"In {package.folder or 'the top folder'}, {failure.fault} Fix: {failure.fix}")
        if failures and len(failures) == len(jobs):
            raise failures[0]
    except KeyboardInterrupt:
        result.is_interrupted = True
    result.seconds = time.monotonic() - began
    return result


def _jobs(change: Change, policy: Policy, options: MutationOptions, result: MutationResult) -> list[MutationJob]:
    plan, jobs = result.plan, []
    for package in find_packages(change.head, [*plan.sources, *options.checks], policy.config.tests, options.command):
        checks = {path: content for path, content in options.checks.items() if path in package.files}
        job = MutationJob(plan, package, checks)
        if job.mutants and (checks or not options.checks):
            jobs.append(job)
    covered = {path for job in jobs for path in job.paths}
    why = "no check is in this file's package" if options.checks else "no way was found to run this file's tests"
    result.give_up((mutant for mutant in plan.mutants if mutant.path not in covered), why)
    return jobs


def _run_job(
    job: MutationJob, head: Snapshot, workers: int, deadline: float, result: MutationResult, options: MutationOptions
) -> None:
    try:
        with contextlib.suppress(OutOfTime), WorkerPool(head, job, workers, deadline) as pool:
            _try_mutants(job, pool, result, options)
    except MustRunAlone:
        result.add_note("The tests listen on a fixed port, so mutants were tried one at a time.")
        _run_job(job, head, 1, deadline, result, options)


def _try_mutants(job: MutationJob, pool: WorkerPool, result: MutationResult, options: MutationOptions) -> None:
    try:
        tester_of, baseline = _run_baseline(job, pool, result, options.plain)
    except Failure:
        pool.check_ports()
        raise
    pool.check_ports()
    result.isolation = pool.workspace(0).sandbox.isolation
    # A probe that was reached has already shown that the tests run its file from the copy.
    unproven = [path for path in job.paths if set(job.probes_in(path).values()).isdisjoint(baseline.reach or ())]
    loaded = pool.run([lambda worker: pool.workspace(worker).canary(unproven, list(job.checks))])[0] if unproven else {}
    options.progress("The tests pass with no mutant, and run the scratch copy.")

    def is_unreached(mutant: Mutant) -> bool:
        if loaded.get(mutant.path) is LoadedFrom.NOWHERE and language_of(mutant.path):
            return True
        return baseline.reach is not None and mutant in job.probe_of and job.probe_of[mutant] not in baseline.reach

    waiting: deque[Mutant] = deque()
    for mutant in job.mutants:
        if loaded.get(mutant.path) is LoadedFrom.UNKNOWN:
            result.give_up([mutant], "it could not be shown that the tests run this file from the scratch copy")
        elif not job.parses(mutant):
            result.record(MutantResult(mutant, MutantOutcome.UNBUILDABLE))
        elif is_unreached(mutant) and not options.plain and mutant.kind != PATCH_KIND:
            result.record(MutantResult(mutant, MutantOutcome.UNREACHED))
        else:
            waiting.append(mutant)

    def work(worker: int) -> None:
        while not pool.stopping.is_set():
            try:
                mutant = waiting.popleft()
            except IndexError:
                return
            tried = tester_of(worker).try_mutant(mutant, baseline)
            if tried.outcome is MutantOutcome.SURVIVED and is_unreached(mutant):
                tried = MutantResult(mutant, MutantOutcome.UNREACHED)
            if not pool.stopping.is_set():  # Discard the result of a run that we stopped.
                result.record(tried)

    pool.run([work] * min(pool.size, len(waiting)))


def _run_baseline(
    job: MutationJob, pool: WorkerPool, result: MutationResult, plain: bool
) -> tuple[_TesterOfWorker, SuiteBaseline]:
    command = job.package.command.text
    if job.package.runner is Pytest and hasattr(os, "fork") and not plain:
        if forked := _run_forked_baseline(job, pool):
            return forked
        result.add_note(f"The shortcuts do not work with `{command}`, so the whole suite was run for each mutant.")
    tester_of = functools.cache(lambda worker: FullSuiteTester(pool.workspace(worker), job))

    def task(with_probes: bool) -> Callable[[int], SuiteBaseline]:
        return lambda worker: tester_of(worker).baseline(with_probes)

    clean, probed = pool.run([task(with_probes=False), task(with_probes=True)])
    baseline = confirm_baseline(clean, probed, lambda with_probes: pool.run([task(with_probes)])[0])
    if baseline.reach is None:
        result.add_note(f"`{command}` fails with coverage probes in the code, so unreached mutants count as survivors.")
    return tester_of, baseline


def _run_forked_baseline(job: MutationJob, pool: WorkerPool) -> tuple[_TesterOfWorker, SuiteBaseline] | None:
    history = SharedJobHistory()
    tester_of = functools.cache(lambda worker: ForkingTester(pool.workspace(worker), job, history))
    shards = pool.run([lambda worker: tester_of(worker).shard_baseline(worker, pool.size)] * pool.size)
    passing = [shard for shard in shards if shard]
    baseline = merge_baselines(passing)
    return (tester_of, baseline) if len(passing) == len(shards) and baseline.durations else None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
