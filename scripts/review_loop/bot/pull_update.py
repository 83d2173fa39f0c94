"""Bringing a pull request up to date: its commands, risk label and reviewers, and the panel's review if one is due."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

from review_loop.bot.escaping import escape_line
from review_loop.bot.gate import decide_gate
from review_loop.bot.inline_comments import post_inline_comments
from review_loop.bot.markers import SummaryMarker
from review_loop.bot.pull_request import GitHubPull
from review_loop.bot.repository import GitHubRepository, login_of
from review_loop.bot.slash_commands import answer_commands
from review_loop.bot.summary import SummaryComment, not_reviewed_section, reviewed_section, route_text
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Finding
from review_loop.core.findings.store import released_findings
from review_loop.core.github.api import RefusedError, TransientError
from review_loop.core.ledger.database import open_ledger
from review_loop.core.levels import Level
from review_loop.core.models.catalogue import HOST, default_backend
from review_loop.core.policy.config import account_key
from review_loop.core.text import list_first
from review_loop.panel import start, store
from review_loop.panel.engine import advance
from review_loop.panel.members import PanelOptions
from review_loop.panel.receipt import ReviewResult, review_result
from review_loop.panel.review import EARLIER
from review_loop.router.gate.decide import Gate
from review_loop.router.gate.same_change import is_same_change

_LABEL_COLOURS = {Level.LOW: "c2e0c6", Level.MEDIUM: "fbca04", Level.HIGH: "d93f0b"}
_MAX_REVIEW_REQUESTS = 10  # GitHub allows 15 review requests on a pull request, and people need some.


def update_pull(repo: GitHubRepository, number: int) -> None:
    pull = GitHubPull(repo, number)
    summary = SummaryComment(pull)
    last = summary.previous.marker
    latest_request = answer_commands(pull, last)
    if not pull.is_open:
        return
    try:
        gate = decide_gate(pull)
    except TransientError:
        raise
    except Failure as failure:
        top = f"### Not routed\n\nThe gate stays unmet, since {escape_line(failure.fault)}"
        top += f"\n\nTo fix it: {escape_line(failure.fix)}"
        summary.update(top, not_reviewed_section("it could not be routed.", last))
        raise
    top, config = route_text(pull, gate), pull.policy.config.github
    if config.labels and pull.change.files:
        _set_risk_label(pull)
    if config.request_reviewers and not pull.data.get("draft"):
        _request_reviewers(pull, gate)
    is_requested = latest_request > last.answered_request
    # Review each combination of change, merge base and mode once, even if it failed, to avoid paying twice.
    has_same_setup = (last.mode or "post", last.base) == (config.mode, pull.change.base.commit)
    if not is_requested and has_same_setup and _is_about_this_change(pull, last):
        summary.update(top, summary.previous)
        return
    if why := _why_not_review(pull, is_requested=is_requested):
        summary.update(top, not_reviewed_section(why, last))
        return
    defects = [finding for finding in last.findings or () if finding.is_defect]  # A workflow starts with no ledger.
    earlier = defects if defects and _is_about_this_change(pull, last) else []
    summary.update(top, not_reviewed_section(f"it is still reading {pull.head[:7]}.", last))
    try:
        result = _run_panel(pull, earlier)
    except (TransientError, RefusedError):
        raise
    except Failure as failure:
        repo.log.warnings.append(f"the panel did not run: {failure.fault} Fix: {failure.fix}")
        summary.update(top, not_reviewed_section(escape_line(failure.fault), last))
        return
    if repo.access.is_stopping():
        raise TransientError("the review was stopped, and what was read is kept.")
    if pull.has_moved():
        raise TransientError(f"pull request {number} moved during its review, so those findings were not posted.")
    if why := _why_held_back(pull):
        summary.update(top, not_reviewed_section(why, last))
    else:
        summary.update(top, reviewed_section(pull, result, post_inline_comments(pull, result.findings), latest_request))


def _is_about_this_change(pull: GitHubPull, last: SummaryMarker) -> bool:
    head, base = last.head or "", last.base or ""
    has_commits = pull.repo.fetch_commit(head) and pull.repo.fetch_commit(base)
    return has_commits and is_same_change(pull.refs, pull.change, head, base)


def _why_not_review(pull: GitHubPull, *, is_requested: bool) -> str:
    config = pull.policy.config.github
    if not pull.change.files:
        return "there is nothing to read."
    if config.mode == "drop":
        return f"`github.mode` is `drop` on {escape_line(pull.policy.ref.name)}, so no model reads it."
    if not _backend(pull):
        return "no model is set up."
    if pull.data.get("draft") and not (config.drafts or is_requested):
        return "this is a draft. Mark it ready, or comment `/review`."
    if pull.is_fork and not (config.forks or is_requested):
        return "it comes from a fork. Someone with write access can comment `/review`."
    return _why_held_back(pull)


def _why_held_back(pull: GitHubPull) -> str:
    apprentices = pull.awaited_apprentices()
    return f"its findings wait for the review of {escape_line(list_first(apprentices))}." if apprentices else ""


def _run_panel(pull: GitHubPull, earlier: Sequence[Finding]) -> ReviewResult:
    """The `earlier` findings are checked again, even if no reviewer repeats them."""
    repository, policy = pull.repo.local, pull.policy
    with open_ledger(repository) as ledger:
        last = store.latest_on(ledger, pull.change.head_name)
    now = (pull.change.base.commit, pull.head, policy.ref.commit)
    if last and last.run and (last.origin.base, last.origin.head, last.origin.policy) == now:
        start.prepare_resume(repository, run := last.run)
    else:
        planned = start.plan_review(pull.change, policy, str(pull.data["title"]), pull.route)
        planned = start.with_members(planned, PanelOptions(str(_backend(pull))), recalled=earlier)
        if any(member.is_hosted for member in planned.review.members if member.role != EARLIER):
            raise Failure("the config uses a host's sub-agents, and the bot has none.", "name another back end")
        run = start.record_review(planned)
    advance(run, policy, is_wanted=_StillWanted(pull))
    with open_ledger(repository) as ledger:
        released = released_findings(ledger)
        return review_result(store.released_review(ledger, released, run), released.findings)


def _backend(pull: GitHubPull) -> str | None:
    configured = pull.policy.config.review.backend
    return default_backend() if configured in (None, HOST) else configured


class _StillWanted:
    """A thread-safe check, before each model call, that the review is still needed. It polls GitHub every 10 s."""

    def __init__(self, pull: GitHubPull) -> None:
        self._pull, self._lock = pull, threading.Lock()
        self._checked_at, self._has_moved = time.monotonic(), False

    def __call__(self) -> bool:
        with self._lock:
            if not self._has_moved and time.monotonic() - self._checked_at > 10:
                self._checked_at = time.monotonic()
                with suppress(Failure):  # `has_moved` is checked again before anything is posted.
                    self._has_moved = self._pull.has_moved()
        return not self._has_moved and not self._pull.repo.access.is_stopping()


def _set_risk_label(pull: GitHubPull) -> None:
    repo, level = pull.repo, pull.route.level
    present = {label["name"].casefold() for label in pull.data["labels"]}
    with repo.warn_if_refused("the risk label was not set"):
        if (name := f"risk: {level}") not in present:
            with suppress(RefusedError):  # The label exists already.
                repo.send("POST", "/labels", name=name, color=_LABEL_COLOURS[level], description="Set by review-loop")
            repo.send("POST", f"/issues/{pull.number}/labels", labels=[name])
            repo.log.done.append(f"Labelled pull request {pull.number} {name}.")
        for old in present & {f"risk: {other}" for other in Level if other is not level}:
            repo.send("DELETE", f"/issues/{pull.number}/labels/{quote(old)}")


def _request_reviewers(pull: GitHubPull, gate: Gate) -> None:
    repo, route, config = pull.repo, pull.route, pull.policy.config
    if config.is_solo:
        return
    people = [person for need in gate.needs for person in need.people]
    people += [each.ask for each in route.lessons if each.ask and each.applicable.touched and each.level > Level.LOW]
    people += [question.ask for question in route.questions if question.ask]
    accounts = [account_key(handle) for handle in map(config.people.handle, people) if handle.startswith("@")]
    requests = [event for event in pull.events if event["event"] == "review_requested"]
    teams = [*(pull.data.get("requested_teams") or ()), *(request.get("requested_team") for request in requests)]
    not_to_ask = [
        pull.author,
        *config.agents,
        *map(login_of, pull.reviews),
        *(user["login"] for user in pull.data.get("requested_reviewers") or ()),
        *(login_of(request, "requested_reviewer") for request in requests),
        *(f"{repo.owner}/{team['slug']}" for team in teams if team),
    ]
    for account in list(dict.fromkeys(accounts))[:_MAX_REVIEW_REQUESTS]:  # Singly: one refusal fails a batch.
        if account not in map(account_key, not_to_ask):
            body = {"team_reviewers": [account.partition("/")[2]]} if "/" in account else {"reviewers": [account]}
            with repo.warn_if_refused(f"@{account} was not asked to review"):
                repo.send("POST", f"/pulls/{pull.number}/requested_reviewers", **body)
                repo.log.done.append(f"Asked @{account} to review pull request {pull.number}.")
