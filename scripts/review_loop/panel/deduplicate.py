"""From raw findings to candidates, with no model: the code must be there, and what is said twice is said once."""

from collections.abc import Sequence
from dataclasses import replace

from review_loop.core.findings.finding import Finding, Severity
from review_loop.core.findings.matching import containment, topic_words
from review_loop.core.lines import overlap
from review_loop.core.models.catalogue import UNKNOWN_FAMILY
from review_loop.core.text import shorten
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.placing import placed, placed_roughly
from review_loop.panel.review import VALIDATOR, Member, RawFinding, RawStatus, Review, ValidatorOutcome, is_defect

_NEAR = 2  # Lines.


def sift(review: Review, desk: ReviewTools) -> list[RawFinding]:
    """What becomes of each new one. The gravest of its kind stands for the others."""
    new = sorted((each for each in review.raws if each.fate is RawStatus.NEW), key=_order)
    # What was rejected before these came in was judged without their arguments.
    candidates, sifted = (
        [x for x in review.raws if x.fate is RawStatus.CANDIDATE and x.outcome is not ValidatorOutcome.REJECTED],
        [],
    )
    for raw in new:
        raw = _located(raw, review, desk)
        finding = raw.finding
        if raw.fate is RawStatus.MISQUOTED:
            sifted.append(raw)
            continue
        as_grave = (each for each in candidates if each.finding.severity.rank <= finding.severity.rank)
        if twin := next((each for each in as_grave if _is_twin(each, raw)), None):
            raw = raw._replace(fate=RawStatus.DUPLICATE, same_as=twin.number)
        else:
            candidates.append(raw)
        sifted.append(raw)
    whole = replace(review, raws=tuple(sifted))
    return [x._replace(validator=_validator(whole, x).number) if x.awaits_check else x for x in sifted]


def _order(raw: RawFinding) -> tuple[object, ...]:
    """One that lost its quote, and perhaps its body, does not stand for one that is whole."""
    return raw.finding.severity.rank, not raw.finding.quote, raw.precedence


def _located(raw: RawFinding, review: Review, desk: ReviewTools) -> RawFinding:
    """A candidate at its real place, or a misquoted finding. A bug is worth checking even if its quote is inexact."""
    said, notes = raw.finding, [raw.note]
    finding = placed(said, review, desk)
    if finding is None and is_defect(said):
        finding = placed_roughly(said, review, desk)
        if finding is None:
            notes.append("there is no such file or no such lines, so it could not be checked")
        elif said.quote:
            notes.append(f"its quote was not exact, and was replaced. It read: {shorten(said.quote, 300)}")
    elif finding is None:
        notes.append("its quote is not in that file")
    if finding is None:
        return raw._replace(fate=RawStatus.MISQUOTED, note="; ".join(filter(None, notes)))
    active = {each.id for each in review.dossier.lessons if each.is_active}
    if uncited := [each for each in finding.lessons if each not in active]:  # R6
        notes.append(f"it cited {', '.join(uncited)}, which is not an active lesson for this change")
    finding = finding._replace(lessons=tuple(each for each in finding.lessons if each in active))
    return raw._replace(finding=finding, fate=RawStatus.CANDIDATE, note="; ".join(filter(None, notes)))


def _is_twin(candidate: RawFinding, raw: RawFinding) -> bool:
    """Two bugs that one reviewer puts on different lines are two, even in the same words. Each needs its own check."""
    is_apart = is_defect(raw.finding) and candidate.seat == raw.seat and not overlap(candidate.finding, raw.finding)
    return not is_apart and is_same_matter(candidate.finding, raw.finding)


def is_same_matter(first: Finding, second: Finding) -> bool:
    """One line can hold two faults, so place alone is not enough. Words from the code say nothing of which it is."""
    if not overlap(first, second, _NEAR):
        return False
    named = [
        topic_words(a.title) & topic_words(a.quote) - topic_words(b.quote, b.title)
        for a, b in ((first, second), (second, first))
    ]
    if all(named):  # "`user` may be None" beside "`order` may be None".
        return False
    code = topic_words(first.quote, second.quote, first.path)
    titles = [topic_words(each.title) - code for each in (first, second)]
    wholes = [topic_words(each.title, each.body) - code for each in (first, second)]
    is_alike = containment(*titles) > 0.5 or (containment(*wholes) >= 0.4 and len(wholes[0] & wholes[1]) > 3)
    return is_alike or first.title.lower() == second.title.lower()


def _validator(review: Review, raw: RawFinding) -> Member:
    """From another family if there is one, and a small model for a small matter."""
    finders, is_small = review.families_of(raw), raw.finding.severity in (Severity.IMPROVEMENT, Severity.NITPICK)
    seats: Sequence[Member] = [each for each in review.seats if each.role == VALIDATOR]
    return min(seats, key=lambda x: (x.family in finders, x.family == UNKNOWN_FAMILY, x.is_small != is_small))
