"""The text that `review-loop route` prints."""

from review_loop.core.change.change import Change
from review_loop.core.lessons.lesson import Lesson
from review_loop.core.levels import Level
from review_loop.core.output.phrases import NO_CHANGES_NEXT_STEP, head_label, no_changes_text, policy_source_text
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.policy.codeowners import OwnerGroup
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count, list_first
from review_loop.router.document import route_document
from review_loop.router.result import (
    RequiredApprovals,
    Route,
    RoutedLesson,
    RoutedRelated,
    also_at_text,
    lesson_place_text,
    place_text,
    untried_text,
)

_SEE_ALL = "add --full"
_MAX_GROUPS_NAMED = 3


def route_report(route: Route, change: Change, policy: Policy) -> Report:
    rules, document = policy_source_text(policy), route_document(route, change, policy)
    if not change.files:
        return Report(no_changes_text(change), [rules], [], NO_CHANGES_NEXT_STEP, document, route.warnings)
    size = f"{count(len(change.files), 'file')}, {count(route.size, 'line')}"
    return Report(
        headline=f"{route.level.name}: {approvals_text(route.approvals)}",
        about=[f"{size}: {head_label(change.head_name)} against {change.base_name}. {rules}", route.history.text],
        sections=_sections(route),
        next_step=_next_step(route),
        document=document,
        warnings=route.warnings,
        one_screen=True,
    )


def _sections(route: Route) -> list[ReportSection]:
    reasons = [ReportItem(reason.full_text, reason.level.label) for reason in route.reasons]
    history_notes = sum(reason.source == "history" and reason.level is Level.LOW for reason in route.reasons)
    lessons = [_lesson_item(routed) for routed in route.lessons if not routed.applicable.checked.doubt]
    related = [_related_item(routed) for routed in route.related if routed.related.is_strong]
    questions = [ReportItem(question.text, f"for {question.ask or 'the team'}") for question in route.questions]
    return [
        ReportSection("Why", reasons or [ReportItem("Nothing raises it above low.")], _SEE_ALL, spare=history_notes),
        ReportSection("Approvals", [ReportItem(note) for note in route.approvals.notes], _SEE_ALL),
        ReportSection("Read first", [ReportItem(spot.why, place_text(spot.place)) for spot in route.read_first]),
        ReportSection("Lessons", lessons, _SEE_ALL),
        ReportSection("Related", related, _SEE_ALL),
        ReportSection("Questions", questions, _SEE_ALL),
        ReportSection("Ignored", [ReportItem(text) for text in route.ignored], _SEE_ALL),
    ]


def _lesson_item(routed: RoutedLesson) -> ReportItem:
    applicable, lesson = routed.applicable, routed.applicable.checked.lesson
    details = [f"{lesson_place_text(hit)}." for hit in applicable.hits[:1]]
    if also_at := also_at_text([hit.place for hit in applicable.hits]):
        details.append(also_at)
    details.append(f"Why: {lesson.why}")
    if applicable.untried:
        details.append(untried_text(applicable.untried))
    return ReportItem(_lesson_heading(lesson, routed.ask), lesson.id, details, lines=3 if applicable.hits else 2)


def _related_item(routed: RoutedRelated) -> ReportItem:
    lesson = routed.related.checked.lesson
    details = [f"{lesson_place_text(routed.related.at)}.", f"Why: {lesson.why}"]
    return ReportItem(_lesson_heading(lesson, routed.ask), lesson.id, details, lines=3)


def _lesson_heading(lesson: Lesson, ask: str | None) -> str:
    return f"{lesson.title} ({', '.join(filter(None, (lesson.kind, ask)))})."


def approvals_text(approvals: RequiredApprovals) -> str:
    if not approvals.number:
        return "needs no approval"
    people = [list_first(approvals.required_from, 5)] if approvals.required_from else []
    people += map(_group_text, approvals.groups[:_MAX_GROUPS_NAMED])
    if len(approvals.groups) > _MAX_GROUPS_NAMED:
        people.append(f"owners from {count(len(approvals.groups) - _MAX_GROUPS_NAMED, 'more group')}")
    number = count(approvals.number, "approval")
    # One person may belong to several groups, or it may take one from each.
    if len(approvals.required_from) + len(approvals.groups) > approvals.number:
        number = f"at least {number}"
    return f"needs {number}, including {' and '.join(people)}" if people else f"needs {number}"


def _group_text(group: OwnerGroup) -> str:
    owners = list_first(group.owners)
    if group.approvals > 1:
        return f"{group.approvals} of {owners}"
    return f"one of {owners}" if len(group.owners) > 1 else owners


def _next_step(route: Route) -> str:
    read = "read the places above" if route.read_first else "look over the change"
    if route.lessons or any(routed.related.is_strong for routed in route.related):
        read += " with the lessons in mind"
    if route.level is Level.HIGH or any(reason.source == "reviewer" for reason in route.reasons):
        return f"{read}, then ask for {'approval' if route.approvals.number else 'a second opinion if you can'}."
    return f"{read}. If riskier, add `--raise LEVEL --because TEXT`."
