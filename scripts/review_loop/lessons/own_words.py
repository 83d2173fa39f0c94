"""Getting a lesson's why from a person (R5), and checking whether a host's hook saw them type it."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

import click

from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.git.state import state_folder
from review_loop.core.lessons.values import read_teacher
from review_loop.core.options import F
from review_loop.core.output.terminal import print_note
from review_loop.core.text import decode_prose
from review_loop.lessons.editing.add import MAX_WHY_LENGTH
from review_loop.lessons.editing.workspace import one_line

_TYPED_HASHES = "typed"  # The file that scripts/host_hooks/own_words.py writes.


def default_person(repository: Repository) -> str:
    handle = repository.config.get("github.user", "").strip()
    return one_line(f"@{handle.lstrip('@')}" if handle else repository.config.get("user.name", ""))


def require_person(repository: Repository, given: str | None) -> str:
    person = one_line(given or "") or default_person(repository)
    if not read_teacher(person):
        raise Failure("a ruling needs a named person.", "give --by @handle")
    return person


def why_options(command: F) -> F:
    why = click.option("--why", metavar="TEXT", help="The reason, in the teacher's own words.")
    why_file = click.option("--why-file", type=click.File("rb"), help="Read the why from this file, or - for stdin.")
    return why(why_file(command))


def read_why(why: str | None, why_file: BinaryIO | None) -> str | None:
    if why_file and why:
        raise Failure("--why and --why-file both give the why.", "give one of them")
    return decode_prose(why_file.read(8 * MAX_WHY_LENGTH), "--why-file") if why_file else why


def own_words_note(repository: Repository, why: str, accepted_draft: str = "") -> list[str]:
    """A line for the report on whether a hook saw the why typed, or the draft accepted. A terminal needs no check."""
    if sys.stdin.isatty():
        return []
    if accepted_draft:
        if _was_checked(repository, accepted_draft):
            return [f"The hook saw the person accept {accepted_draft}."]
        return [f"No hook checked that a person accepted {accepted_draft}."]
    if _was_checked(repository, why):
        return ["The hook found the why in what the person typed."]
    return ["No hook checked that the why is in a person's own words."]


def _was_checked(repository: Repository, text: str) -> bool:
    digest = hashlib.sha256(one_line(text).encode(errors="replace")).hexdigest()
    with suppress(OSError, Failure):
        return digest in (state_folder(repository) / _TYPED_HASHES).read_text(encoding="ascii", errors="replace")
    return False


def prompt_until_valid(question: str, check: Callable[[str], object] = str, default: str | None = None) -> str:
    """Ask again when `check` raises Failure, so that one slip does not lose the earlier answers."""
    while True:
        answer: str = click.prompt(question, default, err=True)
        try:
            check(answer)
        except Failure as failure:
            print_note(f"{failure.fault} Fix: {failure.fix}")
        else:
            return answer
