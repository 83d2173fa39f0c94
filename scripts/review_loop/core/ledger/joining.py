"""Keeping a clone's ledger one, though a sandbox can write only in its own working tree.

A sandbox writes to a copy of the ledger, which records the files that it was copied from. Every writer, in a sandbox or
not, takes the clone's lock and starts from the latest file. So a copy as a rule just takes the shared ledger's place,
and every number keeps its meaning. A file with a history of its own, as 0.4.0 left in each working tree, is merged in.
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
    passed_over: list[Failure]  # What is wrong with other working trees' files. They stay where they are.


class _LedgerFile(NamedTuple):
    file: Path
    stamp: str  # It changes with every write.
    copied_from: frozenset[str]  # Stamps.
    is_ready: bool  # It can be read as it is, with no migration and no journal to play back.

    @property
    def root(self) -> Path | None:
        """The working tree that it waits in."""
        return self.file.parent.parent if self.file.parent.name == STATE_FOLDER else None


@contextmanager
def current_ledger(repository: Repository, *, write: bool) -> Iterator[Path]:
    """The file that holds everything, and stays so for the length of the block."""
    state = SharedState(repository)
    shared = state.folder / LEDGER_FILE
    if not (write or state.waiting(LEDGER_FILE)) and (
        not shared.exists() or state.is_writable or _look_at(shared).is_ready
    ):
        yield shared
        return
    with state.lock():
        yield _brought_together(state, write)


def join_ledgers(state: SharedState) -> JoinResult:
    """Moves those of the working trees into the shared one. The caller holds the lock."""
    waiting = state.waiting(LEDGER_FILE)
    return _combine(state, _stored(state, waiting)) if waiting else JoinResult([], [])


def _brought_together(state: SharedState, write: bool) -> Path:
    waiting = state.waiting(LEDGER_FILE)
    if state.is_writable and not waiting:
        return (state.folder_to_write() if write else state.folder) / LEDGER_FILE
    stored = _stored(state, waiting)
    latest = _latest(stored)
    whole = latest[0].file if len(latest) == 1 and latest[0].is_ready else None
    if whole and not state.is_writable and (not write or whole.parent == state.own):
        return whole
    try:
        _combine(state, stored)
    except (OSError, Unfinished) as error:
        if write or whole is None or isinstance(error, DamagedLedger):
            raise
        return whole if whole.exists() else state.folder / LEDGER_FILE  # A full disk need not stop a reader.
    return state.folder_to_write() / LEDGER_FILE


def _stored(state: SharedState, waiting: Sequence[Path]) -> list[_LedgerFile]:
    """The shared one, then the main working tree's, then the others. So who keeps their numbers is never by chance."""
    in_order = sorted(waiting, key=lambda file: state.roots.index(file.parent.parent))
    return [_look_at(file) for file in (state.folder / LEDGER_FILE, *in_order) if file.is_file()]


def _look_at(file: Path) -> _LedgerFile:
    """What is wrong with a file is told when it is copied."""
    copied_from, is_ready = frozenset[str](), False
    with suppress(sqlite3.Error), connect(file) as ledger:
        is_ready = version_of(ledger) == len(MIGRATIONS)
        copied_from = frozenset(stamp for (stamp,) in ledger.execute("SELECT stamp FROM copied_from"))
    return _LedgerFile(file, _stamp(file), copied_from, is_ready)


def _stamp(file: Path) -> str:
    status = file.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def _latest(stored: Sequence[_LedgerFile]) -> list[_LedgerFile]:
    """Those that no other was copied from. The first keeps its numbers: the first that is stored, or a copy of it."""
    latest = [each for each in stored if not any(each.stamp in x.copied_from for x in stored if x is not each)]
    return sorted(latest or stored, key=lambda each: stored[0].stamp not in (each.stamp, *each.copied_from))


