"""A lesson's evidence before and after a change that leaves its lines as they are."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from review_loop.core.languages.code_text import CodeText, is_same_code
from review_loop.core.languages.structure.names import renamed
from review_loop.core.languages.structure.records import Bound, Scope
from review_loop.core.languages.structure.structure import Declared, Structure
from review_loop.router.evidence_edits.program import Program


class EvidenceSide(NamedTuple):
    program: Program
    file: Structure
    span: range  # Offsets.

    @property
    def functions(self) -> list[Scope]:
        """The functions around its start, outermost first."""
        return [scope for scope in self.file.scopes_at(self.span.start) if scope.is_function]

    @property
    def function_span(self) -> range:
        """The offsets of the outermost of those."""
        return next((range(each.begin, each.stop) for each in self.functions), range(0))

    @property
    def reads_in_function(self) -> set[str]:
        return {name[0] for name, _ in self.file.reads(self.function_span)}

    @property
    def definitions(self) -> list[Declared]:
        """The bindings that it is part of, and those that it holds."""
        found = (each for each in self.file.declared if each.binding.bound is not Bound.PARAMETER)
        return [each for each in found if self.overlaps(each)]

    def overlaps(self, declared: Declared) -> bool:
        return declared.binding.begin < self.span.stop and self.span.start < declared.binding.stop


class EvidenceSite:
    def __init__(self, old: EvidenceSide, new: EvidenceSide) -> None:
        self.old, self.new = old, new

    @cached_property
    def definitions(self) -> list[tuple[Declared, Declared]]:
        """Each of `EvidenceSide.definitions`, before and after."""
        old, new = self.old.definitions, self.new.definitions
        if [each.binding.bound for each in old] == [each.binding.bound for each in new]:
            return list(zip(old, new, strict=True))
        by_name = {each.name: each for each in new}
        return [(each, by_name[each.name]) for each in old if each.name in by_name]

    def is_same(self, first: str, second: str, more_renames: Mapping[str, str] = {}) -> bool:
        """Whether two pieces of code differ only in layout, and in the names of local variables that were renamed."""
        path = self.new.file.path
        if is_same_code(path, first, second):
            return True
        renames = {**self._renamed_locals, **more_renames}
        return bool(renames) and is_same_code(
            path, *(renamed(CodeText(path, each), renames) for each in (first, second))
        )

    @cached_property
    def _renamed_locals(self) -> dict[str, str]:
        """The new name for each that is gone, if as many have come, and neither side uses the other's names."""
        old, new = _local_names(self.old), _local_names(self.new)
        gone, came = [name for name in old if name not in new], [name for name in new if name not in old]
        if not gone or len(gone) != len(came):
            return {}
        is_consistent = self.old.reads_in_function.isdisjoint(came) and self.new.reads_in_function.isdisjoint(gone)
        return dict(zip(gone, came, strict=True)) if is_consistent else {}


def _local_names(side: EvidenceSide) -> list[str]:
    """In the order in which they are first bound."""
    span = side.function_span
    return list(
        dict.fromkeys(each.name[0] for each in side.file.declared if each.local_to and each.binding.begin in span)
    )
