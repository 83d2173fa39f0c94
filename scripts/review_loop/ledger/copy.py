"""A private copy of the ledger. Writers wait for a reader, and a large history takes many seconds to read."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from review_loop.git.repository import Repository
from review_loop.ledger.file import Ledger, failing_as, transaction, version_of
from review_loop.ledger.joining import current_ledger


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
        with failing_as(file):
            yield copy, file
