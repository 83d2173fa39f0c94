"""The service's settings, and signing in with them: as the App, and as each of its installations."""

import threading
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.github.api import GitHubApi, RefusedError, TransientError
from review_loop.core.masking import register_api_key

_TOKEN_CACHE_SECONDS = 45 * 60  # A token lasts an hour.


class ServiceSettings(NamedTuple):
    app_id: str
    app_key: str
    webhook_secret: str
    database_url: str  # Empty for SQLite, in `state`.
    api_url: str
    state: Path
    protected: str | None
    reviews: int  # How many reviews may run at once.
    lease: float  # Seconds.


class GitHubApp:
    def __init__(self, settings: ServiceSettings) -> None:
        from review_loop.core.github.pygithub import app_token

        self._api_url, self._app_token = settings.api_url, app_token(settings.app_id, settings.app_key)
        self._tokens: dict[int, tuple[str, float]] = {}
        self._lock = threading.Lock()

    @cached_property
    def login(self) -> str:
        return f"{GitHubApi(self._api_url, self._app_token).get('/app')['slug']}[bot]"

    def check_sign_in(self) -> None:
        """Fail only if GitHub refuses the App. While GitHub is down, deliveries can still be stored."""
        try:
            with suppress(TransientError):
                _ = self.login
        except RefusedError as refusal:
            fix = "check REVIEW_LOOP_APP_ID, the key, --api-url and this machine's clock"
            raise Failure(f"the App cannot sign in: {refusal.fault}", fix) from None

    def token(self, installation: int) -> str:
        with self._lock:
            token, expires = self._tokens.get(installation, ("", 0))
            if time.time() > expires:
                path = f"/app/installations/{installation}/access_tokens"
                try:
                    token = GitHubApi(self._api_url, self._app_token).send("POST", path)["token"]
                except RefusedError as refusal:  # A wrong clock or a suspension can be fixed. An uninstall is final.
                    raise (refusal if refusal.status == 404 else TransientError(refusal.fault)) from None
                self._tokens[installation] = token, time.time() + _TOKEN_CACHE_SECONDS
                register_api_key(token)
            return token

    def discard_token(self, installation: int) -> None:
        """Force a new token, since an existing token does not pick up changed permissions."""
        with self._lock:
            self._tokens.pop(installation, None)
