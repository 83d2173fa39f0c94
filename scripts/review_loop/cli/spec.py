"""`review-loop spec`."""

import signal
import sys
from datetime import date
from pathlib import Path

import click

from review_loop.cli.common import change_options, emit, format_option, full_option, here, tell
from review_loop.errors import Failure
from review_loop.fence.sandbox import require_sandbox
from review_loop.mutation.patches import Patch
from review_loop.render.spec_report import review_report, run_report
from review_loop.render.spec_start import cancel_report, seal_report, start_report
from review_loop.routing.subject import Selection
from review_loop.spec import protection
from review_loop.spec import run as running
from review_loop.spec import seal as sealing
from review_loop.spec import start as starting
from review_loop.spec.report import review
from review_loop.spec.requirements import ASK, LARGEST_SPEC, read_spec
from review_loop.text import decode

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
        raise Failure("there is no spec, so there is nothing to check the change against.", ASK)
    file = None if source == "-" else Path(source)
    data = _read(source) if file else sys.stdin.buffer.read(LARGEST_SPEC + 1)
    wanted = read_spec(data, source if file else "the spec")
    started = starting.start(repository := here(), Selection(**selected), wanted, file, command, date.today())
    emit(start_report(started), form, full)
    if started.session:
        try:
            require_sandbox(repository)
        except Failure as refusal:
            tell(f"warning: no sandbox holds here, so `spec run` will refuse. To fix that, {refusal.fix}")


@spec.command()
@click.option("--not-checkable", multiple=True, metavar='"R3: REASON"', help="A requirement that no test can check.")
@click.option("--by-sub-agent", is_flag=True, help="Say that a fresh sub-agent wrote the checks.")
@click.option("--dry-run", is_flag=True, help="Only say what would be sealed, and what has no check.")
@format_option
@full_option
def seal(not_checkable: tuple[str, ...], by_sub_agent: bool, dry_run: bool, form: str, full: bool) -> None:
    """Record the checks. After this the code may be read."""
    emit(seal_report(sealing.seal(here(), not_checkable, by_sub_agent, dry_run)), form, full)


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
    patches = [Patch(name, decode(_read(name), name)) for name in plants]
    request = running.Request(command, budget, patches, tell)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # How a host ends a slow command.
    try:
        running.run(here(), request)
    finally:
        signal.signal(signal.SIGTERM, previous)
    done = review(here())
    emit(run_report(done), form, full)
    sys.exit(done.exit_code if done.run.is_finished else 3)


@spec.command()
@format_option
@full_option
def report(form: str, full: bool) -> None:
    """Say which requirements are met, failed or unproven, and what is still to read."""
    repository = here()
    done = review(repository)
    if done.run.is_finished:
        protection.lift_guard(repository)
    emit(review_report(done, full), form, full)
    sys.exit(done.exit_code)


@spec.command()
@format_option
def cancel(form: str) -> None:
    """End the open review, so that the hooks hold nothing back."""
    emit(cancel_report(protection.cancel(here())), form)


def _read(name: str) -> bytes:
    try:
        with Path(name).open("rb") as stream:
            return stream.read(LARGEST_SPEC + 1)
    except OSError as error:
        fix = "give a file; for an issue or a pull request, save its text in one or pipe it to `spec start -`"
        raise Failure(f"cannot read {name[:200]}: {error.strerror}.", fix) from None
