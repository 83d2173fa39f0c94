"""Ledgers to import, and what importing them does."""

import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from loop import run

LEDGER = ".git/review-loop/ledger.sqlite"


def released_ledger(file, edit="", version=2):
    """One that a release wrote, with these statements run on it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    dump = Path(__file__).with_name(f"ledger-{version}.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(file)) as ledger:
        ledger.executescript(f"PRAGMA synchronous = OFF; {dump}{edit}")
    return file


def rows(file):
    with closing(sqlite3.connect(file)) as ledger:
        tables = [name for (name,) in ledger.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: ledger.execute(f"SELECT * FROM {name}").fetchall() for name in tables if name != "worktree_notes"}


def zipped(file, members, method=ZIP_DEFLATED):
    with ZipFile(file, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file


def added(repo, *paths):
    """The counts that are not zero."""
    return {
        name: count for name, count in run(repo, "ledger-import", "ledger", "import", *paths)["added"].items() if count
    }


def export(repo):
    return run(repo, "findings", "ledger", "export")
