"""Which lessons apply to a change, and whether it edits the lines that they are about."""

from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from review_loop.core.change.change import Change, FileChange
from review_loop.core.globs import Patterns
from review_loop.core.languages.code_text import edits_logic
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson, masked
from review_loop.core.lessons.lesson import Kind, Lesson, State
from review_loop.core.policy.policy import Policy
from review_loop.router.signals.signal import Place

if TYPE_CHECKING:
    from review_loop.router.trigger_hits import TriggerMatcher


class LessonPlace(NamedTuple):
    """Lines of a change that a lesson bears on."""

    place: Place
    because: str  # What the change does there, such as "returns before its lines".


class ApplicableLesson(NamedTuple):
    checked: CheckedLesson  # On the protected branch: a change that edits the evidence is judged against the lesson.
    files: tuple[str, ...]  # The changed files that it applies to.
    touched: tuple[LessonPlace, ...] = ()  # Where the change edits its evidence, or walks around it.
    hits: tuple[LessonPlace, ...] = ()  # Where a trigger matches.
    nearby: tuple[LessonPlace, ...] = ()  # Other edits of logic in the function around its evidence.
    untried: tuple[str, ...] = ()  # Files in which its triggers could not be tried, so that it applies by its scope.

    @property
    def places(self) -> tuple[LessonPlace, ...]:
        return (*self.touched, *self.hits, *self.nearby)


def find_applicable_lessons(change: Change, policy: Policy, today: date) -> tuple[ApplicableLesson, ...]:
    live = [lesson for lesson in policy.lessons_file.lessons if lesson.status is not State.RETIRED]
    if not live:
        return ()
    search = _LessonSearch(change, policy, live, today)
    return tuple(filter(None, map(search.applicable, live)))


def moved_from_scope(lesson: Lesson, evidence: Evidence) -> bool:
    """Whether the evidence has moved from a file in the lesson's scope. The lesson then covers its new file too."""
    return evidence.path != evidence.pin.path and lesson.scope.matches(evidence.pin.path)


class _LessonSearch:
    def __init__(self, change: Change, policy: Policy, lessons: list[Lesson], today: date) -> None:
        from review_loop.router.evidence_edits.finder import EvidenceEditFinder  # A route with no lessons spares it.

        self._change, self._today = change, today
        self._tip_tracker = self._base_tracker = EvidenceTracker(policy.tree, policy.ref.commit)
        if change.base.commit != policy.ref.commit:  # Hunks count lines in the base, where evidence may be elsewhere.
            self._base_tracker = EvidenceTracker(change.base, policy.ref.commit, self._tip_tracker)
        self._edit_finder = EvidenceEditFinder(change, lessons, self._base_tracker)
        self._by_base_path = {file.base_path: file for file in change.files}

    def applicable(self, lesson: Lesson) -> ApplicableLesson | None:
        hits, untried = self._trigger_matcher.result(lesson) if lesson.triggers else ((), ())
        if lesson.triggers:
            files = [*(hit.place.path for hit in hits), *untried]
        else:
            files = [file.path for file in self._change.files if _covers(lesson, file)]
        reached = filter(self._edit_finder.may_reach, lesson.pins)
        in_base = [self._base_tracker.check(lesson.id, pin, lesson.folder) for pin in reached]
        moved = (self._by_base_path.get(each.path) for each in in_base if moved_from_scope(lesson, each))
        files += [file.path for file in moved if file and not lesson.triggers]
        edits = list(dict.fromkeys(edit for each in in_base for edit in self._edit_finder.edits_of(lesson, each)))
        files += [edit.place.path for edit in edits]
        if not files:
            return None
        checked = check_lesson(lesson, self._tip_tracker, self._today)
        return ApplicableLesson(
            checked=masked(checked, self._tip_tracker, only_stale=True),
            files=tuple(dict.fromkeys(files)),
            touched=tuple(LessonPlace(edit.place, edit.because) for edit in edits if not edit.is_nearby),
            hits=hits,
            nearby=tuple(LessonPlace(edit.place, edit.because) for edit in edits if edit.is_nearby),
            untried=untried,
        )

    @cached_property
    def _trigger_matcher(self) -> "TriggerMatcher":
        from review_loop.router.trigger_hits import TriggerMatcher

        return TriggerMatcher(self._change.files)


def _covers(lesson: Lesson, file: FileChange) -> bool:
    if not any(lesson.reaches(name) and lesson.scope.matches(name) for name in file.names):
        return False
    if lesson.kind is not Kind.INCIDENT or lesson.problems:
        return True
    # An incident that names no place is about a kind of code, so a comment cannot repeat it.
    each_pattern = (Patterns([pattern]) for pattern in lesson.scope.patterns)
    return any(
        each.matches(file.path) and not each.matches_anywhere(file.path) for each in each_pattern
    ) or edits_logic(file)
