"""The two ways in which GitHub fails us.

The one door to GitHub's REST API.
"""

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


class TransientError(Unfinished):
    """It may pass. The whole task is then done again, and looks before it writes; no single request is repeated."""

    def __init__(self, fault: str, wait: float = 0) -> None:
        super().__init__(fault, "run it again later; nothing is posted twice")
        self.wait = wait  # Seconds that GitHub asked for.


class RefusedError(Unfinished):
    """Asking again would get the same answer."""

    def __init__(self, fault: str, status: int) -> None:
        is_denied = status in (401, 403, 404)
        super().__init__(fault, "check the token and its permissions" if is_denied else "mend that, and run it again")
        self.status = status


Json = dict[str, Any]
Token = Callable[[], str]

_USUAL_WAIT = 60  # GitHub's advice for a limit that names no time.
_MOST_PAGES = 500


class GitHubApi:
    """Not for two threads at once."""

    def __init__(self, url: str, token: Token | None, *, can_renew: bool = False) -> None:
        """`can_renew` says that a token which is turned down can be replaced."""
        from review_loop.core.github.pygithub import requester

        self._can_renew = can_renew
        self._requester = requester(checked_url(url), token)

    def get(self, path: str) -> Json:
        return dict(self._ask("GET", path, dict)[0])

    def pages(self, path: str, **query: str) -> Iterator[Json]:
        """Every item of a list. A page that fails raises, so part of a list is never taken for the whole."""
        asked: Mapping[str, str] = {**query, "per_page": "100"}
        for _ in range(_MOST_PAGES):
            items, headers = self._ask("GET", path, list, asked)
            yield from items
            if not (following := re.search(r'<([^>]+)>;\s*rel="next"', headers.get("link", ""))):
                return
            path, asked = following[1], {}  # The library keeps only its path and query, so the token stays here.
        raise RefusedError(f"GitHub's list at {urlsplit(path).path} has over {_MOST_PAGES} pages.", 0)

    def send(self, verb: str, path: str, **body: object) -> Any:
        return self._ask(verb, path, object, body=mask_record(body) or None)[0]

    def _ask(
        self, verb: str, path: str, shape: type, query: Mapping[str, str] = {}, body: object = None
    ) -> tuple[Any, Mapping[str, str]]:
        what = f"{verb} {urlsplit(path).path}"
        try:
            status, headers, text = self._requester.requestJson(verb, path, dict(query), input=body)
        except OSError as error:
            raise TransientError(f"GitHub did not answer {what} ({type(error).__name__}).") from None
        except RuntimeError:
            raise RefusedError(f"GitHub sent {what} on to another address, which is not followed.", 301) from None
        try:
            answer = json.loads(text)
        except ValueError:
            answer = None
        if status >= 300:
            fault = _fault(what, status, headers, answer if isinstance(answer, dict) else {})
            raise TransientError(fault.fault) if status == 401 and self._can_renew else fault
        if status != 204 and (answer is None or not isinstance(answer, shape)):
            raise TransientError(f"GitHub's answer to {what} was empty or unreadable.")
        return answer, headers


def checked_url(url: str) -> str:
    if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/[\w./-]*)?", url.strip()):
        raise Failure("that is not the address of GitHub's API.", f"give {PUBLIC_API_URL}, or https://HOST/api/v3")
    return url.strip().rstrip("/")


def _fault(what: str, status: int, headers: Mapping[str, str], answer: Json) -> TransientError | RefusedError:
    details = [each.get("message", "") if isinstance(each, dict) else each for each in answer.get("errors") or ()]
    said = shorten(mask(" ".join(map(str, [answer.get("message", ""), *details]))), 200)
    is_spent = headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (is_spent or "retry-after" in headers or "rate limit" in said.lower())):
        after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
        until_reset = int(reset) - time.time() if is_spent and reset.isdecimal() else _USUAL_WAIT
        wait = max(1, int(after) if after.isdecimal() else until_reset)
        return TransientError(f"GitHub's rate limit stopped {what}, for {wait:,.0f} s.", wait)
    fault = f"GitHub answered {what} with {status}" + f" ({said})" * bool(said) + "."
    return TransientError(fault) if status >= 500 or status == 408 else RefusedError(fault, status)


def is_bot(written: Json) -> bool:
    return (written.get("user") or {}).get("type") == "Bot"
