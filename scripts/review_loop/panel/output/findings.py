"""The findings in a review's report, each with who found it and what the validator said."""

from collections.abc import Iterator

from review_loop.core.findings.finding import Standing
from review_loop.core.models.catalogue import UNKNOWN_FAMILY
from review_loop.core.output.report import ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.panel.findings.report import SECTION_TITLES, SEE_ALL, finding_item
from review_loop.panel.output.document import found_by
from review_loop.panel.output.receipt import model_name
from review_loop.panel.receipt import KeptFinding, ReviewResult, effective_outcome, unchecked_findings, votes
from review_loop.panel.review import RawFinding, RawStatus, Review, ValidatorOutcome


def finding_sections(result: ReviewResult) -> Iterator[ReportSection]:
    review = result.review
    for standing, title in SECTION_TITLES.items():
        items = [_kept_item(review, kept) for kept in result.findings if kept.recorded.standing is standing]
        yield ReportSection(title, items, SEE_ALL)
    cited = {lesson for kept in result.findings if kept.is_open for lesson in kept.raw.finding.lessons}
    lessons = (lesson for lesson in review.context.route.document["lessons"] if lesson["id"] in cited)
    items = [ReportItem(f"{x['title']} ({x['ask'] or 'the team'}).", x["id"], [f"Why: {x['why']}"]) for x in lessons]
    yield ReportSection("Lessons cited", items, SEE_ALL)
    items = [_raw_item(review, raw, raw.finding.body) for raw in unchecked_findings(review)]
    yield ReportSection("Not checked yet", items, SEE_ALL)
    items = [_raw_item(review, raw, raw.finding.body, f"Misquoted: {raw.note}.") for raw in review.dropped_defects]
    yield ReportSection("Dropped without a check", items, SEE_ALL)
    rejected = (raw for raw in review.raw_findings if effective_outcome(review, raw) is ValidatorOutcome.REJECTED)
    misquoted = (raw for raw in review.raw_findings if raw.status is RawStatus.MISQUOTED and not raw.finding.is_defect)
    items = [_raw_item(review, raw, f"Rejected: {raw.reason}") for raw in rejected]
    items += [_raw_item(review, raw, f"Misquoted: {raw.note}.") for raw in misquoted]
    yield ReportSection("Dropped", items, SEE_ALL)


def _kept_item(review: Review, kept: KeptFinding) -> ReportItem:
    item, raw = finding_item(kept.recorded), kept.raw
    if kept.recorded.standing is Standing.SILENCED:
        return item
    if kept.outcome is ValidatorOutcome.UNCERTAIN:
        item = item._replace(text=f"{item.text.removesuffix(')')}, not confirmed)")
    found = (
        f"Found by {', '.join(found_by(review, raw))} ({count(votes(review, raw), 'vote')}: one for each model family)."
    )
    details = [*item.details, " ".join([found, *_other_titles(review, raw)]), _check_text(review, raw)]
    return item._replace(details=[*details, f"Note: {raw.note}"] if raw.note else details)


def _raw_item(review: Review, raw: RawFinding, *details: str) -> ReportItem:
    text = f"{raw.finding.title} ({raw.finding.severity})"
    return ReportItem(text, f"{raw.id} {raw.finding.where}", [*details, *_other_titles(review, raw)])


def _other_titles(review: Review, raw: RawFinding) -> list[str]:
    titles = dict.fromkeys(x.finding.title for x in review.duplicates_of(raw) if x.finding.title != raw.finding.title)
    return [f"Also put as: {'; '.join(titles)}"] if titles else []


def _check_text(review: Review, raw: RawFinding) -> str:
    assert raw.validator
    validator, finders = review.member(raw.validator), review.families_of(raw)
    if UNKNOWN_FAMILY in (validator.family, *finders):
        family = "family unknown"
    else:
        family = "the same family" if validator.family in finders else "another family"
    text = f"Checked by {model_name(validator.choice)} ({family}), {raw.outcome}: {raw.reason}"
    return text if raw.outcome is effective_outcome(review, raw) else f"{text} It is kept, since two families found it."
