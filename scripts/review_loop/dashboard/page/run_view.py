"""One run, laid out for `run.html`: what was read, which findings held up, and how its reviewers have done before."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby
from math import ceil
from typing import NamedTuple

from msgspec.structs import asdict, replace

from review_loop.core.findings.finding import Finding, RecordedFinding
from review_loop.core.lines import Lines, format_range
from review_loop.core.models.interface import StopReason
from review_loop.core.text import list_first
from review_loop.dashboard.figures import RunDetail
from review_loop.dashboard.history import counted_members, lines_read_and_given
from review_loop.panel.ledger.misses import Miss
from review_loop.panel.output.document import finding_counts, found_by
from review_loop.panel.output.report import describe_stop, format_spending
from review_loop.panel.receipt import ReviewResult, changed_lines, effective_outcome, unchecked_findings
from review_loop.panel.review import Chunk, Member, RawFinding, RawStatus, Review, Spending, ValidatorOutcome

CELLS = 600  # The diff map always has this many cells, whatever the size of the diff.
# Where chunks share a cell, the earliest of these wins, so one unread line among thousands still shows.
_STATE_PRIORITY = ("unread", "unshown", "sensitive", "spared", "unanswered", "read", "carried", "")
Strip = dict[str, list[range]]  # The cells in each state.
_LAST_ROW = 3  # Of the rows of finding markers under the map.


class FileBand(NamedTuple):
    start: float  # These two are percentages of the map's width.
    width: float
    paths: list[str]  # Files that are too small to see share a band.


class DiffMap:
    """The changed lines from left to right in path order, with a strip of what each reviewer read."""

    def __init__(self, review: Review) -> None:
        self._review, self._omitted = review, {file.path for file in review.context.omitted}
        self._chunks: list[Chunk] = []
        self._indexes_by_path: dict[str, range] = {}
        for path, chunks in review.chunks_by_path.items():
            if path in self._omitted and not any(map(self._is_gap, chunks)):  # It was shown in part, so add a gap.
                chunks = [*chunks, replace(chunks[-1], added=(), removed=())]
            self._indexes_by_path[path] = range(len(self._chunks), len(self._chunks) + len(chunks))
            self._chunks += chunks
        # How many lines were not shown is unknown. Each gap is wide enough to see, up to a tenth of the map in all.
        gap = max(1, sum(map(_size, review.chunks)) / max(50, 10 * len(self._omitted)))
        ends = list(accumulate(gap if self._is_gap(chunk) else max(1, _size(chunk)) for chunk in self._chunks))
        self._edges = [0.0, *(end / ends[-1] for end in ends)]

    def read_by(self, member: Member) -> Strip:
        reads = {read.chunk: read for read in self._review.reads if read.member == member.number}

        def state(chunk: Chunk) -> str:
            if self._is_gap(chunk):
                return "unshown"
            if read := reads.get(chunk.number):
                return "carried" if read.carried_from else "read" if read.is_answered else "unanswered"
            return "spared" if chunk.is_generated and not member.takes_generated else "unread"

        return self._strip(state)

    def read_by_anyone(self) -> Strip:
        reviewers = {member.number for member in self._review.reviewers}
        reads = [read for read in self._review.reads if read.member in reviewers]
        states = {read.chunk: "unanswered" for read in reads}
        states |= {read.chunk: "read" for read in reads if read.is_answered}
        return self._strip(lambda chunk: "unshown" if self._is_gap(chunk) else states.get(chunk.number, "unread"))

    def sensitive(self) -> Strip:
        return self._strip(lambda chunk: "sensitive" if chunk.is_sensitive else "")

    def file_bands(self) -> list[FileBand]:
        bands: list[FileBand] = []
        for path, indexes in self._indexes_by_path.items():
            start, end = 100 * self._edges[indexes.start], 100 * self._edges[indexes.stop]
            if bands and bands[-1].width < 1 and end - start < 1:
                bands[-1].paths.append(path)
                bands[-1] = bands[-1]._replace(width=end - bands[-1].start)
            else:
                bands.append(FileBand(start, end - start, [path]))
        return bands

    def position(self, place: Lines) -> float | None:
        """Return where the nearest changed line is, as a percentage, or None if the file is not in the change."""
        if not (indexes := self._indexes_by_path.get(place.path)):
            return None
        chunks, line = self._chunks, place.start
        index = min(indexes, key=lambda i: max(chunks[i].start - line, line - chunks[i].end, 0))
        lines = chunks[index].added or chunks[index].removed or (0,)
        within = (min(range(len(lines)), key=lambda i: abs(lines[i] - line)) + 0.5) / len(lines)
        start, end = self._edges[index : index + 2]
        return round(100 * (start + (end - start) * within), 2)

    def _is_gap(self, chunk: Chunk) -> bool:
        """Whether the chunk is an empty placeholder for lines that no reviewer was shown."""
        return chunk.path in self._omitted and not _size(chunk)

    def _strip(self, state_of: Callable[[Chunk], str]) -> Strip:
        cells, index = [""] * CELLS, 0
        for state, chunks in groupby(self._chunks, state_of):
            first = min(int(self._edges[index] * CELLS), CELLS - 1)
            index += len(list(chunks))
            for cell in range(first, max(first + 1, ceil(self._edges[index] * CELLS - 1e-9))):
                cells[cell] = min(cells[cell], state, key=_STATE_PRIORITY.index)
        strip, start = defaultdict(list), 0
        for state, same in groupby(cells):
            strip[state].append(range(start, start := start + len(list(same))))
        return {state: ranges for state, ranges in strip.items() if state}


def _size(chunk: Chunk) -> int:
    return len(chunk.added) + len(chunk.removed)


class FindingMarker(NamedTuple):
    position: float
    row: int  # Markers that are near each other go one below another.
    kind: str
    text: str


class FileCoverageRow(NamedTuple):
    path: str
    changed: int
    readers: int  # How many reviewers read the whole file.
    unread: str
    why_omitted: str | None  # Set if it was not shown in full.


class FindingRow(NamedTuple):
    recorded: RecordedFinding
    found_by: str = ""
    outcome: str = ""
    is_carried: bool = False


class DroppedRow(NamedTuple):
    raw: RawFinding
    status: str
    why: str


class CoverageView:
    def __init__(self, result: ReviewResult, misses: Sequence[Miss], dropped: Sequence[DroppedRow]) -> None:
        members = counted_members(result.review)
        self.map, self.files = DiffMap(result.review), _file_rows(result)
        self.markers = list(_markers(self.map, result, misses, dropped))
        self.line_counts = lines_read_and_given(result)
        self.spent = format_spending(Spending.total(member.spending for member in members))
        self.early_stops = defaultdict[tuple[str, str], list[str]](list)  # Names, by how they stopped and any note.
        for member in members:
            if member.stop is not StopReason.DONE:
                self.early_stops[describe_stop(member), member.note].append(member.name)


class RunView:
    def __init__(self, detail: RunDetail) -> None:
        self.detail, result = detail, detail.result
        self.dropped = list(_dropped_rows(result.review)) if result else []
        self.unchecked = unchecked_findings(result.review) if result else []
        self.coverage = result and CoverageView(result, detail.entry.misses, self.dropped)
        if result:
            self.counts, self.kept = asdict(finding_counts(result)), []
            for kept in result.findings:
                reviewers = list_first(found_by(result.review, kept.raw))
                self.kept.append(FindingRow(kept.recorded, reviewers, kept.outcome, bool(kept.raw.earlier)))
        else:  # The findings were handed in, with no record of reading or checking.
            findings = sorted(detail.entry.findings, key=lambda recorded: recorded.finding.severity.rank)
            self.counts = {"raw": len(findings), "live": 0, **Counter[str](found.standing for found in findings)}
            self.kept = list(map(FindingRow, findings))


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
                row = next((row for row in range(_LAST_ROW) if (row, round(position)) not in taken), _LAST_ROW)
                taken.update((row, round(position) + offset) for offset in range(-2, 3))
                yield FindingMarker(position, row, kind, f"{label}: {finding.title}")


def _file_rows(result: ReviewResult) -> list[FileCoverageRow]:
    review, unread, readers, rows = result.review, defaultdict(list), defaultdict(set), []
    for lines in result.coverage.unread:
        side = " (removed)" if lines.side == "removed" else ""
        unread[lines.path].append(format_range(lines.start, lines.end) + side)
    for read in review.reads:
        readers[read.chunk].add(read.member)
    reviewers = {member.number for member in review.reviewers}
    omitted = {file.path: file.why for file in review.context.omitted}
    for path, chunks in review.chunks_by_path.items():
        read_all = 0 if path in omitted else len(reviewers.intersection(*(readers[chunk.number] for chunk in chunks)))
        changed = len(changed_lines(chunks))
        rows.append(FileCoverageRow(path, changed, read_all, list_first(unread[path]), why_omitted=omitted.get(path)))
    return sorted(rows, key=lambda row: not (row.unread or row.why_omitted))
