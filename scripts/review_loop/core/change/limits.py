"""How much of a change is read. The limits are on what differs, and only those that guard memory are on whole files."""

from collections.abc import Iterable
from typing import NamedTuple

LONG_LINE = 5_000  # Characters. Nobody writes a longer line by hand.
LARGEST_COMPARED = 25_000_000  # Bytes of one version of a file.


class DiffSize(NamedTuple):
    """The size of changed lines. A long line counts only up to LONG_LINE, since it can be left out by itself."""

    lines: int = 0
    size: int = 0

    @classmethod
    def of(cls, lines: Iterable[str] | Iterable[bytes]) -> "DiffSize":
        lengths = list(map(len, lines))
        return cls(len(lengths), sum(lengths) - sum(length - LONG_LINE for length in lengths if length > LONG_LINE))

    def plus(self, other: "DiffSize") -> "DiffSize":
        return DiffSize(self.lines + other.lines, self.size + other.size)

    def exceeds(self, limit: "DiffSize") -> bool:
        return self.lines > limit.lines or self.size > limit.size

    def describe(self) -> str:
        return f"{self.lines:,} lines or {self.size / 1e6:g} MB"


LARGEST_PATCH = DiffSize(40_000, 2_000_000)  # Added to one file, or removed from it.
LARGEST_REVIEW = DiffSize(200_000, 20_000_000)
MOST_INSPECTED = DiffSize(250_000, 25_000_000)  # By a route. It is above a review's limit, so a review misses nothing.
MOST_IN_MEMORY = DiffSize(2_500_000, 100_000_000)  # The whole text of the changed files, before and after.
