"""The map of a diff: its changed lines from left to right in path order, and a strip for each reviewer."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, groupby
from math import ceil
from typing import NamedTuple

from msgspec.structs import replace

from review_loop.core.findings.finding import Finding
from review_loop.panel.ledger.misses import Miss
from review_loop.panel.review import Chunk, ChunkRead, Member, Review

CELLS = 600  # However large the diff.
# Where pieces share a cell the first of these wins, so one unread line among thousands still shows.
_STATES = ("unread", "unshown", "sensitive", "spared", "unanswered", "read", "carried", "")
Strip = dict[str, list[tuple[int, int]]]  # For each state, the first cell and the width of each stretch.


class FileBand(NamedTuple):
    start: float  # These two are percentages of the whole.
    width: float
    paths: list[str]  # Files that are too small to see stand together.


class DiffMap:
    def __init__(self, review: Review) -> None:
        self._review, self._unshown = review, {each.path for each in review.context.omitted}
        self._parts = list(self._parts_of(review))
        # How many lines were not shown is unknown. Each gap is wide enough to see, up to a tenth of the map in all.
        gap = max(1, sum(map(_lines, review.chunks)) / max(50, 10 * len(self._unshown)))
        ends = list(accumulate(gap if self._is_gap(each) else max(1, _lines(each)) for each in self._parts))
        self._edges = [0.0, *(end / ends[-1] for end in ends)]
        self._indexes = defaultdict[str, list[int]](list)  # Of each file's parts.
        for index, part in enumerate(self._parts):
            self._indexes[part.path].append(index)
        self._reads = defaultdict[int, dict[int, ChunkRead]](dict)
        for read in review.reads:
            self._reads[read.member][read.chunk] = read

    def of_seat(self, seat: Member) -> Strip:
        def state(piece: Chunk) -> str:
            if self._is_gap(piece):
                return "unshown"
            if read := self._reads[seat.number].get(piece.number):
                return "carried" if read.carried_from else "read" if read.is_answered else "unanswered"
            return "spared" if piece.is_generated and not seat.takes_generated else "unread"

        return self._strip(state)

    def of_anyone(self) -> Strip:
        reads = [read for seat in self._review.reviewers for read in self._reads[seat.number].values()]
        states = {read.chunk: "unanswered" for read in reads} | {x.chunk: "read" for x in reads if x.is_answered}
        return self._strip(lambda piece: "unshown" if self._is_gap(piece) else states.get(piece.number, "unread"))

    def sensitive(self) -> Strip:
        return self._strip(lambda piece: "sensitive" if piece.is_sensitive else "")

    def files(self) -> list[FileBand]:
        spans: list[FileBand] = []
        for path, indexes in self._indexes.items():
            start, end = 100 * self._edges[indexes[0]], 100 * self._edges[indexes[-1] + 1]
            if spans and spans[-1].width < 1 and end - start < 1:
                spans[-1].paths.append(path)
                spans[-1] = spans[-1]._replace(width=end - spans[-1].start)
            else:
                spans.append(FileBand(start, end - start, [path]))
        return spans

    def place(self, said: Finding | Miss) -> float | None:
        """The percentage at which its nearest changed line stands. None if its file is not in the change."""
        if said.path not in self._indexes:
            return None
        parts = [(index, self._parts[index]) for index in self._indexes[said.path]]
        index, piece = min(parts, key=lambda x: max(x[1].start - said.start, said.start - x[1].end, 0))
        lines = piece.added or piece.removed or (0,)
        within = (min(range(len(lines)), key=lambda at: abs(lines[at] - said.start)) + 0.5) / len(lines)
        start, end = self._edges[index : index + 2]
        return round(100 * (start + (end - start) * within), 2)

    def _parts_of(self, review: Review) -> Iterator[Chunk]:
        """The pieces, and a gap after any file that was shown only in part."""
        for path, pieces in review.chunks_by_path.items():
            yield from pieces
            if path in self._unshown and not any(map(self._is_gap, pieces)):
                yield replace(pieces[-1], added=(), removed=())

    def _is_gap(self, piece: Chunk) -> bool:
        """Such a piece only names its file, so to have been given it is not to have read anything."""
        return piece.path in self._unshown and not _lines(piece)

    def _strip(self, state_of: Callable[[Chunk], str]) -> Strip:
        cells, index = [""] * CELLS, 0
        for state, parts in groupby(self._parts, state_of):
            first = min(int(self._edges[index] * CELLS), CELLS - 1)
            index += len(list(parts))
            for cell in range(first, max(first + 1, ceil(self._edges[index] * CELLS - 1e-9))):
                cells[cell] = min(cells[cell], state, key=_STATES.index)
        return _stretches(cells)


def _lines(piece: Chunk) -> int:
    return len(piece.added) + len(piece.removed)


def _stretches(cells: Iterable[str]) -> Strip:
    strip, at = defaultdict(list), 0
    for state, same in groupby(cells):
        width = len(list(same))
        if state:
            strip[state].append((at, width))
        at += width
    return dict(strip)
