"""Deciding whether the route's approvals are there. It is a pure function, and findings have no say in it (R8)."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from review_loop.core.levels import Level
from review_loop.core.policy.codeowners import OwnerGroup
from review_loop.core.policy.config import Config, account_key
from review_loop.core.text import count, list_first
from review_loop.router.lesson_levels import needs_its_owner
from review_loop.router.result import Route

_PUSHED = "pushed to the branch"


class ReviewState(StrEnum):
    APPROVED = "approved"
    CHANGES_REQUESTED = "changes_requested"
    COMMENTED = "commented"
    DISMISSED = "dismissed"


class SubmittedReview(NamedTuple):
    by: str
    state: ReviewState
    commit: str = ""
    is_bot: bool = False
    can_write: bool = True
    outdated: str = ""  # Why it is not about the current change, if it is not.


class SubmittedReviews(NamedTuple):
    author: str
    reviews: tuple[SubmittedReview, ...]  # Oldest first.
    teams: Mapping[str, tuple[str, ...]] = {}  # A team that is missing could not be resolved.
    pushers: tuple[str, ...] = ()
    # Anyone can put any name on a commit. Such a name may take an approval away, but may not excuse an owner.
    named_in_commits: tuple[str, ...] = ()
    without_access: tuple[str, ...] = ()  # Owners whose account cannot write.
    without_account: tuple[str, ...] = ()  # Owners who are named by an email, which no review carries.


class UncountedReview(Struct, frozen=True):
    by: str
    why: str


class UnmetNeed(Struct, frozen=True):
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


def gate(route: Route, submitted: SubmittedReviews, config: Config) -> Gate:
    accounts = _Accounts(submitted, config)
    counted, uncounted = [], []
    for review in accounts.latest_reviews():
        if why := accounts.why_not_counted(review):
            uncounted.append(UncountedReview(review.by, why))
        else:
            counted.append(review.by)
    owners = _OwnerCheck(accounts, {accounts.key(person) for person in counted})
    number = route.approvals.number
    for owner in route.approvals.required_from:
        if owner in route.approvals.only_for_wording and accounts.is_sole_author(owner):
            owners.notes.append(f"{owner} rewords their own lesson, so nobody need stand in for them.")
            number = _number_with_one_owner_fewer(route, config)
        else:
            owners.require(owner, _co_owners(owner, route, accounts))
    for group in route.approvals.groups:
        owners.require_some(group)
    number += len(owners.replaced)
    if not route.files and not config.is_solo:  # An empty diff still merges commits, as `merge -s ours` does.
        number = max(1, config.approvals_for(Level.LOW))
    missing = number - len(counted)
    # Each owner who is still needed brings one approval, but one person may meet several needs.
    if missing > min(1, len(owners.needs)):
        more = count(missing, "more approval" if counted else "approval")
        owners.needs.append(UnmetNeed(f"{more} in all" if owners.needs else more))
    # An owner who pushed cannot approve, even if they only updated the branch. Their objection must still hold.
    pushed = {key for key in owners.substituted if accounts.ineligible.get(key) == _PUSHED}
    for review in accounts.latest_reviews():
        if review.state is ReviewState.CHANGES_REQUESTED and accounts.key(review.by) in pushed:
            owners.needs.append(UnmetNeed(f"{review.by} to lift their request for changes", (review.by,)))
    needs, notes = tuple(dict.fromkeys(owners.needs)), tuple(dict.fromkeys((*route.approvals.notes, *owners.notes)))
    return Gate(number, tuple(counted), tuple(uncounted), needs, notes)


def _number_with_one_owner_fewer(route: Route, config: Config) -> int:
    """The number of approvals falls only if it was the number of required owners that set it."""
    approvals = route.approvals
    otherwise = max([config.approvals_for(route.level), *(group.approvals for group in approvals.groups)])
    return approvals.number - 1 if len(approvals.required_from) > otherwise else approvals.number


def fail_if_refs_are_doubtful(decided: Gate, route: Route, is_merged: bool) -> Gate:
    """Fail the gate if the caller seems to have compared the wrong refs: no change, or rules that include it."""
    if not route.files:
        return decided._replace(needs=(UnmetNeed("a change to compare"),))
    if is_merged and any(reason.rule == "R3" for reason in route.reasons):  # R1
        need = UnmetNeed("the rules from before this change, which edits them: pass that commit as --policy-ref")
        return decided._replace(needs=(*decided.needs, need))
    return decided


def named_owners(route: Route, config: Config) -> list[str]:
    """Return every person and team whose approval may be asked for."""
    named = [*route.approvals.required_from, *(owner for group in route.approvals.groups for owner in group.owners)]
    named += [owner for file in route.files for owner in file.owners] if route.approvals.required_from else []
    return list({account_key(handle): handle for handle in map(config.people.handle, named)}.values())


class _Accounts:
    """Who is who, and who may not approve. Accounts are compared without case, and with or without their @."""

    def __init__(self, submitted: SubmittedReviews, config: Config) -> None:
        self._submitted, self._people = submitted, config.people
        self._teams = {account_key(team): set(map(self.key, members)) for team, members in submitted.teams.items()}
        self._named_in_commits = set(map(self.key, submitted.named_in_commits))
        self.ineligible = {
            self.key(person): why
            for people, why in (
                (submitted.without_access, "has no write access"),
                (submitted.without_account, "matches no account in the config's `people`"),
                (config.people.left, "has left"),
                (submitted.pushers, _PUSHED),
                ([submitted.author], "is the author"),
                (config.agents, "is a listed agent"),  # R8
            )
            for person in people
        }

    def key(self, person: str) -> str:
        return account_key(self._people.handle(person))

    def is_sole_author(self, person: str) -> bool:
        authors = (self._submitted.author, *self._submitted.pushers, *self._submitted.named_in_commits)
        return set(map(self.key, authors)) == {self.key(person)}

    def members(self, owner: str) -> set[str] | None:
        """Return the accounts of a person or a team, or None for a team that could not be resolved."""
        key = self.key(owner)
        return self._teams.get(key, None if "/" in key else {key})

    def latest_reviews(self) -> Iterable[SubmittedReview]:
        """A comment neither gives an approval nor takes one back."""
        decisive = (review for review in self._submitted.reviews if review.state is not ReviewState.COMMENTED)
        return {self.key(review.by): review for review in decisive}.values()

    def why_not_counted(self, review: SubmittedReview) -> str:
        key = self.key(review.by)
        objections = (
            (review.state is ReviewState.CHANGES_REQUESTED, "asked for changes"),
            (review.state is ReviewState.DISMISSED, "had their review dismissed"),
            (review.is_bot or key.endswith("[bot]"), "is a bot"),  # R8
            (key in self.ineligible, self.ineligible.get(key, "")),
            (key in self._named_in_commits, "is named in the branch's commits"),
            (not review.can_write, "has no write access"),
            (bool(review.outdated), review.outdated),
        )
        return next((why for applies, why in objections if applies), "")


class _OwnerCheck:
    """Collects what each required owner or group still needs."""

    def __init__(self, accounts: _Accounts, approvers: set[str]) -> None:
        self._accounts, self._approvers = accounts, approvers
        self.needs: list[UnmetNeed] = []
        self.notes: list[str] = []
        self.replaced: set[str] = set()  # People for whom one more approval stands in.
        self.substituted: set[str] = set()  # People for whom anyone or anything stands in.

    def require(self, owner: str, co_owners: tuple[str, ...]) -> None:
        members = self._accounts.members(owner)
        if not members or members - self._accounts.ineligible.keys():
            self.require_some(OwnerGroup((owner,), 1, ""))
        elif others := self._eligible(co_owners):
            self.substituted |= members
            self.notes.append(f"{self._why_ineligible(owner)}, so another owner stands in.")
            self.require_some(OwnerGroup(others, 1, ""))
        else:
            self._substitute_an_approval(owner, members)

    def require_some(self, group: OwnerGroup) -> None:
        resolved = {owner: self._accounts.members(owner) for owner in group.owners}
        everyone = set[str]().union(*filter(None, resolved.values()))
        have, wanted = len(everyone & self._approvers), group.approvals
        if have >= wanted:
            return
        ineligible = everyone & self._accounts.ineligible.keys()
        unknown = {owner: members for owner, members in resolved.items() if not members}
        for team, members in unknown.items():
            state = "could not be read" if members is None else "are nobody"
            self.notes.append(f"The members of {team} {state}, so no approval counts as that team's.")
        if ineligible and not unknown and len(everyone - ineligible) < wanted:
            wanted = len(everyone - ineligible)
            for owner, members in resolved.items():
                if members and members & ineligible:
                    self._substitute_an_approval(owner, members & ineligible)
        if have < wanted:
            eligible = self._eligible(group.owners)
            left = tuple(owner for owner in eligible if self._accounts.key(owner) not in self._approvers)
            text = list_first(left, 5)
            is_one_person = len(left) == 1 and resolved[left[0]] == {self._accounts.key(left[0])}
            if not is_one_person:
                how_many = "one" if wanted - have == 1 else wanted - have
                text = f"{how_many} more of {text}" if have else f"{how_many} of {text}"
            if None in unknown.values():
                text += " (members unknown)"
            self.needs.append(UnmetNeed(text, left))

    def _eligible(self, owners: Iterable[str]) -> tuple[str, ...]:
        """Return the owners who might yet approve."""
        members = {owner: self._accounts.members(owner) for owner in owners}
        return tuple(owner for owner, each in members.items() if not each or each - self._accounts.ineligible.keys())

    def _substitute_an_approval(self, owner: str, members: set[str]) -> None:
        self.replaced.add(min(members))
        self.substituted |= members
        self.notes.append(f"{self._why_ineligible(owner)}, so one more approval stands in.")

    def _why_ineligible(self, owner: str) -> str:
        why = self._accounts.ineligible.get(self._accounts.key(owner))
        return f"{owner} {why}" if why else f"Too few members of {owner} can approve this change"


def _co_owners(owner: str, route: Route, accounts: _Accounts) -> tuple[str, ...]:
    """Return the other owners of the lessons that name `owner`, and the owners of the code that those cover."""
    required = {accounts.key(person): person for person in route.approvals.required_from}
    of_file = {routed.file.path: routed.owners for routed in route.files}
    co_owners: list[str] = []
    for routed in route.lessons:
        keys = list(map(accounts.key, routed.applicable.checked.lesson.owners))
        if needs_its_owner(routed.applicable) and accounts.key(owner) in keys:
            co_owners += (required[key] for key in keys if key in required)
            co_owners += (person for path in routed.applicable.files for person in of_file.get(path, ()))
    return tuple(dict.fromkeys(co_owners))
