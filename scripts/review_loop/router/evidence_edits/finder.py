"""Finding what a change does to each piece of evidence."""

from collections.abc import Collection, Iterator

from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.languages.structure.structure import Structure
from review_loop.core.lessons.evidence.fingerprint import Excerpt
from review_loop.core.lessons.evidence.follow import follow_excerpt
from review_loop.core.lessons.evidence.homes import may_move
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState, EvidenceTracker
from review_loop.core.lessons.lesson import Kind, Lesson, Pin
from review_loop.core.lines import LineRange
from review_loop.router.evidence_edits.bypasses import lost_decorators, new_conditions, new_exits
from review_loop.router.evidence_edits.last_use import lost_uses
from review_loop.router.evidence_edits.nearby import nearby_edits
from review_loop.router.evidence_edits.program import Program
from review_loop.router.evidence_edits.reach import Reach, has_structure
from review_loop.router.evidence_edits.redefined_reads import redefined_reads
from review_loop.router.evidence_edits.replaced_results import replaced_results
from review_loop.router.evidence_edits.site import EvidenceEdit, EvidenceSide, EvidenceSite
from review_loop.router.signals.signal import Place


class EvidenceEditFinder:
    def __init__(self, change: Change, lessons: Collection[Lesson], tracker: EvidenceTracker) -> None:
        """`tracker` checks pins against the change's base."""
        unchanged: dict[str, Structure | None] = {}
        self._old, self._new = Program(change, False, unchanged), Program(change, True, unchanged)
        pins = [pin for lesson in lessons for pin in lesson.pins]
        self._reach = Reach(change, pins, tracker)
        self._old.redefined = self._new.redefined = self._reach.redefined
        self._reached = self._reach.pins() | tracker.may_have_moved_into(lessons, self._old.changed)

    def may_reach(self, pin: Pin) -> bool:
        """False if the change certainly does nothing to this pin's lines. Most pins are ruled out cheaply."""
        return pin.path in self._old.changed or pin in self._reached

    def edits_of(self, lesson: Lesson, evidence: Evidence) -> list[EvidenceEdit]:
        """`evidence` is where the lines are in the change's base."""
        file = self._old.changed.get(evidence.path)
        if evidence.state is EvidenceState.DELETED:
            return []
        if file and (edit := _edit_of_lines(lesson, evidence, file)):
            return [edit]
        old = self._old.file(evidence.path) if evidence.state.is_fresh and has_structure(evidence.path) else None
        if not (old and self._reach.includes(old.source, evidence, file)):
            return []
        found: dict[Place, EvidenceEdit] = {}
        for edit in self._walk_arounds(evidence, file):
            is_elsewhere = not file or edit.place.path != file.path
            # An exception is never carried into another file.
            if lesson.reaches(edit.place.path) and not (is_elsewhere and lesson.kind is Kind.EXCEPTION):
                found.setdefault(edit.place, edit)
        return list(found.values())

    def _walk_arounds(self, evidence: Evidence, file: FileChange | None) -> Iterator[EvidenceEdit]:
        old, new = self._old.file(evidence.path), self._new.file(file.path if file else evidence.path)
        lines = _lines_if_kept(file, evidence.start, evidence.end) if file else (evidence.start, evidence.end)
        if not (old and new and lines):
            return
        site = EvidenceSite(
            EvidenceSide(self._old, old, old.span(evidence.start, evidence.end)),
            EvidenceSide(self._new, new, new.span(*lines)),
        )
        if file:
            yield from new_exits(site)
            yield from new_conditions(site)
            yield from lost_decorators(site)
        yield from replaced_results(site)
        yield from redefined_reads(site)
        yield from lost_uses(site, self._reach.dropped)
        if file:
            yield from nearby_edits(site)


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
