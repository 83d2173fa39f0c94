"""Draft lessons as reports."""

from collections.abc import Sequence

from review_loop.core.lessons.lesson import Kind, Pin
from review_loop.core.lines import format_range
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first, shorten
from review_loop.lessons.drafts.dismissals import DISMISSED_FILE
from review_loop.lessons.drafts.store import DraftLesson

SETTLE_DRAFTS = (
    "ask about each. Record the answer with `review-loop lessons add --draft ID --why TEXT --taught-by WHO`, "
    "or turn it down with `review-loop lessons dismiss ID`."
)


def drafts_report(drafts: Sequence[DraftLesson]) -> Report:
    step = SETTLE_DRAFTS if drafts else "run `review-loop lessons suggest` or `review-loop lessons import FILE`."
    section = ReportSection("", [draft_item(draft) for draft in drafts], "add --full")
    document = {"drafts": [draft_document(draft) for draft in drafts]}
    return Report(f"{count(len(drafts), 'draft')} waiting. A draft bears on no review.", [], [section], step, document)


def dismissal_report(drafts: Sequence[DraftLesson], is_undone: bool) -> Report:
    named = list_first((draft.id for draft in drafts), 10)
    step = f"commit {DISMISSED_FILE}, and it holds for the whole team once it is merged."
    section = ReportSection("", [ReportItem(draft.title, draft.id) for draft in drafts], "add --format json")
    document = {"drafts": [draft_document(draft) for draft in drafts]}
    return Report(f"{'Restored' if is_undone else 'Dismissed'} {named}.", [], [section], step, document)


def draft_item(draft: DraftLesson) -> ReportItem:
    source = draft.source
    details = [
        f"Evidence: {', '.join(map(place, draft.evidence))}" if draft.evidence else "",
        f"Scope: {', '.join(draft.scope)}" if draft.scope else "",
        f"From: {', '.join(filter(None, (source.text, source.url)))}",
        f"Commits: {list_first((each[:10] for each in source.commits), 6)}" if source.commits else "",
        f'It says: "{shorten(source.quote, 400)}"' if source.quote else "",
        f"Ask {' or '.join(draft.ask) or 'the team'}: {draft.question or 'does this hold, and why?'}",
        "To record it, also give --scope GLOB or --evidence PATH:A-B" * (not draft.scope and not draft.evidence),
        "To record it, also give --expires YYYY-MM-DD" * (draft.kind is Kind.EXCEPTION),
    ]
    return ReportItem(f"{draft.title} ({draft.kind})", draft.id, list(filter(None, details)))


def draft_document(draft: DraftLesson) -> dict[str, object]:
    return {
        "id": draft.id,
        "title": draft.title,
        "kind": draft.kind,
        "scope": list(draft.scope),
        "evidence": [{"path": pin.path, "start": pin.start, "end": pin.end} for pin in draft.evidence],
        "ask": list(draft.ask),
        "question": draft.question,
        "source": {**draft.source._asdict(), "commits": list(draft.source.commits)},
    }


def place(pin: Pin) -> str:
    return f"{pin.path}:{format_range(pin.start, pin.end or pin.start)}" if pin.start else pin.path
