"""What people and other tools said on a pull request, read from a person's own clone, to confirm misses from."""

import os
import re
from typing import NamedTuple

from review_loop.change.pull_request import pull_request_remote
from review_loop.errors import Failure
from review_loop.git.refs import Refs
from review_loop.github.api import PUBLIC, Api, Json
from review_loop.github.command import read_command
from review_loop.github.faults import Refused
from review_loop.github.markers import is_marked
from review_loop.github.remarks import Spot, gist, spot_of
from review_loop.github.site import login_of
from review_loop.keys import guard_key

_REMOTE = re.compile(
    r"(?a)(?:(?P<web>https?)://(?:[^/]*@)?(?P<site>[^/]+)/|(?:ssh://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+/|[:/]))"
    r"(?P<name>\w[\w.-]*/[\w.-]+?)(?:\.git)?/?"
)


class Remark(NamedTuple):
    id: int
    url: str
    author: str
    spot: Spot
    title: str
    body: str


def remarks_on(refs: Refs, typed: str) -> list[Remark]:
    """The first comment of each thread, and then the conversation."""
    remote, number = pull_request_remote(refs, typed, ("upstream", "origin"))
    found = _REMOTE.fullmatch(refs.repository.config[f"remote.{remote}.url"])
    if found is None:
        raise Failure(f"the remote {remote} is not a repository on GitHub.", "give the miss by its place and --title")
    host, path = (found["site"] or found["host"]).lower(), f"/repos/{found['name']}"
    api, fix = _api(found["web"] or "https", host)
    try:
        head = api.get(f"{path}/pulls/{number}")["head"]["sha"]
        threads = [(x, spot_of(x)) for x in api.pages(f"{path}/pulls/{number}/comments") if not x.get("in_reply_to_id")]
        said = [*threads, *((each, Spot(head)) for each in api.pages(f"{path}/issues/{number}/comments"))]
    except Refused as refusal:
        raise Failure(refusal.fault, f"check the number, and {fix}") from None
    return [_remark(x, spot) for x, spot in said if gist(x["body"]) and not (is_marked(x) or read_command(x["body"]))]


def _api(scheme: str, host: str) -> tuple[Api, str]:
    """With the variables that `gh` reads. A token goes only to the host that it is for."""
    if host in ("github.com", "www.github.com", "ssh.github.com"):
        url, token, fix = PUBLIC, os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN"), "set GH_TOKEN"
    else:
        url = f"https://api.{host}" if host.endswith(".ghe.com") else f"{scheme}://{host}/api/v3"
        token = os.environ.get("GH_ENTERPRISE_TOKEN") if os.environ.get("GH_HOST", "").lower() == host else None
        fix = f"set GH_ENTERPRISE_TOKEN, with GH_HOST={host}"
    secret = (token or "").strip()
    guard_key(secret)
    return Api(url, (lambda: secret) if secret else None), fix


def _remark(comment: Json, spot: Spot) -> Remark:
    body = comment["body"]
    return Remark(comment["id"], comment["html_url"], f"@{login_of(comment) or 'ghost'}", spot, gist(body), body)
