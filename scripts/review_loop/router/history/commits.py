"""The records of the history index."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import UTC, date, datetime
from enum import IntEnum
from typing import NamedTuple

DAY = 86400
YEAR = 365 * DAY
MOST_FILES_IN_A_FIX = 40  # A larger commit is a bulk edit, and says little about any one of them.


class CommitKind(IntEnum):
    CHANGE = 0
    FIX = 1
    REVERT = 2
    MERGE = 3  # It has no files: the commits that it brings in count, each by itself.


class CommitGap(IntEnum):
    """What the clone lacked when the commit was indexed."""

    NONE = 0
    CONTENT = 1  # Some of its files.
    PARENTS = 2  # Its parents: a shallow clone ends here.


class IndexedCommit(NamedTuple):
    number: int  # Its row, which differs from one index to another. Nothing may be ordered by it.
    oid: str
    depth: int  # How many commits its history holds, so it is deeper than each of its ancestors.
    time: int
    kind: int  # A CommitKind.
    files: int
    gap: int  # A CommitGap.
    subject: str

    @property
    def day(self) -> date:
        return datetime.fromtimestamp(self.time, UTC).date()

    @property
    def is_fault(self) -> bool:
        """Whether it is a fix or a revert, in few enough files to say where the fault was."""
        return self.kind in (CommitKind.FIX, CommitKind.REVERT) and self.files <= MOST_FILES_IN_A_FIX


class FileTouch(NamedTuple):
    commit: IndexedCommit
    path: str  # As it was named then.
    added: int  # Significant lines, in source files only.
    removed: int

    @property
    def may_change_logic(self) -> bool:
        """Whether it changed more than comments, imports and layout, or its lines are not known."""
        return bool(self.added or self.removed or self.commit.gap)


class Ancestry:
    """The numbers of a commit and all its ancestors, as the starts and stops of runs. Most commits have one run."""

    def __init__(self, edges: Iterable[int]) -> None:
        self.edges = tuple(edges)

    @classmethod
    def of(cls, number: int, parents: Iterable["Ancestry"]) -> "Ancestry":
        runs = sorted(run for each in parents for run in zip(each.edges[::2], each.edges[1::2], strict=True))
        edges: list[int] = []
        for start, stop in [*runs, (number, number + 1)]:
            if edges and start <= edges[-1]:
                edges[-1] = max(edges[-1], stop)
            else:
                edges += start, stop
        return cls(edges)

    def __contains__(self, number: int) -> bool:
        return bisect_right(self.edges, number) % 2 == 1

    def __len__(self) -> int:
        return sum(self.edges[1::2]) - sum(self.edges[::2])
