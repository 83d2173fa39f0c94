"""`review-loop mutate`."""

import math
import signal
import sys
import time
from typing import BinaryIO

import click

from review_loop.core.change.compare import LARGEST_FILE
from review_loop.core.errors import Failure
from review_loop.core.options import change_options, current_repository, format_option, full_option
from review_loop.core.output.terminal import print_note, print_report
from review_loop.core.text import decode
from review_loop.router.load import ChangeSelection, load_change_and_policy
from review_loop.spec.mutants.mutant import DEFAULT_BUDGET
from review_loop.spec.mutants.patches import MutantPatch
from review_loop.spec.mutants.plan import plan_mutants
from review_loop.spec.mutants.report import mutate_report
from review_loop.spec.mutants.run import MutationOptions, run_mutants


@click.command()
@change_options
@click.option("--test", "command", metavar="COMMAND", help="How to run the tests. Default: from config, or detected.")
@click.option(
    "--plant", "files", metavar="FILE", type=click.File("rb"), multiple=True, help="A bug of your own, as a patch."
)
@click.option(
    "--budget", metavar="SECONDS", type=float, default=DEFAULT_BUDGET, help=f"Stop by then. Default: {DEFAULT_BUDGET}."
)
@click.option("--jobs", metavar="N", type=click.IntRange(1, 256), help="Plants at once. Default: one for each core.")
@click.option("--plain", is_flag=True, help="No shortcuts: the whole suite, in a new process, for each plant.")
@format_option
@full_option
def mutate(
    command: str | None,
    files: tuple[BinaryIO, ...],
    budget: float,
    jobs: int | None,
    plain: bool,
    form: str,
    full: bool,
    **selected: str | None,
) -> None:
    """Plant small bugs in the changed lines, and show those that the tests miss.

    Exits 1 if the tests miss one, and 3 if they miss none but some were not tried.
    """
    if not 0 < budget < math.inf:
        raise Failure("--budget must be a number of seconds above zero.", "for example: --budget 120")
    patches = [_patch(file) for file in files]
    deadline = time.monotonic() + budget
    change, policy = load_change_and_policy(current_repository(), ChangeSelection(**selected), for_review=True)
    policy.require_whole()
    plan = plan_mutants(change, policy, patches, budget)
    options = MutationOptions(command, deadline - time.monotonic(), plain, jobs, progress=print_note)
    # An agent's host ends a slow command with SIGTERM, and the work done so far is as useful then as after Ctrl-C.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        trial = run_mutants(plan, change, policy, options)
    finally:
        signal.signal(signal.SIGTERM, previous)
    print_report(mutate_report(trial, plan, change, policy), form, full)
    sys.exit(3 if trial.is_interrupted else 1 if trial.missed() else 3 if trial.untried or plan.is_cut_short else 0)


def _patch(file: BinaryIO) -> MutantPatch:
    data, name = file.read(LARGEST_FILE + 1), getattr(file, "name", "<stdin>")
    if len(data) > LARGEST_FILE:
        raise Failure(f"{name} is over {LARGEST_FILE / 1e6:g} MB.", "give a patch of one small bug")
    return MutantPatch(name, decode(data, name))
