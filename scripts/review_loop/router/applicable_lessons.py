"""Which lessons apply to a change, and whether it edits the lines that they are about."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.languages.code_text import edits_logic
from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.lessons.evidence.fingerprint import Excerpt
from review_loop.core.lessons.evidence.follow import follow_excerpt
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState, EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson, with_masked_lines
from review_loop.core.lessons.lesson import Kind, Lesson, State
from review_loop.core.policy.policy import Policy
from review_loop.router.signals.signal import Place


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
    tip_tracker = EvidenceTracker(policy.tree, policy.ref.commit)
    base_tracker = tip_tracker
    if change.base.commit != policy.ref.commit:  # Hunks count lines in the merge base, where evidence may be elsewhere.
        base_tracker = EvidenceTracker(change.base, policy.ref.commit, tip_tracker)
    edited = {file.base_path: file for file in change.files if file.base_path}
    applicable = []
    live = [lesson for lesson in policy.lessons_file.lessons if lesson.status is not State.RETIRED]
    may_have_moved = base_tracker.may_have_moved_into(live, edited)
    for lesson in live:
        files = [file.path for file in change.files if _covers(lesson, file)]
        if not files and not any(pin.path in edited or pin in may_have_moved for pin in lesson.pins):
            continue
        checked = check_lesson(lesson, tip_tracker, today)
        in_base = checked.evidence
        if base_tracker is not tip_tracker:
            in_base = tuple(base_tracker.check(lesson.id, pin, lesson.folder) for pin in lesson.pins)
        in_edited_files = [evidence for evidence in in_base if evidence.path in edited]
        touched = [place for evidence in in_edited_files for place in _edited_places(evidence, edited[evidence.path])]
        files += [edited[evidence.path].path for evidence in in_edited_files if moved_from_scope(lesson, evidence)]
        files += [place.path for place in touched]
        if files:
            checked = with_masked_lines(checked, policy.tree, policy.ref.commit, only_stale=True)
            edits = tuple(LessonPlace(place, "edits its lines") for place in touched)
            applicable.append(ApplicableLesson(checked, tuple(dict.fromkeys(files)), edits))
    return tuple(applicable)


def _covers(lesson: Lesson, file: FileChange) -> bool:
    if not any(lesson.reaches(name) and lesson.scope.matches(name) for name in file.names):
        return False
    # An incident that names no place is about a kind of code, so a comment cannot repeat it.
    is_about_any_code = (
        lesson.kind is Kind.INCIDENT and not lesson.problems and lesson.scope.matches_anywhere(file.path)
    )
    return not is_about_any_code or edits_logic(file)


def moved_from_scope(lesson: Lesson, evidence: Evidence) -> bool:
    """Whether the evidence has moved from a file in the lesson's scope. The lesson then covers its new file too."""
    return evidence.path != evidence.pin.path and lesson.scope.matches(evidence.pin.path)


def _edited_places(evidence: Evidence, file: FileChange) -> Iterator[Place]:
    start, end = evidence.start, evidence.end
    place = Place(file.path, *file.new_span(start, end))
    is_in_a_hunk = any(hunk.old.start <= end and start < hunk.old.stop for hunk in file.hunks)
    if evidence.state is EvidenceState.DELETED:
        return
    if file.form is not FileForm.TEXT or file.status is FileStatus.DELETED:
        yield place
    elif evidence.state is EvidenceState.UNKNOWN:  # Any edit of the file could be an edit of the lines (R13).
        yield from [Place(file.path, *file.new_span(hunk.old.start, hunk.old.stop - 1)) for hunk in file.hunks[:1]]
    elif any(start <= line <= end for line, _ in file.toggled_lines) or (
        is_in_a_hunk and not _is_only_reformatted(file, start, end, place)
    ):
        yield place


def _is_only_reformatted(file: FileChange, start: int, end: int, place: Place) -> bool:
    old = SourceFile(file.base_path or file.path, file.old_text.encode())
    if end > len(old.lines) or old.offsets[start - 1] == old.offsets[end]:
        return False
    match = follow_excerpt(Excerpt(old, start, end), SourceFile(file.path, file.new_text.encode()))
    return match is not None and match.start <= place.end and place.start <= match.end
