"""Scores review-loop's own panel. Each review gets a temporary ledger, so it is never reused or taken for real work."""

import hashlib
import json
import re
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path

from msgspec import to_builtins

from review_loop.core.change.change import Change
from review_loop.core.change.frozen import PatchedCommit
from review_loop.core.change.loose_patch import LoosePatch, read_loose_patch
from review_loop.core.errors import Failure
from review_loop.core.findings.quotes import file_lines
from review_loop.core.git.process import run_isolated_git
from review_loop.core.git.refs import NamedCommit
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit
from review_loop.core.ledger.database import LEDGER_FILE
from review_loop.core.levels import Level
from review_loop.core.models.interface import StopReason
from review_loop.core.policy.branch import ProtectedBranch
from review_loop.core.policy.config import Config
from review_loop.core.policy.policy import Policy, load_policy
from review_loop.panel import start
from review_loop.panel.engine import advance
from review_loop.panel.members import PanelOptions, choose_members
from review_loop.panel.receipt import ReviewResult
from review_loop.panel.review import Budget, Verdict
from review_loop.router.decide_level import route
from review_loop.router.facts import gather_facts
from review_loop.router.load import read_files
from review_loop.scorecard.comments.parse import UnusableReview
from review_loop.scorecard.reviewers.interface import ReviewerIdentity, ReviewInput, ReviewOutput

_COMMITTER = "review-loop <review-loop@example.invalid> 946684800 +0000"
_UNSAFE_PATH = re.compile(r'(?i)(?:^|/)(?:\.{0,2}|\.git|git~1)(?:/|$)|^"|\\')
_SKETCH_NOTE = "Only the lines of this diff are known. Blank lines stand for the rest of each file."


class PanelReviewer:
    def __init__(self, options: PanelOptions, policy: Policy | None, root: Path) -> None:
        self._options, self._policy = options, policy
        self._config = policy.config if policy else Config()
        members = [member for level in Level for member in choose_members(level, options, self._config.review)]
        if any(member.is_hosted for member in members):
            raise Failure("the host's sub-agents cannot be scored from here.", "give --backend claude, or another")
        start.require_ready(root, members, Budget(self._config.review.budget), self._config.review)
        models = dict.fromkeys(member.choice.model or member.choice.backend for member in members)
        version = hashlib.sha256("".join(member.signature for member in members).encode()).hexdigest()[:12]
        self.identity = ReviewerIdentity("panel", ", ".join(models), version)

    def review(self, case: ReviewInput, run: int) -> ReviewOutput:
        if case.why_no_diff:
            raise UnusableReview(case.why_no_diff)
        with tempfile.TemporaryDirectory(prefix="review-loop-", ignore_cleanup_errors=True) as folder:
            try:
                result = self._run_panel(case, Path(folder))
            except Failure as failure:
                raise UnusableReview(failure.fault.rstrip(".")) from None
        stops = {each.stop: each.note for each in result.review.members if each.stop and each.stop != StopReason.DONE}
        if StopReason.INTERRUPTED in stops:
            raise KeyboardInterrupt
        if result.verdict is Verdict.INCOMPLETE:
            why = "; ".join(f"{stop.replace('_', ' ')}: {note}" for stop, note in stops.items())
            raise UnusableReview(f"the review is incomplete ({why or 'some of the change could not be shown'})")
        findings = [to_builtins(each.recorded.finding) for each in result.findings if each.is_open]
        return ReviewOutput(json.dumps({"findings": findings}), result.review.spending.cost)

    def _run_panel(self, case: ReviewInput, folder: Path) -> ReviewResult:
        policy, about = self._policy, case.title
        if policy and case.base and (commits := _commits_in_clone(case, Commit(policy.tree.repository, case.base))):
            base, head = commits
        else:  # Review it in a repository that holds only the diff. The rules come from an empty first commit (R1).
            rules, base, head = _commit_versions(folder / "repository", {}, *sketch_files(case.diff))
            policy = load_policy(rules.repository, ProtectedBranch(NamedCommit("main", rules.commit)))
            policy, about = replace(policy, config=self._config), f"{case.title}\n{_SKETCH_NOTE}"
        change = Change(read_files(base, head, policy, for_review=True), base, head, "base", "change")
        if not change.files:
            raise UnusableReview("its diff changes nothing; each changed line must start with + or -")
        # Route without history, which may contain the fix for this case's bug.
        decided = route(change, policy, gather_facts(change, policy, date.today(), with_history=False))
        planned = start.with_members(start.plan_review(change, policy, about, decided), self._options, fresh=True)
        return advance(start.record_review(planned, folder / LEDGER_FILE), policy, ledger_file=folder / LEDGER_FILE)


