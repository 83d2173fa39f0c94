"""`review-loop spec`."""

import signal
import sys
from datetime import date
from pathlib import Path

import click

from review_loop.core.errors import Failure
from review_loop.core.options import change_options, current_repository, format_option, full_option
from review_loop.core.output.terminal import print_note, print_report
from review_loop.core.text import decode
from review_loop.router.load import ChangeSelection
from review_loop.spec.mutants.patches import MutantPatch
from review_loop.spec.review import protection
from review_loop.spec.review import run as running
from review_loop.spec.review import seal as sealing
from review_loop.spec.review import start as starting
from review_loop.spec.review.requirements import ASK_FOR_SPEC, LARGEST_SPEC, read_spec
from review_loop.spec.review.result import load_result
from review_loop.spec.review.run_report import review_report, run_report
from review_loop.spec.review.start_report import cancel_report, seal_report, start_report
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
    data = _read(source) if file else sys.stdin.buffer.read(LARGEST_SPEC + 1)
    wanted = read_spec(data, source if file else "the spec")
    started = starting.start_review(
        repository := current_repository(), ChangeSelection(**selected), wanted, file, command, date.today()
    )
    print_report(start_report(started), form, full)
    if started.session:
        try:
            require_sandbox(repository)
        except Failure as refusal:
            print_note(f"warning: no sandbox holds here, so `spec run` will refuse. To fix that, {refusal.fix}")


@spec.command()
@click.option("--not-checkable", multiple=True, metavar='"R3: REASON"', help="A requirement that no test can check.")
@click.option("--by-sub-agent", is_flag=True, help="Say that a fresh sub-agent wrote the checks.")
@click.option("--dry-run", is_flag=True, help="Only say what would be sealed, and what has no check.")
@format_option
@full_option
def seal(not_checkable: tuple[str, ...], by_sub_agent: bool, dry_run: bool, form: str, full: bool) -> None:
    """Record the checks. After this the code may be read."""
    print_report(
        seal_report(sealing.seal_checks(current_repository(), not_checkable, by_sub_agent, dry_run)), form, full
    )


@spec.command()
@_test_option
@click.option(
    "--budget", type=click.IntRange(0), default=90, metavar="SECONDS", help="Time for planted bugs. Default: 90."
)
@click.option("--plant", "plants", multiple=True, metavar="PATCH", help="A file with a bug of your own, as a diff.")
@format_option
@full_option
def run(command: str | None, budget: int, plants: tuple[str, ...], form: str, full: bool) -> None:
    """Run the checks on the head and on the base, then plant bugs."""
    patches = [MutantPatch(name, decode(_read(name), name)) for name in plants]
    request = running.SpecRunOptions(command, budget, patches, print_note)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # How a host ends a slow command.
    try:
        running.run_review(current_repository(), request)
    finally:
        signal.signal(signal.SIGTERM, previous)
    done = load_result(current_repository())
    print_report(run_report(done), form, full)
    sys.exit(done.exit_code if done.run.is_finished else 3)


@spec.command()
@format_option
@full_option
def report(form: str, full: bool) -> None:
    """Say which requirements are met, failed or unproven, and what is still to read."""
    repository = current_repository()
    done = load_result(repository)
    if done.run.is_finished:
        protection.lift_guard(repository)
    print_report(review_report(done, full), form, full)
    sys.exit(done.exit_code)


@spec.command()
@format_option
def cancel(form: str) -> None:
    """End the open review, so that the hooks hold nothing back."""
    print_report(cancel_report(protection.cancel_review(current_repository())), form)


def _read(name: str) -> bytes:
    try:
        with Path(name).open("rb") as stream:
            return stream.read(LARGEST_SPEC + 1)
    except OSError as error:
        fix = "give a file; for an issue or a pull request, save its text in one or pipe it to `spec start -`"
        raise Failure(f"cannot read {name[:200]}: {error.strerror}.", fix) from None
