"""The results of trying a plan's mutants. They are gathered as they come, so a run that is cut short loses none."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable

from review_loop.core.masking import mask
from review_loop.spec.mutants.mutant import Mutant, MutantOutcome, MutantResult, MutationPlan
from review_loop.spec.sandbox.isolation import Isolation

_SECONDS_BETWEEN_REPORTS = 2


class MutationResult:
    """Every mutant of the plan is in `tried` or in `untried`, in the plan's order."""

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
        """Each with the reason."""
        default = "interrupted" if self.is_interrupted else "the time budget ran out"
        return {each: self._why_untried.get(each, default) for each in self.plan.mutants if each not in self._results}

    @property
    def is_complete(self) -> bool:
        return not self.untried and not self.plan.is_cut_short

    def missed(self) -> list[MutantResult]:
        """Return what the tests did not notice: at most one for a line, and a survivor rather than an unreached one."""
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
                counts = Counter(each.outcome for each in self._results.values())
                outcomes = ", ".join(f"{number:,} {outcome}" for outcome, number in counts.items())
                self._progress(f"{done:,} of {total:,} tried: {outcomes}")

    def give_up(self, mutants: Iterable[Mutant], why: str) -> None:
        """Mark these as not tried, and drop any results for them, which can no longer be trusted."""
        for mutant in mutants:
            self._results.pop(mutant, None)
            self._why_untried[mutant] = why

    def add_note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
