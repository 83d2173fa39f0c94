"""Where a person's own clone is on GitHub, and the token that they have for it."""

import os
import re
from typing import NamedTuple

from review_loop.errors import Failure
from review_loop.masking import guard_key

PUBLIC = "https://api.github.com"
_REMOTE = re.compile(
    r"(?a)(?:(?P<web>https?)://(?:[^/]*@)?(?P<site>[^/]+)/|(?:ssh://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+/|[:/]))"
    r"(?P<name>\w[\w.-]*/[\w.-]+?)(?:\.git)?/?"
)


class Home(NamedTuple):
    url: str  # Of its page.
    api_url: str
    path: str  # In the API.
    token: str
    fix: str  # How to give a token.


def home_of(remote_url: str) -> Home | None:
    """With the variables that `gh` reads. A token goes only to the host that it is for."""
    found = _REMOTE.fullmatch(remote_url)
    if found is None:
        return None
    scheme, host = found["web"] or "https", (found["site"] or found["host"]).lower()
    if host in ("github.com", "www.github.com", "ssh.github.com"):
        token = os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN")
        host, api_url, fix = "github.com", PUBLIC, "set GH_TOKEN"
    else:
        api_url = f"https://api.{host}" if host.endswith(".ghe.com") else f"{scheme}://{host}/api/v3"
        token = os.environ.get("GH_ENTERPRISE_TOKEN") if os.environ.get("GH_HOST", "").lower() == host else None
        fix = f"set GH_ENTERPRISE_TOKEN, with GH_HOST={host}"
    secret = (token or "").strip()
    if not (secret.isascii() and secret.isprintable()):
        raise Failure("the token for GitHub holds characters that no token has.", "set it to the token alone")
    guard_key(secret)
    return Home(f"{scheme}://{host}/{found['name']}", api_url, f"/repos/{found['name']}", secret, fix)
