"""A pull request as it stands now, with its route. The change comes from git: the API's file list stops at 3,000."""

from datetime import date
from functools import cached_property

from review_loop.bot.escaping import code_link
from review_loop.bot.repository import GitHubRepository, login_of
from review_loop.core.change.build import snapshots_of
from review_loop.core.change.change import Change, FileStatus
from review_loop.core.git.refs import NamedCommit, Refs
from review_loop.core.github.api import Json, TransientError
from review_loop.core.policy.config import account_key
from review_loop.core.policy.policy import Policy
from review_loop.router.decide_level import route
from review_loop.router.facts import gather_facts
from review_loop.router.load import read_files
from review_loop.router.result import Route
from review_loop.router.risk.lookup import require_full_history
from review_loop.router.signals.signal import Place

MERGE_QUEUE_PREFIX = "gh-readonly-queue/"


class GitHubPull:
    """Each fact is read once, when it is first needed. `reread` gives a fresh copy."""

    def __init__(self, repo: GitHubRepository, number: int) -> None:
        self.repo, self.number = repo, number
        self.data = repo.get(f"/pulls/{number}")
        self.head: str = self.data["head"]["sha"]
        self.branch: str = self.data["head"]["ref"]
        self.base: str = self.data["base"]["ref"]  # GitHub does not keep the base's `sha` up to date.
        self.author = login_of(self.data)
        self.is_open = self.data["state"] == "open"
        self.source: str = (self.data["head"].get("repo") or {}).get("full_name", "")  # Empty if the fork is gone.
        self.is_fork = self.source.casefold() != repo.name.casefold()

    def reread(self) -> "GitHubPull":
        return GitHubPull(self.repo, self.number)

    def has_moved(self) -> bool:
        now = self.reread()
        return (now.head, now.base, now.is_open) != (self.head, self.base, self.is_open)

    def awaited_apprentices(self) -> list[str]:
        """Return the apprentices who were asked to review and have not (R11). One may be asked at any moment."""
        config = self.policy.config
        if not config.apprentices:
            return []
        now = self.reread()
        apprentices = {account_key(config.people.handle(name)) for name in config.apprentices}
        # GitHub counts a reply in a thread as a review, and may then drop the request. So the events say who was asked.
        with_new_thread = {c["pull_request_review_id"] for c in now.inline_comments if not c.get("in_reply_to_id")}
        for review in now.reviews:
            if review["state"] != "COMMENTED" or review["body"] or review["id"] in with_new_thread:
                apprentices.discard(account_key(login_of(review)))
        last_events = {login_of(event, "requested_reviewer"): event["event"] for event in now.events}
        requested = [login for login, event in last_events.items() if event == "review_requested"]
        return [f"@{login}" for login in requested if account_key(login) in apprentices]

    def place_link(self, place: Place) -> str:
        is_deleted = any(file.path == place.path and file.status is FileStatus.DELETED for file in self.change.files)
        commit = self.change.base.commit if is_deleted else self.head
        return code_link(self.repo.url, commit, place.path, place.start, place.end)

    @cached_property
    def refs(self) -> Refs:
        ref = f"refs/pull/{self.number}/head"
        refs = self.repo.fetch([self.base, f"{MERGE_QUEUE_PREFIX}*"] if self.is_open else [], f"+{ref}:{ref}")
        if not self.repo.fetch_commit(self.head):
            raise TransientError(f"the commit {self.head[:7]} of pull request {self.number} cannot be fetched yet.")
        return refs

    @cached_property
    def policy(self) -> Policy:
        return self.repo.policy(self.refs)

    @cached_property
    def change(self) -> Change:
        base, head = self.repo.tip(self.refs, self.base), NamedCommit(f"pull request {self.number}", self.head)
        before, after = snapshots_of(self.refs, base, head, None)
        return Change(read_files(before, after, self.policy), before, after, base.name, head.name)

    @cached_property
    def route(self) -> Route:
        require_full_history(self.policy)
        return route(self.change, self.policy, gather_facts(self.change, self.policy, date.today()))

    @cached_property
    def reviews(self) -> list[Json]:
        """The submitted reviews, oldest first. GitHub lists them by when they were begun."""
        listed = self.repo.pages(f"/pulls/{self.number}/reviews")
        reviews = [review for review in listed if review["state"] != "PENDING"]
        return sorted(reviews, key=lambda review: review.get("submitted_at") or "")

    @cached_property
    def events(self) -> list[Json]:
        return list(self.repo.pages(f"/issues/{self.number}/events"))

    @cached_property
    def comments(self) -> list[Json]:
        return list(self.repo.pages(f"/issues/{self.number}/comments"))

    @cached_property
    def inline_comments(self) -> list[Json]:
        return list(self.repo.pages(f"/pulls/{self.number}/comments"))
