"""What the gate is told, and what it answers.

Are the route's approvals there? A pure function: findings have no say in it.
"""

from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from review_loop.core.levels import Level
from review_loop.core.policy.codeowners import OwnerGroup
from review_loop.core.policy.config import Config
from review_loop.core.policy.owners import NEEDS_ITS_OWNER
from review_loop.core.policy.people import account_key
from review_loop.core.text import count, list_first
from review_loop.router.route import Route


class ReviewState(StrEnum):
    APPROVED = "approved"
    CHANGES_REQUESTED = "changes_requested"
    COMMENTED = "commented"
    DISMISSED = "dismissed"


class SubmittedReview(NamedTuple):
    """One submitted review."""

    by: str
    stance: ReviewState
    commit: str = ""
    is_bot: bool = False
    can_write: bool = True
    outdated: str = ""  # Why it is not about the current change, if it is not.


class SubmittedReviews(NamedTuple):
    author: str
    votes: tuple[SubmittedReview, ...]  # Oldest first.
    teams: Mapping[str, tuple[str, ...]] = {}  # A team that is missing could not be resolved.
    pushers: tuple[str, ...] = ()
    # Anyone can put any name on a commit. Such a name may take an approval away, but may not excuse an owner.
    named_in_commits: tuple[str, ...] = ()
    without_access: tuple[str, ...] = ()  # Owners whose account cannot write.
    without_account: tuple[str, ...] = ()  # Owners who are named by an email, which no review carries.


class UncountedReview(NamedTuple):
    by: str
    why: str


class UnmetNeed(NamedTuple):
    text: str
    people: tuple[str, ...] = ()  # Who can meet it. Nobody in particular, if empty.


class Gate(NamedTuple):
    number: int  # Approvals needed, with those that stand in for an owner.
    counted: tuple[str, ...]
    uncounted: tuple[UncountedReview, ...]
    needs: tuple[UnmetNeed, ...]
    notes: tuple[str, ...]

    @property
    def is_met(self) -> bool:
        return not self.needs


_PUSHED = "pushed to the branch"


def gate(route: Route, ballot: SubmittedReviews, config: Config) -> Gate:
    roll = _Accounts(ballot, config)
    counted, uncounted = [], []
    for vote in roll.latest():
        if why := roll.objection(vote):
            uncounted.append(UncountedReview(vote.by, why))
        else:
            counted.append(vote.by)
    tally = _OwnerCheck(roll, {roll.key(person) for person in counted})
    for owner in route.approvals.required_from:
        tally.require(owner, _fellow_owners(owner, route, roll))
    for group in route.approvals.groups:
        tally.require_some(group)
    number = route.approvals.number + len(tally.replaced)
    if not route.files and not config.is_solo:  # Its commits still join the branch, and `merge -s ours` drops work.
        number = max(1, config.approvals_for(Level.LOW))
    missing = number - len(counted)
    # Each owner who is still needed brings one approval, but one person may meet several needs.
    if missing > min(1, len(tally.needs)):
        more = count(missing, "more approval" if counted else "approval")
        tally.needs.append(UnmetNeed(f"{more} in all" if tally.needs else more))
    # Or an owner's objection could be outvoted, once they had so much as brought the branch up to date.
    for vote in (each for each in roll.latest() if each.stance is ReviewState.CHANGES_REQUESTED):
        if roll.key(vote.by) in tally.stood_in_for and roll.excused.get(roll.key(vote.by)) == _PUSHED:
            tally.needs.append(UnmetNeed(f"{vote.by} to lift their request for changes", (vote.by,)))
    notes = (*route.approvals.notes, *tally.notes)
    return Gate(
        number, tuple(counted), tuple(uncounted), tuple(dict.fromkeys(tally.needs)), tuple(dict.fromkeys(notes))
    )


def closed_on_doubt(decided: Gate, route: Route, is_merged: bool) -> Gate:
    """For a caller who chose the refs. A job that compares the wrong ones must not pass."""
    if not route.files:
        return decided._replace(needs=(UnmetNeed("a change to compare"),))
    if is_merged and any(reason.rule == "R3" for reason in route.reasons):  # R1
        need = UnmetNeed("the rules from before this change, which edits them: pass that commit as --policy-ref")
        return decided._replace(needs=(*decided.needs, need))
    return decided


def named_owners(route: Route, config: Config) -> list[str]:
    """Every person and team whose approval may be asked for."""
    named = [*route.approvals.required_from, *(owner for group in route.approvals.groups for owner in group.owners)]
    named += [owner for file in route.files for owner in file.owners] if route.approvals.required_from else []
    return list({account_key(handle): handle for handle in map(config.people.handle, named)}.values())


