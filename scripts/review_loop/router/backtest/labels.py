"""Which past changes were faulty. It is an estimate, and the only part of a backtest that looks ahead."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from review_loop.core.languages.roles import Role, has_generated_name, role_of_path
from review_loop.core.levels import Level
from review_loop.router.history.commits import CommitKind, IndexedCommit
from review_loop.router.history.query import IndexedHistory, blamed_by
from review_loop.router.risk.result import Count


class FixTrace(NamedTuple):
    """A later fix or revert that points back to a change."""

    fix: IndexedCommit
    path: str  # As the fix named it.


Traces = Mapping[str, Sequence[FixTrace]]  # By the id of the faulty commit, the oldest fix first.


class ReplayedChange(NamedTuple):
    """What a backtest knows of a past change. It has no author (R4)."""

    commit: IndexedCommit
    score: float  # From what was known at its parent. The floor and the levels are by today's policy.
    floor: Level
    level: Level
    level_without_history: Level
    added: int  # Lines, without those of generated files.
    lines: int  # To read: added and removed, and at least one.
    can_be_blamed: bool  # It changes code or config. No fix is traced to tests or docs.
    fixes: tuple[IndexedCommit, ...] = ()  # The oldest first.

    @property
    def is_faulty(self) -> bool:
        return bool(self.fixes)


class FaultCount(Struct, frozen=True):
    changes: Count
    faulty: Count

    @property
    def rate(self) -> float:
        return self.faulty / self.changes if self.changes else 0.0


def count_faults(changes: Iterable[ReplayedChange]) -> FaultCount:
    labels = [change.is_faulty for change in changes]
    return FaultCount(len(labels), sum(labels))


def can_hold_a_fault(path: str) -> bool:
    return role_of_path(path) <= Role.CONFIG and not has_generated_name(path)


def trace_faults(history: IndexedHistory, commits: Iterable[IndexedCommit], deeper_than: int) -> Traces:
    """Trace the fixes and reverts among `commits`. One that is no deeper than a commit cannot have come after it."""
    traces: dict[str, list[FixTrace]] = {}
    for fix in sorted(commits, key=lambda commit: (commit.time, commit.depth, commit.oid)):
        is_fix = fix.kind in (CommitKind.FIX, CommitKind.REVERT)
        if is_fix and fix.depth > deeper_than and (at_fix := history.at(fix.oid)):
            for path in filter(can_hold_a_fault, sorted(at_fix.paths_in([fix]))):
                for blamed in blamed_by(at_fix, path):
                    traces.setdefault(blamed.oid, []).append(FixTrace(fix, path))
    return traces
