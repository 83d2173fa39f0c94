"""Keeping the keys in the environment out of what is stored or printed."""

import os
import re

VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "MODEL_API_KEY",
    "OPENAI_API_KEY",
)
_learnt: set[str] = set()


def guard_key(key: str) -> None:
    """For a key that is found elsewhere than in those variables."""
    _learnt.add(key)


def mask(text: str) -> str:
    for key in (*_learnt, *(os.environ.get(name, "").strip() for name in VARIABLES)):
        # Local servers take a word such as "ollama" for a key, and code may well hold that word.
        if len(key) >= 12 or (len(key) >= 8 and any(map(str.isdigit, key))):
            text = text.replace(key, "[key]")
    return text


def mask_stored(text: str) -> str:
    """For a value in the ledger, which may be JSON that holds text."""
    return mask(text)


def has_placeholder(text: str) -> bool:
    return bool(re.search(r"\[secret:[0-9a-f]{4,8}\]", text))


def learn(text: str) -> None:
    """Remember the secrets in a file, so that they are masked wherever they are repeated."""
    for found in re.finditer(r"\bghp_\w{36}", text):
        guard_key(found[0])
