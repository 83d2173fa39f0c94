"""`review-loop panel`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from review_loop.core.errors import Failure
from review_loop.core.findings.intake import MAX_FINDINGS_BYTES
from review_loop.core.ledger.database import open_ledger
from review_loop.core.models.answers import MalformedAnswer
from review_loop.core.options import current_repository, format_option, own_command, parse_location_argument
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import print_report
from review_loop.core.text import decode
from review_loop.panel.ledger.numbers import refuse_if_renumbered
from review_loop.panel.subagents.steps import SubAgent, SubAgentStep

_member_argument = click.argument("member", callback=refuse_if_renumbered)
_after_option = click.option("--after", metavar="RECEIPT", help="From the last page's end, to show that it arrived.")


@click.group()
def panel() -> None:
    """The steps and tools of a sub-agent in `review --backend host`."""


@panel.command("next")
@_member_argument
@_after_option
@format_option
def next_page(member: str, after: str | None, form: str) -> None:
    """Print the next page of instructions and patches. Without --after, start from the first."""
    with _sub_agent(member) as agent:
        step = agent.next_page(after)
    _print_step(step, form)


@panel.command()
@_member_argument
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True))
@_after_option
@format_option
def submit(member: str, file: str | None, after: str | None, form: str) -> None:
    """Give the answer in FILE, or - for stdin. Default: the file that the last page named."""
    piped = sys.stdin.buffer.read(MAX_FINDINGS_BYTES + 1) if file == "-" else None
    with _sub_agent(member) as agent:
        source = Path(file) if file else agent.answer_file
        if piped is None and not source.is_file():
            raise Failure(f"there is no answer in {source}.", "write your JSON object there, and run this again")
        if (source.stat().st_size if piped is None else len(piped)) > MAX_FINDINGS_BYTES:
            raise Failure(f"the answer is over the limit of {MAX_FINDINGS_BYTES:,} bytes.", "make it shorter")
        step = agent.submit(decode(source.read_bytes() if piped is None else piped, "the answer"), after)
    if isinstance(step, MalformedAnswer):
        raise Failure(f"the answer was not accepted. {step}", "correct it, and run the same command again")
    if file is None:
        source.unlink(missing_ok=True)
    _print_step(step, form)


@panel.command()
@_member_argument
@click.argument("place", metavar="PATH[:FIRST-LAST]")
@click.option("--before", is_flag=True, help="As it was before the change.")
@format_option
def read(member: str, place: str, before: bool, form: str) -> None:
    """Show lines of a file as the change leaves it."""
    path, start, end = parse_location_argument(place)
    _look_up(member, form, "read_file", path=path, start=start, end=end, before=before)


@panel.command(context_settings={"ignore_unknown_options": True})
@_member_argument
@click.argument("text")
@click.option("--path", metavar="FOLDER", help="Only in this file or folder.")
@format_option
def search(member: str, text: str, path: str | None, form: str) -> None:
    """Find the lines that hold this exact text."""
    _look_up(member, form, "search", text=text, path=path)


@panel.command()
@_member_argument
@click.argument("path")
@format_option
def tests(member: str, path: str, form: str) -> None:
    """List the test files that are named after a file, or that name it."""
    _look_up(member, form, "related_tests", path=path)


@panel.command()
@_member_argument
@click.argument("words", metavar="ID|WORDS...", nargs=-1, required=True)
@format_option
def lesson(member: str, words: tuple[str, ...], form: str) -> None:
    """Show a lesson with its evidence, or search the lessons."""
    _look_up(member, form, "lesson", query=" ".join(words))


@panel.command()
@_member_argument
@format_option
def description(member: str, form: str) -> None:
    """Show what the author says of the change."""
    _look_up(member, form, "description")


@contextmanager
def _sub_agent(member: str) -> Iterator[SubAgent]:
    repository = current_repository()
    with open_ledger(repository, write=True) as ledger:
        yield SubAgent(repository, ledger, member, own_command())


def _look_up(member: str, form: str, tool: str, **arguments: object) -> None:
    with _sub_agent(member) as agent:
        result = agent.look_up(tool, arguments)
    if result.is_refusal:
        in_files = "give paths from the top of the repository, and lines that the file has"
        raise Failure(result.text, "give an id from the index, or words" if tool == "lesson" else in_files)
    next_step = "look up more, or go on with the command at the end of your last page."
    _print_step(SubAgentStep(result.text, next_step), form)


def _print_step(step: SubAgentStep, form: str) -> None:
    """A page is printed as it was recorded, with nothing wrapped or left out."""
    report = Report("", [], [], step.next, step)
    print_report(report, form if form == "json" else lambda _: f"{step.text}\n\nNext: {step.next}")
