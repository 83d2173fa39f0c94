"""Trying each kind of walk-around on evidence whose lines a change leaves as they are."""

from collections.abc import Iterator

from review_loop.core.change.change import Change, FileChange
from review_loop.core.languages.structure.structure import Structure
from review_loop.core.lessons.evidence.tracker import Evidence
from review_loop.core.lines import LineRange
from review_loop.router.evidence_edits.arguments import changed_arguments
from review_loop.router.evidence_edits.bypasses import lost_decorators, new_conditions, new_exits
from review_loop.router.evidence_edits.edit import EvidenceEdit
from review_loop.router.evidence_edits.last_use import lost_uses
from review_loop.router.evidence_edits.nearby import nearby_edits
from review_loop.router.evidence_edits.program import Program
from review_loop.router.evidence_edits.reach import Reach
from review_loop.router.evidence_edits.redefined_reads import redefined_reads
from review_loop.router.evidence_edits.replaced_results import new_overrides, replaced_results
from review_loop.router.evidence_edits.site import EvidenceSide, EvidenceSite


class WalkAroundSearch:
    def __init__(self, change: Change, reach: Reach) -> None:
        unchanged: dict[str, Structure | None] = {}
        self._old, self._new = (Program(change, is_new, reach.redefined, unchanged) for is_new in (False, True))
        self._reach = reach

    def edits(self, evidence: Evidence, file: FileChange | None, new_lines: LineRange) -> Iterator[EvidenceEdit]:
        """`file` is the change to the evidence's own file, if there is one."""
        old, new = self._old.file(evidence.path), self._new.file(file.path if file else evidence.path)
        if not (old and new):
            return
        site = EvidenceSite(
            EvidenceSide(self._old, old, old.span(evidence.start, evidence.end)),
            EvidenceSide(self._new, new, new.span(*new_lines)),
        )
        if file:
            yield from new_exits(site)
            yield from new_conditions(site)
            yield from lost_decorators(site)
        yield from replaced_results(site)
        yield from redefined_reads(site)
        yield from changed_arguments(site, self._reach.rerouted)
        yield from lost_uses(site, self._reach.dropped)
        yield from new_overrides(site)
        if file:
            yield from nearby_edits(site)
