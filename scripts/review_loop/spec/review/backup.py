"""Copies of spec reviews in the shared state. A review stays in its working tree, where an agent can write."""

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
_UNSAVED = "unsaved"  # It tells the hooks that there is work for them.
# After a review's folder was lost, the hook may have missed reads, so its log must not come back to vouch for it (R13).
_HOOK_LOG = "seen.jsonl"


def backup_folder(state: SharedState, root: Path) -> Path:
    """A new working tree at the path of one that was removed gets another."""
    identity = hashlib.sha256(os.fsencode(f"{root} {added_at(root)}")).hexdigest()[:8]
    return state.folder / SPEC_FOLDER / f"{root.name}-{identity}"


def orphaned_reviews(state: SharedState) -> list[Path]:
    """The copies whose working tree has been removed or moved."""
    in_use = {backup_folder(state, root) for root in state.roots}
    folders = [] if state.is_moved else sorted(set((state.folder / SPEC_FOLDER).glob("*")) - in_use)
    return [review for folder in folders for review in review_folders(folder) if (review / SESSION_FILE).exists()]


def review_folders(folder: Path) -> list[Path]:
    """Oldest first."""
    found = [each for each in folder.glob("*") if re.fullmatch("[0-9]+", each.name) and not each.is_symlink()]
    return sorted(found, key=lambda each: int(each.name))


def unsaved_reviews(state: SharedState, root: Path) -> list[Path]:
    reviews = [
        each for each in review_folders(root / STATE_FOLDER / SPEC_FOLDER) if os.path.isfile(each / SESSION_FILE)
    ]
    return [each for each in reviews if _times(each) != _times(backup_folder(state, root) / each.name)]


def save_reviews(state: SharedState) -> None:
    """Of every working tree. In a sandbox it can only leave word for the hooks."""
    if not any(unsaved_reviews(state, root) for root in (state.repository.root, *state.other_roots)):
        if state.is_writable:
            (state.own / SPEC_FOLDER / _UNSAVED).unlink(missing_ok=True)
        return
    for folder in state.waiting(SPEC_FOLDER):
        root = folder.parent.parent
        if not state.is_writable:
            if root == state.repository.root and unsaved_reviews(state, root):
                (folder / _UNSAVED).touch(mode=0o600)
            continue
        with state.lock():
            state.folder_to_write()
            for review in unsaved_reviews(state, root):
                _save(review, backup_folder(state, root) / review.name)
        (folder / _UNSAVED).unlink(missing_ok=True)


def restore_reviews(state: SharedState) -> None:
    """Those that this working tree has lost, as to `git clean`. What has been written there since stays."""
    for saved in [] if state.is_moved else review_folders(backup_folder(state, state.repository.root)):
        if (saved / SESSION_FILE).exists() and not (state.own / SPEC_FOLDER / saved.name / SESSION_FILE).exists():
            review = make_state_folder(state.repository) / SPEC_FOLDER / saved.name
            _copy_folders(saved, review)
            for name in _session_last(_times(saved)):
                if not (review / name).exists():
                    copy_atomically(saved / name, review / name)


def _save(review: Path, saved: Path) -> None:
    now, before = _times(review), _times(saved)
    for name in before.keys() - now.keys():
        (saved / name).unlink()
    for name in (each for each in now if (saved / each).is_dir()):  # A file has taken a folder's name.
        shutil.rmtree(saved / name)
    _copy_folders(review, saved)
    for name in _session_last(now):
        if now[name] != before.get(name):
            copy_atomically(review / name, saved / name)


def _copy_folders(review: Path, to: Path) -> None:
    """The brief names files in folders that are still empty."""
    for parent, _, _ in os.walk(review):
        make_folder(to / Path(parent).relative_to(review))


def _times(review: Path) -> dict[Path, int]:
    return {file.relative_to(review): written_at(file) for file in files_under(review) if file.name != _HOOK_LOG}


def _session_last(names: dict[Path, int]) -> list[Path]:
    """A folder is a review only once it has that file, so a copy that is killed is made again."""
    return sorted(names, key=lambda name: name == Path(SESSION_FILE))
