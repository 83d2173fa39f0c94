"""A pull request as it stands now, routed. The change comes from git: the API's file list stops at 3,000."""

from datetime import date
from functools import cached_property

from review_loop.bot.repository import GitHubRepository, login_of
from review_loop.core.change.build import snapshots_of
from review_loop.core.change.change import Change
from review_loop.core.git.refs import NamedCommit, Refs
from review_loop.core.github.api import Json, TransientError
from review_loop.core.policy.policy import Policy
from review_loop.router.decide import route
from review_loop.router.facts import gather_facts
from review_loop.router.load import read_files
from review_loop.router.risk.lookup import require_full_history
from review_loop.router.route import Route

QUEUE = "gh-readonly-queue/"


class GitHubPull:
    """Each fact is read once, when it is first needed."""

    def __init__(self, site: GitHubRepository, number: int) -> None:
        self.site, self.number = site, number
        self.about = site.get(f"/pulls/{number}")
        self.head: str = self.about["head"]["sha"]
        self.base: str = self.about["base"]["ref"]  # Its `sha` is not kept up to date.
        self.author = login_of(self.about)
        self.is_open = self.about["state"] == "open"
        self.source: str = (self.about["head"].get("repo") or {}).get("full_name", "")  # Empty if the fork is gone.
        self.is_fork = self.source.casefold() != site.name.casefold()

    def has_moved(self) -> bool:
        now = GitHubPull(self.site, self.number)
        return (now.head, now.base, now.is_open) != (self.head, self.base, self.is_open)

    @cached_property
    def refs(self) -> Refs:
        ref = f"refs/pull/{self.number}/head"
        refs = self.site.fetch([self.base, f"{QUEUE}*"] if self.is_open else [], f"+{ref}:{ref}")
        if not self.site.has_commit(self.head):
            raise TransientError(f"the commit {self.head[:7]} of pull request {self.number} cannot be fetched yet.")
        return refs

    @cached_property
    def policy(self) -> Policy:
        return self.site.policy(self.refs)

    @cached_property
    def change(self) -> Change:
        head = NamedCommit(f"pull request {self.number}", self.head)
        base = self.site.tip(self.refs, self.base)
        before, after = snapshots_of(self.refs, base, head, None)
        return Change(read_files(before, after, self.policy), before, after, base.name, head.name)

    @cached_property
    def route(self) -> Route:
        require_full_history(self.policy)
        return route(self.change, self.policy, gather_facts(self.change, self.policy, date.today()))

    @cached_property
    def reviews(self) -> list[Json]:
        """Those submitted, oldest first. GitHub lists them by when they were begun."""
        listed = self.site.pages(f"/pulls/{self.number}/reviews")
        return sorted((x for x in listed if x["state"] != "PENDING"), key=lambda x: x.get("submitted_at") or "")

    @cached_property
    def events(self) -> list[Json]:
        return list(self.site.pages(f"/issues/{self.number}/events"))

    @cached_property
    def comments(self) -> list[Json]:
        return list(self.site.pages(f"/issues/{self.number}/comments"))

    @cached_property
    def inline_comments(self) -> list[Json]:
        return list(self.site.pages(f"/pulls/{self.number}/comments"))
