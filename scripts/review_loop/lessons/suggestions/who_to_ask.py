"""Who could explain. Authors are read only to say whom to ask, never to judge a change (R4)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from review_loop.core.git.log import blame
from review_loop.core.policy.people import account_key, person_key
from review_loop.core.policy.policy import Policy
from review_loop.lessons.suggestions.candidate import LessonCandidate
from review_loop.lessons.suggestions.history import BranchHistory, GitIdentity
from review_loop.router.history.commits import YEAR

_BOT = re.compile(r"(?i)\[bot\]|\bbot\b|^(?:dependabot|renovate|github.actions|jenkins|pre-commit.ci|copilot)\b")
_NO_REPLY = re.compile(r"(?i)(?:\d+\+)?([a-z\d-]+)@users\.noreply\.github\.com")
_SHARED = re.compile(r"(?i)(?:no-?reply|devnull|none|root|unknown)@|unknown$")
_MOST = 2
_REGULAR = 10  # Commits. Someone with fewer was passing by.


class PeopleToAsk:
    def __init__(self, policy: Policy, history: BranchHistory) -> None:
        self._policy = policy
        self._agents = {account_key(policy.config.people.handle(each)) for each in policy.config.agents}
        self._history = history
        self._names: dict[GitIdentity, str] = {}  # One person has one, their latest, even with no mailmap.
        self._known_as: dict[str, dict[str, None]] = defaultdict(dict)
        latest: dict[str, str] = {}
        for person in dict.fromkeys(each for past in history.commits for each in (past.author, past.committer)):
            keys = [key.casefold() for key in person if key and not _SHARED.match(key)]
            name = self._names[person] = next((latest[key] for key in keys if key in latest), person.name)
            latest |= dict.fromkeys(keys, name)
            self._known_as[name] |= dict.fromkeys(person)
        self._totals = Counter(self._names[past.author] for past in history.commits)
        self._active = {self._names[past.author] for past in history.commits if past.time >= history.now - YEAR}
        # In a young repository, nobody has many commits.
        self._enough = min(_REGULAR, max(self._totals.values(), default=0) // 4)

    def of(self, lead: LessonCandidate) -> tuple[str, ...]:
        """Those who wrote or merged it. If none is still here, whoever looks after the file now comes first."""
        if lead.draft.ask or not lead.place:
            people = self._policy.config.people
            return tuple(people.handle(each) for each in lead.draft.ask if people.absence(each) != "has left")[:_MOST]
        involved = self._behind(lead.commits or self._blamed(lead))
        regulars = sorted(filter(self._is_regular, involved), key=lambda name: name not in self._active)
        keepers = [] if self._active.intersection(regulars) else self._keepers(lead.place.path)[:1]
        named = [*keepers, *map(self._called, regulars)] or map(self._called, involved)
        return tuple(dict.fromkeys(named))[:_MOST]

    def _is_regular(self, name: str) -> bool:
        return self._totals[name] >= max(1, self._enough)

    def _blamed(self, lead: LessonCandidate) -> list[str]:
        tree, place = self._policy.tree, lead.place
        if place is None or tree.repository.is_shallow:  # Blame would give every old line to the oldest commit here.
            return []
        return [each.commit for each in blame(tree.repository, tree.commit, place.path, [place.start])]

    def _keepers(self, path: str) -> list[str]:
        people, tree = self._policy.config.people, self._policy.tree
        owners = [each for group in self._policy.owners.groups_for(path) for each in group.owners]
        if owners := [each for each in owners if people.absence(each) != "has left"]:
            return owners
        if tree.repository.is_shallow:  # Its oldest commit seems to have written every file.
            return []
        recent = tree.repository.attempt("rev-list", "--no-merges", "-50", tree.commit, "--", f":(literal){path}")
        anywhere = (past.commit for past in self._history.commits[:200])
        names = [*self._behind(recent.text.split()), *self._behind(anywhere)]
        return [self._called(name) for name in names if self._is_regular(name) and name in self._active]

    def _behind(self, commits: Iterable[str]) -> list[str]:
        """The authors, by how many of these are theirs, and then those who committed for them."""
        known = list(filter(None, map(self._history.by_id.get, commits)))
        authors = [name for name, _ in Counter(self._names[past.author] for past in known).most_common()]
        committers = (name for past in known if self._totals[name := self._names[past.committer]])
        return list(filter(self._can_be_asked, dict.fromkeys([*authors, *committers])))

    def _can_be_asked(self, name: str) -> bool:
        names = [*self._known_as[name], self._called(name)]
        has_left = any(self._policy.config.people.absence(each) == "has left" for each in names)
        return not has_left and not any(_BOT.search(each) or account_key(each) in self._agents for each in names)

    def _called(self, name: str) -> str:
        configured = (self._policy.config.people.handles.get(person_key(each)) for each in self._known_as[name])
        implied = (f"@{found[1]}" for each in self._known_as[name] if (found := _NO_REPLY.fullmatch(each)))
        return next(filter(None, configured), None) or next(implied, name)
