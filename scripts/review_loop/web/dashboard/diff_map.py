"""The map of a diff: its changed lines from left to right in path order, and a strip for each reviewer."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, groupby
from math import ceil
from typing import NamedTuple

from review_loop.findings.model import Finding
from review_loop.panel.misses import Miss
from review_loop.panel.model import Piece, Read, Review, Seat

CELLS = 600  # However large the diff.
# Where pieces share a cell the first of these wins, so one unread line among thousands still shows.
_STATES = ("unread", "unshown", "sensitive", "spared", "unanswered", "read", "carried", "")
Strip = dict[str, list[tuple[int, int]]]  # For each state, the first cell and the width of each stretch.


class Span(NamedTuple):
    start: float  # These two are percentages of the whole.
    width: float
    paths: list[str]  # Files that are too small to see stand together.


class DiffMap:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._unshown = {each.path for each in review.dossier.unshown}
        sizes = [max(1, len(each.added) + len(each.removed)) for each in review.pieces]
        # How many lines such a file has is unknown. Each is made wide enough to see, up to a tenth of the map in all.
        least = sum(sizes) / max(50, 10 * len(self._unshown))
        widths = (
            max(size, least) if x.path in self._unshown else size for x, size in zip(review.pieces, sizes, strict=True)
        )
        ends = list(accumulate(widths))
        self._edges = [0.0, *(end / ends[-1] for end in ends)]
        self._reads = defaultdict[int, dict[int, Read]](dict)
        for read in review.reads:
            self._reads[read.seat][read.piece] = read

    def of_seat(self, seat: Seat) -> Strip:
        def state(piece: Piece) -> str:
            if piece.path in self._unshown:  # Its piece is only a heading, so to have had that is not to have read it.
                return "unshown"
            if read := self._reads[seat.number].get(piece.number):
                return "carried" if read.carried_from else "read" if read.is_answered else "unanswered"
            return "spared" if piece.is_generated and not seat.takes_generated else "unread"

        return self._strip(state)

    def of_anyone(self) -> Strip:
        read = {piece for seat in self._review.reviewers for piece in self._reads[seat.number]}
        return self._strip(lambda x: "unshown" if x.path in self._unshown else "read" if x.number in read else "unread")

    def sensitive(self) -> Strip:
        return self._strip(lambda piece: "sensitive" * piece.is_sensitive)

    def files(self) -> list[Span]:
        spans: list[Span] = []
        for path, pieces in self._review.pieces_by_path.items():
            start, end = 100 * self._edges[pieces[0].number], 100 * self._edges[pieces[-1].number + 1]
            if spans and spans[-1].width < 1 and end - start < 1:
                spans[-1].paths.append(path)
                spans[-1] = spans[-1]._replace(width=end - spans[-1].start)
            else:
                spans.append(Span(start, end - start, [path]))
        return spans

    def place(self, said: Finding | Miss) -> float | None:
        """The percentage at which its nearest changed line stands. None if its file is not in the change."""
        pieces = self._review.pieces_by_path.get(said.path)
        if not pieces:
            return None
        piece = min(pieces, key=lambda x: max(x.start - said.start, said.start - x.end, 0))
        lines = piece.added or piece.removed or (0,)
        within = (min(range(len(lines)), key=lambda at: abs(lines[at] - said.start)) + 0.5) / len(lines)
        start, end = self._edges[piece.number : piece.number + 2]
        return round(100 * (start + (end - start) * within), 2)

    def _strip(self, state_of: Callable[[Piece], str]) -> Strip:
        cells = [""] * CELLS
        for state, pieces in groupby(self._review.pieces, state_of):
            for cell in self._cells(list(pieces)):
                cells[cell] = min(cells[cell], state, key=_STATES.index)
        return _stretches(cells)

    def _cells(self, pieces: Sequence[Piece]) -> range:
        first = min(int(self._edges[pieces[0].number] * CELLS), CELLS - 1)
        return range(first, max(first + 1, ceil(self._edges[pieces[-1].number + 1] * CELLS - 1e-9)))


def _stretches(cells: Iterable[str]) -> Strip:
    strip, at = defaultdict(list), 0
    for state, same in groupby(cells):
        width = len(list(same))
        if state:
            strip[state].append((at, width))
        at += width
    return dict(strip)
