"""The client for GitHub's REST API. Every request goes through it, and what it sends is masked (R14)."""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.github.remote import PUBLIC_API_URL
from review_loop.core.masking import mask, mask_record
from review_loop.core.text import shorten

Json = dict[str, Any]
Token = Callable[[], str]

_DEFAULT_WAIT_SECONDS = 60  # GitHub's advice for a rate limit that names no time.
_MAX_PAGES = 500


class TransientError(Unfinished):
    """A later try may succeed. Callers repeat their whole task, never one request, which could post twice."""

    def __init__(self, fault: str, wait: float = 0) -> None:
        super().__init__(fault, "run it again later; nothing is posted twice")
        self.wait = wait  # The seconds that GitHub asked us to wait.


class RefusedError(Unfinished):
    """Asking again would get the same answer."""

    def __init__(self, fault: str, status: int) -> None:
        is_denied = status in (401, 403, 404)
        super().__init__(fault, "check the token and its permissions" if is_denied else "fix that, and run it again")
        self.status = status


class GitHubApi:
    """Not thread-safe. With `can_renew`, a rejected token is a transient error, since the caller can get another."""

    def __init__(self, url: str, token: Token | None, *, can_renew: bool = False) -> None:
        from review_loop.core.github.pygithub import make_requester

        self._can_renew = can_renew
        self._requester = make_requester(checked_api_url(url), token)

    def get(self, path: str) -> Json:
        return dict(self._request("GET", path, dict)[0])

    def pages(self, path: str, **query: str) -> Iterator[Json]:
        """Yield every item of a list. A page that fails raises, so part of a list is never taken for the whole."""
        query = {**query, "per_page": "100"}
        for _ in range(_MAX_PAGES):
            items, headers = self._request("GET", path, list, query)
            yield from items
            if not (next_page := re.search(r'<([^>]+)>;\s*rel="next"', headers.get("link", ""))):
                return
            path, query = next_page[1], {}  # PyGithub uses only its path and query, so the token stays on this host.
        raise RefusedError(f"GitHub's list at {urlsplit(path).path} has over {_MAX_PAGES} pages.", 0)

    def send(self, verb: str, path: str, **body: object) -> Any:
        return self._request(verb, path, object, body=mask_record(body) or None)[0]

    def _request(
        self, verb: str, path: str, expected_type: type, query: Mapping[str, str] = {}, body: object = None
    ) -> tuple[Any, Mapping[str, str]]:
        request = f"{verb} {urlsplit(path).path}"
        try:
            status, headers, text = self._requester.requestJson(verb, path, dict(query), input=body)
        except OSError as error:
            raise TransientError(f"GitHub did not answer {request} ({type(error).__name__}).") from None
        except RuntimeError:
            raise RefusedError(f"GitHub redirected {request} to another address, which is not followed.", 301) from None
        try:
            answer = json.loads(text)
        except ValueError:
            answer = None
        if status >= 300:
            failure = _classify_error(request, status, headers, answer if isinstance(answer, dict) else {})
            raise TransientError(failure.fault) if status == 401 and self._can_renew else failure
        if status != 204 and (answer is None or not isinstance(answer, expected_type)):
            raise TransientError(f"GitHub's answer to {request} was empty or unreadable.")
        return answer, headers


def checked_api_url(url: str) -> str:
    if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/[\w./-]*)?", url.strip()):
        raise Failure("that is not the address of GitHub's API.", f"give {PUBLIC_API_URL}, or https://HOST/api/v3")
    return url.strip().rstrip("/")


def _classify_error(request: str, status: int, headers: Mapping[str, str], answer: Json) -> Unfinished:
    details = [error.get("message", "") if isinstance(error, dict) else error for error in answer.get("errors") or ()]
    message = shorten(mask(" ".join(map(str, [answer.get("message", ""), *details]))), 200)
    is_used_up = headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (is_used_up or "retry-after" in headers or "rate limit" in message.lower())):
        retry_after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
        until_reset = int(reset) - time.time() if is_used_up and reset.isdecimal() else _DEFAULT_WAIT_SECONDS
        wait = max(1, int(retry_after) if retry_after.isdecimal() else until_reset)
        return TransientError(f"GitHub's rate limit stopped {request}, for {wait:,.0f} s.", wait)
    fault = f"GitHub answered {request} with {status}" + (f" ({message})." if message else ".")
    return TransientError(fault) if status >= 500 or status == 408 else RefusedError(fault, status)


def is_bot(item: Json) -> bool:
    return (item.get("user") or {}).get("type") == "Bot"
