"""Turning raw findings into candidates for the validator: locating each in the code, and merging duplicates."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from review_loop.core.findings.finding import Finding
from review_loop.core.findings.matching import is_same_finding
from review_loop.core.findings.quotes import find_quote
from review_loop.core.lines import overlap
from review_loop.core.masking import mask
from review_loop.core.models.catalogue import UNKNOWN_FAMILY
from review_loop.core.text import shorten
from review_loop.panel.inputs.chunks import escape_invisible, patch_rows
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.review import VALIDATOR, Member, RawFinding, RawStatus, Review

_PATCH_PREFIX = re.compile(r"(?m)^(?:\d+[-+ ][ &]|[-+])")
_BACKTICKS = re.compile(r"\A\s*(?:```\w*\n|`+)|`+\s*\Z")
_QUOTE_GAP = re.compile(r"\.\.\.|…|\n")
_MIN_QUOTE_CHARACTERS = 6  # In the longest part of a quote that has gaps.
_MAX_QUOTE_PARTS = 20
_MAX_FINDING_LINES = 60
_QUOTED_LINES, _QUOTED_WIDTH = 3, 500  # Of the code that replaces an inexact quote.


def deduplicate(review: Review, tools: ReviewTools) -> list[RawFinding]:
    """Return each new raw finding with its status. Of several that report one fault, the most severe is kept."""
    new = [raw for raw in review.raw_findings if raw.status is RawStatus.NEW]
    # Findings with a quote come first, so that a complete finding is never merged into a damaged one.
    new.sort(key=lambda raw: (raw.finding.severity.rank, not raw.finding.quote, raw.precedence()))
    # Nothing is merged into a rejected candidate, which was judged without the new findings' arguments.
    candidates, decided = review.live_candidates, []
    for raw in (_located(raw, review, tools) for raw in new):
        if raw.status is RawStatus.MISQUOTED:
            decided.append(raw)
        elif original := next((candidate for candidate in candidates if _is_duplicate(raw, candidate)), None):
            decided.append(replace(raw, status=RawStatus.DUPLICATE, same_as=original.number))
        else:
            candidates.append(raw)
            decided.append(raw)
    merged = replace(review, raw_findings=tuple(decided))
    return [replace(raw, validator=_validator_for(merged, raw).number) if raw.awaits_check else raw for raw in decided]


def _located(raw: RawFinding, review: Review, tools: ReviewTools) -> RawFinding:
    """Return a candidate at its real lines, or mark it misquoted. A bug is kept even if its quote is inexact."""
    given, notes = raw.finding, [raw.note]
    finding = locate(given, review, tools)
    if finding is None and given.is_defect:
        finding = _locate_roughly(given, review, tools)
        if finding is None:
            notes.append("there is no such file or no such lines, so it could not be checked")
        elif given.quote:
            notes.append(f"its quote was not exact, and was replaced. It read: {shorten(given.quote, 300)}")
    elif finding is None:
        notes.append("its quote is not in that file")
    if finding is None:
        return replace(raw, status=RawStatus.MISQUOTED, note="; ".join(filter(None, notes)))
    cited = tuple(lesson for lesson in finding.lessons if tools.lessons.may_cite(lesson, finding))
    if refused := [lesson for lesson in finding.lessons if lesson not in cited]:
        notes.append(f"it cited {', '.join(refused)}, which is not an active lesson for this change")
    finding = replace(finding, lessons=cited)
    return replace(raw, finding=finding, status=RawStatus.CANDIDATE, note="; ".join(filter(None, notes)))


def _is_duplicate(raw: RawFinding, candidate: RawFinding) -> bool:
    """Whether `raw` repeats `candidate`. One reviewer's bugs on different lines never do, even in the same words."""
    new, kept = raw.finding, candidate.finding
    is_separate = new.is_defect and candidate.member == raw.member and not overlap(kept, new)
    return kept.severity.rank <= new.severity.rank and not is_separate and is_same_finding(kept, new)


def _validator_for(review: Review, raw: RawFinding) -> Member:
    """Pick a validator from a family that did not report the finding, and a small model for a minor finding."""
    families, is_minor = review.families_of(raw), not raw.finding.is_defect
    validators = [member for member in review.members if member.role == VALIDATOR]
    return min(validators, key=lambda x: (x.family in families, x.family == UNKNOWN_FAMILY, x.is_small != is_minor))


def locate(finding: Finding, review: Review, tools: ReviewTools) -> Finding | None:
    """Move the finding to the lines where its quote is, since models miscount. None if the quote is not there."""
    path = _resolve_path(finding.path, review, tools)
    as_shown = "\n".join(map(escape_invisible, mask(finding.quote).replace("\r\n", "\n").split("\n")))
    for quote, parts in _interpretations(as_shown):
        matches = [match for part in parts if (match := _nearest_match(part, path, finding.start, review, tools))]
        if len(matches) == len(parts):
            first, last = min(matches)[0], max(end for _, end in matches)
            if last - first >= _MAX_FINDING_LINES:
                first, last = matches[0]
            start, end = finding.start, min(finding.end, max(last, len(tools.lines(path) or ())))
            if not (start <= last and first <= end and 0 <= end - start < _MAX_FINDING_LINES):
                start, end = first, last
            return replace(finding, path=path, start=start, end=end, quote=quote)
    return None


