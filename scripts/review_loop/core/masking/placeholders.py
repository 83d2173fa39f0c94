"""What stands in a secret's place."""

import hashlib
import re

PLACEHOLDER = re.compile(r"\[secret:[0-9a-f]{4,8}\]")
_LONG = 20  # Characters. A shorter secret may be a password that can be guessed.

_taken: dict[str, str] = {}  # For each short tag, the long one of the first secret that had it.


def placeholder(secret: str) -> str:
    """A short secret gets too few bits to single out a guess, unless it needs more to differ from another."""
    tag = _tag(secret)
    is_short = len(secret) < _LONG and _taken.setdefault(tag[:4], tag) == tag
    return f"[secret:{tag[:4] if is_short else tag}]"


def placeholders_of(secret: str) -> tuple[str, str]:
    """Both that any process may have given it."""
    tag = _tag(secret)
    return f"[secret:{tag[:4]}]", f"[secret:{tag}]"


def has_placeholder(text: str) -> bool:
    return bool(PLACEHOLDER.search(text))


def _tag(secret: str) -> str:
    return hashlib.sha256(b"review-loop\0" + secret.encode(errors="backslashreplace")).hexdigest()[:8]
