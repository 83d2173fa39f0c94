"""The history as it stood at one commit. Only that commit's ancestors are seen, whatever else the index holds.

Which earlier commits a fix or a revert points back to: the SZZ method, on marks.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from math import inf
from typing import NamedTuple

from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState
from review_loop.router.history import INDEX_FILE
from review_loop.router.history.commits import YEAR, Ancestry, CommitGap, CommitKind, FileTouch, IndexedCommit
from review_loop.router.history.store import DamagedIndex, IndexStore, unpacked

_COMMIT = "c.number, c.oid, c.depth, c.time, c.kind, c.files, c.gap, c.subject"
_PATH = "(SELECT id FROM paths WHERE name = ?)"


class LineHashes(NamedTuple):
    added: tuple[int, ...] = ()
    removed: tuple[int, ...] = ()


class IndexedHistory:
    """Any of its methods may raise `Damaged`."""

    def __init__(self, store: IndexStore, tip: IndexedCommit, parent: str | None, ancestry: Ancestry) -> None:
        self._store, self._ancestry = store, ancestry
        self.tip = tip
        self.parent = parent  # The tip's first.

    def at(self, commit: str) -> "IndexedHistory | None":
        """The history at another commit, if the index holds it."""
        return _past_at(self._store, commit)

    def commits(self) -> list[IndexedCommit]:
        """All of them, the newest first, and never a parent before its child."""
        return self._where("1")

    def touches(self, path: str, most: float = inf) -> list[FileTouch]:
        """The commits that touched this file, under its earlier names too, the newest first."""
        found: list[FileTouch] = []
        before = inf
        while True:
            rows = self._store.rows(
                f"SELECT {_COMMIT}, t.added, t.removed, old.name FROM touches t JOIN commits c USING (number)"
                f" LEFT JOIN paths old ON old.id = t.old_path WHERE t.path = {_PATH} AND c.depth < ?"
                " ORDER BY c.depth DESC, c.oid DESC",
                os.fsencode(path),
                before,
            )
            for row in rows:
                if row[0] in self._ancestry:
                    found.append(FileTouch(IndexedCommit._make(row[:-3]), path, *row[-3:-1]))
                    if len(found) >= most:
                        return found
                    if row[-1] is not None:
                        path, before = os.fsdecode(row[-1]), found[-1].commit.depth
                        break
            else:
                return found

    def marks(self, touch: FileTouch) -> LineHashes:
        query = f"SELECT added, removed FROM marks WHERE number = ? AND path = {_PATH}"
        rows = self._store.rows(query, touch.commit.number, os.fsencode(touch.path))
        return LineHashes(*map(unpacked, rows[0])) if rows else LineHashes()

    def paths_in(self, commits: Iterable[IndexedCommit]) -> dict[str, list[IndexedCommit]]:
        """Each file that these commits touched, with those that did."""
        found: dict[str, list[IndexedCommit]] = {}
        for commit in commits:
            query = "SELECT name FROM touches JOIN paths ON id = path WHERE number = ?"
            for (name,) in self._store.rows(query, commit.number):
                found.setdefault(os.fsdecode(name), []).append(commit)
        return found

    def reverted_by(self, revert: IndexedCommit) -> list[IndexedCommit]:
        """The commits that its message names, or else the latest one with the subject that it quotes."""
        ((names, subject),) = self._store.rows(
            "SELECT reverts, reverts_subject FROM commits WHERE number = ?", revert.number
        )
        named = [each for name in names.split() for each in self._where("oid BETWEEN ? AND ?", name, f"{name}g")]
        if named or not subject:
            return named
        return self._where("subject = ? AND depth < ?", subject, revert.depth)[:1]

    @cached_property
    def now(self) -> int:
        """The tip's time, unless that is a year from the two before it. One wrong clock must not age every fault."""
        times, past = [self.tip.time], self
        while len(times) < 3 and past.parent and (before := self.at(past.parent)):
            times.append((past := before).tip.time)
        middle = sorted(times)[len(times) // 2]
        return self.tip.time if abs(self.tip.time - middle) <= YEAR else middle

    @cached_property
    def gaps(self) -> Counter[CommitGap]:
        """How many commits have each kind of gap."""
        rows = self._store.rows("SELECT number, gap FROM commits WHERE gap > 0")
        return Counter(
            CommitGap.PARENTS if gap == CommitGap.PARENTS else CommitGap.CONTENT
            for n, gap in rows
            if n in self._ancestry
        )

    @cached_property
    def faults(self) -> int:
        """How many fixes and reverts there are."""
        edges = self._ancestry.edges
        query = "SELECT count(*) FROM commits INDEXED BY faults WHERE kind IN (1, 2) AND number >= ? AND number < ?"
        return sum(self._store.rows(query, *run)[0][0] for run in zip(edges[::2], edges[1::2], strict=True))

    def _where(self, condition: str, *values: object) -> list[IndexedCommit]:
        found = map(
            IndexedCommit._make, self._store.rows(f"SELECT {_COMMIT} FROM commits c WHERE {condition}", *values)
        )
        return sorted((each for each in found if each.number in self._ancestry), key=_order, reverse=True)


def open_history(repository: Repository, commit: str) -> IndexedHistory | None:
    """None if the index has not come as far as this commit. With no index, it raises `Damaged`."""
    file = SharedState(repository).latest(INDEX_FILE)
    if file is None:
        raise DamagedIndex
    return _past_at(IndexStore.read(file), commit)


def _past_at(store: IndexStore, commit: str) -> IndexedHistory | None:
    rows = store.rows(f"SELECT {_COMMIT}, parent, ancestry FROM commits c WHERE oid = ?", commit)
    if not rows:
        return None
    *tip, parent, edges = rows[0]
    past = IndexedHistory(store, IndexedCommit._make(tip), parent, ancestry := Ancestry(unpacked(edges)))
    if len(ancestry.edges) % 2 or past.tip.number not in ancestry:
        raise DamagedIndex
    return past


def _order(commit: IndexedCommit) -> tuple[int, str]:
    return commit.depth, commit.oid


def blamed_by(past: IndexedHistory, counts: Callable[[str], bool]) -> set[IndexedCommit]:
    """For the commit at the tip of `past`: those it reverts, or those that last wrote the lines that it fixes.

    `counts` picks the files to look in. A fix that only adds lines blames nobody, and nor does a sweep.
    A revert of a merge, or of something that it does not name, goes by its lines too.
    """
    fix = past.tip
    named = past.reverted_by(fix) if fix.kind == CommitKind.REVERT else []
    if reverted := {each for each in named if each.kind != CommitKind.MERGE}:
        return reverted
    blamed = set()
    for path in filter(counts, past.paths_in([fix]) if fix.is_fault else ()):
        own, *earlier = past.touches(path)
        left = set(past.marks(own).removed)
        for touch in earlier:
            if not left:
                break
            if touch.added and (written := left.intersection(past.marks(touch).added)):
                blamed.add(touch.commit)
                left -= written
    return blamed
