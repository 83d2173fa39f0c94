"""What GitHub knows of who reviewed a pull request, who pushed to it, and who is in which team."""

from collections.abc import Iterator
from functools import cache
from urllib.parse import quote

from review_loop.bot.lessons_branch import teachers_of
from review_loop.bot.pull_request import GitHubPull
from review_loop.bot.repository import GitHubRepository, login_of
from review_loop.core.github.api import GitHubApi, Json, RefusedError, is_bot
from review_loop.router.gate.decide import Gate, ReviewState, SubmittedReview, SubmittedReviews, gate, named_owners
from review_loop.router.gate.same_change import why_outdated

# After these the diff may be another, though the head is the same.
_NEW_BASE = ("base_ref_changed", "automatic_base_change_succeeded", "base_ref_force_pushed")
_FORCED = "head_ref_force_pushed"


def gate_of(pull: GitHubPull) -> Gate:
    site, config = pull.site, pull.policy.config
    named = named_owners(pull.route, config)
    owners = [owner for owner in named if owner.startswith("@")]
    pushes, is_whole = _pushes(pull)
    forcers = [login_of(each, "actor") for each in pull.events if each["event"] == _FORCED]
    # Whoever taught a lesson is its author. The commits say who, and are believed only if the bot pushed them all.
    teachers, actors = teachers_of(pull), _pushers(pull, pushes)
    is_the_bots = is_whole and is_bot(pull.about) and set(actors) == {pull.author}
    ballot = SubmittedReviews(
        author=f"@{pull.author}",
        votes=tuple(_votes(pull, pushes if is_whole else [])),
        teams={team: members for team in owners if "/" in team and (members := _members(site, team)) is not None},
        pushers=(*actors, *forcers, *teachers * is_the_bots),
        named_in_commits=(*teachers, *(_named_in_commits(pull) if pull.reviews and not is_whole else ())),
        without_access=tuple(owner for owner in owners if "/" not in owner and not site.can_write(owner[1:])),
        without_account=tuple(owner for owner in named if owner not in owners),
    )
    return gate(pull.route, ballot, config)


def _votes(pull: GitHubPull, pushes: list[Json]) -> Iterator[SubmittedReview]:
    @cache
    def outdated(commit: str) -> str:
        pull.site.has_commit(commit)
        return why_outdated(pull.refs, pull.change, commit)

    latest = {login_of(each): each for each in pull.reviews if each["state"] != "COMMENTED"}
    for login, review in latest.items():
        vote = SubmittedReview(
            f"@{login}", ReviewState(review["state"].lower()), review.get("commit_id") or "", is_bot(review)
        )
        if login and vote.stance is ReviewState.APPROVED and not vote.is_bot:
            when = review.get("submitted_at") or ""
            # GitHub can point a review at a commit that was force-pushed after it, so the head at the time is checked.
            then = next((each["after"] for each in pushes if each["timestamp"] <= when), None)
            why = _overtaken(pull, vote.commit, when, is_dated=bool(then)) or outdated(vote.commit)
            vote = vote._replace(can_write=pull.site.can_write(login), outdated=why or (then and outdated(then)) or "")
        yield from [vote] * bool(login)


def _overtaken(pull: GitHubPull, commit: str, when: str, *, is_dated: bool) -> str:
    later = [each for each in pull.events if each["created_at"] > when]
    if any(each["event"] in _NEW_BASE for each in later):
        return "approved before the base branch was changed"
    forced = [each.get("commit_id") for each in later if each["event"] == _FORCED]
    if forced and not is_dated and commit in (*forced, pull.head):
        return "approved before a force-push, and GitHub does not say which commit"
    return ""


def _pushes(pull: GitHubPull) -> tuple[list[Json], bool]:
    """The pushes to the branch, newest first, and whether they run from its creation to its head."""
    pushes, ref = list[Json](), f"refs/heads/{pull.about['head']['ref']}"
    try:
        for each in pull.site.api.pages(f"/repos/{pull.source}/activity", ref=ref) if pull.source else ():
            if each["activity_type"] == "branch_deletion" and pushes and each["before"] == pushes[-1]["after"]:
                continue  # It was restored as it stood, so what went before is still in it.
            if each["activity_type"] == "branch_deletion":
                break
            pushes.append(each)
    except RefusedError:  # A private fork, or an older Enterprise Server.
        return pushes, False
    return pushes, bool(pushes) and (pushes[0]["after"], pushes[-1]["activity_type"]) == (pull.head, "branch_creation")


def _pushers(pull: GitHubPull, pushes: list[Json]) -> list[str]:
    """A branch may be used again. What was pushed before its last merge into this base is no part of this change."""
    since = ""
    if any(login_of(each, "actor") != pull.author for each in pushes):
        head = f"{pull.source.partition('/')[0]}:{pull.about['head']['ref']}"
        earlier = pull.site.pages("/pulls", state="closed", head=head, base=pull.base)
        merged = [each for each in earlier if each["merged_at"]]
        heads = {each["head"]["sha"] for each in merged}
        since = next((each["timestamp"] for each in pushes if each["after"] in heads), "")
    return [login_of(each, "actor") for each in pushes if each["timestamp"] > since]


def _named_in_commits(pull: GitHubPull) -> Iterator[str]:
    for commit in pull.site.pages(f"/pulls/{pull.number}/commits"):
        yield from (login_of(commit, "author"), login_of(commit, "committer"))


def _members(site: GitHubRepository, team: str) -> tuple[str, ...] | None:
    organisation, _, slug = (quote(part, safe="") for part in team[1:].partition("/"))
    api = GitHubApi(site.access.api_url, site.access.teams_token) if site.access.teams_token else site.api
    try:
        return tuple(each["login"] for each in api.pages(f"/orgs/{organisation}/teams/{slug}/members"))
    except RefusedError:
        fix = "Give the App the Members permission, or the Action a `teams-token`."
        site.log.warnings.append(f"the members of {team} could not be read. {fix}")
        return None
