"""The route's effects on a pull request: its label, and who is asked to review."""

from contextlib import suppress
from urllib.parse import quote

from review_loop.gate.model import Gate
from review_loop.github.faults import Refused
from review_loop.github.pull import Pull
from review_loop.github.site import login_of
from review_loop.levels import Level
from review_loop.policy.people import account_key

_COLOURS = {Level.LOW: "c2e0c6", Level.MEDIUM: "fbca04", Level.HIGH: "d93f0b"}
_MOST_ASKED = 10  # GitHub allows 15 requests on a pull request, and people need some.


def set_label(pull: Pull) -> None:
    site, level = pull.site, pull.route.level
    present = {each["name"].casefold() for each in pull.about["labels"]}
    with site.optional("the risk label was not set"):
        if (name := f"risk: {level}") not in present:
            with suppress(Refused):  # It exists.
                site.send("POST", "/labels", name=name, color=_COLOURS[level], description="Set by review-loop")
            site.send("POST", f"/issues/{pull.number}/labels", labels=[name])
            site.log.done.append(f"Labelled pull request {pull.number} {name}.")
        for old in present & {f"risk: {each}" for each in Level if each is not level}:
            site.send("DELETE", f"/issues/{pull.number}/labels/{quote(old)}")


def request_reviewers(pull: Pull, gate: Gate) -> None:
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
