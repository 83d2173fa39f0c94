"""What a runner does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from review_loop.core.text import strip_ansi
from review_loop.spec.runners.environment import SuiteEnvironment
from review_loop.spec.runners.results import CaseOutcome, CaseResult
from review_loop.spec.sandbox.process import ProcessResult

REPORT = "report"  # The note that a runner writes its results to.


class CaseSelection(NamedTuple):
    files: Sequence[str] = ()
    ids: Sequence[str] = ()
    stop_at_first: bool = False

    @property
    def is_all(self) -> bool:
        return not (self.files or self.ids)


class RunnerReport(NamedTuple):
    cases: list[CaseResult] | None  # None if the exit code is all there is.
    code: int | None  # Zero also where the runner's only complaint is that it found no test.


class SuiteRunner(ABC):
    def __init__(self, site: SuiteEnvironment) -> None:
        self.site = site
        self.package = site.package

    @abstractmethod
    def base(self) -> list[str]:
        """The whole suite, as the project would run it."""

    @abstractmethod
    def prepare(self, selection: CaseSelection) -> list[str]:
        """The command line for a run that can be read afterwards."""

    @abstractmethod
    def read(self, ended: ProcessResult, selection: CaseSelection) -> RunnerReport: ...

    def readable(self, output: str) -> str:
        """What was printed, as a person would see it."""
        return strip_ansi(output)

    def options(self, selection: CaseSelection, takes_a_path: Sequence[str] = ()) -> list[str]:
        """The typed arguments. With a selection, less the paths among them, which would add to it."""
        words = self.package.recipe.arguments
        return [
            word
            for before, word in zip(("", *words), words, strict=False)
            if selection.is_all or before in takes_a_path or not self._is_path(word)
        ]

    def _is_path(self, word: str) -> bool:
        path = word.partition("::")[0].removesuffix("...")
        return bool(word) and not word.startswith("-") and (self.site.folder / path).exists()


def selected_cases(cases: list[CaseResult], ended: ProcessResult, selection: CaseSelection) -> RunnerReport:
    """For a runner that selects by name, and so also runs a test of the same name in another file."""
    files, ids = set(selection.files), set(selection.ids)

    def is_wanted(case: CaseResult) -> bool:
        is_whole_file = case.outcome in (CaseOutcome.UNBUILT, CaseOutcome.ERROR)
        return selection.is_all or is_whole_file or case.file in files or case.id in ids or case.file in ids

    stray = [case for case in cases if not is_wanted(case) and case.outcome == CaseOutcome.FAILED]
    if stray and selection.stop_at_first:  # The run may have ended before it got to those that were asked for.
        return RunnerReport([*filter(is_wanted, cases), *stray], ended.code)
    return RunnerReport(list(filter(is_wanted, cases)), 0 if stray else ended.code)
