"""`review-loop spec`."""

import sys
from pathlib import Path

import click

from review_loop.core.errors import Failure
from review_loop.core.options import change_options, current_repository, format_option, full_option
from review_loop.core.output.terminal import print_note, print_report
from review_loop.core.text import decode
from review_loop.router.load import ChangeSelection
from review_loop.spec.mutants.command import sigterm_as_interrupt
from review_loop.spec.mutants.patches import MutantPatch
from review_loop.spec.mutants.run import MutationOptions
from review_loop.spec.review.protection import cancel_review, lift_guard
from review_loop.spec.review.report import cancel_report, review_report, run_report, seal_report, start_report
from review_loop.spec.review.requirements import ASK_FOR_SPEC, MAX_SPEC_BYTES, read_spec
from review_loop.spec.review.result import load_result
from review_loop.spec.review.run import run_review
from review_loop.spec.review.seal import seal_checks
from review_loop.spec.review.start import start_review
from review_loop.spec.sandbox.backends import require_sandbox

_test_option = click.option("--test", "command", metavar="COMMAND", help="How to run tests, if that is not found.")


@click.group()
def spec() -> None:
    """Check a change against its spec, with checks written before the code is read."""


@spec.command()
@click.argument("source", metavar="SPEC", required=False)
@change_options
@_test_option
@format_option
@full_option
def start(source: str | None, command: str | None, form: str, full: bool, **selected: str | None) -> None:
    """Number the requirements in SPEC, a file or - for stdin, and make the blind workspace."""
    if not source:
        raise Failure("there is no spec, so there is nothing to check the change against.", ASK_FOR_SPEC)
    file = None if source == "-" else Path(source)
    data = _read(source) if file else sys.stdin.buffer.read(MAX_SPEC_BYTES + 1)
    parsed, repository = read_spec(data, source if file else "the spec"), current_repository()
    started = start_review(repository, ChangeSelection(**selected), parsed, file, command)
    print_report(start_report(started), form, full)
    if started.session:
        try:
            require_sandbox(repository)
        except Failure as refusal:
            print_note(f"warning: no sandbox works here, so `spec run` will refuse. To fix that, {refusal.fix}")


@spec.command()
@click.option("--not-checkable", multiple=True, metavar='"R3: REASON"', help="A requirement that no test can check.")
@click.option("--by-sub-agent", is_flag=True, help="Say that a fresh sub-agent wrote the checks.")
@click.option("--dry-run", is_flag=True, help="Only say what would be sealed, and what has no check.")
@format_option
@full_option
def seal(not_checkable: tuple[str, ...], by_sub_agent: bool, dry_run: bool, form: str, full: bool) -> None:
    """Record the checks. After this the code may be read."""
    print_report(seal_report(seal_checks(current_repository(), not_checkable, by_sub_agent, dry_run)), form, full)


@spec.command()
@_test_option
@click.option("--budget", type=click.IntRange(0), default=90, metavar="SECONDS", help="Time for mutants. Default: 90.")
@click.option("--plant", "files", multiple=True, metavar="PATCH", help="A file with your own bug, as a diff.")
@format_option
@full_option
def run(command: str | None, budget: int, files: tuple[str, ...], form: str, full: bool) -> None:
    """Run the checks on the head and on the base, then test them with small bugs (mutants)."""
    patches = [MutantPatch(name, decode(_read(name), name)) for name in files]
    with sigterm_as_interrupt():
        run_review(current_repository(), patches, MutationOptions(command, budget, print_note))
    result = load_result(current_repository())
    print_report(run_report(result), form, full)
    sys.exit(result.exit_code if result.run.is_finished else 3)


@spec.command()
@format_option
@full_option
def report(form: str, full: bool) -> None:
    """Say which requirements are met, failed or unproven, and what is still to read."""
    repository = current_repository()
    result = load_result(repository)
    if result.run.is_finished:
        lift_guard(repository)
    print_report(review_report(result, full), form, full)
    sys.exit(result.exit_code)


@spec.command()
@format_option
def cancel(form: str) -> None:
    """End the open review, so that the hooks stop blocking reads of the code."""
    print_report(cancel_report(cancel_review(current_repository())), form)


def _read(name: str) -> bytes:
    try:
        with Path(name).open("rb") as stream:
            return stream.read(MAX_SPEC_BYTES + 1)
    except OSError as error:
        fix = "give a file; for an issue or a pull request, save its text in one or pipe it to `spec start -`"
        raise Failure(f"cannot read {name[:200]}: {error.strerror}.", fix) from None
