"""A changed file as the rows of a unified diff."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from review_loop.change.model import FileChange, Status


class Row(NamedTuple):
    sign: str  # A space, + or -. Empty for a gap.
    old: int | None
    new: int | None
    text: str


def rows_of(file: FileChange, context: int, also: frozenset[int] = frozenset()) -> Iterator[Row]:
    """`also` holds lines of the new file to show, with their context, though they are not near an edit."""
    wanted = sorted({line + offset for line in also for offset in range(-context, context + 2)})
    rows: list[Row] = []
    old = new = 1
    for hunk in (*file.hunks, None):
        stop = hunk.new.start if hunk else len(file.new_lines) + 1
        # The middle of a long unchanged stretch is never shown, so one row is enough to stand for the gap.
        edges = (*range(new, min(stop, new + context + 1)), *range(max(new, stop - context), stop))
        kept = {*edges, *wanted[bisect_left(wanted, new) : bisect_left(wanted, stop)]}
        rows += [Row(" ", old + line - new, line, file.new_lines[line - 1]) for line in sorted(kept)]
        if hunk:
            rows += [Row("-", line, None, file.old_lines[line - 1]) for line in hunk.old]
            rows += [Row("+", None, line, file.new_lines[line - 1]) for line in hunk.new]
            old, new = hunk.old.stop, hunk.new.stop
    marked = (at for at, row in enumerate(rows) if row.sign != " " or row.new in also)
    shown = sorted({near for at in marked for near in range(max(0, at - context), min(len(rows), at + context + 1))})
    for before, at in zip([None, *shown], shown, strict=False):
        if before is not None and at > before + 1:
            yield Row("", None, None, "")
        yield rows[at]


def status_text(file: FileChange) -> str:
    return (
        f"{file.status} from {file.old_path}"
        if file.old_path
        else ""
        if file.status is Status.MODIFIED
        else file.status
    )
