"""`review-loop lessons suggest`: gather candidates from every source, drop the settled ones, and save the best."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Annotated

import click
from msgspec import Struct
from msgspec.structs import replace

from review_loop.core.findings.store import WITHHELD_REASON, released_findings, team_findings
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import open_ledger
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.options import format_option, full_option, policy_option
from review_loop.core.output.document import Count, Document, doc
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import print_report
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.policy import Policy, load_policy
from review_loop.core.text import count, list_first
from review_loop.lessons.drafts import store
from review_loop.lessons.drafts.report import DraftRecord, draft_record, drafts_section, next_step
from review_loop.lessons.drafts.store import DraftLesson, DraftPin, SuggestionKind
from review_loop.lessons.drafts.triage import confirmed_ids, dismissed_ids
from review_loop.lessons.editing.folders import default_scope
from review_loop.lessons.editing.workspace import LessonWorkspace
from review_loop.lessons.suggestions.candidate import LessonCandidate
from review_loop.lessons.suggestions.code import MAX_CODE_BYTES, ProductCode
from review_loop.lessons.suggestions.covered import covered_places
from review_loop.lessons.suggestions.from_comments import comment_candidates
from review_loop.lessons.suggestions.from_fixes import fix_candidates
from review_loop.lessons.suggestions.from_overrides import override_candidates
from review_loop.lessons.suggestions.from_reverts import revert_candidates
from review_loop.lessons.suggestions.history import MAX_COMMITS, BranchHistory
from review_loop.lessons.suggestions.ranking import choose_best, is_same_place, merge_by_place, support_with_fixes
from review_loop.lessons.suggestions.who_to_ask import PeopleToAsk

_MIN_USEFUL_COMMITS = 50


class SuggestionPolicy(Struct):
    ref: str
    commit: str


class AmountRead(Struct):
    commits: Count
    files: Count


class SuggestionsLeftOut(Struct):
    dismissed: Count
    covered: Annotated[Count, doc("Places that already have a lesson.")]


class Suggestions(Document):
    """What `review-loop lessons suggest` prints."""

    SCHEMA = "lessons-drafts"
    policy: SuggestionPolicy
    read: AmountRead
    found: Annotated[Count, doc("Including those past --limit.")]
    left_out: SuggestionsLeftOut
    drafts: Annotated[list[DraftRecord], doc("The best first.")]
    warnings: list[str]


@click.command()
@click.option(
    "--limit", type=click.IntRange(1, 200), default=10, metavar="N", help="How many to show, up to 200. Default: 10."
)
@policy_option
@format_option
@full_option
def suggest(limit: int, policy_ref: str | None, form: str, full: bool) -> None:
    """Find where a lesson is probably needed, and who to ask."""
    repository = Repository(Path.cwd(), may_fetch=False)
    workspace = LessonWorkspace(repository, Path.cwd(), policy_ref, date.today())
    policy = load_policy(repository, workspace.protected or find_protected(workspace.refs, policy_ref))
    policy.require_whole()
    print_report(_report(_suggest_lessons(workspace, policy, limit)), form, full)


def _suggest_lessons(workspace: LessonWorkspace, policy: Policy, limit: int) -> Suggestions:
    repository, lessons = workspace.repository, workspace.known_lessons()
    code, history = ProductCode(policy), BranchHistory(repository, policy.tree.commit)
    with open_ledger(repository) as ledger:
        released = team_findings(released_findings(ledger))
    fixes, findings = list(fix_candidates(history, code)), [] if released.is_withheld else released.findings
    candidates = {
        *revert_candidates(history, code),
        *(fix for fix in fixes if fix.weight),
        *support_with_fixes(comment_candidates(code), fixes),
        *override_candidates(findings, policy.tree, {lesson.id for lesson in lessons}),
    }
    # Drop dismissed candidates before merging, so that a new candidate at the same place is still offered.
    dismissed_before, confirmed = dismissed_ids(workspace), confirmed_ids(lessons).keys()
    dismissed = {each for each in candidates if dismissed_before.intersection(each.draft.ids)}
    merged = merge_by_place(code, candidates - dismissed)
    files = {code.files[each.place.path] for each in merged if each.place and each.place.path in code.files}
    covered = list(covered_places(lessons, EvidenceTracker(policy.tree, workspace.refs.head), files))
    unconfirmed = (each for each in merged if confirmed.isdisjoint(each.draft.ids))
    wanted = [each for each in unconfirmed if not any(is_same_place(code, each.place, place) for place in covered)]
    people, best = PeopleToAsk(policy, history), choose_best(code, wanted, limit)
    drafts = [replace(_with_evidence(workspace, policy, each), ask=people.for_candidate(each)) for each in best]
    # Dismissed drafts are stored too, for `dismiss --undo`. An old suggestion that was not found again is deleted.
    stored = {draft.id for draft in store.list_drafts(repository) if draft.source.kind in tuple(SuggestionKind)}
    store.delete_drafts(repository, stored - {each.draft.id for each in (*wanted, *dismissed)})
    unstored = (_with_evidence(workspace, policy, each) for each in dismissed if each.draft.id not in stored)
    store.save_drafts(repository, [*drafts, *unstored])
    warnings = [*policy.warnings, *_coverage_warnings(policy, history, code)]
    warnings += (f"{failure.fault} A draft may repeat one of its lessons." for failure in policy.broken.values())
    return Suggestions(
        policy=SuggestionPolicy(policy.ref.name, policy.ref.commit),
        read=AmountRead(commits=len(history.commits), files=len(code.files)),
        found=len(wanted),
        left_out=SuggestionsLeftOut(dismissed=len(merge_by_place(code, dismissed)), covered=len(merged) - len(wanted)),
        drafts=list(map(draft_record, drafts)),
        warnings=[*warnings, WITHHELD_REASON] if released.is_withheld else warnings,
    )


def _with_evidence(workspace: LessonWorkspace, policy: Policy, candidate: LessonCandidate) -> DraftLesson:
    pins = tuple(DraftPin(place.path, place.start, place.end, policy.tree.commit) for place in candidate.evidence)
    scope = candidate.draft.scope or tuple(default_scope((pin.path for pin in pins), workspace.tree.entries))
    return replace(candidate.draft, evidence=pins, scope=scope)


def _coverage_warnings(policy: Policy, history: BranchHistory, code: ProductCode) -> Iterator[str]:
    repository, commits = policy.tree.repository, count(len(history.commits), "commit")
    if repository.is_shallow:
        yield f"this clone is shallow, with {commits}. For older reverts, fixes and authors: git fetch --unshallow"
    elif len(history.commits) < _MIN_USEFUL_COMMITS:
        yield f"{policy.ref.name} has only {commits}, so there is little to learn from reverts and fixes."
    elif len(history.commits) == MAX_COMMITS:
        yield f"only the latest {commits} were read."
    if history.has_gaps and (repository.is_partial or not repository.is_shallow):
        fix = "Nothing was fetched: run this in a full clone" if repository.is_partial else "Run: git fsck"
        yield f"this clone lacks old versions of files, so reverts and fixes were missed. {fix}."
    if code.unread:
        yield f"not read, being over {MAX_CODE_BYTES / 1e6:g} MB or not in this clone: {list_first(code.unread)}."


def _report(suggestions: Suggestions) -> Report:
    drafts, policy, left_out = suggestions.drafts, suggestions.policy, suggestions.left_out
    places = f"{count(suggestions.found, 'place')} where a lesson may be needed"
    if len(drafts) < suggestions.found:
        headline = f"The top {len(drafts)} of {places}; --limit shows more."
    else:
        headline = f"{places}." if drafts else "No place was found where a lesson is needed."
    read = f"{count(suggestions.read.commits, 'commit')} and {count(suggestions.read.files, 'source file')}"
    about = [f"Read {read} of {policy.ref} at {policy.commit[:10]}, and the ledger."]
    if left_out.dismissed or left_out.covered:
        about.append(f"Left out: {left_out.dismissed:,} dismissed, {left_out.covered:,} with a lesson already.")
    step = next_step(drafts) if drafts else "when someone explains odd code, record it with `review-loop lessons add`."
    return Report(headline, about, [drafts_section(drafts)], step, suggestions, suggestions.warnings)
