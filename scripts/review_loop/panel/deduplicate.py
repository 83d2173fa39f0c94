"""From raw findings to candidates for the validator, with no model: each is located, and duplicates are merged."""

from msgspec.structs import replace

from review_loop.core.findings.matching import is_same_finding
from review_loop.core.lines import overlap
from review_loop.core.models.catalogue import UNKNOWN_FAMILY
from review_loop.core.text import shorten
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.locating import locate, locate_roughly
from review_loop.panel.review import VALIDATOR, Member, RawFinding, RawStatus, Review


def deduplicate(review: Review, tools: ReviewTools) -> list[RawFinding]:
    """Return each new raw finding with its status. Of several that report one fault, the most severe is kept."""
    new = [raw for raw in review.raw_findings if raw.status is RawStatus.NEW]
    # One that lost its quote, and perhaps its body, must not stand for one that is whole.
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
    """Return a candidate at its real place, or a misquoted finding. A bug is checked even if its quote is inexact."""
    given, notes = raw.finding, [raw.note]
    finding = locate(given, review, tools)
    if finding is None and given.is_defect:
        finding = locate_roughly(given, review, tools)
        if finding is None:
            notes.append("there is no such file or no such lines, so it could not be checked")
        elif given.quote:
            notes.append(f"its quote was not exact, and was replaced. It read: {shorten(given.quote, 300)}")
    elif finding is None:
        notes.append("its quote is not in that file")
    if finding is None:
        return replace(raw, status=RawStatus.MISQUOTED, note="; ".join(filter(None, notes)))
    active = {lesson.id for lesson in review.context.lessons if lesson.is_active}
    if inactive := [cited for cited in finding.lessons if cited not in active]:  # R6
        notes.append(f"it cited {', '.join(inactive)}, which is not an active lesson for this change")
    finding = replace(finding, lessons=tuple(cited for cited in finding.lessons if cited in active))
    return replace(raw, finding=finding, status=RawStatus.CANDIDATE, note="; ".join(filter(None, notes)))


def _is_duplicate(raw: RawFinding, candidate: RawFinding) -> bool:
    """Two bugs that one reviewer puts on different lines are two, even in the same words. Each needs its own check."""
    is_separate = (
        raw.finding.is_defect and candidate.member == raw.member and not overlap(candidate.finding, raw.finding)
    )
    is_as_severe = candidate.finding.severity.rank <= raw.finding.severity.rank
    return is_as_severe and not is_separate and is_same_finding(candidate.finding, raw.finding)


def _validator_for(review: Review, raw: RawFinding) -> Member:
    """Prefer another family than the finders', and a small model for an improvement or a nitpick."""
    families, is_minor = review.families_of(raw), not raw.finding.is_defect
    validators = [member for member in review.members if member.role == VALIDATOR]
    return min(validators, key=lambda x: (x.family in families, x.family == UNKNOWN_FAMILY, x.is_small != is_minor))
