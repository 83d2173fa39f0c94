"""One ledger file. Each use is one transaction, so writers take turns and a killed one leaves nothing half done."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.locks import LOCK_TIMEOUT, locked
from review_loop.core.git.state import make_folder
from review_loop.core.ledger.migrations import MIGRATIONS

LEDGER_FILE = "ledger.sqlite"
JOURNAL_SUFFIXES = ("-wal", "-journal")  # Files beside a database that may hold part of it.

LedgerUnavailable = sqlite3.OperationalError  # A full disk or a lock, as opposed to bad data.


class Ledger(sqlite3.Connection):
    root: Path | None = None  # The working tree for which it was opened.


class DamagedLedger(Unfinished):
    def __init__(self, file: Path, reason: object) -> None:
        fix = "put a backup in its place, or move it aside and a new one is started"
        super().__init__(f"{file} is damaged: {reason}.", fix)


class LedgerTooNew(Failure):
    def __init__(self, name: object = "the ledger") -> None:
        super().__init__(f"{name} was written by a later version of review-loop.", "upgrade review-loop")


@contextmanager
def transaction(file: Path, *, write: bool) -> Iterator[Ledger]:
    """Open the file for one transaction. Reading one that does not exist gives an empty ledger, and creates nothing."""
    if write and not file.exists():
        _create(file)
    exists = file.exists()
    with reporting_errors_of(file), connect(file) if exists else scratch_database() as ledger:
        if exists:
            ledger.execute("PRAGMA foreign_keys = ON")
            is_old = checked_version(ledger, file) < len(MIGRATIONS)
            ledger.execute("BEGIN IMMEDIATE" if write or is_old else "BEGIN")
        migrate(ledger)
        yield ledger
        ledger.execute("COMMIT")


def connect(file: Path) -> closing[Ledger]:
    """Connect to an existing file. SQLite falls back to read-only if the file is not writable."""
    ledger = sqlite3.connect(
        f"{file.absolute().as_uri()}?mode=rw", uri=True, timeout=LOCK_TIMEOUT, isolation_level=None, factory=Ledger
    )
    ledger.row_factory = sqlite3.Row
    return closing(ledger)


def scratch_database() -> closing[Ledger]:
    """Open an empty temporary database, in a transaction. It stays in memory until it grows."""
    scratch = sqlite3.connect("", isolation_level=None, factory=Ledger)
    scratch.row_factory = sqlite3.Row
    scratch.execute("BEGIN")
    return closing(scratch)


@contextmanager
def reporting_errors_of(file: Path) -> Iterator[None]:
    """Turn SQLite's errors into failures that name this file."""
    try:
        yield
    except UnicodeEncodeError:
        fault = "some of the text or names are not UTF-8, so nothing was recorded."
        raise Failure(fault, "give them as UTF-8") from None
    except sqlite3.OperationalError as error:
        fix = "check that it is writable and that the disk has room, and run this again"
        raise Unfinished(f"{file} cannot be used: {error}.", fix) from None
    except sqlite3.DatabaseError as error:
        raise DamagedLedger(file, error) from None


def version_of(ledger: Ledger) -> int:
    return int(ledger.execute("PRAGMA user_version").fetchone()[0])


def checked_version(ledger: Ledger, file: Path) -> int:
    """Return the format version. A ledger gets its tables before its file name, so version 0 means damage."""
    version = version_of(ledger)
    if version < 1:
        raise DamagedLedger(file, "it is empty")
    if version > len(MIGRATIONS):
        raise LedgerTooNew(file)
    return version


def _check_pages(ledger: Ledger, file: Path) -> None:
    """Check the whole file. An ordinary query only notices damage in the pages that it reads."""
    result = ledger.execute("PRAGMA quick_check(1)").fetchone()[0]
    if result != "ok":
        raise DamagedLedger(file, result.splitlines()[-1])


def check_and_count_runs(file: Path) -> int:
    """Read every page without changing the file, raise if it is damaged, and return the number of runs."""
    with reporting_errors_of(file), ExitStack() as stack:
        if Path(f"{file}-journal").exists():  # A write was killed. In a sandbox, only a copy can be rolled back.
            folder = stack.enter_context(TemporaryDirectory(prefix="review-loop-"))
            ledger = stack.enter_context(draft_file(Path(folder, LEDGER_FILE), file))
        else:
            ledger = stack.enter_context(connect(file))
        is_current = checked_version(ledger, file) == len(MIGRATIONS)
        _check_pages(ledger, file)
        migrate(expected := stack.enter_context(scratch_database()))
        if is_current and (missing := table_definitions(expected).keys() - table_definitions(ledger).keys()):
            raise DamagedLedger(file, f"it has no table `{min(missing)}`")
        if dangling := ledger.execute("PRAGMA foreign_key_check").fetchone():
            raise DamagedLedger(file, f"a row in `{dangling[0]}` refers to a missing one in `{dangling[2]}`")
        return int(ledger.execute("SELECT COUNT(*) FROM runs").fetchone()[0])


def table_definitions(ledger: Ledger) -> dict[str, list[str]]:
    """Map each table's name to the words of its CREATE statement."""
    tables = ledger.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
    return {name: str(sql).split() for name, sql in tables}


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
    """Yield a private ledger at `path`, which is deleted afterwards unless `put_in_place` has installed it.

    Only one writer may use a path. With `copy_of`, the journal is copied too, so that a killed write is rolled back
    even if the original's folder is read-only.
    """
    remove_database(path)  # A killed writer may have left one.
    try:
        path.touch(mode=0o600)
        for suffix in ("", *JOURNAL_SUFFIXES) if copy_of else ():
            if (source := Path(f"{copy_of}{suffix}")).is_file() and not source.is_symlink():
                (copy := Path(f"{path}{suffix}")).touch(mode=0o600)
                shutil.copyfile(source, copy)
        with connect(path) as ledger:
            with reporting_errors_of(copy_of or path):
                if copy_of:
                    checked_version(ledger, copy_of)
                    _check_pages(ledger, copy_of)
                ledger.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON")
                migrate(ledger)
            yield ledger
    finally:
        remove_database(path)


def put_in_place(draft: Ledger, path: Path, file: Path) -> None:
    """Atomically make the draft at `path` the ledger at `file`."""
    if file.exists():  # A reader may have it open, so it is written through SQLite and not replaced.
        with reporting_errors_of(file), connect(file) as ledger:
            draft.backup(ledger, progress=_give_up_if_busy)
        return
    draft.close()
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())
    remove_database(file)  # Or the journal of a ledger that was moved aside would be replayed into this one.
    path.rename(file)


def remove_database(file: Path) -> None:
    """Delete a database. The journal goes last, since without it the file may be half written."""
    for suffix in ("", *JOURNAL_SUFFIXES, "-shm"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)


def _give_up_if_busy(status: int, remaining: int, total: int) -> None:
    """Stop a backup once SQLite has waited its usual time for a lock. Python would retry for ever."""
    if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        raise sqlite3.OperationalError("database is locked")


def _create(file: Path) -> None:
    make_folder(file.parent)
    with locked(file.parent):
        if not file.exists():
            with draft_file(path := file.with_suffix(".part")) as draft:
                put_in_place(draft, path, file)
