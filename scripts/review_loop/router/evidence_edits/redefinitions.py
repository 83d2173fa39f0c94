"""Walk-arounds that give another meaning to a name which the evidence reads or defines."""

import re
from collections.abc import Iterator, Sequence

from review_loop.core.languages.structure.names import ANY_KEY
from review_loop.core.languages.structure.records import Bound, Name
from review_loop.core.languages.structure.structure import Declared
from review_loop.router.evidence_edits.site import EvidenceEdit, EvidenceSide, EvidenceSite
from review_loop.router.evidence_edits.values import Step, ValueTracer
from review_loop.router.signals.signal import Place

_MAX_NAMES = 300
_LINES_OF_A_LARGE_OBJECT = 6


def redefined_reads(site: EvidenceSite) -> Iterator[EvidenceEdit]:
    old_reads, new_reads = _first_reads(site.old), _first_reads(site.new)
    for name in [name for name in old_reads if name in new_reads][:_MAX_NAMES]:
        for is_thorough in (False, True):  # A value that only moved is the same once every import is followed.
            old = ValueTracer(site.old.program, is_thorough=is_thorough).steps(site.old.file, name, old_reads[name])
            new = ValueTracer(site.new.program, is_thorough=is_thorough).steps(site.new.file, name, new_reads[name])
            old, new = _without_state(site, old, new)
            gone, came = _unmatched(site, old, new)
            if not (gone or came):
                break
        else:
            yield from _describe_read(site, name, old, new, gone, came)


def redefined_results(site: EvidenceSite) -> Iterator[EvidenceEdit]:
    """Later bindings that replace what the evidence defines, or the function or type that it is in."""
    for old, new in site.definitions:
        if not new.name[0] or new.binding.bound is Bound.ITEM:
            continue
        before, after = _without_state(site, _later_bindings(site.old, old), _later_bindings(site.new, new), old)
        _, came = _unmatched(site, before, after)
        if len(after) <= len(before) and (new.function or new.binding.bound is not Bound.VALUE):
            continue
        for step in came:
            place = site.new.program.edited_place(step.file, step.binding.begin, step.binding.stop)
            if place and (new.local_to is None or _is_read_by_old_code(site.new, step)):
                yield EvidenceEdit(place, _describe_result(new, step))


def _first_reads(side: EvidenceSide) -> dict[Name, int]:
    return dict(reversed(list(side.file.reads(side.span))))


def _later_bindings(side: EvidenceSide, ours: Declared) -> list[Step]:
    if ours.local_to:
        found = [(side.file, each) for each in side.file.named(ours.name[0]) if each[::3] == ours[::3]]
    else:
        found = [(file, each) for file, each, rest in side.program.bindings_of(side.file, ours.name) if not rest]
    steps = []
    for file, each in found:
        binding, is_here = each.binding, file is side.file
        is_later = not is_here or binding.begin >= side.span.stop or each.function not in (ours.function, None)
        is_definition = ours.binding.bound in (Bound.FUNCTION, Bound.TYPE) and binding.bound is not Bound.VALUE
        if not is_later or (is_here and (side.overlaps(each) or file.are_alternatives(side.span.start, binding.begin))):
            continue
        is_export = is_here and file.code(binding.value) == ours.name[-1]  # As in `exports.total = total`.
        if (
            binding.replaces
            and not is_export
            and not (is_definition and (binding.bound is Bound.ITEM or not ours.binding.replaces))
        ):
            steps.append(Step(file, each, file.code(binding.value) or ".".join(binding.source)))
    return steps


def _is_read_by_old_code(side: EvidenceSide, step: Step) -> bool:
    """Whether a line that was there before, and got the evidence's value, now gets this one."""
    function = step.declared.local_to
    assert function
    for name, at in side.file.reads(range(step.binding.stop, function.stop)):
        if name[0] == step.declared.name[0] and not side.program.edited_place(side.file, at, at + 1):
            reaching = side.file.locals_reaching(name, at)
            formerly = side.file.locals_reaching(name, step.binding.begin)
            if step.declared in reaching and any(map(side.overlaps, formerly)):
                return True
    return False


def _without_state(
    site: EvidenceSite, old: list[Step], new: list[Step], ours: Declared | None = None
) -> tuple[list[Step], list[Step]]:
    """Leave out what other functions assign, if they did so before: the name is then state, and not a setting."""

    def is_set_elsewhere(side: EvidenceSide, step: Step) -> bool:
        function = step.declared.function
        if function is None or step.declared.local_to or step.file.is_constructor(function):
            return False
        is_ours = step.file is side.file and function in side.functions
        return not is_ours or (ours is None and step.binding.begin >= side.span.stop)

    is_state = any(is_set_elsewhere(site.old, step) for step in old)
    if ours and ours.function and not site.old.file.is_constructor(ours.function):
        is_state = True
    if not is_state:
        return old, new
    kept_old = [step for step in old if not is_set_elsewhere(site.old, step)]
    return kept_old, [step for step in new if not is_set_elsewhere(site.new, step)]


def _unmatched(site: EvidenceSite, old: Sequence[Step], new: Sequence[Step]) -> tuple[list[Step], list[Step]]:
    """The values that only the old side has, and those that only the new side has."""
    gone, came = [step for step in old if step.code is not None and not _is_another_link(site, step)], []
    for step in (step for step in new if step.code is not None and not _is_another_link(site, step)):
        if same := next((each for each in gone if _is_same_value(site, each, step)), None):
            gone.remove(same)
        else:
            came.append(step)
    return gone, came


