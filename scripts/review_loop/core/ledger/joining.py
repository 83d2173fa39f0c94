"""Keeping one ledger for a clone, although a sandboxed command can write only inside its own working tree.

The shared ledger is in git's common folder. A sandboxed command writes to a copy in its working tree, and the copy
records which files it was made from. Every writer takes the clone's lock and starts from the latest file. So a copy can
usually just replace the shared ledger, and every run and finding keeps its number. A ledger with a history of its own,
such as 0.4.0 kept in each working tree, is merged in instead.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState, copy_atomically
from review_loop.core.git.state import STATE_FOLDER
from review_loop.core.ledger.file import (
    LEDGER_FILE,
    DamagedLedger,
    Ledger,
    LedgerTooNew,
    checked_version,
    connect,
    draft_file,
    put_in_place,
    remove_database,
    reporting_errors_of,
    version_of,
)
from review_loop.core.ledger.migrations import MIGRATIONS
from review_loop.core.ledger.rows import all_rows
from review_loop.core.ledger.worktrees import claim_for, merge_notes


class JoinResult(NamedTuple):
    renumbered: list[Path]  # Files whose runs or findings have other numbers now.
    passed_over: list[Failure]  # Why other working trees' files could not be joined. They are left in place.


class _LedgerFile(NamedTuple):
    file: Path
    stamp: str  # Inode, size and time of the last write.
    copied_from: frozenset[str]  # The stamps of the files that it was made from.
    is_ready: bool  # It can be read as it is, with no migration and no journal to replay.

    @property
    def root(self) -> Path | None:
        """The working tree that holds this file, or None for the shared ledger."""
        return self.file.parent.parent if self.file.parent.name == STATE_FOLDER else None


@contextmanager
def current_ledger(repository: Repository, *, write: bool) -> Iterator[Path]:
    """Yield the file that holds all the clone's records. It stays complete until the block ends."""
    state = SharedState(repository)
    shared = state.folder / LEDGER_FILE
    reads_shared = not write and not state.waiting(LEDGER_FILE)
    if reads_shared and (not shared.exists() or state.is_writable or _inspect(shared).is_ready):
        yield shared
        return
    with state.lock():
        yield _complete_ledger(state, write)


def join_ledgers(state: SharedState) -> JoinResult:
    """Move the working trees' ledgers into the shared one. The caller must hold the lock."""
    waiting = state.waiting(LEDGER_FILE)
    return _combine(state, _ledger_files(state, waiting)) if waiting else JoinResult([], [])


def _complete_ledger(state: SharedState, write: bool) -> Path:
    waiting = state.waiting(LEDGER_FILE)
    if state.is_writable and not waiting:
        return (state.folder_to_write() if write else state.folder) / LEDGER_FILE
    found = _ledger_files(state, waiting)
    latest = _latest(found)
    complete = latest[0].file if len(latest) == 1 and latest[0].is_ready else None
    if complete and not state.is_writable and (not write or complete.parent == state.own):
        return complete
    try:
        _combine(state, found)
    except (OSError, Unfinished) as error:
        if write or complete is None or isinstance(error, DamagedLedger):
            raise
        return complete if complete.exists() else state.folder / LEDGER_FILE  # A full disk need not stop a reader.
    return state.folder_to_write() / LEDGER_FILE


def _ledger_files(state: SharedState, waiting: Sequence[Path]) -> list[_LedgerFile]:
    """List the shared ledger, then the main working tree's, then the others. Earlier ones keep their numbers."""
    in_order = sorted(waiting, key=lambda file: state.roots.index(file.parent.parent))
    return [_inspect(file) for file in (state.folder / LEDGER_FILE, *in_order) if file.is_file()]


def _inspect(file: Path) -> _LedgerFile:
    """Describe a file. Errors are ignored here, and reported when the file is copied."""
    copied_from, is_ready = frozenset[str](), False
    with suppress(sqlite3.Error), connect(file) as ledger:
        is_ready = version_of(ledger) == len(MIGRATIONS)
        copied_from = frozenset(stamp for (stamp,) in ledger.execute("SELECT stamp FROM copied_from"))
    return _LedgerFile(file, _stamp(file), copied_from, is_ready)


