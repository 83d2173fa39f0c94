"""`review-loop panel`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from review_loop.core.errors import Failure
from review_loop.core.findings.intake import MAX_FINDINGS_BYTES
from review_loop.core.ledger.database import open_ledger
from review_loop.core.options import current_repository, format_option, own_command, typed_place
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import print_report
from review_loop.core.text import decode
from review_loop.panel.answers import MalformedAnswer
from review_loop.panel.ledger.numbers import refuse_if_renumbered
from review_loop.panel.subagents.steps import SubAgent, SubAgentStep

_seat_argument = click.argument("seat", callback=refuse_if_renumbered)
_after_option = click.option(
    "--after", metavar="RECEIPT", help="From the end of the last page, to show that it arrived."
)


@click.group()
def panel() -> None:
    """The steps and tools of a sub-agent in `review --backend host`."""


@panel.command("next")
@_seat_argument
@_after_option
@format_option
def next_page(seat: str, after: str | None, form: str) -> None:
    """Hand over the next page of instructions and patches. Without --after, start from the first."""
    with _relay(seat) as relay:
        step = relay.next(after)
    _show(step, form)


@panel.command()
@_seat_argument
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True))
@_after_option
@format_option
def submit(seat: str, file: str | None, after: str | None, form: str) -> None:
    """Give the answer in FILE, or - for stdin. Default: the file that the last page named."""
    piped = sys.stdin.buffer.read(MAX_FINDINGS_BYTES + 1) if file == "-" else None
    with _relay(seat) as relay:
        source = Path(file) if file else relay.answer_file
        if piped is None and not source.is_file():
            raise Failure(f"there is no answer in {source}.", "write your JSON object there, and run this again")
        if (source.stat().st_size if piped is None else len(piped)) > MAX_FINDINGS_BYTES:
            raise Failure(f"the answer is over the limit of {MAX_FINDINGS_BYTES:,} bytes.", "make it shorter")
        try:
            step: SubAgentStep | MalformedAnswer = relay.submit(
                decode(source.read_bytes() if piped is None else piped, "the answer"), after
            )
        except MalformedAnswer as fault:
            step = fault  # Raising it here would undo the record of the attempt.
    if isinstance(step, MalformedAnswer):
        raise Failure(f"the answer was not taken. {step}", "mend it, and run the same command again")
    if file is None:
        source.unlink(missing_ok=True)
    _show(step, form)


@panel.command()
@_seat_argument
@click.argument("place", metavar="PATH[:FIRST-LAST]")
@click.option("--before", is_flag=True, help="As it was before the change.")
@format_option
def read(seat: str, place: str, before: bool, form: str) -> None:
    """Show lines of a file as the change leaves it."""
    path, start, end = typed_place(place)
    _look_up(seat, form, "read_file", path=path, start=start, end=end, before=before)


@panel.command(context_settings={"ignore_unknown_options": True})
@_seat_argument
@click.argument("text")
@click.option("--path", metavar="FOLDER", help="Only in this file or folder.")
@format_option
def search(seat: str, text: str, path: str | None, form: str) -> None:
    """Find the lines that hold this exact text."""
    _look_up(seat, form, "search", text=text, path=path)


@panel.command()
@_seat_argument
@click.argument("path")
@format_option
def tests(seat: str, path: str, form: str) -> None:
    """List the test files that are named after a file, or that name it."""
    _look_up(seat, form, "related_tests", path=path)


@panel.command()
@_seat_argument
@format_option
def description(seat: str, form: str) -> None:
    """Show what the author says of the change."""
    _look_up(seat, form, "description")


@contextmanager
def _relay(seat: str) -> Iterator[SubAgent]:
    repository = current_repository()
    with open_ledger(repository, write=True) as ledger:
        yield SubAgent(repository, ledger, seat, own_command())


def _look_up(seat: str, form: str, tool: str, **arguments: object) -> None:
    with _relay(seat) as relay:
        returned = relay.look_up(tool, arguments)
    if returned.is_refusal:
        raise Failure(returned.text, "give paths from the top of the repository, and lines that the file has")
    _show(SubAgentStep(returned.text, "look up more, or go on with the command at the end of your last page."), form)


def _show(step: SubAgentStep, form: str) -> None:
    """A page is printed as it was recorded, with nothing wrapped or left out."""
    document = {"text": step.text, "next": step.next_step, "receipt": step.receipt}
    print_report(
        Report("", [], [], step.next_step, document),
        form if form == "json" else lambda _: f"{step.text}\n\nNext: {step.next_step}",
    )
