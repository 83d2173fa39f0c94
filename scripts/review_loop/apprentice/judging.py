"""What there is to judge: the agent's findings, with decoys that a lesson or a senior has already refuted."""

import random
import re
from collections.abc import Iterator, Sequence
from datetime import date

from review_loop.apprentice.session import ApprenticeSession, SessionItem
from review_loop.core.change.change import Change
from review_loop.core.findings.finding import Finding, RecordedFinding, RulingKind, RunSource, Severity, Standing
from review_loop.core.findings.lesson_answers import answered_title, answering_lessons, reassess_findings
from review_loop.core.findings.matching import containment, topic_words
from review_loop.core.findings.quotes import find_quote
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import check_lesson
from review_loop.core.lessons.lesson import State, lesson_id
from review_loop.core.lines import overlap
from review_loop.core.policy.policy import Policy

_MOST_DECOYS = 2  # From outside this review.


def agents_findings(session: ApprenticeSession, recorded: Sequence[RecordedFinding]) -> list[RecordedFinding]:
    return [
        each for each in recorded if (each.run.source, each.run.change_key) == (RunSource.AGENT, session.change_key)
    ]


def item_of(each: RecordedFinding) -> SessionItem:
    item = SessionItem(each.finding, each.code, each.number)
    if each.ruling and each.ruling.kind is RulingKind.OVERRIDDEN:
        said = f"{each.ruling.person} overrode it" + f": {each.ruling.why}" * bool(each.ruling.why)
        return item._replace(refuted=said, refuted_by=each.ruling.lesson)
    if each.answer and each.standing is not Standing.LIVE and not each.ruling:
        return item._replace(
            refuted=f"{each.answer.lesson} answers it: {each.answer.why}", refuted_by=each.answer.lesson
        )
    return item


def new_items(
    session: ApprenticeSession, recorded: Sequence[RecordedFinding], change: Change, policy: Policy, today: date
) -> list[SessionItem]:
    """Those that the session does not have yet, in no telling order."""
    items: list[SessionItem] = []
    for each in reassess_findings(agents_findings(session, recorded), policy, today):
        if not any(_is_same(each.finding, other.finding) for other in (*session.items, *items)):
            items.append(item_of(each))
    if not session.has_agent_review:
        decoys: list[SessionItem] = []
        for decoy in (*_from_lessons(change, policy, today), *_from_rulings(session, recorded, change)):
            if not any(overlap(decoy.finding, other.finding) for other in (*items, *decoys)):
                decoys.append(decoy)
        items += decoys[:_MOST_DECOYS]
    random.shuffle(items)
    return items


def _from_lessons(change: Change, policy: Policy, today: date) -> Iterator[SessionItem]:
    for checked, places in answering_lessons(change.head, policy, today):
        lesson, title = checked.lesson, answered_title(checked.lesson)
        if title and not checked.doubt and all(each.state.is_fresh for each in places):
            for place in (each for each in places if each.path in change.all_names):
                code = "\n".join(place.now)
                finding = Finding(place.path, place.start, place.end, Severity.BUG, 0.0, title, "", code)
                yield SessionItem(finding, code, refuted=f"{lesson.id} answers it: {lesson.why}", refuted_by=lesson.id)


def _from_rulings(
    session: ApprenticeSession, recorded: Sequence[RecordedFinding], change: Change
) -> Iterator[SessionItem]:
    files = {file.path: file for file in change.files}
    for each in reversed(recorded):
        # One that became a lesson is a decoy only for as long as that lesson is active (R6).
        is_wrong = each.ruling and each.ruling.kind is RulingKind.OVERRIDDEN and not each.ruling.lesson
        if is_wrong and each.run.change_key != session.change_key and (file := files.get(each.finding.path)):
            for start, end in find_quote(each.code, file.new_lines, each.finding.start)[:1]:
                yield item_of(each)._replace(finding=each.finding._replace(start=start, end=end), recorded=None)


def _is_same(first: Finding, second: Finding) -> bool:
    """Two reviewers' words for one thing."""
    is_alike = containment(topic_words(first.title), topic_words(second.title)) > 0.6
    return overlap(first, second) and (first.title == second.title or is_alike)


def lessons_cited(reason: str, finding: Finding, change: Change, policy: Policy, today: date) -> tuple[str, ...]:
    """By id or by title. One that is stale (R6), about other code, or edited by the change backs nothing."""
    ids = {lesson_id(int(number)) for number in re.findall(r"(?i)\b(?:L-?|lesson )(\d{1,9})\b", reason)}
    trackers = [EvidenceTracker(tree, policy.ref.commit) for tree in (policy.tree, change.head)]
    said = " ".join(reason.lower().split())
    named = (x for x in policy.book.lessons if x.id in ids or (len(x.title) > 10 and x.title.lower() in said))
    return tuple(
        lesson.id
        for lesson in named
        if lesson.scope.matches(finding.path)
        and all(check_lesson(lesson, tracker, today).state is State.ACTIVE for tracker in trackers)
    )
