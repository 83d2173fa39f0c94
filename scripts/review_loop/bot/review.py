"""Whether the panel reviews a pull request, and running it."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from review_loop.bot.escaping import escape_line
from review_loop.bot.inline_comments import recalled
from review_loop.bot.pull_request import GitHubPull
from review_loop.bot.repository import login_of
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Finding
from review_loop.core.findings.store import released_findings
from review_loop.core.github.api import Json
from review_loop.core.ledger.database import open_ledger
from review_loop.core.models.catalogue import HOST, default_backend
from review_loop.core.policy.people import account_key
from review_loop.core.text import list_first
from review_loop.panel import start, store
from review_loop.panel.engine import advance
from review_loop.panel.members import PanelOptions, choose_members
from review_loop.panel.receipt import ReviewResult, review_result
from review_loop.panel.rereview import with_recalled
from review_loop.panel.review import Budget, is_defect
from review_loop.router.gate.same_change import is_same_change
from review_loop.router.report import route_shown

_LOOK_EVERY = 10  # Seconds.


def is_reviewed(pull: GitHubPull, memory: Json, asked: int) -> bool:
    """One attempt for each change, merge base and mode, whatever came of it, so that no event pays for it again."""
    if memory.get("mode", "post") != pull.policy.config.github.mode:
        return False
    has_same_base = memory.get("base") == pull.change.base.commit
    return has_same_base and asked <= memory.get("asked", 0) and _is_of_this_change(pull, memory)


def earlier_defects(pull: GitHubPull, memory: Json) -> list[Finding]:
    """The bugs and blockers in the last summary, if it was of the same change. A workflow starts with no ledger."""
    defects = [each for each in map(recalled, memory.get("findings", ())) if each and is_defect(each)]
    return defects if defects and _is_of_this_change(pull, memory) else []


def _is_of_this_change(pull: GitHubPull, memory: Json) -> bool:
    head, base = str(memory.get("head")), str(memory.get("base"))
    is_here = pull.site.has_commit(head) and pull.site.has_commit(base)
    return is_here and is_same_change(pull.refs, pull.change, head, base)


def objection(pull: GitHubPull, *, asked: bool) -> str:
    """Why the panel does not sit. Empty if it does."""
    config = pull.policy.config
    if not pull.change.files:
        return "there is nothing to read."
    if config.github.mode == "drop":
        return f"`github.mode` is `drop` on {escape_line(pull.policy.ref.name)}, so no model reads it."
    if not _backend(pull):
        return "no model is set up."
    if pull.about.get("draft") and not (config.github.drafts or asked):
        return "this is a draft. Mark it ready, or comment `/review`."
    if pull.is_fork and not (config.github.forks or asked):
        return "it comes from a fork. Someone with write access can comment `/review`."
    return held_for_apprentices(pull)


def held_for_apprentices(pull: GitHubPull) -> str:
    """R11. It is read afresh, since one may be asked to review at any moment."""
    config = pull.policy.config
    if not config.apprentices:
        return ""
    now = GitHubPull(pull.site, pull.number)
    named = {account_key(config.people.handle(each)) for each in config.apprentices}
    # A reply in a thread is a review to GitHub, and may take them off its list. So the events say who was asked.
    begun = {each["pull_request_review_id"] for each in now.inline_comments if not each.get("in_reply_to_id")}
    named -= {
        account_key(login_of(x)) for x in now.reviews if x["state"] != "COMMENTED" or x["body"] or x["id"] in begun
    }
    last = {login_of(each, "requested_reviewer"): each["event"] for each in now.events}
    asked = [f"@{who}" for who, event in last.items() if event == "review_requested" and account_key(who) in named]
    return f"its findings wait for the review of {escape_line(list_first(asked))}." if asked else ""


def review(pull: GitHubPull, earlier: Sequence[Finding]) -> ReviewResult:
    """`earlier` are checked again, even if no reviewer repeats them."""
    repository, policy = pull.site.repository, pull.policy
    with open_ledger(repository) as ledger:
        last = store.latest_on(ledger, pull.change.head_name)
    now = (pull.change.base.commit, pull.head, policy.ref.commit)
    if last and last.run and (last.origin.base, last.origin.head, last.origin.policy) == now:
        start.take_up(repository, run := last.run, Budget())
    else:
        shown = route_shown(pull.route, pull.change, policy)
        drafted = start.draft(pull.change, policy, pull.route, shown, str(pull.about["title"]))
        seats = choose_members(pull.route.level, PanelOptions(str(_backend(pull))), policy.config.review)
        if any(seat.is_hosted for seat in seats):
            raise Failure("the config seats a host's sub-agents, and the bot has none.", "name another back end")
        drafted = start.with_earlier_work(drafted._replace(review=replace(drafted.review, seats=seats)))
        if last is None:
            drafted = drafted._replace(review=with_recalled(drafted.review, earlier))
        start.require_ready(repository.root, seats, drafted.review.budget, policy.config.review)
        run = start.record(drafted)
    advance(repository, run, policy, date.today(), lambda _seat, _news: None, _StillWanted(pull))
    with open_ledger(repository) as ledger:
        given = released_findings(ledger)
        return review_result(store.released_review(ledger, given, run), given.findings)


def _backend(pull: GitHubPull) -> str | None:
    named = pull.policy.config.review.backend
    return default_backend() if named in (None, HOST) else named


class _StillWanted:
    """Whether the review is still wanted. The seats ask, each from its own thread, before they call a model."""

    def __init__(self, pull: GitHubPull) -> None:
        self._pull, self._lock = pull, threading.Lock()
        self._looked, self._has_moved = time.monotonic(), False

    def __call__(self) -> bool:
        with self._lock:
            if not self._has_moved and time.monotonic() - self._looked > _LOOK_EVERY:
                self._looked = time.monotonic()
                with suppress(Failure):  # It is looked at again before anything is posted.
                    self._has_moved = self._pull.has_moved()
        return not self._has_moved and not self._pull.site.access.is_stopping()
