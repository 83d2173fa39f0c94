"""What stands in a secret's place."""

import hashlib
import re

PLACEHOLDER = re.compile(r"\[secret:[0-9a-f]{4,8}\]")
_LONG = 20  # Characters. A shorter secret may be a password that can be guessed.


def placeholder(secret: str) -> str:
    """The same in every process and on every machine. For a short secret it has too few bits to single out a guess."""
    digest = hashlib.sha256(b"review-loop\0" + secret.encode(errors="backslashreplace")).hexdigest()
    return f"[secret:{digest[: 8 if len(secret) >= _LONG else 4]}]"


def has_placeholder(text: str) -> bool:
    return bool(PLACEHOLDER.search(text))
