"""The small commits and past bug fixes that drills are made from."""

import re
from collections.abc import Iterator
from functools import cached_property

from review_loop.apprentice.start import one_line_message
from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.change.compare import compare
from review_loop.core.git.log import LogEntry, log
from review_loop.core.git.messages import FixGrade, fix_grade
from review_loop.core.git.snapshot import Commit
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.languages.table import parsed_language_of
from review_loop.router.signals.edits import read_edits

_MAX_COMMITS, _MAX_FILES = 6000, 6
_MAX_DRILL_LINES = 150  # Changed lines, tests and docs included.
_MAX_FIX_LINES = 8  # Lines of logic, old and new together.
_REFERENCE = r"(?i) *\(?(?:\b(?:close[sd]?|fix(?:e[sd])?|refs?|pr-url):? *)?(?:(?:#|\bgh-)\d+|https?://\S+|\b[0-9a-f]{7,40}\b)\)?"


class SmallCommit(LogEntry):
    @property
    def parent(self) -> str:
        return self.parents[0]

    @property
    def code(self) -> list[str]:
        return [path for path in self.paths if role_of_path(path) is Role.CODE and parsed_language_of(path)]

    @property
    def purpose(self) -> str:
        """The message, without the issue numbers, links and ids by which the commit could be looked up."""
        return one_line_message(re.sub(_REFERENCE, "", self.message))


class SmallCommits:
    def __init__(self, tip: Commit) -> None:
        self._tip = tip
        self._changes: dict[str, Change] = {}

    @cached_property
    def commits(self) -> list[SmallCommit]:
        options = f"-{_MAX_COMMITS}", "--no-merges", "--topo-order", self._tip.commit
        commits = map(SmallCommit._make, log(self._tip.repository, *options, with_paths=True))
        return [commit for commit in commits if commit.parents and len(commit.paths) <= _MAX_FILES and commit.code]

    def fixes(self) -> Iterator[SmallCommit]:
        """Yield the single-file fixes. If any came with a test, which confirms a real bug, yield only those."""
        fixes = [fix for fix in self.commits if len(fix.code) == 1 and fix_grade(fix.message) is FixGrade.SURE]
        tested = [fix for fix in fixes if Role.TEST in map(role_of_path, fix.paths)]
        # A fix that was cherry-picked is there twice, under one subject.
        return iter({re.sub(r"\W*#\d+\W*", "", fix.subject): fix for fix in tested or fixes}.values())

    def change(self, commit: SmallCommit) -> Change:
        if commit.commit not in self._changes:
            base, head = Commit(self._tip.repository, commit.parent), Commit(self._tip.repository, commit.commit)
            self._changes[commit.commit] = Change(compare(base, head), base, head, "before", "a drill")
        return self._changes[commit.commit]

    def suits_a_drill(self, commit: SmallCommit) -> bool:
        change = self.change(commit)
        is_readable = all(file.form is FileForm.TEXT for file in change.files) and change.line_count <= _MAX_DRILL_LINES
        return is_readable and not commit.subject.lower().startswith("revert") and _logic_lines(change) > 0

    def later_commits(self, commit: SmallCommit, path: str) -> list[SmallCommit]:
        return [later for later in reversed(self.commits[: self.commits.index(commit)]) if path in later.paths]

    def lines_survived(self, commit: SmallCommit) -> bool:
        """Whether the next few commits to its files keep all its lines, which suggests that it had no bug."""
        for file in self.change(commit).files:
            added = {line for _, line in file.added() if len(line.strip()) > 10}
            for later in self.later_commits(commit, file.path)[:5] if file.path in commit.code else ():
                if any(line in added for other in self.change(later).files for _, line in other.removed()):
                    return False
        return True

    def fixed_file(self, fix: SmallCommit) -> FileChange | None:
        """Return the fix's change to its code file, if that is small and all in one place."""
        change = self.change(fix)
        file = next((file for file in change.files if file.path == fix.code[0]), None)
        if file is None or file.status is not FileStatus.MODIFIED or not file.hunks:
            return None
        is_one_place = file.hunks[-1].new.stop - file.hunks[0].new.start <= 15
        return file if is_one_place and 0 < _logic_lines(change) <= _MAX_FIX_LINES else None


def _logic_lines(change: Change) -> int:
    edits = [edit for edit in read_edits(change, frozenset()) if edit.role is Role.CODE]
    return sum(len(edit.old.logic.lines) + len(edit.new.logic.lines) for edit in edits)
