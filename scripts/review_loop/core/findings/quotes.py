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
    """Return the file's lines, or None if it is missing, too large or unreadable."""
    try:
        data = snapshot.read(path, LARGEST_COMPARED)
    except Unreadable:
        return None
    return None if data is None else split_lines(data.decode("utf-8-sig", "backslashreplace"))


def find_quote(quote: str, lines: Sequence[str], near: int) -> list[tuple[int, int]]:
    """Return the first and last line of each match, the nearest first. A masked quote matches the real lines too."""
    matches = _matches(quote, lines)
    if not matches and has_placeholder(quote):
        matches = _matches(restore_secrets(quote, "\n".join(lines)), lines)
    return sorted(matches, key=lambda match: (abs(match[0] - near), match))


def _matches(quote: str, lines: Sequence[str]) -> set[tuple[int, int]]:
    unspaced, needle = ["".join(line.split()).encode() for line in lines], "".join(quote.split()).encode()
    starts = list(accumulate(map(len, unspaced), initial=0))
    offsets = occurrences(needle, b"".join(unspaced)) if needle else ()
    return {(bisect_right(starts, offset), bisect_right(starts, offset + len(needle) - 1)) for offset in offsets}
