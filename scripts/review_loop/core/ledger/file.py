"""One ledger file. Each use is one transaction, so writers take turns and a killed one leaves nothing half done."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.locks import LOCK_TIMEOUT, locked
from review_loop.core.git.state import make_folder
from review_loop.core.ledger.migrations import MIGRATIONS

LEDGER_FILE = "ledger.sqlite"
JOURNAL_SUFFIXES = ("-wal", "-journal")  # The endings of the files that may hold a part of a database.

LedgerUnavailable = sqlite3.OperationalError  # A full disk or a lock, and no fault of what was to be written.


class Ledger(sqlite3.Connection):
    root: Path | None = None  # The working tree for which it was opened.


class DamagedLedger(Unfinished):
    def __init__(self, file: Path, how: object) -> None:
        fix = "put a backup in its place, or move it aside and a new one is started"
        super().__init__(f"{file} is damaged: {how}.", fix)


class LedgerTooNew(Failure):
    def __init__(self, name: object = "the ledger") -> None:
        super().__init__(f"{name} was written by a later version of review-loop.", "upgrade review-loop")


@contextmanager
def transaction(file: Path, *, write: bool) -> Iterator[Ledger]:
    """Reading a file that does not exist gives an empty ledger, and creates nothing."""
    if write and not file.exists():
        _create(file)
    is_stored = file.exists()
    with reporting_errors_of(file), connect(file) if is_stored else scratch_database() as ledger:
        if is_stored:
            ledger.execute("PRAGMA foreign_keys = ON")
            is_old = checked_version(ledger, file) < len(MIGRATIONS)
            ledger.execute("BEGIN IMMEDIATE" if write or is_old else "BEGIN")
        migrate(ledger)
        yield ledger
        ledger.execute("COMMIT")


def connect(file: Path) -> closing[Ledger]:
    """To a file that exists. SQLite opens it only to read if it may not write."""
    ledger = sqlite3.connect(
        f"{file.absolute().as_uri()}?mode=rw", uri=True, timeout=LOCK_TIMEOUT, isolation_level=None, factory=Ledger
    )
    ledger.row_factory = sqlite3.Row
    return closing(ledger)


def scratch_database() -> closing[Ledger]:
    """Empty, and in a transaction. It is in memory until it grows, and leaves nothing behind."""
    scratch = sqlite3.connect("", isolation_level=None, factory=Ledger)
    scratch.row_factory = sqlite3.Row
    scratch.execute("BEGIN")
    return closing(scratch)


@contextmanager
def reporting_errors_of(file: Path) -> Iterator[None]:
    """Turns SQLite's errors into failures that name this file."""
    try:
        yield
    except UnicodeEncodeError:
        raise Failure(
            "some of the text or names are not UTF-8, so nothing was recorded.", "give them as UTF-8"
        ) from None
    except sqlite3.OperationalError as error:
        fix = "check that it is writable and that the disk has room, and run this again"
        raise Unfinished(f"{file} cannot be used: {error}.", fix) from None
    except sqlite3.DatabaseError as error:
        raise DamagedLedger(file, error) from None


def version_of(ledger: Ledger) -> int:
    return int(ledger.execute("PRAGMA user_version").fetchone()[0])


def checked_version(ledger: Ledger, file: Path) -> int:
    """A ledger has its tables before it has its name, so a file with none has lost them."""
    version = version_of(ledger)
    if version < 1:
        raise DamagedLedger(file, "it is empty")
    if version > len(MIGRATIONS):
        raise LedgerTooNew(file)
    return version


def check_pages(ledger: Ledger, file: Path) -> None:
    """Reads all of it. A query notices only damage to the pages that it needs."""
    verdict = ledger.execute("PRAGMA quick_check(1)").fetchone()[0]
    if verdict != "ok":
        raise DamagedLedger(file, verdict.splitlines()[-1])


def migrate(ledger: Ledger, to: int = len(MIGRATIONS)) -> None:
    version = version_of(ledger)
    if version > len(MIGRATIONS):
        raise LedgerTooNew
    for number, statements in enumerate(MIGRATIONS[version:to], version + 1):
        for statement in statements:
            ledger.execute(statement)
        ledger.execute(f"PRAGMA user_version = {number}")


@contextmanager
def draft_file(path: Path, copy_of: Path | None = None) -> Iterator[Ledger]:
    """A private ledger to build, which is gone afterwards unless `put_in_place` took it. It is only for one writer.

    A copy takes the journal along, so a write that was killed is undone even if its folder is read-only.
    """
    remove_database(path)  # A writer was killed.
    try:
        path.touch(mode=0o600)
        for ending in ("", *JOURNAL_SUFFIXES) if copy_of else ():
            if (source := Path(f"{copy_of}{ending}")).is_file() and not source.is_symlink():
                (copy := Path(f"{path}{ending}")).touch(mode=0o600)
                shutil.copyfile(source, copy)
        with connect(path) as ledger:
            with reporting_errors_of(copy_of or path):
                if copy_of:
                    checked_version(ledger, copy_of)
                    check_pages(ledger, copy_of)
                ledger.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON")
                migrate(ledger)
            yield ledger
    finally:
        remove_database(path)


def put_in_place(draft: Ledger, path: Path, file: Path) -> None:
    """The draft at `path` becomes `file`, whole or not at all."""
    if file.exists():  # A reader may have it open, so it is written through SQLite and not replaced.
        with reporting_errors_of(file), connect(file) as ledger:
            draft.backup(ledger, progress=_give_up_if_busy)
        return
    draft.close()
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())
    remove_database(file)  # A journal of one that was moved aside would be played back into this one.
    path.rename(file)


def remove_database(file: Path) -> None:
    """The journal goes last, since without it the file may be half written."""
    for ending in ("", *JOURNAL_SUFFIXES, "-shm"):
        Path(f"{file}{ending}").unlink(missing_ok=True)


def _give_up_if_busy(status: int, remaining: int, total: int) -> None:
    """By now SQLite has waited as long as for any lock. Python would try again for ever."""
    if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        raise sqlite3.OperationalError("database is locked")


def _create(file: Path) -> None:
    make_folder(file.parent)
    with locked(file.parent):
        if not file.exists():
            with draft_file(path := file.with_suffix(".part")) as draft:
                put_in_place(draft, path, file)
