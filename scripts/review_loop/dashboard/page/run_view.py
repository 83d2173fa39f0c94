"""One run, laid out for `run.html`: what was read, which findings held up, and how its reviewers have done before."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import asdict

from review_loop.core.findings.finding import Finding, RecordedFinding
from review_loop.core.lines import format_range
from review_loop.core.models.interface import StopReason
from review_loop.core.text import list_first
from review_loop.dashboard.figures import RunDetail
from review_loop.dashboard.history import counted_members, lines_read_and_given
from review_loop.dashboard.page.diff_map import DiffMap
from review_loop.panel.ledger.misses import Miss
from review_loop.panel.output.document import finding_counts, found_by
from review_loop.panel.output.receipt import describe_stop, format_spending
from review_loop.panel.receipt import ReviewResult, changed_lines, effective_outcome, unchecked_findings
from review_loop.panel.review import RawFinding, RawStatus, Review, Spending, ValidatorOutcome

_MARKER_ROWS = 4


class FindingMarker(NamedTuple):
    position: float
    row: int  # Markers that are near each other go one below another.
    kind: str
    text: str


class FileCoverageRow(NamedTuple):
    path: str
    changed: int
    readers: int  # The number that read all of it.
    unread: str
    why_omitted: str | None  # Set if it was not shown in full.


class CoverageView(NamedTuple):
    map: DiffMap
    line_counts: dict[int, tuple[int, int]]  # Read and given, by reviewer.
    markers: list[FindingMarker]
    files: list[FileCoverageRow]
    early_stops: dict[tuple[str, str], list[str]]  # Members' names, by how they stopped and any note on it.
    spent: str


class FindingRow(NamedTuple):
    recorded: RecordedFinding
    found_by: str = ""
    outcome: str = ""
    is_carried: bool = False


class DroppedRow(NamedTuple):
    raw: RawFinding
    status: str
    why: str


class RunView(NamedTuple):
    detail: RunDetail
    counts: dict[str, int]
    kept: list[FindingRow]
    unchecked: Sequence[RawFinding] = ()
    dropped: Sequence[DroppedRow] = ()
    coverage: CoverageView | None = None  # None for a run that the panel did not make.


def make_run_view(detail: RunDetail) -> RunView:
    if not (result := detail.result):
        findings = sorted(detail.entry.findings, key=lambda recorded: recorded.finding.severity.rank)
        standings = Counter[str](recorded.standing for recorded in findings)
        return RunView(detail, {"raw": len(findings), "live": 0, **standings}, list(map(FindingRow, findings)))
    review, dropped, diff_map = result.review, list(_dropped_rows(result.review)), DiffMap(result.review)
    members, early_stops = counted_members(review), defaultdict(list)
    for member in members:
        if member.stop is not StopReason.DONE:
            early_stops[describe_stop(member), member.note].append(member.name)
    coverage = CoverageView(
        map=diff_map,
        line_counts=lines_read_and_given(result),
        markers=list(_markers(diff_map, result, detail.entry.misses, dropped)),
        files=_file_rows(result),
        early_stops=early_stops,
        spent=format_spending(Spending.total(member.spending for member in members)),
    )
    kept = [
        FindingRow(
            each.recorded, list_first(found_by(review, each.raw)), each.outcome, is_carried=bool(each.raw.earlier)
        )
        for each in result.findings
    ]
    return RunView(detail, asdict(finding_counts(result)), kept, unchecked_findings(review), dropped, coverage)


def _dropped_rows(review: Review) -> Iterator[DroppedRow]:
    for raw in sorted(review.raw_findings, key=RawFinding.precedence):
        if effective_outcome(review, raw) is ValidatorOutcome.REJECTED:
            yield DroppedRow(raw, "rejected", raw.reason)
        elif raw.status is RawStatus.MISQUOTED:
            yield DroppedRow(raw, "misquoted", raw.note)


def _markers(
    diff_map: DiffMap, result: ReviewResult, misses: Sequence[Miss], dropped: Sequence[DroppedRow]
) -> Iterator[FindingMarker]:
    labelled: dict[str, list[tuple[Finding | Miss, str]]] = {
        "miss": [(miss, "Missed") for miss in misses],
        "held": [(kept.raw.finding, kept.recorded.id) for kept in result.findings],
        "unchecked": [(raw.finding, "Not checked yet") for raw in unchecked_findings(result.review)],
        "dropped": [(row.raw.finding, row.status.capitalize()) for row in dropped],
    }
    taken = set[tuple[int, int]]()
    for kind, findings in labelled.items():
        for finding, label in findings:
            if (position := diff_map.position(finding)) is not None:
                row = next(
                    (row for row in range(_MARKER_ROWS) if (row, round(position)) not in taken), _MARKER_ROWS - 1
                )
                taken.update((row, round(position) + offset) for offset in range(-2, 3))
                yield FindingMarker(position, row, kind, f"{label}: {finding.title}")


def _file_rows(result: ReviewResult) -> list[FileCoverageRow]:
    """The files that were not read in full come first."""
    review, unread, readers, rows = result.review, defaultdict(list), defaultdict(set), []
    for lines in result.coverage.unread:
        unread[lines.path].append(
            format_range(lines.start, lines.end) + (" (removed)" if lines.side == "removed" else "")
        )
    for read in review.reads:
        readers[read.chunk].add(read.member)
    reviewers = {member.number for member in review.reviewers}
    omitted = {file.path: file.why for file in review.context.omitted}
    for path, chunks in review.chunks_by_path.items():
        read_all = 0 if path in omitted else len(reviewers.intersection(*(readers[chunk.number] for chunk in chunks)))
        changed = len(changed_lines(chunks))
        rows.append(FileCoverageRow(path, changed, read_all, list_first(unread[path]), why_omitted=omitted.get(path)))
    return sorted(rows, key=lambda row: not (row.unread or row.why_omitted))
