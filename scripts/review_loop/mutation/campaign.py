"""Trying one package's plants: the baseline, the canary, and then as many plants as there is time for."""

import contextlib
import functools
import os
from collections import deque
from collections.abc import Callable
from typing import Protocol

from review_loop.errors import Failure
from review_loop.mutation.baseline import Baseline, merge, settle
from review_loop.mutation.crew import Crew
from review_loop.mutation.job import Job
from review_loop.mutation.model import PATCH, Mutant, Outcome, Plant
from review_loop.mutation.plain import Plain
from review_loop.mutation.tally import Tally
from review_loop.mutation.warm import Experience, Warm
from review_loop.suites.canary import Loaded
from review_loop.suites.commands import Runner
from review_loop.syntax.languages import language_of


class _Way(Protocol):
    def attempt(self, plant: Plant, baseline: Baseline) -> Mutant: ...


_Ways = Callable[[int], _Way]  # For each member of the crew.


def try_job(job: Job, crew: Crew, tally: Tally, plain: bool) -> None:
    try:
        ways, baseline = _prepare(job, crew, tally, plain)
    except Failure:
        crew.check_ports()
        raise
    crew.check_ports()
    tally.fence = crew.bench(0).isolation
    loaded = _canary(job, crew, baseline)
    tally.progress("The tests pass with no plant, and run the scratch copy.")
    waiting: deque[Plant] = deque()

    def is_unreached(plant: Plant) -> bool:
        if loaded.get(plant.path) is Loaded.NO and language_of(plant.path):
            return True
        return baseline.reach is not None and plant in job.probe_of and job.probe_of[plant] not in baseline.reach

    for plant in job.plants:
        if loaded.get(plant.path) is Loaded.UNKNOWN:
            tally.give_up(plant, "the canary could not show that the tests run this file from the scratch copy")
        elif not job.parses(plant):
            tally.record(Mutant(plant, Outcome.UNBUILDABLE))
        elif is_unreached(plant) and not plain and plant.kind != PATCH:
            tally.record(Mutant(plant, Outcome.UNREACHED))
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
                is_relabelled = mutant.outcome is Outcome.SURVIVED and is_unreached(plant)
                tally.record(Mutant(plant, Outcome.UNREACHED) if is_relabelled else mutant)

    crew.run([work] * min(crew.size, len(waiting)))


def _prepare(job: Job, crew: Crew, tally: Tally, plain: bool) -> tuple[_Ways, Baseline]:
    if job.package.runner is Runner.PYTEST and hasattr(os, "fork") and not plain:
        if prepared := _prepare_warm(job, crew):
            return prepared
        tally.note(f"The shortcuts do not suit `{job.package.command}`, so it was run whole for each plant.")
    ways = functools.cache(lambda member: Plain(crew.bench(member), job))

    def once(with_probes: bool) -> Callable[[int], Baseline]:
        return lambda member: ways(member).baseline(with_probes)

    clean, probed = crew.run([once(False), once(True)])
    baseline = settle(clean, probed, lambda with_probes: crew.run([once(with_probes)])[0])
    if baseline.reach is None:
        tally.note(f"`{job.package.command}` fails with probes in the code, so unreached plants count as survivors.")
    return ways, baseline


def _prepare_warm(job: Job, crew: Crew) -> tuple[_Ways, Baseline] | None:
    experience = Experience()

    @functools.cache
    def ways(member: int) -> Warm:
        return crew.cleanups.enter_context(contextlib.closing(Warm(crew.bench(member), job, experience)))

    shares = crew.run([lambda member: ways(member).baseline(member, crew.size)] * crew.size)
    passing = [share for share in shares if share]
    baseline = merge(passing)
    return (ways, baseline) if len(passing) == len(shares) and baseline.durations else None


def _canary(job: Job, crew: Crew, baseline: Baseline) -> dict[str, Loaded]:
    """A probe that left its mark has already shown that the tests run that file from the copy."""
    unproven = [path for path in job.paths if job.probes_in(path).isdisjoint(baseline.reach or ())]
    return crew.run([lambda member: crew.bench(member).canary(unproven, list(job.tests.files))])[0] if unproven else {}
