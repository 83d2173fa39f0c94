"""What a backtest knows of each past change. It holds no author (R4).

Which changes were faulty. It is an estimate, and the only part of a backtest that looks ahead.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from review_loop.core.languages.roles import Role, has_generated_name, role_of_path
from review_loop.core.levels import Level
from review_loop.router.history.commits import CommitKind, IndexedCommit
from review_loop.router.history.query import IndexedHistory, blamed_by


class FixTrace(NamedTuple):
    """A later fix or revert that points back to a change."""

    fix: IndexedCommit
    path: str  # As the fix named it.


class ReplayedChange(NamedTuple):
    commit: IndexedCommit
    score: float  # From what was known at its parent. The floor and the levels are by today's policy.
    floor: Level
    level: Level
    level_without_history: Level
    added: int  # Lines, without those of generated files.
    lines: int  # To read: added and removed, and at least one.
    can_be_blamed: bool  # It changes code or config. No fix is traced to tests or docs.
    fixes: tuple[IndexedCommit, ...]  # The oldest first.

    @property
    def is_faulty(self) -> bool:
        return bool(self.fixes)


class FaultCount(NamedTuple):
    changes: int
    faulty: int

    @property
    def rate(self) -> float:
        return self.faulty / self.changes if self.changes else 0.0


Traces = Mapping[str, Sequence[FixTrace]]  # By the id of the faulty commit, the oldest fix first.


def can_hold_a_fault(path: str) -> bool:
    return role_of_path(path) <= Role.CONFIG and not has_generated_name(path)


def trace_faults(tip: IndexedHistory, commits: Iterable[IndexedCommit], deeper_than: int) -> Traces:
    """For the fixes and reverts among `commits`. One that is no deeper than a commit cannot have come after it."""
    traces: dict[str, list[FixTrace]] = {}
    for fix in sorted(commits, key=lambda each: (each.time, each.depth, each.oid)):
        if fix.kind in (CommitKind.FIX, CommitKind.REVERT) and fix.depth > deeper_than and (then := tip.at(fix.oid)):
            for path in filter(can_hold_a_fault, sorted(then.paths_in([fix]))):
                for blamed in blamed_by(then, path.__eq__):
                    traces.setdefault(blamed.oid, []).append(FixTrace(fix, path))
    return traces
