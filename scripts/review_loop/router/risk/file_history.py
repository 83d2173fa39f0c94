"""What a change does to each file, and what went before in the same place."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import fsum
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange
from review_loop.core.git.snapshot import Commit
from review_loop.core.languages.roles import Role, is_generated, role_of, role_of_path
from review_loop.router.history.commits import MOST_FILES_IN_A_FIX, YEAR, FileTouch, IndexedCommit
from review_loop.router.history.line_hashes import encoded, line_hashes, net_changes, significant_lines, without_layout
from review_loop.router.history.query import IndexedHistory
from review_loop.router.risk.functions import IndentedFunction, function_at

_HALF_LIFE = YEAR
_SHARE = {Role.CODE: 1.0, Role.TEST: 0.5, Role.CONFIG: 0.25}  # Docs, data and generated files have none.
_BRANCH = re.compile(r"\b(?:if|elif|for|while|case|catch|except|and|or)\b|&&|\|\|")
_MOST_TOUCHES = 200
_MOST_HUNKS = 100
_RECENT, _OFTEN = 20, 4  # A partner is in at least half of a file's recent commits, and in no fewer than these.


class Partner(NamedTuple):
    """A file that usually changes with another, and is not in this change."""

    path: str
    together: tuple[IndexedCommit, ...]
    of: int  # Recent commits.

    @property
    def share(self) -> float:
        return len(self.together) / self.of


class FunctionHistory(NamedTuple):
    """A function that the change edits, with the commits that wrote its lines."""

    function: IndentedFunction
    commits: tuple[IndexedCommit, ...]


class FileHistory(NamedTuple):
    file: FileChange
    role: Role | None  # None for a generated file.
    added: int = 0  # Distinct working lines.
    removed: int = 0
    branches: int = 0
    faults: tuple[IndexedCommit, ...] = ()  # Commits are always the newest first.
    functions: tuple[FunctionHistory, ...] = ()
    partner: Partner | None = None

    @property
    def share(self) -> float:
        """How much a file of its kind counts."""
        return 0 if self.role is None else _SHARE.get(self.role, 0)


def file_histories(change: Change, generated: frozenset[str], past: IndexedHistory) -> list[FileHistory]:
    files = [_surveyed(file, generated, past, change) for file in change.files]
    # A partner that has since been deleted or renamed is not missing.
    there = Commit(change.base.repository, past.tip.oid).entries if any(each.partner for each in files) else {}
    return [each._replace(partner=None) if each.partner and each.partner.path not in there else each for each in files]


def recency(commits: Iterable[IndexedCommit], now: int) -> float:
    """Each commit counts half for every year before `now`, which is the time of the policy's commit."""
    return fsum(0.5 ** (max(0, now - commit.time) / _HALF_LIFE) for commit in commits)


def _surveyed(file: FileChange, generated: frozenset[str], past: IndexedHistory, change: Change) -> FileHistory:
    role = None if is_generated(file, generated) else role_of(file)
    if role not in _SHARE or not file.hunks:
        return FileHistory(file, role)
    added = [line for _, line in file.added()]
    came, went = net_changes(encoded(added), encoded(line for _, line in file.removed()))
    new, texts = set(came), dict(zip(without_layout(encoded(added)), added, strict=False))
    branches = sum(len(_BRANCH.findall(line)) for text, line in texts.items() if text in new)
    found = FileHistory(file, role, len(new), len(set(went)), branches)
    if not file.base_path or not (came or went):
        return found
    touches = past.touches(file.base_path, _MOST_TOUCHES)
    if role is Role.TEST:  # The index has only the names of tests. One that fixes keep adding to is about faulty code.
        return found._replace(faults=tuple(touch.commit for touch in touches if touch.commit.is_fault))
    return found._replace(
        faults=tuple(touch.commit for touch in touches if touch.commit.is_fault and touch.may_matter),
        functions=_worked(file, touches, past),
        partner=_partner(touches, past, change),
    )


def _worked(file: FileChange, touches: Sequence[FileTouch], past: IndexedHistory) -> tuple[FunctionHistory, ...]:
    functions = list(_edited_functions(file))
    if not functions:
        return ()
    lines = encoded(file.old_lines)
    times = Counter(without_layout(lines))  # A line that stands twice could have been written for the other place.
    unclaimed = {
        mark: function
        for function in functions
        for mark in line_hashes(
            x for x in significant_lines(lines[function.lines[0] - 1 : function.lines[-1]]) if times[x] == 1
        )
    }
    writers: dict[IndentedFunction, list[IndexedCommit]] = {function: [] for function in functions}
    for touch in touches:
        if unclaimed and touch.added:
            for function in {unclaimed.pop(mark) for mark in unclaimed.keys() & past.marks(touch).added}:
                writers[function].append(touch.commit)
    return tuple(FunctionHistory(function, tuple(commits)) for function, commits in writers.items())


def _edited_functions(file: FileChange) -> Iterator[IndentedFunction]:
    last = None
    for old, new in file.hunks[:_MOST_HUNKS]:
        for number in (old[0], old[-1]) if old else (old.start - 1,):
            if last and number in last.lines:
                continue
            function = function_at(file.old_lines, number)
            # What is added below a function's last line may be the next function.
            if function and not old:
                grown = function_at(file.new_lines, new[-1])
                function = function if grown and grown.name == function.name else None
            if function and function != last:
                yield (last := function)


def _partner(touches: Sequence[FileTouch], past: IndexedHistory, change: Change) -> Partner | None:
    recent = [touch.commit for touch in touches if touch.commit.files <= MOST_FILES_IN_A_FIX][:_RECENT]
    present = {*change.all_names, *(touch.path for touch in touches)}
    partners = [
        Partner(path, tuple(commits), len(recent))
        for path, commits in past.paths_in(recent).items()
        if len(commits) >= max(_OFTEN, len(recent) / 2) and path not in present and role_of_path(path) <= Role.TEST
    ]
    return min(partners, key=lambda each: (-each.share, each.path), default=None)
