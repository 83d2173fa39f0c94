"""Finding pinned lines in another version of a file, without mistaking a twin for them.

`follow_excerpt` works from the old text, and `find_by_fingerprint` from a fingerprint alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.lessons.evidence.fingerprint import (
    Excerpt,
    Fingerprint,
    LineMatch,
    hash_after,
    hash_before,
    match_at,
    occurrences,
)

MIN_DISTINCT_BYTES = 24  # A shorter skeleton, such as `return None`, turns up in new code by chance.
_NEAR_BYTES, _FAR_BYTES, _FARTHEST_BYTES = 32, 200, 20_000  # How much of the surrounding skeleton is compared.
_MIN_SIMILARITY = 0.7  # Unrelated code scores about 0.4.
_MIN_REPLACEMENT_SIMILARITY = 0.55
_MAX_PLACES_TRIED = 5
_MIN_LANDMARK_BYTES = 16  # A landmark is a line that occurs once in each version.
_MAX_LINES_SCANNED = 300
_MAX_GAP_LINES = 200  # Old neighbours that are further apart no longer mark one place.


class Occurrence(NamedTuple):
    source: SourceFile
    at: int


class Replacement(NamedTuple):
    """The lines that are now where the pinned ones were."""

    start: int
    end: int
    similarity: float
    is_new: bool  # Some of the text is not in the old file, so this is not just a neighbouring line that moved up.

    @property
    def is_an_edit(self) -> bool:
        return self.is_new and self.similarity >= _MIN_SIMILARITY


def follow_excerpt(pinned: Excerpt, now: SourceFile, others: Sequence[SourceFile] = ()) -> LineMatch | None:
    """Find the pinned lines in `now`. Twins are looked for in their own old file, and in the old files `others`."""
    size, ours = pinned.size, Occurrence(pinned.source, pinned.at)
    found = [Occurrence(now, at) for at in occurrences(pinned.needle, now.skeleton)]
    if not found:
        return None
    twins = [
        Occurrence(source, at)
        for source in (pinned.source, *others)
        for at in occurrences(pinned.needle, source.skeleton)
        if (source, at) != ours
    ]
    for place in sorted(found, key=lambda place: -_context_score(ours, place, size))[:_MAX_PLACES_TRIED]:
        if _belongs_to_twin(ours, place, twins, found, size):
            continue
        match = match_at(pinned, pinned.end - pinned.start + 1, now, place.at)
        if match and _is_credible(pinned, place, match, none_vanished=len(found) > len(twins)):
            return match
    return None


def has_same_surroundings(pinned: Excerpt, now: SourceFile) -> bool:
    ours = Occurrence(pinned.source, pinned.at)
    found = (Occurrence(now, at) for at in occurrences(pinned.needle, now.skeleton))
    return any(min(_context_similarity(ours, place, pinned.size, _FAR_BYTES)) >= _MIN_SIMILARITY for place in found)


def _belongs_to_twin(
    ours: Occurrence, place: Occurrence, twins: list[Occurrence], found: list[Occurrence], size: int
) -> bool:
    score = _context_score(ours, place, size)
    rivals = sorted(((_context_score(twin, place, size), twin) for twin in twins), key=lambda rival: -rival[0])
    for claim, twin in rivals[:_MAX_PLACES_TRIED]:
        if claim < score or (claim == score and len(found) > len(twins)):
            break
        # If a copy was deleted, any better-fitting twin takes this place. Otherwise this must be its best place.
        if len(found) <= len(twins) or all(_context_score(twin, other, size) <= claim for other in found):
            return True
    return False


def _is_credible(pinned: Excerpt, place: Occurrence, match: LineMatch, none_vanished: bool) -> bool:
    ours = Occurrence(pinned.source, pinned.at)
    near = _context_similarity(ours, place, pinned.size, _NEAR_BYTES)
    if min(near) == 1 and min(_context_similarity(ours, place, pinned.size, _FAR_BYTES)) >= _MIN_SIMILARITY:
        return True
    replacement = find_replacement(pinned, place.source)
    if replacement and replacement.start <= match.end and match.start <= replacement.end:
        return True
    if replacement and replacement.is_an_edit:  # The lines were edited in place, so this match is a copy.
        return False
    has_old_neighbour = max(_context_similarity(ours, place, pinned.size, _FAR_BYTES)) >= _MIN_SIMILARITY
    return has_old_neighbour or (none_vanished and pinned.size >= MIN_DISTINCT_BYTES)


def _context_score(old: Occurrence, new: Occurrence, size: int) -> float:
    score = sum(_context_similarity(old, new, size, _NEAR_BYTES)) + sum(_context_similarity(old, new, size, _FAR_BYTES))
    if score < 4:
        return score
    old_before, old_after = _around(old, size, _FARTHEST_BYTES)
    new_before, new_after = _around(new, size, _FARTHEST_BYTES)
    return score + (
        Postfix.normalized_similarity(old_before, new_before) + Prefix.normalized_similarity(old_after, new_after)
    )


def _context_similarity(old: Occurrence, new: Occurrence, size: int, reach: int) -> tuple[float, float]:
    """The similarity of the `reach` bytes before the two places, and of those after them."""
    (old_before, old_after), (new_before, new_after) = _around(old, size, reach), _around(new, size, reach)
    return Indel.normalized_similarity(old_before, new_before), Indel.normalized_similarity(old_after, new_after)


def _around(place: Occurrence, size: int, reach: int) -> tuple[bytes, bytes]:
    skeleton = place.source.skeleton
    return skeleton[max(0, place.at - reach) : place.at], skeleton[place.at + size : place.at + size + reach]


def find_replacement(pinned: Excerpt, now: SourceFile) -> Replacement | None:
    """Find what is now in the pinned lines' place. None if nothing like them took it."""
    old, new = _lines_to_align(pinned, now)
    blocks = Indel.editops(
        [pinned.source.rows[n - 1] for n in old], [now.rows[n - 1] for n in new]
    ).as_matching_blocks()
    became = {old[block.a + step]: new[block.b + step] for block in blocks for step in range(block.size)}
    ours = [line for line in old if pinned.start <= line <= pinned.end]
    above = max((line for line in became if line < pinned.start), default=0)
    below = min((line for line in became if line > pinned.end), default=len(pinned.source.lines) + 1)
    low = became.get(ours[0], became.get(above, 0) + 1)
    high = became.get(ours[-1], became.get(below, len(now.lines) + 1) - 1)
    gap = [line for line in new if low <= line <= high]
    if not gap:
        return None
    kept = [became[at] for at in ours if at in became and len(pinned.source.rows[at - 1]) >= _MIN_LANDMARK_BYTES]
    only_ours_went = all(line in ours for line in old if above < line < below)
    start, end = gap[0], gap[-1]
    if not only_ours_went or (len(gap) > 2 * len(ours) + 2 and not (ours[0] in became and ours[-1] in became)):
        start, end = _most_similar_span(pinned, now, gap)
        start, end = min([start, *kept]), max([end, *kept])
    similarity = Indel.normalized_similarity(pinned.needle, now.skeleton[now.offsets[start - 1] : now.offsets[end]])
    if similarity < _MIN_REPLACEMENT_SIMILARITY and not kept and not only_ours_went:
        return None
    is_new = any(row not in pinned.source.skeleton for row in now.rows[start - 1 : end])
    return Replacement(start, end, similarity, is_new)