def _combine(state: SharedState, stored: list[_LedgerFile]) -> JoinResult:
    """Writes one file that holds them all. It is the shared ledger, or in a sandbox this working tree's copy."""
    passed_over: list[Failure] = []
    while stored:
        try:
            return JoinResult(_write_together(state, stored), passed_over)
        except _Unusable as unusable:
            if unusable.stored.file.parent in (state.own, state.folder):
                raise unusable.failure from None
            passed_over.append(unusable.failure)
            stored = [each for each in stored if each is not unusable.stored]
    return JoinResult([], passed_over)


class _Unusable(Exception):
    def __init__(self, stored: _LedgerFile, failure: Failure) -> None:
        self.stored, self.failure = stored, failure


def _write_together(state: SharedState, stored: Sequence[_LedgerFile]) -> list[Path]:
    target = state.folder_to_write() / LEDGER_FILE
    if [each.file for each in stored] == [target]:
        return []
    first, *rest = _latest(stored)
    path = target.with_suffix(".part")
    with ExitStack() as stack:
        for each in rest:  # Before anything large is copied.
            with (
                _blaming(each),
                reporting_errors_of(each.file),
                suppress(sqlite3.OperationalError),
                connect(each.file) as x,
            ):
                checked_version(x, each.file)
        with _blaming(first):
            draft = stack.enter_context(draft_file(path, first.file))
            _claim(draft, first)
        renumbered = [each.file for each in rest if _merge(draft, each, target)]
        with reporting_errors_of(target):
            draft.execute("DROP TABLE IF EXISTS copied_from")
            if not state.is_writable:
                draft.execute("CREATE TABLE copied_from (stamp TEXT NOT NULL)")
                stamps = [(each.stamp,) for each in stored if each.file != target]
                draft.executemany("INSERT INTO copied_from VALUES (?)", stamps)
        if written := [each.file for each in stored if each.stamp != _stamp(each.file)]:
            raise Unfinished(f"another program is writing to {written[0]}.", "let it finish, and run this again")
        put_in_place(draft, path, target)
    if state.is_writable:
        # Older ones go first. If this is killed, the one that was copied from them is still there to say so.
        for each in sorted(stored, key=lambda each: each in (first, *rest)):
            if each.file != target and os.access(each.file.parent, os.W_OK):
                remove_database(each.file)
    return renumbered


def _claim(draft: Ledger, stored: _LedgerFile) -> None:
    if stored.root and not stored.copied_from:
        with reporting_errors_of(stored.file):
            draft.execute("BEGIN")
            claim_for(draft, stored.root)
            draft.execute("COMMIT")


def _merge(draft: Ledger, stored: _LedgerFile, target: Path) -> bool:
    """Whether that changed any number that a person may have been shown."""
    from review_loop.core.ledger.merge import LedgerMerge  # Most commands never merge.

    with _blaming(stored), draft_file(copy := target.with_suffix(".merging"), stored.file) as theirs:
        _claim(theirs, stored)
        with reporting_errors_of(stored.file):
            merge = LedgerMerge(draft, all_rows(theirs), is_own=True)
            draft.execute("BEGIN")
            merge.run()
            merge_notes(draft, theirs, merge.numbers, stored.root)
            draft.execute("COMMIT")
        if merge.diverged:  # The replies of a run that went on in both have no place in ours, so the file is kept.
            copy_atomically(copy, target.with_name(f"ledger.diverged-{stored.stamp.split()[-1]}.sqlite"))
    return merge.has_renumbered


@contextmanager
def _blaming(stored: _LedgerFile) -> Iterator[None]:
    from review_loop.core.ledger.external import InvalidSource

    try:
        yield
    except (DamagedLedger, LedgerTooNew) as failure:
        raise _Unusable(stored, failure) from None
    except InvalidSource as unfit:
        raise _Unusable(stored, DamagedLedger(stored.file, f"it {unfit.fault}")) from None
    except (ValueError, TypeError, LookupError) as error:  # Its words may quote a finding (R11).
        raise _Unusable(stored, DamagedLedger(stored.file, f"a row cannot be read ({type(error).__name__})")) from None
