"""Finding pinned lines from their fingerprint alone."""

from review_loop.lessons.fingerprint import Fingerprint, Match, hash_after, hash_before, match_at
from review_loop.lessons.follow import DISTINCT
from review_loop.syntax.tokens import Source

_FARTHEST = 200  # Lines between the old neighbours, beyond which they no longer mark one place.


def recognise(wanted: Fingerprint, start: int, end: int, now: Source, *, is_own_file: bool) -> Match | None:
    """The lines that were pinned as `start` to `end`, if a twin can be ruled out."""
    found = []
    for at in wanted.candidates(now.skeleton):
        if match := match_at(wanted, end - start + 1, now, at):
            sides = (hash_before(now, at) == wanted.before) + (hash_after(now, at + wanted.size) == wanted.after)
            found.append((-sides, abs(match.start - start), match))
    if not found:
        return None
    sides, match = -min(found)[0], min(found)[2]
    if sides == 2 and wanted.is_told_by_context:
        return match
    if len(found) < wanted.copies or (wanted.has_twin_elsewhere and not is_own_file):
        return None
    if sides < 2 and (gap := old_place(wanted, start, now)) and (match.end < gap.start or gap.stop <= match.start):
        return None  # Something else stands between their old neighbours, so this is a copy.
    if sides == 0 and not (wanted.copies == 1 and (wanted.size >= DISTINCT or (is_own_file and len(found) == 1))):
        return None
    return match


def old_place(wanted: Fingerprint, start: int, now: Source) -> range | None:
    """The lines between the old neighbours of the pinned lines, if both are still there. Empty if nothing is."""
    lines = [line for line in range(1, len(now.offsets) + 1) if line > len(now.rows) or now.rows[line - 1]]
    openings = [line for line in lines if hash_before(now, now.offsets[line - 1]) == wanted.before]
    closings = [line for line in lines if hash_after(now, now.offsets[line - 1]) == wanted.after]
    places = [range(low, high) for low in openings[:50] for high in closings[:50] if 0 <= high - low <= _FARTHEST]
    return min(places, key=lambda place: (abs(place.start - start), len(place)), default=None)