def _most_similar_span(pinned: Excerpt, now: SourceFile, gap: list[int]) -> tuple[int, int]:
    def similarity(line: int) -> float:
        at = now.offsets[line - 1]
        return Indel.normalized_similarity(pinned.needle[:1000], now.skeleton[at : at + min(pinned.size, 1000)])

    start = max(gap[:_MAX_LINES_SCANNED], key=similarity)
    stop = now.offsets[start - 1] + pinned.size
    return start, min((line for line in gap if line >= start), key=lambda line: abs(now.offsets[line] - stop))


def _lines_to_align(pinned: Excerpt, now: SourceFile) -> tuple[list[int], list[int]]:
    """The non-blank lines between the nearest landmarks: their numbers in the old file, and in the new."""
    then = pinned.source
    above = _landmark(then, now, range(pinned.start - 1, 0, -1)) or (1, 1)
    below = _landmark(then, now, range(pinned.end + 1, len(then.lines) + 1)) or (len(then.lines), len(now.lines))
    low, high = above[1], below[1]
    if high < low:  # One landmark has moved, so trust the one nearer the pinned lines.
        span = 2 * (below[0] - above[0])
        low, high = (low, low + span) if pinned.start - above[0] <= below[0] - pinned.end else (high - span, high)
    return (
        [line for line in range(above[0], below[0] + 1) if then.rows[line - 1]],
        [line for line in range(max(low, 1), min(high, len(now.lines)) + 1) if now.rows[line - 1]],
    )


def _landmark(then: SourceFile, now: SourceFile, lines: range) -> tuple[int, int] | None:
    """The first of these lines that occurs once in each file: its old number and its new one."""
    for line in lines[:_MAX_LINES_SCANNED]:
        row = then.rows[line - 1]
        if len(row) >= _MIN_LANDMARK_BYTES and now.row_counts[row] == 1 and then.rows.count(row) == 1:
            return line, now.rows.index(row) + 1
    return None


def find_by_fingerprint(
    wanted: Fingerprint, start: int, end: int, now: SourceFile, *, is_own_file: bool
) -> LineMatch | None:
    """Find the lines that were pinned as `start` to `end`. None if the match could be a twin."""
    found = []
    for at in wanted.candidates(now.skeleton):
        if match := match_at(wanted, end - start + 1, now, at):
            sides = (hash_before(now, at) == wanted.before) + (hash_after(now, at + wanted.size) == wanted.after)
            found.append((-sides, abs(match.start - start), match))
    if not found:
        return None
    sides, match = -min(found)[0], min(found)[2]
    if sides == 2 and wanted.has_unique_context:
        return match
    if len(found) < wanted.copies or (wanted.has_twin_elsewhere and not is_own_file):
        return None
    gap = gap_between_neighbours(wanted, start, now) if sides < 2 else None
    if gap and (match.end < gap.start or gap.stop <= match.start):
        return None  # Something else is between their old neighbours, so this is a copy.
    is_unique = wanted.copies == 1 and (wanted.size >= MIN_DISTINCT_BYTES or (is_own_file and len(found) == 1))
    return match if sides > 0 or is_unique else None


def gap_between_neighbours(wanted: Fingerprint, start: int, now: SourceFile) -> range | None:
    """The lines between the old neighbours of the pinned lines, if both are still there. Empty if nothing is."""
    lines = [line for line in range(1, len(now.offsets) + 1) if line > len(now.rows) or now.rows[line - 1]]
    openings = [line for line in lines if hash_before(now, now.offsets[line - 1]) == wanted.before]
    closings = [line for line in lines if hash_after(now, now.offsets[line - 1]) == wanted.after]
    places = [range(low, high) for low in openings[:50] for high in closings[:50] if 0 <= high - low <= _MAX_GAP_LINES]
    return min(places, key=lambda place: (abs(place.start - start), len(place)), default=None)
