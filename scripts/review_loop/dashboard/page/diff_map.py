"""The map of a diff: its changed lines from left to right in path order, with a strip of what each reviewer read."""

from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate, groupby
from math import ceil
from typing import NamedTuple

from msgspec.structs import replace

from review_loop.core.lines import Lines
from review_loop.panel.review import Chunk, Member, Review

CELLS = 600  # However large the diff is.
# Where chunks share a cell, the earliest of these wins, so one unread line among thousands still shows.
_STATES = ("unread", "unshown", "sensitive", "spared", "unanswered", "read", "carried", "")
Strip = dict[str, list[range]]  # The cells in each state.


class FileBand(NamedTuple):
    start: float  # These two are percentages of the map's width.
    width: float
    paths: list[str]  # Files that are too small to see share a band.


class DiffMap:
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
        states = {read.chunk: "unanswered" for read in reads} | {
            read.chunk: "read" for read in reads if read.is_answered
        }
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
        """Such a chunk only names its file, so a reviewer that was given it has read nothing."""
        return chunk.path in self._omitted and not _size(chunk)

    def _strip(self, state_of: Callable[[Chunk], str]) -> Strip:
        cells, index = [""] * CELLS, 0
        for state, chunks in groupby(self._chunks, state_of):
            first = min(int(self._edges[index] * CELLS), CELLS - 1)
            index += len(list(chunks))
            for cell in range(first, max(first + 1, ceil(self._edges[index] * CELLS - 1e-9))):
                cells[cell] = min(cells[cell], state, key=_STATES.index)
        strip, start = defaultdict(list), 0
        for state, same in groupby(cells):
            strip[state].append(range(start, start := start + len(list(same))))
        return {state: ranges for state, ranges in strip.items() if state}


def _size(chunk: Chunk) -> int:
    return len(chunk.added) + len(chunk.removed)
