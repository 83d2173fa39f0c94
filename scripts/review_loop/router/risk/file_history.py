"""What a change does to each file, and what the history index knows of the same place.

Every sequence of commits here has the newest first.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from math import fsum
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange
from review_loop.core.git.snapshot import Commit
from review_loop.core.languages.functions import FunctionIndex, FunctionSpan
from review_loop.core.languages.roles import Role, is_generated, role_of, role_of_path
from review_loop.router.history import line_hashes
from review_loop.router.history.commits import MOST_FILES_IN_A_FIX, YEAR, FileTouch, IndexedCommit
from review_loop.router.history.line_hashes import encode_lines, net_changes, significant_lines, without_layout
from review_loop.router.history.query import IndexedHistory

_HALF_LIFE = YEAR
_ROLE_WEIGHTS = {Role.CODE: 1.0, Role.TEST: 0.5, Role.CONFIG: 0.25}  # Docs, data and generated files have none.
_BRANCH = re.compile(r"\b(?:if|elif|for|while|case|catch|except|and|or)\b|&&|\|\|")
_MAX_COMMITS_PER_FILE = 200
_MAX_HUNKS = 100
_RECENT_COMMITS = 20  # A partner is in at least half of a file's recent commits,
_MIN_COMMITS_TOGETHER = 4  # and in no fewer than these.


class Partner(NamedTuple):
    """A file that usually changes with another, and is not in this change."""

    path: str
    together: tuple[IndexedCommit, ...]
    out_of: int  # The other file's recent commits.

    @property
    def share(self) -> float:
        return len(self.together) / self.out_of


class FunctionHistory(NamedTuple):
    """A function that the change edits, with the commits that wrote its lines."""

    name: str
    lines: range  # In the old file.
    commits: tuple[IndexedCommit, ...]

    @property
    def faults(self) -> list[IndexedCommit]:
        return [commit for commit in self.commits if commit.is_fault]


class FileHistory(NamedTuple):
    file: FileChange
    role: Role | None  # None for a generated file.
    added: int = 0  # Distinct significant lines, as is `removed`.
    removed: int = 0
    branches: int = 0  # Conditions and loops in the added lines.
    faults: tuple[IndexedCommit, ...] = ()  # The fixes and reverts that changed the file.
    functions: tuple[FunctionHistory, ...] = ()
    partner: Partner | None = None

    @property
    def weight(self) -> float:
        """How much a file of its role counts toward the score."""
        return 0 if self.role is None else _ROLE_WEIGHTS.get(self.role, 0)


def file_histories(change: Change, generated: frozenset[str], history: IndexedHistory) -> list[FileHistory]:
    files = [_file_history(file, generated, history, change) for file in change.files]
    # A partner that has since been deleted or renamed is not missing.
    tip = Commit(change.base.repository, history.tip.oid)
    return [
        file._replace(partner=None) if file.partner and file.partner.path not in tip.entries else file for file in files
    ]


def recent_count(commits: Iterable[IndexedCommit], now: int) -> float:
    """Count the commits, each halved for every year before `now`, which is the time of the policy's commit."""
    return fsum(0.5 ** (max(0, now - commit.time) / _HALF_LIFE) for commit in commits)


def _file_history(file: FileChange, generated: frozenset[str], history: IndexedHistory, change: Change) -> FileHistory:
    role = None if is_generated(file, generated) else role_of(file)
    if role not in _ROLE_WEIGHTS or not file.hunks:
        return FileHistory(file, role)
    lines = [line for _, line in file.added()]
    added, removed = map(set, net_changes(encode_lines(lines), encode_lines(line for _, line in file.removed())))
    originals = dict(zip(without_layout(encode_lines(lines)), lines, strict=False))
    branches = sum(len(_BRANCH.findall(line)) for bare, line in originals.items() if bare in added)
    edit = FileHistory(file, role, added=len(added), removed=len(removed), branches=branches)
    if not file.base_path or not (added or removed):
        return edit
    touches = history.touches(file.base_path, _MAX_COMMITS_PER_FILE)
    if role is Role.TEST:  # The index has no lines for tests, so count every fix that touched this one.
        return edit._replace(faults=tuple(touch.commit for touch in touches if touch.commit.is_fault))
    return edit._replace(
        faults=tuple(touch.commit for touch in touches if touch.commit.is_fault and touch.may_change_logic),
        functions=_function_histories(file, touches, history),
        partner=_missing_partner(touches, history, change),
    )


def _function_histories(
    file: FileChange, touches: Sequence[FileTouch], history: IndexedHistory
) -> tuple[FunctionHistory, ...]:
    """Credit each line of each edited function to the latest commit that added a line with its hash."""
    functions = dict.fromkeys(_edited_functions(file))
    if not functions:
        return ()
    lines = encode_lines(file.old_lines)
    occurrences = Counter(without_layout(lines))
    uncredited: dict[int, FunctionSpan] = {}
    for function in functions:
        body = significant_lines(lines[function.lines[0] - 1 : function.lines[-1]])
        # A line that occurs twice could have been written for the other place.
        uncredited |= dict.fromkeys(line_hashes.line_hashes(line for line in body if occurrences[line] == 1), function)
    commits: dict[FunctionSpan, list[IndexedCommit]] = {function: [] for function in functions}
    for touch in touches:
        if uncredited and touch.added:
            for function in {uncredited.pop(line) for line in uncredited.keys() & history.hashes(touch).added}:
                commits[function].append(touch.commit)
    return tuple(FunctionHistory(function.name, function.lines, tuple(commits[function])) for function in commits)


def _edited_functions(file: FileChange) -> Iterator[FunctionSpan]:
    old = FunctionIndex.of(file.base_path or file.path, file.old_lines)
    new = cache(lambda: FunctionIndex.of(file.path, file.new_lines))
    for hunk in file.hunks[:_MAX_HUNKS]:
        if hunk.old:
            yield from filter(None, (old.at(hunk.old[0]), old.at(hunk.old[-1])))
        # What is added below a function's last line may be the next function.
        elif (above := old.at(hunk.old.start - 1)) and (grown := new().at(hunk.new[-1])) and grown.name == above.name:
            yield above


def _missing_partner(touches: Sequence[FileTouch], history: IndexedHistory, change: Change) -> Partner | None:
    recent = [touch.commit for touch in touches if touch.commit.files <= MOST_FILES_IN_A_FIX][:_RECENT_COMMITS]
    present = {*change.all_names, *(touch.path for touch in touches)}
    fewest = max(_MIN_COMMITS_TOGETHER, len(recent) / 2)
    partners = [
        Partner(path, tuple(commits), len(recent))
        for path, commits in history.paths_in(recent).items()
        if len(commits) >= fewest and path not in present and role_of_path(path) <= Role.TEST
    ]
    return min(partners, key=lambda partner: (-partner.share, partner.path), default=None)
