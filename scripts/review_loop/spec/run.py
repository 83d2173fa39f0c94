"""`spec run`: the checks on the head and on the base, then planted bugs. Each stage is saved as it ends."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from review_loop.change.model import Change
from review_loop.errors import Failure
from review_loop.fence.isolation import Isolation
from review_loop.fence.sandbox import require_sandbox
from review_loop.git.repository import Repository
from review_loop.masking import mask, mask_diff
from review_loop.mutation.model import Plan, Trial
from review_loop.mutation.patches import Patch
from review_loop.mutation.plan import plan_plants
from review_loop.mutation.trial import Options, try_plants
from review_loop.policy.load import Policy
from review_loop.spec.checks import Check, CheckFile, Written, compare, inspect, read_folder
from review_loop.spec.judge import Tried
from review_loop.spec.observe import Batch, Observation, Seen, check_named, observe
from review_loop.spec.places import Suite, suite_for, suites_of
from review_loop.spec.planting import Planted
from review_loop.spec.protection import guard
from review_loop.spec.seal import misplaced, open_seal
from review_loop.spec.session import Desk, digests, open_session, subject_of
from review_loop.spec.stored import load, save
from review_loop.suites.bench import Bench
from review_loop.text import count, some


class Request(NamedTuple):
    command: str | None
    budget: float  # Seconds for planted bugs.
    patches: Sequence[Patch]
    progress: Callable[[str], None]


@dataclass(frozen=True)
class Run:
    change: dict[str, str]  # Each changed file's digest.
    files: dict[str, str]  # And each file of checks'.
    tried: tuple[Tried, ...]
    plants: tuple[Planted, ...]
    patches: tuple[Patch, ...]
    fence: Isolation | None = None
    notes: tuple[str, ...] = ()
    is_finished: bool = False


def run(repository: Repository, request: Request) -> None:
    desk, session = open_session(repository)
    seal = open_seal(desk)
    change, policy = subject_of(repository, session.selection, session.spec_path)
    if not change.files:
        raise Failure("the change is empty now, so there is nothing to run.", "switch back to its branch")
    session = replace(session, command=request.command or session.command)
    suites, content = suites_of(change, policy, session.command), read_folder(desk.checks)
    files = [inspect(path, data) for path, data in content.items()]
    problems = [*misplaced(files, change, suites), *(f"{file.path}: {file.fault}" for file in files if file.fault)]
    if problems:
        raise Failure(f"nothing was run: {some(problems, 10)}.", f"mend the checks in {desk.checks}")
    earlier = load(desk.run_file, Run)
    plan, patches, dropped = _plan(change, policy, request, earlier.patches if earlier else ())
    require_sandbox(repository)
    guard(desk, session)
    record = Run(
        digests(change),
        {file.path: file.sha256 for file in files},
        tuple(Tried(*pair) for pair in compare(seal.files, files)),
        tuple(map(Planted, plan.plants)),
        patches,
        notes=(*dropped, *(f"No bugs were planted in {each.path}, which {each.why}." for each in plan.skipped)),
    )
    request, batches = request._replace(command=session.command), []
    try:
        for batch in _batches(files, content, suites):
            request.progress(f"Running {count(len(batch.checks), 'check')} on the head.")
            record, ran = _on_head(record, batch, change)
            batches.append(ran)
            save(desk.session_file, session)  # Only now: a mistyped command must not cost the earlier run.
            _save(desk, record)
            request.progress("Running them on the base.")
            base = _on_base(batch, change)
            record = replace(record, tried=tuple(x._replace(base=base.get(x.check, x.base)) for x in record.tried))
            _save(desk, record)
        for stage in _plant(record, batches, plan, change, policy, request):
            _save(desk, record := stage)
    except KeyboardInterrupt:
        _save(desk, record)


def _save(desk: Desk, record: Run) -> None:
    """No secret is stored. A stored plant is only shown, and a patch is placed again by its masked lines."""
    plants = tuple(each._replace(plant=each.plant._replace(text="")) for each in record.plants)
    patches = tuple(patch._replace(text=mask_diff(patch.text)) for patch in record.patches)
    save(desk.run_file, replace(record, plants=plants, patches=patches, notes=tuple(map(mask, record.notes))))


def _plan(
    change: Change, policy: Policy, request: Request, earlier: Sequence[Patch]
) -> tuple[Plan, tuple[Patch, ...], tuple[str, ...]]:
    """The reviewer's earlier plants stay for as long as they fit."""
    given, budget = request.patches, request.budget
    patches = tuple({patch.name: patch for patch in (*earlier, *given)}.values())
    try:
        return plan_plants(change, policy, patches, budget), patches, ()
    except Failure as failure:
        note = f"The plants from earlier runs were dropped: {failure.fault}"
        return plan_plants(change, policy, given, budget), tuple(given), (note,)


