"""Each planted bug, with what the spec's checks and the project's own tests made of it."""

from collections.abc import Sequence
from typing import NamedTuple

from review_loop.mutation.model import Outcome, Plant


class Planted(NamedTuple):
    plant: Plant
    checks: Outcome | None = None  # None if it was not tried against them.
    tests: Outcome | None = None
    is_caught_late: bool = False  # The check that caught it was written after reading.

    @property
    def is_caught_by_checks(self) -> bool:
        return self.checks in (Outcome.CAUGHT, Outcome.TIMEOUT)

    @property
    def missed_by(self) -> tuple[str, ...]:
        sides = (("checks", self.checks), ("tests", self.tests))
        return tuple(name for name, outcome in sides if outcome and outcome.is_missed)


def survivors(plants: Sequence[Planted]) -> list[Planted]:
    """At most one for a line, and first those that nothing noticed."""

    def rank(each: Planted) -> tuple[int, bool, bool]:
        return -len(each.missed_by), "tests" not in each.missed_by, Outcome.SURVIVED not in (each.checks, each.tests)

    by_line: dict[tuple[str, int], Planted] = {}
    for each in sorted((each for each in plants if each.missed_by), key=rank):
        by_line.setdefault((each.plant.path, each.plant.line), each)
    return list(by_line.values())
