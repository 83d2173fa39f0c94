"""Reading and writing rows of any table, as dicts. Nothing is masked here, except by `masked_row`."""

import hashlib
import json
from collections.abc import Collection, Iterator
from typing import Any

from review_loop.core.ledger.file import Ledger
from review_loop.core.masking import mask_stored

Row = dict[str, Any]
Tables = dict[str, list[Row]]

_RUNS = "(SELECT value FROM json_each(:runs))"
_SEATS = f"(SELECT number FROM seats WHERE run IN {_RUNS})"
RUN_FILTERS = {
    "runs": f"number IN {_RUNS} ORDER BY number",
    "run_keys": f"run IN {_RUNS} ORDER BY run",
    "findings": f"run IN {_RUNS} ORDER BY number",
    "rulings": f"finding IN (SELECT number FROM findings WHERE run IN {_RUNS}) ORDER BY number",
    **dict.fromkeys(("reviews", "changed_files", "pieces", "seats", "misses"), f"run IN {_RUNS} ORDER BY rowid"),
    "reads": f"seat IN {_SEATS} ORDER BY seat, piece",
    **dict.fromkeys(("turns", "returns", "raws"), f"seat IN {_SEATS} ORDER BY number"),
}
TABLES = ("texts", *RUN_FILTERS, "reports", "sessions")
# Columns that hold our own fixed words. If a change used one as a password, masking it would make the row unreadable.
_NEVER_MASKED = frozenset(("at", "backend", "cause", "fate", "kind", "name", "outcome", "role", "stop", "verdict"))


def masked_row(row: Row) -> Row:
    return {
        name: mask_stored(value, name) if isinstance(value, str) and name not in _NEVER_MASKED else value
        for name, value in row.items()
    }


def rows_of(ledger: Ledger, table: str, runs: Collection[int]) -> list[Row]:
    rows = ledger.execute(f"SELECT * FROM {table} WHERE {RUN_FILTERS[table]}", {"runs": json.dumps(list(runs))})
    return list(map(dict, rows))


def read_table(ledger: Ledger, table: str) -> Iterator[Row]:
    """Yield every row. No index is used: in a file from elsewhere, one may disagree with its table."""
    yield from map(dict, ledger.execute(f"SELECT * FROM {table} NOT INDEXED"))


def all_rows(ledger: Ledger) -> Tables:
    return {table: list(read_table(ledger, table)) for table in TABLES}


def foreign_keys(ledger: Ledger, table: str) -> dict[str, str]:
    """Map each foreign-key column of a table to the table that it refers to."""
    return {key["from"]: key["table"] for key in ledger.execute(f"PRAGMA foreign_key_list({table})")}


def insert_row(ledger: Ledger, table: str, row: Row) -> int:
    """Insert a row and return its number, or 0 if the table has none."""
    names = ", ".join(f'"{name}"' for name in row)
    cursor = ledger.execute(f"INSERT INTO {table} ({names}) VALUES ({', '.join('?' * len(row))})", list(row.values()))
    return cursor.lastrowid or 0


def update_row(ledger: Ledger, table: str, number: int, row: Row) -> None:
    names = ", ".join(f'"{name}" = ?' for name in row)
    ledger.execute(f"UPDATE {table} SET {names} WHERE rowid = ?", [*row.values(), number])


def insert_text(ledger: Ledger, text: str) -> str:
    """Store a text under its hash, and return that key. Long texts recur across reviewers and runs."""
    data = text.encode(errors="backslashreplace")
    key = hashlib.sha256(data).hexdigest()
    ledger.execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", (key, data.decode()))
    return key