def _stamp(file: Path) -> str:
    status = file.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def _latest(found: Sequence[_LedgerFile]) -> list[_LedgerFile]:
    """Return the files that no other was copied from, starting with the one that keeps its numbers."""
    latest = [one for one in found if not any(one.stamp in other.copied_from for other in found if other is not one)]
    return sorted(latest or found, key=lambda each: found[0].stamp not in (each.stamp, *each.copied_from))


def _combine(state: SharedState, found: list[_LedgerFile]) -> JoinResult:
    """Write one file that holds them all: the shared ledger, or in a sandbox this working tree's copy."""
    passed_over: list[Failure] = []
    while found:
        try:
            return JoinResult(_write_combined(state, found), passed_over)
        except _UnusableFile as unusable:
            if unusable.found.file.parent in (state.own, state.folder):
                raise unusable.failure from None
            passed_over.append(unusable.failure)
            found = [each for each in found if each is not unusable.found]
    return JoinResult([], passed_over)


class _UnusableFile(Exception):
    def __init__(self, found: _LedgerFile, failure: Failure) -> None:
        self.found, self.failure = found, failure


def _write_combined(state: SharedState, found: Sequence[_LedgerFile]) -> list[Path]:
    target = state.folder_to_write() / LEDGER_FILE
    if [each.file for each in found] == [target]:
        return []
    first, *rest = _latest(found)
    path = target.with_suffix(".part")
    with ExitStack() as stack:
        for each in rest:  # Fail early, before anything large is copied.
            file = each.file
            with _as_unusable(each), reporting_errors_of(file), suppress(sqlite3.OperationalError), connect(file) as db:
                checked_version(db, file)
        with _as_unusable(first):
            draft = stack.enter_context(draft_file(path, first.file))
            _claim(draft, first)
        renumbered = [each.file for each in rest if _merge(draft, each, target)]
        with reporting_errors_of(target):
            draft.execute("DROP TABLE IF EXISTS copied_from")
            if not state.is_writable:
                draft.execute("CREATE TABLE copied_from (stamp TEXT NOT NULL)")
                stamps = [(each.stamp,) for each in found if each.file != target]
                draft.executemany("INSERT INTO copied_from VALUES (?)", stamps)
        if written := [each.file for each in found if each.stamp != _stamp(each.file)]:
            raise Unfinished(f"another program is writing to {written[0]}.", "let it finish, and run this again")
        put_in_place(draft, path, target)
    if state.is_writable:
        # Delete originals before their copies: if this is killed, a copy still records what it replaces.
        for each in sorted(found, key=lambda each: each in (first, *rest)):
            if each.file != target and os.access(each.file.parent, os.W_OK):
                remove_database(each.file)
    return renumbered


def _claim(draft: Ledger, found: _LedgerFile) -> None:
    if found.root and not found.copied_from:
        with reporting_errors_of(found.file):
            draft.execute("BEGIN")
            claim_for(draft, found.root)
            draft.execute("COMMIT")


def _merge(draft: Ledger, found: _LedgerFile, target: Path) -> bool:
    """Merge a file into the draft. Return whether any of its runs or findings got a new number."""
    from review_loop.core.ledger.merge import LedgerMerge  # Most commands never merge.

    with _as_unusable(found), draft_file(copy := target.with_suffix(".merging"), found.file) as theirs:
        _claim(theirs, found)
        with reporting_errors_of(found.file):
            merge = LedgerMerge(draft, all_rows(theirs), is_own=True)
            draft.execute("BEGIN")
            merge.run()
            merge_notes(draft, theirs, merge.numbers, found.root)
            draft.execute("COMMIT")
        if merge.diverged:  # A run was continued in both ledgers. Keep the file, so that its replies are not lost.
            copy_atomically(copy, target.with_name(f"ledger.diverged-{found.stamp.split()[-1]}.sqlite"))
    return merge.has_renumbered


@contextmanager
def _as_unusable(found: _LedgerFile) -> Iterator[None]:
    from review_loop.core.ledger.external import InvalidSource

    try:
        yield
    except (DamagedLedger, LedgerTooNew) as failure:
        raise _UnusableFile(found, failure) from None
    except InvalidSource as invalid:
        raise _UnusableFile(found, DamagedLedger(found.file, f"it {invalid.fault}")) from None
    except (ValueError, TypeError, LookupError) as error:  # The message is left out: it may quote a finding (R11).
        reason = f"a row cannot be read ({type(error).__name__})"
        raise _UnusableFile(found, DamagedLedger(found.file, reason)) from None
