"""Gathering the gate's input from GitHub: who reviewed a pull request, who pushed to it, and who is in which team."""

from collections.abc import Iterator
from functools import cache
from urllib.parse import quote

from review_loop.bot.lessons_branch import lesson_teachers
from review_loop.bot.pull_request import GitHubPull
from review_loop.bot.repository import GitHubRepository, login_of
from review_loop.core.github.api import GitHubApi, Json, RefusedError, is_bot
from review_loop.router.gate.decide import Gate, ReviewState, SubmittedReview, SubmittedReviews, gate, named_owners
from review_loop.router.gate.same_change import why_outdated

# After one of these events the diff may differ, though the head is the same.
_BASE_CHANGES = ("base_ref_changed", "automatic_base_change_succeeded", "base_ref_force_pushed")
_FORCE_PUSH = "head_ref_force_pushed"


def decide_gate(pull: GitHubPull) -> Gate:
    repo, config = pull.repo, pull.policy.config
    owners = named_owners(pull.route, config)
    accounts = [owner for owner in owners if owner.startswith("@")]
    pushes, is_complete = _branch_pushes(pull)
    pushers = _pushers_since_last_merge(pull, pushes)
    # Whoever taught a lesson is its author. The commits say who, and are believed only if the bot pushed them all.
    teachers = lesson_teachers(pull)
    trusted_teachers = teachers if is_complete and is_bot(pull.data) and set(pushers) == {pull.author} else ()
    force_pushers = [login_of(event, "actor") for event in pull.events if event["event"] == _FORCE_PUSH]
    reviews = SubmittedReviews(
        author=f"@{pull.author}",
        votes=tuple(_latest_reviews(pull, pushes if is_complete else [])),
        teams={
            team: members for team in accounts if "/" in team and (members := _team_members(repo, team)) is not None
        },
        pushers=(*pushers, *force_pushers, *trusted_teachers),
        named_in_commits=(*teachers, *(_commit_authors(pull) if pull.reviews and not is_complete else ())),
        without_access=tuple(owner for owner in accounts if "/" not in owner and not repo.can_write(owner[1:])),
        without_account=tuple(owner for owner in owners if owner not in accounts),
    )
    return gate(pull.route, reviews, config)


def _latest_reviews(pull: GitHubPull, pushes: list[Json]) -> Iterator[SubmittedReview]:
    @cache
    def why_differs(commit: str) -> str:
        pull.repo.fetch_commit(commit)
        return why_outdated(pull.refs, pull.change, commit)

    latest = {login: data for data in pull.reviews if data["state"] != "COMMENTED" and (login := login_of(data))}
    for login, data in latest.items():
        state, commit = ReviewState(data["state"].lower()), data.get("commit_id") or ""
        review = SubmittedReview(f"@{login}", state, commit, is_bot(data))
        if state is ReviewState.APPROVED and not review.is_bot:
            when = data.get("submitted_at") or ""
            # GitHub can point a review at a commit that was force-pushed after it, so the head at the time is checked.
            head_then = next((push["after"] for push in pushes if push["timestamp"] <= when), "")
            why = _why_superseded(pull, commit, when, knows_head=bool(head_then)) or why_differs(commit)
            why = why or (head_then and why_differs(head_then))
            review = review._replace(can_write=pull.repo.can_write(login), outdated=why)
        yield review


def _why_superseded(pull: GitHubPull, commit: str, approved_at: str, *, knows_head: bool) -> str:
    later = [event for event in pull.events if event["created_at"] > approved_at]
    if any(event["event"] in _BASE_CHANGES for event in later):
        return "approved before the base branch was changed"
    force_pushed = [event.get("commit_id") for event in later if event["event"] == _FORCE_PUSH]
    if force_pushed and not knows_head and commit in (*force_pushed, pull.head):
        return "approved before a force-push, and GitHub does not say which commit"
    return ""


def _branch_pushes(pull: GitHubPull) -> tuple[list[Json], bool]:
    """Return the pushes to the branch, newest first, and whether they run from its creation to its head."""
    pushes, ref = list[Json](), f"refs/heads/{pull.branch}"
    try:
        for activity in pull.repo.api.pages(f"/repos/{pull.source}/activity", ref=ref) if pull.source else ():
            if activity["activity_type"] != "branch_deletion":
                pushes.append(activity)
            elif not pushes or activity["before"] != pushes[-1]["after"]:
                break  # Only a branch that was restored as it stood still holds its earlier pushes.
    except RefusedError:  # A private fork, or an older Enterprise Server.
        return pushes, False
    return pushes, bool(pushes) and (pushes[0]["after"], pushes[-1]["activity_type"]) == (pull.head, "branch_creation")


def _pushers_since_last_merge(pull: GitHubPull, pushes: list[Json]) -> list[str]:
    """A branch may be used again. What was pushed before its last merge into this base is not part of this change."""
    since = ""
    if any(login_of(push, "actor") != pull.author for push in pushes):
        head = f"{pull.source.partition('/')[0]}:{pull.branch}"
        closed = pull.repo.pages("/pulls", state="closed", head=head, base=pull.base)
        merged_heads = {earlier["head"]["sha"] for earlier in closed if earlier["merged_at"]}
        since = next((push["timestamp"] for push in pushes if push["after"] in merged_heads), "")
    return [login_of(push, "actor") for push in pushes if push["timestamp"] > since]


def _commit_authors(pull: GitHubPull) -> Iterator[str]:
    for commit in pull.repo.pages(f"/pulls/{pull.number}/commits"):
        yield from (login_of(commit, "author"), login_of(commit, "committer"))


def _team_members(repo: GitHubRepository, team: str) -> tuple[str, ...] | None:
    organisation, _, slug = (quote(part, safe="") for part in team[1:].partition("/"))
    api = GitHubApi(repo.access.api_url, repo.access.teams_token) if repo.access.teams_token else repo.api
    try:
        return tuple(member["login"] for member in api.pages(f"/orgs/{organisation}/teams/{slug}/members"))
    except RefusedError:
        fix = "Give the App the Members permission, or the Action a `teams-token`."
        repo.log.warnings.append(f"the members of {team} could not be read. {fix}")
        return None
