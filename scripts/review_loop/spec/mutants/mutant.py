"""A mutant, the plan that lists them, and the results of trying them."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from review_loop.core.masking import mask
from review_loop.core.output.document import doc
from review_loop.spec.sandbox.backends import Isolation

PATCH_KIND = "patch"
OUT_OF_TIME = "was not reached within the time budget"
_KINDS = "boundary, guard, call, constant, operator, argument, assignment, return, negation or patch."
_SECONDS_BETWEEN_REPORTS = 2


class MutantOutcome(StrEnum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    TIMEOUT = "timeout"
    UNBUILDABLE = "unbuildable"
    UNREACHED = "unreached"

    @property
    def is_missed(self) -> bool:
        return self in (MutantOutcome.SURVIVED, MutantOutcome.UNREACHED)


class ShownMutant(Struct, frozen=True, order=True):
    """The part of a mutant that reports show. Its secrets are masked."""

    path: str
    line: Annotated[int, Meta(ge=1), doc("The first line that the mutant changes.")]
    kind: Annotated[str, doc(f"{_KINDS} More may be added.")]
    before: Annotated[str, doc("The whole lines that the mutant changes.")]
    after: str

    def shown_fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ShownMutant.__struct_fields__}


class Mutant(ShownMutant, frozen=True):
    """One bug: the characters from `begin` to `stop` of the file become `text`. Stored with a spec review's run."""

    begin: int
    stop: int
    text: str  # Not masked: never show or store it.


class UnmutatedFile(Struct, frozen=True):
    path: str
    why: str  # The end of a sentence that starts with the file's name.


class MutationPlan(NamedTuple):
    mutants: tuple[Mutant, ...]  # In the order to try them.
    sources: Mapping[str, str]  # The text of each file with a mutant.
    skipped: tuple[UnmutatedFile, ...]

    @property
    def is_cut_short(self) -> bool:
        return any(file.why == OUT_OF_TIME for file in self.skipped)

    def mutated_source(self, mutant: Mutant) -> str:
        source = self.sources[mutant.path]
        return source[: mutant.begin] + mutant.text + source[mutant.stop :]


class MutantResult(NamedTuple):
    mutant: Mutant
    outcome: MutantOutcome
    caught_by: str | None = None  # A test that failed, where the runner names one.


class MutationResult:
    """Results, recorded as they arrive so that an interrupted run keeps them. A mutant is in `tried` or `untried`."""

    def __init__(self, plan: MutationPlan, progress: Callable[[str], None]) -> None:
        self.plan, self._progress = plan, progress
        self.isolation: Isolation | None = None  # None if no test had to run.
        self.is_interrupted = False
        self.seconds = 0.0
        self.notes: list[str] = []
        self._results: dict[Mutant, MutantResult] = {}
        self._why_untried: dict[Mutant, str] = {}
        self._lock = threading.Lock()
        self._last_report = 0.0

    @property
    def tried(self) -> list[MutantResult]:
        return [self._results[mutant] for mutant in self.plan.mutants if mutant in self._results]

    @property
    def untried(self) -> dict[Mutant, str]:
        """Each untried mutant with the reason, in the plan's order."""
        default = "interrupted" if self.is_interrupted else "the time budget ran out"
        return {each: self._why_untried.get(each, default) for each in self.plan.mutants if each not in self._results}

    @property
    def is_complete(self) -> bool:
        return not self.untried and not self.plan.is_cut_short

    def missed(self) -> list[MutantResult]:
        """Return at most one missed mutant for each line, preferring a survivor to an unreached mutant."""
        by_line: dict[tuple[str, int], MutantResult] = {}
        for result in self.tried:
            if result.outcome.is_missed:
                line = result.mutant.path, result.mutant.line
                kept = by_line.setdefault(line, result)
                if kept.outcome is MutantOutcome.UNREACHED and result.outcome is MutantOutcome.SURVIVED:
                    by_line[line] = result
        return list(by_line.values())

    def record(self, result: MutantResult) -> None:
        with self._lock:
            self._results[result.mutant] = result._replace(caught_by=result.caught_by and mask(result.caught_by))
            done, total = len(self._results), len(self.plan.mutants)
            if done == total or time.monotonic() - self._last_report >= _SECONDS_BETWEEN_REPORTS:
                self._last_report = time.monotonic()
                counts = Counter(tried.outcome for tried in self._results.values())
                outcomes = ", ".join(f"{number:,} {outcome}" for outcome, number in counts.items())
                self._progress(f"{done:,} of {total:,} tried: {outcomes}")

    def give_up(self, mutants: Iterable[Mutant], why: str) -> None:
        """Mark the mutants as untried, and drop any results for them, which can no longer be trusted."""
        for mutant in mutants:
            self._results.pop(mutant, None)
            self._why_untried[mutant] = why

    def add_note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