def _commits_in_clone(case: ReviewInput, base: Commit) -> tuple[Commit, Commit] | None:
    if case.head:
        return base, Commit(base.repository, case.head)
    files = apply_diff(case.diff, lambda path: file_lines(base, path))
    return (base, PatchedCommit(base, files)) if files else None


def apply_diff(diff: str, read_lines: Callable[[str], list[str] | None]) -> dict[str, str | None] | None:
    """Return the new text of each file, with None for a deleted one. Return None if the diff does not apply exactly."""
    patches = _read_patches(diff)
    files: dict[str, str | None] = {patch.old_path: None for patch in patches if patch.old_path}
    for patch in patches:
        old, new, position = read_lines(patch.old_path) if patch.old_path else [], list[str](), 0
        if old is None:
            return None
        for hunk in patch.hunks:
            start, removed = hunk.start, hunk.old_lines
            if start is None or start < position or old[start : start + len(removed)] != removed:
                return None
            new += [*old[position:start], *hunk.new_lines]
            position = start + len(removed)
        if patch.new_path:
            files[patch.new_path] = _join([*new, *old[position:]])
    return files


def sketch_files(diff: str) -> tuple[dict[str, str], dict[str, str]]:
    """Rebuild the old and new files from the diff alone, padded with blank lines to keep the line numbers."""
    before, after = dict[str, list[str]](), dict[str, list[str]]()
    for patch in _read_patches(diff):
        old = before.setdefault(patch.old_path, []) if patch.old_path else []
        new = after.setdefault(patch.new_path, []) if patch.new_path else []
        for hunk in patch.hunks:
            gap = [""] * (min(len(old), 1) if hunk.start is None else hunk.start - len(old))
            old += [*gap, *hunk.old_lines]
            new += [*gap, *hunk.new_lines]
    return {path: _join(lines) for path, lines in before.items()}, {path: _join(lines) for path, lines in after.items()}


def _commit_versions(folder: Path, *versions: Mapping[str, str]) -> list[Commit]:
    """Create a repository with one commit for each version of the files, without checking any out."""
    stream = ""
    for mark, files in enumerate(versions, 1):
        stream += f"commit refs/heads/main\nmark :{mark}\ncommitter {_COMMITTER}\ndata 0\ndeleteall\n"
        for path, text in files.items():
            stream += f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n"
        stream += f"\nget-mark :{mark}\n"
    folder.mkdir()
    run_isolated_git(folder, "init", "--template=", "--object-format=sha1", "--initial-branch=unborn")
    ids, repository = run_isolated_git(folder, "fast-import", "--quiet", stdin=stream.encode()), Repository(folder)
    return [Commit(repository, commit) for commit in ids.split()]


def _read_patches(diff: str) -> list[LoosePatch]:
    """Keep the patches that change something. A file with no name, or an unsafe one, is called `fragment`."""
    patches = read_loose_patch(diff)
    for patch in patches:
        patch.old_name = "fragment" if _is_unsafe(patch.old_path) else patch.old_name
        patch.new_name = "fragment" if _is_unsafe(patch.new_path) else patch.new_name
    return [p for p in patches if p.old_path != p.new_path or any(h.old_lines != h.new_lines for h in p.hunks)]


def _is_unsafe(path: str | None) -> bool:
    return path is not None and (not path.isprintable() or bool(_UNSAFE_PATH.search(path)))


def _join(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
