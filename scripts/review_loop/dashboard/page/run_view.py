"""One run, laid out to answer three questions: what was read, what held, and how its reviewers have done before."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import asdict

from review_loop.core.findings.finding import Finding, RecordedFinding, Standing
from review_loop.core.lines import format_range
from review_loop.core.models.interface import StopReason
from review_loop.core.text import list_first
from review_loop.dashboard.figures import RunDetail
from review_loop.dashboard.measures import groups_of
from review_loop.dashboard.page.diff_map import DiffMap, FileBand, Strip
from review_loop.dashboard.run_tallies import lines_read, sittings
from review_loop.panel.ledger.misses import Miss
from review_loop.panel.output.document import finding_counts, found_by
from review_loop.panel.output.receipt import describe_stop, format_spending
from review_loop.panel.receipt import (
    Coverage,
    ReviewResult,
    changed_lines,
    effective_outcome,
    unchecked_findings,
)
from review_loop.panel.review import Member, RawFinding, RawStatus, Spending, ValidatorOutcome

_LANES = 4


class ReviewerRow(NamedTuple):
    seat: Member
    model: str
    read: int
    given: int
    strip: Strip


class FindingMarker(NamedTuple):
    at: float
    lane: int  # Those that are near each other stand one below another.
    kind: str
    text: str


class FileCoverageRow(NamedTuple):
    path: str
    changed: int
    readers: int  # That had all of it.
    unread: str
    unshown: str | None  # Why, if it was not shown in full.


class CoverageView(NamedTuple):
    coverage: Coverage
    files: list[FileBand]
    anyone: Strip
    sensitive: Strip
    readers: list[ReviewerRow]
    pins: list[FindingMarker]
    rows: list[FileCoverageRow]
    stopped: list[tuple[str, str, str]]  # Who, how, and any note.
    without_tools: list[str]
    spent: str


class FindingRow(NamedTuple):
    recorded: RecordedFinding
    by: str = ""
    outcome: str = ""
    is_carried: bool = False


class RunView(NamedTuple):
    shown: RunDetail
    reading: CoverageView | None  # None for a run that the panel did not make.
    counts: dict[str, int]
    held: list[FindingRow]
    unchecked: list[RawFinding]
    dropped: list[tuple[RawFinding, str, str]]  # With what became of it, and why.


def run_view(shown: RunDetail) -> RunView:
    result = shown.result
    if result is None:
        found = sorted(shown.entry.findings, key=lambda each: each.finding.severity.rank)
        tally = Counter(each.standing for each in found)
        numbers = {"raw": len(found), **{each.value: tally[each] for each in reversed(Standing)}}
        return RunView(shown, None, numbers, list(map(FindingRow, found)), [], [])
    review = result.review
    held = [
        FindingRow(x.recorded, list_first(found_by(review, x.raw)), x.outcome, bool(x.raw.earlier))
        for x in result.findings
    ]
    dropped = [
        (raw, "rejected", raw.reason)
        if effective_outcome(review, raw) is ValidatorOutcome.REJECTED
        else (raw, "misquoted", raw.note)
        for raw in sorted(review.raw_findings, key=RawFinding.precedence)
        if raw.status is RawStatus.MISQUOTED or effective_outcome(review, raw) is ValidatorOutcome.REJECTED
    ]
    return RunView(
        shown,
        _reading(shown, result, dropped),
        asdict(finding_counts(result)),
        held,
        unchecked_findings(review),
        dropped,
    )


def _reading(shown: RunDetail, result: ReviewResult, dropped: list[tuple[RawFinding, str, str]]) -> CoverageView:
    review, lines, sat = result.review, lines_read(result), sittings(result.review)
    drawn = DiffMap(review)
    said: list[tuple[Finding | Miss, str, str]] = [
        *((each, "miss", f"Missed: {each.title}") for each in shown.entry.misses),
        *((x.raw.finding, "held", f"{x.recorded.id}: {x.raw.finding.title}") for x in result.findings),
        *((raw.finding, "unchecked", f"Not checked yet: {raw.finding.title}") for raw in unchecked_findings(review)),
        *((raw.finding, "dropped", f"{fate.capitalize()}: {raw.finding.title}") for raw, fate, _ in dropped),
    ]
    return CoverageView(
        coverage=result.coverage,
        files=drawn.files(),
        anyone=drawn.of_anyone(),
        sensitive=drawn.sensitive(),
        readers=[
            ReviewerRow(x, groups_of(x)[0].detail or "", *lines[x.number], drawn.of_seat(x)) for x in review.reviewers
        ],
        pins=list(_pins(drawn, said)),
        rows=_files(result),
        stopped=_stopped(seat for seat, _ in sat if seat.stop is not StopReason.DONE),
        without_tools=[seat.name for seat in review.active_members if not seat.had_tools],
        spent=format_spending(Spending.total([spent for _, spent in sat])),
    )


def _stopped(seats: Iterable[Member]) -> list[tuple[str, str, str]]:
    alike = defaultdict(list)
    for seat in seats:
        alike[describe_stop(seat), seat.note].append(seat.name)
    return [("Each of " * (len(names) > 1) + list_first(names, 8), *ending) for ending, names in alike.items()]


def _pins(drawn: DiffMap, said: Iterable[tuple[Finding | Miss, str, str]]) -> Iterator[FindingMarker]:
    taken = set[tuple[int, int]]()
    for each, kind, text in said:
        if (at := drawn.place(each)) is not None:
            lane = next((x for x in range(_LANES) if (x, round(at)) not in taken), _LANES - 1)
            taken.update((lane, round(at) + beside) for beside in range(-2, 3))
            yield FindingMarker(at, lane, kind, text)


def _files(result: ReviewResult) -> list[FileCoverageRow]:
    """Those that were not read in full come first."""
    review, unread, had = result.review, defaultdict(list), defaultdict(set)
    for each in result.coverage.unread:
        unread[each.path].append(format_range(each.start, each.end) + " (removed)" * (each.side == "removed"))
    for read in review.reads:
        had[read.chunk].add(read.member)
    reviewers, unshown = {seat.number for seat in review.reviewers}, {x.path: x.why for x in review.context.omitted}
    rows = []
    for path, pieces in review.chunks_by_path.items():
        readers = 0 if path in unshown else len(reviewers.intersection(*(had[x.number] for x in pieces)))
        rows.append(
            FileCoverageRow(path, len(changed_lines(pieces)), readers, list_first(unread[path]), unshown.get(path))
        )
    return sorted(rows, key=lambda each: not (each.unread or each.unshown))
