"""What history adds to a route."""

from typing import Literal, NamedTuple

from review_loop.router.signals.signal import Place

HistoryState = Literal["used", "little", "shallow", "partial", "absent", "behind", "unreadable"]


class HistoryCoverage(NamedTuple):
    """How much history there was to go by."""

    state: HistoryState
    text: str
    commits: int = 0
    faults: int = 0

    @property
    def is_whole(self) -> bool:
        return self.state in ("used", "little")


class HistoryNote(NamedTuple):
    rule: Literal["past-faults", "missing-partner"]
    text: str
    commits: tuple[str, ...]
    place: Place


class FaultSite(NamedTuple):
    """Changed lines where faults were mended before."""

    place: Place
    why: str


class Risk(NamedTuple):
    standing: HistoryCoverage
    score: float | None = None  # None where the other signals have to set it.
    notes: tuple[HistoryNote, ...] = ()
    troubles: tuple[FaultSite, ...] = ()  # The worst first.
