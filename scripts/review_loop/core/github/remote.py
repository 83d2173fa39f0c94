"""The GitHub repository behind a remote of the user's clone, and the user's token for it."""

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
    url: str  # The repository's web page.
    api_url: str
    path: str  # The repository's path in the API.
    token: str
    fix: str  # How the user can supply a token.


def github_remote(remote_url: str) -> GitHubRemote | None:
    """Read the token from the same variables as `gh` does. A token is only ever used for the host that it is for."""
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
    name, token = found["name"], checked_token(token or "", "the token for GitHub")
    return GitHubRemote(url=f"{scheme}://{host}/{name}", api_url=api_url, path=f"/repos/{name}", token=token, fix=fix)


def checked_token(token: str, source: str) -> str:
    """Refuse a token that cannot go in a header, and mask it in all output from now on."""
    token = token.strip()
    if not (token.isascii() and token.isprintable()):
        raise Failure(f"{source} holds characters that no token has.", "set it to the token alone")
    register_api_key(token)
    return token
