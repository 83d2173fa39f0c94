"""Opening a clone's ledger, and writing to it. Whatever is written here is masked first."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from review_loop.git.repository import Repository
from review_loop.ledger.file import FILE, Ledger, transaction
from review_loop.ledger.joining import current_ledger
from review_loop.ledger.rows import insert_row, insert_text, masked_row, update_row
from review_loop.masking import mask_stored

__all__ = ["FILE", "Ledger", "insert", "keep_text", "kept_text", "now", "open_ledger", "transaction", "update"]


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


def keep_text(ledger: Ledger, text: str) -> str:
    """Its key. Equal texts are stored once."""
    return insert_text(ledger, mask_stored(text))


def kept_text(ledger: Ledger, key: str) -> str:
    return str(ledger.execute("SELECT text FROM texts WHERE key = ?", (key,)).fetchone()[0])