class _Accounts:
    """Who is who. Accounts are compared without case, and with or without their @."""

    def __init__(self, ballot: SubmittedReviews, config: Config) -> None:
        self._ballot, self._people = ballot, config.people
        self._teams = {account_key(team): set(map(self.key, members)) for team, members in ballot.teams.items()}
        self._named_in_commits = set(map(self.key, ballot.named_in_commits))
        self.excused = {
            self.key(person): why
            for people, why in (
                (ballot.without_access, "has no write access"),
                (ballot.without_account, "matches no account in the config's `people`"),
                (config.people.left, "has left"),
                (ballot.pushers, _PUSHED),
                ([ballot.author], "is the author"),
                (config.agents, "is a listed agent"),  # R8
            )
            for person in people
        }

    def key(self, person: str) -> str:
        return account_key(self._people.handle(person))

    def members(self, owner: str) -> set[str] | None:
        """None for a team that could not be resolved."""
        key = self.key(owner)
        return self._teams.get(key, None if "/" in key else {key})

    def latest(self) -> Iterable[SubmittedReview]:
        """A comment neither gives an approval nor takes one back."""
        return {
            self.key(vote.by): vote for vote in self._ballot.votes if vote.stance is not ReviewState.COMMENTED
        }.values()

    def objection(self, vote: SubmittedReview) -> str:
        key = self.key(vote.by)
        objections = (
            (vote.stance is ReviewState.CHANGES_REQUESTED, "asked for changes"),
            (vote.stance is ReviewState.DISMISSED, "had their review dismissed"),
            (vote.is_bot or key.endswith("[bot]"), "is a bot"),  # R8
            (key in self.excused, self.excused.get(key, "")),
            (key in self._named_in_commits, "is named in the branch's commits"),
            (not vote.can_write, "has no write access"),
            (bool(vote.outdated), vote.outdated),
        )
        return next((why for applies, why in objections if applies), "")


class _OwnerCheck:
    def __init__(self, roll: _Accounts, approvers: set[str]) -> None:
        self._roll, self._approvers = roll, approvers
        self.needs: list[UnmetNeed] = []
        self.notes: list[str] = []
        self.replaced: set[str] = set()  # People for whom one more approval stands in.
        self.stood_in_for: set[str] = set()

    def require(self, owner: str, fellows: tuple[str, ...]) -> None:
        members = self._roll.members(owner)
        if not members or members - self._roll.excused.keys():
            self.require_some(OwnerGroup((owner,), 1, ""))
        elif others := self._able(fellows):
            self.stood_in_for |= members
            self.notes.append(f"{self._excuse(owner)}, so another owner stands in.")
            self.require_some(OwnerGroup(others, 1, ""))
        else:
            self._replace(owner, members)

    def require_some(self, group: OwnerGroup) -> None:
        resolved = {owner: self._roll.members(owner) for owner in group.owners}
        everyone = set[str]().union(*filter(None, resolved.values()))
        have, wanted = len(everyone & self._approvers), group.approvals
        if have >= wanted:
            return
        excused = everyone & self._roll.excused.keys()
        unknown = {owner: members for owner, members in resolved.items() if not members}
        for team, members in unknown.items():
            state = "could not be read" if members is None else "are nobody"
            self.notes.append(f"The members of {team} {state}, so no approval counts as that team's.")
        if excused and not unknown and len(everyone - excused) < wanted:
            wanted = len(everyone - excused)
            for owner, members in resolved.items():
                if members and members & excused:
                    self._replace(owner, members & excused)
        if have < wanted:
            left = tuple(owner for owner in self._able(group.owners) if self._roll.key(owner) not in self._approvers)
            how_many = f"{'one' if wanted - have == 1 else wanted - have}{' more' * bool(have)} of "
            is_one_person = len(left) == 1 and resolved[left[0]] == {self._roll.key(left[0])}
            unread = " (members unknown)" * any(members is None for members in unknown.values())
            self.needs.append(UnmetNeed(how_many * (not is_one_person) + list_first(left, 5) + unread, left))

    def _able(self, owners: Iterable[str]) -> tuple[str, ...]:
        """Those who might yet approve."""
        members = {owner: self._roll.members(owner) for owner in owners}
        return tuple(owner for owner, each in members.items() if not each or each - self._roll.excused.keys())

    def _replace(self, owner: str, members: set[str]) -> None:
        self.replaced.add(min(members))
        self.stood_in_for |= members
        self.notes.append(f"{self._excuse(owner)}, so one more approval stands in.")

    def _excuse(self, owner: str) -> str:
        why = self._roll.excused.get(self._roll.key(owner))
        return f"{owner} {why}" if why else f"Too few members of {owner} can approve this change"


def _fellow_owners(owner: str, route: Route, roll: _Accounts) -> tuple[str, ...]:
    """The other owners of the lessons that name `owner`, and the owners of the code that those cover."""
    required = {roll.key(person): person for person in route.approvals.required_from}
    of_file = {routed.file.path: routed.owners for routed in route.files}

    def fellows() -> Iterator[str]:
        for bearing, _, _ in route.lessons:
            lesson = bearing.checked.lesson
            keys = list(map(roll.key, lesson.owners))
            if lesson.kind in NEEDS_ITS_OWNER and roll.key(owner) in keys:
                yield from (required[key] for key in keys if key in required)
                yield from (each for path in bearing.files for each in of_file.get(path, ()))

    return tuple(dict.fromkeys(fellows()))
