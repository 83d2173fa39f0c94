"""Opening a clone's ledger, and writing to it. Whatever is written here is masked first.

A private copy of the ledger. Writers wait for a reader, and a large history takes many seconds to read.

Checking a ledger's file, without changing it.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from review_loop.core.git.repository import Repository
from review_loop.core.ledger.file import (
    LEDGER_FILE,
    DamagedLedger,
    Ledger,
    check_pages,
    checked_version,
    connect,
    draft_file,
    reporting_errors_of,
    transaction,
    version_of,
)
from review_loop.core.ledger.joining import current_ledger
from review_loop.core.ledger.migrations import MIGRATIONS
from review_loop.core.ledger.rows import TABLES, insert_row, insert_text, masked_row, update_row
from review_loop.core.masking import mask_stored

__all__ = ["LEDGER_FILE", "Ledger", "insert", "load_text", "now", "open_ledger", "store_text", "transaction", "update"]


@contextmanager
def open_ledger(repository: Repository, *, write: bool = False) -> Iterator[Ledger]:
    """One transaction. Reading a ledger that does not exist gives an empty one, and creates nothing."""
    with current_ledger(repository, write=write) as file, transaction(file, write=write) as ledger:
        ledger.root = repository.root
        yield ledger


def ledger_file(repository: Repository, *, write: bool) -> Path:
    """Where the ledger is at this moment. Never keep it: a sandbox's copy may join the rest at any time."""
    with current_ledger(repository, write=write) as file:
        return file


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def insert(ledger: Ledger, table: str, **row: object) -> int:
    return insert_row(ledger, table, masked_row(row))


def update(ledger: Ledger, table: str, number: int, **row: object) -> None:
    update_row(ledger, table, number, masked_row(row))


def store_text(ledger: Ledger, text: str) -> str:
    """Its key. Equal texts are stored once."""
    return insert_text(ledger, mask_stored(text))


def load_text(ledger: Ledger, key: str) -> str:
    return str(ledger.execute("SELECT text FROM texts WHERE key = ?", (key,)).fetchone()[0])


@contextmanager
def copy_of_ledger(repository: Repository) -> Iterator[tuple[Ledger, Path]]:
    """With the file that it was made from."""
    # With no name, SQLite makes a temporary database that spills to disk and leaves nothing behind.
    with closing(sqlite3.connect("", factory=Ledger)) as copy:
        with current_ledger(repository, write=False) as file, transaction(file, write=False) as ledger:
            ledger.execute("COMMIT")  # A backup would wait for ever on a migration that is not committed.
            ledger.execute("BEGIN")
            version_of(ledger)  # This takes the lock, and unlike a backup gives up in the end.
            ledger.backup(copy)
        copy.row_factory = sqlite3.Row
        with reporting_errors_of(file):
            yield copy, file


def check_and_count_runs(file: Path) -> int:
    """How many it holds. It reads every page, and raises what is wrong."""
    with reporting_errors_of(file), ExitStack() as stack:
        if Path(f"{file}-journal").exists():  # A sandbox can undo a write that was killed only in a copy.
            folder = stack.enter_context(TemporaryDirectory(prefix="review-loop-"))
            ledger = stack.enter_context(draft_file(Path(folder, LEDGER_FILE), file))
        else:
            ledger = stack.enter_context(connect(file))
        is_current = checked_version(ledger, file) == len(MIGRATIONS)
        check_pages(ledger, file)
        lost = set(TABLES) - {name for (name,) in ledger.execute("SELECT name FROM sqlite_master")}
        if lost and is_current:
            raise DamagedLedger(file, f"it has no table `{min(lost)}`")
        if dangling := ledger.execute("PRAGMA foreign_key_check").fetchone():
            raise DamagedLedger(file, f"a row in `{dangling[0]}` refers to a missing one in `{dangling[2]}`")
        return int(ledger.execute("SELECT COUNT(*) FROM runs").fetchone()[0])
