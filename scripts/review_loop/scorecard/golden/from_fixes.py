"""Cases from past bug fixes. The case is the commit that introduced the bug, and its label is the fix's message."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz import fuzz, process

from review_loop.apprentice.past_commits import SmallCommit, SmallCommits
from review_loop.core.change.change import Change
from review_loop.core.findings.matching import topic_words
from review_loop.core.git.log import blame, log, since_options
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.router.signals.edits import read_edits
from review_loop.router.signals.logic import tokens
from review_loop.scorecard.golden.cases import AuthorKind, Label, LabelAuthor
from review_loop.scorecard.golden.collector import CaseCollector, UnsuitableCase

_AUTHOR = LabelAuthor(AuthorKind.PROGRAM, "git blame")
_MAX_FIX_LINES = 16  # Lines of logic, old and new together.
_MAX_CAUSE_LINES = 400  # The "cause" is the commit that introduced the bug.
_MAX_LABEL_LINES = 20
_MIN_EDIT_SIMILARITY = 70  # Out of 100. A new line this similar to an old line counts as an edit of it.
_VAGUE_WORDS = "fix bugfix regression broken incorrect small minor another proper correct last commit changeset"


class _LogicLines(NamedTuple):
    """The changed lines of one file that are not comments, imports or layout, by line number."""

    old: dict[int, str]
    new: dict[int, str]


def from_fixes(collector: CaseCollector) -> None:
    repository, history = collector.refs.repository, SmallCommits(collector.policy.tree)
    if repository.is_shallow:
        collector.warnings.append("this clone is shallow, so older fixes are missed. Run `git fetch --unshallow`.")
    recent = set(repository.run("rev-list", *since_options(collector.since), collector.policy.ref.commit, "--").split())
    for fix in _fixes_with_tests_first(history):
        if collector.is_full:
            return
        if fix.commit in recent:
            with collector.skip_if_unsuitable(fix.commit[:10]):
                _collect_fix(collector, history, fix)


def _fixes_with_tests_first(history: SmallCommits) -> Iterator[SmallCommit]:
    """Yield fixes with a test, then the rest. `history.fixes` may omit the rest until the former are removed."""
    first = list(history.fixes())
    yield from first
    history.commits = [commit for commit in history.commits if Role.TEST not in map(role_of_path, commit.paths)]
    yield from (fix for fix in history.fixes() if fix not in first)


def _collect_fix(collector: CaseCollector, history: SmallCommits, fix: SmallCommit) -> None:
    repository, fix_lines = collector.refs.repository, _logic_lines(history.change(fix), fix.code[0])
    if not 0 < len(fix_lines.old) + len(fix_lines.new) <= _MAX_FIX_LINES:
        raise UnsuitableCase(f"the fix changes no logic, or over {_MAX_FIX_LINES} lines of it")
    if not fix_lines.old:
        raise UnsuitableCase("the fix only adds lines, so none can be blamed")
    blamed = list(blame(repository, fix.parent, fix.code[0], list(fix_lines.old)))
    if len({(origin.commit, origin.path) for origin in blamed}) != 1:
        raise UnsuitableCase("the lines that the fix changed came from several commits")
    (cause,), path, text = log(repository, "-1", blamed[0].commit), blamed[0].path, _subject_and_first_paragraph(fix)
    if len(cause.parents) != 1:
        raise UnsuitableCase("the lines came from a merge or a first commit")
    if len(topic_words(text) - topic_words(cause.subject) - topic_words(_VAGUE_WORDS)) < 2:
        raise UnsuitableCase("the fix's message says too little that the case's title does not")
    change = collector.change_between(collector.find_commit(cause.parents[0]), collector.find_commit(cause.commit))
    if change.line_count > _MAX_CAUSE_LINES:
        raise UnsuitableCase(f"the commit to blame changes over {_MAX_CAUSE_LINES} lines")
    cause_lines = _logic_lines(change, path)
    lines = sorted(origin.line for origin in blamed if origin.line in cause_lines.new)
    if not any(_introduced_bug(cause_lines, line, fix_lines) for line in lines):
        raise UnsuitableCase("the bug seems older than the commit that last touched its lines")
    end = max(line for line in lines if line - lines[0] < _MAX_LABEL_LINES)
    label = Label(text, "bug", by=_AUTHOR, path=path, start=lines[0], end=end, source=fix.commit)
    collector.add(collector.make_case(f"commit-{cause.commit[:10]}", change), {fix.commit: label})


def _subject_and_first_paragraph(fix: SmallCommit) -> str:
    opening = "\n\n".join(fix.message.strip().split("\n\n")[:2])
    return fix._replace(message=re.sub(r"(?i)\bthis (?=(?:fixes|closes) #)", "", opening)).purpose.lstrip(":,- ")


def _introduced_bug(cause: _LogicLines, line: int, fix: _LogicLines) -> bool:
    """Whether the blamed commit introduced the bug: it added the line, or the fix reverses part of its edit."""
    edited = process.extractOne(cause.new[line], cause.old, scorer=fuzz.ratio, score_cutoff=_MIN_EDIT_SIMILARITY)
    if edited is None:
        return True
    before, after = _token_set([edited[0]]), _token_set([cause.new[line]])
    broken, fixed = _token_set(fix.old.values()), _token_set(fix.new.values())
    return bool((after - before) & (broken - fixed) or (before - after) & (fixed - broken))


def _logic_lines(change: Change, path: str) -> _LogicLines:
    for edit in read_edits(change, frozenset()):
        if edit.file.path == path and not edit.is_generated:
            sides = edit.old.logic, edit.new.logic
            return _LogicLines(*({n: side.code[n - 1].strip() for n in side.lines} for side in sides))
    return _LogicLines({}, {})


def _token_set(lines: Iterable[str]) -> set[str]:
    return {token.replace("'", '"') for line in lines for token in tokens(line)} - set("(){}[],;.:")
