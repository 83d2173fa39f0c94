"""From raw findings to candidates, with no model: the quote must be there, and what is said twice is said once."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from review_loop.findings.model import Finding, Severity
from review_loop.findings.quotes import places_of
from review_loop.findings.words import likeness, topic
from review_loop.keys import without_keys
from review_loop.models.catalogue import UNKNOWN
from review_loop.panel.desk import Desk
from review_loop.panel.model import VALIDATOR, Fate, Raw, Review, Seat
from review_loop.panel.pieces import rows_in, visible

_PREFIX = re.compile(r"(?m)^(?:\d+[-+ ][ &]|[-+])")
_ELLIPSIS = re.compile(r"(?m)^\s*(?:\.\.\.|…)\s*$")
_LONGEST_PLACE = 60  # Lines.
_NEAR = 2


def sift(review: Review, desk: Desk) -> list[Raw]:
    """What becomes of each new one. The gravest of its kind stands for the others."""
    new = sorted((each for each in review.raws if each.fate is Fate.NEW), key=lambda each: each.precedence)
    candidates, sifted = [each for each in review.raws if each.fate is Fate.CANDIDATE], []
    active = {each.id for each in review.dossier.lessons if each.is_active}
    for raw in new:
        finding = placed(raw.finding, review, desk)
        if finding is None:
            sifted.append(raw._replace(fate=Fate.MISQUOTED, note="its quote is not in that file"))
            continue
        uncited = [each for each in finding.lessons if each not in active]  # R6
        finding = finding._replace(lessons=tuple(each for each in finding.lessons if each in active))
        note = f"it cited {', '.join(uncited)}, which is not an active lesson for this change" * bool(uncited)
        raw = raw._replace(finding=finding, note=note, fate=Fate.CANDIDATE)
        as_grave = (each for each in candidates if each.finding.severity.rank <= finding.severity.rank)
        if twin := next((each for each in as_grave if is_same_matter(each.finding, finding)), None):
            raw = raw._replace(fate=Fate.DUPLICATE, same_as=twin.number)
        else:
            candidates.append(raw)
        sifted.append(raw)
    whole = replace(review, raws=tuple(sifted))
    return [x._replace(validator=_validator(whole, x).number) if x.awaits_check else x for x in sifted]


def placed(finding: Finding, review: Review, desk: Desk) -> Finding | None:
    """At the lines where its quote is, since models miscount. None if it is nowhere in that file or its patch."""
    path = posixpath.normpath(finding.path.strip())
    typed = "\n".join(map(visible, without_keys(finding.quote).replace("\r\n", "\n").split("\n")))
    for quote in dict.fromkeys((typed, _PREFIX.sub("", typed))):
        parts = [quote], [part for part in _ELLIPSIS.split(quote) if part.strip()]
        for found in ([_place(each, path, finding.start, review, desk) for each in some] for some in parts):
            places = [each for each in found if each]
            if places and len(places) == len(found):
                first, last = min(places)[0], max(end for _, end in places)
                is_right = finding.start <= last and first <= finding.end < finding.start + _LONGEST_PLACE
                end = min(finding.end, max(last, len(desk.lines(path) or ())))
                start, end = (finding.start, end) if is_right else (first, last)
                return finding._replace(path=path, start=start, end=end, quote=quote)
    return None


def _place(quote: str, path: str, near: int, review: Review, desk: Desk) -> tuple[int, int] | None:
    places = [*places_of(quote, desk.lines(path) or (), near), *_in_patch(quote, path, review, desk)]
    return min(places, key=lambda place: max(place[0] - near, near - place[1], 0), default=None)


def _in_patch(quote: str, path: str, review: Review, desk: Desk) -> Iterator[tuple[int, int]]:
    """Removed code stands at the line that follows it. A finding on a file with no lines rests on its header."""
    for piece in review.pieces_by_path.get(path, ()):
        rows = rows_in(piece)
        if not rows and places_of(quote, [piece.text], 1):
            yield 1, 1
        for shown in ([row for row in rows if row[1] != "+"], rows):
            for first, last in places_of(quote, [text for _, _, text in shown], 1):
                if desk.lines(path) is None:
                    yield shown[first - 1][0], max(shown[first - 1][0], shown[last - 1][0])
                elif any(sign == "-" for _, sign, _ in shown[first - 1 : last]):
                    after = rows[rows.index(shown[first - 1]) :]
                    line = next((number for number, sign, _ in after if sign != "-"), piece.end)
                    yield line, line


def is_same_matter(first: Finding, second: Finding) -> bool:
    """One line can hold two faults, so place alone is not enough. Words from the code say nothing of which it is."""
    is_near = first.path == second.path and first.start - _NEAR <= second.end and second.start <= first.end + _NEAR
    if not is_near:
        return False
    code = topic(first.quote, second.quote, first.path)
    titles = [topic(each.title) - code for each in (first, second)]
    wholes = [topic(each.title, each.body) - code for each in (first, second)]
    is_alike = likeness(*titles) > 0.5 or (likeness(*wholes) >= 0.4 and len(wholes[0] & wholes[1]) > 3)
    return is_alike or first.title.lower() == second.title.lower()


def _validator(review: Review, raw: Raw) -> Seat:
    """From another family if there is one, and a small model for a small matter."""
    finders, is_small = review.families_of(raw), raw.finding.severity in (Severity.IMPROVEMENT, Severity.NITPICK)
    seats: Sequence[Seat] = [each for each in review.seats if each.role == VALIDATOR]
    return min(seats, key=lambda x: (x.family in finders, x.family == UNKNOWN, x.is_small != is_small))
