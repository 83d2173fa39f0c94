"""Reading a ledger that came from outside this clone, and so cannot be trusted.

It is never queried. Its values are copied into a staging database whose tables we create, and are checked and migrated
there.
"""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from review_loop.core.ledger.file import Ledger, migrate, scratch_database, table_definitions, version_of
from review_loop.core.ledger.migrations import MIGRATIONS
from review_loop.core.ledger.rows import Row, Tables, read_table

MAX_BYTES = 500_000_000
MAX_ROWS = 2_000_000
SQLITE_MAGIC = b"SQLite format 3\0"
_HOT_JOURNAL = bytes.fromhex("d9d505f920a163d7")
_TYPES: dict[str, tuple[type, ...]] = {"INTEGER": (int,), "REAL": (int, float), "TEXT": (str,), "BLOB": (bytes,)}


class InvalidSource(Exception):
    """A source that cannot be imported. `fault` completes a sentence that starts with the source's name."""

    def __init__(self, fault: str, fix: str = "get a new copy of it") -> None:
        super().__init__(fault)
        self.fault, self.fix = fault, fix


class NotALedger(InvalidSource):
    def __init__(self) -> None:
        sources = "a ledger's SQLite file, a zip or a folder that holds one, or the JSON of `review-loop ledger export`"
        super().__init__("holds no ledger", f"give {sources}")


def too_large() -> InvalidSource:
    fix = "import the ledgers that it was made from"
    return InvalidSource(f"holds over {MAX_BYTES // 10**6} MB or {MAX_ROWS:,} rows", fix)


@contextmanager
def staged_file(copy: Path) -> Iterator[Ledger]:
    """Stage a SQLite file. `copy` must be in a folder of its own, with the source's journal files."""
    if file_starts_with(copy.with_name(f"{copy.name}-journal"), _HOT_JOURNAL):  # A journal could rewrite any page.
        fix = "run `review-loop ledger list` in its own repository, and try again"
        raise InvalidSource("was in the middle of a write", fix)
    uri = f"{copy.as_uri()}?mode=ro"
    with scratch_database() as staged:
        with _as_invalid_source(), closing(sqlite3.connect(uri, uri=True, factory=Ledger)) as source:
            source.row_factory = sqlite3.Row
            source.text_factory = bytes.decode  # The default's error quotes the text, which may be a finding (R11).
            for setting in ("trusted_schema = OFF", "cell_size_check = ON", "query_only = ON"):
                source.execute(f"PRAGMA {setting}")
            source_schema = table_definitions(source)
            if not {"runs", "findings", "rulings"} <= source_schema.keys():
                raise NotALedger
            _create_tables(staged, version_of(source))
            # A view, a virtual table or a generated column under one of our names would run as it is read.
            if wrong := [name for name, sql in table_definitions(staged).items() if source_schema.get(name) != sql]:
                raise InvalidSource(f"has no table `{wrong[0]}` as review-loop makes it")
            _insert_checked_rows(staged, {name: read_table(source, name) for name in table_definitions(staged)})
        yield staged


@contextmanager
def staged_rows(version: int, tables: Tables, *, with_sessions: bool = False) -> Iterator[Ledger]:
    """Stage the tables of a JSON export."""
    with scratch_database() as staged:
        with _as_invalid_source():
            _create_tables(staged, version)
            expected = {name for name in table_definitions(staged) if with_sessions or name != "sessions"}
            if wrong := tables.keys() ^ expected:
                raise InvalidSource(f"does not have the tables of an export: see {min(wrong)[:40]!r}")
            _insert_checked_rows(staged, tables)
        yield staged


def file_starts_with(file: Path, start: bytes) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(start)) == start


@contextmanager
def _as_invalid_source() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeError, OverflowError) as error:
        raise InvalidSource(f"is damaged: {str(error)[:200]}") from None


def _create_tables(staged: Ledger, version: int) -> None:
    if version > len(MIGRATIONS):
        raise InvalidSource("was written by a later version of review-loop", "upgrade review-loop")
    if version < 1:
        raise InvalidSource("does not say which version of review-loop wrote it")
    migrate(staged, version)


def _insert_checked_rows(staged: Ledger, tables: Mapping[str, Iterable[Row]]) -> None:
    size = count = 0
    for table, rows in tables.items():
        columns = {column["name"]: column for column in staged.execute(f"PRAGMA table_info({table})")}
        statement = f"INSERT INTO {table} VALUES ({', '.join(f':{name}' for name in columns)})"
        for row in rows:
            if wrong := row.keys() ^ columns.keys() or {name for name in row if not _fits(row[name], columns[name])}:
                raise InvalidSource(f"has a row in `{table}` with a missing or wrong {min(wrong)[:40]!r}")
            size += sum(len(value) for value in row.values() if isinstance(value, str | bytes))
            count += 1
            if size > MAX_BYTES or count > MAX_ROWS:
                raise too_large()
            staged.execute(statement, row)
    if dangling := staged.execute("PRAGMA foreign_key_check").fetchone():
        raise InvalidSource(f"has a row in `{dangling[0]}` that refers to a missing one in `{dangling[2]}`")
    migrate(staged)


def _fits(value: object, column: sqlite3.Row) -> bool:
    if value is None:
        return not (column["notnull"] or column["pk"])
    return type(value) in _TYPES[column["type"]] and not (isinstance(value, float) and not math.isfinite(value))
