"""`review-loop mutate`."""

import math
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import click

from review_loop.core.change.compare import LARGEST_FILE
from review_loop.core.errors import Failure
from review_loop.core.options import change_options, current_repository, format_option, full_option
from review_loop.core.output.terminal import print_note, print_report
from review_loop.core.text import decode
from review_loop.router.load import ChangeSelection, load_change_and_policy
from review_loop.spec.mutants.patches import MutantPatch
from review_loop.spec.mutants.plan import plan_mutants
from review_loop.spec.mutants.report import mutate_report
from review_loop.spec.mutants.run import MutationOptions, run_mutants


@click.command()
@change_options
@click.option("--test", "command", metavar="COMMAND", help="How to run the tests. Default: from config, or detected.")
@click.option("--plant", "files", metavar="FILE", type=click.File("rb"), multiple=True, help="Your own bug, as a diff.")
@click.option("--budget", metavar="SECONDS", type=float, default=300, help="Stop by then. Default: 300.")
@click.option("--jobs", metavar="N", type=click.IntRange(1, 256), help="Mutants at once. Default: one for each core.")
@click.option("--plain", is_flag=True, help="No shortcuts: the whole suite, in a new process, for each mutant.")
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
    """Put small bugs (mutants) in the changed lines, and show those that the tests miss.

    Exits 1 if the tests miss one, and 3 if they miss none but some were not tried.
    """
    if not 0 < budget < math.inf:
        raise Failure("--budget must be a number of seconds above zero.", "for example: --budget 120")
    patches = [_read_patch_file(file) for file in files]
    deadline = time.monotonic() + budget
    change, policy = load_change_and_policy(current_repository(), ChangeSelection(**selected), for_review=True)
    policy.require_whole(change.all_names)
    plan = plan_mutants(change, policy, patches, budget)
    options = MutationOptions(command, deadline - time.monotonic(), print_note, plain=plain, jobs=jobs)
    with sigterm_as_interrupt():
        result = run_mutants(plan, change, policy, options)
    print_report(mutate_report(result, change, policy), form, full)
    sys.exit(3 if result.is_interrupted else 1 if result.missed() else 0 if result.is_complete else 3)


@contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """Treat SIGTERM, which an agent's host sends to a slow command, like Ctrl-C, so that partial results are kept."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _read_patch_file(file: BinaryIO) -> MutantPatch:
    data, name = file.read(LARGEST_FILE + 1), getattr(file, "name", "<stdin>")
    if len(data) > LARGEST_FILE:
        raise Failure(f"{name} is over {LARGEST_FILE / 1e6:g} MB.", "give a patch of one small bug")
    return MutantPatch(name, decode(data, name))
