"""Bringing what the bot has said on a pull request up to date.

The route's effects on a pull request: its label, and who is asked to review.
"""

from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

from review_loop.bot import review
from review_loop.bot.approvals import gate_of
from review_loop.bot.escaping import escape_line
from review_loop.bot.inline_comments import post_inline
from review_loop.bot.pull_request import GitHubPull
from review_loop.bot.repository import GitHubRepository, login_of
from review_loop.bot.slash_commands import answer_commands
from review_loop.bot.summary import PanelSection, SummaryComment, failure_text, route_text
from review_loop.bot.summary_findings import not_reviewed, reviewed
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Finding
from review_loop.core.github.api import RefusedError, TransientError
from review_loop.core.levels import Level
from review_loop.core.policy.people import account_key
from review_loop.router.gate.decide import Gate

_COLOURS = {Level.LOW: "c2e0c6", Level.MEDIUM: "fbca04", Level.HIGH: "d93f0b"}
_MOST_ASKED = 10  # GitHub allows 15 requests on a pull request, and people need some.


def set_label(pull: GitHubPull) -> None:
    site, level = pull.site, pull.route.level
    present = {each["name"].casefold() for each in pull.about["labels"]}
    with site.optional("the risk label was not set"):
        if (name := f"risk: {level}") not in present:
            with suppress(RefusedError):  # It exists.
                site.send("POST", "/labels", name=name, color=_COLOURS[level], description="Set by review-loop")
            site.send("POST", f"/issues/{pull.number}/labels", labels=[name])
            site.log.done.append(f"Labelled pull request {pull.number} {name}.")
        for old in present & {f"risk: {each}" for each in Level if each is not level}:
            site.send("DELETE", f"/issues/{pull.number}/labels/{quote(old)}")


def request_reviewers(pull: GitHubPull, gate: Gate) -> None:
    """Each is asked once. Whoever was taken off the list, or has reviewed, is left in peace."""
    site, route, config = pull.site, pull.route, pull.policy.config
    if config.is_solo:
        return
    named = [person for need in gate.needs for person in need.people]
    named += [x.ask for x in route.lessons if x.ask and x.bearing.touched and x.level > Level.LOW]
    named += [each.ask for each in route.questions if each.ask]
    handles = (config.people.handle(each) for each in named)
    wanted = list(dict.fromkeys(account_key(each) for each in handles if each.startswith("@")))[:_MOST_ASKED]
    owner = site.name.partition("/")[0]
    requests = [each for each in pull.events if each["event"] == "review_requested"]
    teams = [*(pull.about.get("requested_teams") or ()), *filter(None, (x.get("requested_team") for x in requests))]
    settled = [
        pull.author,
        *config.agents,
        *map(login_of, pull.reviews),
        *(each["login"] for each in pull.about.get("requested_reviewers") or ()),
        *(login_of(each, "requested_reviewer") for each in requests),
        *(f"{owner}/{each['slug']}" for each in teams),
    ]
    for key in (each for each in wanted if each not in map(account_key, settled)):
        _, is_team, slug = key.partition("/")
        with site.optional(f"@{key} was not asked to review"):  # One at a time: one refusal fails a whole request.
            asked = {"team_reviewers": [slug]} if is_team else {"reviewers": [key]}
            site.send("POST", f"/pulls/{pull.number}/requested_reviewers", **asked)
            site.log.done.append(f"Asked @{key} to review pull request {pull.number}.")


def talk(site: GitHubRepository, number: int) -> None:
    pull = GitHubPull(site, number)
    summary = SummaryComment(pull)
    asked, served = answer_commands(pull, summary.part.memory), summary.part.memory.get("asked", 0)
    if not pull.is_open:
        return
    try:
        gate = gate_of(pull)
    except TransientError:
        raise
    except Failure as failure:
        summary.show(failure_text(failure), not_reviewed("it could not be routed.", served))
        raise
    top, config = route_text(pull, gate), pull.policy.config.github
    if config.labels and pull.change.files:
        set_label(pull)
    if config.request_reviewers and not pull.about.get("draft"):
        request_reviewers(pull, gate)
    if review.is_reviewed(pull, summary.part.memory, asked):
        summary.show(top, summary.part)
        return
    if why := review.objection(pull, asked=asked > served):
        summary.show(top, not_reviewed(why, served))
        return
    earlier = review.earlier_defects(pull, summary.part.memory)
    summary.show(top, not_reviewed(f"it is still reading {pull.head[:7]}.", served))
    summary.show(top, _review(pull, earlier, asked, served))


def _review(pull: GitHubPull, earlier: Sequence[Finding], asked: int, served: int) -> PanelSection:
    try:
        result = review.review(pull, earlier)
    except (TransientError, RefusedError):
        raise
    except Failure as failure:
        pull.site.log.warnings.append(f"the panel did not sit: {failure.fault} Fix: {failure.fix}")
        return not_reviewed(escape_line(failure.fault), served)
    if pull.site.access.is_stopping():
        raise TransientError("the review was stopped, and what was read is kept.")
    if pull.has_moved():
        raise TransientError(f"pull request {pull.number} moved during its review, so those findings were not posted.")
    if why := review.held_for_apprentices(pull):
        return not_reviewed(why, served)
    return reviewed(pull, result, post_inline(pull, result.findings), asked)
