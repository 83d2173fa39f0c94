"""The JSON and the text that `mutate` prints. A spec review's reports share parts of both."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Annotated

from msgspec import Struct

from review_loop.core.change.change import Change
from review_loop.core.lines import format_range
from review_loop.core.output.document import Document, doc
from review_loop.core.output.phrases import NO_CHANGES_NEXT_STEP, head_label, no_changes_text, policy_source_text
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count, list_first
from review_loop.router.document import RefRecord
from review_loop.spec.mutants.mutant import Mutant, MutantOutcome, MutationResult, ShownMutant, UnmutatedFile
from review_loop.spec.mutants.plan import common_prefix_length
from review_loop.spec.sandbox.backends import SandboxSummary

_SEE_ALL = "run it with --full or --format json"
_MAX_DIFF_COLUMNS = 160
_MAX_DIFF_LINES = 5
_OUTCOME_WORDS = {
    MutantOutcome.CAUGHT: "caught",
    MutantOutcome.SURVIVED: "survived",
    MutantOutcome.UNREACHED: "not reached by any test",
    MutantOutcome.TIMEOUT: "timed out",
    MutantOutcome.UNBUILDABLE: "did not build",
}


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
    counts = Counter(tried.outcome for tried in result.tried)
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
            TriedMutant(**tried.mutant.shown_fields(), outcome=tried.outcome, caught_by=tried.caught_by)
            for tried in result.tried
        ],
        untried=[UntriedMutant(**mutant.shown_fields(), why=why) for mutant, why in result.untried.items()],
        skipped=result.plan.skipped,
        notes=result.notes,
        warnings=list(policy.warnings),
    )


def mutate_report(result: MutationResult, change: Change, policy: Policy) -> Report:
    about = []
    if counts := Counter(tried.outcome for tried in result.tried):
        outcomes = ", ".join(f"{counts[each]:,} {words}" for each, words in _OUTCOME_WORDS.items() if counts[each])
        about.append(f"{count(counts.total(), 'mutant')} in {result.seconds:.1f} seconds: {outcomes}.")
    about.append(f"Compared {head_label(change.head_name)} with {change.base_name}. {policy_source_text(policy)}")
    if result.isolation:
        about.append(f"Sandbox: {result.isolation.summary}")
    survivors, unreached = [], defaultdict(list)
    for tried in result.missed():
        mutant = tried.mutant
        if tried.outcome is MutantOutcome.SURVIVED:
            diff = CodeBlock(mutant.kind, mutant_diff(mutant))
            survivors.append(ReportItem("survived", f"{mutant.path}:{mutant.line}", code=[diff]))
        else:
            unreached[mutant.path].append(mutant.line)
    items = {
        "Survived": survivors,
        "Not reached by any test": [ReportItem(_line_ranges(lines), path) for path, lines in unreached.items()],
        "Not tried": list(_untried_items(result)),
        "Not mutated": [ReportItem(file.why, file.path) for file in result.plan.skipped],
    }
    sections = [ReportSection(title, items[title], _SEE_ALL) for title in items]
    is_empty = not change.files and not result.plan.mutants
    headline, next_step = (no_changes_text(change), NO_CHANGES_NEXT_STEP) if is_empty else _headline_and_next(result)
    document = mutate_document(result, change, policy)
    return Report(headline, [*about, *result.notes], sections, next_step, document, policy.warnings)


def _headline_and_next(result: MutationResult) -> tuple[str, str]:
    plan, missed = result.plan, result.missed()
    rest = f" {count(len(result.untried), 'mutant was', 'mutants were')} not tried." if result.untried else ""
    if plan.is_cut_short:
        rest += " The time budget ran out before every file was mutated."
    skipped = f" {count(len(plan.skipped), 'file')} could not be mutated." if plan.skipped else ""
    stopped = "Interrupted. " if result.is_interrupted else ""
    if missed:
        return (
            f"{stopped}The tests miss a mutant on {count(len(missed), 'line')}.{rest}",
            "for each of these lines, add a test that fails with the mutant, or say why the mutant changes nothing.",
        )
    if not result.is_complete:
        return (
            f"{stopped}Incomplete: no mutant was missed so far.{rest}",
            "fix what is listed under Not tried, or raise --budget, and run it again.",
        )
    if not plan.mutants:
        return (
            f"No mutant was made.{skipped or ' The change adds no line of code that can be mutated.'}",
            "read the change yourself, or write a bug as a patch and pass it with --plant FILE.",
        )
    if all(tried.outcome is MutantOutcome.UNBUILDABLE for tried in result.tried):
        return (
            "Nothing was learnt: no mutant built.",
            "write a bug that builds as a patch, and pass it with --plant FILE.",
        )
    return (
        f"The tests notice every mutant.{skipped}",
        "mutants cannot show code that is missing, so check the change against what was asked for.",
    )


def mutant_diff(mutant: Mutant) -> list[str]:
    old, new = (text.split("\n") if text else [] for text in (mutant.before, mutant.after))
    lines = textwrap.dedent("\n".join([*old, *new])).split("\n")
    if len(old) == len(new) == 1 and max(map(len, lines)) > _MAX_DIFF_COLUMNS:  # Keep the place that differs in view.
        cut = common_prefix_length(*lines) - _MAX_DIFF_COLUMNS // 2
        lines = [f"...{line[cut:]}" if cut > 0 else line for line in lines]
    rows = []
    for sign, side in (("-", lines[: len(old)]), ("+", lines[len(old) : len(old) + len(new)])):
        rows += [f"{sign} {line}" for line in side[:_MAX_DIFF_LINES]]
        if len(side) > _MAX_DIFF_LINES:
            rows.append(f"{sign} ...")
    return rows


def _untried_items(result: MutationResult) -> Iterator[ReportItem]:
    groups: dict[tuple[str, str], list[int]] = defaultdict(list)
    for mutant, why in result.untried.items():
        groups[mutant.path, why].append(mutant.line)
    for (path, why), lines in groups.items():
        yield ReportItem(f"{count(len(lines), 'mutant')} on {_line_ranges(lines)}: {why}", path)


def _line_ranges(lines: Iterable[int]) -> str:
    ordered = sorted(set(lines))
    runs = [[line for _, line in run] for _, run in groupby(enumerate(ordered), lambda at: at[1] - at[0])]
    ranges = list_first((format_range(run[0], run[-1]) for run in runs), 20)
    return f"lines {ranges}" if len(ordered) > 1 else f"line {ranges}"
