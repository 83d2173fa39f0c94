"""A lesson's evidence before and after a change that leaves its lines as they are."""

from functools import cached_property
from typing import NamedTuple

from review_loop.core.languages.code_text import is_same_code
from review_loop.core.languages.structure.names import words_in
from review_loop.core.languages.structure.records import Bound, Scope
from review_loop.core.languages.structure.structure import Declared, Structure
from review_loop.core.regexes import lazy_regex
from review_loop.router.evidence_edits.program import Program
from review_loop.router.signals.signal import Place

_VARIABLE = lazy_regex(r"(?<![\w.])\w+")


class EvidenceEdit(NamedTuple):
    place: Place
    because: str  # What the change does there.
    is_nearby: bool = False  # It edits logic near the evidence, and may leave the evidence's meaning alone.


class EvidenceSide(NamedTuple):
    program: Program
    file: Structure
    span: range  # Offsets.

    @property
    def functions(self) -> list[Scope]:
        """The functions around its start, outermost first."""
        return [scope for scope in self.file.scopes_at(self.span.start) if scope.is_function]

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

    @property
    def is_in_a_changed_file(self) -> bool:
        return self.old.file is not self.new.file

    @cached_property
    def definitions(self) -> list[tuple[Declared, Declared]]:
        """Each of `EvidenceSide.definitions`, before and after."""
        old, new = self.old.definitions, self.new.definitions
        if [each.binding.bound for each in old] == [each.binding.bound for each in new]:
            return list(zip(old, new, strict=True))
        by_name = {each.name: each for each in new}
        return [(each, by_name[each.name]) for each in old if each.name in by_name]

    def is_same(self, old_code: str, new_code: str) -> bool:
        """Whether two pieces of code differ only in layout, and in the names of local variables that were renamed."""
        path = self.new.file.path
        if is_same_code(path, old_code, new_code):
            return True
        renamed = self._renamed_locals
        return bool(renamed) and is_same_code(path, _without(renamed, old_code), _without(renamed, new_code))

    @cached_property
    def _renamed_locals(self) -> set[str]:
        """Their old and new names."""
        old, new = _local_names(self.old), _local_names(self.new)
        return old ^ new if old - new and new - old else set()


def _local_names(side: EvidenceSide) -> set[str]:
    functions = side.functions
    return words_in(" ".join(each.name[0] for each in side.file.declared if each.local_to in functions))


def _without(names: set[str], code: str) -> str:
    return _VARIABLE.sub(lambda word: "_" if word[0] in names else word[0], code)
