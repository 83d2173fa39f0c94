"""Which lines differ between two versions of a file, as hunks and as the rows of a unified diff."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import compress, count
from operator import ne
from typing import AnyStr, NamedTuple

from rapidfuzz.distance import Editops, Indel, Levenshtein

from review_loop.core.change.change import FileChange, FileStatus, Hunk
from review_loop.core.change.limits import LARGEST_PATCH, DiffSize

_MAX_TABLE_BITS = 20_000**2  # The exact method keeps one bit for each pair of lines.


def find_hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[Hunk, ...]:
    """Find the fewest lines to remove and add."""
    shorter = min(len(old), len(new))
    head = _common_length(old, new, shorter)
    tail = _common_length(reversed(old), reversed(new), shorter - head)
    old_middle, new_middle = old[head : len(old) - tail], new[head : len(new) - tail]
    shared = {line: index for index, line in enumerate(set(old_middle).intersection(new_middle))}
    # A line that one side lacks cannot match. Leaving those out keeps a rewritten file cheap.
    old_kept = [number for number, line in enumerate(old_middle, head + 1) if line in shared]
    new_kept = [number for number, line in enumerate(new_middle, head + 1) if line in shared]
    edits = _edit_operations([shared[old[n - 1]] for n in old_kept], [shared[new[n - 1]] for n in new_kept])
    pairs = [
        pair
        for block in (edits.as_matching_blocks() if edits is not None else ())
        for pair in zip(old_kept[block.a : block.a + block.size], new_kept[block.b : block.b + block.size], strict=True)
    ]
    hunks: list[Hunk] = []
    next_old = next_new = head + 1
    for old_number, new_number in [*pairs, (len(old) + 1 - tail, len(new) + 1 - tail)]:
        if old_number > next_old or new_number > next_new:
            _append_hunk(hunks, Hunk(range(next_old, old_number), range(next_new, new_number)), old, new)
        next_old, next_new = old_number + 1, new_number + 1
    return tuple(hunks)


def changed_sizes(hunks: Sequence[Hunk], old: Sequence[AnyStr], new: Sequence[AnyStr]) -> tuple[DiffSize, DiffSize]:
    """Measure the removed lines and the added lines."""
    removed = DiffSize.of(line for hunk in hunks for line in old[hunk.old.start - 1 : hunk.old.stop - 1])
    return removed, DiffSize.of(line for hunk in hunks for line in new[hunk.new.start - 1 : hunk.new.stop - 1])


def _edit_operations(old: list[int], new: list[int]) -> Editops | None:
    """Long files take a method that needs little memory, and may count a few lines more. None if too much differs."""
    if len(old) * len(new) <= _MAX_TABLE_BITS:
        return Indel.editops(old, new)
    distance = Levenshtein.distance(old, new, score_cutoff=LARGEST_PATCH.lines, score_hint=1)
    return Levenshtein.editops(old, new, score_hint=distance) if distance <= LARGEST_PATCH.lines else None


def _common_length(old: Iterable[Hashable], new: Iterable[Hashable], most: int) -> int:
    return min(most, next(compress(count(), map(ne, old, new)), most))


def _append_hunk(hunks: list[Hunk], hunk: Hunk, old: Sequence[Hashable], new: Sequence[Hashable]) -> None:
    # Blank lines and braces let one added or removed block be matched in pieces. Join what can slide together.
    while hunks and not (hunk.old and hunk.new):
        last = hunks[-1]
        gap = hunk.old.start - last.old.stop
        lines, span = (old, hunk.old) if hunk.old else (new, hunk.new)
        if lines[span.start - 1 - gap : span.start - 1] != lines[span.stop - 1 - gap : span.stop - 1]:
            break
        hunks.pop()
        hunk = Hunk(range(last.old.start, hunk.old.stop - gap), range(last.new.start, hunk.new.stop - gap))
    hunks.append(hunk)


class DiffRow(NamedTuple):
    sign: str  # A space, + or -. Empty for a gap.
    old: int | None
    new: int | None
    text: str


def diff_rows(file: FileChange, context: int, also: frozenset[int] = frozenset()) -> Iterator[DiffRow]:
    """`also` holds lines of the new file to show, with their context, though they are not near an edit."""
    wanted = sorted({line + offset for line in also for offset in range(-context, context + 2)})
    rows: list[DiffRow] = []
    old = new = 1
    for hunk in (*file.hunks, None):
        stop = hunk.new.start if hunk else len(file.new_lines) + 1
        # The middle of a long unchanged stretch is never shown, so one row is enough to stand for the gap.
        edges = (*range(new, min(stop, new + context + 1)), *range(max(new, stop - context), stop))
        kept = {*edges, *wanted[bisect_left(wanted, new) : bisect_left(wanted, stop)]}
        rows += [DiffRow(" ", old + line - new, line, file.new_lines[line - 1]) for line in sorted(kept)]
        if hunk:
            rows += [DiffRow("-", line, None, file.old_lines[line - 1]) for line in hunk.old]
            rows += [DiffRow("+", None, line, file.new_lines[line - 1]) for line in hunk.new]
            old, new = hunk.old.stop, hunk.new.stop
    marked = (at for at, row in enumerate(rows) if row.sign != " " or row.new in also)
    shown = sorted({near for at in marked for near in range(max(0, at - context), min(len(rows), at + context + 1))})
    for before, at in zip([None, *shown], shown, strict=False):
        if before is not None and at > before + 1:
            yield DiffRow("", None, None, "")
        yield rows[at]


def status_text(file: FileChange) -> str:
    if file.old_path:
        return f"{file.status} from {file.old_path}"
    return "" if file.status is FileStatus.MODIFIED else file.status