def _batches(files: Sequence[CheckFile], content: Mapping[str, bytes], suites: Sequence[Suite]) -> list[Batch]:
    batches = [
        Batch(suite, [file for file in files if not file.checks or suite_for(file.path, suites) is suite], content)
        for suite in suites
    ]
    return [batch for batch in batches if batch.checks]


def _on_head(record: Run, batch: Batch, change: Change) -> tuple[Run, Batch]:
    with Bench(change.head, batch.suite.package) as bench:
        head, batch = observe(bench, batch, change.head)
        if ran := [check for check, each in head.items() if each.has_run]:
            bench.restore()
            for path, data in batch.placed(ran).items():
                bench.write(path, data)
            bench.canary(files=batch.paths(ran))
        tried = tuple(each._replace(head=head.get(each.check, each.head)) for each in record.tried)
        return replace(record, tried=tried, fence=bench.isolation), batch


def _on_base(batch: Batch, change: Change) -> dict[Check, Observation]:
    folder = batch.suite.package.folder
    if folder and not any(path.startswith(f"{folder}/") for path in change.base.entries):
        return dict.fromkeys(batch.checks, Observation(Seen.MISSING, "the package is new", (folder,)))
    try:
        with Bench(change.base, batch.suite.package) as bench:
            return observe(bench, batch, change.base, is_base=True)[0]
    except Failure as failure:
        return dict.fromkeys(batch.checks, Observation(Seen.ERROR, failure.fault))


def _plant(
    record: Run, batches: Sequence[Batch], plan: Plan, change: Change, policy: Policy, request: Request
) -> Iterator[Run]:
    # Only checks that pass can tell a planted bug from the change as it is.
    passing = {each.check: each.written for each in record.tried if each.head.seen is Seen.PASSED}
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
            trial = try_plants(
                plan, change, policy, Options(request.command, budget, checks=files, progress=request.progress)
            )
        except Failure as failure:
            trial = Trial(notes=(f"No bugs were planted against {name}: {failure.fault}",))
        record = _with_trial(record, trial, passing if files else None)
        yield record
        if trial.is_interrupted:
            return
    yield replace(record, is_finished=True)


def _with_trial(record: Run, trial: Trial, checks: Mapping[Check, Written] | None) -> Run:
    mutants = {mutant.plant: mutant for mutant in trial.mutants}

    def updated(each: Planted) -> Planted:
        mutant = mutants.get(each.plant)
        if mutant is None or checks is None:
            return each._replace(tests=mutant.outcome) if mutant else each
        catcher = check_named((mutant.caught_by or "").split("::", 1)[-1], list(checks))
        suspects = [checks[catcher]] if catcher else checks.values()
        return each._replace(checks=mutant.outcome, is_caught_late=any(x is not Written.SEALED for x in suspects))

    left = (f"Some planted bugs were not tried: {each.why}." for each in trial.untried)
    more = ["`review-loop spec run --budget SECONDS` gives them more time."] * any(
        "budget" in x.why for x in trial.untried
    )
    notes = tuple(dict.fromkeys([*record.notes, *trial.notes, *left, *more]))
    return replace(record, plants=tuple(map(updated, record.plants)), notes=notes)
