"""Backups of spec reviews in the shared state. A review itself stays in its working tree, where an agent can write.

A hook imports this with no site-packages, so it may use only the standard library.
"""

import hashlib
import os
import re
import shutil
from pathlib import Path

from review_loop.core.git.shared_state import SharedState, copy_atomically, files_under, written_at
from review_loop.core.git.state import STATE_FOLDER, make_folder, make_state_folder
from review_loop.core.git.worktrees import added_at

SPEC_FOLDER = "spec"
SESSION_FILE = "session.json"
_UNSAVED_MARKER = "unsaved"  # A marker file that asks the hooks to make the backup.
# Never backed up: while a review's folder was lost the hook may have missed reads, so a restored log proves nothing.
HOOK_LOG = "seen.jsonl"


def backup_folder(state: SharedState, root: Path) -> Path:
    """Return where a working tree's reviews are copied. A new tree at the path of a removed one gets a new folder."""
    identity = hashlib.sha256(os.fsencode(f"{root} {added_at(root)}")).hexdigest()[:8]
    return state.folder / SPEC_FOLDER / f"{root.name}-{identity}"


def orphaned_reviews(state: SharedState) -> list[Path]:
    """Return the backups whose working tree has been removed or moved."""
    in_use = {backup_folder(state, root) for root in state.roots}
    folders = [] if state.is_moved else sorted(set((state.folder / SPEC_FOLDER).glob("*")) - in_use)
    return [review for folder in folders for review in review_folders(folder) if (review / SESSION_FILE).exists()]


def review_folders(folder: Path) -> list[Path]:
    found = [each for each in folder.glob("*") if re.fullmatch("[0-9]+", each.name) and not each.is_symlink()]
    return sorted(found, key=lambda each: int(each.name))


def _unsaved_reviews(state: SharedState, root: Path) -> list[Path]:
    folders = review_folders(root / STATE_FOLDER / SPEC_FOLDER)
    reviews = (review for review in folders if os.path.isfile(review / SESSION_FILE))
    return [each for each in reviews if _file_times(each) != _file_times(backup_folder(state, root) / each.name)]


def save_reviews(state: SharedState) -> None:
    """Back up every working tree's reviews. In an agent's sandbox, only leave a marker, so that the hooks do it."""
    if not any(_unsaved_reviews(state, root) for root in (state.repository.root, *state.other_roots)):
        if state.is_writable:
            (state.own / SPEC_FOLDER / _UNSAVED_MARKER).unlink(missing_ok=True)
        return
    for folder in state.waiting(SPEC_FOLDER):
        root = folder.parent.parent
        if not state.is_writable:
            if root == state.repository.root and _unsaved_reviews(state, root):
                (folder / _UNSAVED_MARKER).touch(mode=0o600)
            continue
        with state.lock():
            state.folder_to_write()
            for review in _unsaved_reviews(state, root):
                _save(review, backup_folder(state, root) / review.name)
        (folder / _UNSAVED_MARKER).unlink(missing_ok=True)


def restore_reviews(state: SharedState) -> None:
    """Restore the reviews that this working tree has lost, as after `git clean`. Existing files are not replaced."""
    for saved in [] if state.is_moved else review_folders(backup_folder(state, state.repository.root)):
        if (saved / SESSION_FILE).exists() and not (state.own / SPEC_FOLDER / saved.name / SESSION_FILE).exists():
            review = make_state_folder(state.repository) / SPEC_FOLDER / saved.name
            _copy_folders(saved, review)
            for name in _session_file_last(_file_times(saved)):
                if not (review / name).exists():
                    copy_atomically(saved / name, review / name)


def _save(review: Path, saved: Path) -> None:
    now, before = _file_times(review), _file_times(saved)
    for name in before.keys() - now.keys():
        (saved / name).unlink()
    for name in (each for each in now if (saved / each).is_dir()):  # A file has taken a folder's name.
        shutil.rmtree(saved / name)
    _copy_folders(review, saved)
    for name in _session_file_last(now):
        if now[name] != before.get(name):
            copy_atomically(review / name, saved / name)


def _copy_folders(review: Path, to: Path) -> None:
    """Copy empty folders too, since the brief names files in them that are not written yet."""
    for parent, _, _ in os.walk(review):
        make_folder(to / Path(parent).relative_to(review))


def _file_times(review: Path) -> dict[Path, int]:
    return {file.relative_to(review): written_at(file) for file in files_under(review) if file.name != HOOK_LOG}


def _session_file_last(names: dict[Path, int]) -> list[Path]:
    """Sort the session file last. A folder without it is not a review, so an interrupted copy is made again."""
    return sorted(names, key=lambda name: name == Path(SESSION_FILE))
