"""Opening the ledger. Each use is one transaction, so writers take turns and a killed one leaves nothing half done."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from review_loop.errors import Failure, Unfinished
from review_loop.git.repository import Repository
from review_loop.git.state import make_state_folder, state_folder
from review_loop.ledger.migrations import MIGRATIONS

FILE = "ledger.sqlite"
_PATIENCE = 60  # Seconds.

Ledger = sqlite3.Connection


@contextmanager
def open_ledger(repository: Repository, *, write: bool = False) -> Iterator[Ledger]:
    """Reading one that does not exist gives an empty one, and creates nothing."""
    file = (make_state_folder if write else state_folder)(repository) / FILE
    name = file if write or file.exists() else ":memory:"
    try:
        with closing(sqlite3.connect(name, timeout=_PATIENCE, isolation_level=None)) as ledger:
            ledger.row_factory = sqlite3.Row
            ledger.execute("PRAGMA foreign_keys = ON")
            ledger.execute("BEGIN IMMEDIATE" if write or _version(ledger) < len(MIGRATIONS) else "BEGIN")
            _migrate(ledger)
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
    done = ledger.execute(f"INSERT INTO {table} ({names}) VALUES ({', '.join('?' * len(row))})", tuple(row.values()))
    assert done.lastrowid
    return done.lastrowid


def _version(ledger: Ledger) -> int:
    return int(ledger.execute("PRAGMA user_version").fetchone()[0])


def _migrate(ledger: Ledger) -> None:
    version = _version(ledger)
    if version > len(MIGRATIONS):
        raise Failure("the ledger was written by a later version of review-loop.", "upgrade review-loop")
    for number, statements in enumerate(MIGRATIONS[version:], version + 1):
        for statement in statements:
            ledger.execute(statement)
        ledger.execute(f"PRAGMA user_version = {number}")
