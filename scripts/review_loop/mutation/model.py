"""Planted bugs, and what became of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from review_loop.fence.isolation import Isolation

PATCH = "patch"
DEFAULT_BUDGET = 300
OUT_OF_TIME = "was not reached within the time budget"


class Outcome(StrEnum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    TIMEOUT = "timeout"
    UNBUILDABLE = "unbuildable"
    UNREACHED = "unreached"

    @property
    def is_missed(self) -> bool:
        return self in (Outcome.SURVIVED, Outcome.UNREACHED)


class Plant(NamedTuple):
    """One bug: the characters from `begin` to `stop` of the file become `text`."""

    path: str
    line: int  # The first line that it changes, counted from 1.
    kind: str  # One of `syntax.planting.site.Kind`, or PATCH for the reviewer's own.
    before: str  # The whole lines that it changes, without the last line end. Secrets are masked.
    after: str
    begin: int
    stop: int
    text: str  # Not masked: never show or store it.


class Skipped(NamedTuple):
    path: str
    why: str


@dataclass(frozen=True)
class Plan:
    plants: tuple[Plant, ...]  # In the order to try them: the riskiest lines first, every line once before any twice.
    sources: Mapping[str, str]  # The text of each file with a plant.
    skipped: tuple[Skipped, ...]  # Changed code that could not be planted in.

    @property
    def is_cut_short(self) -> bool:
        return any(each.why == OUT_OF_TIME for each in self.skipped)

    def planted(self, plant: Plant) -> str:
        source = self.sources[plant.path]
        return source[: plant.begin] + plant.text + source[plant.stop :]


class Mutant(NamedTuple):
    plant: Plant
    outcome: Outcome
    caught_by: str | None = None  # A test that failed, where the runner names one.


class Untried(NamedTuple):
    plant: Plant
    why: str


@dataclass(frozen=True)
class Trial:
    """Every plant of the plan is in `mutants` or in `untried`, in the plan's order."""

    mutants: tuple[Mutant, ...] = ()
    untried: tuple[Untried, ...] = ()
    fence: Isolation | None = None  # The protections that held. None if nothing had to run.
    is_interrupted: bool = False
    seconds: float = 0.0
    notes: tuple[str, ...] = ()

    def missed(self) -> list[Mutant]:
        """What the tests did not notice: at most one for a line, and a survivor rather than an unreached one."""
        by_line: dict[tuple[str, int], Mutant] = {}
        for mutant in self.mutants:
            place = mutant.plant.path, mutant.plant.line
            if mutant.outcome.is_missed and (
                place not in by_line or (mutant.outcome, by_line[place].outcome) == ("survived", "unreached")
            ):
                by_line[place] = mutant
        return list(by_line.values())
