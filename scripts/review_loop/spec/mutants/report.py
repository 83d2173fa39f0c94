"""What became of the planted bugs."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from review_loop.core.change.change import Change
from review_loop.core.output.phrases import NO_CHANGES_NEXT_STEP, head_label, no_changes_text, policy_source_text
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count, list_first
from review_loop.spec.mutants.mutant import Mutant, MutantOutcome, MutantResult, MutationPlan, MutationResult

_ALL = "run it with --full or --format json"
_WIDEST = 160
_MOST_LINES = 5
_WORDS = {
    MutantOutcome.CAUGHT: "caught",
    MutantOutcome.SURVIVED: "survived",
    MutantOutcome.UNREACHED: "not reached by any test",
    MutantOutcome.TIMEOUT: "timed out",
    MutantOutcome.UNBUILDABLE: "did not build",
}


def mutate_report(trial: MutationResult, plan: MutationPlan, change: Change, policy: Policy) -> Report:
    about = [f"Compared {head_label(change.head_name)} with {change.base_name}. {policy_source_text(policy)}"]
    counts = Counter(mutant.outcome for mutant in trial.mutants)
    if counts:
        said = ", ".join(f"{counts[outcome]:,} {words}" for outcome, words in _WORDS.items() if counts[outcome])
        about.insert(0, f"{count(len(trial.mutants), 'plant')} in {trial.seconds:.1f} seconds: {said}.")
    about += [f"Fence: {trial.fence.summary}"] if trial.fence else []
    missed = trial.missed()
    sections = [
        ReportSection(
            "Survived", missed_items(each for each in missed if each.outcome is MutantOutcome.SURVIVED), _ALL
        ),
        ReportSection("Not reached by any test", list(_unreached_items(missed)), _ALL),
        ReportSection("Not tried", list(_untried_items(trial)), _ALL),
        ReportSection("Not planted in", [ReportItem(each.why, each.path) for each in plan.skipped], _ALL),
    ]
    if change.files or plan.plants:
        headline, next_step = _conclusion(trial, plan)
    else:
        headline, next_step = no_changes_text(change), NO_CHANGES_NEXT_STEP
    document = _document(trial, plan, change, policy)
    return Report(headline, [*about, *trial.notes], sections, next_step, document, policy.warnings)


def missed_items(mutants: Iterable[MutantResult]) -> list[ReportItem]:
    """Each as a small diff."""
    return [
        ReportItem(_WORDS[outcome], f"{plant.path}:{plant.line}", code=[CodeBlock(plant.kind, _diff(plant))])
        for plant, outcome, _ in mutants
    ]


def mutant_json(mutant: MutantResult) -> dict[str, object]:
    return {**_plant_json(mutant.plant), "outcome": str(mutant.outcome), "caught_by": mutant.caught_by}


def _conclusion(trial: MutationResult, plan: MutationPlan) -> tuple[str, str]:
    missed = trial.missed()
    rest = f" {count(len(trial.untried), 'plant was', 'plants were')} not tried." if trial.untried else ""
    if plan.is_cut_short:
        rest += " The time budget ran out before every file was planted in."
    passed_over = f" {count(len(plan.skipped), 'file')} could not be planted in." if plan.skipped else ""
    stopped = "Interrupted. " * trial.is_interrupted
    if missed:
        return (
            f"{stopped}The tests miss a planted bug on {count(len(missed), 'line')}.{rest}",
            "for each of these lines, add a test that fails with the plant, or say why the plant changes nothing.",
        )
    if trial.untried or plan.is_cut_short:
        return (
            f"{stopped}Incomplete: no planted bug was missed so far.{rest}",
            "mend what is listed under Not tried, or raise --budget, and run it again.",
        )
    if not plan.plants:
        return (
            f"Nothing was planted.{passed_over or ' The change adds no line of code that takes a plant.'}",
            "read the change yourself, or write a bug as a patch and pass it with --plant FILE.",
        )
    if all(mutant.outcome is MutantOutcome.UNBUILDABLE for mutant in trial.mutants):
        return (
            "Nothing was learnt: no plant built.",
            "write a bug that builds as a patch, and pass it with --plant FILE.",
        )
    return (
        f"The tests notice every planted bug.{passed_over}",
        "plants cannot show code that is missing, so check the change against what was asked for.",
    )


def _diff(plant: Mutant) -> list[str]:
    old, new = (text.split("\n") if text else [] for text in (plant.before, plant.after))
    lines = textwrap.dedent("\n".join([*old, *new])).split("\n")
    if len(old) == len(new) == 1 and max(map(len, lines)) > _WIDEST:  # Keep the place that differs in view.
        same = next((at for at, (one, other) in enumerate(zip(*lines, strict=False)) if one != other), len(lines[0]))
        lines = [f"...{line[same - _WIDEST // 2 :]}" if same > _WIDEST // 2 else line for line in lines]
    sides = (("-", lines[: len(old)]), ("+", lines[len(old) : len(old) + len(new)]))
    return [
        f"{sign} {line}" for sign, side in sides for line in (*side[:_MOST_LINES], *["..."] * (len(side) > _MOST_LINES))
    ]


def _unreached_items(missed: list[MutantResult]) -> Iterator[ReportItem]:
    by_path: dict[str, list[int]] = defaultdict(list)
    for plant in (each.plant for each in missed if each.outcome is MutantOutcome.UNREACHED):
        by_path[plant.path].append(plant.line)
    return (ReportItem(_spans(lines), path) for path, lines in by_path.items())


def _untried_items(trial: MutationResult) -> Iterator[ReportItem]:
    alike: dict[tuple[str, str], list[int]] = defaultdict(list)
    for plant, why in trial.untried:
        alike[plant.path, why].append(plant.line)
    for (path, why), lines in alike.items():
        yield ReportItem(f"{count(len(lines), 'plant')} on {_spans(lines)}: {why}", path)


def _spans(lines: Iterable[int]) -> str:
    ordered = sorted(set(lines))
    runs = [[line for _, line in run] for _, run in groupby(enumerate(ordered), lambda at: at[1] - at[0])]
    spans = (f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"{'lines' if ordered[1:] else 'line'} {list_first(spans, 20)}"


def _plant_json(plant: Mutant) -> dict[str, object]:
    return {"path": plant.path, "line": plant.line, "kind": plant.kind, "before": plant.before, "after": plant.after}


def _document(trial: MutationResult, plan: MutationPlan, change: Change, policy: Policy) -> dict[str, object]:
    counts, fence = Counter(mutant.outcome for mutant in trial.mutants), trial.fence
    return {
        "empty": not change.files,
        "complete": not trial.untried and not plan.is_cut_short,
        "interrupted": trial.is_interrupted,
        "policy": {"ref": policy.ref.name, "commit": policy.ref.commit},
        "change": {
            "base": {"ref": change.base_name, "commit": change.base.commit},
            "head": {"ref": change.head_name, "commit": change.head.commit},
        },
        "fence": fence and {"level": str(fence.level), "summary": fence.summary},
        "seconds": round(trial.seconds, 2),
        "counts": {str(outcome): counts[outcome] for outcome in MutantOutcome},
        "mutants": [mutant_json(mutant) for mutant in trial.mutants],
        "untried": [{**_plant_json(each.plant), "why": each.why} for each in trial.untried],
        "skipped": [each._asdict() for each in plan.skipped],
        "notes": list(trial.notes),
        "warnings": list(policy.warnings),
    }
