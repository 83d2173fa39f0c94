"""What `review-loop gate` prints."""

from typing import Annotated

from review_loop.core.change.change import Change
from review_loop.core.levels import LevelName
from review_loop.core.output.document import Document, WarningText, doc
from review_loop.core.output.phrases import NO_CHANGES_NEXT_STEP, no_changes_text, policy_source_text
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count, list_first
from review_loop.router.document import RefRecord
from review_loop.router.gate.decide import Gate, UncountedReview, UnmetNeed
from review_loop.router.result import Route

STILL_NEEDS = "Still needs"


class GateDocument(Document):
    """What `review-loop gate` prints."""

    SCHEMA = "gate"

    empty: bool
    level: LevelName
    policy: RefRecord
    met: bool
    count: Annotated[int, doc("Approvals needed, with those that stand in for an owner.")]
    counted: tuple[str, ...]
    not_counted: tuple[UncountedReview, ...]
    needed: tuple[UnmetNeed, ...]
    notes: tuple[str, ...]
    warnings: list[WarningText]


def gate_sentence(gate: Gate) -> str:
    if gate.needs:
        return f"{STILL_NEEDS} {'; '.join(need.text for need in gate.needs)}"
    return f"Approved by {list_first(gate.counted, 5)}" if gate.number else "No approval is needed"


def gate_report(gate: Gate, route: Route, change: Change, policy: Policy) -> Report:
    rules = policy_source_text(policy)
    document = GateDocument(
        empty=not change.files,
        level=route.level.label,
        policy=RefRecord(policy.ref.name, policy.ref.commit),
        met=gate.is_met,
        count=gate.number,
        counted=gate.counted,
        not_counted=gate.uncounted,
        needed=gate.needs,
        notes=gate.notes,
        warnings=list(map(WarningText, route.warnings)),
    )
    if not change.files:
        return Report(f"UNMET: {no_changes_text(change)}", [rules], [], NO_CHANGES_NEXT_STEP, document, route.warnings)
    return Report(
        headline=f"{'MET' if gate.is_met else 'UNMET'}: {gate_sentence(gate)}.",
        about=[f"Risk is {route.level}, with {len(gate.counted)} of {count(gate.number, 'approval')}. {rules}"],
        sections=[
            ReportSection("Counted", [ReportItem("", person) for person in gate.counted], "add --full"),
            ReportSection("Not counted", [ReportItem(each.why, each.by) for each in gate.uncounted], "add --full"),
            ReportSection("Notes", [ReportItem(note) for note in gate.notes], "add --full"),
        ],
        next_step="merge when ready." if gate.is_met else "ask for those approvals. `review-loop route` says why.",
        document=document,
        warnings=route.warnings,
    )
