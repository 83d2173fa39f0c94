"""The results so far, kept apart from the work so that nothing is lost when the work is cut short.

Trying a plan's plants against the tests, package by package, within a time budget.

Trying one package's plants: the baseline, the canary, and then as many plants as there is time for.
"""

import contextlib
import functools
import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure
from review_loop.core.languages.table import language_of
from review_loop.core.masking import mask
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count
from review_loop.spec.mutants.baseline import SuiteBaseline, confirm_baseline, merge_baselines
from review_loop.spec.mutants.forking_tester import ForkingTester, JobHistory
from review_loop.spec.mutants.full_suite_tester import FullSuiteTester
from review_loop.spec.mutants.job import ChosenTests, MutationJob
from review_loop.spec.mutants.mutant import (
    DEFAULT_BUDGET,
    PATCH_KIND,
    Mutant,
    MutantOutcome,
    MutantResult,
    MutationPlan,
    MutationResult,
    UntriedMutant,
)
from review_loop.spec.mutants.worker_pool import MustRunAlone, OutOfTime, WorkerPool
from review_loop.spec.runners.canary import LoadedFrom
from review_loop.spec.runners.commands import RunnerName
from review_loop.spec.runners.packages import find_packages
from review_loop.spec.sandbox.backends import require_sandbox
from review_loop.spec.sandbox.isolation import Isolation

_SECONDS_BETWEEN_REPORTS = 2


class MutationProgress:
    def __init__(self, plan: MutationPlan, progress: Callable[[str], None]) -> None:
        self.fence: Isolation | None = None
        self._plan, self.progress = plan, progress
        self._mutants: dict[Mutant, MutantResult] = {}
        self._reasons: dict[Mutant, str] = {}
        self._notes: list[str] = []
        self._lock = threading.Lock()
        self._began = time.monotonic()
        self._reported = 0.0

    def record(self, mutant: MutantResult) -> None:
        with self._lock:
            self._mutants[mutant.plant] = mutant._replace(caught_by=mutant.caught_by and mask(mutant.caught_by))
            is_last = len(self._mutants) == len(self._plan.plants)
            if is_last or time.monotonic() - self._reported >= _SECONDS_BETWEEN_REPORTS:
                self._reported = time.monotonic()
                counts = Counter(each.outcome for each in self._mutants.values())
                said = ", ".join(f"{number:,} {outcome}" for outcome, number in counts.items())
                self.progress(f"{len(self._mutants):,} of {len(self._plan.plants):,} tried: {said}")

    def give_up(self, plant: Mutant, why: str) -> None:
        self._reasons[plant] = why

    def withdraw(self, plants: Iterable[Mutant], why: str) -> None:
        """Also what was recorded of them, which can no longer be trusted."""
        for plant in plants:
            self._mutants.pop(plant, None)
            self.give_up(plant, why)

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.append(text)

    def trial(self, is_interrupted: bool) -> MutationResult:
        plants, usual = self._plan.plants, "interrupted" if is_interrupted else "the time budget ran out"
        return MutationResult(
            tuple(self._mutants[plant] for plant in plants if plant in self._mutants),
            tuple(
                UntriedMutant(plant, self._reasons.get(plant, usual)) for plant in plants if plant not in self._mutants
            ),
            self.fence,
            is_interrupted,
            time.monotonic() - self._began,
            tuple(self._notes),
        )


class _MutantTester(Protocol):
    def attempt(self, plant: Mutant, baseline: SuiteBaseline) -> MutantResult: ...


_TesterOfWorker = Callable[[int], _MutantTester]  # For each member of the crew.


def _run_job(job: MutationJob, crew: WorkerPool, tally: MutationProgress, plain: bool) -> None:
    try:
        ways, baseline = _run_baseline(job, crew, tally, plain)
    except Failure:
        crew.check_ports()
        raise
    crew.check_ports()
    tally.fence = crew.bench(0).isolation
    loaded = _files_loaded(job, crew, baseline)
    tally.progress("The tests pass with no plant, and run the scratch copy.")
    waiting: deque[Mutant] = deque()

    def is_unreached(plant: Mutant) -> bool:
        if loaded.get(plant.path) is LoadedFrom.NO and language_of(plant.path):
            return True
        return baseline.reach is not None and plant in job.probe_of and job.probe_of[plant] not in baseline.reach

    for plant in job.plants:
        if loaded.get(plant.path) is LoadedFrom.UNKNOWN:
            tally.give_up(plant, "the canary could not show that the tests run this file from the scratch copy")
        elif not job.parses(plant):
            tally.record(MutantResult(plant, MutantOutcome.UNBUILDABLE))
        elif is_unreached(plant) and not plain and plant.kind != PATCH_KIND:
            tally.record(MutantResult(plant, MutantOutcome.UNREACHED))
        else:
            waiting.append(plant)

    def work(member: int) -> None:
        while not crew.stopping.is_set():
            try:
                plant = waiting.popleft()
            except IndexError:
                return
            mutant = ways(member).attempt(plant, baseline)
            if not crew.stopping.is_set():  # A run that we cut short says nothing.
                is_relabelled = mutant.outcome is MutantOutcome.SURVIVED and is_unreached(plant)
                tally.record(MutantResult(plant, MutantOutcome.UNREACHED) if is_relabelled else mutant)

    crew.run([work] * min(crew.size, len(waiting)))


