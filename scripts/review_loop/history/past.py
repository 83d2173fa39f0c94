"""The history as it stood at one commit. Only that commit's ancestors are seen, whatever else the index holds."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from math import inf
from typing import NamedTuple

from review_loop.git.repository import Repository
from review_loop.git.shared_state import SharedState
from review_loop.history import FILE
from review_loop.history.model import YEAR, Ancestry, Gap, PastCommit, Touch
from review_loop.history.store import Damaged, Store, unpacked

_COMMIT = "c.number, c.oid, c.depth, c.time, c.kind, c.files, c.gap, c.subject"
_PATH = "(SELECT id FROM paths WHERE name = ?)"


class Marks(NamedTuple):
    added: tuple[int, ...] = ()
    removed: tuple[int, ...] = ()


class Past:
    """Any of its methods may raise `Damaged`."""

    def __init__(self, store: Store, tip: PastCommit, parent: str | None, ancestry: Ancestry) -> None:
        self._store, self._ancestry = store, ancestry
        self.tip = tip
        self.parent = parent  # The tip's first.

    def at(self, commit: str) -> "Past | None":
        """The history at another commit, if the index holds it."""
        return _past_at(self._store, commit)

    def commits(self) -> list[PastCommit]:
        """All of them, the newest first, and never a parent before its child."""
        return self._where("1")

    def touches(self, path: str, most: float = inf) -> list[Touch]:
        """The commits that touched this file, under its earlier names too, the newest first."""
        found: list[Touch] = []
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
                    found.append(Touch(PastCommit._make(row[:-3]), path, *row[-3:-1]))
                    if len(found) >= most:
                        return found
                    if row[-1] is not None:
                        path, before = os.fsdecode(row[-1]), found[-1].commit.depth
                        break
            else:
                return found

    def marks(self, touch: Touch) -> Marks:
        query = f"SELECT added, removed FROM marks WHERE number = ? AND path = {_PATH}"
        rows = self._store.rows(query, touch.commit.number, os.fsencode(touch.path))
        return Marks(*map(unpacked, rows[0])) if rows else Marks()

    def paths_in(self, commits: Iterable[PastCommit]) -> dict[str, list[PastCommit]]:
        """Each file that these commits touched, with those that did."""
        found: dict[str, list[PastCommit]] = {}
        for commit in commits:
            query = "SELECT name FROM touches JOIN paths ON id = path WHERE number = ?"
            for (name,) in self._store.rows(query, commit.number):
                found.setdefault(os.fsdecode(name), []).append(commit)
        return found

    def reverted_by(self, revert: PastCommit) -> list[PastCommit]:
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
    def gaps(self) -> Counter[Gap]:
        """How many commits have each kind of gap."""
        rows = self._store.rows("SELECT number, gap FROM commits WHERE gap > 0")
        return Counter(Gap.PARENTS if gap == Gap.PARENTS else Gap.CONTENT for n, gap in rows if n in self._ancestry)

    @cached_property
    def faults(self) -> int:
        """How many fixes and reverts there are."""
        edges = self._ancestry.edges
        query = "SELECT count(*) FROM commits INDEXED BY faults WHERE kind IN (1, 2) AND number >= ? AND number < ?"
        return sum(self._store.rows(query, *run)[0][0] for run in zip(edges[::2], edges[1::2], strict=True))

    def _where(self, condition: str, *values: object) -> list[PastCommit]:
        found = map(PastCommit._make, self._store.rows(f"SELECT {_COMMIT} FROM commits c WHERE {condition}", *values))
        return sorted((each for each in found if each.number in self._ancestry), key=_order, reverse=True)


def open_past(repository: Repository, commit: str) -> Past | None:
    """None if the index has not come as far as this commit. With no index, it raises `Damaged`."""
    file = SharedState(repository).latest(FILE)
    if file is None:
        raise Damaged
    return _past_at(Store.read(file), commit)


def _past_at(store: Store, commit: str) -> Past | None:
    rows = store.rows(f"SELECT {_COMMIT}, parent, ancestry FROM commits c WHERE oid = ?", commit)
    if not rows:
        return None
    *tip, parent, edges = rows[0]
    past = Past(store, PastCommit._make(tip), parent, ancestry := Ancestry(unpacked(edges)))
    if len(ancestry.edges) % 2 or past.tip.number not in ancestry:
        raise Damaged
    return past


def _order(commit: PastCommit) -> tuple[int, str]:
    return commit.depth, commit.oid
