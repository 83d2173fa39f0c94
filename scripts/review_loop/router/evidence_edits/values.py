"""What a name stands for, followed through aliases, imports and the constants that a constant is made of."""

from collections.abc import Iterator
from typing import NamedTuple

from review_loop.core.languages.structure.names import entry_of, parse_target
from review_loop.core.languages.structure.records import Bound, Name, NameBinding
from review_loop.core.languages.structure.structure import Declared, Structure
from review_loop.router.evidence_edits.program import Program, Reference

_MAX_DEPTH = 6
_MAX_STEPS = 200
_MAX_FOLLOWED_CHARACTERS = 200  # A longer value is a table or a schema, and few of its parts matter to one reader.


class Step(NamedTuple):
    """A binding on the way from a name to its value."""

    file: Structure
    declared: Declared
    code: str | None  # None if it only passes on another binding's value.
    member: Name = ()  # The member of that value which is wanted.

    @property
    def binding(self) -> NameBinding:
        return self.declared.binding

    @property
    def short_name(self) -> str:
        name = self.declared.name
        return name[-2] if self.binding.bound is Bound.ITEM and len(name) > 1 else name[-1]


class ValueTracer:
    def __init__(self, program: Program, *, is_thorough: bool) -> None:
        """Unless it `is_thorough`, it follows an import only for a name that the change redefines somewhere."""
        self._program, self._is_thorough = program, is_thorough
        self._seen: set[Reference] = set()

    def steps(self, file: Structure, name: Name, at: int, depth: int = 0) -> list[Step]:
        found = self._program.look_up(file, name, at)
        if not found and file.language.is_compiled and len(name) > 1 and self._is_wanted(name):
            inline_path = ("@", *name[1:]) if name[0] in ("crate", "super") else name
            found = self._program.follow_import(file, inline_path) or []
        return self._through(found, depth) if found else self._inherited(file, name, at, depth)

    def _inherited(self, file: Structure, name: Name, at: int, depth: int) -> list[Step]:
        for full_name, outside in file.inherited_meanings(name, at):
            steps = self._through(self._program.look_up(file, full_name, outside), depth)
            if any(step.binding.bound is not Bound.IMPORT for step in steps):
                return steps
        return []

    def _through(self, references: list[Reference], depth: int) -> list[Step]:
        steps: list[Step] = []
        for reference in references:
            if reference not in self._seen and depth < _MAX_DEPTH and len(self._seen) < _MAX_STEPS:
                self._seen.add(reference)
                steps += self._steps_from(reference, depth + 1)
        return steps

    def _steps_from(self, reference: Reference, depth: int) -> Iterator[Step]:
        file, declared, rest = reference
        binding, value = declared.binding, declared.binding.value
        if binding.bound is Bound.IMPORT:
            source = (*binding.source, *rest)
            is_wanted = self._is_wanted((*declared.name, *source))
            onward = self._through(self._program.follow_import(file, source) or [], depth) if is_wanted else []
            yield Step(file, declared, None if onward else self._module_name(file, source))
            yield from onward
            return
        while rest and (entry := entry_of(file.source, value, rest[0])):
            value, rest = entry, rest[1:]
        code = file.code(value)
        if binding.bound in (Bound.VALUE, Bound.PARAMETER) and not code.endswith("]") and (alias := parse_target(code)):
            key = declared.name[-1:] if file.source.code[binding.begin] == "{" else ()  # `{MODE} = settings`
            if onward := self.steps(file, (*alias, *key, *rest), binding.begin, depth):
                yield Step(file, declared, None)
                yield from onward
                return
        yield Step(file, declared, code, rest)
        is_constant = binding.bound is Bound.VALUE and declared.function is None
        if is_constant and len(code) <= _MAX_FOLLOWED_CHARACTERS:
            for name, at in file.reads(value):
                yield from (
                    step for step in self.steps(file, name, at, depth) if step.binding.bound is not Bound.FUNCTION
                )

    def _module_name(self, importer: Structure, source: Name) -> str:
        """The same text for a module on both sides, however it is written and even if its file is renamed."""
        paths, rest = self._program.find_module(importer, source) if self._is_thorough else ([], source)
        renamed = (self._program.changed[path].path if path in self._program.changed else path for path in paths[:1])
        return ".".join((*renamed, *rest)).removeprefix("node:")

    def _is_wanted(self, name: Name) -> bool:
        return self._is_thorough or not self._program.redefined.keys().isdisjoint(name)
