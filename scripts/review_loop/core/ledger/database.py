"""Opening a clone's ledger, and writing to it. Everything that is written through here is masked first (R14)."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from review_loop.core.git.repository import Repository
from review_loop.core.ledger.file import LEDGER_FILE, Ledger, reporting_errors_of, transaction, version_of
from review_loop.core.ledger.joining import current_ledger
from review_loop.core.ledger.rows import insert_row, insert_text, masked_row, update_row
from review_loop.core.masking import mask_stored

__all__ = ["LEDGER_FILE", "Ledger", "insert", "load_text", "now", "open_ledger", "store_text", "transaction", "update"]


@contextmanager
def open_ledger(repository: Repository, *, write: bool = False) -> Iterator[Ledger]:
    """Open the ledger for one transaction. Reading one that does not exist gives an empty one, and creates nothing."""
    with current_ledger(repository, write=write) as file, transaction(file, write=write) as ledger:
        ledger.root = repository.root
        yield ledger


def ledger_file(repository: Repository, *, write: bool) -> Path:
    """Return the ledger's current path. Do not keep it: a sandbox's copy may be joined to the shared one later."""
    with current_ledger(repository, write=write) as file:
        return file


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def insert(ledger: Ledger, table: str, **row: object) -> int:
    return insert_row(ledger, table, masked_row(row))


def update(ledger: Ledger, table: str, number: int, **row: object) -> None:
    update_row(ledger, table, number, masked_row(row))


def store_text(ledger: Ledger, text: str) -> str:
    """Store a long text and return its key. Equal texts are stored once."""
    return insert_text(ledger, mask_stored(text))


def load_text(ledger: Ledger, key: str) -> str:
    return str(ledger.execute("SELECT text FROM texts WHERE key = ?", (key,)).fetchone()[0])


@contextmanager
def copy_of_ledger(repository: Repository) -> Iterator[tuple[Ledger, Path]]:
    """Yield a private copy and the path that it came from. A long read of the ledger itself would block writers."""
    # With no name, SQLite makes a temporary database that spills to disk and leaves nothing behind.
    with closing(sqlite3.connect("", factory=Ledger)) as copy:
        with current_ledger(repository, write=False) as file, transaction(file, write=False) as ledger:
            ledger.execute("COMMIT")  # A backup would wait for ever on a migration that is not committed.
            ledger.execute("BEGIN")
            version_of(ledger)  # This takes the lock with a timeout, which a backup lacks.
            ledger.backup(copy)
        copy.row_factory = sqlite3.Row
        with reporting_errors_of(file):
            yield copy, file
