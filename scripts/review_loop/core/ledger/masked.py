"""Copying a ledger with its secrets masked, for exports and artifacts. One that 0.4.0 wrote may hold secrets."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from review_loop.core.git.snapshot import WORKTREE
from review_loop.core.git.state import make_folder
from review_loop.core.ledger.file import (
    Ledger,
    draft_file,
    migrate,
    put_in_place,
    remove_database,
    reporting_errors_of,
    scratch_database,
)
from review_loop.core.ledger.rows import TABLES, foreign_keys, insert_row, insert_text, masked_row, read_table
from review_loop.core.masking import mask, mask_stored, remember_every_line, remember_secrets_in
from review_loop.core.masking.files import is_secrets_file


@contextmanager
def masked_ledger(ledger: Ledger) -> Iterator[Ledger]:
    """Yield a temporary masked copy, in which every row keeps its number."""
    with scratch_database() as copy:
        migrate(copy)
        _copy_masked(ledger, copy)
        yield copy


def write_masked_copy(ledger: Ledger, file: Path) -> None:
    """Replace `file` with a masked copy. It is built from masked rows, so not even a free page holds a secret."""
    make_folder(file.parent)
    with draft_file(path := file.with_name(f"{file.name}.{os.getpid()}.part")) as copy, reporting_errors_of(file):
        copy.executescript("BEGIN; PRAGMA defer_foreign_keys = ON")
        _copy_masked(ledger, copy)
        copy.execute("COMMIT")
        remove_database(file)
        put_in_place(copy, path, file)


def _copy_masked(ledger: Ledger, copy: Ledger) -> None:
    _remember_all_secrets(ledger)
    keys = {key: insert_text(copy, mask_stored(text)) for key, text in ledger.execute("SELECT key, text FROM texts")}
    for table in (name for name in TABLES if name != "texts"):
        texts = [name for name, to in foreign_keys(ledger, table).items() if to == "texts"]
        for row in read_table(ledger, table):
            masked = masked_row(row) | {name: keys.get(row[name]) for name in texts}
            if table == "seats":
                masked["relay"] = None  # A sub-agent's progress, which refers to texts by their old keys.
            if table == "changed_files":
                masked["path"] = os.fsencode(mask(os.fsdecode(row["path"])))
            insert_row(copy, table, masked)


def _remember_all_secrets(ledger: Ledger) -> None:
    """Scan everything first: a row may repeat a password that only a later row, or a file's name, reveals."""
    for path, text in ledger.execute("SELECT DISTINCT path, t.text FROM changed_files f JOIN texts t ON key = f.text"):
        remember_secrets_in(text, os.fsdecode(path))
    for path, text in _working_tree_files(ledger):
        if text and is_secrets_file(path):  # Up to 0.4.0, an untracked `.env` was kept with the change.
            remember_every_line(text)
    for table in TABLES:
        for row in read_table(ledger, table):
            masked_row(row)


def _working_tree_files(ledger: Ledger) -> Iterator[tuple[str, str | None]]:
    """Yield the path and text of each file that a run or a session stored from an uncommitted change."""
    files = "changed_files f JOIN texts t ON key = f.text JOIN runs ON run = number"
    for path, text in ledger.execute(f"SELECT DISTINCT path, t.text FROM {files} WHERE head_name = ?", (WORKTREE,)):
        yield os.fsdecode(path), text
    kept = "sessions, json_each(change, '$.files') WHERE json_valid(change) AND json_extract(change, '$.head_name') = ?"
    yield from ledger.execute(f"SELECT key, value FROM {kept}", (WORKTREE,))
