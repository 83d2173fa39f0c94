"""The gate as a report."""

from review_loop.change.model import Change
from review_loop.gate.model import Gate
from review_loop.policy.load import Policy
from review_loop.render.report import Item, Report, Section
from review_loop.render.subject import NOTHING_COMPARED, no_changes, rules_from
from review_loop.routing.model import Route
from review_loop.text import count, some

STILL_NEEDS = "Still needs"


def gate_sentence(gate: Gate) -> str:
    if gate.needs:
        return f"{STILL_NEEDS} {'; '.join(need.text for need in gate.needs)}"
    return f"Approved by {some(gate.counted, 5)}" if gate.number else "No approval is needed"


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
    rules = rules_from(policy)
    document = {
        "empty": not change.files,
        "level": str(route.level),
        "policy": {"ref": policy.ref.name, "commit": policy.ref.commit},
        **gate_document(gate),
        "warnings": [{"text": text} for text in route.warnings],
    }
    if not change.files:
        headline = f"UNMET: {no_changes(change)}"
        return Report(headline, [rules], [], NOTHING_COMPARED, document, route.warnings)
    sections = [
        Section("Counted", [Item("", person) for person in gate.counted], "add --full"),
        Section("Not counted", [Item(each.why, each.by) for each in gate.uncounted], "add --full"),
        Section("Notes", [Item(note) for note in gate.notes], "add --full"),
    ]
    return Report(
        f"{'MET' if gate.is_met else 'UNMET'}: {gate_sentence(gate)}.",
        [f"Risk is {route.level}, with {len(gate.counted)} of {count(gate.number, 'approval')}. {rules}"],
        sections,
        "merge when ready." if gate.is_met else "ask for those approvals. `review-loop route` says why.",
        document,
        route.warnings,
    )
