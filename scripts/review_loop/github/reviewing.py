"""Whether the panel reviews a pull request, and running it."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from review_loop.errors import Failure
from review_loop.findings.model import Finding
from review_loop.findings.store import released
from review_loop.gate.sameness import is_same_change
from review_loop.github.api import Json
from review_loop.github.inline import recalled
from review_loop.github.pull import Pull
from review_loop.github.site import login_of
from review_loop.github.text import inert
from review_loop.ledger.database import open_ledger
from review_loop.models.catalogue import HOST, default_backend
from review_loop.panel import start, store
from review_loop.panel.carry import with_recalled
from review_loop.panel.engine import advance
from review_loop.panel.model import Budget, is_defect
from review_loop.panel.receipt import Result, result_of
from review_loop.panel.seating import Wishes, seats_for
from review_loop.policy.people import account_key
from review_loop.render.route import route_shown
from review_loop.text import some

_LOOK_EVERY = 10  # Seconds.


def is_reviewed(pull: Pull, memory: Json, asked: int) -> bool:
    """One attempt for each change, merge base and mode, whatever came of it, so that no event pays for it again."""
    if memory.get("mode", "post") != pull.policy.config.github.mode:
        return False
    has_same_base = memory.get("base") == pull.change.base.commit
    return has_same_base and asked <= memory.get("asked", 0) and _is_of_this_change(pull, memory)


def earlier_defects(pull: Pull, memory: Json) -> list[Finding]:
    """The bugs and blockers in the last summary, if it was of the same change. A workflow starts with no ledger."""
    defects = [each for each in map(recalled, memory.get("findings", ())) if each and is_defect(each)]
    return defects if defects and _is_of_this_change(pull, memory) else []


def _is_of_this_change(pull: Pull, memory: Json) -> bool:
    head, base = str(memory.get("head")), str(memory.get("base"))
    is_here = pull.site.has_commit(head) and pull.site.has_commit(base)
    return is_here and is_same_change(pull.refs, pull.change, head, base)


def objection(pull: Pull, *, asked: bool) -> str:
    """Why the panel does not sit. Empty if it does."""
    config = pull.policy.config
    if not pull.change.files:
        return "there is nothing to read."
    if config.github.mode == "drop":
        return f"`github.mode` is `drop` on {inert(pull.policy.ref.name)}, so no model reads it."
    if not _backend(pull):
        return "no model is set up."
    if pull.about.get("draft") and not (config.github.drafts or asked):
        return "this is a draft. Mark it ready, or comment `/review`."
    if pull.is_fork and not (config.github.forks or asked):
        return "it comes from a fork. Someone with write access can comment `/review`."
    return held_for_apprentices(pull)


def held_for_apprentices(pull: Pull) -> str:
    """R11. It is read afresh, since one may be asked to review at any moment."""
    config = pull.policy.config
    if not config.apprentices:
        return ""
    now = Pull(pull.site, pull.number)
    named = {account_key(config.people.handle(each)) for each in config.apprentices}
    # A reply in a thread is a review to GitHub, and may take them off its list. So the events say who was asked.
    begun = {each["pull_request_review_id"] for each in now.inline_comments if not each.get("in_reply_to_id")}
    named -= {
        account_key(login_of(x)) for x in now.reviews if x["state"] != "COMMENTED" or x["body"] or x["id"] in begun
    }
    last = {login_of(each, "requested_reviewer"): each["event"] for each in now.events}
    asked = [f"@{who}" for who, event in last.items() if event == "review_requested" and account_key(who) in named]
    return f"its findings wait for the review of {inert(some(asked))}." if asked else ""


def review(pull: Pull, earlier: Sequence[Finding]) -> Result:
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
        seats = seats_for(pull.route.level, Wishes(str(_backend(pull))), policy.config.review)
        if any(seat.is_hosted for seat in seats):
            raise Failure("the config seats a host's sub-agents, and the bot has none.", "name another back end")
        drafted = start.with_earlier_work(drafted._replace(review=replace(drafted.review, seats=seats)))
        if last is None:
            drafted = drafted._replace(review=with_recalled(drafted.review, earlier))
        start.require_ready(repository.root, seats, drafted.review.budget, policy.config.review)
        run = start.record(drafted)
    advance(repository, run, policy, date.today(), lambda _seat, _news: None, _Watch(pull))
    with open_ledger(repository) as ledger:
        given = released(ledger)
        return result_of(store.released_review(ledger, given, run), given.findings)


def _backend(pull: Pull) -> str | None:
    named = pull.policy.config.review.backend
    return default_backend() if named in (None, HOST) else named


class _Watch:
    """Whether the review is still wanted. The seats ask, each from its own thread, before they call a model."""

    def __init__(self, pull: Pull) -> None:
        self._pull, self._lock = pull, threading.Lock()
        self._looked, self._has_moved = time.monotonic(), False

    def __call__(self) -> bool:
        with self._lock:
            if not self._has_moved and time.monotonic() - self._looked > _LOOK_EVERY:
                self._looked = time.monotonic()
                with suppress(Failure):  # It is looked at again before anything is posted.
                    self._has_moved = self._pull.has_moved()
        return not self._has_moved and not self._pull.site.access.is_stopping()
