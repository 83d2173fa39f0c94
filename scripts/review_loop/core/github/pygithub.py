"""Our use of PyGithub. The launcher installs it on first import, so import this only when about to call GitHub."""

from collections.abc import Callable

from github import Auth, Github
from github.Requester import Requester

from review_loop import __version__
from review_loop.core.errors import Failure


def make_requester(url: str, token: Callable[[], str] | None) -> Requester:
    return Github(
        auth=token and _BearerAuth(token),
        base_url=url,
        timeout=30,
        user_agent=f"review-loop/{__version__}",
        retry=None,  # A repeated POST would post a comment twice.
        seconds_between_requests=None,
        seconds_between_writes=None,
    ).requester


def app_token(app_id: str, private_key: str) -> Callable[[], str]:
    auth = Auth.AppAuth(app_id, private_key)
    try:
        auth.create_jwt()
    except Exception:  # The cryptography library raises many types, and its message may quote the key.
        raise Failure("the App's private key cannot sign.", "give the .pem file that GitHub generated") from None
    return auth.create_jwt


class _BearerAuth(Auth.Auth):
    def __init__(self, token: Callable[[], str]) -> None:
        self._token = token

    @property
    def token_type(self) -> str:
        return "Bearer"

    @property
    def token(self) -> str:
        return self._token()
