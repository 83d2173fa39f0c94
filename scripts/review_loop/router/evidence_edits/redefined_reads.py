"""The walk-around that gives another meaning to a name which the evidence reads."""

import re
from collections.abc import Iterator

from review_loop.core.languages.structure.records import Bound, Name
from review_loop.router.evidence_edits.comparison import compare_values, is_set_by_another_function
from review_loop.router.evidence_edits.edit import EvidenceEdit
from review_loop.router.evidence_edits.site import EvidenceSide, EvidenceSite
from review_loop.router.evidence_edits.values import Step, ValueTracer
from review_loop.router.signals.signal import Place

_LINES_OF_A_LARGE_OBJECT = 6
_VERBS = {Bound.IMPORT: "changes the import of", Bound.PARAMETER: "changes the parameter", Bound.ITEM: "changes"}


def redefined_reads(site: EvidenceSite) -> Iterator[EvidenceEdit]:
    old_reads, new_reads = _first_reads(site.old), _first_reads(site.new)
    for name in (name for name in old_reads if name in new_reads):
        offsets = old_reads[name], new_reads[name]
        # A value that has only moved is the same once every import is followed, which is slow.
        if _Read(site, name, *offsets, is_thorough=False).differs:
            read = _Read(site, name, *offsets, is_thorough=True)
            if read.differs and (edit := read.edit()):
                yield edit


def _first_reads(side: EvidenceSide) -> dict[Name, int]:
    return dict(reversed(list(side.file.reads(side.span))))


class _Read:
    """One name that the evidence reads, traced on both sides."""

    def __init__(self, site: EvidenceSite, name: Name, old_at: int, new_at: int, *, is_thorough: bool) -> None:
        self._site, self._name = site, name
        self._old = ValueTracer(site.old.program, is_thorough=is_thorough).steps(site.old.file, name, old_at)
        self._new = ValueTracer(site.new.program, is_thorough=is_thorough).steps(site.new.file, name, new_at)
        if any(_may_run_at_any_time(site.old, step) for step in self._old):
            self._old = [step for step in self._old if not _may_run_at_any_time(site.old, step)]
            self._new = [step for step in self._new if not _may_run_at_any_time(site.new, step)]
        self._gone, self._came = compare_values(site, self._old, self._new)
        self.differs = bool(self._gone or self._came)

    def edit(self) -> EvidenceEdit | None:
        gone, came = self._gone, self._came
        bounds = {step.binding.bound for step in (*gone, *came)}
        if bounds == {Bound.FUNCTION} and gone and came and not _is_another_function(self._site, gone[0], came[0]):
            return _rewritten_function(self._site, gone[0], came[0])
        if bounds == {Bound.TYPE} and self._old and self._new:
            return None
        if (found := self._culprit()) is None:
            return None
        step, place = found
        verb = "removes a definition of" if step in gone and not came else _VERBS.get(step.binding.bound, "redefines")
        name = self._name[0] if step.declared.name == ("*",) else step.short_name
        through = "" if name in self._name else f" through {'.'.join(self._name[:2])}"
        return EvidenceEdit(place, f"{verb} {name}, which its lines read{through}", self._may_be_harmless(step))

    def _culprit(self) -> tuple[Step, Place] | None:
        """The binding whose edit made the difference."""
        added = [(self._site.new, step) for step in (*self._came, *self._new)]
        removed = [(self._site.old, step) for step in (*self._gone, *self._old)]
        for side, step in added + removed if self._came else removed + added:
            if place := side.program.edited_place(step.file, step.binding.begin, step.binding.stop):
                return step, place
        program = self._site.new.program  # It has only moved, or its condition is edited.
        moved = (step for step in self._came if step.file.path in program.changed)
        return next(((step, program.place(step.file, step.binding.begin, step.binding.stop)) for step in moved), None)

    def _may_be_harmless(self, culprit: Step) -> bool:
        if not self._new:  # It may now be inherited, or come from a file that is not followed.
            return True
        if not self._gone:
            return bool(self._old) and not culprit.binding.replaces  # An overload.
        if len(self._gone) == len(self._came) == 1 and _only_gains_keys(self._gone[0], self._came[0]):
            return True
        return bool(self._came) and all(map(_is_a_large_object, (*self._gone, *self._came)))


def _may_run_at_any_time(side: EvidenceSide, step: Step) -> bool:
    is_below = step.file is side.file and step.binding.begin >= side.span.stop
    is_for_the_next_call = is_below and step.declared.function in side.functions and not step.declared.local_to
    return is_for_the_next_call or is_set_by_another_function(side, step)


def _only_gains_keys(old: Step, new: Step) -> bool:
    """Whether a table gets more entries, and each key that it had keeps its value."""
    before, after = ([line.strip(" \t,") for line in (step.code or "").split("\n")] for step in (old, new))
    keys = [re.match(r"[^:]+(?=: )", line) for line in after if line and line not in before]
    is_kept = before[0] == "{" and set(before) <= set(after)
    return is_kept and bool(keys) and all(key and f"{key[0]}:" not in (old.code or "") for key in keys)


def _is_a_large_object(step: Step) -> bool:
    """Whether the evidence uses one member of an object that has many options, which are unlikely all to bear on it."""
    code = step.code or ""
    is_built_by_a_call = re.match(r"(?!dict|new Map|new Set|map\[)[&\w. ]+[({]", code)
    return bool(step.member and is_built_by_a_call) and code.count("\n") >= _LINES_OF_A_LARGE_OBJECT


def _is_another_function(site: EvidenceSite, old: Step, new: Step) -> bool:
    """Whether the old function is still there, so that the new one is not it after an edit or a move."""
    edit = site.old.program.changed.get(old.file.path)
    file = site.new.program.file(edit.path if edit else old.file.path)
    kept = (each for each in (file.declared if file else ()) if each.name == old.declared.name)
    is_same_name = file is new.file and old.declared.name == new.declared.name
    return not is_same_name and any(each.binding.bound is Bound.FUNCTION for each in kept)


def _rewritten_function(site: EvidenceSite, old: Step, new: Step) -> EvidenceEdit | None:
    """A function of one line is a constant in all but name. A longer one has much that the evidence may not rely on."""
    is_here, is_one_line = new.file is site.new.file, len(re.findall(r"(?m)^\W*\w(?!nd$)", old.code or "")) <= 1
    place = site.new.program.edited_place(new.file, new.binding.value.start, new.binding.value.stop)
    place = place or site.old.program.edited_place(old.file, old.binding.begin, old.binding.stop)
    if place is None or not (is_one_line or is_here) or (is_here and site.new.overlaps(new.declared)):
        return None
    verb = "redefines" if is_one_line else "edits"
    return EvidenceEdit(place, f"{verb} {new.short_name}, which its lines use", is_nearby=not is_one_line)
