"""The gate as a commit status. It turns green only after a complete, current count of the approvals."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from review_loop.bot.approvals import decide_gate
from review_loop.bot.pull_request import MERGE_QUEUE_PREFIX, GitHubPull
from review_loop.bot.repository import REMOTE_PREFIX, GitHubRepository
from review_loop.core.errors import Failure
from review_loop.core.git.log import is_ancestor
from review_loop.core.git.refs import Refs
from review_loop.core.github.api import RefusedError, TransientError
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.output.escape import printable
from review_loop.core.policy.floor import CODEOWNERS_FILES, CONFIG_FILE
from review_loop.core.text import shorten
from review_loop.router.gate.report import STILL_NEEDS, gate_sentence

_CONTEXT = "review-loop/gate"
_GREEN = "success"
_RECOUNTING = "Counting the approvals again"


class _QueueEntry(NamedTuple):
    commit: str
    base: str
    number: int


class _GateStatus:
    def __init__(self, repo: GitHubRepository, commit: str, base: str, url: str) -> None:
        # A status belongs to a commit, so one earned against another base gets a context of its own.
        self._context = _CONTEXT if base == repo.protected else f"{_CONTEXT}/{base}"
        self._repo, self._commit, self._url = repo, commit, url

    def set(self, state: str, text: str) -> None:
        text = shorten(re.sub(r"[^\0-\uffff]", "?", printable(text)), 140)  # GitHub refuses more, or wider, characters.
        try:
            if self.latest() != (state, text):  # A commit takes only 1,000 statuses for each context.
                body = {"state": state, "context": self._context, "description": text, "target_url": self._url}
                self._repo.send("POST", f"/statuses/{self._commit}", **body)
                self._repo.log.done.append(f"Set the gate on {self._commit[:7]} to {state}: {text}")
        except RefusedError as refusal:
            self._repo.log.warnings.append(f"the gate's status ({state}: {text}) was not set: {refusal.fault}")
            self._repo.log.has_unreported_gate |= state != _GREEN

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Put any error in the status, so that a count that fails never leaves it green."""
        try:
            yield
        except Exception as error:
            why = error.fault if isinstance(error, Failure) else "a bug stopped it."
            with suppress(TransientError):
                self.set("pending" if isinstance(error, TransientError) else "error", f"Not checked: {why}")
            raise

    def latest(self) -> tuple[str, str]:
        """Return the state and its description. They are read each time, since another task may have set them."""
        with suppress(RefusedError):
            for status in self._repo.pages(f"/commits/{self._commit}/statuses"):
                if status["context"].casefold() == self._context.casefold():
                    return status["state"], status["description"] or ""
        return "", ""


def set_pull_status(repo: GitHubRepository, number: int, *, may_revoke: bool = False) -> None:
    pull = GitHubPull(repo, number)
    if not pull.is_open:
        return
    status = _GateStatus(repo, pull.head, pull.base, pull.data["html_url"])
    with status.reporting_errors():
        if may_revoke and status.latest()[0] == _GREEN:  # Withdraw it first, in case nothing more can be written.
            status.set("pending", _RECOUNTING)
        gate = decide_gate(pull)
        if not gate.is_met:
            status.set("pending", gate_sentence(gate))
            _fail_in_merge_queue(pull, gate_sentence(gate))
        elif other := _unapproved_pull_at_same_commit(pull):
            status.set("pending", f"Pull request {other} has the same commit, and lacks its approvals")
        else:
            status.set(_GREEN, gate_sentence(gate))
            _require_unchanged(pull)


