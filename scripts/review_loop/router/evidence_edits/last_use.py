"""The walk-around that leaves the evidence in code which nothing in production uses any more."""

from collections.abc import Container, Iterator
from itertools import chain
from typing import NamedTuple

from review_loop.core.languages.structure.records import Bound
from review_loop.core.languages.structure.structure import Declared, Structure
from review_loop.router.evidence_edits.edit import EvidenceEdit
from review_loop.router.evidence_edits.site import EvidenceSite
from review_loop.router.evidence_edits.uses import Use, UseSearch
from review_loop.router.signals.signal import Place

_MAX_CALLERS_DEPTH = 4


class _Loss(NamedTuple):
    unused: Declared
    place: Place
    act: str  # Such as "removes the last call to card_fee".


def lost_uses(site: EvidenceSite, dropped: Container[str]) -> Iterator[EvidenceEdit]:
    """`dropped` holds every name of which the change may have removed a use."""
    for old, new in reversed(site.definitions):
        if _is_used_by_name(site.new.file, new) and (loss := _find_loss(site, old, new, dropped, 0)):
            bearing = "which has its lines" if loss.unused is new else "the only way to its lines"
            yield EvidenceEdit(loss.place, f"{loss.act}, {bearing}")
            return
    for old, new in site.definitions:
        if len(new.name) > 1 and site.new.file.is_a_function(new) and (loss := _likely_loss(site, old, new, dropped)):
            yield EvidenceEdit(loss.place, f"removes what may be the last call to {new.name[-1]}", is_nearby=True)


def _likely_loss(site: EvidenceSite, old: Declared, new: Declared, dropped: Container[str]) -> _Loss | None:
    """Another type has a method of this name, and the calls that are left are all in files that do not name ours."""
    if not (loss := _own_loss(site, old, new, dropped)):
        return None
    search, edited = UseSearch(site.new, new), site.old.program.changed.values()
    if not any(file.path == loss.place.path and new.name[-2] in file.old_text for file in edited):
        return None
    left = chain(search.in_its_own_file_and_changed_ones(), search.in_other_files())
    return None if any(search.names_its_type(use.file) for use in left) or not search.has_a_namesake() else loss


def _is_used_by_name(file: Structure, declared: Declared) -> bool:
    is_outside_functions = declared.function is None and declared.binding.bound in (Bound.VALUE, Bound.FUNCTION)
    return is_outside_functions or declared.binding.bound is Bound.TYPE or file.is_a_function(declared)


def _find_loss(site: EvidenceSite, old: Declared, new: Declared, dropped: Container[str], depth: int) -> _Loss | None:
    """What leaves this definition unused: the loss of its own last use, or that of each function which calls it."""
    search, callers = UseSearch(site.new, new), []
    for use in search.in_its_own_file_and_changed_ones():
        caller = _function_around(use) if use.file is site.new.file else None
        if caller is None or depth == _MAX_CALLERS_DEPTH:
            return None
        callers.append(caller)
    loss = None if callers else _own_loss(site, old, new, dropped)
    for caller in dict.fromkeys(callers):
        before = next((each for each in site.old.file.declared if each.name == caller.name), None)
        if not (loss := before and _find_loss(site, before, caller, dropped, depth + 1)):
            return None
    return None if loss is None or any(search.in_other_files()) else loss


def _own_loss(site: EvidenceSite, old: Declared, new: Declared, dropped: Container[str]) -> _Loss | None:
    was, name, program = old.name[-1], new.name[-1], site.old.program
    if was != name and site.new.file.declares(old.name):
        place = site.new.program.place(site.new.file, new.binding.begin, new.binding.stop)
        return _Loss(new, place, f"defines another {was}, and leaves no use of {name}")
    found = UseSearch(site.old, old).in_its_own_file_and_changed_ones() if was in dropped else ()
    if not (uses := [use for use in found if use.file.path in program.changed and not _may_be_of_a_namesake(use, old)]):
        return None
    use = next((use for use in uses if program.edited_place(use.file, use.at, use.at + 1)), uses[0])
    what = "call to" if site.new.file.is_a_function(new) else "use of"
    return _Loss(new, program.place(use.file, use.at, use.at + 1), f"removes the last {what} {name}")


def _may_be_of_a_namesake(use: Use, ours: Declared) -> bool:
    """Whether the file has a method of that name too, as where one calls `super.save()`, and does not know our type."""
    namesakes = (each for each in use.file.declared if each.name[-1] == ours.name[-1] and each.name != ours.name)
    return len(ours.name) > 1 and ours.name[-2] not in use.file.source.code and any(namesakes)


def _function_around(use: Use) -> Declared | None:
    around = (each for each in use.file.declared if each.binding.begin <= use.at < each.binding.stop)
    return next((each for each in around if each.binding.bound is Bound.FUNCTION and each.name[0]), None)
