"""Bringing the index up to a commit. What it holds of a commit depends on nothing that came later."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.change.compare import LARGEST_FILE
from review_loop.errors import Unfinished
from review_loop.git.past import subject_of
from review_loop.git.patches import Patch, patch_reader
from review_loop.git.repository import Repository
from review_loop.git.shared_state import SharedState
from review_loop.git.state import VARIABLE
from review_loop.history import FILE
from review_loop.history.marks import marks_of, net
from review_loop.history.messages import is_fix, revert_of
from review_loop.history.model import Ancestry, Gap, Kind
from review_loop.history.store import Store, is_sound, packed, rewriting, sole_writer, unpacked
from review_loop.text import shorten

# Faults are not looked for in these, and they are often half of what there is to compare.
_NAMES_ONLY = (
    *("**/test/**", "**/tests/**", "**/__tests__/**", "**/testdata/**", "**/node_modules/**", "*_test.go"),
    *("*.md", "*.rst", "*.adoc", "*.txt", "*.po", "*.svg", "*.csv", "*.map", "*.min.js", "*.snap"),
    *("*.lock", "*-lock.json", "*-lock.yaml", "go.sum", "CHANGES", "CHANGELOG"),
)
_AT_ONCE = 5000  # Commits whose messages are in memory together.

Parents = Mapping[str, Sequence[str]]
Progress = Callable[[str, float], None]  # What is being done, and how much of it is.


class Built(NamedTuple):
    file: Path
    added: int  # Commits.
    is_rebuilt: bool  # An index was there, but was damaged, of another version, or made of a shallower clone.


def build_index(repository: Repository, tip: str, progress: Progress = lambda doing, done: None) -> Built:
    listed = repository.run("rev-list", "--topo-order", "--reverse", "--parents", tip, "--").splitlines()
    parents = {commit: rest for commit, *rest in map(str.split, listed)}
    try:
        state = SharedState(repository)
        latest = state.latest(FILE)
        gaps = _gaps_in(latest, parents)
        if latest and all(gaps.get(oid, Gap.CONTENT) != Gap.CONTENT for oid in parents):
            return Built(latest, 0, False)  # It needs no lock, nor to write.
        with sole_writer(file := state.folder_to_write() / FILE):
            return _build(repository, state.latest(FILE), file, parents, progress)
    except OSError as error:
        raise Unfinished(
            f"the index could not be written ({error.strerror}), and is as it was.",
            f"free some space, or set {VARIABLE} to a folder that you can write to",
        ) from None


def _gaps_in(file: Path | None, parents: Parents) -> dict[str, int]:
    """For each commit that the index holds. It holds none if it is damaged, or the clone has grown deeper."""
    gaps = dict(Store.read(file).rows("SELECT oid, gap FROM commits")) if file and is_sound(file) else {}
    return {} if any(gap == Gap.PARENTS and parents.get(oid) for oid, gap in gaps.items()) else gaps


def _build(repository: Repository, latest: Path | None, file: Path, parents: Parents, progress: Progress) -> Built:
    start = latest if _gaps_in(latest, parents) else None  # Again: another writer may have gone first.
    with rewriting(file, start) as store:
        added = _add_commits(store, repository, parents)
        # New commits start out as lacking their content, so those of a clone that has since been filled are read too.
        lacking = store.rows("SELECT oid, number FROM commits WHERE gap = ? ORDER BY number DESC", Gap.CONTENT)
        numbers = {oid: number for oid, number in lacking if oid in parents}
        paths = {os.fsdecode(name): number for name, number in store.rows("SELECT name, id FROM paths")}
        with patch_reader(repository, _NAMES_ONLY, LARGEST_FILE) as reader:
            for done, patch in enumerate(reader.read(list(numbers)), 1):
                _add_patch(store, numbers[patch.commit], patch, paths)
                progress("Indexing", done / len(numbers))
    return Built(file, added, start != latest)


def _add_commits(store: Store, repository: Repository, parents: Parents) -> int:
    known = {oid: Ancestry(unpacked(edges)) for oid, edges in store.rows("SELECT oid, ancestry FROM commits")}
    new = [oid for oid in parents if oid not in known]
    for oid, time, message in _messages(repository, new):
        number, theirs = len(known), parents[oid]
        known[oid] = ancestry = Ancestry.of(number, (known[parent] for parent in theirs))
        revert = revert_of(message)
        kind = Kind.MERGE if theirs[1:] else Kind.REVERT if revert else Kind.FIX if is_fix(message) else Kind.CHANGE
        is_cut = not theirs and b"\nparent " in repository.content(oid).partition(b"\n\n")[0]
        gap = Gap.PARENTS if is_cut else Gap.NONE if kind is Kind.MERGE else Gap.CONTENT
        about = number, oid, len(ancestry), time, kind, _subject(message), next(iter(theirs), None)
        reverts = (" ".join(revert.commits), revert.subject and _subject(revert.subject)) if revert else ("", None)
        store.write(
            "INSERT INTO commits VALUES (?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?)",
            [(*about, packed(ancestry.edges), gap, *reverts)],
        )
    return len(new)


def _subject(message: str) -> str:
    return shorten(subject_of(message), 200)


def _messages(repository: Repository, commits: Sequence[str]) -> Iterator[tuple[str, int, str]]:
    for start in range(0, len(commits), _AT_ONCE):
        asked = "".join(f"{oid}\n" for oid in commits[start : start + _AT_ONCE]).encode()
        options = "-z", "--stdin", "--no-walk=unsorted", "--no-mailmap", "--encoding=UTF-8", "--format=%H %ct%n%B"
        logged = repository.attempt("log", *options, stdin=asked)
        if logged.status:
            raise Unfinished(f"git log failed: {logged.complaint}", "git fsck")
        for record in logged.stdout.decode(errors="replace").split("\0")[:-1]:
            first, _, message = record.partition("\n")
            oid, _, time = first.partition(" ")
            yield oid, int(time) if time.isdigit() and len(time) < 12 else 0, message


def _add_patch(store: Store, number: int, patch: Patch, paths: dict[str, int]) -> None:
    def path_id(name: str) -> int:
        if name not in paths:
            paths[name] = len(paths)
            store.write("INSERT INTO paths VALUES (?, ?)", [(paths[name], os.fsencode(name))])
        return paths[name]

    touches, marks = [], []
    for file in patch.files:
        came, went = net(file.added, file.removed) if file.added or file.removed else ([], [])
        path = path_id(file.path)
        touches.append((number, path, file.old_path and path_id(file.old_path), len(came), len(went)))
        if came or went:
            marks.append((number, path, packed(marks_of(came)), packed(marks_of(went))))
    store.write("DELETE FROM touches WHERE number = ?", [(number,)])
    store.write("DELETE FROM marks WHERE number = ?", [(number,)])
    store.write("INSERT OR REPLACE INTO touches VALUES (?, ?, ?, ?, ?)", touches)
    store.write("INSERT OR REPLACE INTO marks VALUES (?, ?, ?, ?)", marks)
    gap = Gap.NONE if patch.is_whole else Gap.CONTENT
    store.write("UPDATE commits SET files = ?, gap = ? WHERE number = ?", [(len(touches), gap, number)])
