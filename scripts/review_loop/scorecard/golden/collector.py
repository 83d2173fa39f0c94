"""What every source of cases shares: the cases found so far, the limits on a case, and turning a change into one."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec import structs

from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.change.compare import changed_paths, compare
from review_loop.core.change.diff import diff_rows
from review_loop.core.git.log import is_ancestor, log
from review_loop.core.git.refs import Refs
from review_loop.core.git.snapshot import Commit
from review_loop.core.lessons.lesson import is_lessons_file
from review_loop.core.masking import mask, mask_diff
from review_loop.core.policy.policy import Policy
from review_loop.core.text import shorten
from review_loop.scorecard.golden.cases import GoldenCase, Label

CaseSource = Literal["pulls", "ledger", "fixes"]
_MAX_DIFF_BYTES = 200_000
_MAX_FILES = 100
_MAX_LABEL_CHARS = 600
_CONTEXT_LINES = 3
_TOO_LARGE = f"the change is over the limit of {_MAX_FILES} files or {_MAX_DIFF_BYTES // 1000} kB"


class UnsuitableCase(Exception):
    """A change cannot become a case. The report groups changes by this message, so keep their names out of it."""


class CollectedCase(NamedTuple):
    case: GoldenCase  # Without its labels.
    labels: Mapping[str, Label]  # A label's key is the same each time that it is collected.


@dataclass
class CaseCollector:
    refs: Refs
    policy: Policy
    known_ids: Collection[str]  # Of the cases in the set, and of those that were deleted from it.
    limit: int
    since: date | None
    cases: dict[str, CollectedCase] = field(default_factory=dict)
    skipped: dict[str, list[str]] = field(default_factory=dict)  # For each reason, the names of what was skipped.
    warnings: list[str] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        return sum(case_id not in self.known_ids for case_id in self.cases) >= self.limit

    def add(self, case: GoldenCase, labels: Mapping[str, Label]) -> None:
        merged = dict(self.cases[case.id].labels) if case.id in self.cases else {}
        for key, label in labels.items():
            merged[key] = structs.replace(label, text=shorten(mask(label.text), _MAX_LABEL_CHARS))
        self.cases[case.id] = CollectedCase(case, merged)

    @contextmanager
    def skip_if_unsuitable(self, *names: str) -> Iterator[None]:
        try:
            yield
        except UnsuitableCase as reason:
            self.skipped.setdefault(str(reason), []).extend(names)

    def find_commit(self, name: str | None) -> Commit:
        if not (found := name and self.refs.repository.info(f"{name}^{{commit}}")):
            raise UnsuitableCase("this clone lacks the commit")
        return Commit(self.refs.repository, found.oid)

    def change_between(self, base: Commit, head: Commit) -> Change:
        if len(changed_paths(base, head)) > _MAX_FILES:
            raise UnsuitableCase(_TOO_LARGE)
        return Change(compare(base, head), base, head, base.commit, head.commit)

    def make_case(self, case_id: str, change: Change, *, is_committed: bool = True) -> GoldenCase:
        """Build an unlabelled case. Its title is the first commit's subject, written before anyone knew the answer."""
        if any(map(is_lessons_file, change.all_names)):  # Drop the lessons files, which may give the answer away.
            others = tuple(file for file in change.files if not any(map(is_lessons_file, file.names)))
            change = replace(change, files=others)
            is_committed = False
        repository, base, head = self.refs.repository, change.base.commit, str(change.head.commit)
        if not (diff := unified_diff(change)):
            raise UnsuitableCase("the change has no text")
        if len(diff.encode(errors="replace")) > _MAX_DIFF_BYTES:
            raise UnsuitableCase(_TOO_LARGE)
        # A fresh clone has only the commits of the protected branch, so any other change needs its diff stored.
        is_merged = is_committed and is_ancestor(repository, head, self.policy.ref.commit)
        if not is_merged and mask_diff(diff) != diff:
            raise UnsuitableCase("the diff would put a credential in the set")
        commits = log(repository, "--no-merges", "--topo-order", f"{base}..{head}")
        title = shorten(mask(commits[-1].subject), 200) if commits else ""
        stored_head, stored_diff = head if is_committed else None, None if is_merged else diff
        return GoldenCase(case_id, title, base=base, head=stored_head, diff=stored_diff)


def unified_diff(change: Change) -> str:
    """Return a diff of the change's text files, in a form that `git apply` accepts."""
    files = (file for file in change.files if file.form is FileForm.TEXT)
    return "".join(f"{line}\n" for file in files for line in _diff_lines(file))


def _diff_lines(file: FileChange) -> Iterator[str]:
    old_path, is_deleted = file.base_path, file.status is FileStatus.DELETED
    old, new = _git_quote(f"a/{old_path or file.path}"), _git_quote(f"b/{file.path}")
    yield f"diff --git {old} {new}"
    if old_path is None or is_deleted:
        yield f"deleted file mode {file.old_mode}" if is_deleted else f"new file mode {file.new_mode}"
    elif file.old_mode != file.new_mode:
        yield from (f"old mode {file.old_mode}", f"new mode {file.new_mode}")
    if old_path and old_path != file.path:
        yield from (f"rename from {_git_quote(old_path)}", f"rename to {_git_quote(file.path)}")
    if file.hunks:
        yield from (f"--- {old if old_path else '/dev/null'}", f"+++ {'/dev/null' if is_deleted else new}")
    for is_hunk, group in groupby(diff_rows(file, _CONTEXT_LINES), lambda row: bool(row.sign)):
        if is_hunk and (rows := list(group)):
            sides = [row.old for row in rows if row.old], [row.new for row in rows if row.new]
            yield "@@ -{} +{} @@".format(*(f"{min(lines, default=0)},{len(lines)}" for lines in sides))
            yield from (row.sign + row.text for row in rows)


def _git_quote(path: str) -> str:
    if path.isprintable() and not re.search(r'["\\]', path):
        return path
    return '"' + re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % match[0][0], os.fsencode(path)).decode() + '"'
