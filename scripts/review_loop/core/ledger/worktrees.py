"""Which runs and sessions each working tree opened, and which of its numbers a merge changed.

These notes concern one clone, so no export or import carries them, and they are not part of the ledger's format: their
table is created on first use.
"""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from review_loop.core.ledger.file import Ledger

_TABLE = """CREATE TABLE IF NOT EXISTS worktree_notes (
    root BLOB NOT NULL, of_table TEXT NOT NULL, number INTEGER NOT NULL, was INTEGER NOT NULL,
    UNIQUE (root, of_table, number, was)
)"""
_OPENED = 0  # The `was` of a note that records an opening, not a renumbering.


class WorktreeNote(NamedTuple):
    root: Path
    table: str
    number: int
    was: int = _OPENED  # The old number. The note is deleted once the user has been told of the new one.

    def as_row(self) -> tuple[bytes, str, int, int]:
        return os.fsencode(self.root), self.table, self.number, self.was


def all_notes(ledger: Ledger) -> list[WorktreeNote]:
    """Return every note, oldest first."""
    if not ledger.execute("SELECT 1 FROM sqlite_master WHERE name = 'worktree_notes'").fetchone():
        return []
    rows = ledger.execute("SELECT root, of_table, number, was FROM worktree_notes ORDER BY rowid")
    return [WorktreeNote(Path(os.fsdecode(root)), table, number, was) for root, table, number, was in rows]


def _add(ledger: Ledger, note: WorktreeNote) -> None:
    ledger.execute(_TABLE)
    ledger.execute("INSERT OR REPLACE INTO worktree_notes VALUES (?, ?, ?, ?)", note.as_row())


def note_opened(ledger: Ledger, table: Literal["runs", "sessions"], number: int) -> None:
    if ledger.root:
        _add(ledger, WorktreeNote(ledger.root, table, number))


def _opened(ledger: Ledger, table: str) -> list[WorktreeNote]:
    return [note for note in all_notes(ledger) if note.table == table and note.was == _OPENED]


def runs_of_other_worktrees(ledger: Ledger) -> dict[int, Path]:
    """Map each run that only other working trees opened to the last one that did. Imported runs are left out."""
    notes = _opened(ledger, "runs")
    own = {note.number for note in notes if note.root == ledger.root}
    return {note.number: note.root for note in notes if note.number not in own}


def current_session_number(ledger: Ledger) -> int | None:
    """Return the session that this working tree opened last, or else the last that any did."""
    own = [note.number for note in _opened(ledger, "sessions") if note.root == ledger.root]
    return own[-1] if own else _last_session(ledger)


def sessions_in_use(ledger: Ledger) -> set[int]:
    """Return the open session of each working tree that still exists."""
    last = {note.root: note.number for note in _opened(ledger, "sessions")}
    numbers = {number for root, number in last.items() if os.path.exists(root / ".git")}
    return {number for number in (*numbers, _last_session(ledger)) if number}


def _last_session(ledger: Ledger) -> int | None:
    row = ledger.execute("SELECT number FROM sessions ORDER BY turn DESC LIMIT 1").fetchone()
    return row[0] if row else None


def claim_for(ledger: Ledger, root: Path) -> None:
    """Note `root` as the opener of everything in a ledger that it kept for itself, as working trees did in 0.4.0."""
    notes = all_notes(ledger)
    for (run,) in ledger.execute("SELECT run FROM run_keys WHERE NOT is_imported ORDER BY run").fetchall():
        _add(ledger, WorktreeNote(root, "runs", run))
    if not any(note.table == "sessions" for note in notes) and (session := _last_session(ledger)):
        _add(ledger, WorktreeNote(root, "sessions", session))


def merge_notes(ledger: Ledger, theirs: Ledger, numbers: Mapping[str, Mapping[int, int]], root: Path | None) -> None:
    """Copy a merged ledger's notes, and note which numbers changed for its working tree, `root`.

    `numbers` maps their numbers to ours, for each table.
    """
    known, notes = set(all_notes(ledger)), all_notes(theirs)
    ours = [note._replace(number=numbers[note.table][note.number]) for note in notes]
    if ours and known.issuperset(ours):  # It was merged before, but its file could not be deleted.
        return
    for note in ours:
        if note not in known or note.root == root:
            _add(ledger, note)
    pending = {(note.table, note.number) for note in notes if note.root == root and note.was != _OPENED}
    for table in ("runs", "findings"):
        for was, number in numbers[table].items():
            if root and was != number and (table, was) not in pending:
                _add(ledger, WorktreeNote(root, table, number, was))


def renumbered_for(ledger: Ledger, root: Path) -> list[WorktreeNote]:
    return [note for note in all_notes(ledger) if note.root == root and note.was != _OPENED]


def delete_notes(ledger: Ledger, notes: Collection[WorktreeNote]) -> None:
    query = "DELETE FROM worktree_notes WHERE root = ? AND of_table = ? AND number = ? AND was = ?"
    ledger.executemany(query, [note.as_row() for note in notes])
