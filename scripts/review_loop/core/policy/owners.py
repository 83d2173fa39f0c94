"""Who must approve, and who to ask."""

from collections.abc import Iterable, Iterator, Sequence

from review_loop.core.lessons.lesson import Kind, Lesson
from review_loop.core.levels import Level
from review_loop.core.policy.codeowners import OwnerGroup
from review_loop.core.policy.policy import Policy
from review_loop.core.text import list_first
from review_loop.router.applicable_lessons import ApplicableLesson
from review_loop.router.route import RequiredApprovals

NEEDS_ITS_OWNER = (Kind.INCIDENT, Kind.OWNER)


def owner_groups(paths: Iterable[str], policy: Policy) -> Iterator[OwnerGroup]:
    """The owners of these paths, without those who have left."""
    people = policy.config.people
    for path in paths:
        for group in policy.owners.groups_for(path):
            yield group._replace(owners=_distinct(owner for owner in group.owners if not people.absence(owner)))


def who_to_ask(lesson: Lesson, paths: Iterable[str], policy: Policy, *, teacher_first: bool = False) -> str | None:
    people = policy.config.people
    named = [*([lesson.teacher] if teacher_first and lesson.teacher else []), *lesson.owners]
    # A name without an account cannot approve, but a colleague can still go and ask them.
    present = (people.handle(person) for person in named if people.absence(person) != "has left")
    stand_ins = (owner for group in owner_groups(paths, policy) for owner in group.owners)
    return next(present, None) or next(stand_ins, None)


def decide_approvals(
    level: Level, groups: Sequence[OwnerGroup], bearings: Sequence[ApplicableLesson], policy: Policy
) -> RequiredApprovals:
    config = policy.config
    if config.is_solo:
        return RequiredApprovals(0, notes=("No second person will look: the config asks for no approvals.",))
    required, notes, extra = _lesson_owners(bearings, policy)
    binding = [group for group in groups if group.approvals and level >= Level.MEDIUM]
    if any(not group.owners for group in binding):
        notes.append("All the owners of some of this code have left, so one more approval stands in.")
        extra = max(extra, 1)
    distinct = {
        (frozenset(map(str.casefold, group.owners)), group.approvals): group for group in binding if group.owners
    }
    least = max([config.approvals_for(level), len(required), *(group.approvals for group in distinct.values())])
    return RequiredApprovals(least + extra, required, tuple(distinct.values()), tuple(notes))


def _lesson_owners(bearings: Sequence[ApplicableLesson], policy: Policy) -> tuple[tuple[str, ...], list[str], int]:
    """The lessons' owners who can approve, notes on those who cannot, and the approvals that stand in for them."""
    people = policy.config.people
    required, absent = [], dict[str, list[ApplicableLesson]]()
    for bearing in bearings:
        lesson = bearing.checked.lesson
        for owner in (lesson.owners or ("",)) if lesson.kind in NEEDS_ITS_OWNER else ():
            if people.absence(owner):
                absent.setdefault(owner, []).append(bearing)
            else:
                required.append(people.handle(owner))
    notes, extra = [], 0
    for owner, theirs in absent.items():
        ids = list_first(bearing.checked.lesson.id for bearing in theirs)
        groups = [list(owner_groups(bearing.files, policy)) for bearing in theirs]
        is_owned = all(any(group.owners and group.approvals for group in each) for each in groups)
        extra += not is_owned
        stand_in = "the code's owners stand in" if is_owned else "one more approval stands in"
        notes.append(
            f"{owner}, the owner of {ids}, {people.absence(owner)}, so {stand_in}. Mend it with `lessons reassign`."
            if owner
            else f"No owner is named for {ids}, so {stand_in}."
        )
    return _distinct(required), notes, extra


def _distinct(handles: Iterable[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for handle in handles:
        first.setdefault(handle.casefold(), handle)
    return tuple(first.values())