def _is_another_link(site: EvidenceSite, step: Step) -> bool:
    """Whether it and the evidence are like steps in building one value, as two of `rows = rows.filter(...)` are."""
    name, call = step.declared.name[-1], (step.code or "").partition("(")[0]
    return call.startswith(f"{name}.") and site.new.file.code(site.new.span).startswith(f"{name} = {call}(")


def _is_same_value(site: EvidenceSite, old: Step, new: Step) -> bool:
    return site.is_same(old.code or "", new.code or "") and site.is_same(_conditions(old), _conditions(new))


def _conditions(step: Step) -> str:
    """What decides whether a constant gets this value."""
    is_constant = step.binding.bound is Bound.VALUE and step.declared.function is None
    return "\n".join(guard.condition for guard in step.file.guards_at(step.binding.begin)) if is_constant else ""


def _describe_read(
    site: EvidenceSite, name: Name, old: list[Step], new: list[Step], gone: list[Step], came: list[Step]
) -> Iterator[EvidenceEdit]:
    is_rewritten = gone and came and all(step.binding.bound is Bound.FUNCTION for step in (*gone, *came))
    if is_rewritten and not _is_still_defined_elsewhere(site, gone[0], came[0]):
        yield from _rewritten_function(site, gone[0], came[0])
        return
    if all(step.binding.bound is Bound.TYPE for step in (*gone, *came)) and old and new:
        return
    edits = [(step, _edited_place(site.new, step)) for step in (*came, *new)]
    removals = [(step, _edited_place(site.old, step)) for step in (*gone, *old)]
    if not came:
        edits, removals = removals, edits
    for step, place in (*edits, *removals):
        if place:
            is_overload = not gone and old and not step.binding.replaces
            is_doubtful = is_overload or not new or (gone and came and all(map(_is_a_large_object, (*gone, *came))))
            yield EvidenceEdit(place, _say_redefined(name, step, is_removed=not new), is_nearby=bool(is_doubtful))
            return
    for step in came:  # It has only moved, or its condition is edited.
        if step.file.path in site.new.program.changed:
            place = site.new.program.place(step.file, step.binding.begin, step.binding.stop)
            yield EvidenceEdit(place, _say_redefined(name, step, is_removed=False))
            return


def _is_a_large_object(step: Step) -> bool:
    """Whether the evidence uses one member of an object that has many options, which are unlikely all to bear on it."""
    is_built_by_a_call = re.match(r"(?!dict|new Map|new Set|map\[)[&\w. ]+[({]", step.code or "")
    return bool(step.member and is_built_by_a_call and (step.code or "").count("\n") >= _LINES_OF_A_LARGE_OBJECT)


def _is_still_defined_elsewhere(site: EvidenceSite, old: Step, new: Step) -> bool:
    """Whether the name now means another function, and not the old one after an edit or a move."""
    edit = site.old.program.changed.get(old.file.path)
    path = edit.path if edit else old.file.path
    if path == new.file.path:
        return old.declared.name != new.declared.name and bool(new.file.named(old.declared.name[0]))
    file = site.new.program.file(path)
    return (
        any(each.binding.bound is Bound.FUNCTION and each.name == old.declared.name for each in file.declared)
        if file
        else False
    )


def _rewritten_function(site: EvidenceSite, old: Step, new: Step) -> Iterator[EvidenceEdit]:
    """A function of one line is a constant in all but name. A longer one has much that the evidence may not rely on."""
    if new.file is site.new.file and site.new.overlaps(new.declared):
        return
    is_one_line = len(re.findall(r"(?m)^\W*\w(?!nd$)", old.code or "")) <= 1
    value = new.binding.value
    place = site.new.program.edited_place(new.file, value.start, value.stop) or _edited_place(site.old, old)
    if place and (is_one_line or new.file is site.new.file):
        verb = "redefines" if is_one_line else "edits"
        yield EvidenceEdit(place, f"{verb} {new.declared.name[-1]}, which its lines use", is_nearby=not is_one_line)


def _edited_place(side: EvidenceSide, step: Step) -> Place | None:
    return side.program.edited_place(step.file, step.binding.begin, step.binding.stop)


def _say_redefined(read: Name, step: Step, is_removed: bool) -> str:
    verbs = {Bound.IMPORT: "changes the import of", Bound.PARAMETER: "changes the parameter", Bound.ITEM: "changes"}
    verb = "removes the definition of" if is_removed else verbs.get(step.binding.bound, "redefines")
    name = read[0] if step.declared.name == ("*",) else _short_name(step.declared)
    through = "" if name in read else f" through {'.'.join(read[:2])}"
    return f"{verb} {name}, which its lines read{through}"


def _describe_result(ours: Declared, step: Step) -> str:
    name = _short_name(ours)
    if ours.binding.bound in (Bound.FUNCTION, Bound.TYPE):
        return f"defines {name} again, in place of the one that has its lines"
    return f"{'changes' if step.binding.bound is Bound.ITEM else 'overwrites'} {name}, which its lines set"


def _short_name(declared: Declared) -> str:
    is_item = declared.binding.bound is Bound.ITEM or declared.name[-1] == ANY_KEY
    return declared.name[-2 if is_item and len(declared.name) > 1 else -1]
