"""Mapping the names in lessons to accounts that can approve."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_ACCOUNT = re.compile(r"@\S+|[^\s@]+@[^\s@]+")


def person_key(person: str) -> str:
    return " ".join(person.casefold().split()).removeprefix("the ")


def account_key(handle: str) -> str:
    return handle.strip().removeprefix("@").casefold()


class People(NamedTuple):
    handles: Mapping[str, str]  # By `person_key`.
    left: frozenset[str]

    def handle(self, person: str) -> str:
        return self.handles.get(person_key(person), person)

    def has_left(self, person: str) -> bool:
        return not self.left.isdisjoint({person_key(person), person_key(self.handle(person))})

    def absence(self, person: str) -> str | None:
        """Say why this person cannot approve, in words that follow their name. None if they can."""
        if self.has_left(person):
            return "has left"
        return None if _ACCOUNT.fullmatch(self.handle(person)) else "matches no account"
