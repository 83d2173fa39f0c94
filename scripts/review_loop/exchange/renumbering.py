"""Telling a working tree, once, that its runs and findings got other numbers when its ledger joined the clone's."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from review_loop.errors import Failure
from review_loop.git.repository import Repository
from review_loop.git.shared_state import shared_folder_of
from review_loop.git.state import FOLDER, VARIABLE
from review_loop.git.worktrees import root_around
from review_loop.ledger.database import open_ledger
from review_loop.ledger.file import FILE, connected, failing_as
from review_loop.ledger.worktrees import Note, forget, renumbered_for


def take_renumbering(folder: Path) -> str:
    """A warning with the old and the new numbers, or nothing. It starts no process unless it may have one."""
    root = root_around(folder)
    if root is None or os.environ.get(VARIABLE) or not _may_be_renumbered(root):
        return ""
    from review_loop.findings.store import released

    notes: list[Note] = []
    with suppress(Failure, OSError):  # A command that needs the ledger says what is wrong with it.
        repository = Repository(folder)
        with open_ledger(repository) as ledger:
            if untold := renumbered_for(ledger, repository.root):
                shown = {each.number for each in released(ledger).findings}  # The others wait for a junior (R11).
                notes = [note for note in untold if note.table == "runs" or note.number in shown]
        if notes:
            with open_ledger(repository, write=True) as ledger:
                forget(ledger, notes)
    if not notes:
        return ""
    changes = [*_changes(notes, "runs", "run "), *_changes(notes, "findings", "F-")]
    return f"this worktree's ledger has joined the clone's, and has new numbers: {'; '.join(changes)}."


def _may_be_renumbered(root: Path) -> bool:
    """In a sandbox, a working tree's own ledger is merged with the others only when it is opened."""
    if os.path.exists(root / FOLDER / FILE):
        return True
    file = shared_folder_of(root / ".git") / FILE
    with suppress(Failure), failing_as(file), connected(file) as ledger:
        return bool(renumbered_for(ledger, root.resolve()))
    return False


def _changes(notes: Sequence[Note], table: str, prefix: str) -> Iterator[str]:
    """Neighbours that moved by the same amount are told as one range."""
    pairs = sorted((note.was, note.number) for note in notes if note.table == table)
    for _, group in groupby(enumerate(pairs), lambda each: (each[1][0] - each[0], each[1][1] - each[0])):
        moved = [pair for _, pair in group]
        (was, now), (last_was, last_now) = moved[0], moved[-1]
        if len(moved) == 1:
            yield f"{prefix}{was} is now {prefix}{now}"
        else:
            yield f"{prefix}{was} to {prefix}{last_was} are now {prefix}{now} to {prefix}{last_now}"
