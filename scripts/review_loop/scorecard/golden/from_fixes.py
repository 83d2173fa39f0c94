"""Past bug fixes. The case is the commit that brought the bug in, and its label is what the fix said."""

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
from review_loop.router.signals.logic import changed_logic, tokens
from review_loop.scorecard.golden.cases import AuthorKind, Label, LabelAuthor
from review_loop.scorecard.golden.collector import CaseCollector, UnsuitableCase

_BY = LabelAuthor(AuthorKind.PROGRAM, "git blame")
_LARGEST_FIX = 16  # Lines of logic, old and new together.
_LARGEST_CAUSE = 400  # Changed lines.
_WIDEST = 20  # Lines in a label.
_ALIKE = 70  # Per cent, from which one line is an edit of another.
_EMPTY_WORDS = topic_words(
    "fix bugfix regression broken incorrect small minor another proper correct last commit changeset"
)
_CHORE = re.compile(
    r"(?i)\b(?:release|documentation|grammar|wording|implement\w*|setup\.py|test\w*|specs?|automated|workaround)\b"
)


class _LogicLines(NamedTuple):
    """The changed lines of one file that are not comments, imports or layout, by number."""

    old: dict[int, str]
    new: dict[int, str]


def from_fixes(harvest: CaseCollector) -> None:
    repository, history = harvest.refs.repository, SmallCommits(harvest.policy.tree)
    if repository.is_shallow:
        harvest.warnings.append("this clone is shallow, so older fixes are missed. Run `git fetch --unshallow`.")
    recent = set(repository.run("rev-list", *since_options(harvest.since), harvest.policy.ref.commit, "--").split())
    for fix in (each for each in _fixes(history) if each.commit in recent and not _CHORE.search(each.subject)):
        if harvest.is_full:
            return
        try:
            _take(harvest, history, fix)
        except UnsuitableCase as why:
            harvest.skip(fix.commit[:10], why)


def _fixes(history: SmallCommits) -> Iterator[SmallCommit]:
    """Those that came with a test, and then the rest."""
    first = list(history.fixes())
    yield from first
    history.commits = [each for each in history.commits if Role.TEST not in map(role_of_path, each.paths)]
    yield from (each for each in history.fixes() if each not in first)


def _take(harvest: CaseCollector, history: SmallCommits, fix: SmallCommit) -> None:
    mend = _edit(history.change(fix), fix.code[0])
    if not 0 < len(mend.old) + len(mend.new) <= _LARGEST_FIX:
        raise UnsuitableCase(f"the fix changes no logic, or over {_LARGEST_FIX} lines of it")
    if not mend.old:
        raise UnsuitableCase("the fix only adds lines, so none can be blamed")
    blamed = list(blame(harvest.refs.repository, fix.parent, fix.code[0], list(mend.old)))
    if len({(each.commit, each.path) for each in blamed}) != 1:
        raise UnsuitableCase("the lines that the fix changed came from several commits")
    (past,), path, text = log(harvest.refs.repository, "-1", blamed[0].commit), blamed[0].path, _said(fix)
    if len(past.parents) != 1:
        raise UnsuitableCase("the lines came from a merge or a first commit")
    if len(topic_words(text) - topic_words(past.subject) - _EMPTY_WORDS) < 2:
        raise UnsuitableCase("the fix's message says too little that the case's title does not")
    change = harvest.change(harvest.commit(past.parents[0]), harvest.commit(past.commit))
    if change.line_count > _LARGEST_CAUSE:
        raise UnsuitableCase(f"the commit to blame changes over {_LARGEST_CAUSE} lines")
    cause = _edit(change, path)
    lines = sorted(each.line for each in blamed if each.line in cause.new)
    if not any(_is_to_blame(cause, line, mend) for line in lines):
        raise UnsuitableCase("the bug seems older than the commit that last touched its lines")
    label = Label(text, "bug", _BY, path, lines[0], max(x for x in lines if x - lines[0] < _WIDEST), source=fix.commit)
    harvest.add(harvest.case(f"commit-{past.commit[:10]}", change), {fix.commit: label})


def _said(fix: SmallCommit) -> str:
    """Its subject and first paragraph."""
    opening = "\n\n".join(fix.message.strip().split("\n\n")[:2])
    return fix._replace(message=re.sub(r"(?i)\bthis (?=(?:fixes|closes) #)", "", opening)).purpose.lstrip(":,- ")


def _is_to_blame(cause: _LogicLines, line: int, mend: _LogicLines) -> bool:
    """Blame names the last commit to touch a line. If that only edited it, it must have edited the part at fault."""
    like = process.extractOne(cause.new[line], list(cause.old.values()), scorer=fuzz.ratio, score_cutoff=_ALIKE)
    if like is None:
        return True
    was, now, broken, mended = map(_words, ([like[0]], [cause.new[line]], mend.old.values(), mend.new.values()))
    return bool((now - was) & (broken - mended) or (was - now) & (mended - broken))


def _edit(change: Change, path: str) -> _LogicLines:
    for edit in read_edits(change, frozenset()):
        if edit.file.path == path and not edit.is_generated:
            return _LogicLines(*({n: side.code[n - 1].strip() for n in side.lines} for side in changed_logic(edit)))
    return _LogicLines({}, {})


def _words(lines: Iterable[str]) -> set[str]:
    return {token.replace("'", '"') for line in lines for token in tokens(line)} - set("(){}[],;.:")
