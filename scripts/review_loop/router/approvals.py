"""The approvals that a route asks for: how many, and from which owners of lessons and of code."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from review_loop.core.lessons.lesson import Lesson
from review_loop.core.levels import Level
from review_loop.core.policy.codeowners import OwnerGroup
from review_loop.core.policy.policy import Policy, distinct_handles, owner_groups
from review_loop.core.text import list_first
from review_loop.router.facts import RouteFacts
from review_loop.router.lesson_levels import needs_its_owner
from review_loop.router.lessons_file import reworded_lessons
from review_loop.router.result import RequiredApprovals


class _OwnedLesson(NamedTuple):
    """A lesson whose owner must approve, and the changed files that call for it."""

    lesson: Lesson
    files: tuple[str, ...]


def decide_approvals(
    level: Level, groups: Sequence[OwnerGroup], facts: RouteFacts, policy: Policy
) -> RequiredApprovals:
    """`groups` are the code owners of the changed files."""
    config = policy.config
    if config.is_solo:
        return RequiredApprovals(0, notes=("No second person will look: the config asks for no approvals.",))
    at_risk = [_OwnedLesson(each.checked.lesson, each.files) for each in facts.lessons if needs_its_owner(each)]
    reworded = [_OwnedLesson(lesson, (lesson.file,)) for lesson in reworded_lessons(facts.lesson_edits, policy)]
    required, absent = _lesson_owners([*at_risk, *reworded], policy)
    for_risk, _ = _lesson_owners(at_risk, policy)
    notes, extra_approvals = [], 0
    for owner, their_lessons in absent.items():
        code_owners = (owner_groups(each.files, policy) for each in their_lessons)
        if all(any(group.owners and group.approvals for group in of_lesson) for of_lesson in code_owners):
            remedy = "the code's owners stand in"
        else:
            remedy = "one more approval stands in"
            extra_approvals += 1
        ids = list_first(dict.fromkeys(each.lesson.id for each in their_lessons))
        if owner:
            absence = config.people.absence(owner)
            notes.append(f"{owner}, the owner of {ids}, {absence}, so {remedy}. Fix it with `lessons reassign`.")
        else:
            notes.append(f"No owner is named for {ids}, so {remedy}.")
    binding = [group for group in groups if group.approvals and level >= Level.MEDIUM]
    if any(not group.owners for group in binding):
        notes.append("All the owners of some of this code have left, so one more approval stands in.")
        extra_approvals = max(extra_approvals, 1)
    owned = [group for group in binding if group.owners]
    distinct = {(frozenset(map(str.casefold, group.owners)), group.approvals): group for group in owned}
    minimum = max([config.approvals_for(level), len(required), *(group.approvals for group in distinct.values())])
    return RequiredApprovals(
        number=minimum + extra_approvals,
        required_from=required,
        only_for_wording=tuple(owner for owner in required if owner not in for_risk),
        groups=tuple(distinct.values()),
        notes=tuple(notes),
    )


def _lesson_owners(
    lessons: Sequence[_OwnedLesson], policy: Policy
) -> tuple[tuple[str, ...], dict[str, list[_OwnedLesson]]]:
    """Return the owners who must approve, and the lessons of each owner who cannot. Those with none are under ""."""
    people = policy.config.people
    required, absent = [], defaultdict(list)
    for owned in lessons:
        for owner in owned.lesson.owners or ("",):
            if people.absence(owner):
                absent[owner].append(owned)
            else:
                required.append(people.handle(owner))
    return distinct_handles(required), absent
