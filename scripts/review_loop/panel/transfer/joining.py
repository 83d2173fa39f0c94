"""Moving the state that a sandbox left in a clone's working trees into its shared state. It is safe to interrupt.

A hook runs this with no site-packages, so it and all that it imports use only the standard library.
"""

import hashlib
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState, copy_atomically, files_under, written_at
from review_loop.core.git.state import HOME_VARIABLE, STATE_FOLDER, make_state_private, state_path
from review_loop.core.git.worktrees import common_folder, find_worktree_root, worktrees_of
from review_loop.core.ledger.file import LEDGER_FILE
from review_loop.core.ledger.joining import join_ledgers
from review_loop.lessons.drafts.dismissal_log import DISMISSED_FILE, merge_dismissal_logs
from review_loop.router.history import INDEX_FILE
from review_loop.spec.review.backup import save_reviews

_NEWEST_WINS = ("drafts", "scores", INDEX_FILE)
JOINED_NAMES = (LEDGER_FILE, DISMISSED_FILE, *_NEWEST_WINS)  # scripts/host_hooks/joining.py looks for these too.

_Step = Callable[[SharedState], list[str] | None]  # It may return warnings.


def join_worktree_state(folder: Path) -> list[str]:
    """Join the state of the clone that holds this folder, and return warnings. With nothing to join, git is not run."""
    root = find_worktree_root(folder)
    if root is None:
        return []
    worktrees = [] if os.environ.get(HOME_VARIABLE) else worktrees_of(common_folder(root / ".git"))
    state_folders = [state_path(root), *(worktree / STATE_FOLDER for worktree in worktrees)]
    names = {name for state_folder in state_folders for name in _names_in(state_folder)} - {".gitignore"}
    if not names:
        return []
    try:
        state = SharedState(Repository(folder))
    except Failure:  # The command reports this itself, if it needs a repository.
        return []
    return list(dict.fromkeys(_join(state, names)))


def _names_in(folder: Path) -> list[str]:
    with suppress(OSError):  # The folder is missing, or is another user's.
        return os.listdir(folder)
    return []


def _join(state: SharedState, names: Collection[str]) -> Iterator[str]:
    """Run each step and yield warnings. A failed step does not stop the others, and only moves take the lock."""
    steps: list[_Step] = [_make_private]
    if not state.is_moved:
        steps.append(save_reviews)
    if not state.is_moved and state.is_writable:
        moves: dict[str, _Step] = {LEDGER_FILE: _join_ledgers, DISMISSED_FILE: merge_dismissal_logs}
        moves |= {name: partial(_move_newer, name=name) for name in _NEWEST_WINS}
        steps += [_copy_notes, *(partial(_locked, move=move) for name, move in moves.items() if name in names)]
    for step in steps:
        try:
            yield from step(state) or ()
        except Failure as failure:
            if failure.exit_code != Failure.exit_code:  # Others are reported by the command that needs that state.
                yield _not_joined_warning(failure.fault)
        except OSError as error:
            yield _not_joined_warning(f"{error.filename or 'a file'}: {error.strerror}.")


def _locked(state: SharedState, move: _Step) -> list[str] | None:
    with state.lock():
        return move(state)


def _not_joined_warning(fault: str) -> str:
    return f"some state in {STATE_FOLDER}/ has not joined the rest, so `git clean` would delete it: {fault}"


def _make_private(state: SharedState) -> None:
    for folder in (state.own, *(root / STATE_FOLDER for root in state.other_roots)):
        if os.path.isdir(folder) and not folder.is_symlink() and not state.repository.root.is_relative_to(folder):
            with suppress(OSError):  # Another user's.
                make_state_private(folder)


def _join_ledgers(state: SharedState) -> list[str]:
    joined = join_ledgers(state)
    news = "where its runs and findings have new numbers. The next command in that worktree lists them."
    warnings = [f"{x} has joined the clone's one ledger, {news}" for x in joined.renumbered if x.parent != state.own]
    return [*warnings, *(_not_joined_warning(failure.fault) for failure in joined.passed_over)]


def _copy_notes(state: SharedState) -> None:
    """Copy a junior's notes, since they were told the old paths. A hash in the name keeps equal names apart."""
    for root in (state.repository.root, *state.other_roots):
        for note in (x for x in (root / STATE_FOLDER).glob("note-*.md") if x.is_file() and not x.is_symlink()):
            copy = state.folder / f"{note.stem}.{hashlib.sha256(note.read_bytes()).hexdigest()[:8]}.md"
            if not copy.exists() and note in state.waiting(note.name):
                copy_atomically(note, copy)


def _move_newer(state: SharedState, name: str) -> None:
    """Move a file, or each file under a folder, unless the shared copy is newer. An empty file marks a deletion."""
    for top in state.waiting(name):
        for file in [top] if top.is_file() else list(files_under(top)):
            target, written = state.folder / name / file.relative_to(top), written_at(file)
            if written >= written_at(target):
                if file.stat().st_size:
                    copy_atomically(file, target)
                else:
                    target.unlink(missing_ok=True)
            if written_at(file) == written:
                file.unlink()
        for parent, _, names in os.walk(top, topdown=False):
            with suppress(OSError):  # It holds something that is not ours.
                for leftover in (name for name in names if name.endswith(".part")):
                    Path(parent, leftover).unlink()
                os.rmdir(parent)
