"""Finding the code that a finding is about: by its quote, or for a misquoted bug, by whatever else it gives."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from review_loop.core.findings.finding import Finding
from review_loop.core.findings.quotes import find_quote
from review_loop.core.masking import mask
from review_loop.panel.inputs.chunks import rows_in, visible
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.review import Review

_PREFIX = re.compile(r"(?m)^(?:\d+[-+ ][ &]|[-+])")
_BACKTICKS = re.compile(r"\A\s*(?:```\w*\n|`+)|`+\s*\Z")
_GAP = re.compile(r"\.\.\.|…|\n")
_SHORTEST_PART = 6  # Characters, of the longest part of a quote with gaps.
_MOST_PARTS = 20
_LONGEST_PLACE = 60  # Lines.
_QUOTED_LINES, _QUOTED_WIDTH = 3, 500  # Of the code that replaces an inexact quote.
_PUNCTUATION = re.compile(r"[\W_]+")


def placed(finding: Finding, review: Review, desk: ReviewTools) -> Finding | None:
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


def placed_roughly(finding: Finding, review: Review, desk: ReviewTools) -> Finding | None:
    """For a finding whose quote is not in its file. It gets the code that is really there as its quote.

    None if there is no such file, or no such lines.
    """
    path = _path(finding.path, review, desk)
    finding, words = finding._replace(path=path), _words(_PREFIX.sub("", mask(finding.quote)))
    new, old = desk.lines(path) or [], desk.lines(path, before=True) or []
    alike = [
        (lines, *place)
        for lines in (new, old)
        if len(words) >= _SHORTEST_PART
        for place in find_quote(words, list(map(_words, lines)), finding.start)[:1]
    ]
    numbered = [
        (lines, finding.start, min(max(finding.start, finding.end), finding.start + _LONGEST_PLACE - 1, len(lines)))
        for lines in (new, old)
        if 1 <= finding.start <= len(lines)
    ]
    for lines, start, end in (*alike, *numbered):
        there = finding._replace(start=start, end=end, quote=_code_at(lines, start, end))
        if found := there if lines is new else placed(there, review, desk):
            return found
    if not (new or old) and (pieces := review.pieces_by_path.get(path)):  # It has no lines, so its header stands in.
        return finding._replace(start=1, end=1, quote=pieces[0].text.partition("\n")[0])
    return placed_elsewhere(finding, review, desk)


def placed_elsewhere(finding: Finding, review: Review, desk: ReviewTools) -> Finding | None:
    """In the one other changed file that has its whole quote."""
    quote = mask(finding.quote)
    if len(quote.strip()) < 2 * _SHORTEST_PART:
        return None
    paths = [path for path in review.pieces_by_path if find_quote(quote, desk.lines(path) or (), 1)]
    return placed(finding._replace(path=paths[0]), review, desk) if len(paths) == 1 else None


def _words(code: str) -> str:
    return _PUNCTUATION.sub("", code).casefold()


def _code_at(lines: Sequence[str], start: int, end: int) -> str:
    """The first of these lines, or if they are blank, the nearest line that is not."""
    own = "\n".join(line[:_QUOTED_WIDTH] for line in lines[start - 1 : end][:_QUOTED_LINES])
    others = (line[:_QUOTED_WIDTH] for line in (*lines[start - 1 :], *reversed(lines[:start])) if line.strip())
    return own if own.strip() else next(others, "")


def _readings(typed: str) -> Iterator[tuple[str, list[str]]]:
    """The quote, and the parts of it that must each be found. The strictest comes first."""
    forms = dict.fromkeys([typed, _PREFIX.sub("", typed), _PREFIX.sub("", _BACKTICKS.sub("", typed))])
    yield from ((quote, [quote]) for quote in forms)
    for quote in forms:
        parts = [part.strip() for part in _GAP.split(quote) if part.strip()]
        if len(parts) <= _MOST_PARTS and max(map(len, parts), default=0) >= _SHORTEST_PART:
            yield quote, parts


def _path(typed: str, review: Review, desk: ReviewTools) -> str:
    """A path that can only mean one changed file means that file."""
    path, changed = posixpath.normpath(typed.strip().replace("\\", "/")), review.pieces_by_path
    for each in (typed, path):
        if each in changed or desk.lines(each) is not None:
            return each
    meant = [name for name in changed if f"/{name}".endswith(f"/{path}") or path.endswith(f"/{name}")]
    meant += [visible(x["path"]) for x in review.dossier.route.document["files"] if x["old_path"] == path]
    return meant[0] if len(meant) == 1 else path


def _place(quote: str, path: str, near: int, review: Review, desk: ReviewTools) -> tuple[int, int] | None:
    places = [*find_quote(quote, desk.lines(path) or (), near), *_in_patch(quote, path, review, desk)]
    return min(places, key=lambda place: max(place[0] - near, near - place[1], 0), default=None)


def _in_patch(quote: str, path: str, review: Review, desk: ReviewTools) -> Iterator[tuple[int, int]]:
    """Removed code stands at the line that follows it. A finding on a file with no lines rests on its header."""
    for piece in review.pieces_by_path.get(path, ()):
        rows = rows_in(piece)
        if not rows and find_quote(quote, [piece.text], 1):
            yield 1, 1
        for shown in ([row for row in rows if row[1] != "+"], rows):
            for first, last in find_quote(quote, [text for _, _, text in shown], 1):
                if desk.lines(path) is None:
                    yield shown[first - 1][0], max(shown[first - 1][0], shown[last - 1][0])
                elif any(sign == "-" for _, sign, _ in shown[first - 1 : last]):
                    after = rows[rows.index(shown[first - 1]) :]
                    line = next((number for number, sign, _ in after if sign != "-"), piece.end)
                    yield line, line
