"""What history adds to a route. A route without an index needs these records too, so they do not import SQLite."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from review_loop.core.output.document import Count, doc
from review_loop.router.signals.signal import Hotspot, Place

HistoryState = Literal["used", "little", "shallow", "partial", "absent", "behind", "unreadable"]
RiskScore = Annotated[float, Meta(ge=0, le=1)]


class HistoryCoverage(Struct, frozen=True):
    state: Annotated[HistoryState, doc("With `absent`, `behind` or `unreadable`, history was not used.")]
    text: str
    commits: Annotated[Count, doc("Up to the policy's commit.")] = 0
    faults: Annotated[Count, doc("The fixes and reverts among them.")] = 0

    @property
    def is_whole(self) -> bool:
        return self.state in ("used", "little")


# The `risk` commands build the index first, so history is never absent, behind or unreadable for them.
_INDEXED = {"allOf": [{"properties": {"state": {"enum": ["used", "little", "shallow", "partial"]}}}]}
IndexedCoverage = Annotated[
    HistoryCoverage, doc("How much history there is to go by."), Meta(extra_json_schema=_INDEXED)
]


class HistoryNote(NamedTuple):
    rule: Literal["past-faults", "missing-partner"]
    text: str
    commits: tuple[str, ...]
    place: Place


class Risk(NamedTuple):
    coverage: HistoryCoverage
    score: float | None = None  # None with too little history. The route then scores by its own reasons.
    notes: tuple[HistoryNote, ...] = ()
    fault_sites: tuple[Hotspot, ...] = ()  # Changed lines where faults were fixed before, the worst first.
