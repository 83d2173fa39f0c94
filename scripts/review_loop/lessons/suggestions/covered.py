"""Which places already have a lesson, and so need no suggestion."""

from collections.abc import Collection, Iterator, Sequence

from review_loop.core.lessons.evidence.tracker import EvidenceState, EvidenceTracker
from review_loop.core.lessons.lesson import Kind, Lesson, State, Trigger
from review_loop.core.lessons.triggers.hits import matches_in
from review_loop.lessons.suggestions.candidate import CodePlace
from review_loop.lessons.suggestions.code import CodeFile

_EXPLAINS_ITS_MATCHES = (Kind.DECISION, Kind.EXCEPTION)


def covered_places(
    lessons: Sequence[Lesson], tracker: EvidenceTracker, files: Collection[CodeFile]
) -> Iterator[CodePlace]:
    """Yield lessons' evidence, and what their triggers cover in these files. Stale lessons count; scopes do not."""
    retired = {lesson.id for lesson in lessons if lesson.status is State.RETIRED}
    live = [lesson for lesson in lessons if lesson.id not in retired]
    for identifier, pin in {(lesson.id, pin) for lesson in live for pin in lesson.pins}:
        found = tracker.check(identifier, pin)
        if found.state is not EvidenceState.DELETED:
            yield CodePlace(found.path, found.start, found.end)
    for file in files:
        in_scope = (x for x in live if x.triggers and x.reaches(file.path) and x.scope.matches(file.path))
        if patterns := {each._replace(removes=False) for lesson in in_scope for each in _covering_triggers(lesson)}:
            hits = matches_in(list(patterns), file.path, "\n".join(file.text)) or ()
            yield from (CodePlace(hit.path, hit.start, hit.end) for hit in hits)


def _covering_triggers(lesson: Lesson) -> list[Trigger]:
    """Code whose removal it guards, or that it says is on purpose. Code that it forbids is still unexplained."""
    return [each for each in lesson.triggers if each.removes or lesson.kind in _EXPLAINS_ITS_MATCHES]
