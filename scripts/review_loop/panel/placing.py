"""The quote check. It forgives how a model writes code down, and nothing that is not in the file or its patch."""

import posixpath
import re
from collections.abc import Iterator

from review_loop.findings.model import Finding
from review_loop.findings.quotes import places_of
from review_loop.masking import mask
from review_loop.panel.desk import Desk
from review_loop.panel.model import Review
from review_loop.panel.pieces import rows_in, visible

_PREFIX = re.compile(r"(?m)^(?:\d+[-+ ][ &]|[-+])")
_BACKTICKS = re.compile(r"\A\s*(?:```\w*\n|`+)|`+\s*\Z")
_GAP = re.compile(r"\.\.\.|…|\n")
_SHORTEST_PART = 6  # Characters, of the longest part of a quote with gaps.
_MOST_PARTS = 20
_LONGEST_PLACE = 60  # Lines.


def placed(finding: Finding, review: Review, desk: Desk) -> Finding | None:
    """At the lines where its quote is, since models miscount. None if it is not there."""
    path = _path(finding.path, review, desk)
    typed = "\n".join(map(visible, mask(finding.quote).replace("\r\n", "\n").split("\n")))
    for quote, parts in _readings(typed):
        places = [place for part in parts if (place := _place(part, path, finding.start, review, desk))]
        if len(places) == len(parts):
            first, last = min(places)[0], max(end for _, end in places)
            first, last = (first, last) if last - first < _LONGEST_PLACE else places[0]
            start, end = finding.start, min(finding.end, max(last, len(desk.lines(path) or ())))
            if not (start <= last and first <= end and 0 <= end - start < _LONGEST_PLACE):
                start, end = first, last
            return finding._replace(path=path, start=start, end=end, quote=quote)
    return None


def _readings(typed: str) -> Iterator[tuple[str, list[str]]]:
    """The quote, and the parts of it that must each be found. The strictest comes first."""
    forms = dict.fromkeys([typed, _PREFIX.sub("", typed), _PREFIX.sub("", _BACKTICKS.sub("", typed))])
    yield from ((quote, [quote]) for quote in forms)
    for quote in forms:
        parts = [part.strip() for part in _GAP.split(quote) if part.strip()]
        if len(parts) <= _MOST_PARTS and max(map(len, parts), default=0) >= _SHORTEST_PART:
            yield quote, parts


def _path(typed: str, review: Review, desk: Desk) -> str:
    """A path that can only mean one changed file means that file."""
    path, changed = posixpath.normpath(typed.strip().replace("\\", "/")), review.pieces_by_path
    for each in (typed, path):
        if each in changed or desk.lines(each) is not None:
            return each
    meant = [name for name in changed if f"/{name}".endswith(f"/{path}") or path.endswith(f"/{name}")]
    meant += [visible(x["path"]) for x in review.dossier.route.document["files"] if x["old_path"] == path]
    return meant[0] if len(meant) == 1 else path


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
