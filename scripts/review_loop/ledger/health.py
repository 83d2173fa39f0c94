"""Checking a ledger's file, without changing it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from review_loop.ledger.file import FILE, Damaged, draft_file, failing_as
from review_loop.ledger.rows import TABLES


def runs_in(file: Path) -> int:
    """How many it holds. It raises what is wrong with the file, having read every page of a copy."""
    with (
        TemporaryDirectory(prefix="review-loop-") as folder,
        draft_file(Path(folder, FILE), file) as ledger,
        failing_as(file),
    ):
        if lost := set(TABLES) - {name for (name,) in ledger.execute("SELECT name FROM sqlite_master")}:
            raise Damaged(file, f"it has no table `{min(lost)}`")
        if dangling := ledger.execute("PRAGMA foreign_key_check").fetchone():
            raise Damaged(file, f"a row in `{dangling[0]}` refers to a missing one in `{dangling[2]}`")
        return int(ledger.execute("SELECT COUNT(*) FROM runs").fetchone()[0])
