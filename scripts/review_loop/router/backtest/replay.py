"""Choosing past commits, routing them again with the route's own code, and labelling those that were faulty.

The labels are an estimate, and the only part of a backtest that looks ahead.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import Annotated, Literal, NamedTuple

from msgspec import Struct

from review_loop.core.change.build import change_between
from review_loop.core.change.change import Change
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.refs import NamedCommit
from review_loop.core.globs import parent_folders
from review_loop.core.languages.roles import Role, has_generated_name, is_generated, role_of_path
from review_loop.core.levels import Level
from review_loop.core.output.document import Count, doc
from review_loop.core.policy.branch import ProtectedBranch
from review_loop.core.policy.config import LARGEST_CONFIG
from review_loop.core.policy.policy import Policy, load_policy
from review_loop.router.applicable_lessons import find_applicable_lessons
from review_loop.router.decide_level import route
from review_loop.router.facts import RouteFacts, marked_generated
from review_loop.router.history.commits import DAY, CommitKind, IndexedCommit
from review_loop.router.history.query import IndexedHistory, blamed_by
from review_loop.router.lessons_file import find_lesson_edits
from review_loop.router.risk.score import assess
from review_loop.router.signals.inspection import inspect_change

MIN_AGE = 90  # Days.
MOST_CHANGES = 2000
# Time goes with the length of the files that are compared. Counting lines, not seconds, keeps the answer repeatable.
_MAX_WORK_LINES = 10_000_000
_WORK_LINES_PER_FILE = 2000

SkipReason = Literal["too_early", "missing", "too_large"]


class FixTrace(NamedTuple):
    """A later fix or revert that points back to a change."""

    fix: IndexedCommit
    path: str  # As the fix named it.


Traces = Mapping[str, Sequence[FixTrace]]  # By the id of the faulty commit, the oldest fix first.


class ReplayedChange(NamedTuple):
    """What a backtest knows of a past change. It has no author (R4)."""

    commit: IndexedCommit
    score: float  # From what was known at its parent. The floor and the levels are by today's policy.
    floor: Level
    level: Level
    level_without_history: Level
    added: int  # Lines, without those of generated files.
    lines: int  # To read: added and removed, and at least one.
    can_be_blamed: bool  # It changes code or config. No fix is traced to tests or docs.
    fixes: tuple[IndexedCommit, ...] = ()  # The oldest first.

    @property
    def is_faulty(self) -> bool:
        return bool(self.fixes)


class FaultCount(Struct, frozen=True):
    changes: Count
    faulty: Count

    @property
    def rate(self) -> float:
        return self.faulty / self.changes if self.changes else 0.0


def count_faults(changes: Iterable[ReplayedChange]) -> FaultCount:
    labels = [change.is_faulty for change in changes]
    return FaultCount(len(labels), sum(labels))


def can_hold_a_fault(path: str) -> bool:
    return role_of_path(path) <= Role.CONFIG and not has_generated_name(path)


def trace_faults(history: IndexedHistory, commits: Iterable[IndexedCommit], deeper_than: int) -> Traces:
    """Trace fixes and reverts to the commits that they blame. Skip those too early to follow a studied commit."""
    traces: dict[str, list[FixTrace]] = {}
    for fix in sorted(commits, key=lambda commit: (commit.time, commit.depth, commit.oid)):
        is_fix = fix.kind in (CommitKind.FIX, CommitKind.REVERT)
        if is_fix and fix.depth > deeper_than and (at_fix := history.at(fix.oid)):
            for path in filter(can_hold_a_fault, sorted(at_fix.paths_in([fix]))):
                for blamed in blamed_by(at_fix, path):
                    traces.setdefault(blamed.oid, []).append(FixTrace(fix, path))
    return traces


class ReplayPeriod(NamedTuple):
    commits: list[IndexedCommit]  # The newest first.
    too_new: int


def choose_period(commits: Sequence[IndexedCommit], now: int, since: date | None, min_age: int | None) -> ReplayPeriod:
    """Age is counted from `now`, the time of the tip, since no fix can have come later."""
    changes = [each for each in commits if each.kind != CommitKind.MERGE and (each.files or each.gap)]
    changes.sort(key=lambda each: (each.time, each.depth, each.oid), reverse=True)
    if min_age is None:  # A young repository must have something left.
        too_new = min(sum(now - each.time < MIN_AGE * DAY for each in changes), len(changes) // 4)
    else:
        too_new = sum(max(0, now - each.time) < min_age * DAY for each in changes)
    wanted = [each for each in changes if since is None or each.day >= since]
    return ReplayPeriod(wanted[too_new:], min(too_new, len(wanted)))


class SkippedChanges(Struct, frozen=True):
    too_new: Annotated[Count, doc("No time to be blamed.")]
    older: Annotated[Count, doc("Past the limit.")]
    too_early: Annotated[Count, doc("Too little history before them.")] = 0
    missing: Annotated[Count, doc("The clone lacks their content.")] = 0
    too_large: Annotated[Count, doc("Past what a route accepts.")] = 0


def replay(
    period: ReplayPeriod, history: IndexedHistory, policy: Policy, limit: int | None, progress: Callable[[float], None]
) -> tuple[list[ReplayedChange], SkippedChanges]:
    """Return the changes, the newest first and not yet labelled, and a count of those that were left out."""
    changes, skipped, work = list[ReplayedChange](), Counter[SkipReason](), 0
    for seen, commit in enumerate(period.commits, 1):
        try:
            outcome, cost = _replay_commit(commit, history, policy)
        except Failure as failure:
            outcome, cost = "missing" if isinstance(failure, Unfinished) else "too_large", _WORK_LINES_PER_FILE
        if isinstance(outcome, ReplayedChange):
            changes.append(outcome)
        else:
            skipped[outcome] += 1
        if not limit:
            work += min(cost, _MAX_WORK_LINES // 25)  # One bulk edit must not end the replay.
        done = min(1, max(seen / len(period.commits), len(changes) / (limit or MOST_CHANGES), work / _MAX_WORK_LINES))
        progress(done)
        if done == 1:
            break
    older = len(period.commits) - len(changes) - skipped.total()
    return changes, SkippedChanges(period.too_new, older, **{str(why): number for why, number in skipped.items()})


def _replay_commit(
    commit: IndexedCommit, history: IndexedHistory, policy: Policy
) -> tuple[ReplayedChange | SkipReason, int]:
    """Return the change or the reason to skip it, and the work that it took."""
    if commit.gap:
        return "missing", 0
    at_commit = history.at(commit.oid)
    if not at_commit or not at_commit.parent or not (before := history.at(at_commit.parent)):
        return "too_early", 0
    change = change_between(policy.tree.repository, at_commit.parent, commit.oid)
    work = len(policy.tree.entries)  # The route may list the tree.
    work += sum(_WORK_LINES_PER_FILE + len(file.old_lines) + len(file.new_lines) for file in change.files)
    if any(file.unread.startswith("not in this clone") for file in change.files):
        return "missing", work
    risk = assess(change, _generated_at_parent(change), before)
    if risk.score is None:
        return "too_early", work
    generated = marked_generated(change, policy)
    inspection, lessons = inspect_change(change, generated), find_applicable_lessons(change, policy, date.today())
    routed = route(change, policy, RouteFacts(inspection, lessons, find_lesson_edits(change), risk))
    other_levels = (reason.level for reason in routed.reasons if reason.source != "history")
    return ReplayedChange(
        commit=commit,
        score=routed.score,
        floor=routed.floor,
        level=routed.level,
        level_without_history=max(other_levels, default=Level.LOW),
        added=sum(file.added_count for file in change.files if not is_generated(file, generated)),
        lines=max(1, routed.size),
        can_be_blamed=any(map(can_hold_a_fault, change.all_names)),
    ), work


def _generated_at_parent(change: Change) -> frozenset[str]:
    """Use the parent's attributes, so that a later edit of them changes no score. Load its policy only if needed."""
    repository, parent = change.base.repository, change.base.commit
    folders = {"", *(folder for name in change.all_names for folder in parent_folders(name))}
    if all(map(str.isprintable, folders)):
        found = list(repository.objects((f"{parent}:{folder}.gitattributes" for folder in folders), LARGEST_CONFIG))
        if not any(each and b"linguist-" in (each.data or b"") for each in found):
            return frozenset()
    return marked_generated(change, load_policy(repository, ProtectedBranch(NamedCommit(parent, parent), ())))
