"""`lessons suggest`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from review_loop.core.findings.store import WITHHELD_REASON, released_findings, team_findings
from review_loop.core.git.refs import NamedCommit
from review_loop.core.ledger.database import open_ledger
from review_loop.core.lessons.evidence.tracker import EvidenceState, EvidenceTracker
from review_loop.core.lessons.lesson import Lesson, Pin, State
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count, list_first
from review_loop.lessons.drafts.confirm import known_lessons
from review_loop.lessons.drafts.dismissals import dismissed_ids
from review_loop.lessons.drafts.store import (
    DraftLesson,
    SuggestionKind,
    confirmed_ids,
    delete_drafts,
    list_drafts,
    save_drafts,
)
from review_loop.lessons.editing.add import default_scope
from review_loop.lessons.editing.workspace import LessonWorkspace
from review_loop.lessons.suggestions.candidate import CodePlace, LessonCandidate
from review_loop.lessons.suggestions.code import LARGEST_FILE, ProductCode
from review_loop.lessons.suggestions.from_comments import comment_leads
from review_loop.lessons.suggestions.from_fixes import fix_leads
from review_loop.lessons.suggestions.from_overrides import override_leads
from review_loop.lessons.suggestions.from_reverts import revert_leads
from review_loop.lessons.suggestions.history import MOST_COMMITS, BranchHistory
from review_loop.lessons.suggestions.ranking import best, borne_out, is_one_place, merged
from review_loop.lessons.suggestions.who_to_ask import PeopleToAsk

_LITTLE = 50  # Commits.


class Suggestions(NamedTuple):
    ref: NamedCommit
    drafts: list[DraftLesson]  # The best first.
    found: int  # With those past the limit.
    dismissed: int
    covered: int
    commits: int
    files: int
    warnings: list[str]


def suggest_lessons(desk: LessonWorkspace, policy: Policy, limit: int) -> Suggestions:
    repository, lessons = desk.refs.repository, known_lessons(desk)
    code = ProductCode(policy)
    history = BranchHistory(repository, policy.tree.commit)
    with open_ledger(repository) as ledger:
        given = team_findings(released_findings(ledger))
    findings = [] if given.is_withheld else given.findings
    fixes = list(fix_leads(history, code))
    leads = [
        *revert_leads(history, code),
        *(lead for lead in fixes if lead.weight),
        *borne_out(comment_leads(code), fixes),
        *override_leads(findings, policy.tree, {lesson.id for lesson in lessons}),
    ]
    # Dismissals go before merging, so that something new at the same place is still offered.
    dismissed, confirmed = dismissed_ids(desk), confirmed_ids(lessons).keys()
    turned_down = [lead for lead in leads if dismissed.intersection(lead.draft.ids)]
    places, taught = merged(code, set(leads).difference(turned_down)), list(_taught(desk, policy, lessons))
    owed = [
        lead
        for lead in places
        if confirmed.isdisjoint(lead.draft.ids) and not any(is_one_place(code, lead.place, each) for each in taught)
    ]
    witnesses = PeopleToAsk(policy, history)
    drafts = [_pinned(desk, policy, lead)._replace(ask=witnesses.of(lead)) for lead in best(code, owed, limit)]
    _keep(desk, drafts, [_pinned(desk, policy, lead) for lead in turned_down], owed)
    warnings = [*policy.warnings, *_limits(policy, history, code), *[WITHHELD_REASON] * given.is_withheld]
    counts = len(owed), len(merged(code, turned_down)), len(places) - len(owed), len(history.commits), len(code.files)
    return Suggestions(policy.ref, drafts, *counts, warnings)


def _taught(desk: LessonWorkspace, policy: Policy, lessons: Sequence[Lesson]) -> Iterator[CodePlace]:
    """A stale lesson covers its place too, since it is a question already. A wide scope alone covers nothing."""
    tracker, retired = (
        EvidenceTracker(policy.tree, desk.refs.head),
        {x.id for x in lessons if x.status is State.RETIRED},
    )
    for identity, pin in {(lesson.id, pin) for lesson in lessons for pin in lesson.pins if lesson.id not in retired}:
        found = tracker.check(identity, pin)
        if found.state is not EvidenceState.DELETED:
            yield CodePlace(found.path, found.start, found.end)


def _pinned(desk: LessonWorkspace, policy: Policy, lead: LessonCandidate) -> DraftLesson:
    pins = (Pin(*lead.place, policy.tree.commit),) if lead.place else ()
    return lead.draft._replace(evidence=pins, scope=lead.draft.scope or tuple(default_scope(desk, pins)))


def _keep(
    desk: LessonWorkspace,
    shown: Sequence[DraftLesson],
    dismissed: Sequence[DraftLesson],
    owed: Sequence[LessonCandidate],
) -> None:
    """Dismissed ones are kept for `dismiss --undo`. An old suggestion that no longer stands is forgotten."""
    repository = desk.refs.repository
    old = {draft.id for draft in list_drafts(repository) if draft.source.kind in tuple(SuggestionKind)}
    delete_drafts(repository, old - {lead.draft.id for lead in owed} - {draft.id for draft in dismissed})
    save_drafts(repository, [*shown, *(draft for draft in dismissed if draft.id not in old)])


def _limits(policy: Policy, history: BranchHistory, code: ProductCode) -> Iterator[str]:
    repository, commits = policy.tree.repository, count(len(history.commits), "commit")
    if repository.is_shallow:
        yield f"this clone is shallow, with {commits}. For older reverts, fixes and authors: git fetch --unshallow"
    elif len(history.commits) < _LITTLE:
        yield f"{policy.ref.name} has only {commits}, so there is little to learn from reverts and fixes."
    elif len(history.commits) == MOST_COMMITS:
        yield f"only the latest {commits} were read."
    if history.has_gaps and (repository.is_partial or not repository.is_shallow):
        fix = "Nothing was fetched: run this in a full clone" if repository.is_partial else "Run: git fsck"
        yield f"this clone lacks old versions of files, so reverts and fixes were missed. {fix}."
    if code.unread:
        yield f"not read, being over {LARGEST_FILE / 1e6:g} MB or not in this clone: {list_first(code.unread)}."
