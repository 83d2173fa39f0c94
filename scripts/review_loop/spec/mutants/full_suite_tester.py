"""Trying a mutant with no shortcut: the whole suite, in a new process."""

import contextlib
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path

from review_loop.core.languages.table import language_of
from review_loop.spec.mutants.baseline import ProbeCoverage, SuiteBaseline
from review_loop.spec.mutants.job import MutationJob
from review_loop.spec.mutants.mutant import Mutant, MutantOutcome, MutantResult
from review_loop.spec.runners.languages import TOOLCHAINS, toolchain_of
from review_loop.spec.runners.results import SuiteResult, SuiteStatus
from review_loop.spec.runners.workspace import SuiteWorkspace

_BUILD_FAILED = re.compile("|".join(toolchain.build_failed for toolchain in TOOLCHAINS if toolchain.build_failed))
_BUSY_SLOWDOWN = 1.5  # A baseline this many times slower than before means the machine is busy.


class FullSuiteTester:
    """Runs the tests in one workspace, with or without a mutant. It serves one thread."""

    def __init__(self, workspace: SuiteWorkspace, job: MutationJob) -> None:
        self.workspace, self.job = workspace, job
        self._quickest: float | None = None  # Seconds of the fastest full run. The first may include a build.

    def baseline(self, with_probes: bool) -> SuiteBaseline:
        with self._probes_inserted(with_probes) as marks:
            result = self.workspace.run(list(self.job.checks))
        reached = {int(name): ProbeCoverage() for name in os.listdir(marks) if re.fullmatch(r"[0-9]{1,9}", name)}
        return SuiteBaseline(
            fault=None if result.status is SuiteStatus.PASSED else result.summary,
            seconds=result.seconds,
            failed=tuple(case.id for case in result.problems),
            hit_a_limit=result.status in (SuiteStatus.TIMEOUT, SuiteStatus.LIMIT),
            reach=reached if with_probes else None,
        )

    def try_mutant(self, mutant: Mutant, baseline: SuiteBaseline) -> MutantResult:
        usual = self._quickest or baseline.seconds
        result = self._run_mutated(mutant, usual)
        if result.status is SuiteStatus.TIMEOUT:  # A timeout counts as caught, so rule out a busy machine.
            now = self.baseline(with_probes=baseline.reach is not None).seconds  # Probes force a build, as mutants do.
            if now > _BUSY_SLOWDOWN * usual:
                self._quickest = now
                result = self._run_mutated(mutant, now)
        if result.status is SuiteStatus.PASSED:
            self._quickest = min(self._quickest or result.seconds, result.seconds)
            return MutantResult(mutant, MutantOutcome.SURVIVED)
        if result.status in (SuiteStatus.TIMEOUT, SuiteStatus.LIMIT):
            return MutantResult(mutant, MutantOutcome.TIMEOUT)
        output = result.output + "".join(case.message for case in result.problems)
        # In an interpreted language, a failure on import means that the mutant was caught, not that it is unbuildable.
        language, toolchain = language_of(mutant.path), toolchain_of(mutant.path)
        is_unbuilt = result.status is SuiteStatus.UNBUILT and language and language.is_compiled
        can_fail_a_build = toolchain is None or toolchain.build_failed
        if is_unbuilt or (can_fail_a_build and _BUILD_FAILED.search(output)):
            return MutantResult(mutant, MutantOutcome.UNBUILDABLE)
        return MutantResult(mutant, MutantOutcome.CAUGHT, next((case.id for case in result.problems), None))

    def _run_mutated(self, mutant: Mutant, usual_seconds: float) -> SuiteResult:
        with self._files_replaced({mutant.path: self.job.plan.mutated_source(mutant)}):
            return self.workspace.run(list(self.job.checks), stop_at_first=True, seconds=time_limit(usual_seconds))

    @contextlib.contextmanager
    def _files_replaced(self, files: Mapping[str, str]) -> Iterator[None]:
        try:
            for path, text in files.items():
                self.workspace.copy.write(path, text)
            yield
        finally:
            for path in files:
                self.workspace.copy.restore(path)

    @contextlib.contextmanager
    def _probes_inserted(self, wanted: bool = True) -> Iterator[Path]:
        """Yield an empty folder, in which each probe that is reached leaves its number."""
        marks = self.workspace.copy.write_extra(f"marks-{secrets.token_hex(4)}/none", None).parent
        with self._files_replaced(self.job.sources_with_probes(marks) if wanted else {}):
            yield marks


def time_limit(usual_seconds: float) -> float:
    return 5 + 3 * usual_seconds
