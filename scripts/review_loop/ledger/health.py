"""Checking a ledger's file, without changing it."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from review_loop.ledger.file import FILE, Damaged, check_pages, checked_version, connected, draft_file, failing_as
from review_loop.ledger.migrations import MIGRATIONS
from review_loop.ledger.rows import TABLES


def runs_in(file: Path) -> int:
    """How many it holds. It reads every page, and raises what is wrong."""
    with failing_as(file), ExitStack() as stack:
        if Path(f"{file}-journal").exists():  # A sandbox can undo a write that was killed only in a copy.
            folder = stack.enter_context(TemporaryDirectory(prefix="review-loop-"))
            ledger = stack.enter_context(draft_file(Path(folder, FILE), file))
        else:
            ledger = stack.enter_context(connected(file))
        is_current = checked_version(ledger, file) == len(MIGRATIONS)
        check_pages(ledger, file)
        lost = set(TABLES) - {name for (name,) in ledger.execute("SELECT name FROM sqlite_master")}
        if lost and is_current:
            raise Damaged(file, f"it has no table `{min(lost)}`")
        if dangling := ledger.execute("PRAGMA foreign_key_check").fetchone():
            raise Damaged(file, f"a row in `{dangling[0]}` refers to a missing one in `{dangling[2]}`")
        return int(ledger.execute("SELECT COUNT(*) FROM runs").fetchone()[0])
