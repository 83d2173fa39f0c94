"""Drafts as text and as JSON, for every command that lists them."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from review_loop.core.lessons.document import LineNumber
from review_loop.core.lessons.lesson import KINDS, Kind, Trigger
from review_loop.core.lessons.triggers.field import write_triggers
from review_loop.core.lines import format_location
from review_loop.core.output.document import Document, doc
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first, shorten
from review_loop.lessons.drafts.dismissal_log import DISMISSED_FILE
from review_loop.lessons.drafts.store import DraftLesson, DraftSource, DraftTrigger

DraftId = Annotated[str, Meta(pattern="^D-[0-9a-f]{8}$")]


class DraftEvidence(Struct):
    path: str
    start: LineNumber | None
    end: LineNumber | None


class DraftRecord(Struct):
    id: DraftId
    title: Annotated[str, Meta(min_length=1)]
    kind: Annotated[Kind, Meta(extra_json_schema={"enum": list(KINDS)})]
    scope: tuple[str, ...]
    evidence: list[DraftEvidence]
    ask: Annotated[tuple[str, ...], doc("Who could explain, the likeliest first.")]
    question: str
    source: DraftSource
    when: tuple[DraftTrigger, ...]
    why: Annotated[str, doc("Only a lesson from another lessons file has one. A person may accept it as it is.")]
    taught_by: str
    owner: str
    expires: str


class DraftsDocument(Document):
    """What `review-loop lessons drafts` and `dismiss` print."""

    SCHEMA = "lessons-drafts"
    drafts: list[DraftRecord]


def draft_record(draft: DraftLesson) -> DraftRecord:
    fields = {name: getattr(draft, name) for name in DraftRecord.__struct_fields__}
    fields["evidence"] = [DraftEvidence(pin.path, pin.start, pin.end) for pin in draft.evidence]
    return DraftRecord(**fields)


def drafts_report(drafts: Sequence[DraftLesson]) -> Report:
    headline = f"{count(len(drafts), 'draft')} waiting. A draft affects no review."
    step = next_step(drafts) if drafts else "run `review-loop lessons suggest` or `review-loop lessons import FILE`."
    return Report(headline, [], [drafts_section(drafts)], step, DraftsDocument(list(map(draft_record, drafts))))


def next_step(drafts: Iterable[DraftLesson | DraftRecord]) -> str:
    step = (
        "ask about each. Record the answer with `review-loop lessons add --draft ID --why TEXT --taught-by WHO`, "
        "or turn it down with `review-loop lessons dismiss ID`."
    )
    if any(draft.why for draft in drafts):
        step += " If a person accepts a why as it is: `review-loop lessons add --draft ID --accept-why`."
    return step


def dismissal_report(drafts: Sequence[DraftLesson], is_undone: bool) -> Report:
    headline = f"{'Restored' if is_undone else 'Dismissed'} {list_first((draft.id for draft in drafts), 10)}."
    step = f"commit {DISMISSED_FILE}. It applies to the whole team once it is merged."
    section = ReportSection("", [ReportItem(draft.title, draft.id) for draft in drafts], "add --format json")
    return Report(headline, [], [section], step, DraftsDocument(list(map(draft_record, drafts))))


def drafts_section(drafts: Iterable[DraftLesson | DraftRecord]) -> ReportSection:
    return ReportSection("", list(map(_draft_item, drafts)), "add --full")


def _draft_item(draft: DraftLesson | DraftRecord) -> ReportItem:
    source, evidence = draft.source, ", ".join(format_location(pin.path, pin.start, pin.end) for pin in draft.evidence)
    triggers = [Trigger(each.pattern, each.removes, each.without) for each in draft.when]
    details = [
        f"Evidence: {evidence}" if evidence else "",
        f"Scope: {', '.join(draft.scope)}" if draft.scope else "",
        f"When: {write_triggers(triggers)}" if draft.when else "",
        f"From: {', '.join(filter(None, (source.text, source.url)))}",
        f"Commits: {list_first((each[:10] for each in source.commits), 6)}" if source.commits else "",
        f'It says: "{shorten(source.quote, 400)}"' if source.quote and not draft.why else "",
        f"Why: {draft.why}" if draft.why else "",
        f"Taught by: {draft.taught_by}" if draft.taught_by else "",
        f"Owner: {draft.owner}" if draft.owner else "",
        f"Expires: {draft.expires}" if draft.expires else "",
        f"Ask {' or '.join(draft.ask) or 'the team'}: {draft.question or 'does this hold, and why?'}",
        "" if draft.scope or evidence else "To record it, also give --scope GLOB or --evidence PATH:A-B",
        "To record it, also give --expires YYYY-MM-DD" if draft.kind is Kind.EXCEPTION and not draft.expires else "",
    ]
    return ReportItem(f"{draft.title} ({draft.kind})", draft.id, list(filter(None, details)))
