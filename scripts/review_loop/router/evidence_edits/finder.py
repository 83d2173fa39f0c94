"""Finding what a change does to each piece of evidence."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.lessons.evidence.fingerprint import Excerpt
from review_loop.core.lessons.evidence.follow import follow_excerpt
from review_loop.core.lessons.evidence.homes import may_move
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState, EvidenceTracker
from review_loop.core.lessons.lesson import Kind, Lesson, Pin
from review_loop.core.lines import LineRange
from review_loop.router.evidence_edits.edit import EvidenceEdit
from review_loop.router.evidence_edits.reach import Reach
from review_loop.router.signals.signal import Place

if TYPE_CHECKING:
    from review_loop.router.evidence_edits.walk_arounds import WalkAroundSearch


class EvidenceEditFinder:
    def __init__(self, change: Change, lessons: Collection[Lesson], tracker: EvidenceTracker) -> None:
        """`tracker` checks pins against the change's base."""
        self._change, self._changed = change, {file.base_path: file for file in change.files if file.base_path}
        self._reach = Reach(change, [pin for lesson in lessons for pin in lesson.pins], tracker)
        self._reached = self._reach.pins() | tracker.may_have_moved_into(lessons, self._changed)

    def may_reach(self, pin: Pin) -> bool:
        """False if the change certainly does nothing to this pin's lines. Most pins are ruled out cheaply."""
        return pin.path in self._changed or pin in self._reached

    def edits_of(self, lesson: Lesson, evidence: Evidence) -> list[EvidenceEdit]:
        """`evidence` is where the lines are in the change's base."""
        file = self._changed.get(evidence.path)
        if evidence.state is EvidenceState.DELETED:
            return []
        if file and (edit := _edit_of_lines(lesson, evidence, file)):
            return [edit]
        if not (evidence.state.is_fresh and self._reach.includes(evidence, file)):
            return []
        lines = _lines_if_kept(file, evidence.start, evidence.end) if file else LineRange(evidence.start, evidence.end)
        found: dict[Place, EvidenceEdit] = {}
        for edit in self._search.edits(evidence, file, lines) if lines else ():
            is_elsewhere = not file or edit.place.path != file.path
            # An exception is never carried into another file.
            if lesson.reaches(edit.place.path) and not (is_elsewhere and lesson.kind is Kind.EXCEPTION):
                found.setdefault(edit.place, edit)
        return list(found.values())

    @cached_property
    def _search(self) -> "WalkAroundSearch":
        from review_loop.router.evidence_edits.walk_arounds import WalkAroundSearch  # Few changes need its parsers.

        return WalkAroundSearch(self._change, self._reach)


def _edit_of_lines(lesson: Lesson, evidence: Evidence, file: FileChange) -> EvidenceEdit | None:
    start, end = evidence.start, evidence.end
    place = Place(file.path, *file.new_span(start, end))
    if file.status is FileStatus.DELETED:
        return EvidenceEdit(place, "deletes the file that has its lines")
    if not lesson.reaches(file.path):
        return EvidenceEdit(place, f"moves its lines out of {lesson.folder}")
    if not may_move(evidence.pin.path, file.path):
        return EvidenceEdit(place, f"moves its lines to {file.path}, which is not production code")
    if file.form is not FileForm.TEXT:
        return EvidenceEdit(place, "edits the file that has its lines")
    if evidence.state is EvidenceState.UNKNOWN:  # Any edit of the file could be an edit of the lines (R13).
        places = [Place(file.path, *file.new_span(hunk.old.start, hunk.old.stop - 1)) for hunk in file.hunks[:1]]
        return EvidenceEdit(places[0], "may edit its lines") if places else None
    return None if _lines_if_kept(file, start, end) else EvidenceEdit(place, "edits its lines")


def _lines_if_kept(file: FileChange, start: int, end: int) -> LineRange | None:
    """Where these old lines are in the new file. None if more than their layout is edited."""
    span = LineRange(*file.new_span(start, end))
    if any(start <= line <= end for line, _ in file.toggled_lines):
        return None
    if not any(hunk.old.start <= end and start < hunk.old.stop for hunk in file.hunks):
        return span
    old = SourceFile(file.base_path or file.path, file.old_text.encode())
    if end > len(old.lines) or old.offsets[start - 1] == old.offsets[end]:
        return None
    match = follow_excerpt(Excerpt(old, start, end), SourceFile(file.path, file.new_text.encode()))
    return LineRange(match.start, match.end) if match and match.start <= span.end and span.start <= match.end else None
