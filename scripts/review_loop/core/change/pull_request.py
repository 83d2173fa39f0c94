"""Fetching a colleague's pull request without touching the checkout."""

import re
import shlex
from collections.abc import Sequence

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.refs import Refs

_URL = re.compile(r"https?://([^/]+)/(.+?)/(?:pull|pulls|(?:-/)?merge_requests)/(\d{1,9})(?:[/?#].*)?")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")


def pull_request_remote(refs: Refs, number_or_url: str, preferred: tuple[str, ...]) -> tuple[str, int]:
    """Return the remote to ask, and the pull request's number."""
    remotes = [name for name in dict.fromkeys((*preferred, *refs.remotes)) if name in refs.remotes]
    if number := re.fullmatch(r"[#!]?(\d{1,9})", number_or_url):
        if not remotes:
            raise Failure("this repository has no remote to fetch a pull request from.", "git remote add origin URL")
        return remotes[0], int(number[1])
    url = _URL.fullmatch(number_or_url)
    if url is None:
        raise Failure(f"--pr takes a number or a pull request's URL, not {number_or_url!r}.", "try --pr 123")
    for remote in remotes:
        address = refs.repository.config[f"remote.{remote}.url"].lower().rstrip("/").removesuffix(".git")
        if address.endswith((f"/{url[2].lower()}", f":{url[2].lower()}")):
            return remote, int(url[3])
    add = shlex.join(["git", "remote", "add", "upstream", f"https://{url[1]}/{url[2]}.git"])
    raise Failure(f"no remote of this repository is {url[2]}.", f"run this in a clone of it, or: {add}")


def default_branch(refs: Refs, remote: str) -> str | None:
    """Ask the remote for its default branch. None if it cannot be reached."""
    listing = refs.repository.attempt("ls-remote", "--symref", "--", remote, "HEAD").text
    found = re.match(r"ref: refs/heads/(\S+)", listing)
    return found[1] if found else None


def fetch_pull_request(refs: Refs, remote: str, number: int, names: Sequence[str]) -> str:
    """Fetch it, with the remote branches that `names` refer to, and return the ref that it now has here."""
    local, branches = f"refs/review-loop/pr/{number}", _refspecs(remote, names)
    for other in refs.remotes:
        if other != remote and (wanted := _refspecs(other, names)):
            fetched = refs.repository.attempt(*_FETCH, "--", other, *wanted)
            if fetched.status:
                fault = f"{other} could not be fetched, so nothing was compared: {fetched.error_message}"
                raise Unfinished(fault, f"run this again where `git fetch {shlex.quote(other)}` works")
    is_gitlab = "gitlab" in refs.repository.config[f"remote.{remote}.url"]
    for kind in ("merge-requests", "pull") if is_gitlab else ("pull", "merge-requests"):
        source = f"refs/{kind}/{number}/head"
        fetched = refs.repository.attempt(*_FETCH, "--", remote, f"+{source}:{local}", *branches)
        if not fetched.status:
            return local
        if f"couldn't find remote ref {source}" not in fetched.stderr:
            command = shlex.join(["git", "fetch", remote, f"+{source}:{local}", *branches])
            fault = f"the pull request could not be fetched, so nothing was compared: {fetched.error_message}"
            raise Unfinished(fault, f"run `{command}`, then use `--head {local}` in place of --pr")
    raise Failure(f"{remote} has no pull request {number}.", "check the number, or give the pull request's URL")


def _refspecs(remote: str, names: Sequence[str]) -> list[str]:
    stems = dict.fromkeys(re.split(r"[~^]|@\{", name)[0] for name in names)
    branches = [stem.removeprefix(f"{remote}/") for stem in stems if stem.startswith(f"{remote}/")]
    return [f"+refs/heads/{branch}:refs/remotes/{remote}/{branch}" for branch in branches if branch != "HEAD"]
