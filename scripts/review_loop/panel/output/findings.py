"""A review's findings, each with who found it and what was checked."""

from collections.abc import Iterator

from review_loop.core.findings.finding import Standing
from review_loop.core.models.catalogue import UNKNOWN_FAMILY
from review_loop.core.output.report import ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.panel.findings.report import SEE_ALL, TITLES, finding_item
from review_loop.panel.output.document import found_by
from review_loop.panel.output.receipt import model_name
from review_loop.panel.receipt import KeptFinding, ReviewResult, effective_outcome, unchecked_findings, votes
from review_loop.panel.review import RawFinding, RawStatus, Review, ValidatorOutcome


def finding_sections(result: ReviewResult) -> Iterator[ReportSection]:
    for standing, title in TITLES.items():
        yield ReportSection(
            title, [_held(result.review, x) for x in result.findings if x.recorded.standing is standing], SEE_ALL
        )
    cited = {lesson for each in result.findings if each.is_open for lesson in each.raw.finding.lessons}
    lessons = (each for each in result.review.dossier.route.document["lessons"] if each["id"] in cited)
    items = [ReportItem(f"{x['title']} ({x['ask'] or 'the team'}).", x["id"], [f"Why: {x['why']}"]) for x in lessons]
    yield ReportSection("Lessons cited", items, SEE_ALL)
    yield from _set_aside(result.review)


def _held(review: Review, held: KeptFinding) -> ReportItem:
    item, raw = finding_item(held.recorded), held.raw
    if held.recorded.standing is Standing.SILENCED:
        return item
    found = (
        f"Found by {', '.join(found_by(review, raw))} ({count(votes(review, raw), 'vote')}: one for each model family)."
    )
    text = item.text.removesuffix(")") + ", not confirmed)" if held.outcome is ValidatorOutcome.UNCERTAIN else item.text
    details = [*item.details, found + _also(review, raw), _checked(review, raw)]
    return item._replace(text=text, details=[*details, f"Note: {raw.note}"] if raw.note else details)


def _also(review: Review, raw: RawFinding) -> str:
    others = dict.fromkeys(x.finding.title for x in review.twins_of(raw) if x.finding.title != raw.finding.title)
    return f" Also put as: {'; '.join(others)}" * bool(others)


def _checked(review: Review, raw: RawFinding) -> str:
    assert raw.validator
    seat = review.seat(raw.validator)
    family = "the same family" if seat.family in review.families_of(raw) else "another family"
    family = "family unknown" if UNKNOWN_FAMILY in (seat.family, *review.families_of(raw)) else family
    kept = " It is kept, since two families found it." * (raw.outcome is not effective_outcome(review, raw))
    return f"Checked by {model_name(seat)} ({family}), {raw.outcome}: {raw.reason}{kept}"


def _set_aside(review: Review) -> Iterator[ReportSection]:
    def item(raw: RawFinding, *details: str) -> ReportItem:
        said = f"{raw.finding.title} ({raw.finding.severity})"
        return ReportItem(
            said, f"{raw.id} {raw.finding.where}", [*details, *filter(None, [_also(review, raw).strip()])]
        )

    yield ReportSection("Not checked yet", [item(raw, raw.finding.body) for raw in unchecked_findings(review)], SEE_ALL)
    defects = review.dropped_defects
    yield ReportSection(
        "Dropped without a check", [item(x, x.finding.body, f"Misquoted: {x.note}.") for x in defects], SEE_ALL
    )
    rejected = [
        item(x, f"Rejected: {x.reason}")
        for x in review.raws
        if effective_outcome(review, x) is ValidatorOutcome.REJECTED
    ]
    misquoted = [
        item(x, f"Misquoted: {x.note}.") for x in review.raws if x.fate is RawStatus.MISQUOTED and x not in defects
    ]
    yield ReportSection("Dropped", rejected + misquoted, SEE_ALL)
