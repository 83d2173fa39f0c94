"""`spec run`: the checks on the head and on the base, then planted bugs. Each stage is saved as it ends."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.masking import mask, mask_diff
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count, list_first
from review_loop.spec.mutants.mutant import MutationPlan, MutationResult
from review_loop.spec.mutants.patches import MutantPatch
from review_loop.spec.mutants.plan import plan_mutants
from review_loop.spec.mutants.run import MutationOptions, run_mutants
from review_loop.spec.review.check_paths import PackageSuite, find_suites, suite_for
from review_loop.spec.review.checks import (
    CheckFile,
    SealState,
    SpecCheck,
    compare_with_seal,
    parse_check_file,
    read_checks_folder,
)
from review_loop.spec.review.judge import CheckRun
from review_loop.spec.review.lines_to_read import MutantEvidence
from review_loop.spec.review.protection import write_guard
from review_loop.spec.review.run_checks import CheckBatch, CheckOutcome, CheckResult, check_named, run_checks
from review_loop.spec.review.seal import load_seal, placement_problems
from review_loop.spec.review.session import (
    ReviewFolder,
    file_digests,
    load_change,
    load_record,
    open_session,
    save_record,
)
from review_loop.spec.runners.workspace import SuiteWorkspace
from review_loop.spec.sandbox.backends import require_sandbox
from review_loop.spec.sandbox.isolation import Isolation


class SpecRunOptions(NamedTuple):
    command: str | None
    budget: float  # Seconds for planted bugs.
    patches: Sequence[MutantPatch]
    progress: Callable[[str], None]


@dataclass(frozen=True)
class SpecRun:
    change: dict[str, str]  # Each changed file's digest.
    files: dict[str, str]  # And each file of checks'.
    tried: tuple[CheckRun, ...]
    plants: tuple[MutantEvidence, ...]
    patches: tuple[MutantPatch, ...]
    fence: Isolation | None = None
    notes: tuple[str, ...] = ()
    is_finished: bool = False


def run_review(repository: Repository, request: SpecRunOptions) -> None:
    desk, session = open_session(repository)
    seal = load_seal(desk)
    change, policy = load_change(repository, session.selection, session.spec_path)
    if not change.files:
        raise Failure("the change is empty now, so there is nothing to run.", "switch back to its branch")
    session = replace(session, command=request.command or session.command)
    suites, content = find_suites(change, policy, session.command), read_checks_folder(desk.checks)
    files = [parse_check_file(path, data) for path, data in content.items()]
    problems = [
        *placement_problems(files, change, suites),
        *(f"{file.path}: {file.fault}" for file in files if file.fault),
    ]
    if problems:
        raise Failure(f"nothing was run: {list_first(problems, 10)}.", f"mend the checks in {desk.checks}")
    earlier = load_record(desk.run_file, SpecRun)
    plan, patches, dropped = _plan(change, policy, request, earlier.patches if earlier else ())
    require_sandbox(repository)
    write_guard(desk, session)
    record = SpecRun(
        file_digests(change),
        {file.path: file.sha256 for file in files},
        tuple(CheckRun(*pair) for pair in compare_with_seal(seal.files, files)),
        tuple(map(MutantEvidence, plan.plants)),
        patches,
        notes=(*dropped, *(f"No bugs were planted in {each.path}, which {each.why}." for each in plan.skipped)),
    )
    request, batches = request._replace(command=session.command), []
    try:
        for batch in _batches(files, content, suites):
            request.progress(f"Running {count(len(batch.checks), 'check')} on the head.")
            record, ran = _run_on_head(record, batch, change)
            batches.append(ran)
            save_record(desk.session_file, session)  # Only now: a mistyped command must not cost the earlier run.
            _save(desk, record)
            request.progress("Running them on the base.")
            base = _run_on_base(batch, change)
            record = replace(record, tried=tuple(x._replace(base=base.get(x.check, x.base)) for x in record.tried))
            _save(desk, record)
        for stage in _run_mutants(record, batches, plan, change, policy, request):
            _save(desk, record := stage)
    except KeyboardInterrupt:
        _save(desk, record)


def _save(desk: ReviewFolder, record: SpecRun) -> None:
    """No secret is stored. A stored plant is only shown, and a patch is placed again by its masked lines."""
    plants = tuple(each._replace(plant=each.plant._replace(text="")) for each in record.plants)
    patches = tuple(MutantPatch(patch.name, mask_diff(patch.text)) for patch in record.patches)
    save_record(desk.run_file, replace(record, plants=plants, patches=patches, notes=tuple(map(mask, record.notes))))


def _plan(
    change: Change, policy: Policy, request: SpecRunOptions, earlier: Sequence[MutantPatch]
) -> tuple[MutationPlan, tuple[MutantPatch, ...], tuple[str, ...]]:
    """The reviewer's earlier plants stay for as long as they fit."""
    given, budget = request.patches, request.budget
    patches = tuple({patch.name: patch for patch in (*earlier, *given)}.values())
    try:
        return plan_mutants(change, policy, patches, budget), patches, ()
    except Failure as failure:
        note = f"The plants from earlier runs were dropped: {failure.fault}"
        return plan_mutants(change, policy, given, budget), tuple(given), (note,)


