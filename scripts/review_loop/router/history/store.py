"""The index's file. It is never written in place: a finished copy replaces it, so a reader needs no lock."""

import shutil
import sqlite3
import struct
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

FORMAT = 2  # Raise it when the tables, the line hashes or fix detection change. An index of another format is rebuilt.

_TABLES = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE commits (
    number INTEGER PRIMARY KEY, oid TEXT UNIQUE, depth INTEGER, time INTEGER, kind INTEGER, files INTEGER,
    subject TEXT, parent TEXT, ancestry BLOB, gap INTEGER, reverts TEXT, reverts_subject TEXT
);
CREATE INDEX gaps ON commits (gap) WHERE gap > 0;
CREATE INDEX faults ON commits (kind) WHERE kind IN (1, 2);
CREATE TABLE paths (id INTEGER PRIMARY KEY, name BLOB UNIQUE);
CREATE TABLE touches (
    number INTEGER, path INTEGER, old_path INTEGER, added INTEGER, removed INTEGER, PRIMARY KEY (path, number)
) WITHOUT ROWID;
CREATE INDEX together ON touches (number);
CREATE TABLE marks (number INTEGER, path INTEGER, added BLOB, removed BLOB, UNIQUE (number, path));
"""
_HEADER_SIZE = 100
_CHECKSUM_OFFSET = 68  # SQLite leaves these four bytes of its header to the application.


class DamagedIndex(Exception):
    """The file is not an index that this version can read."""


class IndexStore:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @classmethod
    def read(cls, file: Path) -> "IndexStore":
        try:
            store = cls(sqlite3.connect(f"{file.as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False))
        except sqlite3.Error as error:
            raise DamagedIndex from error
        if store.rows("PRAGMA user_version") != [(FORMAT,)]:
            raise DamagedIndex
        return store

    def rows(self, query: str, *values: object) -> list[Any]:
        try:
            return self._connection.execute(query, values).fetchall()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise DamagedIndex from error

    def write(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        self._connection.executemany(statement, rows)

    def close(self) -> None:
        self._connection.close()

    def __del__(self) -> None:
        self.close()


def is_intact(file: Path) -> bool:
    try:
        IndexStore.read(file).close()
        with file.open("rb") as stream:
            return stream.read(_HEADER_SIZE)[_CHECKSUM_OFFSET : _CHECKSUM_OFFSET + 4] == _checksum(file)
    except (DamagedIndex, OSError):
        return False


@contextmanager
def write_lock(file: Path) -> Iterator[None]:
    """Wait for any other writer. SQLite's lock works on every system, and ends with its process."""
    lock = file.with_suffix(".lock")
    if lock.is_file() and lock.stat().st_size:  # Nothing of ours writes to it.
        lock.unlink(missing_ok=True)
    with suppress(FileExistsError):  # To open and close it again would give up another thread's lock.
        lock.touch(mode=0o600, exist_ok=False)
    try:
        with closing(sqlite3.connect(lock, timeout=0.2, isolation_level=None)) as connection:
            while not _try_lock(connection):  # In short waits, since an interrupt cannot end one.
                pass
            yield
    except sqlite3.OperationalError as error:  # Such as a full disk.
        raise OSError(0, str(error), str(file)) from error


def _try_lock(connection: sqlite3.Connection) -> bool:
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
    return connection.in_transaction


@contextmanager
def rewriting(file: Path, start: Path | None) -> Iterator[IndexStore]:
    """Yield a copy of `start`, or an empty index, which replaces `file` if all goes well. Hold the `write_lock`."""
    copy = file.with_suffix(".part")
    copy.unlink(missing_ok=True)  # A writer was killed.
    try:
        copy.touch(mode=0o600)
        if start:
            shutil.copyfile(start, copy)
        with closing(sqlite3.connect(copy, check_same_thread=False)) as connection:  # Any thread may collect it.
            connection.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000")
            if not start:
                connection.executescript(_TABLES)
            store = IndexStore(connection)
            yield store
            connection.commit()
        with copy.open("r+b") as stream:
            stream.seek(_CHECKSUM_OFFSET)
            stream.write(_checksum(copy))
        copy.replace(file)
    finally:
        copy.unlink(missing_ok=True)


def pack_numbers(numbers: Collection[int]) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def unpack_numbers(data: bytes) -> tuple[int, ...]:
    try:
        return struct.unpack(f"<{len(data) // 4}I", data)
    except (struct.error, TypeError) as error:
        raise DamagedIndex from error


def _checksum(file: Path) -> bytes:
    total = 0
    with file.open("rb") as stream:
        stream.seek(_HEADER_SIZE)
        for chunk in iter(partial(stream.read, 1 << 20), b""):
            total = zlib.crc32(chunk, total)
    return total.to_bytes(4)
