"""Planted bugs, and what became of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from review_loop.spec.sandbox.isolation import Isolation

PATCH_KIND = "patch"
DEFAULT_BUDGET = 300
OUT_OF_TIME = "was not reached within the time budget"


class MutantOutcome(StrEnum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    TIMEOUT = "timeout"
    UNBUILDABLE = "unbuildable"
    UNREACHED = "unreached"

    @property
    def is_missed(self) -> bool:
        return self in (MutantOutcome.SURVIVED, MutantOutcome.UNREACHED)


class Mutant(NamedTuple):
    """One bug: the characters from `begin` to `stop` of the file become `text`."""

    path: str
    line: int  # The first line that it changes, counted from 1.
    kind: str  # One of `syntax.planting.site.Kind`, or PATCH for the reviewer's own.
    before: str  # The whole lines that it changes, without the last line end. Secrets are masked.
    after: str
    begin: int
    stop: int
    text: str  # Not masked: never show or store it.


class UnmutatedFile(NamedTuple):
    path: str
    why: str


@dataclass(frozen=True)
class MutationPlan:
    plants: tuple[Mutant, ...]  # In the order to try them: the riskiest lines first, every line once before any twice.
    sources: Mapping[str, str]  # The text of each file with a plant.
    skipped: tuple[UnmutatedFile, ...]  # Changed code that could not be planted in.

    @property
    def is_cut_short(self) -> bool:
        return any(each.why == OUT_OF_TIME for each in self.skipped)

    def planted(self, plant: Mutant) -> str:
        source = self.sources[plant.path]
        return source[: plant.begin] + plant.text + source[plant.stop :]


class MutantResult(NamedTuple):
    plant: Mutant
    outcome: MutantOutcome
    caught_by: str | None = None  # A test that failed, where the runner names one.


class UntriedMutant(NamedTuple):
    plant: Mutant
    why: str


@dataclass(frozen=True)
class MutationResult:
    """Every plant of the plan is in `mutants` or in `untried`, in the plan's order."""

    mutants: tuple[MutantResult, ...] = ()
    untried: tuple[UntriedMutant, ...] = ()
    fence: Isolation | None = None  # The protections that held. None if nothing had to run.
    is_interrupted: bool = False
    seconds: float = 0.0
    notes: tuple[str, ...] = ()

    def missed(self) -> list[MutantResult]:
        """What the tests did not notice: at most one for a line, and a survivor rather than an unreached one."""
        by_line: dict[tuple[str, int], MutantResult] = {}
        for mutant in self.mutants:
            place = mutant.plant.path, mutant.plant.line
            if mutant.outcome.is_missed and (
                place not in by_line or (mutant.outcome, by_line[place].outcome) == ("survived", "unreached")
            ):
                by_line[place] = mutant
        return list(by_line.values())
