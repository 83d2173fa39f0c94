"""Who owns a path, and whom to ask about a lesson."""

from collections.abc import Iterable, Iterator

from review_loop.core.lessons.lesson import Kind, Lesson
from review_loop.core.policy.codeowners import OwnerGroup
from review_loop.core.policy.policy import Policy

NEEDS_ITS_OWNER = (Kind.INCIDENT, Kind.OWNER)  # A change under such a lesson needs the approval of its owner.


def owner_groups(paths: Iterable[str], policy: Policy) -> Iterator[OwnerGroup]:
    """Yield the code owners of these paths, without those who have left."""
    people = policy.config.people
    for path in paths:
        for group in policy.owners.groups_for(path):
            yield group._replace(owners=distinct_handles(owner for owner in group.owners if not people.absence(owner)))


def who_to_ask(lesson: Lesson, paths: Iterable[str], policy: Policy, *, teacher_first: bool = False) -> str | None:
    people = policy.config.people
    named = [lesson.teacher, *lesson.owners] if teacher_first and lesson.teacher else lesson.owners
    # A name without an account cannot approve, but a colleague can still go and ask them.
    present = (people.handle(person) for person in named if not people.has_left(person))
    code_owners = (owner for group in owner_groups(paths, policy) for owner in group.owners)
    return next(present, None) or next(code_owners, None)


def distinct_handles(handles: Iterable[str]) -> tuple[str, ...]:
    """Keep the first spelling of each handle, comparing without case."""
    first: dict[str, str] = {}
    for handle in handles:
        first.setdefault(handle.casefold(), handle)
    return tuple(first.values())
