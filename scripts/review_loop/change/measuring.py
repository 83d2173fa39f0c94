"""The least that a change holds, a file at a time, so that one past a limit is known without reading all of it."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BytesIO
from itertools import islice

from review_loop.change.hunks import find_hunks
from review_loop.change.limits import LARGEST_PATCH, MOST_HELD, Amount
from review_loop.change.sides import is_binary
from review_loop.git.lfs import pointed_at
from review_loop.git.snapshot import Snapshot

_LARGEST_MEASURED = 200_000_000
_LINES_AT_ONCE = 50_000


def least_amounts(
    base: Snapshot, head: Snapshot, paths: Sequence[str], counts: Callable[[str], bool]
) -> Iterator[tuple[str, Amount]]:
    """Changed lines, by path. However files pair up as renames, those that count have no fewer than these in all."""
    old = {path for path in paths if path in base.entries and base.entries[path].is_file}
    new = {path for path in paths if path in head.entries and head.entries[path].is_file}
    for path in filter(counts, sorted(old & new)):
        before, after = (next(_texts(snapshot, [path]))[1] for snapshot in (base, head))
        if before is None or after is None:
            continue
        if max(before.count(b"\n"), after.count(b"\n")) <= LARGEST_PATCH.lines:
            yield path, _changed(before.split(b"\n"), after.split(b"\n"))
        else:
            yield from _unmatched([(path, after)], [(path, before)])
            yield from _unmatched([(path, before)], [(path, after)])
    removed, added = _without_moves(base, sorted(old - new), head, sorted(new - old))
    sides = sorted([(base, removed), (head, added)], key=lambda side: len(side[1]))
    for others, (snapshot, these) in (sides, sides[::-1]):
        if any(map(counts, these)):
            yield from _unmatched(_texts(snapshot, filter(counts, these)), _texts(*others))


def _without_moves(base: Snapshot, removed: list[str], head: Snapshot, added: list[str]) -> tuple[list[str], list[str]]:
    moved = {base.entries[path].oid for path in removed} & {head.entries[path].oid for path in added} - {None}
    kept = [path for path in removed if base.entries[path].oid not in moved]
    return kept, [path for path in added if head.entries[path].oid not in moved]


def _texts(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
    """With the line ends that a comparison gives them. None for a file that has no lines to compare."""
    for path in paths:
        data = next(snapshot.read_many([path], _LARGEST_MEASURED))
        if data is None or is_binary(data, path) or pointed_at(data):
            yield path, None
        else:
            data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
            yield path, data if not data or data.endswith(b"\n") else data + b"\n"


def _changed(old: Sequence[bytes], new: Sequence[bytes]) -> Amount:
    hunks = find_hunks(old, new)
    removed = Amount.of(line for hunk in hunks for line in old[hunk.old.start - 1 : hunk.old.stop - 1])
    return removed.plus(Amount.of(line for hunk in hunks for line in new[hunk.new.start - 1 : hunk.new.stop - 1]))


def _unmatched(
    these: Iterable[tuple[str, bytes | None]], others: Iterable[tuple[str, bytes | None]]
) -> Iterator[tuple[str, Amount]]:
    """The lines of these files that none of the others holds."""
    known: set[int] = set()
    for _, lines in _in_batches(others):
        known.update(map(hash, lines))
        if len(known) > MOST_HELD.lines:
            return
    for path, lines in _in_batches(these):
        yield path, Amount.of([line[:-1] for line in lines if hash(line) not in known])


def _in_batches(files: Iterable[tuple[str, bytes | None]]) -> Iterator[tuple[str, list[bytes]]]:
    for path, data in files:
        stream = BytesIO(data or b"")
        while lines := list(islice(stream, _LINES_AT_ONCE)):
            yield path, lines
