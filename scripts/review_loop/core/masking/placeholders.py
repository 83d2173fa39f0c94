"""The text that replaces a secret, such as `[secret:1a2b3c4d]`. Equal secrets get equal placeholders."""

import hashlib
import re
from fnmatch import fnmatchcase

PLACEHOLDER = re.compile(r"\[secret:[0-9a-f]{4,8}\]")
_ANY_PLACEHOLDER = re.compile(r"\[(?:key|secret(?::\w+)?)\]")  # 0.4.0 stored `[secret]`, with no tag.
_LONG = 20  # Characters. A shorter secret may be a password that can be guessed.

_long_tag_by_short: dict[str, str] = {}  # The first secret to get a short tag keeps it.


def placeholder(secret: str) -> str:
    """A short secret's tag has 16 bits, too few to confirm a guess. It gets the long tag only after a collision."""
    tag = _digest(secret)
    is_short = len(secret) < _LONG and _long_tag_by_short.setdefault(tag[:4], tag) == tag
    return f"[secret:{tag[:4] if is_short else tag}]"


def placeholders_of(secret: str) -> tuple[str, str]:
    """Return both placeholders, short and long, that any process may have given this secret."""
    tag = _digest(secret)
    return f"[secret:{tag[:4]}]", f"[secret:{tag}]"


def has_placeholder(text: str) -> bool:
    return bool(PLACEHOLDER.search(text))


def equal_but_for_masking(first: object, second: object) -> bool:
    """Whether two values are equal, or are strings of which one could be a masked copy of the other."""
    if not (isinstance(first, str) and isinstance(second, str)):
        return first == second
    return first == second or _may_be_masked_from(first, second) or _may_be_masked_from(second, first)


def _may_be_masked_from(masked: str, text: str) -> bool:
    placeholders = set(_ANY_PLACEHOLDER.findall(masked))
    # One placeholder never stands for another, so texts that name different secrets stay different.
    if not placeholders or not placeholders.issuperset(_ANY_PLACEHOLDER.findall(text)):
        return False
    literals = (re.sub(r"[*?\[]", r"[\g<0>]", part) for part in _ANY_PLACEHOLDER.split(masked))
    return fnmatchcase(text, "*".join(literals))  # Unlike a regex of `.*`, this never backtracks.


def _digest(secret: str) -> str:
    return hashlib.sha256(b"review-loop\0" + secret.encode(errors="backslashreplace")).hexdigest()[:8]
