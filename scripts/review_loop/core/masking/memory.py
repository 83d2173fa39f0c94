"""The secrets that this process has seen, so that one is also masked where it recurs with no name beside it."""

import os
import re
import threading
from collections.abc import Iterable, Iterator

from review_loop.core.masking.formats import Span
from review_loop.core.masking.shapes import is_random

API_KEY_VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "MODEL_API_KEY",
    "OPENAI_API_KEY",
)
_MAX_REMEMBERED = 50_000  # The service runs for months.
_RUN = re.compile(r"\\[nrt]|([A-Za-z0-9]{3,})")
_IN_A_NAME = re.compile(r"[\w/.-]")
_NAME_CONTINUES = re.compile(r"[\w/(-]|\.\w")

_api_keys: set[str] = set()
_secrets_by_run: dict[str, frozenset[str]] = {}  # Keyed by each secret's longest run of letters and digits.
_lock = threading.Lock()


def register_api_key(key: str) -> None:
    """Mask one of review-loop's own keys that did not come from `API_KEY_VARIABLES`."""
    _api_keys.add(key)


def mask_api_keys(text: str) -> str:
    for key in (*_api_keys, *(os.environ.get(name, "").strip() for name in API_KEY_VARIABLES)):
        # Local servers take a word such as "ollama" for a key, and code may well hold that word.
        if len(key) >= 12 or (len(key) >= 8 and any(map(str.isdigit, key))):
            text = text.replace(key, "[key]")
    return text


def remember(secrets: Iterable[str]) -> None:
    for secret in secrets:
        # A short secret, or one plain word, may also be a word of the code.
        is_plain = (secret.isalpha() or secret.isdigit()) and not is_random(secret)
        is_distinctive = len(secret) >= (14 if is_plain else 7)
        if is_distinctive and (run := max(_RUN.findall(secret), key=len, default="")):
            with _lock:
                _secrets_by_run[run] = _secrets_by_run.pop(run, frozenset()) | {secret}
                if len(_secrets_by_run) > _MAX_REMEMBERED:
                    del _secrets_by_run[next(iter(_secrets_by_run))]


def forget_secrets() -> None:
    with _lock:
        _secrets_by_run.clear()


def repeated_secrets(text: str) -> Iterator[Span]:
    """Find remembered secrets. One made of words counts only where it stands alone, not in a path, call or name."""
    runs = set(_RUN.findall(text)) if _secrets_by_run else ()
    for secret in {secret for run in runs for secret in _secrets_by_run.get(run, ())}:
        is_anywhere = len(secret) >= 16 and is_random(secret)
        is_name = re.fullmatch(r"[A-Za-z_.-]+", secret) and not is_random(secret)
        at = text.find(secret)
        while at >= 0:
            end = at + len(secret)
            is_joined = at and _IN_A_NAME.match(text, at - 1) and text[max(0, at - 2) : at] != "\\n"
            is_quoted = at > 0 and text[at - 1] in "\"'`"
            if is_anywhere or ((is_quoted or not is_name) and not is_joined and not _NAME_CONTINUES.match(text, end)):
                yield at, end
            at = text.find(secret, end)
