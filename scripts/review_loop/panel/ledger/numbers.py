"""Run and finding numbers on the command line, which change when a working tree's ledger is merged into the clone's.

The next command in that working tree warns once, and is refused if it names a number.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import shared_folder_of
from review_loop.core.git.state import HOME_VARIABLE, STATE_FOLDER
from review_loop.core.git.worktrees import find_worktree_root
from review_loop.core.ledger.database import open_ledger
from review_loop.core.ledger.file import LEDGER_FILE, Ledger, connect, reporting_errors_of
from review_loop.core.ledger.worktrees import WorktreeNote, delete_notes, renumbered_for, runs_of_other_worktrees
from review_loop.core.options import RENUMBERED, RUN_NUMBER

if TYPE_CHECKING:
    from review_loop.core.findings.finding import Run

T = TypeVar("T")


def refuse_if_renumbered(context: click.Context, _: click.Parameter, value: T) -> T:
    """The callback of every parameter that names a run or a finding."""
    if value is not None and context.meta.get(RENUMBERED):
        raise Failure(
            f"this worktree's numbers have just changed, so {value} may not be the one you mean. Nothing was done.",
            "run it again, with the new number from the warning above",
        )
    return value


run_option = partial(click.option, type=RUN_NUMBER, metavar="RUN", callback=refuse_if_renumbered)


def last_run(ledger: Ledger, runs: Sequence["Run"]) -> tuple[list["Run"], list[str]]:
    """Return this working tree's last run, in a list, or else the clone's last run with a warning that says so."""
    others = runs_of_other_worktrees(ledger)
    last = ([run for run in runs if run.number not in others] or list(runs))[-1:]
    if last and (root := others.get(last[0].number)):
        return last, [f"this worktree has no run to show, so this is the last one made in {root}."]
    return last, []


def take_renumbering(folder: Path) -> str:
    """Return a warning with the old and new numbers, only once. Git is run only if numbers may have changed."""
    root = find_worktree_root(folder)
    if root is None or os.environ.get(HOME_VARIABLE) or not _may_be_renumbered(root):
        return ""
    from review_loop.core.findings.store import released_findings

    notes: list[WorktreeNote] = []
    with suppress(Failure, OSError):  # A command that needs the ledger says what is wrong with it.
        repository = Repository(folder)
        with open_ledger(repository) as ledger:
            if pending := renumbered_for(ledger, repository.root):
                released = {recorded.number for recorded in released_findings(ledger).findings}  # R11
                notes = [note for note in pending if note.table == "runs" or note.number in released]
        if notes:
            with open_ledger(repository, write=True) as ledger:
                delete_notes(ledger, notes)
    changes = "; ".join([*_describe_changes(notes, "runs", "run "), *_describe_changes(notes, "findings", "F-")])
    return changes and f"this worktree's ledger has joined the clone's, and has new numbers: {changes}."


def _may_be_renumbered(root: Path) -> bool:
    """Cheap check without git. A sandbox's own ledger counts, since opening it merges and renumbers it."""
    if os.path.exists(root / STATE_FOLDER / LEDGER_FILE):
        return True
    file = shared_folder_of(root / ".git") / LEDGER_FILE
    with suppress(Failure), reporting_errors_of(file), connect(file) as ledger:
        return bool(renumbered_for(ledger, root.resolve()))
    return False


def _describe_changes(notes: Sequence[WorktreeNote], table: str, prefix: str) -> Iterator[str]:
    """Consecutive numbers that moved by the same amount are given as one range."""
    moves = sorted((note.was, note.number) for note in notes if note.table == table)
    for _, group in groupby(enumerate(moves), lambda indexed: [number - indexed[0] for number in indexed[1]]):
        old, new = zip(*(move for _, move in group), strict=True)
        if len(old) == 1:
            yield f"{prefix}{old[0]} is now {prefix}{new[0]}"
        else:
            yield f"{prefix}{old[0]} to {prefix}{old[-1]} are now {prefix}{new[0]} to {prefix}{new[-1]}"