def set_merge_queue_status(repo: GitHubRepository, commit: str) -> None:
    """A merge queue's commit also holds the pull requests ahead of its own, and its status can merge them all."""
    queue = _merge_queue(repo.fetch([f"{MERGE_QUEUE_PREFIX}*"]))
    own = next((entry for entry in queue if entry.commit == commit), None)
    if own is None:
        repo.log.done.append(f"Left {commit[:7]} alone: it is not in the merge queue.")
        return
    status = _GateStatus(repo, commit, own.base, f"{repo.url}/pull/{own.number}")
    with status.reporting_errors():
        included = (GitHubPull(repo, entry.number) for entry in queue if is_ancestor(repo.local, entry.commit, commit))
        pulls = [pull for pull in included if not pull.data["merged"]]
        for pull in pulls:
            if not (gate := decide_gate(pull)).is_met:
                status.set("failure", f"Pull request {pull.number}: {gate_sentence(gate)}")
                return
        status.set(_GREEN, "Every pull request in it has its approvals")
        for pull in pulls:
            _require_unchanged(pull)


def recheck_open_pulls(repo: GitHubRepository, before_push: str) -> None:
    """Recount wherever the status is green, or no count finished. After a push, do so only if it changed the rules."""
    if before_push and _current_rules(repo) == _rules_at(repo, before_push):
        return
    green, uncounted = [], []
    for pull in list(repo.pages("/pulls", state="open")):
        status = _GateStatus(repo, pull["head"]["sha"], pull["base"]["ref"], pull["html_url"])
        state, text = status.latest()
        if state == _GREEN:
            green.append(pull["number"])
            if before_push:  # Withdraw all of them first, since the recounts may not all finish.
                status.set("pending", _RECOUNTING)
        elif not text.startswith(STILL_NEEDS):
            uncounted.append(pull["number"])
    for number in (*green, *uncounted):
        try:
            set_pull_status(repo, number)
        except TransientError:
            raise
        except Failure as failure:
            repo.log.warnings.append(f"pull request {number} was not checked: {failure.fault}")


def _current_rules(repo: GitHubRepository) -> list[object]:
    return _rules_at(repo, repo.tip(repo.fetch(), repo.protected).commit)


def _rules_at(repo: GitHubRepository, commit: str) -> list[object]:
    """Return the object ids of the files that set the rules, to compare two commits by."""
    files = (CONFIG_FILE, LESSONS_FILE, *CODEOWNERS_FILES)
    return [repo.local.info(f"{commit}:{path}") for path in files] if repo.local.info(commit) else []


def _require_unchanged(pull: GitHubPull) -> None:
    """Another task may have withdrawn the status during this count, and this task has now overwritten that."""
    now, rules = pull.reread(), _current_rules(pull.repo)
    if (now.base, now.reviews, rules) != (pull.base, pull.reviews, _rules_at(pull.repo, pull.policy.ref.commit)):
        raise TransientError(f"pull request {pull.number} changed while its approvals were counted.")


def _unapproved_pull_at_same_commit(pull: GitHubPull) -> int | None:
    """Two pull requests for one commit share its status, so both need their approvals."""
    others = [number for number in pull.repo.open_pulls_at(pull.head, base=pull.base) if number != pull.number]
    return next((number for number in others if not decide_gate(GitHubPull(pull.repo, number)).is_met), None)


def _fail_in_merge_queue(pull: GitHubPull, why: str) -> None:
    queue = _merge_queue(pull.refs)
    own_commits = [entry.commit for entry in queue if entry.number == pull.number]
    for entry in queue:
        if any(is_ancestor(pull.repo.local, commit, entry.commit) for commit in own_commits):
            status = _GateStatus(pull.repo, entry.commit, entry.base, pull.data["html_url"])
            status.set("failure", f"Pull request {pull.number}: {why}")


def _merge_queue(refs: Refs) -> list[_QueueEntry]:
    pattern = rf"{REMOTE_PREFIX}{MERGE_QUEUE_PREFIX}(.+)/pr-(\d{{1,9}})-\w+"
    matches = ((re.fullmatch(pattern, branch), commit) for branch, commit in refs.branches.items())
    return [_QueueEntry(commit, base=found[1], number=int(found[2])) for found, commit in matches if found]
