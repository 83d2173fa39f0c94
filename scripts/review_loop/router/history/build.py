"""Bringing the history index up to a commit. What it holds of a commit depends on nothing that came later."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.change.compare import LARGEST_FILE
from review_loop.core.errors import Unfinished
from review_loop.core.git.log import log_of_commits
from review_loop.core.git.messages import fix_grade, revert_of
from review_loop.core.git.patches import CommitPatch, patch_reader
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState
from review_loop.core.git.state import HOME_VARIABLE
from review_loop.core.languages.roles import TEST_FILE_GLOBS
from review_loop.core.text import shorten
from review_loop.router.history import INDEX_FILE
from review_loop.router.history.commits import Ancestry, CommitGap, CommitKind, IndexedCommit
from review_loop.router.history.line_hashes import line_hashes, net_changes
from review_loop.router.history.store import IndexStore, is_intact, pack_numbers, rewriting, unpack_numbers, write_lock

# Only the names of these files are indexed. No fault is looked for in them, and they are often half of all patches.
_NAMES_ONLY = (
    *TEST_FILE_GLOBS,
    *("**/node_modules/**", "*.md", "*.rst", "*.adoc", "*.txt", "*.po", "*.svg", "*.csv", "*.map", "*.min.js"),
    *("*.snap", "*.lock", "*-lock.json", "*-lock.yaml", "go.sum", "CHANGES", "CHANGELOG"),
)
_MAX_SUBJECT_LENGTH = 200

Parents = Mapping[str, Sequence[str]]
ProgressCallback = Callable[[str, float], None]  # Given what is being done, and the share that is done.


class IndexUpdate(NamedTuple):
    file: Path
    added: int  # Commits.
    is_rebuilt: bool  # An index was there, but was damaged, of another version, or made of a shallower clone.


def build_index(repository: Repository, tip: str, progress: ProgressCallback = lambda doing, done: None) -> IndexUpdate:
    listed = repository.run("rev-list", "--topo-order", "--reverse", "--parents", tip, "--").splitlines()
    parents = {commit: rest for commit, *rest in map(str.split, listed)}
    try:
        state = SharedState(repository)
        latest = state.latest(INDEX_FILE)
        gaps = _gaps_in(latest, parents)
        if latest and all(gaps.get(oid, CommitGap.CONTENT) != CommitGap.CONTENT for oid in parents):
            return IndexUpdate(latest, added=0, is_rebuilt=False)  # No lock is needed, nor the right to write.
        with write_lock(file := state.folder_to_write() / INDEX_FILE):
            latest = state.latest(INDEX_FILE)  # Look again: another writer may have gone first.
            start = latest if _gaps_in(latest, parents) else None
            with rewriting(file, start) as store:
                added = _add_commits(store, repository, parents)
                _add_patches(store, repository, parents, progress)
            return IndexUpdate(file, added, is_rebuilt=start != latest)
    except OSError as error:
        raise Unfinished(
            f"the index could not be written ({error.strerror}), and is as it was.",
            f"free some space, or set {HOME_VARIABLE} to a folder that you can write to",
        ) from None


def _gaps_in(file: Path | None, parents: Parents) -> dict[str, int]:
    """Map each indexed commit to its gap. Return none if the index is damaged, or the clone has grown deeper."""
    gaps = dict(IndexStore.read(file).rows("SELECT oid, gap FROM commits")) if file and is_intact(file) else {}
    return {} if any(gap == CommitGap.PARENTS and parents.get(oid) for oid, gap in gaps.items()) else gaps


def _add_patches(store: IndexStore, repository: Repository, parents: Parents, progress: ProgressCallback) -> None:
    """Read each commit that is marked as lacking its content: the new ones, and those that a partial clone lacked."""
    unread = store.rows("SELECT oid, number FROM commits WHERE gap = ? ORDER BY number DESC", CommitGap.CONTENT)
    numbers = {oid: number for oid, number in unread if oid in parents}
    paths = {os.fsdecode(name): number for name, number in store.rows("SELECT name, id FROM paths")}
    with patch_reader(repository, _NAMES_ONLY, LARGEST_FILE) as reader:
        for done, patch in enumerate(reader.read(list(numbers)), 1):
            _add_patch(store, numbers[patch.commit], patch, paths)
            progress("Indexing", done / len(numbers))


def _add_commits(store: IndexStore, repository: Repository, parents: Parents) -> int:
    """Add a row for each commit that is new to the index, and return how many there were."""
    known = {oid: Ancestry(unpack_numbers(edges)) for oid, edges in store.rows("SELECT oid, ancestry FROM commits")}
    new = [oid for oid in parents if oid not in known]
    for entry in log_of_commits(repository, new):
        number, revert = len(known), revert_of(entry.message)
        known[entry.commit] = ancestry = Ancestry.of(number, (known[parent] for parent in entry.parents))
        if len(entry.parents) > 1:
            kind, gap = CommitKind.MERGE, CommitGap.NONE
        else:
            kind = CommitKind.REVERT if revert else CommitKind.FIX if fix_grade(entry.message) else CommitKind.CHANGE
            is_cut_off = not entry.parents and b"\nparent " in repository.content(entry.commit).partition(b"\n\n")[0]
            gap = CommitGap.PARENTS if is_cut_off else CommitGap.CONTENT
        row = IndexedCommit(
            number=number,
            oid=entry.commit,
            depth=len(ancestry),
            time=entry.time,
            kind=kind,
            files=0,
            gap=gap,
            subject=shorten(entry.subject, _MAX_SUBJECT_LENGTH),
        )._asdict() | {
            "parent": next(iter(entry.parents), None),
            "ancestry": pack_numbers(ancestry.edges),
            "reverts": " ".join(revert.commits) if revert else "",
            "reverts_subject": shorten(revert.subject, _MAX_SUBJECT_LENGTH) if revert and revert.subject else None,
        }
        store.write(f"INSERT INTO commits ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [[*row.values()]])
    return len(new)


def _add_patch(store: IndexStore, number: int, patch: CommitPatch, paths: dict[str, int]) -> None:
    def path_id(name: str) -> int:
        if name not in paths:
            paths[name] = len(paths)
            store.write("INSERT INTO paths VALUES (?, ?)", [(paths[name], os.fsencode(name))])
        return paths[name]

    touches, hashes = [], []
    for file in patch.files:
        added, removed = net_changes(file.added, file.removed) if file.added or file.removed else ([], [])
        path = path_id(file.path)
        touches.append((number, path, file.old_path and path_id(file.old_path), len(added), len(removed)))
        if added or removed:
            hashes.append((number, path, pack_numbers(line_hashes(added)), pack_numbers(line_hashes(removed))))
    store.write("DELETE FROM touches WHERE number = ?", [(number,)])
    store.write("DELETE FROM marks WHERE number = ?", [(number,)])
    store.write("INSERT OR REPLACE INTO touches VALUES (?, ?, ?, ?, ?)", touches)
    store.write("INSERT OR REPLACE INTO marks VALUES (?, ?, ?, ?)", hashes)
    gap = CommitGap.NONE if patch.is_whole else CommitGap.CONTENT
    store.write("UPDATE commits SET files = ?, gap = ? WHERE number = ?", [(len(touches), gap, number)])