def _run_baseline(
    job: MutationJob, crew: WorkerPool, tally: MutationProgress, plain: bool
) -> tuple[_TesterOfWorker, SuiteBaseline]:
    if job.package.runner is RunnerName.PYTEST and hasattr(os, "fork") and not plain:
        if prepared := _run_forked_baseline(job, crew):
            return prepared
        tally.note(f"The shortcuts do not suit `{job.package.command}`, so it was run whole for each plant.")
    ways = functools.cache(lambda member: FullSuiteTester(crew.bench(member), job))

    def once(with_probes: bool) -> Callable[[int], SuiteBaseline]:
        return lambda member: ways(member).baseline(with_probes)

    clean, probed = crew.run([once(False), once(True)])
    baseline = confirm_baseline(clean, probed, lambda with_probes: crew.run([once(with_probes)])[0])
    if baseline.reach is None:
        tally.note(f"`{job.package.command}` fails with probes in the code, so unreached plants count as survivors.")
    return ways, baseline


def _run_forked_baseline(job: MutationJob, crew: WorkerPool) -> tuple[_TesterOfWorker, SuiteBaseline] | None:
    experience = JobHistory()

    @functools.cache
    def ways(member: int) -> ForkingTester:
        return crew.cleanups.enter_context(contextlib.closing(ForkingTester(crew.bench(member), job, experience)))

    shares = crew.run([lambda member: ways(member).baseline(member, crew.size)] * crew.size)
    passing = [share for share in shares if share]
    baseline = merge_baselines(passing)
    return (ways, baseline) if len(passing) == len(shares) and baseline.durations else None


def _files_loaded(job: MutationJob, crew: WorkerPool, baseline: SuiteBaseline) -> dict[str, LoadedFrom]:
    """A probe that left its mark has already shown that the tests run that file from the copy."""
    unproven = [path for path in job.paths if job.probes_in(path).isdisjoint(baseline.reach or ())]
    return crew.run([lambda member: crew.bench(member).canary(unproven, list(job.tests.files))])[0] if unproven else {}


@dataclass(frozen=True)
class MutationOptions:
    command: str | None = None  # The caller's own test command.
    budget: float = DEFAULT_BUDGET  # In seconds, for everything: the baseline too.
    plain: bool = False  # The whole suite in a new process for each plant.
    jobs: int | None = None  # How many plants at once. By default, one for each core.
    checks: Mapping[str, bytes] = field(default_factory=dict)  # Test files to add, and run in place of the project's.
    only: Sequence[str] = ()  # Of the checks, only these `Case.id`s, such as those that pass.
    progress: Callable[[str], None] = lambda _: None


def run_mutants(plan: MutationPlan, change: Change, policy: Policy, options: MutationOptions) -> MutationResult:
    if plan.plants:
        require_sandbox(change.head.repository)
    deadline, tally = time.monotonic() + options.budget, MutationProgress(plan, options.progress)
    failures: list[Failure] = []  # One package's does not cost the others their results.
    try:
        jobs = _jobs(plan, change, policy, options, tally) if plan.plants else []
        # Each package has an equal share of the time, and the small ones leave what they do not need to the large.
        for left, job in zip(range(len(jobs), 0, -1), sorted(jobs, key=lambda job: len(job.plants)), strict=True):
            options.progress(f"Trying {count(len(job.plants), 'plant')} against `{job.package.command}`.")
            size = (options.jobs or _cores()) if job.package.parallel else 1
            share = time.monotonic() + (deadline - time.monotonic()) / left
            try:
                with contextlib.suppress(OutOfTime):
                    _run_job_in_pool(job, change, size, share, tally, options.plain)
            except Failure as failure:
                failures.append(failure)
                tally.withdraw(job.plants, f"`{job.package.command}` could not be used")
                tally.note(f"In {job.package.folder or 'the top folder'}, {failure.fault} Fix: {failure.fix}")
        if failures and len(failures) == len(jobs):
            raise failures[0]
    except KeyboardInterrupt:
        return tally.trial(is_interrupted=True)
    return tally.trial(is_interrupted=False)


def _run_job_in_pool(
    job: MutationJob, change: Change, size: int, deadline: float, tally: MutationProgress, plain: bool
) -> None:
    try:
        with WorkerPool(change.head, job, size, deadline) as crew:
            _run_job(job, crew, tally, plain)
    except MustRunAlone:
        tally.note("The tests listen on a fixed port, so plants were tried one at a time.")
        _run_job_in_pool(job, change, 1, deadline, tally, plain)


def _jobs(
    plan: MutationPlan, change: Change, policy: Policy, options: MutationOptions, tally: MutationProgress
) -> list[MutationJob]:
    jobs = []
    found = find_packages(change.head, [*plan.sources, *options.checks], policy.config.tests, options.command)
    for package in found.packages:
        checks = {path: content for path, content in options.checks.items() if path in package.files}
        job = MutationJob(plan, package, ChosenTests(checks, options.only))
        if job.plants and (checks or not options.checks):
            jobs.append(job)
    taken = {path for job in jobs for path in job.paths}
    why = "no check is in this file's package" if options.checks else "no way was found to run this file's tests"
    for plant in plan.plants:
        if plant.path not in taken:
            tally.give_up(plant, why)
    return jobs


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
