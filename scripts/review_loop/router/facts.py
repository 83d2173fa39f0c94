"""Everything that a route depends on besides the change and the policy, gathered before anything is decided."""

from dataclasses import dataclass
from datetime import date

from review_loop.core.change.change import Change
from review_loop.core.git.log import is_ancestor
from review_loop.core.git.snapshot import Commit
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.policy.policy import Policy, rule_file_error
from review_loop.router.applicable_lessons import ApplicableLesson, find_applicable_lessons
from review_loop.router.lessons_file import (
    LessonFileEdit,
    find_lesson_edits,
    problems_added_by,
    problems_for,
    without_taught_files,
)
from review_loop.router.related_lessons import RankedLessons, RelatedLesson, rank_lessons
from review_loop.router.risk.lookup import WITHOUT_HISTORY, look_up_risk
from review_loop.router.risk.result import Risk
from review_loop.router.signals.inspection import inspect_change
from review_loop.router.signals.signal import Inspection


@dataclass(frozen=True)
class RouteFacts:
    inspection: Inspection
    lessons: tuple[ApplicableLesson, ...]  # In order of how much each bears on the change.
    lesson_edits: tuple[LessonFileEdit, ...]
    risk: Risk
    related: tuple[RelatedLesson, ...] = ()
    warnings: tuple[str, ...] = ()


def gather_facts(change: Change, policy: Policy, today: date, *, with_history: bool = True) -> RouteFacts:
    warnings = [*policy.warnings, *_check_rule_files(change, policy)]
    if _is_merged(change, policy):
        warnings.append(
            f"{policy.ref.name} already contains this change, so its rules may be the change's own. "
            "To judge it by the rules before it, pass that commit as --policy-ref."
        )
    generated = marked_generated(change, policy)
    lessons, lesson_edits = RankedLessons(()), find_lesson_edits(change)
    if change.files:
        applicable = without_taught_files(find_applicable_lessons(change, policy, today), lesson_edits)
        lessons = rank_lessons(change, policy, applicable, today)
    lesson_ids = [each.checked.lesson.id for each in lessons.applicable]
    if problems := problems_for(policy.lessons_file, change.all_names, lesson_ids):
        warnings += [*problems[:-1], f"{problems[-1]} (see `review-loop lessons check`)"]
    warnings += problems_added_by(change, policy)
    risk = look_up_risk(change, policy, generated) if with_history else WITHOUT_HISTORY
    if with_history and policy.config.risk and change.files and (risk.score is None or not risk.coverage.is_whole):
        warnings.append(f"the config lets history raise the level, so this one may be too low. {risk.coverage.text}")
    return RouteFacts(
        inspection=inspect_change(change, generated),
        lessons=lessons.applicable,
        lesson_edits=lesson_edits,
        risk=risk,
        related=lessons.related,
        warnings=tuple(warnings),
    )


def marked_generated(change: Change, policy: Policy) -> frozenset[str]:
    """Return the changed paths that the protected branch's attributes mark as generated or vendored."""
    return frozenset(file.path for file in change.files if all(map(policy.attributes.is_generated, file.names)))


def _check_rule_files(change: Change, policy: Policy) -> list[str]:
    """Return warnings. A broken config or lessons file on the protected branch stops every change but its fix."""
    warnings = []
    for path in dict.fromkeys((CONFIG_FILE, *policy.broken_for(change.all_names))):
        is_edited, old_error = path in change.all_names, policy.broken.get(path)
        new_error = rule_file_error(change.head, path) if is_edited and (old_error or path == CONFIG_FILE) else None
        if old_error and not is_edited:
            raise policy.blame(old_error)
        if old_error and new_error:
            raise new_error
        if old_error:
            warnings.append(f"{policy.blame(old_error).fault} This change fixes it, and is routed without it.")
        elif new_error:
            warnings.append(f"once merged, this change stops every route: {new_error.fault} Fix: {new_error.fix}")
    return warnings


def _is_merged(change: Change, policy: Policy) -> bool:
    head = change.head.commit
    if head is None:
        return False
    if head == change.base.commit:  # No commits of its own: either work on disk, or a branch that has been merged.
        return not change.files and isinstance(change.head, Commit)
    return change.base.commit != policy.ref.commit and is_ancestor(change.base.repository, head, policy.ref.commit)
