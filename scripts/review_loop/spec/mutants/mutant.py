"""A mutant, the plan that lists them, and the outcome of trying one."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from review_loop.core.output.document import doc

PATCH_KIND = "patch"
OUT_OF_TIME = "was not reached within the time budget"
_KINDS = "boundary, guard, call, constant, operator, argument, assignment, return, negation or patch."


class MutantOutcome(StrEnum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    TIMEOUT = "timeout"
    UNBUILDABLE = "unbuildable"
    UNREACHED = "unreached"

    @property
    def is_missed(self) -> bool:
        return self in (MutantOutcome.SURVIVED, MutantOutcome.UNREACHED)


class ShownMutant(Struct, frozen=True, order=True):
    """The part of a mutant that reports show. Its secrets are masked."""

    path: str
    line: Annotated[int, Meta(ge=1), doc("The first line that the mutant changes.")]
    kind: Annotated[str, doc(f"{_KINDS} More may be added.")]
    before: Annotated[str, doc("The whole lines that the mutant changes.")]
    after: str

    def shown_fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ShownMutant.__struct_fields__}


class Mutant(ShownMutant, frozen=True):
    """One bug: the characters from `begin` to `stop` of the file become `text`. Stored with a spec review's run."""

    begin: int
    stop: int
    text: str  # Not masked: never show or store it.


class UnmutatedFile(Struct, frozen=True):
    path: str
    why: str  # The end of a sentence that starts with the file's name.


class MutationPlan(NamedTuple):
    mutants: tuple[Mutant, ...]  # In the order to try them.
    sources: Mapping[str, str]  # The text of each file with a mutant.
    skipped: tuple[UnmutatedFile, ...]

    @property
    def is_cut_short(self) -> bool:
        return any(file.why == OUT_OF_TIME for file in self.skipped)

    def mutated_source(self, mutant: Mutant) -> str:
        source = self.sources[mutant.path]
        return source[: mutant.begin] + mutant.text + source[mutant.stop :]


class MutantResult(NamedTuple):
    mutant: Mutant
    outcome: MutantOutcome
    caught_by: str | None = None  # A test that failed, where the runner names one.
