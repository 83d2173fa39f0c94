"""What the junior judges: the agent's findings, mixed with decoys that a lesson or a senior has already refuted."""

import random
import re
from collections.abc import Iterator, Sequence
from datetime import date

from msgspec.structs import replace

from review_loop.apprentice.session import ApprenticeSession, SessionItem
from review_loop.core.change.change import Change
from review_loop.core.findings.finding import Finding, RecordedFinding, Ruling, RunSource, Severity, Standing
from review_loop.core.findings.lesson_answers import answered_title, answering_lessons, reassess_findings
from review_loop.core.findings.matching import is_same_finding
from review_loop.core.findings.quotes import find_quote
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import check_lesson
from review_loop.core.lessons.lesson import Lesson, State, lesson_id
from review_loop.core.lines import overlap
from review_loop.core.policy.policy import Policy
from review_loop.router.trigger_hits import TriggerMatcher

_MAX_ADDED_DECOYS = 2  # Refuted findings in the agent's own review do not count toward this.


def agent_findings(session: ApprenticeSession, findings: Sequence[RecordedFinding]) -> list[RecordedFinding]:
    by_agents = (recorded for recorded in findings if recorded.run.source is RunSource.AGENT)
    return [recorded for recorded in by_agents if recorded.run.change_key == session.change_key]


def session_item(recorded: RecordedFinding) -> SessionItem:
    item = SessionItem(recorded.finding, recorded.code, recorded.number)
    ruling, answer = recorded.ruling, recorded.answer
    if ruling and recorded.is_overridden:
        return replace(item, refutation=override_text(ruling), refuting_lesson=ruling.lesson)
    if answer and recorded.standing is not Standing.LIVE and not ruling:
        return replace(item, refutation=f"{answer.lesson} answers it: {answer.why}", refuting_lesson=answer.lesson)
    return item


def override_text(ruling: Ruling) -> str:
    return f"{ruling.person} overrode it" + (f": {ruling.why}" if ruling.why else "")


def new_items(
    session: ApprenticeSession, findings: Sequence[RecordedFinding], change: Change, policy: Policy
) -> list[SessionItem]:
    """Return the items that the session does not have yet, shuffled so that their order gives nothing away."""
    items: list[SessionItem] = []
    for recorded in reassess_findings(agent_findings(session, findings), policy, date.today()):
        if not any(is_same_finding(recorded.finding, item.finding, near=0) for item in (*session.items, *items)):
            items.append(session_item(recorded))
    if not session.has_agent_review:
        decoys: list[SessionItem] = []
        for decoy in (*_decoys_from_lessons(change, policy), *_decoys_from_overrides(session, findings, change)):
            if not any(overlap(decoy.finding, item.finding) for item in (*items, *decoys)):
                decoys.append(decoy)
        items += decoys[:_MAX_ADDED_DECOYS]
    random.shuffle(items)
    return items


def _decoys_from_lessons(change: Change, policy: Policy) -> Iterator[SessionItem]:
    for checked, places in answering_lessons(change.head, policy, date.today()):
        lesson, title = checked.lesson, answered_title(checked.lesson)
        if title and not checked.doubt and all(place.state.is_fresh for place in places):
            for place in (place for place in places if place.path in change.all_names):
                code, refutation = "\n".join(place.now), f"{lesson.id} answers it: {lesson.why}"
                finding = Finding(place.path, place.start, place.end, Severity.BUG, 0.0, title, body="", quote=code)
                yield SessionItem(finding, code, refutation=refutation, refuting_lesson=lesson.id)


def _decoys_from_overrides(
    session: ApprenticeSession, findings: Sequence[RecordedFinding], change: Change
) -> Iterator[SessionItem]:
    files = {file.path: file for file in change.files}
    for recorded in reversed(findings):
        # An override that became a lesson is left out here: it is a decoy only while that lesson is active (R6).
        is_decoy = recorded.ruling and recorded.is_overridden and not recorded.ruling.lesson
        if is_decoy and recorded.run.change_key != session.change_key and (file := files.get(recorded.finding.path)):
            for start, end in find_quote(recorded.code, file.new_lines, recorded.finding.start)[:1]:
                moved = replace(recorded.finding, start=start, end=end)
                yield replace(session_item(recorded), finding=moved, finding_number=None)


def cited_lessons(reason: str, finding: Finding, change: Change, policy: Policy) -> tuple[str, ...]:
    """Return the lessons that `reason` names by id or title, if they are active (R6) and cover the finding's code."""
    ids = {lesson_id(int(number)) for number in re.findall(r"(?i)\b(?:L-?|lesson )(\d{1,9})\b", reason)}
    words = " ".join(reason.lower().split())
    return tuple(
        lesson.id
        for lesson in policy.lessons_file.lessons
        if (lesson.id in ids or (len(lesson.title) > 10 and lesson.title.lower() in words))
        and _covers(lesson, finding, change, policy)
    )


def _covers(lesson: Lesson, finding: Finding, change: Change, policy: Policy) -> bool:
    """A lesson whose evidence the change edits covers nothing. One with triggers covers its evidence and its hits."""
    if not (lesson.reaches(finding.path) and lesson.scope.matches(finding.path)):
        return False
    trackers = (EvidenceTracker(tree, policy.ref.commit) for tree in (policy.tree, change.head))
    before, after = (check_lesson(lesson, tracker, date.today()) for tracker in trackers)
    if {before.state, after.state} != {State.ACTIVE}:
        return False
    if not lesson.triggers or any(overlap(evidence, finding) for evidence in after.evidence):
        return True
    return any(overlap(hit.place, finding) for hit in TriggerMatcher(change.files).result(lesson).hits)
