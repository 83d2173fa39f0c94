"""The walk-around that replaces what the evidence defines, or the function or type that it is in."""

from collections.abc import Iterator

from review_loop.core.languages.structure.names import is_named_as_a_constructor
from review_loop.core.languages.structure.records import Bound
from review_loop.core.languages.structure.structure import Declared, Structure
from review_loop.router.evidence_edits.comparison import compare_values, is_set_by_another_function
from review_loop.router.evidence_edits.edit import EvidenceEdit
from review_loop.router.evidence_edits.site import EvidenceSide, EvidenceSite
from review_loop.router.evidence_edits.values import Step

_DEFINITIONS = (Bound.FUNCTION, Bound.TYPE)


def replaced_results(site: EvidenceSite) -> Iterator[EvidenceEdit]:
    for old, new in site.definitions:
        for step in _new_replacements(site, old, new) if new.name[0] and new.binding.bound is not Bound.ITEM else ():
            place = site.new.program.edited_place(step.file, step.binding.begin, step.binding.stop)
            if place is None or (new.local_to and not _reaches_old_code(site.new, step)):
                continue
            if new.binding.bound in _DEFINITIONS:
                yield EvidenceEdit(place, f"defines {new.name[-1]} again, in place of the one that has its lines")
            else:
                verb = "changes" if step.binding.bound is Bound.ITEM else "overwrites"
                yield EvidenceEdit(place, f"{verb} {new.name[-1]}, which its lines set")


def new_overrides(site: EvidenceSite) -> Iterator[EvidenceEdit]:
    """Only some objects are of the subclass, so the evidence may still run where it matters."""
    program, home = site.new.program, site.new.file
    for ours in (new for _, new in site.definitions if len(new.name) > 1 and home.is_a_function(new)):
        owner, name = ours.name[-2:]
        for edit in () if is_named_as_a_constructor(name) else program.changed.values():
            may_override = any(name in line for _, line in edit.added()) and owner in edit.new_text
            if may_override and (file := program.production_file(edit.path, home)):
                was = edit.base_path and site.old.program.file(edit.base_path)
                for each in file.declared:
                    if _overrides(file, each, ours) and not (was and was.declares(each.name)):
                        place = program.place(file, each.binding.begin, each.binding.stop)
                        yield EvidenceEdit(place, f"overrides {name}, which has its lines", is_nearby=True)


def _overrides(file: Structure, method: Declared, ours: Declared) -> bool:
    if method.name[-1] != ours.name[-1] or method.binding.bound is not Bound.FUNCTION:
        return False
    inherited = file.inherited_meanings(("self", ours.name[-1]), method.binding.begin)
    return any(name[-2:] == ours.name[-2:] for name, _ in inherited)


def _new_replacements(site: EvidenceSite, old: Declared, new: Declared) -> list[Step]:
    before, after = _later_bindings(site.old, old), _later_bindings(site.new, new)
    sets_state = old.function and not site.old.file.is_constructor(old.function)
    if sets_state or any(is_set_by_another_function(site.old, step) for step in before):
        before = [step for step in before if not is_set_by_another_function(site.old, step)]
        after = [step for step in after if not is_set_by_another_function(site.new, step)]
    # Another value for a constant's override counts. Elsewhere only one more binding does.
    is_constant = new.binding.bound is Bound.VALUE and new.function is None
    return compare_values(site, before, after).came if is_constant or len(after) > len(before) else []


def _later_bindings(side: EvidenceSide, ours: Declared) -> list[Step]:
    if ours.local_to:
        namesakes = (each for each in side.file.named(ours.name[0]) if each.name == ours.name)
        found = [(side.file, each) for each in namesakes if each.local_to == ours.local_to]
    else:
        found = [(file, each) for file, each, rest in side.program.bindings_of(side.file, ours.name) if not rest]
    return [
        Step(file, each, file.code(each.binding.value) or ".".join(each.binding.source))
        for file, each in found
        if _can_replace(each, ours) and (file is not side.file or _may_run_later(side, each, ours))
    ]


def _can_replace(other: Declared, ours: Declared) -> bool:
    if ours.binding.bound not in _DEFINITIONS or other.binding.bound is Bound.VALUE:
        return other.binding.replaces
    is_alike = other.binding.variant == ours.binding.variant and other.binding.bound is not Bound.ITEM
    return is_alike and ours.binding.replaces and other.binding.replaces


def _may_run_later(side: EvidenceSide, other: Declared, ours: Declared) -> bool:
    file, binding = side.file, other.binding
    is_export = file.code(binding.value) == ours.name[-1]  # As in `exports.total = total`.
    if is_export or side.overlaps(other) or file.are_alternatives(side.span.start, binding.begin):
        return False
    return binding.begin >= side.span.stop or other.function not in (ours.function, None)


def _reaches_old_code(side: EvidenceSide, step: Step) -> bool:
    """Whether a line that was there before, and got the evidence's value, now gets this one."""
    file, function = side.file, step.declared.local_to
    for name, at in file.reads(range(step.binding.stop, function.stop)) if function else ():
        is_old_read = name[0] == step.declared.name[0] and not side.program.edited_place(file, at, at + 1)
        if is_old_read and step.declared in file.locals_reaching(name, at):
            return any(map(side.overlaps, file.locals_reaching(name, step.binding.begin)))
    return False
