"""Trying a plan's plants against the tests, package by package, within a time budget."""

import contextlib
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from review_loop.change.model import Change
from review_loop.errors import Failure
from review_loop.fence.sandbox import require_sandbox
from review_loop.mutation.campaign import try_job
from review_loop.mutation.crew import Crew, MustRunAlone, OutOfTime
from review_loop.mutation.job import Job, Tests
from review_loop.mutation.model import DEFAULT_BUDGET, Plan, Trial
from review_loop.mutation.tally import Tally
from review_loop.policy.load import Policy
from review_loop.suites.packages import find_packages
from review_loop.text import count


@dataclass(frozen=True)
class Options:
    command: str | None = None  # The caller's own test command.
    budget: float = DEFAULT_BUDGET  # In seconds, for everything: the baseline too.
    plain: bool = False  # The whole suite in a new process for each plant.
    jobs: int | None = None  # How many plants at once. By default, one for each core.
    checks: Mapping[str, bytes] = field(default_factory=dict)  # Test files to add, and run in place of the project's.
    only: Sequence[str] = ()  # Of the checks, only these `Case.id`s, such as those that pass.
    progress: Callable[[str], None] = lambda _: None


def try_plants(plan: Plan, change: Change, policy: Policy, options: Options) -> Trial:
    if plan.plants:
        require_sandbox(change.head.repository)
    deadline, tally = time.monotonic() + options.budget, Tally(plan, options.progress)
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
                    _try_job(job, change, size, share, tally, options.plain)
            except Failure as failure:
                failures.append(failure)
                tally.withdraw(job.plants, f"`{job.package.command}` could not be used")
                tally.note(f"In {job.package.folder or 'the top folder'}, {failure.fault} Fix: {failure.fix}")
        if failures and len(failures) == len(jobs):
            raise failures[0]
    except KeyboardInterrupt:
        return tally.trial(is_interrupted=True)
    return tally.trial(is_interrupted=False)


def _try_job(job: Job, change: Change, size: int, deadline: float, tally: Tally, plain: bool) -> None:
    try:
        with Crew(change.head, job, size, deadline) as crew:
            try_job(job, crew, tally, plain)
    except MustRunAlone:
        tally.note("The tests listen on a fixed port, so plants were tried one at a time.")
        _try_job(job, change, 1, deadline, tally, plain)


def _jobs(plan: Plan, change: Change, policy: Policy, options: Options, tally: Tally) -> list[Job]:
    jobs = []
    found = find_packages(change.head, [*plan.sources, *options.checks], policy.config.tests, options.command)
    for package in found.packages:
        checks = {path: content for path, content in options.checks.items() if path in package.files}
        job = Job(plan, package, Tests(checks, options.only))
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
