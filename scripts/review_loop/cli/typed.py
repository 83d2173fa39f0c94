"""Words that must be a person's own."""

import sys
from collections.abc import Callable
from typing import BinaryIO

import click

from review_loop.cli.common import F, tell
from review_loop.errors import Failure
from review_loop.git.repository import Repository
from review_loop.teaching.add import LONGEST_WHY
from review_loop.teaching.person import was_seen_typed
from review_loop.text import decode_prose


def why_options(command: F) -> F:
    command = click.option("--why-file", type=click.File("rb"), help="Read the why from this file, or - for stdin.")(
        command
    )
    return click.option("--why", metavar="TEXT", help="The reason, in the teacher's own words.")(command)


def given_why(why: str | None, why_file: BinaryIO | None) -> str | None:
    if why_file and why:
        raise Failure("--why and --why-file both give the why.", "give one of them")
    return decode_prose(why_file.read(8 * LONGEST_WHY), "--why-file") if why_file else why


def typed_note(repository: Repository, why: str) -> list[str]:
    if sys.stdin.isatty():
        return []
    if was_seen_typed(repository, why):
        return ["The hook found the why in what the person typed."]
    return ["No hook checked that the why is in a person's own words."]


def ask(question: str, check: Callable[[str], object] = str) -> str:
    """Ask until the answer is usable, so that one slip does not lose the answers before it."""
    while True:
        answer: str = click.prompt(question, err=True)
        try:
            check(answer)
        except Failure as failure:
            tell(f"{failure.fault} Fix: {failure.fix}")
        else:
            return answer
