"""Finding quoted code in a file, whatever its spacing."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from review_loop.core.change.limits import LARGEST_COMPARED
from review_loop.core.git.snapshot import Snapshot, Unreadable
from review_loop.core.lessons.evidence.fingerprint import occurrences
from review_loop.core.masking import has_placeholder, restore_secrets
from review_loop.core.text import split_lines


def file_lines(snapshot: Snapshot, path: str) -> list[str] | None:
    try:
        data = snapshot.read(path, LARGEST_COMPARED)
    except Unreadable:
        return None
    return None if data is None else split_lines(data.decode("utf-8-sig", "backslashreplace"))


def find_quote(quote: str, lines: Sequence[str], near: int) -> list[tuple[int, int]]:
    """The first and last line of each place, the nearest first. A masked quote is found in the real lines too."""
    places = _places(quote, lines)
    if not places and has_placeholder(quote):
        places = _places(restore_secrets(quote, "\n".join(lines)), lines)
    return sorted(places, key=lambda place: (abs(place[0] - near), place))


def _places(quote: str, lines: Sequence[str]) -> set[tuple[int, int]]:
    rows, needle = ["".join(line.split()).encode() for line in lines], "".join(quote.split()).encode()
    starts = list(accumulate(map(len, rows), initial=0))
    found = occurrences(needle, b"".join(rows)) if needle else ()
    return {(bisect_right(starts, at), bisect_right(starts, at + len(needle) - 1)) for at in found}
