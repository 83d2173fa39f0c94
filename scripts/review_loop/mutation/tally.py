"""The results so far, kept apart from the work so that nothing is lost when the work is cut short."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable

from review_loop.fence.isolation import Isolation
from review_loop.masking import mask
from review_loop.mutation.model import Mutant, Plan, Plant, Trial, Untried

_SECONDS_BETWEEN_REPORTS = 2


class Tally:
    def __init__(self, plan: Plan, progress: Callable[[str], None]) -> None:
        self.fence: Isolation | None = None
        self._plan, self.progress = plan, progress
        self._mutants: dict[Plant, Mutant] = {}
        self._reasons: dict[Plant, str] = {}
        self._notes: list[str] = []
        self._lock = threading.Lock()
        self._began = time.monotonic()
        self._reported = 0.0

    def record(self, mutant: Mutant) -> None:
        with self._lock:
            self._mutants[mutant.plant] = mutant._replace(caught_by=mutant.caught_by and mask(mutant.caught_by))
            is_last = len(self._mutants) == len(self._plan.plants)
            if is_last or time.monotonic() - self._reported >= _SECONDS_BETWEEN_REPORTS:
                self._reported = time.monotonic()
                counts = Counter(each.outcome for each in self._mutants.values())
                said = ", ".join(f"{number:,} {outcome}" for outcome, number in counts.items())
                self.progress(f"{len(self._mutants):,} of {len(self._plan.plants):,} tried: {said}")

    def give_up(self, plant: Plant, why: str) -> None:
        self._reasons[plant] = why

    def withdraw(self, plants: Iterable[Plant], why: str) -> None:
        """Also what was recorded of them, which can no longer be trusted."""
        for plant in plants:
            self._mutants.pop(plant, None)
            self.give_up(plant, why)

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.append(text)

    def trial(self, is_interrupted: bool) -> Trial:
        plants, usual = self._plan.plants, "interrupted" if is_interrupted else "the time budget ran out"
        return Trial(
            tuple(self._mutants[plant] for plant in plants if plant in self._mutants),
            tuple(Untried(plant, self._reasons.get(plant, usual)) for plant in plants if plant not in self._mutants),
            self.fence,
            is_interrupted,
            time.monotonic() - self._began,
            tuple(self._notes),
        )
