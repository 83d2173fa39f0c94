"""`spec run`: run the checks on the head and on the base, then try the mutants. Each stage is saved as it ends."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from msgspec import Struct, field
from msgspec.structs import replace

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
from review_loop.spec.review.check_paths import find_suites, suite_for
from review_loop.spec.review.checks import SealState, SpecCheck, compare_with_seal, parse_check_file, read_checks_folder
from review_loop.spec.review.checks_in_sandbox import CheckBatch, CheckOutcome, check_named, run_on_base, run_on_head
from review_loop.spec.review.lines_to_read import MutantEvidence
from review_loop.spec.review.protection import write_guard
from review_loop.spec.review.seal import load_seal, placement_problems
from review_loop.spec.review.session import ReviewFolder, file_digests, load_record, open_session, save_record
from review_loop.spec.review.verdicts import CheckRun
from review_loop.spec.sandbox.backends import Isolation, require_sandbox


class SpecRun(Struct, kw_only=True):
    change_digests: dict[str, str] = field(name="change")
    check_digests: dict[str, str] = field(name="files")
    checks: list[CheckRun] = field(name="tried")
    mutants: list[MutantEvidence] = field(name="plants")
    patches: list[MutantPatch]
    isolation: Isolation | None = field(name="fence", default=None)
    notes: list[str] = []
    is_finished: bool = False

    def add_notes(self, *notes: str) -> None:
        self.notes = list(dict.fromkeys([*self.notes, *notes]))

    def save(self, folder: ReviewFolder) -> None:
        """Save without secrets: drop each mutant's raw text, and mask the patches, which still apply when masked."""
        mutants = [replace(evidence, mutant=replace(evidence.mutant, text="")) for evidence in self.mutants]
        patches = [MutantPatch(patch.name, mask_diff(patch.text)) for patch in self.patches]
        save_record(folder.run_file, replace(self, mutants=mutants, patches=patches, notes=list(map(mask, self.notes))))


def run_review(repository: Repository, patches: Sequence[MutantPatch], options: MutationOptions) -> None:
    """The budget in `options` is for the mutants alone."""
    folder, session = open_session(repository)
    seal = load_seal(folder)
    change, policy = session.load_change(repository)
    if not change.files:
        raise Failure("the change is empty now, so there is nothing to run.", "switch back to its branch")
    session.command = options.command or session.command
    suites, content = find_suites(change, policy, session.command), read_checks_folder(folder.checks)
    files = [parse_check_file(path, data) for path, data in content.items()]
    faults = (f"{file.path}: {file.fault}" for file in files if file.fault)
    if problems := [*placement_problems(files, change, suites), *faults]:
        raise Failure(f"nothing was run: {list_first(problems, 10)}.", f"fix the checks in {folder.checks}")
    earlier = load_record(folder.run_file, SpecRun)
    run = SpecRun(
        change_digests=file_digests(change),
        check_digests={file.path: file.sha256 for file in files},
        checks=[CheckRun(check, state) for check, state in compare_with_seal(seal.files, files)],
        mutants=[],
        patches=earlier.patches if earlier else [],
    )
    plan = _plan_mutants(run, change, policy, patches, options.budget)
    require_sandbox(repository)
    write_guard(folder, session)
    with suppress(KeyboardInterrupt):
        batches = []
        for suite in suites:
            own = [file for file in files if not file.checks or suite_for(file.path, suites) is suite]
            batch = CheckBatch(suite, own, content)
            if not batch.checks:
                continue
            options.progress(f"Running {count(len(batch.checks), 'check')} on the head.")
            head = run_on_head(batch, change)
            batches.append(head.batch)
            run.isolation = head.isolation
            run.checks = [replace(ran, head=head.results.get(ran.check, ran.head)) for ran in run.checks]
            save_record(folder.session_file, session)  # Not earlier: a mistyped --test must not be saved.
            run.save(folder)
            options.progress("Running them on the base.")
            base = run_on_base(batch, change)
            run.checks = [replace(ran, base=base.get(ran.check, ran.base)) for ran in run.checks]
            run.save(folder)
        if plan.mutants and options.budget:
            options = options._replace(command=session.command)
            _try_mutants(run, folder, batches, partial(run_mutants, plan, change, policy), options)
        run.is_finished = True
    run.save(folder)


def _plan_mutants(
    run: SpecRun, change: Change, policy: Policy, patches: Sequence[MutantPatch], budget: float
) -> MutationPlan:
    """Plan the mutants, and list them in the run. Patches from earlier runs are kept for as long as they apply."""
    run.patches = list({patch.name: patch for patch in (*run.patches, *patches)}.values())
    try:
        plan = plan_mutants(change, policy, run.patches, budget)
    except Failure as failure:
        run.patches = list(patches)
        run.add_notes(f"The patches from earlier runs were dropped: {failure.fault}")
        plan = plan_mutants(change, policy, run.patches, budget)
    run.mutants = list(map(MutantEvidence, plan.mutants))
    run.add_notes(*(f"No mutants were made in {file.path}, which {file.why}." for file in plan.skipped))
    return plan


def _try_mutants(
    run: SpecRun,
    folder: ReviewFolder,
    batches: Sequence[CheckBatch],
    run_plan: Callable[[MutationOptions], MutationResult],
    options: MutationOptions,
) -> None:
    passing = {ran.check: ran.seal_state for ran in run.checks if ran.head.outcome is CheckOutcome.PASSED}
    checks: dict[str, bytes] = {}
    for batch in batches:
        if passing.keys() & batch.checks:
            checks |= batch.files_to_write(passing)
    end = time.monotonic() + options.budget
    for files in [checks, {}] if checks else [{}]:
        name = "the checks" if files else "the project's tests"
        options.progress(f"Trying mutants against {name}.")
        # The checks get two thirds of the budget, since only a mutant that they catch saves reading a line.
        budget = options.budget * 2 / 3 if files else max(end - time.monotonic(), options.budget / 3)
        try:
            result = run_plan(options._replace(budget=budget, checks=files))
        except Failure as failure:
            run.add_notes(f"No mutants were tried against {name}: {failure.fault}")
        else:
            _record_mutants(run, result, passing if files else None)
            if result.is_interrupted:
                raise KeyboardInterrupt
        run.save(folder)


def _record_mutants(run: SpecRun, result: MutationResult, checks: Mapping[SpecCheck, SealState] | None) -> None:
    """`checks` are those that the mutants were tried against, or None for the project's own tests."""
    evidence_of = {evidence.mutant: evidence for evidence in run.mutants}
    for tried in result.tried:
        evidence = evidence_of[tried.mutant]
        if checks is None:
            evidence.tests = tried.outcome
            continue
        catcher = check_named((tried.caught_by or "").split("::", 1)[-1], list(checks))
        states = [checks[catcher]] if catcher else checks.values()
        evidence.checks, evidence.is_caught_late = tried.outcome, any(state is not SealState.SEALED for state in states)
    reasons = result.untried.values()
    run.add_notes(*result.notes, *(f"Some mutants were not tried: {why}." for why in reasons))
    if any("budget" in why for why in reasons):
        run.add_notes("`review-loop spec run --budget SECONDS` gives them more time.")
