"""Resolving the names that people type to commits."""

import difflib
import re
from functools import cached_property
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository


class NamedCommit(NamedTuple):
    name: str
    commit: str


class Refs:
    """The repository's branches, read once."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.branches: dict[str, str] = {}  # Full ref name to commit.
        self.symbolic: dict[str, str] = {}
        fields = "--format=%(refname) %(objectname) %(symref)"
        listing = repository.run("for-each-ref", fields, "refs/heads", "refs/remotes")
        for line in filter(None, listing.split("\n")):
            name, commit, target = line.split(" ")
            self.branches[name] = commit
            if target:
                self.symbolic[name] = target

    @cached_property
    def remotes(self) -> list[str]:
        keys = (key for key in self.repository.config if key.startswith("remote.") and key.endswith(".url"))
        return [key.removeprefix("remote.").removesuffix(".url") for key in keys]

    @cached_property
    def head(self) -> str | None:
        info = self.repository.info("HEAD^{commit}")
        return info.oid if info else None

    def find(self, name: str) -> str | None:
        """Return the commit. Unlike git, never let a tag or local branch called `origin/main` hide the remote's."""
        if not name.isprintable():
            return None
        stem = re.split(r"[~^]", name, maxsplit=1)[0]
        prefix = next((prefix for prefix in ("refs/remotes/", "refs/heads/") if prefix + stem in self.branches), "")
        if "@{" in name:  # An unknown upstream or reflog entry would end the long-lived `cat-file`.
            found = self.repository.attempt("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
            return None if found.status else found.text
        info = self.repository.info(f"{prefix}{name}^{{commit}}")
        return info.oid if info else None

    def resolve(self, name: str, given_as: str) -> NamedCommit:
        if commit := self.find(name):
            return NamedCommit(name, commit)
        self.require_commits()
        known = [ref.split("/", 2)[2] for ref in self.branches]
        close = [ref for ref in known if ref.endswith(f"/{name}")] or difflib.get_close_matches(name, known, 1)
        if ".." in name:
            base, _, head = name.replace("...", "..").partition("..")
            fix = f"give a range as --base {base or 'HEAD'} --head {head or 'HEAD'}"
        elif close:
            fix = f"did you mean {close[0]}?"
        elif self.repository.is_shallow:
            fix = "this clone is shallow; fetch the branch, or run: git fetch --unshallow"
        else:
            fix = "check the name with `git branch --all`, or fetch it first"
        raise Failure(f"{given_as} names {name!r}, which is not a branch, tag or commit here.", fix)

    def require_commits(self) -> None:
        if not self.branches and self.head is None:
            raise Failure("this repository has no commits yet.", "make a first commit on the branch you will protect")

    def merge_base(self, first: str, second: str, *merged_in: str) -> str | None:
        if first == second:
            return first
        found = self.repository.attempt("merge-base", first, second, *merged_in)
        return None if found.status else found.text
