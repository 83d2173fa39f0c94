"""One repository on GitHub, for the length of one task: its API, our clone of it, and who may do what."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from review_loop.core.errors import Failure
from review_loop.core.git.process import GitResult
from review_loop.core.git.refs import NamedCommit, Refs
from review_loop.core.git.remote import RemoteClone, is_missing_ref
from review_loop.core.git.repository import Repository
from review_loop.core.github.api import GitHubApi, Json, RefusedError, Token, TransientError, is_bot
from review_loop.core.policy.branch import ProtectedBranch
from review_loop.core.policy.policy import Policy, load_policy

REMOTE_PREFIX = "refs/remotes/origin/"
_ACTIONS_LOGIN = "github-actions[bot]"
_PERMANENT_GIT_ERROR = re.compile(
    r"error: 403|could not read Username|not found|denied|declined|refusing to|cannot create"
    r"|couldn't find remote ref refs/heads"
)


class GitHubAccess(NamedTuple):
    api_url: str
    token: Token
    state: Path  # Where clones and their ledgers are kept.
    protected: str | None = None  # The branch that sets the rules, if it is not the default branch.
    login: str | None = None  # The token's account. An App's token cannot look that up.
    can_renew: bool = False  # Whether a rejected token can be replaced.
    teams_token: Token | None = None
    is_stopping: Callable[[], bool] = lambda: False


@dataclass
class TaskLog:
    repository: str = ""  # Its current name on GitHub.
    done: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unposted_summaries: dict[int, str] = field(default_factory=dict)  # By pull request.
    has_unreported_gate: bool = False  # A gate is unmet, and its status could not be set.


class GitHubRepository:
    """Paths given to `get`, `pages` and `send` are relative to the repository's own path in the API."""

    def __init__(self, access: GitHubAccess, name: str, log: TaskLog) -> None:
        self.access, self.log = access, log
        self.api = GitHubApi(access.api_url, access.token, can_renew=access.can_renew)
        data = self.api.get(f"/repos/{name}")
        self.name = log.repository = str(data["full_name"])  # It may have been renamed since the event.
        self.owner = self.name.partition("/")[0]
        self.url: str = data["html_url"]
        self.protected: str = access.protected or data["default_branch"]
        self._clone_url: str = data["clone_url"]
        self._can_write: dict[str, bool] = {}

    def get(self, path: str) -> Json:
        return self.api.get(f"/repos/{self.name}{path}")

    def pages(self, path: str, **query: str) -> Iterator[Json]:
        return self.api.pages(f"/repos/{self.name}{path}", **query)

    def send(self, verb: str, path: str, **body: object) -> Any:
        return self.api.send(verb, f"/repos/{self.name}{path}", **body)

    @contextmanager
    def warn_if_refused(self, consequence: str) -> Iterator[None]:
        try:
            yield
        except RefusedError as refusal:
            self.log.warnings.append(f"{consequence}: {refusal.fault}")

    def open_pulls_at(self, commit: str, **query: str) -> list[int]:
        return [pull["number"] for pull in self.pages("/pulls", state="open", **query) if pull["head"]["sha"] == commit]

    @cached_property
    def clone(self) -> RemoteClone:
        return RemoteClone(clone_folder(self.access.state, self.name), self._clone_url, self.access.token)

    @cached_property
    def local(self) -> Repository:
        return self.clone.open()

    def fetch(self, branches: Sequence[str] = (), *refspecs: str) -> Refs:
        """Fetch these and the protected branch, so that the rules are current (R1). A branch may end in `*`."""
        wanted = dict.fromkeys(("*",) if "*" in branches else (self.protected, *branches))
        result = self.clone.fetch(*(f"+refs/heads/{branch}:{REMOTE_PREFIX}{branch}" for branch in wanted), *refspecs)
        if "cannot lock ref" in result.stderr and "*" not in wanted:  # A deleted branch `a` is in the way of `a/b`.
            return self.fetch(["*"], *refspecs)
        self.require_success(result)
        return Refs(self.local)

    def fetch_commit(self, commit: str) -> bool:
        """Return whether the clone has the commit, after fetching it by id if a force-push left it behind."""
        if not re.fullmatch(r"[0-9a-f]{40,64}", commit):
            return False
        if not self.local.info(f"{commit}^{{commit}}") and not is_missing_ref(result := self.clone.fetch(commit)):
            self.require_success(result)
        return bool(self.local.info(f"{commit}^{{commit}}"))

    def require_success(self, result: GitResult) -> None:
        if result.status:
            rejected = re.search(r"\[remote rejected\].*", result.stderr)
            fault = f"git failed on {self.name}: {rejected[0] if rejected else result.error_message}"
            raise RefusedError(fault, 403) if _PERMANENT_GIT_ERROR.search(result.stderr) else TransientError(fault)

    def policy(self, refs: Refs) -> Policy:
        return load_policy(self.local, ProtectedBranch(self.tip(refs, self.protected)))

    def tip(self, refs: Refs, branch: str) -> NamedCommit:
        if REMOTE_PREFIX + branch not in refs.branches:
            raise Failure(f"{self.name} has no branch {branch}.", "name one that exists")
        return NamedCommit(branch, refs.branches[REMOTE_PREFIX + branch])

    def can_write(self, login: str) -> bool:
        if login.casefold() not in self._can_write:
            try:
                level = self.get(f"/collaborators/{quote(login, safe='')}/permission")["permission"]
            except RefusedError as refusal:
                if refusal.status != 404:
                    raise
                level = "none"
            self._can_write[login.casefold()] = level in ("admin", "write")  # GitHub reports "maintain" as "write".
        return self._can_write[login.casefold()]

    def is_by_us(self, item: Json) -> bool:
        """Whether our account wrote this comment or review. If we cannot tell who we are, any bot may be us.

        What the workflows wrote still counts, for a team that has since moved to the service or to its own token.
        """
        return login_of(item).casefold() in (self._login.casefold(), _ACTIONS_LOGIN) if self._login else is_bot(item)

    @cached_property
    def _login(self) -> str | None:
        try:
            return self.access.login or str(self.api.get("/user")["login"])
        except RefusedError:
            return None


def clone_folder(state: Path, name: str) -> Path:
    return state / "repositories" / name.casefold()


def login_of(item: Json, role: str = "user") -> str:
    """Return the login of the item's author, or of whoever has `role` in it. A deleted account has an empty one."""
    return str((item.get(role) or {}).get("login", ""))
