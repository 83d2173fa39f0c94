"""Reading which drafts a person accepts in a message. In doubt it is none, and they are asked again."""

from __future__ import annotations

import re
from collections.abc import Iterable

_MAX_CHARS = 100_000
_ID = r"\bd-[0-9a-f]{8}\b"
_SENTENCE = re.compile(r"[^.!?;\n]+\??")
_ACCEPTANCE = re.compile(
    r"(?:^|[,:]|\b(?:and|but)\b)[ -]*(?:(?:i|we|i'll|we'll|let's|you can|yes|ok|okay|please|then|also|just|now) )*"
    r"accept(?:ed)?:? (?:(?:the|these|both|drafts?|lessons?|whys?|of|for|from|in):? )*"
    rf"(?P<ids>{_ID}(?:(?:[ ,&]|and)+{_ID})*)"
    r"(?= ?(?:$|[,(]|(?:as|and|but|with|for|until|please|too|unchanged|verbatim|word)\b))"
)
_CONDITION = re.compile(r"\?$|\b(?:if|unless|whether|once|when|after|before|maybe)\b")
_REFUSAL = re.compile(r"n't\b|\b(?:no|not|dont|never|dismiss|skip|reject|drop|undo|except)\b")


def draft_id(typed: str) -> str:
    """The id in its usual form, or "" if this is not one."""
    found = re.fullmatch(r"(?:d-)?([0-9a-f]{8})", typed.strip().lower())
    return f"D-{found[1]}" if found else ""


def accepted_after(message: str, before: Iterable[str]) -> list[str]:
    """The ids that stand accepted after a message such as "accept D-0a1b2c3d", which may also take one back."""
    accepted = set(before)
    text = re.sub(r"[`*\"]", "", message[:_MAX_CHARS].lower().replace("\u2019", "'"))
    text = re.sub(rf"(?:\s|(?<=\s)-(?=\s))+(?={_ID})", " ", text) if "d-" in text else ""  # Ids may come as a list.
    for sentence in (" ".join(each.split()) for each in _SENTENCE.findall(text)):
        if _REFUSAL.search(sentence):
            accepted -= _ids_in(sentence)
        elif "--accept-why" in sentence and not _CONDITION.search(sentence):
            accepted |= _ids_in(sentence)
        if not _CONDITION.search(sentence):
            accepted |= _ids_in(" ".join(each["ids"] for each in _ACCEPTANCE.finditer(sentence)))
    return sorted(accepted)


def _ids_in(text: str) -> set[str]:
    return set(map(draft_id, re.findall(_ID, text)))
