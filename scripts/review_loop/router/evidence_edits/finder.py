"""Finding what a change does to each piece of evidence."""

from collections.abc import Collection, Iterator

from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.languages.code_text import edits_logic
from review_loop.core.languages.fp1.lexicon import language_group
from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.languages.structure.structure import Structure
from review_loop.core.languages.table import is_unparsed_source, parsed_language_of
from review_loop.core.lessons.evidence.fingerprint import Excerpt
from review_loop.core.lessons.evidence.follow import follow_excerpt
from review_loop.core.lessons.evidence.homes import is_in_production, may_move
from review_loop.core.lessons.evidence.sources import LARGEST_SOURCE
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState, EvidenceTracker
from review_loop.core.lessons.lesson import Kind, Lesson, Pin
from review_loop.core.lines import LineRange
from review_loop.router.evidence_edits.bypasses import lost_decorators, new_conditions, new_exits
from review_loop.router.evidence_edits.changed_names import Mentions, dropped_words, find_mentions, redefined_names
from review_loop.router.evidence_edits.last_use import lost_uses
from review_loop.router.evidence_edits.nearby import nearby_edits
from review_loop.router.evidence_edits.program import Program
from review_loop.router.evidence_edits.redefinitions import redefined_reads, redefined_results
from review_loop.router.evidence_edits.site import EvidenceEdit, EvidenceSide, EvidenceSite
from review_loop.router.signals.signal import Place


class EvidenceEditFinder:
    def __init__(self, change: Change, lessons: Collection[Lesson], tracker: EvidenceTracker) -> None:
        """`tracker` checks pins against the change's base."""
        self._change, self._tracker = change, tracker
        unchanged: dict[str, Structure | None] = {}
        self._old, self._new = Program(change, False, unchanged), Program(change, True, unchanged)
        pins = {pin for lesson in lessons for pin in lesson.pins}
        languages = {language_group(pin.path) for pin in pins if _has_structure(pin.path)}
        self._code_files = [
            file
            for file in change.files
            if language_group(file.base_path or file.path) in languages
            and any(map(is_in_production, file.names))
            and edits_logic(file)
        ]
        redefined = (redefined_names(file, self._old, self._new) for file in self._code_files)
        self._old.redefined = self._new.redefined = frozenset[str]().union(*redefined)
        self._dropped = frozenset(dropped_words(self._code_files)) | self._old.redefined
        self._by_name = self._pins_reached_by_name(pins)
        self._reached = self._by_name | tracker.may_have_moved_into(lessons, self._old.changed)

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
        is_reached = evidence.pin in self._by_name or (file and file.hunks)
        if not (is_reached and evidence.state.is_fresh and _has_structure(evidence.path)):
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
        yield from redefined_results(site)
        yield from redefined_reads(site)
        yield from lost_uses(site, self._dropped)
        if file:
            yield from nearby_edits(site)

    def _pins_reached_by_name(self, pins: set[Pin]) -> set[Pin]:
        """The pins whose lines read a name that the change redefines, or whose file defines one that it drops."""
        languages = {language_group(file.base_path or file.path) for file in self._code_files}
        akin = [pin for pin in pins if language_group(pin.path) in languages] if self._dropped else []
        base, mentions = self._change.base, dict[bytes, Mentions]()
        paths = list({pin.path for pin in akin if pin.path in base.entries})
        now, then = (
            dict(zip(paths, base.read_many(paths, LARGEST_SOURCE), strict=True)),
            self._tracker.pinned_files(akin),
        )
        reached = set()
        for pin in akin:
            # The file as it was pinned stands in for wherever the lines have moved.
            for data in filter(None, (now.get(pin.path), then.get(pin))):
                if data not in mentions:
                    mentions[data] = find_mentions(data, self._old.redefined, self._dropped)
                defines_one, spellings = mentions[data]
                lines = _pinned_lines(pin, then[pin]) if spellings and pin in then else data
                if defines_one or any(word in lines for word in spellings):
                    reached.add(pin)
        return reached


def _pinned_lines(pin: Pin, then: bytes) -> bytes:
    return b"\n".join(then.split(b"\n", pin.end)[pin.start - 1 : pin.end]) if pin.start and pin.end else then


def _has_structure(path: str) -> bool:
    return parsed_language_of(path) is not None or is_unparsed_source(path)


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
