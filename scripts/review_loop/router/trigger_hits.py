"""Where the triggers of lessons match a change."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from review_loop.core.change.change import FileChange
from review_loop.core.globs import Patterns
from review_loop.core.lessons.lesson import Kind, Lesson
from review_loop.core.lessons.triggers.field import describe_trigger
from review_loop.core.lessons.triggers.hits import ChangeMatcher
from review_loop.router.applicable_lessons import LessonPlace
from review_loop.router.signals.signal import Place


class TriggerResult(NamedTuple):
    hits: tuple[LessonPlace, ...]
    untried: tuple[str, ...]  # Files in its scope that cannot be read or parsed.


class TriggerMatcher:
    def __init__(self, files: Sequence[FileChange]) -> None:
        self._matcher = ChangeMatcher(files)

    def result(self, lesson: Lesson) -> TriggerResult:
        def covers(path: str) -> bool:
            return lesson.reaches(path) and _is_in_scope(lesson.scope.patterns, path)

        found = self._matcher.hits(lesson.triggers, covers, loosens=lesson.kind is Kind.EXCEPTION)
        hits = (LessonPlace(Place(hit.path, hit.start, hit.end), describe_trigger(hit.trigger)) for hit in found.hits)
        return TriggerResult(tuple(hits), tuple(found.untried))


@lru_cache(maxsize=4096)  # Most lessons with triggers have the same few scopes.
def _is_in_scope(patterns: tuple[str, ...], path: str) -> bool:
    return Patterns(patterns).matches(path)
