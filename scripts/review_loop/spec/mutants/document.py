"""The JSON that `mutate` prints, and the parts of it that a spec review's shares."""

from collections import Counter
from typing import Annotated

from msgspec import Struct

from review_loop.core.change.change import Change
from review_loop.core.output.document import Document, doc
from review_loop.core.policy.policy import Policy
from review_loop.router.document import RefRecord
from review_loop.spec.mutants.mutant import MutantOutcome, ShownMutant, UnmutatedFile
from review_loop.spec.mutants.result import MutationResult
from review_loop.spec.sandbox.isolation import SandboxSummary


class HeadRef(Struct, frozen=True):
    ref: str
    commit: str | None


class ChangeRefs(Struct, frozen=True):
    base: RefRecord
    head: HeadRef


class OutcomeCounts(Struct, frozen=True):
    caught: int
    survived: int
    timeout: int
    unbuildable: int
    unreached: int


class TriedMutant(ShownMutant, frozen=True):
    outcome: MutantOutcome
    caught_by: Annotated[str | None, doc("A test that failed, where the runner names one.")]


class UntriedMutant(ShownMutant, frozen=True):
    why: str


class MutateDocument(Document):
    """What `review-loop mutate` prints."""

    SCHEMA = "mutate"

    empty: Annotated[bool, doc("Nothing was compared.")]
    complete: Annotated[bool, doc("Every mutant was tried, and no file was skipped for lack of time.")]
    interrupted: bool
    policy: RefRecord
    change: ChangeRefs
    fence: Annotated[SandboxSummary | None, doc("The sandbox. Null if no test had run.")]
    seconds: float
    counts: OutcomeCounts
    mutants: Annotated[list[TriedMutant], doc("In the order that they were planned: the riskiest lines first.")]
    untried: list[UntriedMutant]
    skipped: Annotated[tuple[UnmutatedFile, ...], doc("Changed code that could not be mutated.")]
    notes: list[str]
    warnings: list[str]


def policy_ref(policy: Policy) -> RefRecord:
    return RefRecord(policy.ref.name, policy.ref.commit)


def change_refs(change: Change) -> ChangeRefs:
    return ChangeRefs(RefRecord(change.base_name, change.base.commit), HeadRef(change.head_name, change.head.commit))


def mutate_document(result: MutationResult, change: Change, policy: Policy) -> MutateDocument:
    counts = Counter(each.outcome for each in result.tried)
    return MutateDocument(
        empty=not change.files,
        complete=result.is_complete,
        interrupted=result.is_interrupted,
        policy=policy_ref(policy),
        change=change_refs(change),
        fence=result.isolation.summarized() if result.isolation else None,
        seconds=round(result.seconds, 2),
        counts=OutcomeCounts(**{outcome.value: counts[outcome] for outcome in MutantOutcome}),
        mutants=[
            TriedMutant(**each.mutant.shown_fields(), outcome=each.outcome, caught_by=each.caught_by)
            for each in result.tried
        ],
        untried=[UntriedMutant(**mutant.shown_fields(), why=why) for mutant, why in result.untried.items()],
        skipped=result.plan.skipped,
        notes=result.notes,
        warnings=list(policy.warnings),
    )
