"""From leads to a short list: one for each matter, the weightiest first, and not all of one kind."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from review_loop.core.findings.matching import containment
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import SuggestionKind
from review_loop.lessons.suggestions.candidate import CodePlace, LessonCandidate
from review_loop.lessons.suggestions.code import ProductCode
from review_loop.lessons.suggestions.from_comments import gives_reason

_NEAR = 3  # Lines.
_SHORT_FUNCTION = 15
# What is left of a weight, for each one chosen before that shares this with it.
_SAME_SOURCE, _SAME_FUNCTION, _SAME_MATTER = 0.94, 0.7, 0.55
_AGREED = 1.2  # Times the weight of a comment.


def is_one_place(code: ProductCode, first: CodePlace | None, second: CodePlace | None) -> bool:
    if not first or not second or first.path != second.path:
        return False
    function = _shared_function(code, first, second)
    if (
        function
        and first.gap_to(second) <= 2 * _SHORT_FUNCTION
        and len(code.files[first.path].code_of(function)) <= _SHORT_FUNCTION
    ):
        return True
    return first.gap_to(second) <= (_NEAR if function else 0)


def _shared_function(code: ProductCode, first: CodePlace, second: CodePlace) -> str:
    """Of two places in one file."""
    file = code.files.get(first.path)
    return ours if file and (ours := file.function_at(first.end)) == file.function_at(second.end) else ""


def borne_out(comments: Iterable[LessonCandidate], fixes: Sequence[LessonCandidate]) -> Iterator[LessonCandidate]:
    """A warning weighs more if a fix of the same matter stands at it, unless it has told all already."""
    for lead in comments:
        near = (fix for fix in fixes if fix.place and lead.place and lead.place.gap_to(fix.place) <= _NEAR)
        if fix := next((fix for fix in near if _is_alike(fix, lead, 2, 0.3)), None):
            ours, theirs = lead.draft.source, fix.draft.source
            quote = f"{shorten(ours.quote, 500)} | {shorten(theirs.quote, 500)}"
            source = ours._replace(text=f"{ours.text}, and {theirs.text}", quote=quote, commits=fix.commits)
            draft = lead.draft._replace(source=source)
            weight = lead.weight * (1 if gives_reason(ours.quote) else _AGREED)
            yield lead._replace(draft=draft, weight=weight, commits=fix.commits)
        else:
            yield lead


def merged(code: ProductCode, leads: Iterable[LessonCandidate]) -> list[LessonCandidate]:
    """The weightiest at a place speaks for it, and answers to the ids of the others."""
    by_path: dict[str, list[LessonCandidate]] = defaultdict(list)
    for lead in sorted(leads, key=_order):
        kept = by_path[lead.place.path if lead.place else ""]
        twins = (
            at for at, x in enumerate(kept) if _is_alike(x, lead, 4, 0.7) or is_one_place(code, x.place, lead.place)
        )
        if (at := next(twins, None)) is None:
            kept.append(lead)
        else:
            # Only its ids are taken. Its commits may have another cause, and would blur the story.
            draft = kept[at].draft
            kept[at] = kept[at]._replace(draft=draft._replace(aliases=(*draft.aliases, *lead.draft.ids)))
    return [lead for kept in by_path.values() for lead in kept]


def _is_alike(first: LessonCandidate, second: LessonCandidate, words: int, share: float) -> bool:
    return len(first.matter & second.matter) >= words and containment(first.matter, second.matter) >= share


def _order(lead: LessonCandidate) -> tuple[bool, float, str]:
    # An override speaks for its place, so that the draft is known to tell of findings (R11).
    return lead.draft.source.kind != SuggestionKind.OVERRIDE, -lead.weight, lead.draft.id


def best(code: ProductCode, leads: Sequence[LessonCandidate], limit: int) -> list[LessonCandidate]:
    waiting, chosen = sorted(leads, key=_order), list[LessonCandidate]()
    worth = [lead.weight for lead in waiting]
    while waiting and len(chosen) < limit:
        at = worth.index(max(worth))
        chosen.append(waiting.pop(at))
        del worth[at]
        worth = [each * _left(code, chosen[-1], lead) for each, lead in zip(worth, waiting, strict=True)]
    return chosen


def _left(code: ProductCode, chosen: LessonCandidate, lead: LessonCandidate) -> float:
    if not chosen.place or not lead.place:
        return 1
    is_one_file = chosen.place.path == lead.place.path
    if _is_alike(chosen, lead, 2 if is_one_file else 3, 0.3) or set(chosen.commits) & set(lead.commits):
        return _SAME_MATTER
    if is_one_file and _shared_function(code, chosen.place, lead.place):
        return _SAME_FUNCTION
    return _SAME_SOURCE if chosen.draft.source.kind == lead.draft.source.kind != SuggestionKind.OVERRIDE else 1
