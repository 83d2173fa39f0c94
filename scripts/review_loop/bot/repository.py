"""One repository on GitHub, for the length of one task: its API, our clone of it, and who is who."""

import os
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

BRANCHES = "refs/remotes/origin/"
_ACTIONS = "github-actions[bot]"
_FINAL = re.compile(
    r"error: 403|could not read Username|not found|denied|declined|refusing to|cannot create"
    r"|couldn't find remote ref refs/heads"
)


class GitHubAccess(NamedTuple):
    api_url: str
    token: Token
    state: Path  # Where clones and their ledgers are kept.
    protected: str | None = None  # The branch that sets the rules, if not the default one.
    login: str | None = None  # The App's, for a token that the App made and can make again.
    teams_token: Token | None = None
    is_stopping: Callable[[], bool] = lambda: False
    account: str | None = None  # Whose token it is, for one that may not ask.


@dataclass
class TaskLog:
    repository: str = ""  # As GitHub calls it now.
    done: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unposted: dict[int, str] = field(default_factory=dict)  # Summaries that the token could not post.
    is_gate_unheard: bool = False  # A gate is unmet, and no status says so.


class GitHubRepository:
    def __init__(self, access: GitHubAccess, name: str, log: TaskLog) -> None:
        self.access, self.log = access, log
        self.api = GitHubApi(access.api_url, access.token, can_renew=bool(access.login))
        self.about = self.api.get(f"/repos/{name}")
        self.name = log.repository = str(self.about["full_name"])  # It may have been renamed since the event.
        self._writers: dict[str, bool] = {}

    def get(self, path: str) -> Json:
        return self.api.get(f"/repos/{self.name}{path}")

    def pages(self, path: str, **query: str) -> Iterator[Json]:
        return self.api.pages(f"/repos/{self.name}{path}", **query)

    def send(self, verb: str, path: str, **body: object) -> Any:
        return self.api.send(verb, f"/repos/{self.name}{path}", **body)

    @contextmanager
    def optional(self, loss: str) -> Iterator[None]:
        """For a step that the rest can do without."""
        try:
            yield
        except RefusedError as refusal:
            self.log.warnings.append(f"{loss}: {refusal.fault}")

    @property
    def url(self) -> str:
        return str(self.about["html_url"])

    @property
    def protected(self) -> str:
        return self.access.protected or str(self.about["default_branch"])

    @cached_property
    def clone(self) -> RemoteClone:
        return RemoteClone(clone_folder(self.access.state, self.name), self.about["clone_url"], self.access.token)

    @cached_property
    def repository(self) -> Repository:
        return self.clone.open()

    def fetch(self, branches: Sequence[str] = (), *refspecs: str) -> Refs:
        """The protected branch always, so the rules are those of this moment (R1). A branch may end in `*`."""
        wanted = dict.fromkeys(("*",) if "*" in branches else (self.protected, *branches))
        fetched = self.clone.fetch(*(f"+refs/heads/{each}:{BRANCHES}{each}" for each in wanted), *refspecs)
        if "cannot lock ref" in fetched.stderr and "*" not in wanted:  # A deleted `a` is in the way of `a/b`.
            return self.fetch(["*"], *refspecs)
        self.require(fetched)
        return Refs(self.repository)

    def has_commit(self, commit: str) -> bool:
        """One that a force-push left behind is fetched by its id."""
        if not re.fullmatch(r"[0-9a-f]{40,64}", commit):
            return False
        if not self.repository.info(f"{commit}^{{commit}}"):
            fetched = self.clone.fetch(commit)
            if not is_missing_ref(fetched):
                self.require(fetched)
        return bool(self.repository.info(f"{commit}^{{commit}}"))

    def require(self, outcome: GitResult) -> None:
        if outcome.status:
            rejected = re.search(r"\[remote rejected\].*", outcome.stderr)
            fault = f"git failed on {self.name}: {rejected[0] if rejected else outcome.complaint}"
            raise RefusedError(fault, 403) if _FINAL.search(outcome.stderr) else TransientError(fault)

    def policy(self, refs: Refs) -> Policy:
        return load_policy(self.repository, ProtectedBranch(self.tip(refs, self.protected)))

    def tip(self, refs: Refs, branch: str) -> NamedCommit:
        if BRANCHES + branch not in refs.branches:
            raise Failure(f"{self.name} has no branch {branch}.", "name one that exists")
        return NamedCommit(branch, refs.branches[BRANCHES + branch])

    def can_write(self, login: str) -> bool:
        if login.casefold() not in self._writers:
            try:
                level = self.get(f"/collaborators/{quote(login, safe='')}/permission")["permission"]
            except RefusedError as refusal:
                if refusal.status != 404:
                    raise
                level = "none"
            self._writers[login.casefold()] = level in ("admin", "write")  # GitHub reports "maintain" as "write".
        return self._writers[login.casefold()]

    def is_ours(self, written: Json) -> bool:
        """Whether our account wrote this. If the token may not ask who it is and nobody has said, any bot may be us.

        What the workflows wrote stays ours, for a team that has moved to the service or to a token of its own.
        """
        return login_of(written).casefold() in (self._login.casefold(), _ACTIONS) if self._login else is_bot(written)

    @cached_property
    def _login(self) -> str | None:
        try:
            return self.access.login or self.access.account or str(self.api.get("/user")["login"])
        except RefusedError:
            return None


def usual_state() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state", "review-loop")


def clone_folder(state: Path, name: str) -> Path:
    return state / "repositories" / name.casefold()


def login_of(written: Json, role: str = "user") -> str:
    """Empty for an account that was deleted."""
    return str((written.get(role) or {}).get("login", ""))
