"""Where a person's own clone is on GitHub, and the token that they have for it."""

import os
import re
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.masking import register_api_key

PUBLIC_API_URL = "https://api.github.com"
_REMOTE = re.compile(
    r"(?a)(?:(?P<web>https?)://(?:[^/]*@)?(?P<site>[^/]+)/|(?:ssh://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+/|[:/]))"
    r"(?P<name>\w[\w.-]*/[\w.-]+?)(?:\.git)?/?"
)


class GitHubRemote(NamedTuple):
    url: str  # Of its page.
    api_url: str
    path: str  # In the API.
    token: str
    fix: str  # How to give a token.


def github_remote(remote_url: str) -> GitHubRemote | None:
    """With the variables that `gh` reads. A token goes only to the host that it is for."""
    found = _REMOTE.fullmatch(remote_url)
    if found is None:
        return None
    scheme, host = found["web"] or "https", (found["site"] or found["host"]).lower()
    if host in ("github.com", "www.github.com", "ssh.github.com"):
        token = os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN")
        host, api_url, fix = "github.com", PUBLIC_API_URL, "set GH_TOKEN"
    else:
        api_url = f"https://api.{host}" if host.endswith(".ghe.com") else f"{scheme}://{host}/api/v3"
        token = os.environ.get("GH_ENTERPRISE_TOKEN") if os.environ.get("GH_HOST", "").lower() == host else None
        fix = f"set GH_ENTERPRISE_TOKEN, with GH_HOST={host}"
    secret = (token or "").strip()
    if not (secret.isascii() and secret.isprintable()):
        raise Failure("the token for GitHub holds characters that no token has.", "set it to the token alone")
    register_api_key(secret)
    return GitHubRemote(f"{scheme}://{host}/{found['name']}", api_url, f"/repos/{found['name']}", secret, fix)
