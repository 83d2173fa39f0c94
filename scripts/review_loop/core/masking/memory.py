"""The secrets that this process has met, so that one is masked where it is repeated with nothing to give it away."""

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
_MOST_REMEMBERED = 50_000  # The service runs for months.
_RUN = re.compile(r"\\[nrt]|([A-Za-z0-9]{3,})")
_IN_A_NAME = re.compile(r"[\w/.-]")
_NAME_GOES_ON = re.compile(r"[\w/(-]|\.\w")

_own_keys: set[str] = set()
_by_run: dict[str, frozenset[str]] = {}  # Each secret, under its longest run of letters and digits.
_lock = threading.Lock()


def register_api_key(key: str) -> None:
    """For a key of our own that is found elsewhere than in those variables."""
    _own_keys.add(key)


def mask_api_keys(text: str) -> str:
    for key in (*_own_keys, *(os.environ.get(name, "").strip() for name in API_KEY_VARIABLES)):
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
                _by_run[run] = _by_run.pop(run, frozenset()) | {secret}
                if len(_by_run) > _MOST_REMEMBERED:
                    del _by_run[next(iter(_by_run))]


def forget_secrets() -> None:
    with _lock:
        _by_run.clear()


def remembered_in(text: str) -> set[str]:
    runs = set(_RUN.findall(text)) if _by_run else ()
    return {secret for run in runs for secret in _by_run.get(run, ())}


def repeated_secrets(text: str) -> Iterator[Span]:
    """A secret that is made of words counts only where it stands alone, so it cannot hide a path, a call or a name."""
    for secret in remembered_in(text):
        is_anywhere = len(secret) >= 16 and is_random(secret)
        is_name = re.fullmatch(r"[A-Za-z_.-]+", secret) and not is_random(secret)
        at = text.find(secret)
        while at >= 0:
            end = at + len(secret)
            is_joined = at and _IN_A_NAME.match(text, at - 1) and text[max(0, at - 2) : at] != "\\n"
            is_quoted = at > 0 and text[at - 1] in "\"'`"
            if is_anywhere or ((is_quoted or not is_name) and not is_joined and not _NAME_GOES_ON.match(text, end)):
                yield at, end
            at = text.find(secret, end)
