"""From the names in lessons to accounts that can approve."""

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

    def absence(self, person: str) -> str | None:
        """Why this person cannot approve, to follow their name in a sentence."""
        if self.left & {person_key(person), person_key(self.handle(person))}:
            return "has left"
        return None if _ACCOUNT.fullmatch(self.handle(person)) else "matches no account"
