"""The real changes and past bug fixes that drills are made from."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from review_loop.apprentice.briefing import without_trailers
from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.change.compare import compare
from review_loop.core.git.log import subject_of
from review_loop.core.git.snapshot import Commit
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.languages.table import GRAMMARS, language_of
from review_loop.router.signals.edits import read_edits
from review_loop.router.signals.logic import changed_logic

_DEPTH = 6000  # Commits.
_MOST_FILES = 6
_LARGEST_HOST = 150  # Changed lines, tests and docs included.
_LARGEST_FIX = 8  # Lines of logic, old and new together.
_FIXES = re.compile(r"(?i)\b(?:fix(?:e[sd]|ing)?|bug(?:fix)?|regression|crash\w*|prevent\w*|broken|incorrect\w*)\b")
_NO_BUG = re.compile(
    r"(?i)\b(?:typos?|spelling|docs?|docstring|comments?|lint\w*|style|format\w*|flake8|pep8|mypy|pyright"
    r"|typ(?:ing|e hints?)|annotations?|tests?|coverage|deprecat\w+|warnings?|revert\w*|py(?:thon)? ?[23]\S*"
    r"|node ?v?\d\S*|deps?|messages?|add\w*|support\w*|allow\w*|refactor\w*|renam\w+|perf\w*)\b"
)


class SmallCommit(NamedTuple):
    commit: str
    parent: str
    message: str
    paths: tuple[str, ...]

    @property
    def subject(self) -> str:
        return subject_of(self.message)

    @property
    def code(self) -> list[str]:
        return [path for path in self.paths if role_of_path(path) is Role.CODE and language_of(path) in GRAMMARS]

    @property
    def purpose(self) -> str:
        """Without the numbers and ids by which it could be looked up."""
        named = r"\(?(?:\b(?:close[sd]?|fix(?:e[sd])?|refs?|pr-url):? *)?(?:(?:#|\bgh-)\d+|https?://\S+|\b[0-9a-f]{7,40}\b)\)?"
        return without_trailers(re.sub(rf"(?i) *{named}", "", self.message))


class SmallCommits:
    def __init__(self, tip: Commit) -> None:
        self._tip = tip
        self._changes: dict[str, Change] = {}

    @cached_property
    def commits(self) -> list[SmallCommit]:
        """Small ones that touch code, the newest first."""
        options = f"-{_DEPTH}", "--no-merges", "--topo-order", "--no-renames", "--name-only", "-z", "--encoding=UTF-8"
        log = self._tip.repository.run("log", *options, "--format=%x00%x00%H %P%n%B", self._tip.commit, "--")
        found = []
        for record in re.split(r"\0\0+(?=[0-9a-f]{40,64} )", log)[1:]:
            head, *paths = record.strip("\0").split("\0")
            ids, _, message = head.partition("\n")
            past = SmallCommit(
                ids.split(" ")[0], ids.split(" ")[1], message, tuple(path.lstrip("\n") for path in paths)
            )
            if past.parent and len(paths) <= _MOST_FILES and past.code:
                found.append(past)
        return found

    def fixes(self) -> Iterator[SmallCommit]:
        """Those that came with a test first: that shows that there was a bug to see."""
        said = [
            x for x in self.commits if len(x.code) == 1 and _FIXES.search(x.subject) and not _NO_BUG.search(x.subject)
        ]
        tested = [past for past in said if any(role_of_path(path) is Role.TEST for path in past.paths)]
        # A fix that was picked onto another branch is there twice.
        return iter({re.sub(r"\W*#\d+\W*", "", past.subject): past for past in tested or said}.values())

    def change(self, past: SmallCommit) -> Change:
        if past.commit not in self._changes:
            base, head = (Commit(self._tip.repository, commit) for commit in (past.parent, past.commit))
            self._changes[past.commit] = Change(compare(base, head), base, head, "before", "a drill")
        return self._changes[past.commit]

    def can_host(self, past: SmallCommit) -> bool:
        """It reads in a few minutes, and does something."""
        change = self.change(past)
        is_text = all(file.form is FileForm.TEXT for file in change.files)
        return (
            is_text
            and change.line_count <= _LARGEST_HOST
            and not past.subject.lower().startswith("revert")
            and _logic(change) > 0
        )

    def after(self, past: SmallCommit, path: str) -> list[SmallCommit]:
        """The later ones that touch this file, the soonest first."""
        return [each for each in reversed(self.commits[: self.commits.index(past)]) if path in each.paths]

    def has_lasted(self, past: SmallCommit) -> bool:
        """The next few commits to its files take none of its lines out, as they might if it had a bug."""
        return not any(
            {line for _, line in file.added() if len(line.strip()) > 10}.intersection(
                line for later in self.change(each).files for _, line in later.removed()
            )
            for file in self.change(past).files
            if file.path in past.code
            for each in self.after(past, file.path)[:5]
        )

    def mend_of(self, fix: SmallCommit) -> FileChange | None:
        """The file that a fix mends, if it does so in one small place."""
        change = self.change(fix)
        file = next((file for file in change.files if file.path == fix.code[0]), None)
        if file is None or file.status is not FileStatus.MODIFIED or not file.hunks:
            return None
        is_one_place = file.hunks[-1].new.stop - file.hunks[0].new.start <= 15
        return file if is_one_place and 0 < _logic(change) <= _LARGEST_FIX else None


def _logic(change: Change) -> int:
    edits = [edit for edit in read_edits(change, frozenset()) if edit.role is Role.CODE]
    return sum(len(side.lines) for edit in edits for side in changed_logic(edit))
