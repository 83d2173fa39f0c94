"""Applying the route to a pull request: its risk label, and who is asked to review."""

from contextlib import suppress
from urllib.parse import quote

from review_loop.bot.pull_request import GitHubPull
from review_loop.bot.repository import login_of
from review_loop.core.github.api import RefusedError
from review_loop.core.levels import Level
from review_loop.core.policy.people import account_key
from review_loop.router.gate.decide import Gate

_COLOURS = {Level.LOW: "c2e0c6", Level.MEDIUM: "fbca04", Level.HIGH: "d93f0b"}
_MAX_REQUESTS = 10  # GitHub allows 15 review requests on a pull request, and people need some.


def set_risk_label(pull: GitHubPull) -> None:
    repo, level = pull.repo, pull.route.level
    present = {label["name"].casefold() for label in pull.data["labels"]}
    with repo.warn_if_refused("the risk label was not set"):
        if (name := f"risk: {level}") not in present:
            with suppress(RefusedError):  # The label exists already.
                repo.send("POST", "/labels", name=name, color=_COLOURS[level], description="Set by review-loop")
            repo.send("POST", f"/issues/{pull.number}/labels", labels=[name])
            repo.log.done.append(f"Labelled pull request {pull.number} {name}.")
        for old in present & {f"risk: {other}" for other in Level if other is not level}:
            repo.send("DELETE", f"/issues/{pull.number}/labels/{quote(old)}")


def request_reviewers(pull: GitHubPull, gate: Gate) -> None:
    """Ask each person once. Someone who was taken off the list, or has reviewed, is not asked again."""
    repo, route, config = pull.repo, pull.route, pull.policy.config
    if config.is_solo:
        return
    people = [person for need in gate.needs for person in need.people]
    people += [each.ask for each in route.lessons if each.ask and each.bearing.touched and each.level > Level.LOW]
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
    for account in list(dict.fromkeys(accounts))[:_MAX_REQUESTS]:  # One at a time: one refusal fails a whole request.
        if account not in map(account_key, not_to_ask):
            body = {"team_reviewers": [account.partition("/")[2]]} if "/" in account else {"reviewers": [account]}
            with repo.warn_if_refused(f"@{account} was not asked to review"):
                repo.send("POST", f"/pulls/{pull.number}/requested_reviewers", **body)
                repo.log.done.append(f"Asked @{account} to review pull request {pull.number}.")
