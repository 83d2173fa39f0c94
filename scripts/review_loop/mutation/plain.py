"""The plain way to try a plant: the whole suite, in a new process."""

import contextlib
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path

from review_loop.mutation.baseline import Baseline, Reach
from review_loop.mutation.job import Job
from review_loop.mutation.model import Mutant, Outcome, Plant
from review_loop.suites.bench import Bench
from review_loop.suites.results import Result, Status
from review_loop.syntax.languages import language_of
from review_loop.syntax.planting.site import COMPILED

# What compilers say, for commands that give nothing but an exit code: Go, Rust, Java and TypeScript.
_COMPILER_ERROR = re.compile(
    r"\[build failed\]|error: could not compile|COMPILATION ERROR|\.java:\d+: error:|error\W+(?:\d+m\W*)*TS\d{4}"
)
_SLOWED = 1.5


class Plain:
    """It serves one thread."""

    def __init__(self, bench: Bench, job: Job) -> None:
        self.bench, self.job = bench, job
        self._quickest: float | None = None  # Of this copy's whole runs. The first may have had to build everything.

    def baseline(self, with_probes: bool) -> Baseline:
        with probes(self.bench, self.job, with_probes) as marks:
            result = self._run(None)
        passed = {int(name): Reach() for name in os.listdir(marks) if re.fullmatch(r"[0-9]{1,9}", name)}
        return Baseline(
            None if result.status is Status.PASSED else result.summary,
            result.seconds,
            tuple(case.id for case in result.problems),
            result.status in (Status.TIMEOUT, Status.LIMIT),
            passed if with_probes else None,
        )

    def attempt(self, plant: Plant, baseline: Baseline) -> Mutant:
        usual = self._quickest or baseline.seconds
        result = self._run_planted(plant, usual)
        if result.status is Status.TIMEOUT:  # It counts as noticed, so it must not be the doing of a busy machine.
            now = self.baseline(with_probes=baseline.reach is not None).seconds  # Probes force a build, as plants do.
            if now > _SLOWED * usual:
                self._quickest = now
                result = self._run_planted(plant, now)
        if result.status is Status.PASSED:
            self._quickest = min(self._quickest or result.seconds, result.seconds)
            return Mutant(plant, Outcome.SURVIVED)
        if result.status in (Status.TIMEOUT, Status.LIMIT):
            return Mutant(plant, Outcome.TIMEOUT)
        said = result.output + "".join(case.message for case in result.problems)
        # A script that fails as it is imported did build, and was noticed.
        is_unbuilt = result.status is Status.UNBUILT and language_of(plant.path) in COMPILED
        if is_unbuilt or (not plant.path.endswith(".py") and _COMPILER_ERROR.search(said)):
            return Mutant(plant, Outcome.UNBUILDABLE)
        return Mutant(plant, Outcome.CAUGHT, next((case.id for case in result.problems), None))

    def _run_planted(self, plant: Plant, usual_seconds: float) -> Result:
        with written(self.bench, {plant.path: self.job.plan.planted(plant)}):
            return self._run(time_limit(usual_seconds))

    def _run(self, seconds: float | None) -> Result:
        files, ids = self.job.tests
        return self.bench.run(() if ids else list(files), ids, stop_at_first=seconds is not None, seconds=seconds)


def time_limit(usual_seconds: float) -> float:
    return 5 + 3 * usual_seconds


@contextlib.contextmanager
def written(bench: Bench, files: Mapping[str, str]) -> Iterator[None]:
    try:
        for path, text in files.items():
            bench.write(path, text)
        yield
    finally:
        for path in files:
            bench.restore(path)


@contextlib.contextmanager
def probes(bench: Bench, job: Job, wanted: bool) -> Iterator[Path]:
    """Gives the empty folder in which they leave their marks."""
    marks = bench.copy.write_note(f"marks-{secrets.token_hex(4)}/none", None).parent
    with written(bench, job.probed(marks) if wanted else {}):
        yield marks
