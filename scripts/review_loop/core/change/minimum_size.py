"""A lower bound on a change's size, a file at a time, so that one past a limit is known without reading it all."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise
from typing import NamedTuple

from review_loop.core.change.diff import changed_sizes, find_hunks
from review_loop.core.change.limits import LARGEST_PATCH, LARGEST_REVIEW, MOST_IN_MEMORY, DiffSize
from review_loop.core.change.versions import is_binary
from review_loop.core.git.lfs import pointer_hash
from review_loop.core.git.snapshot import Snapshot

_MAX_FILE_BYTES = 200_000_000
_FILES_AT_ONCE = 30
_BYTES_AT_ONCE = 250_000
_FIRST_ROUND = DiffSize(LARGEST_REVIEW.lines * 5 // 4, LARGEST_REVIEW.size * 5 // 4)
_Texts = Iterable[tuple[str, bytes | None]]


class _Batch(NamedTuple):
    path: str
    lines: list[bytes]
    size: int


def minimum_sizes(
    base: Snapshot, head: Snapshot, paths: Sequence[str], is_counted: Callable[[str], bool]
) -> Iterator[tuple[str, DiffSize]]:
    """Yield sizes by path. Their sum is a lower bound for the counted files, however renames are later paired."""
    old = {path for path in paths if path in base.entries and base.entries[path].is_file}
    new = {path for path in paths if path in head.entries and head.entries[path].is_file}
    for path in filter(is_counted, sorted(old & new)):
        before, after = (dict(_texts(snapshot, [path]))[path] for snapshot in (base, head))
        if before is None or after is None:
            continue
        if max(before.count(b"\n"), after.count(b"\n")) <= LARGEST_PATCH.lines:
            yield path, _changed(before.split(b"\n"), after.split(b"\n"))
        else:
            yield from _changed_in_long_file(path, before, after)
    moved = {base.entries[path].oid for path in old - new} & {head.entries[path].oid for path in new - old} - {None}
    removed = sorted(path for path in old - new if base.entries[path].oid not in moved)
    added = sorted(path for path in new - old if head.entries[path].oid not in moved)
    sides = sorted([(base, removed), (head, added)], key=lambda side: len(side[1]))
    for others, (snapshot, these) in (sides, sides[::-1]):
        if any(map(is_counted, these)):
            yield from _unmatched(_texts(snapshot, filter(is_counted, these)), partial(_texts, *others))


def _texts(snapshot: Snapshot, paths: Iterable[str]) -> _Texts:
    """Yield each file with the line ends that a comparison gives it, or None if it has no lines to compare."""
    for path, small in _small_files(snapshot, iter(paths)):
        data = next(snapshot.read_many([path], _MAX_FILE_BYTES)) if small is None else small
        if data is None or is_binary(data) or pointer_hash(data):
            yield path, None
        else:
            data = data.removeprefix(codecs.BOM_UTF8)
            data = data.replace(b"\r\n", b"\n") if b"\r" in data else data
            yield path, data if not data or data.endswith(b"\n") else data + b"\n"


def _small_files(snapshot: Snapshot, paths: Iterator[str]) -> _Texts:
    """Yield None for a large file. Git is asked for several at once, so they are all in memory together."""
    while batch := list(islice(paths, _FILES_AT_ONCE)):
        yield from zip(batch, snapshot.read_many(batch, LARGEST_PATCH.size), strict=True)


def _changed(old: Sequence[bytes], new: Sequence[bytes]) -> DiffSize:
    removed, added = changed_sizes(find_hunks(old, new), old, new)
    return removed.plus(added)


def _changed_in_long_file(path: str, before: bytes, after: bytes) -> Iterator[tuple[str, DiffSize]]:
    counted = 0
    for these, others in ((after, before), (before, after)):
        for _, size_found in _unmatched([(path, these)], partial(iter, [(path, others)])):
            counted += size_found.lines
            yield path, size_found
    # Reordered lines all match, so also count new pairs of adjacent lines. A changed line makes at most two.
    pairs = set(islice(_neighbours(after), 2 * _FIRST_ROUND.lines))
    pairs.difference_update(_neighbours(before))
    yield path, DiffSize(max(0, len(pairs) // 2 - counted))


def _neighbours(data: bytes) -> Iterator[int]:
    return map(hash, pairwise(chain.from_iterable(batch.lines for batch in _in_batches([("", data)]))))


def _unmatched(these: _Texts, others: Callable[[], _Texts]) -> Iterator[tuple[str, DiffSize]]:
    """Measure the lines of these files that none of the others has. A first small round settles most refusals."""
    batches = _in_batches(these)
    for limit in (_FIRST_ROUND, MOST_IN_MEMORY):
        loaded, in_memory = [], DiffSize()
        for batch in batches:
            loaded.append(batch)
            in_memory = in_memory.plus(DiffSize(len(batch.lines), batch.size))
            if in_memory.exceeds(limit):
                break
        unknown: set[bytes] | None = None
        for other in _in_batches(others() if loaded else ()):
            if unknown is None:
                unknown = set(chain.from_iterable(batch.lines for batch in loaded))
            unknown.difference_update(other.lines)
        for batch in loaded:
            yield batch.path, DiffSize.of(batch.lines if unknown is None else filter(unknown.__contains__, batch.lines))


def _in_batches(files: _Texts) -> Iterator[_Batch]:
    """Yield whole lines, a part of a file at a time."""
    for path, data in files:
        start = 0
        while data and start < len(data):
            stop = data.find(b"\n", min(start + _BYTES_AT_ONCE, len(data) - 1))
            yield _Batch(path, data[start:stop].split(b"\n"), stop - start)
            start = stop + 1
