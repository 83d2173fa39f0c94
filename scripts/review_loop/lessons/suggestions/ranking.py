"""Rank candidates into a short list: one for each place, the strongest first, with varied sources and topics."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from review_loop.core.findings.matching import containment
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import SuggestionKind
from review_loop.lessons.suggestions.candidate import CodePlace, LessonCandidate
from review_loop.lessons.suggestions.code import ProductCode
from review_loop.lessons.suggestions.from_comments import gives_reason

_NEAR_LINES = 3
_SHORT_FUNCTION_LINES = 15
# A candidate's weight is multiplied by one of these for each candidate already chosen that it resembles.
_SAME_SOURCE, _SAME_FUNCTION, _SAME_TOPIC = 0.94, 0.7, 0.55
_SUPPORTED_COMMENT_FACTOR = 1.2


def is_same_place(code: ProductCode, first: CodePlace | None, second: CodePlace | None) -> bool:
    if not first or not second or first.path != second.path:
        return False
    function = _shared_function(code, first, second)
    if not function:
        return first.gap_to(second) == 0
    is_short = len(code.files[first.path].code_of(function)) <= _SHORT_FUNCTION_LINES
    return first.gap_to(second) <= (2 * _SHORT_FUNCTION_LINES if is_short else _NEAR_LINES)


def _shared_function(code: ProductCode, first: CodePlace, second: CodePlace) -> str:
    file = code.files.get(first.path)
    return ours if file and (ours := file.function_at(first.end)) == file.function_at(second.end) else ""


def support_with_fixes(
    comments: Iterable[LessonCandidate], fixes: Sequence[LessonCandidate]
) -> Iterator[LessonCandidate]:
    """Attach a nearby fix on the same topic to each comment. A comment that gives no reason then weighs more."""
    for candidate in comments:
        place = candidate.place
        near = (fix for fix in fixes if fix.place and place and place.gap_to(fix.place) <= _NEAR_LINES)
        if fix := next((fix for fix in near if _shares_topic(fix, candidate, 2, 0.3)), None):
            ours, theirs = candidate.draft.source, fix.draft.source
            quote = f"{shorten(ours.quote, 500)} | {shorten(theirs.quote, 500)}"
            source = replace(ours, text=f"{ours.text}, and {theirs.text}", quote=quote, commits=fix.commits)
            draft = replace(candidate.draft, source=source)
            weight = candidate.weight * (1 if gives_reason(ours.quote) else _SUPPORTED_COMMENT_FACTOR)
            yield candidate._replace(draft=draft, weight=weight, commits=fix.commits)
        else:
            yield candidate


def merge_by_place(code: ProductCode, candidates: Iterable[LessonCandidate]) -> list[LessonCandidate]:
    """Keep the strongest candidate at each place, with the ids of the others as its aliases."""
    by_path: dict[str, list[LessonCandidate]] = defaultdict(list)
    for candidate in sorted(candidates, key=_rank_key):
        kept = by_path[candidate.place.path if candidate.place else ""]
        for at, stronger in enumerate(kept):
            if _shares_topic(stronger, candidate, 4, 0.7) or is_same_place(code, stronger.place, candidate.place):
                # Leave out the weaker candidate's commits, which may have another cause.
                aliases = (*stronger.draft.aliases, *candidate.draft.ids)
                kept[at] = stronger._replace(draft=replace(stronger.draft, aliases=aliases))
                break
        else:
            kept.append(candidate)
    return [candidate for kept in by_path.values() for candidate in kept]


def _shares_topic(first: LessonCandidate, second: LessonCandidate, words: int, share: float) -> bool:
    return len(first.topic & second.topic) >= words and containment(first.topic, second.topic) >= share


def _rank_key(candidate: LessonCandidate) -> tuple[bool, float, str]:
    # Overrides come first, so that a merged draft is still hidden while findings are withheld (R11).
    return candidate.draft.source.kind != SuggestionKind.OVERRIDE, -candidate.weight, candidate.draft.id


def choose_best(code: ProductCode, candidates: Sequence[LessonCandidate], limit: int) -> list[LessonCandidate]:
    weights, chosen = {each: each.weight for each in sorted(candidates, key=_rank_key)}, list[LessonCandidate]()
    while weights and len(chosen) < limit:
        best = max(weights, key=weights.__getitem__)
        chosen.append(best)
        weights = {each: weights[each] * _repetition_factor(code, best, each) for each in weights if each is not best}
    return chosen


def _repetition_factor(code: ProductCode, chosen: LessonCandidate, candidate: LessonCandidate) -> float:
    if not chosen.place or not candidate.place:
        return 1
    is_one_file = chosen.place.path == candidate.place.path
    if _shares_topic(chosen, candidate, 2 if is_one_file else 3, 0.3) or set(chosen.commits) & set(candidate.commits):
        return _SAME_TOPIC
    if is_one_file and _shared_function(code, chosen.place, candidate.place):
        return _SAME_FUNCTION
    return _SAME_SOURCE if chosen.draft.source.kind == candidate.draft.source.kind != SuggestionKind.OVERRIDE else 1