def _batches(
    files: Sequence[CheckFile], content: Mapping[str, bytes], suites: Sequence[PackageSuite]
) -> list[CheckBatch]:
    batches = [
        CheckBatch(suite, [file for file in files if not file.checks or suite_for(file.path, suites) is suite], content)
        for suite in suites
    ]
    return [batch for batch in batches if batch.checks]


def _run_on_head(record: SpecRun, batch: CheckBatch, change: Change) -> tuple[SpecRun, CheckBatch]:
    with SuiteWorkspace(change.head, batch.suite.package) as bench:
        head, batch = run_checks(bench, batch, change.head)
        if ran := [check for check, each in head.items() if each.has_run]:
            bench.restore()
            for path, data in batch.placed(ran).items():
                bench.write(path, data)
            bench.canary(files=batch.paths(ran))
        tried = tuple(each._replace(head=head.get(each.check, each.head)) for each in record.tried)
        return replace(record, tried=tried, fence=bench.isolation), batch


def _run_on_base(batch: CheckBatch, change: Change) -> dict[SpecCheck, CheckResult]:
    folder = batch.suite.package.folder
    if folder and not any(path.startswith(f"{folder}/") for path in change.base.entries):
        return dict.fromkeys(batch.checks, CheckResult(CheckOutcome.MISSING, "the package is new", (folder,)))
    try:
        with SuiteWorkspace(change.base, batch.suite.package) as bench:
            return run_checks(bench, batch, change.base, is_base=True)[0]
    except Failure as failure:
        return dict.fromkeys(batch.checks, CheckResult(CheckOutcome.ERROR, failure.fault))


def _run_mutants(
    record: SpecRun,
    batches: Sequence[CheckBatch],
    plan: MutationPlan,
    change: Change,
    policy: Policy,
    request: SpecRunOptions,
) -> Iterator[SpecRun]:
    # Only checks that pass can tell a planted bug from the change as it is.
    passing = {each.check: each.written for each in record.tried if each.head.seen is CheckOutcome.PASSED}
    checks = {
        path: data
        for batch in batches
        if set(batch.checks) & set(passing)
        for path, data in batch.placed(passing).items()
    }
    end = time.monotonic() + request.budget
    sides = [("the checks", checks)] * bool(checks) + [("the project's tests", {})]
    for name, files in sides if plan.plants and request.budget else ():
        request.progress(f"Planting bugs for {name} to catch.")
        # The checks have the larger share, since only what they catch spares a line from being read.
        budget = request.budget * 2 / 3 if files else max(end - time.monotonic(), request.budget / 3)
        try:
            trial = run_mutants(
                plan, change, policy, MutationOptions(request.command, budget, checks=files, progress=request.progress)
            )
        except Failure as failure:
            trial = MutationResult(notes=(f"No bugs were planted against {name}: {failure.fault}",))
        record = _with_mutation_result(record, trial, passing if files else None)
        yield record
        if trial.is_interrupted:
            return
    yield replace(record, is_finished=True)


def _with_mutation_result(
    record: SpecRun, trial: MutationResult, checks: Mapping[SpecCheck, SealState] | None
) -> SpecRun:
    mutants = {mutant.plant: mutant for mutant in trial.mutants}

    def updated(each: MutantEvidence) -> MutantEvidence:
        mutant = mutants.get(each.plant)
        if mutant is None or checks is None:
            return each._replace(tests=mutant.outcome) if mutant else each
        catcher = check_named((mutant.caught_by or "").split("::", 1)[-1], list(checks))
        suspects = [checks[catcher]] if catcher else checks.values()
        return each._replace(checks=mutant.outcome, is_caught_late=any(x is not SealState.SEALED for x in suspects))

    left = (f"Some planted bugs were not tried: {each.why}." for each in trial.untried)
    more = ["`review-loop spec run --budget SECONDS` gives them more time."] * any(
        "budget" in x.why for x in trial.untried
    )
    notes = tuple(dict.fromkeys([*record.notes, *trial.notes, *left, *more]))
    return replace(record, plants=tuple(map(updated, record.plants)), notes=notes)
