"""The names of a lesson's fields and kinds, as people spell them."""

import difflib
import re
from collections.abc import Iterable
from functools import cache

from review_loop.lessons.model import KINDS, Kind
from review_loop.lessons.values import plain

SINGLE = ("kind", "why", "taught by", "owner", "expires", "status")
KNOWN = (*SINGLE, "scope", "evidence")
_ALIASES = {"taughtby": "taught by", "scopes": "scope", "owners": "owner", "expiry": "expires"}
_SYNONYMS = {
    "scope": "path, paths, file, files, folder, folders, directory, glob, globs, applies to, covers, where",
    "kind": "type, category",
    "why": "reason, rationale, because",
    "taught by": "teacher, author, by, added by, who",
    "owner": "owned by",
    "expires": "until, expiration, valid until",
    "status": "state",
}
_MEANINGS = {word: name for name, words in _SYNONYMS.items() for word in words.split(", ")}


def field_name(typed: str) -> str:
    name = " ".join(typed.replace("-", " ").replace("_", " ").lower().split())
    return _ALIASES.get(name, name)


@cache
def field_meant(name: str) -> str | None:
    """The field that a name stands for, if it is one of ours, misspelt or in another word."""
    return name if name in KNOWN else _MEANINGS.get(name) or _misspelt(name, KNOWN)


def kinds_meant(typed: str) -> list[Kind]:
    """Each kind that the value names, outside brackets. The one that asks for most review comes first."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"\(.*", "", plain(typed).lower()))
    named = {word if word in KINDS else _misspelt(word, KINDS) for word in words[:6]}
    return sorted((Kind(each) for each in named if each), key=("incident", "owner", *KINDS).index)


def _misspelt(word: str, known: Iterable[str]) -> str | None:
    reordered = (each for each in known if sorted(each) == sorted(word))
    return next(reordered, None) or next(iter(difflib.get_close_matches(word, known, 1, 0.8)), None)
