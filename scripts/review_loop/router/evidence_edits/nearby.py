"""Edits of logic in the function around the evidence."""

from collections.abc import Iterator

from review_loop.core.change.change import Hunk
from review_loop.core.languages.structure.records import Bound
from review_loop.router.evidence_edits.edit import EvidenceEdit
from review_loop.router.evidence_edits.site import EvidenceSide, EvidenceSite
from review_loop.router.evidence_edits.uses import UseSearch
from review_loop.router.signals.signal import Place


def nearby_edits(site: EvidenceSite) -> Iterator[EvidenceEdit]:
    (old_lines, old_name), (new_lines, name) = _lines_around(site.old), _lines_around(site.new)
    old, new, edit = site.old.file.source, site.new.file.source, site.new.program.changed[site.new.file.path]
    renames = _renamed_functions(site)

    def differs(old_span: range, new_span: range) -> bool:
        before, after = old.between(old_span.start, old_span.stop - 1), new.between(new_span.start, new_span.stop - 1)
        return not site.is_same(before, after, renames)

    if not (name or old_name) or not differs(old_lines, new_lines):
        return
    within = [Hunk(_shared(hunk.old, old_lines), _shared(hunk.new, new_lines)) for hunk in edit.hunks]
    within = [hunk for hunk in within if hunk.old or hunk.new]
    for hunk in [hunk for hunk in within if differs(*hunk)] or within:
        lines = (hunk.new.start, hunk.new.stop - 1) if hunk.new else edit.new_span(hunk.old.start, hunk.old.stop - 1)
        yield EvidenceEdit(Place(edit.path, *lines), f"edits {name or old_name}, around its lines", is_nearby=True)


def _renamed_functions(site: EvidenceSite) -> dict[str, str]:
    """Those whose callers follow. A framework may have called any other by its old name."""
    changed = ((old, new) for old, new in site.definitions if old.name != new.name and site.new.file.is_a_function(new))
    return {
        old.name[-1]: new.name[-1]
        for old, new in changed
        if any(UseSearch(site.new, new).in_its_own_file_and_changed_ones())
    }


def _lines_around(side: EvidenceSide) -> tuple[range, str]:
    """The lines of the evidence and the functions at its ends, and what to call those. No name if it is in none."""
    file, (start, end) = side.file, side.file.lines(side.span.start, side.span.stop)
    functions = [found for line in (start, end) if (found := _function_on(side, line))]
    for begin, stop, _ in functions:
        lines = file.lines(min([begin, *(each.begin for each in file.decorations_of(begin))]), stop)
        start, end = min(start, lines.start), max(end, lines.end)
    names = [name if name not in ("", "default") else "the function" for _, _, name in functions]
    return range(start, end + 1), next(iter(names), "")


def _function_on(side: EvidenceSide, line: int) -> tuple[int, int, str] | None:
    """The offsets and name of the innermost named function on a line. A callback belongs to whatever holds it."""
    span = side.file.span(line, line)
    for each in reversed(side.definitions):
        binding = each.binding
        is_named = each.function is None or (each.name[0] and side.file.is_a_function(each))
        if binding.bound is Bound.FUNCTION and is_named and binding.begin < span.stop and span.start < binding.stop:
            return binding.begin, binding.stop, each.name[-1]
    return next(((each.begin, each.stop, each.name) for each in side.file.scopes_in(span) if each.is_function), None)


def _shared(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))
