"""Our panel as the reviewer. Each review has a ledger of its own, so none is carried over, or passes for real work."""

import hashlib
import json
import tempfile
from dataclasses import replace
from datetime import date
from pathlib import Path

from msgspec import to_builtins

from review_loop.core.change.change import Change
from review_loop.core.change.frozen import PatchedCommit
from review_loop.core.errors import Failure
from review_loop.core.findings.quotes import file_lines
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
from review_loop.router.decide import route
from review_loop.router.facts import gather_facts
from review_loop.router.load import read_files
from review_loop.scorecard.comments.parse import UnusableReview
from review_loop.scorecard.reviewers import patches
from review_loop.scorecard.reviewers.interface import ReviewerIdentity, ReviewInput, ReviewOutput

_SKETCH = "Only the lines of this diff are known. Blank lines stand for the rest of each file."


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
        with tempfile.TemporaryDirectory(prefix="review-loop-", ignore_cleanup_errors=True) as name:
            try:
                change = self._in_the_clone(case)
                if change and self._policy:
                    result = self._run(change, self._policy, case.title, Path(name))
                else:
                    result = self._run(*self._sketched(case, Path(name)), f"{case.title}\n{_SKETCH}", Path(name))
            except Failure as failure:
                raise UnusableReview(failure.fault.rstrip(".")) from None
        stops = {
            member.stop: member.note for member in result.review.members if member.stop not in (None, StopReason.DONE)
        }
        if StopReason.INTERRUPTED in stops:
            raise KeyboardInterrupt
        if result.verdict is Verdict.INCOMPLETE:
            why = "; ".join(f"{stop.replace('_', ' ')}: {note}" for stop, note in stops.items() if stop)
            raise UnusableReview(f"the review is incomplete ({why or 'some of the change could not be shown'})")
        findings = [to_builtins(each.recorded.finding) for each in result.findings if each.is_open]
        return ReviewOutput(json.dumps({"findings": findings}), result.review.spending.cost)

    def _in_the_clone(self, case: ReviewInput) -> Change | None:
        if not self._policy or not case.base:
            return None
        base = Commit(self._policy.tree.repository, case.base)
        if case.head:
            head = Commit(base.repository, case.head)
        elif files := patches.apply_diff(case.diff, lambda path: file_lines(base, path)):
            head = PatchedCommit(base, files)
        else:
            return None
        return Change(read_files(base, head, self._policy, for_review=True), base, head, "base", "change")

    def _sketched(self, case: ReviewInput, folder: Path) -> tuple[Change, Policy]:
        """In a repository that holds nothing but the diff. Its rules are from an empty commit before both (R1)."""
        (root := folder / "repository").mkdir()
        rules, *commits = patches.commit_versions(root, {}, *patches.sketch_files(case.diff))
        repository = Repository(root)
        base, head = (Commit(repository, each) for each in commits)
        policy = replace(load_policy(repository, ProtectedBranch(NamedCommit("main", rules))), config=self._config)
        return Change(read_files(base, head, policy, for_review=True), base, head, "base", "change"), policy

    def _run(self, change: Change, policy: Policy, about: str, folder: Path) -> ReviewResult:
        if not change.files:
            raise UnusableReview("its diff changes nothing; each changed line must start with + or -")
        # Today's history may hold the very fix that the case asks about.
        decided = route(change, policy, gather_facts(change, policy, date.today(), with_history=False))
        planned = start.with_members(start.plan_review(change, policy, about, decided), self._options, fresh=True)
        return advance(start.record_review(planned, folder / LEDGER_FILE), policy, ledger_file=folder / LEDGER_FILE)
