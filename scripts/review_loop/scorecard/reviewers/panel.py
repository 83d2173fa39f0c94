"""Our panel as the reviewer. Each review has a ledger of its own, so none is carried over, or passes for real work."""

import hashlib
import json
import tempfile
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path

from review_loop.change.frozen import Patched
from review_loop.change.model import Change
from review_loop.errors import Failure
from review_loop.findings.quotes import lines_of
from review_loop.findings.store import unguarded
from review_loop.git.refs import Named
from review_loop.git.repository import Repository
from review_loop.git.scratch import new_repository
from review_loop.git.snapshot import Commit
from review_loop.ledger.database import FILE, transaction
from review_loop.levels import Level
from review_loop.models.model import Stop
from review_loop.panel import start, store
from review_loop.panel.engine import advance
from review_loop.panel.model import Budget, RouteShown, Verdict
from review_loop.panel.receipt import Result, result_of, total
from review_loop.panel.seating import Wishes, seats_for
from review_loop.policy.branch import Protected
from review_loop.policy.config import Config
from review_loop.policy.load import Policy, load_policy
from review_loop.records import plain
from review_loop.routing.facts import gather_facts
from review_loop.routing.model import Route
from review_loop.routing.route import route
from review_loop.routing.subject import read_files
from review_loop.scorecard import patches
from review_loop.scorecard.comments import Unusable
from review_loop.scorecard.reviewers import Identity, Said
from review_loop.scorecard.subjects import Subject

Show = Callable[[Route, Change, Policy], RouteShown]
_SKETCH = "Only the lines of this diff are known. Blank lines stand for the rest of each file."
_NOBODY = "review-loop <review-loop@example.invalid>", datetime(2000, 1, 1, tzinfo=UTC)


class Panel:
    def __init__(self, wishes: Wishes, policy: Policy | None, root: Path, show: Show) -> None:
        self._wishes, self._policy, self._show = wishes, policy, show
        self._config = policy.config if policy else Config()
        seats = [seat for level in Level for seat in seats_for(level, wishes, self._config.review)]
        if any(seat.is_hosted for seat in seats):
            raise Failure("the host's sub-agents cannot be scored from here.", "give --backend claude, or another")
        start.require_ready(root, seats, Budget(self._config.review.budget), self._config.review)
        models = dict.fromkeys(seat.choice.model or seat.choice.backend for seat in seats)
        version = hashlib.sha256("".join(seat.signature for seat in seats).encode()).hexdigest()[:12]
        self.identity = Identity("panel", ", ".join(models), version)

    def review(self, subject: Subject, run: int) -> Said:
        if subject.lack:
            raise Unusable(subject.lack)
        with tempfile.TemporaryDirectory(prefix="review-loop-", ignore_cleanup_errors=True) as name:
            try:
                change = self._in_the_clone(subject)
                if change and self._policy:
                    result = self._run(change, self._policy, subject.title, Path(name))
                else:
                    result = self._run(*self._sketched(subject, Path(name)), f"{subject.title}\n{_SKETCH}", Path(name))
            except Failure as failure:
                raise Unusable(failure.fault.rstrip(".")) from None
        stops = {seat.stop: seat.note for seat in result.review.seats if seat.stop not in (None, Stop.DONE)}
        if Stop.INTERRUPTED in stops:
            raise KeyboardInterrupt
        if result.verdict is Verdict.INCOMPLETE:
            why = "; ".join(f"{stop.replace('_', ' ')}: {note}" for stop, note in stops.items() if stop)
            raise Unusable(f"the review is incomplete ({why or 'some of the change could not be shown'})")
        findings = [plain(each.recorded.finding) for each in result.findings if each.is_open]
        return Said(json.dumps({"findings": findings}), total(result.review.spent).cost)

    def close(self) -> None:
        """Each review has ended what it started."""

    def _in_the_clone(self, subject: Subject) -> Change | None:
        if not self._policy or not subject.base:
            return None
        base = Commit(self._policy.tree.repository, subject.base)
        if subject.head:
            head = Commit(base.repository, subject.head)
        elif files := patches.applied(patches.parse(subject.diff), lambda path: lines_of(base, path)):
            head = Patched(base, files)
        else:
            return None
        return Change(read_files(base, head, self._policy, for_review=True), base, head, "base", "change")

    def _sketched(self, subject: Subject, folder: Path) -> tuple[Change, Policy]:
        """In a repository that holds nothing but the diff. Its rules are from an empty commit before both (R1)."""
        before, after = patches.sketched(patches.parse(subject.diff))
        (folder / "repository").mkdir()
        with new_repository(folder / "repository", "main") as importer:
            rules = importer.commit("main", *_NOBODY, "", {})
            commits = [importer.commit("change", *_NOBODY, "", x) for x in (before, dict.fromkeys(before) | after)]
        repository = Repository(folder / "repository")
        base, head = (Commit(repository, each) for each in commits)
        policy = replace(load_policy(repository, Protected(Named("main", rules))), config=self._config)
        return Change(read_files(base, head, policy, for_review=True), base, head, "base", "change"), policy

    def _run(self, change: Change, policy: Policy, about: str, folder: Path) -> Result:
        if not change.files:
            raise Unusable("its diff changes nothing; each changed line must start with + or -")
        # Today's history may hold the very fix that the case asks about.
        decided = route(change, policy, gather_facts(change, policy, date.today(), with_history=False))
        drafted = start.draft(change, policy, decided, self._show(decided, change, policy), about)
        planned = replace(drafted.review, seats=seats_for(decided.level, self._wishes, policy.config.review))
        with transaction(folder / FILE, write=True) as ledger:
            run = store.create(ledger, planned, drafted.files)
        advance(policy.tree.repository, run, policy, date.today(), lambda *_: None, file=folder / FILE)
        with transaction(folder / FILE, write=False) as ledger:
            return result_of(store.load(ledger, run), unguarded(ledger, run)[1])
