"""What `findings submit`, `findings list` and the `ledger` commands print as JSON."""

from typing import Annotated, Any

from msgspec import UNSET, Struct, UnsetType, field

from review_loop.core.findings.finding import FindingEntry, Run
from review_loop.core.models.interface import StopReason
from review_loop.core.output.document import Document, doc
from review_loop.panel.ledger.misses import Miss, ReportedMiss
from review_loop.panel.output.document import ReviewEntry
from review_loop.panel.review import Verdict

ExportedTables = dict[str, list[dict[str, str | float | None]]]


class RunEntry(Run, frozen=True):
    verdict: Annotated[Verdict | None, doc("From `ledger list`. Null unless the panel made it.")] | UnsetType = UNSET


class TurnEntry(Struct):
    member: str = field(name="seat")
    at: str
    seconds: float
    input: int | None
    output: int | None
    cached: int | None
    cache_written: int | None
    cost: float | None
    reason: Annotated[str, doc("The back end's own word for why the reply ended.")]
    stop: Annotated[StopReason | None, doc("Set if the reply could not be used.")]
    text: str


class ReturnEntry(Struct):
    member: str = field(name="seat")
    at: str
    tool: Annotated[str, doc("`message` for what review-loop sent without being asked.")]
    arguments: Any
    text: str


class LoggedReview(ReviewEntry):
    run: int
    turns: Annotated[list[TurnEntry], doc("Each reply of a model.")]
    returns: Annotated[list[ReturnEntry], doc("All that a model was given.")]


class FindingsDocument(Document, kw_only=True):
    """What `review-loop findings submit|list` and `ledger list|show|export` print."""

    SCHEMA = "findings"
    run: Annotated[int | None, doc("From `submit`. Null if withheld, or not recorded.")] | UnsetType = UNSET
    withheld: Annotated[bool, doc("An apprentice has yet to submit, so any findings that wait on them are left out.")]
    runs: list[RunEntry] | UnsetType = UNSET
    findings: list[FindingEntry]
    reviews: Annotated[list[LoggedReview], doc("From `ledger show` and `export`.")] | UnsetType = UNSET
    misses: Annotated[list[Miss], doc("From `ledger show` and `export`.")] | UnsetType = UNSET
    reports: Annotated[list[ReportedMiss], doc("Misses from comments. From `list` and `export`.")] | UnsetType = UNSET
    ledger_version: Annotated[int, doc("From `ledger export`. The layout of `tables`.")] | UnsetType = UNSET
    tables: Annotated[ExportedTables, doc("From `ledger export`, for `ledger import` alone.")] | UnsetType = UNSET


class MissDocument(Document):
    """What `review-loop ledger miss` prints."""

    SCHEMA = "miss"
    miss: Miss
