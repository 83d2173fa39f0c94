"""The plain way to try a plant: the whole suite, in a new process."""

import contextlib
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path

from review_loop.core.languages.syntax.mutation import COMPILED
from review_loop.core.languages.table import language_of
from review_loop.spec.mutants.baseline import ProbeCoverage, SuiteBaseline
from review_loop.spec.mutants.job import MutationJob
from review_loop.spec.mutants.mutant import Mutant, MutantOutcome, MutantResult
from review_loop.spec.runners.results import SuiteResult, SuiteStatus
from review_loop.spec.runners.workspace import SuiteWorkspace

# What compilers say, for commands that give nothing but an exit code: Go, Rust, Java and TypeScript.
_COMPILER_ERROR = re.compile(
    r"\[build failed\]|error: could not compile|COMPILATION ERROR|\.java:\d+: error:|error\W+(?:\d+m\W*)*TS\d{4}"
)
_SLOWED = 1.5


class FullSuiteTester:
    """It serves one thread."""

    def __init__(self, bench: SuiteWorkspace, job: MutationJob) -> None:
        self.bench, self.job = bench, job
        self._quickest: float | None = None  # Of this copy's whole runs. The first may have had to build everything.

    def baseline(self, with_probes: bool) -> SuiteBaseline:
        with probes_inserted(self.bench, self.job, with_probes) as marks:
            result = self._run(None)
        passed = {int(name): ProbeCoverage() for name in os.listdir(marks) if re.fullmatch(r"[0-9]{1,9}", name)}
        return SuiteBaseline(
            None if result.status is SuiteStatus.PASSED else result.summary,
            result.seconds,
            tuple(case.id for case in result.problems),
            result.status in (SuiteStatus.TIMEOUT, SuiteStatus.LIMIT),
            passed if with_probes else None,
        )

    def attempt(self, plant: Mutant, baseline: SuiteBaseline) -> MutantResult:
        usual = self._quickest or baseline.seconds
        result = self._run_planted(plant, usual)
        if result.status is SuiteStatus.TIMEOUT:  # It counts as noticed, so it must not be the doing of a busy machine.
            now = self.baseline(with_probes=baseline.reach is not None).seconds  # Probes force a build, as plants do.
            if now > _SLOWED * usual:
                self._quickest = now
                result = self._run_planted(plant, now)
        if result.status is SuiteStatus.PASSED:
            self._quickest = min(self._quickest or result.seconds, result.seconds)
            return MutantResult(plant, MutantOutcome.SURVIVED)
        if result.status in (SuiteStatus.TIMEOUT, SuiteStatus.LIMIT):
            return MutantResult(plant, MutantOutcome.TIMEOUT)
        said = result.output + "".join(case.message for case in result.problems)
        # A script that fails as it is imported did build, and was noticed.
        is_unbuilt = result.status is SuiteStatus.UNBUILT and language_of(plant.path) in COMPILED
        if is_unbuilt or (not plant.path.endswith(".py") and _COMPILER_ERROR.search(said)):
            return MutantResult(plant, MutantOutcome.UNBUILDABLE)
        return MutantResult(plant, MutantOutcome.CAUGHT, next((case.id for case in result.problems), None))

    def _run_planted(self, plant: Mutant, usual_seconds: float) -> SuiteResult:
        with files_replaced(self.bench, {plant.path: self.job.plan.planted(plant)}):
            return self._run(time_limit(usual_seconds))

    def _run(self, seconds: float | None) -> SuiteResult:
        files, ids = self.job.tests
        return self.bench.run(() if ids else list(files), ids, stop_at_first=seconds is not None, seconds=seconds)


def time_limit(usual_seconds: float) -> float:
    return 5 + 3 * usual_seconds


@contextlib.contextmanager
def files_replaced(bench: SuiteWorkspace, files: Mapping[str, str]) -> Iterator[None]:
    try:
        for path, text in files.items():
            bench.write(path, text)
        yield
    finally:
        for path in files:
            bench.restore(path)


@contextlib.contextmanager
def probes_inserted(bench: SuiteWorkspace, job: MutationJob, wanted: bool) -> Iterator[Path]:
    """Gives the empty folder in which they leave their marks."""
    marks = bench.copy.write_note(f"marks-{secrets.token_hex(4)}/none", None).parent
    with files_replaced(bench, job.probed(marks) if wanted else {}):
        yield marks
