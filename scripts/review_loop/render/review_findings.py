"""A review's findings, each with who found it and what was checked."""

from collections.abc import Iterator

from review_loop.findings.model import Standing
from review_loop.models.catalogue import UNKNOWN
from review_loop.panel.model import Fate, Outcome, Raw, Review
from review_loop.panel.receipt import Held, Result, outcome_of, unchecked, votes
from review_loop.render.findings import ALL, TITLES, finding_item
from review_loop.render.receipt import model_name
from review_loop.render.report import Item, Section
from review_loop.render.review_document import finders
from review_loop.text import count


def finding_sections(result: Result) -> Iterator[Section]:
    for standing, title in TITLES.items():
        yield Section(title, [_held(result.review, x) for x in result.findings if x.recorded.standing is standing], ALL)
    cited = {lesson for each in result.findings if each.is_open for lesson in each.raw.finding.lessons}
    lessons = (each for each in result.review.dossier.route.document["lessons"] if each["id"] in cited)
    items = [Item(f"{x['title']} ({x['ask'] or 'the team'}).", x["id"], [f"Why: {x['why']}"]) for x in lessons]
    yield Section("Lessons cited", items, ALL)
    yield from _set_aside(result.review)


def _held(review: Review, held: Held) -> Item:
    item, raw = finding_item(held.recorded), held.raw
    if held.recorded.standing is Standing.SILENCED:
        return item
    found = (
        f"Found by {', '.join(finders(review, raw))} ({count(votes(review, raw), 'vote')}: one for each model family)."
    )
    text = item.text.removesuffix(")") + ", not confirmed)" if held.outcome is Outcome.UNCERTAIN else item.text
    details = [*item.details, found + _also(review, raw), _checked(review, raw)]
    return item._replace(text=text, details=[*details, f"Note: {raw.note}"] if raw.note else details)


def _also(review: Review, raw: Raw) -> str:
    others = dict.fromkeys(x.finding.title for x in review.twins_of(raw) if x.finding.title != raw.finding.title)
    return f" Also put as: {'; '.join(others)}" * bool(others)


def _checked(review: Review, raw: Raw) -> str:
    assert raw.validator
    seat = review.seat(raw.validator)
    family = "the same family" if seat.family in review.families_of(raw) else "another family"
    family = "family unknown" if UNKNOWN in (seat.family, *review.families_of(raw)) else family
    kept = " It is kept, since two families found it." * (raw.outcome is not outcome_of(review, raw))
    return f"Checked by {model_name(seat)} ({family}), {raw.outcome}: {raw.reason}{kept}"


def _set_aside(review: Review) -> Iterator[Section]:
    def item(raw: Raw, *details: str) -> Item:
        said = f"{raw.finding.title} ({raw.finding.severity})"
        return Item(said, f"{raw.id} {raw.finding.where}", [*details, *filter(None, [_also(review, raw).strip()])])

    yield Section("Not checked yet", [item(raw, raw.finding.body) for raw in unchecked(review)], ALL)
    defects = review.dropped_defects
    yield Section("Dropped without a check", [item(x, x.finding.body, f"Misquoted: {x.note}.") for x in defects], ALL)
    rejected = [item(x, f"Rejected: {x.reason}") for x in review.raws if outcome_of(review, x) is Outcome.REJECTED]
    misquoted = [item(x, f"Misquoted: {x.note}.") for x in review.raws if x.fate is Fate.MISQUOTED and x not in defects]
    yield Section("Dropped", rejected + misquoted, ALL)
