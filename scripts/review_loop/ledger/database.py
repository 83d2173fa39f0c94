"""Opening the ledger. Each use is one transaction, so writers take turns and a killed one leaves nothing half done."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from review_loop.errors import Failure, Unfinished
from review_loop.git.repository import Repository
from review_loop.git.state import make_state_folder, state_folder
from review_loop.ledger.migrations import MIGRATIONS
from review_loop.masking import mask_stored

FILE = "ledger.sqlite"
_PATIENCE = 60  # Seconds.

Ledger = sqlite3.Connection
LedgerTrouble = sqlite3.OperationalError  # A full disk or a lock, and no fault of what was to be written.


def open_ledger(repository: Repository, *, write: bool = False) -> AbstractContextManager[Ledger]:
    """Reading one that does not exist gives an empty one, and creates nothing."""
    return transaction(ledger_file(repository, write=write), write=write)


def ledger_file(repository: Repository, *, write: bool) -> Path:
    return (make_state_folder if write else state_folder)(repository) / FILE


@contextmanager
def transaction(file: Path, *, write: bool) -> Iterator[Ledger]:
    name = file if write or file.exists() else ":memory:"
    try:
        with closing(sqlite3.connect(name, timeout=_PATIENCE, isolation_level=None)) as ledger:
            ledger.row_factory = sqlite3.Row
            ledger.execute("PRAGMA foreign_keys = ON")
            ledger.execute("BEGIN IMMEDIATE" if write or version_of(ledger) < len(MIGRATIONS) else "BEGIN")
            migrate(ledger)
            yield ledger
            ledger.execute("COMMIT")
    except UnicodeEncodeError:
        raise Failure(
            "some of the text or names are not UTF-8, so nothing was recorded.", "give them as UTF-8"
        ) from None
    except sqlite3.OperationalError as error:
        raise Unfinished(f"{file} cannot be used: {error}.", "check that it is writable, and run this again") from None
    except sqlite3.DatabaseError as error:
        raise Unfinished(f"{file} is damaged: {error}.", "move it aside, and a new one is started") from None


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def insert(ledger: Ledger, table: str, **row: object) -> int:
    names = ", ".join(f'"{name}"' for name in row)
    done = ledger.execute(f"INSERT INTO {table} ({names}) VALUES ({', '.join('?' * len(row))})", _values(row))
    assert done.lastrowid
    return done.lastrowid


def update(ledger: Ledger, table: str, number: int, **row: object) -> None:
    names = ", ".join(f'"{name}" = ?' for name in row)
    ledger.execute(f"UPDATE {table} SET {names} WHERE rowid = ?", [*_values(row), number])


def keep_text(ledger: Ledger, text: str) -> str:
    """Long texts recur from reviewer to reviewer and from run to run. Each is stored once, under the key returned."""
    data = mask_stored(text).encode(errors="backslashreplace")
    key = hashlib.sha256(data).hexdigest()
    ledger.execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", (key, data.decode()))
    return key


def kept_text(ledger: Ledger, key: str) -> str:
    return str(ledger.execute("SELECT text FROM texts WHERE key = ?", (key,)).fetchone()[0])


def _values(row: Mapping[str, object]) -> list[object]:
    return [mask_stored(value) if isinstance(value, str) else value for value in row.values()]


def version_of(ledger: Ledger) -> int:
    return int(ledger.execute("PRAGMA user_version").fetchone()[0])


def migrate(ledger: Ledger, to: int = len(MIGRATIONS)) -> None:
    version = version_of(ledger)
    if version > len(MIGRATIONS):
        raise Failure("the ledger was written by a later version of review-loop.", "upgrade review-loop")
    for number, statements in enumerate(MIGRATIONS[version:to], version + 1):
        for statement in statements:
            ledger.execute(statement)
        ledger.execute(f"PRAGMA user_version = {number}")
