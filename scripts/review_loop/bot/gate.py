"""The gate on GitHub: gathering who reviewed, pushed and belongs to which team, and setting the commit status.

The status turns green only after a complete, current count of the approvals.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple
from urllib.parse import quote

from review_loop.bot.lessons_branch import lesson_teachers
from review_loop.bot.pull_request import MERGE_QUEUE_PREFIX, GitHubPull
from review_loop.bot.repository import REMOTE_PREFIX, GitHubRepository, login_of
from review_loop.core.errors import Failure
from review_loop.core.git.log import is_ancestor
from review_loop.core.git.refs import Refs
from review_loop.core.git.snapshot import Commit
from review_loop.core.github.api import GitHubApi, Json, RefusedError, TransientError, is_bot
from review_loop.core.lessons.files import lessons_files
from review_loop.core.output.escape import printable
from review_loop.core.policy.floor import CODEOWNERS_FILES, CONFIG_FILE
from review_loop.core.text import shorten
from review_loop.router.gate.decide import Gate, ReviewState, SubmittedReview, SubmittedReviews, gate, named_owners
from review_loop.router.gate.report import STILL_NEEDS, gate_sentence
from review_loop.router.gate.same_change import why_outdated

_CONTEXT = "review-loop/gate"
_GREEN = "success"
_RECOUNTING = "Counting the approvals again"
# After one of these events the diff may differ, though the head is the same.
_BASE_CHANGE_EVENTS = ("base_ref_changed", "automatic_base_change_succeeded", "base_ref_force_pushed")
_FORCE_PUSH_EVENT = "head_ref_force_pushed"


class _QueueEntry(NamedTuple):
    commit: str
    base: str
    number: int


class _GateStatus:
    def __init__(self, repo: GitHubRepository, commit: str, base: str, url: str) -> None:
        # A status belongs to a commit, so use a separate context for each base other than the protected branch.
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
        try:
            yield
        except Exception as error:
            why = error.fault if isinstance(error, Failure) else "a bug stopped it."
            with suppress(TransientError):
                self.set("pending" if isinstance(error, TransientError) else "error", f"Not checked: {why}")
            raise

    def latest(self) -> tuple[str, str]:
        """Fetch the state and its description. Never cached, since another task may have set them."""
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
    """Set a merge queue commit's status. Check every pull request in it, since a green status merges them all."""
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
    """Recount the pull requests whose status is green or unfinished. Skip a push that left the rules unchanged."""
    if before_push and _current_rule_ids(repo) == _rule_ids_at(repo, before_push):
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


def _current_rule_ids(repo: GitHubRepository) -> list[object]:
    return _rule_ids_at(repo, repo.tip(repo.fetch(), repo.protected).commit)


def _rule_ids_at(repo: GitHubRepository, commit: str) -> list[object]:
    if not repo.local.info(commit):
        return []
    tree = Commit(repo.local, commit)
    return [(path, tree.entries.get(path)) for path in (CONFIG_FILE, *CODEOWNERS_FILES, *lessons_files(tree))]


def _require_unchanged(pull: GitHubPull) -> None:
    """Retry if the base, reviews or rules changed mid-count: our green may have overwritten a newer status."""
    now, rules = pull.reread(), _current_rule_ids(pull.repo)
    if (now.base, now.reviews, rules) != (pull.base, pull.reviews, _rule_ids_at(pull.repo, pull.policy.ref.commit)):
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


def decide_gate(pull: GitHubPull) -> Gate:
    repo, config = pull.repo, pull.policy.config
    owners = named_owners(pull.route, config)
    accounts = [owner for owner in owners if owner.startswith("@")]
    teams = [account for account in accounts if "/" in account]
    pushes, is_complete = _branch_pushes(pull)
    pushers = _pushers_since_last_merge(pull, pushes)
    # A lesson's teacher counts as an author. Trust the commits' `Taught-by` only if the bot pushed them all.
    teachers = lesson_teachers(pull)
    trusted_teachers = teachers if is_complete and is_bot(pull.data) and set(pushers) == {pull.author} else ()
    force_pushers = [login_of(event, "actor") for event in pull.events if event["event"] == _FORCE_PUSH_EVENT]
    commits = repo.pages(f"/pulls/{pull.number}/commits") if pull.reviews and not is_complete else ()
    commit_authors = [login_of(commit, role) for commit in commits for role in ("author", "committer")]
    reviews = SubmittedReviews(
        author=f"@{pull.author}",
        reviews=tuple(_latest_reviews(pull, pushes if is_complete else [])),
        teams={team: members for team in teams if (members := _team_members(repo, team)) is not None},
        pushers=(*pushers, *force_pushers, *trusted_teachers),
        named_in_commits=(*teachers, *commit_authors),
        without_access=tuple(owner for owner in accounts if owner not in teams and not repo.can_write(owner[1:])),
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
            head_at_approval = next((push["after"] for push in pushes if push["timestamp"] <= when), "")
            why = _why_superseded(pull, commit, when, knows_head=bool(head_at_approval)) or why_differs(commit)
            why = why or (head_at_approval and why_differs(head_at_approval))
            review = review._replace(can_write=pull.repo.can_write(login), outdated=why)
        yield review


def _why_superseded(pull: GitHubPull, commit: str, approved_at: str, *, knows_head: bool) -> str:
    later = [event for event in pull.events if event["created_at"] > approved_at]
    if any(event["event"] in _BASE_CHANGE_EVENTS for event in later):
        return "approved before the base branch was changed"
    force_pushed = [event.get("commit_id") for event in later if event["event"] == _FORCE_PUSH_EVENT]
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
                break  # Pushes before a deletion count only if the branch was restored at the same commit.
    except RefusedError:  # A private fork, or an older Enterprise Server.
        return pushes, False
    return pushes, bool(pushes) and (pushes[0]["after"], pushes[-1]["activity_type"]) == (pull.head, "branch_creation")


def _pushers_since_last_merge(pull: GitHubPull, pushes: list[Json]) -> list[str]:
    """Return who pushed since the branch was last merged into this base, since a branch may be reused."""
    since = ""
    if any(login_of(push, "actor") != pull.author for push in pushes):
        head = f"{pull.source.partition('/')[0]}:{pull.branch}"
        closed = pull.repo.pages("/pulls", state="closed", head=head, base=pull.base)
        merged_heads = {earlier["head"]["sha"] for earlier in closed if earlier["merged_at"]}
        since = next((push["timestamp"] for push in pushes if push["after"] in merged_heads), "")
    return [login_of(push, "actor") for push in pushes if push["timestamp"] > since]


def _team_members(repo: GitHubRepository, team: str) -> tuple[str, ...] | None:
    organisation, _, slug = (quote(part, safe="") for part in team[1:].partition("/"))
    api = GitHubApi(repo.access.api_url, repo.access.teams_token) if repo.access.teams_token else repo.api
    try:
        return tuple(member["login"] for member in api.pages(f"/orgs/{organisation}/teams/{slug}/members"))
    except RefusedError:
        fix = "Give the App the Members permission, or the Action a `teams-token`."
        repo.log.warnings.append(f"the members of {team} could not be read. {fix}")
        return None
