"""What the gate is told, and what it answers."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple


class Stance(StrEnum):
    APPROVED = "approved"
    CHANGES_REQUESTED = "changes_requested"
    COMMENTED = "commented"
    DISMISSED = "dismissed"


class Vote(NamedTuple):
    """One submitted review."""

    by: str
    stance: Stance
    commit: str = ""
    is_bot: bool = False
    can_write: bool = True
    outdated: str = ""  # Why it is not about the current change, if it is not.


class Ballot(NamedTuple):
    author: str
    votes: tuple[Vote, ...]  # Oldest first.
    teams: Mapping[str, tuple[str, ...]] = {}  # A team that is missing could not be resolved.
    pushers: tuple[str, ...] = ()
    # Anyone can put any name on a commit. Such a name may take an approval away, but may not excuse an owner.
    named_in_commits: tuple[str, ...] = ()
    without_access: tuple[str, ...] = ()  # Owners whose account cannot write.
    without_account: tuple[str, ...] = ()  # Owners who are named by an email, which no review carries.


class Uncounted(NamedTuple):
    by: str
    why: str


class Need(NamedTuple):
    text: str
    people: tuple[str, ...] = ()  # Who can meet it. Nobody in particular, if empty.


class Gate(NamedTuple):
    number: int  # Approvals needed, with those that stand in for an owner.
    counted: tuple[str, ...]
    uncounted: tuple[Uncounted, ...]
    needs: tuple[Need, ...]
    notes: tuple[str, ...]

    @property
    def is_met(self) -> bool:
        return not self.needs
