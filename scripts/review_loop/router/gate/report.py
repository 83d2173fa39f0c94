"""The gate as a report."""

from review_loop.core.change.change import Change
from review_loop.core.output.phrases import NO_CHANGES_NEXT_STEP, no_changes_text, policy_source_text
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count, list_first
from review_loop.router.gate.decide import Gate
from review_loop.router.route import Route

STILL_NEEDS = "Still needs"


def gate_sentence(gate: Gate) -> str:
    if gate.needs:
        return f"{STILL_NEEDS} {'; '.join(need.text for need in gate.needs)}"
    return f"Approved by {list_first(gate.counted, 5)}" if gate.number else "No approval is needed"


def gate_document(gate: Gate) -> dict[str, object]:
    return {
        "met": gate.is_met,
        "count": gate.number,
        "counted": list(gate.counted),
        "not_counted": [each._asdict() for each in gate.uncounted],
        "needed": [{"text": need.text, "people": list(need.people)} for need in gate.needs],
        "notes": list(gate.notes),
    }


def gate_report(gate: Gate, route: Route, change: Change, policy: Policy) -> Report:
    rules = policy_source_text(policy)
    document = {
        "empty": not change.files,
        "level": str(route.level),
        "policy": {"ref": policy.ref.name, "commit": policy.ref.commit},
        **gate_document(gate),
        "warnings": [{"text": text} for text in route.warnings],
    }
    if not change.files:
        headline = f"UNMET: {no_changes_text(change)}"
        return Report(headline, [rules], [], NO_CHANGES_NEXT_STEP, document, route.warnings)
    sections = [
        ReportSection("Counted", [ReportItem("", person) for person in gate.counted], "add --full"),
        ReportSection("Not counted", [ReportItem(each.why, each.by) for each in gate.uncounted], "add --full"),
        ReportSection("Notes", [ReportItem(note) for note in gate.notes], "add --full"),
    ]
    return Report(
        f"{'MET' if gate.is_met else 'UNMET'}: {gate_sentence(gate)}.",
        [f"Risk is {route.level}, with {len(gate.counted)} of {count(gate.number, 'approval')}. {rules}"],
        sections,
        "merge when ready." if gate.is_met else "ask for those approvals. `review-loop route` says why.",
        document,
        route.warnings,
    )
