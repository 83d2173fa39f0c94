"""Reading the history index as it stood at one commit. Only that commit's ancestors are seen."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from math import inf
from typing import NamedTuple

from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState
from review_loop.router.history import INDEX_FILE
from review_loop.router.history.commits import YEAR, Ancestry, CommitGap, CommitKind, FileTouch, IndexedCommit
from review_loop.router.history.store import DamagedIndex, IndexStore, unpack_numbers

_COMMIT_COLUMNS = "c.number, c.oid, c.depth, c.time, c.kind, c.files, c.gap, c.subject"
_PATH_ID = "(SELECT id FROM paths WHERE name = ?)"


class LineHashes(NamedTuple):
    added: tuple[int, ...] = ()
    removed: tuple[int, ...] = ()


class IndexedHistory:
    """The history up to `tip`. Any of its methods may raise `DamagedIndex`."""

    def __init__(self, store: IndexStore, tip: IndexedCommit, parent: str | None, ancestry: Ancestry) -> None:
        self._store, self._ancestry = store, ancestry
        self.tip = tip
        self.parent = parent  # The tip's first parent.

    def at(self, commit: str) -> "IndexedHistory | None":
        """The history at another commit, if the index holds it."""
        return _history_at(self._store, commit)

    def commits(self) -> list[IndexedCommit]:
        """Return every commit, the newest first, and never a parent before its child."""
        return self._where("1")

    def touches(self, path: str, most: float = inf) -> list[FileTouch]:
        """Return the commits that touched this file, under its earlier names too, the newest first."""
        found: list[FileTouch] = []
        below_depth = inf
        while True:
            rows = self._store.rows(
                f"SELECT t.added, t.removed, old.name, {_COMMIT_COLUMNS} FROM touches t JOIN commits c USING (number)"
                f" LEFT JOIN paths old ON old.id = t.old_path WHERE t.path = {_PATH_ID} AND c.depth < ?"
                " ORDER BY c.depth DESC, c.oid DESC",
                os.fsencode(path),
                below_depth,
            )
            for added, removed, old_path, *columns in rows:
                if (commit := IndexedCommit._make(columns)).number in self._ancestry:
                    found.append(FileTouch(commit, path, added, removed))
                    if len(found) >= most:
                        return found
                    if old_path is not None:
                        path, below_depth = os.fsdecode(old_path), commit.depth
                        break
            else:
                return found

    def hashes(self, touch: FileTouch) -> LineHashes:
        query = f"SELECT added, removed FROM marks WHERE number = ? AND path = {_PATH_ID}"
        rows = self._store.rows(query, touch.commit.number, os.fsencode(touch.path))
        return LineHashes(*map(unpack_numbers, rows[0])) if rows else LineHashes()

    def paths_in(self, commits: Iterable[IndexedCommit]) -> dict[str, list[IndexedCommit]]:
        """Map each file that these commits touched to the commits that touched it."""
        found: dict[str, list[IndexedCommit]] = {}
        for commit in commits:
            query = "SELECT name FROM touches JOIN paths ON id = path WHERE number = ?"
            for (name,) in self._store.rows(query, commit.number):
                found.setdefault(os.fsdecode(name), []).append(commit)
        return found

    def reverted_by(self, revert: IndexedCommit) -> list[IndexedCommit]:
        """Return the commits that its message names, or else the latest one with the subject that it quotes."""
        query = "SELECT reverts, reverts_subject FROM commits WHERE number = ?"
        names, subject = self._store.rows(query, revert.number)[0]
        named = [each for name in names.split() for each in self._where("oid BETWEEN ? AND ?", name, f"{name}g")]
        if named or not subject:
            return named
        return self._where("subject = ? AND depth < ?", subject, revert.depth)[:1]

    @cached_property
    def now(self) -> int:
        """The tip's time, unless that is a year from the two before it. One wrong clock must not age every fault."""
        times, parent = [self.tip.time], self.parent
        while len(times) < 3 and parent and (before := self.at(parent)):
            times.append(before.tip.time)
            parent = before.parent
        median = sorted(times)[len(times) // 2]
        return self.tip.time if abs(self.tip.time - median) <= YEAR else median

    @cached_property
    def gaps(self) -> Counter[CommitGap]:
        """How many commits have each kind of gap."""
        rows = self._store.rows("SELECT number, gap FROM commits WHERE gap > 0")
        gaps = (gap for number, gap in rows if number in self._ancestry)
        return Counter(CommitGap.PARENTS if gap == CommitGap.PARENTS else CommitGap.CONTENT for gap in gaps)

    @cached_property
    def fault_count(self) -> int:
        edges = self._ancestry.edges
        query = "SELECT count(*) FROM commits INDEXED BY faults WHERE kind IN (1, 2) AND number >= ? AND number < ?"
        return sum(self._store.rows(query, *run)[0][0] for run in zip(edges[::2], edges[1::2], strict=True))

    def _where(self, condition: str, *values: object) -> list[IndexedCommit]:
        rows = self._store.rows(f"SELECT {_COMMIT_COLUMNS} FROM commits c WHERE {condition}", *values)
        ancestors = (commit for commit in map(IndexedCommit._make, rows) if commit.number in self._ancestry)
        return sorted(ancestors, key=lambda commit: (commit.depth, commit.oid), reverse=True)


def open_history(repository: Repository, commit: str) -> IndexedHistory | None:
    """Return None if the index has not come as far as this commit. With no index, raise `DamagedIndex`."""
    file = SharedState(repository).latest(INDEX_FILE)
    if file is None:
        raise DamagedIndex
    return _history_at(IndexStore.read(file), commit)


def _history_at(store: IndexStore, commit: str) -> IndexedHistory | None:
    rows = store.rows(f"SELECT {_COMMIT_COLUMNS}, parent, ancestry FROM commits c WHERE oid = ?", commit)
    if not rows:
        return None
    *tip, parent, edges = rows[0]
    history = IndexedHistory(store, IndexedCommit._make(tip), parent, ancestry := Ancestry(unpack_numbers(edges)))
    if len(ancestry.edges) % 2 or history.tip.number not in ancestry:
        raise DamagedIndex
    return history


def blamed_by(history: IndexedHistory, path: str) -> set[IndexedCommit]:
    """Return the commits that the tip reverts, or that last wrote the lines that it fixes in this file.

    This is the SZZ method, on line hashes. A fix that only adds lines blames nobody, and nor does a bulk edit. A
    revert of a merge, or one that names no commit, is traced by its lines too.
    """
    fix = history.tip
    named = history.reverted_by(fix) if fix.kind == CommitKind.REVERT else []
    if reverted := {commit for commit in named if commit.kind != CommitKind.MERGE}:
        return reverted
    if not fix.is_fault:
        return set()
    own, *earlier = history.touches(path)
    blamed, unexplained = set(), set(history.hashes(own).removed)
    for touch in earlier:
        if unexplained and touch.added and (written := unexplained.intersection(history.hashes(touch).added)):
            blamed.add(touch.commit)
            unexplained -= written
    return blamed
