"""The lessons that a junior reads first. The list says what to know, and never where the change goes wrong (R11)."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain, islice
from random import Random

from msgspec.structs import replace

from review_loop.apprentice.session import AssignedLesson
from review_loop.core.change.change import Change, FileForm
from review_loop.core.findings.lesson_answers import lesson_answer
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson, with_masked_lines
from review_loop.core.lessons.lesson import Kind, State
from review_loop.core.lessons.triggers.wording import triggers_in_words
from review_loop.core.policy.policy import Policy
from review_loop.router.lesson_lines import LessonLines, lesson_lines, lessons_bearing_on
from review_loop.router.load import without_undiffed_text
from review_loop.router.related_lessons import RankedLessons

_MAX_LESSONS, _MAX_EVIDENCE_LINES, _MAX_PLACES = 5, 30, 10
_MIN_TRIGGERED_IN_DRILL = 2


def reading_list(
    change: Change, policy: Policy, *, is_drill: bool
) -> tuple[tuple[AssignedLesson, ...], tuple[LessonLines, ...]]:
    """Return the lessons, and the lines that they bear on, which are kept for the debrief."""
    ranked = lessons_bearing_on(change, policy)
    chosen = _disguised(_choose(ranked), change, policy) if is_drill else _choose(ranked)
    related = {each.checked.lesson.id for each in ranked.related if each.is_strong}
    tracker = EvidenceTracker(change.head, policy.ref.commit)
    lessons = [replace(_assign(x, change, tracker, policy), related=x.lesson.id in related) for x in chosen]
    if is_drill:  # The bug may be planted on the evidence.
        lessons = [replace(lesson, line=0) for lesson in lessons]
    shown = {file.path for file in without_undiffed_text(change, policy).files if file.form is FileForm.TEXT}
    lines = [each for each in lesson_lines(ranked) if each.path in shown]
    by_lesson = ([each for each in lines if each.lesson == lesson.id][:_MAX_PLACES] for lesson in lessons)
    return tuple(lessons), tuple(chain.from_iterable(by_lesson))


def _choose(ranked: RankedLessons) -> list[CheckedLesson]:
    """A strong related lesson comes last, but takes the place of one that only its scope brings."""
    placed = sum(bool(applicable.places) for applicable in ranked.applicable)
    related = [each.checked for each in ranked.related if each.is_strong][: max(0, _MAX_LESSONS - placed)]
    return [*(applicable.checked for applicable in ranked.applicable[: _MAX_LESSONS - len(related)]), *related]


def _disguised(chosen: Sequence[CheckedLesson], change: Change, policy: Policy) -> list[CheckedLesson]:
    """A drill's list. Otherwise a trigger's lesson would be there only if the bug is, and would always come first."""
    triggered = [checked for checked in chosen if checked.lesson.triggers]
    wanted = max(_MAX_LESSONS - len(chosen), _MIN_TRIGGERED_IN_DRILL - len(triggered))
    triggered += islice(_unmatched_in_scope(change, policy, chosen), wanted)
    others = [checked for checked in chosen if not checked.lesson.triggers][: _MAX_LESSONS - len(triggered)]
    return sorted([*triggered, *others], key=lambda checked: (checked.lesson.file, checked.lesson.line))


def _unmatched_in_scope(change: Change, policy: Policy, chosen: Sequence[CheckedLesson]) -> Iterator[CheckedLesson]:
    """They are shuffled, or the one that matched would stand out among the same few in every drill."""
    tracker, ids = EvidenceTracker(policy.tree, policy.ref.commit), {checked.lesson.id for checked in chosen}
    lessons = policy.lessons_file.lessons
    for lesson in Random(change.base.commit).sample(lessons, len(lessons)):
        is_wanted = lesson.triggers and lesson.kind is not Kind.EXCEPTION and lesson.id not in ids
        if is_wanted and any(map(lesson.scope.matches, change.all_names)):
            checked = check_lesson(lesson, tracker, date.today())
            if checked.state is State.ACTIVE:
                yield checked


def _assign(checked: CheckedLesson, change: Change, at_head: EvidenceTracker, policy: Policy) -> AssignedLesson:
    lesson, answer, paths = checked.lesson, lesson_answer(checked, policy), [file.path for file in change.files]
    in_scope = (file.path for file in change.files if any(map(lesson.scope.matches, file.names)))
    assigned = AssignedLesson(
        id=lesson.id,
        title=lesson.title,
        kind=lesson.kind,
        why=lesson.why,
        ask=answer.ask,
        doubt=answer.doubt,
        beside="" if lesson.triggers else next(in_scope, ""),
        when=triggers_in_words(lesson.triggers),
    )
    masked = with_masked_lines(checked, policy.tree, policy.ref.commit)
    if not (evidence := min(masked.evidence, key=lambda pinned: pinned.path not in paths, default=None)):
        return assigned
    if (in_change := at_head.check(lesson.id, evidence.pin, lesson.folder)).now and in_change.path in paths:
        assigned = replace(assigned, beside=in_change.path, line=in_change.end)
    return replace(assigned, path=evidence.path, start=evidence.start, code=evidence.now[:_MAX_EVIDENCE_LINES])