def _locate_roughly(finding: Finding, review: Review, tools: ReviewTools) -> Finding | None:
    """Locate a finding by its quote's letters and digits, or else by line numbers, and requote it from the code."""
    path = _resolve_path(finding.path, review, tools)
    finding, words = replace(finding, path=path), _letters_and_digits(_PATCH_PREFIX.sub("", mask(finding.quote)))
    new, old = tools.lines(path) or [], tools.lines(path, before=True) or []
    by_words = [
        (lines, match)
        for lines in (new, old)
        if len(words) >= _MIN_QUOTE_CHARACTERS
        for match in find_quote(words, list(map(_letters_and_digits, lines)), finding.start)[:1]
    ]
    last = min(max(finding.start, finding.end), finding.start + _MAX_FINDING_LINES - 1)
    by_number = [(x, (finding.start, min(last, len(x)))) for x in (new, old) if 1 <= finding.start <= len(x)]
    for lines, (start, end) in (*by_words, *by_number):
        requoted = replace(finding, start=start, end=end, quote=_code_at(lines, start, end))
        if located := requoted if lines is new else locate(requoted, review, tools):
            return located
    if not (new or old) and (chunks := review.chunks_by_path.get(path)):  # No lines, so quote the patch header.
        return replace(finding, start=1, end=1, quote=chunks[0].text.partition("\n")[0])
    return locate_in_another_file(finding, review, tools)


def locate_in_another_file(finding: Finding, review: Review, tools: ReviewTools) -> Finding | None:
    quote = mask(finding.quote)
    if len(quote.strip()) < 2 * _MIN_QUOTE_CHARACTERS:
        return None
    paths = [path for path in review.chunks_by_path if find_quote(quote, tools.lines(path) or (), 1)]
    return locate(replace(finding, path=paths[0]), review, tools) if len(paths) == 1 else None


def _letters_and_digits(code: str) -> str:
    return re.sub(r"[\W_]+", "", code).casefold()


def _code_at(lines: Sequence[str], start: int, end: int) -> str:
    """Return the first few of these lines or, if they are blank, the nearest line that is not."""
    code = "\n".join(line[:_QUOTED_WIDTH] for line in lines[start - 1 : end][:_QUOTED_LINES])
    nearest = (line[:_QUOTED_WIDTH] for line in (*lines[start - 1 :], *reversed(lines[:start])) if line.strip())
    return code if code.strip() else next(nearest, "")


def _interpretations(given: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each way to read a quote, the strictest first, with the parts of it that must each be found."""
    quotes = dict.fromkeys([given, _PATCH_PREFIX.sub("", given), _PATCH_PREFIX.sub("", _BACKTICKS.sub("", given))])
    yield from ((quote, [quote]) for quote in quotes)
    for quote in quotes:
        parts = [part.strip() for part in _QUOTE_GAP.split(quote) if part.strip()]
        if len(parts) <= _MAX_QUOTE_PARTS and max(map(len, parts), default=0) >= _MIN_QUOTE_CHARACTERS:
            yield quote, parts


def _resolve_path(given: str, review: Review, tools: ReviewTools) -> str:
    """Resolve a partial, absolute or pre-rename path to a changed file, if exactly one matches."""
    path, changed = posixpath.normpath(given.strip().replace("\\", "/")), review.chunks_by_path
    for spelling in (given, path):
        if spelling in changed or tools.lines(spelling) is not None:
            return spelling
    meant = [name for name in changed if f"/{name}".endswith(f"/{path}") or path.endswith(f"/{name}")]
    meant += [escape_invisible(x["path"]) for x in review.context.route.document["files"] if x["old_path"] == path]
    return meant[0] if len(meant) == 1 else path


def _nearest_match(quote: str, path: str, near: int, review: Review, tools: ReviewTools) -> tuple[int, int] | None:
    matches = [*find_quote(quote, tools.lines(path) or (), near), *_matches_in_patch(quote, path, review, tools)]
    return min(matches, key=lambda match: max(match[0] - near, near - match[1], 0), default=None)


def _matches_in_patch(quote: str, path: str, review: Review, tools: ReviewTools) -> Iterator[tuple[int, int]]:
    """Yield line ranges where the patch has the quote. Removed code is placed at the line that follows it."""
    for chunk in review.chunks_by_path.get(path, ()):
        rows = patch_rows(chunk)
        if not rows and find_quote(quote, [chunk.text], 1):
            yield 1, 1
        for side in ([row for row in rows if row.sign != "+"], rows):
            for first, last in find_quote(quote, [row.text for row in side], 1):
                quoted = side[first - 1 : last]
                if tools.lines(path) is None:
                    yield quoted[0].number, max(quoted[0].number, quoted[-1].number)
                elif any(row.sign == "-" for row in quoted):
                    line = next((row.number for row in rows[rows.index(quoted[0]) :] if row.sign != "-"), chunk.end)
                    yield line, line
