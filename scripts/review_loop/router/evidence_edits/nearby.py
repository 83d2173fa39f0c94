"""Edits of logic in the function around the evidence."""

from collections.abc import Iterator

from review_loop.core.change.change import Hunk
from review_loop.core.languages.code_text import is_same_code
from review_loop.core.languages.structure.records import Bound
from review_loop.router.evidence_edits.site import EvidenceEdit, EvidenceSide, EvidenceSite
from review_loop.router.signals.signal import Place


def nearby_edits(site: EvidenceSite) -> Iterator[EvidenceEdit]:
    (old_lines, old_name), (new_lines, name) = _lines_around(site.old), _lines_around(site.new)
    old, new, edit = site.old.file.source, site.new.file.source, site.new.program.changed[site.new.file.path]

    def differs(old_span: range, new_span: range) -> bool:
        before, after = old.between(old_span.start, old_span.stop - 1), new.between(new_span.start, new_span.stop - 1)
        return not is_same_code(new.path, before, after)

    if not (name or old_name) or not differs(old_lines, new_lines):
        return
    within = [Hunk(_shared(hunk.old, old_lines), _shared(hunk.new, new_lines)) for hunk in edit.hunks]
    within = [hunk for hunk in within if hunk.old or hunk.new]
    for hunk in [hunk for hunk in within if differs(*hunk)] or within:
        lines = (hunk.new.start, hunk.new.stop - 1) if hunk.new else edit.new_span(hunk.old.start, hunk.old.stop - 1)
        yield EvidenceEdit(Place(edit.path, *lines), f"edits {name or old_name}, around its lines", is_nearby=True)


def _lines_around(side: EvidenceSide) -> tuple[range, str]:
    """The lines of the evidence and the functions at its ends, and what to call those. No name if it is in none.

    A callback belongs to the named function that holds it.
    """
    file, span = side.file, side.span
    named = [
        each
        for each in side.definitions
        if each.binding.bound is Bound.FUNCTION and (each.name[0] or not each.function)
    ]
    begin, stop, names = span.start, span.stop, []
    for at in (span.start, span.stop - 1):
        first, last = file.span(*file.lines(at, at + 1)).start, file.span(*file.lines(at, at + 1)).stop
        around = [
            (each.binding.begin, each.binding.stop, each.name[-1])
            for each in named
            if each.binding.begin < last and first < each.binding.stop
        ]
        functions = [
            (scope.begin, scope.stop, scope.name) for scope in file.scopes_in(range(first, last)) if scope.is_function
        ]
        for low, high, name in around[-1:] or functions[:1]:
            decorations = [
                each.begin for scope in file.scopes_at(low) if scope.begin == low for each in scope.decorations
            ]
            begin, stop = min(begin, low, *decorations), max(stop, high)
            names.append(name if name not in ("", "default") else "the function")
    start, end = file.lines(begin, stop)
    return range(start, end + 1), next(iter(names), "")


def _shared(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))
