"""The gate as a commit status. It turns green only after a whole, current count."""

import re
from contextlib import suppress
from typing import NamedTuple

from review_loop.bot.approvals import gate_of
from review_loop.bot.pull_request import QUEUE, GitHubPull
from review_loop.bot.repository import BRANCHES, GitHubRepository
from review_loop.core.errors import Failure
from review_loop.core.git.log import is_ancestor
from review_loop.core.git.refs import Refs
from review_loop.core.github.api import RefusedError, TransientError
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.output.escape import printable
from review_loop.core.policy.floor import CODEOWNERS_FILES, CONFIG_FILE
from review_loop.core.text import shorten
from review_loop.router.gate.report import STILL_NEEDS, gate_sentence

CONTEXT = "review-loop/gate"
_LONGEST = 140
_GREEN = "success"
_COUNTING = "Counting the approvals again"


class _QueueEntry(NamedTuple):
    commit: str
    base: str
    number: int


class _GateStatus:
    def __init__(self, site: GitHubRepository, commit: str, base: str, url: str) -> None:
        # A status belongs to a commit, so one earned against another base must not pass for this one's.
        self._context = CONTEXT if base == site.protected else f"{CONTEXT}/{base}"
        self._site, self._commit, self._url = site, commit, url

    def set(self, state: str, text: str) -> None:
        text = shorten(re.sub(r"[^\0-\uffff]", "?", printable(text)), _LONGEST)  # GitHub refuses wider characters.
        try:
            if self.latest() != (state, text):  # A commit takes only 1,000 for each context.
                body = {"state": state, "context": self._context, "description": text, "target_url": self._url}
                self._site.send("POST", f"/statuses/{self._commit}", **body)
                self._site.log.done.append(f"Set the gate on {self._commit[:7]} to {state}: {text}")
        except RefusedError as refusal:
            self._site.log.warnings.append(f"the gate's status ({state}: {text}) was not set: {refusal.fault}")
            self._site.log.is_gate_unheard |= state != _GREEN

    def fail(self, failure: BaseException) -> None:
        why = failure.fault if isinstance(failure, Failure) else "a bug stopped it."
        with suppress(TransientError):
            self.set("pending" if isinstance(failure, TransientError) else "error", f"Not checked: {why}")

    def latest(self) -> tuple[str, str]:
        """Read each time, since another task may have written since."""
        with suppress(RefusedError):
            for each in self._site.pages(f"/commits/{self._commit}/statuses"):
                if each["context"].casefold() == self._context.casefold():
                    return each["state"], each["description"] or ""
        return "", ""


def check_pull(site: GitHubRepository, number: int, *, doubts: bool = False) -> None:
    pull = GitHubPull(site, number)
    if not pull.is_open:
        return
    status = _GateStatus(site, pull.head, pull.base, pull.about["html_url"])
    try:
        if doubts and status.latest()[0] == _GREEN:  # First, in case nothing more can be written.
            status.set("pending", _COUNTING)
        decided = gate_of(pull)
        if not decided.is_met:
            status.set("pending", gate_sentence(decided))
            _stop_in_queue(pull, gate_sentence(decided))
        elif twin := _unmet_twin(pull):
            status.set("pending", f"Pull request {twin} has the same commit, and lacks its approvals")
        else:
            status.set(_GREEN, gate_sentence(decided))
            _require_unchanged([pull])
    except Exception as failure:
        status.fail(failure)
        raise


def check_queued(site: GitHubRepository, commit: str) -> None:
    """A queue's commit holds the pull requests ahead of its own too, and they may all be merged on its word."""
    queue = _queue(site.fetch([f"{QUEUE}*"]))
    own = next((each for each in queue if each.commit == commit), None)
    if own is None:
        site.log.done.append(f"Left {commit[:7]} alone: it is not in the merge queue.")
        return
    status = _GateStatus(site, commit, own.base, f"{site.url}/pull/{own.number}")
    try:
        held = (
            GitHubPull(site, each.number) for each in queue if is_ancestor(site.repository, each.commit, own.commit)
        )
        pulls = [pull for pull in held if not pull.about["merged"]]
        for pull in pulls:
            if not (decided := gate_of(pull)).is_met:
                status.set("failure", f"Pull request {pull.number}: {gate_sentence(decided)}")
                return
        status.set(_GREEN, "Every pull request in it has its approvals")
        _require_unchanged(pulls)
    except Exception as failure:
        status.fail(failure)
        raise


def sweep(site: GitHubRepository, before: str) -> None:
    """Counts again where the status is green, or no count's result. After a push, only if it changed the rules."""
    if before and _rules_at(site, site.tip(site.fetch(), site.protected).commit) == _rules_at(site, before):
        return
    green, unsettled = [], []
    for each in list(site.pages("/pulls", state="open")):
        status = _GateStatus(site, each["head"]["sha"], each["base"]["ref"], each["html_url"])
        state, text = status.latest()
        if state == _GREEN:
            green.append(each["number"])
            if before:  # All of them first, since the counts may not all get done.
                status.set("pending", _COUNTING)
        elif not text.startswith(STILL_NEEDS):
            unsettled.append(each["number"])
    for number in (*green, *unsettled):
        try:
            check_pull(site, number)
        except TransientError:
            raise
        except Failure as failure:
            site.log.warnings.append(f"pull request {number} was not checked: {failure.fault}")


def _rules_at(site: GitHubRepository, commit: str) -> list[object]:
    files = (CONFIG_FILE, LESSONS_FILE, *CODEOWNERS_FILES)
    return [site.repository.info(f"{commit}:{path}") for path in files] if site.repository.info(commit) else []


def _require_unchanged(pulls: list[GitHubPull]) -> None:
    """Another task may have withdrawn the status while this one counted, and this one has now written over that."""
    for pull in pulls:
        site, now = pull.site, GitHubPull(pull.site, pull.number)
        rules = _rules_at(site, site.tip(site.fetch(), site.protected).commit)
        if (now.base, now.reviews, rules) != (pull.base, pull.reviews, _rules_at(site, pull.policy.ref.commit)):
            raise TransientError(f"pull request {pull.number} changed while its approvals were counted.")


def _unmet_twin(pull: GitHubPull) -> int | None:
    """Two pull requests for one commit share its status."""
    listed = pull.site.pages("/pulls", state="open", base=pull.base)
    twins = [each["number"] for each in listed if each["head"]["sha"] == pull.head and each["number"] != pull.number]
    return next((number for number in twins if not gate_of(GitHubPull(pull.site, number)).is_met), None)


def _stop_in_queue(pull: GitHubPull, why: str) -> None:
    queue = _queue(pull.refs)
    for own in (each for each in queue if each.number == pull.number):
        for each in queue:
            if is_ancestor(pull.site.repository, own.commit, each.commit):
                status = _GateStatus(pull.site, each.commit, each.base, pull.about["html_url"])
                status.set("failure", f"Pull request {pull.number}: {why}")


def _queue(refs: Refs) -> list[_QueueEntry]:
    names = {re.fullmatch(rf"{BRANCHES}{QUEUE}(.+)/pr-(\d{{1,9}})-\w+", x): y for x, y in refs.branches.items()}
    return [_QueueEntry(commit, name[1], int(name[2])) for name, commit in names.items() if name]
