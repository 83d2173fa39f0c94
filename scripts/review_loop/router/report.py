"""The route as a report."""

from typing import TYPE_CHECKING

from review_loop.core.change.change import Change
from review_loop.core.lessons.document import lesson_document
from review_loop.core.levels import Level
from review_loop.core.lines import format_range
from review_loop.core.output.phrases import NO_CHANGES_NEXT_STEP, head_label, no_changes_text, policy_source_text
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count, list_first
from review_loop.router.route import RequiredApprovals, Route, RoutedFile, RoutedLesson, RouteReason
from review_loop.router.signals.signal import Place

if TYPE_CHECKING:
    from review_loop.panel.review import RouteSummary

_ALL = "add --full"
_NO_REASON = "Nothing raises it above low."


def route_report(route: Route, change: Change, policy: Policy) -> Report:
    head, rules = head_label(change.head_name), policy_source_text(policy)
    document = _document(route, change, policy)
    if not change.files:
        return Report(no_changes_text(change), [rules], [], NO_CHANGES_NEXT_STEP, document, route.warnings)
    size = f"{count(len(change.files), 'file')}, {count(route.size, 'line')}"
    active = [each for each in route.lessons if not each.bearing.checked.doubt]
    notes = sum(reason.source == "history" and reason.level is Level.LOW for reason in route.reasons)
    sections = [
        ReportSection(
            "Why", [_reason_item(reason) for reason in route.reasons] or [ReportItem(_NO_REASON)], _ALL, notes
        ),
        ReportSection("Approvals", [ReportItem(note) for note in route.approvals.notes], _ALL),
        ReportSection("Read first", [ReportItem(spot.why, _where(spot.place)) for spot in route.read_first]),
        ReportSection("Lessons", [_lesson_item(each) for each in active], _ALL),
        ReportSection(
            "Questions", [ReportItem(each.text, f"for {each.ask or 'the team'}") for each in route.questions], _ALL
        ),
        ReportSection("Ignored", [ReportItem(text) for text in route.ignored], _ALL),
    ]
    headline = f"{str(route.level).upper()}: {approvals_text(route.approvals)}"
    about = [f"{size}: {head} against {change.base_name}. {rules}", route.history.text]
    return Report(headline, about, sections, _next_step(route), document, route.warnings, one_screen=True)


def route_shown(route: Route, change: Change, policy: Policy) -> "RouteSummary":
    from review_loop.panel.review import RouteSummary  # It brings the ledger along, which a route never opens.

    report = route_report(route, change, policy)
    return RouteSummary(report.headline, report.about[0], dict(report.document))


def approvals_text(approvals: RequiredApprovals) -> str:
    if not approvals.number:
        return "needs no approval"
    groups = [
        f"{'one' if group.approvals == 1 else group.approvals} of " * (len(group.owners) > 1 or group.approvals > 1)
        + list_first(group.owners)
        for group in approvals.groups
    ]
    people = [*([list_first(approvals.required_from, 5)] if approvals.required_from else []), *groups[:3]]
    people += [f"owners from {count(len(groups) - 3, 'more group')}"] if len(groups) > 3 else []
    # One person may belong to several groups, or it may take one from each.
    least = "at least " * (len(approvals.required_from) + len(groups) > approvals.number)
    return f"needs {least}{count(approvals.number, 'approval')}" + (
        f", including {' and '.join(people)}" if people else ""
    )


def _next_step(route: Route) -> str:
    read = "read the places above" if route.read_first else "look over the change"
    read += " with the lessons in mind" if route.lessons else ""
    if route.level is Level.HIGH or any(reason.source == "reviewer" for reason in route.reasons):
        return f"{read}, then ask for {'approval' if route.approvals.number else 'a second opinion if you can'}."
    return f"{read}. If riskier, add `--raise LEVEL --because TEXT`."


def _where(place: Place) -> str:
    return f"{place.path}:{format_range(place.start, place.end)}"


def _reason_text(reason: RouteReason) -> str:
    return f"{reason.text} ({_where(reason.place)})" if reason.source == "signal" and reason.place else reason.text


def _reason_item(reason: RouteReason) -> ReportItem:
    return ReportItem(_reason_text(reason), str(reason.level))


def _lesson_item(routed: RoutedLesson) -> ReportItem:
    lesson = routed.bearing.checked.lesson
    about = ", ".join(filter(None, (lesson.kind, routed.ask)))
    return ReportItem(f"{lesson.title} ({about}).", lesson.id, [f"Why: {lesson.why}"])


def _document(route: Route, change: Change, policy: Policy) -> dict[str, object]:
    approvals = route.approvals
    return {
        "empty": not change.files,
        "level": str(route.level),
        "floor": str(route.floor),
        "score": route.score,
        "history": route.history._asdict(),
        "policy": {"ref": policy.ref.name, "commit": policy.ref.commit},
        "change": {
            "base": {"ref": change.base_name, "commit": change.base.commit},
            "head": {"ref": change.head_name, "commit": change.head.commit},
            "size": route.size,
        },
        "approvals": {
            "count": approvals.number,
            "required_from": list(approvals.required_from),
            "one_of": [list(owners) for owners in dict.fromkeys(group.owners for group in approvals.groups)],
            "several_of": [
                {"owners": list(group.owners), "count": group.approvals, "section": group.section}
                for group in approvals.groups
                if group.approvals > 1
            ],
            "notes": list(approvals.notes),
        },
        "files": [_file_document(each) for each in route.files],
        "reasons": [
            {"source": reason.source, "level": str(reason.level), "text": _reason_text(reason), "rule": reason.rule}
            | (reason.place._asdict() if reason.place else {})
            | ({"commits": list(reason.commits)} if reason.commits else {})
            for reason in route.reasons
        ],
        "read_first": [{**spot.place._asdict(), "why": spot.why} for spot in route.read_first],
        "lessons": [
            {**lesson_document(bearing.checked, ask), "touches_evidence": bool(bearing.touched)}
            for bearing, _, ask in route.lessons
        ],
        "questions": [question._asdict() for question in route.questions],
        "ignored": [{"text": text} for text in route.ignored],
        "warnings": [{"text": text} for text in route.warnings],
    }


def _file_document(routed: RoutedFile) -> dict[str, object]:
    file = routed.file
    return {
        "path": file.path,
        "old_path": file.old_path,
        "status": file.status,
        "form": file.form,
        "added": sum(len(hunk.new) for hunk in file.hunks),
        "removed": sum(len(hunk.old) for hunk in file.hunks),
        "floor": str(routed.floor),
        "owners": list(routed.owners),
    }
