"""What inspecting a change yields."""

from typing import NamedTuple

from review_loop.levels import Level


class Place(NamedTuple):
    """Lines of the file as the change leaves it. A deleted file keeps its old name and numbers."""

    path: str
    start: int
    end: int


class Signal(NamedTuple):
    name: str  # Stable, for programs: `removed-guard`.
    level: Level
    text: str  # One short sentence for a person, without the path and line.
    place: Place | None = None
    is_claim: bool = False  # The change speaks to its reviewer. That is reported and ignored (R4).


class Hotspot(NamedTuple):
    """A changed place worth reading even though no signal points at it."""

    place: Place
    why: str


class Inspection(NamedTuple):
    signals: tuple[Signal, ...]  # The most serious first.
    size: int  # Lines added and removed, without generated files and lock files.
    weight: float  # The size that matters for risk: code counts in full; tests, docs and comments for less.
    hotspots: tuple[Hotspot, ...]  # The best first; every changed file with readable lines has at least one.
