"""Who could explain a suggestion. Authors are read only to say who to ask, never to judge a change (R4)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from review_loop.core.git.log import GitIdentity, blame
from review_loop.core.policy.config import account_key, person_key
from review_loop.core.policy.policy import Policy
from review_loop.lessons.suggestions.candidate import CodePlace, LessonCandidate
from review_loop.lessons.suggestions.history import BranchHistory
from review_loop.router.history.commits import YEAR

_BOT = re.compile(r"(?i)\[bot\]|\bbot\b|^(?:dependabot|renovate|github.actions|jenkins|pre-commit.ci|copilot)\b")
_NO_REPLY = re.compile(r"(?i)(?:\d+\+)?([a-z\d-]+)@users\.noreply\.github\.com")
_SHARED_ADDRESS = re.compile(r"(?i)(?:no-?reply|devnull|none|root|unknown)@|unknown$")
_MAX_PEOPLE = 2
_MIN_COMMITS_OF_REGULAR = 10


class PeopleToAsk:
    def __init__(self, policy: Policy, history: BranchHistory) -> None:
        self._policy = policy
        self._agents = {account_key(policy.config.people.handle(each)) for each in policy.config.agents}
        self._history = history
        self._names: dict[GitIdentity, str] = {}  # Each person's latest name, even with no mailmap.
        self._known_as: dict[str, dict[str, None]] = defaultdict(dict)
        latest: dict[str, str] = {}
        for person in dict.fromkeys(each for entry in history.commits for each in (entry.author, entry.committer)):
            keys = [key.casefold() for key in person if key and not _SHARED_ADDRESS.match(key)]
            name = self._names[person] = next((latest[key] for key in keys if key in latest), person.name)
            latest |= dict.fromkeys(keys, name)
            self._known_as[name] |= dict.fromkeys(person)
        self._totals = Counter(self._names[entry.author] for entry in history.commits)
        self._active = {self._names[entry.author] for entry in history.commits if entry.time >= history.now - YEAR}
        # In a young repository, nobody has many commits.
        self._regular_commits = min(_MIN_COMMITS_OF_REGULAR, max(self._totals.values(), default=0) // 4)

    def for_candidate(self, candidate: LessonCandidate) -> tuple[str, ...]:
        """The authors and committers. If none is still active, the file's current maintainer comes first."""
        if candidate.draft.ask or not candidate.place:
            people = self._policy.config.people
            present = [each for each in candidate.draft.ask if people.absence(each) != "has left"]
            return tuple(map(people.handle, present[:_MAX_PEOPLE]))
        involved = self._people_behind(candidate.commits or self._blamed_commits(candidate.place))
        regulars = sorted(filter(self._is_regular, involved), key=lambda name: name not in self._active)
        maintainers = [] if self._active.intersection(regulars) else self._maintainers(candidate.place.path)[:1]
        named = [*maintainers, *map(self._handle, regulars)] or map(self._handle, involved)
        return tuple(dict.fromkeys(named))[:_MAX_PEOPLE]

    def _is_regular(self, name: str) -> bool:
        return self._totals[name] >= max(1, self._regular_commits)

    def _blamed_commits(self, place: CodePlace) -> list[str]:
        tree = self._policy.tree
        if tree.repository.is_shallow:  # Blame would give every old line to the oldest commit here.
            return []
        return [each.commit for each in blame(tree.repository, tree.commit, place.path, [place.start])]

    def _maintainers(self, path: str) -> list[str]:
        people, tree = self._policy.config.people, self._policy.tree
        owners = [each for group in self._policy.owners.groups_for(path) for each in group.owners]
        if owners := [each for each in owners if people.absence(each) != "has left"]:
            return owners
        if tree.repository.is_shallow:  # In a shallow clone, the oldest commit seems to have written every file.
            return []
        recent = tree.repository.attempt("rev-list", "--no-merges", "-50", tree.commit, "--", f":(literal){path}")
        anywhere = (entry.commit for entry in self._history.commits[:200])
        names = [*self._people_behind(recent.text.split()), *self._people_behind(anywhere)]
        return [self._handle(name) for name in names if self._is_regular(name) and name in self._active]

    def _people_behind(self, commits: Iterable[str]) -> list[str]:
        """The authors, by how many of these commits are theirs, and then those who committed for them."""
        known = list(filter(None, map(self._history.by_id.get, commits)))
        authors = [name for name, _ in Counter(self._names[entry.author] for entry in known).most_common()]
        committers = (name for entry in known if self._totals[name := self._names[entry.committer]])
        return list(filter(self._can_be_asked, dict.fromkeys([*authors, *committers])))

    def _can_be_asked(self, name: str) -> bool:
        names = [*self._known_as[name], self._handle(name)]
        has_left = any(self._policy.config.people.absence(each) == "has left" for each in names)
        return not has_left and not any(_BOT.search(each) or account_key(each) in self._agents for each in names)

    def _handle(self, name: str) -> str:
        configured = (self._policy.config.people.handles.get(person_key(each)) for each in self._known_as[name])
        implied = (f"@{found[1]}" for each in self._known_as[name] if (found := _NO_REPLY.fullmatch(each)))
        return next(filter(None, configured), None) or next(implied, name)
