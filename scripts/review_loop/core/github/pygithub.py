"""What we take from PyGithub. Importing this installs it, so nothing does until GitHub is really called."""

from collections.abc import Callable

from github import Auth, Github
from github.Requester import Requester

from review_loop import __version__
from review_loop.core.errors import Failure

_TIMEOUT = 30  # Seconds.


def requester(url: str, token: Callable[[], str] | None) -> Requester:
    return Github(
        auth=token and _Bearer(token),
        base_url=url,
        timeout=_TIMEOUT,
        user_agent=f"review-loop/{__version__}",
        retry=None,  # A repeated POST is a doubled comment.
        seconds_between_requests=None,
        seconds_between_writes=None,
    ).requester


def app_token(app_id: str, private_key: str) -> Callable[[], str]:
    """Signs in as the App itself."""
    auth = Auth.AppAuth(app_id, private_key)
    try:
        auth.create_jwt()
    except Exception:  # Whatever the cryptography library makes of it, and its message may quote the key.
        raise Failure("the App's private key cannot sign.", "give the .pem file that GitHub generated") from None
    return auth.create_jwt


class _Bearer(Auth.Auth):
    def __init__(self, token: Callable[[], str]) -> None:
        self._token = token

    @property
    def token_type(self) -> str:
        return "Bearer"

    @property
    def token(self) -> str:
        return self._token()
