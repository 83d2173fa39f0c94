"""Comparing the values that a name may have before and after a change."""

from collections.abc import Sequence
from typing import NamedTuple

from review_loop.core.languages.structure.records import Bound
from review_loop.router.evidence_edits.site import EvidenceSide, EvidenceSite
from review_loop.router.evidence_edits.values import Step


class Difference(NamedTuple):
    gone: list[Step]  # The values that only the old side has.
    came: list[Step]


def compare_values(site: EvidenceSite, old: Sequence[Step], new: Sequence[Step]) -> Difference:
    gone, came = [step for step in old if _counts(site, step)], []
    for step in (step for step in new if _counts(site, step)):
        if same := next((each for each in gone if _is_same_value(site, each, step)), None):
            gone.remove(same)
        else:
            came.append(step)
    return Difference(gone, came)


def is_set_by_another_function(side: EvidenceSide, step: Step) -> bool:
    """A name that is set in this way is state, which changes all the time, and not a setting."""
    function = step.declared.function
    if function is None or step.declared.local_to or step.file.is_constructor(function):
        return False
    return step.file is not side.file or function not in side.functions


def _counts(site: EvidenceSite, step: Step) -> bool:
    """False for an alias, and for a step like the evidence's own in building a value, as `rows = rows.filter(...)`."""
    if step.code is None:
        return False
    name, call = step.declared.name[-1], step.code.partition("(")[0]
    return not (call.startswith(f"{name}.") and site.new.file.code(site.new.span).startswith(f"{name} = {call}("))


def _is_same_value(site: EvidenceSite, old: Step, new: Step) -> bool:
    return site.is_same(old.code or "", new.code or "") and site.is_same(_conditions(old), _conditions(new))


def _conditions(step: Step) -> str:
    """What decides whether a constant gets this value."""
    is_constant = step.binding.bound is Bound.VALUE and step.declared.function is None
    return "\n".join(guard.condition for guard in step.file.guards_at(step.binding.begin)) if is_constant else ""
