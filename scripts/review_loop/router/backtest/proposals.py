"""Paths that may belong on the floor: chosen on an earlier period, and proposed only if a later one confirms them."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import inf, sqrt
from typing import Literal, NamedTuple

import yaml
from msgspec import Struct

from review_loop.core.git.snapshot import Commit
from review_loop.core.globs import literal_pattern, parent_folders
from review_loop.core.lessons.parse import read_rule_file
from review_loop.core.levels import Level
from review_loop.core.policy.checked_yaml import load_yaml
from review_loop.core.policy.config import LARGEST_CONFIG
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.policy.policy import Policy
from review_loop.router.backtest.labels import FaultCount, ReplayedChange, Traces, can_hold_a_fault, count_faults
from review_loop.router.history.commits import IndexedCommit
from review_loop.router.history.query import IndexedHistory

PROPOSED_LEVEL = Level.MEDIUM  # A count of fixes cannot say that a fault would be serious.
TIMES_AVERAGE = 1.5
_FEWEST_EARLIER, _FEWEST_LATER = 4, 2  # Faults in the path itself.
_BUSIEST_FOLDER = 0.25  # Of all changes. A folder with more is just where the work is.
_MOST_PROPOSALS = 5
_MOST_CITED = 3


class StudyPeriod(NamedTuple):
    commits: Sequence[IndexedCommit]  # The newest first.
    average: FaultCount  # Of the changes to any code or config that still exists.


class FloorProposal(NamedTuple):
    path: str  # A folder's ends in a slash.
    earlier: FaultCount
    later: FaultCount
    is_confirmed: bool  # It stands out in the later period too.
    raises: FaultCount  # Of the replayed changes.
    evidence: list[tuple[IndexedCommit, IndexedCommit]]  # A faulty change and its fix, the newest first.


class FloorProposals(NamedTuple):
    earlier: StudyPeriod
    later: StudyPeriod
    chosen: list[FloorProposal]
    raises: FaultCount  # By all the confirmed proposals together.

    @property
    def confirmed(self) -> list[FloorProposal]:
        return [each for each in self.chosen if each.is_confirmed]


class _PathHistory:
    """The changes to each of today's files and folders, under whatever name it had. The top folder's is empty."""

    def __init__(self, history: IndexedHistory, paths: Collection[str], traces: Traces) -> None:
        self._faulty = traces.keys()
        self.changes = defaultdict[str, set[str]](set)
        # For each change whose fault was here, the first fix.
        self.fixes = defaultdict[str, dict[str, IndexedCommit]](dict)
        for path in paths:
            names = {touch.commit.oid: touch.path for touch in history.touches(path)}
            fixed = [
                (oid, each.fix) for oid in names for each in traces.get(oid, ()) if names.get(each.fix.oid) == each.path
            ]
            for place in (path, *parent_folders(path)):
                self.changes[place].update(names)
                for oid, fix in fixed:
                    self.fixes[place].setdefault(oid, fix)

    def fault_count(self, place: str, among: set[str]) -> FaultCount:
        changes = self.changes[place] & among
        return FaultCount(len(changes), len(changes & self._faulty))

    def stands_out(self, place: str, among: set[str], fewest: int) -> bool:
        """Most faults must be its own, or a file that only changes beside a faulty one would be blamed too."""
        here, own = self.fault_count(place, among), len(self.fixes[place].keys() & among)
        return own >= max(fewest, here.faulty / 2) and here.rate >= TIMES_AVERAGE * self.fault_count("", among).rate


def propose_floor(
    commits: Sequence[IndexedCommit],
    replayed: Sequence[ReplayedChange],
    traces: Traces,
    history: IndexedHistory,
    policy: Policy,
) -> FloorProposals:
    """The newest third of `commits` is the later period."""
    earlier_commits, later_commits = commits[len(commits) // 3 :], commits[: len(commits) // 3]
    earlier, later = {commit.oid for commit in earlier_commits}, {commit.oid for commit in later_commits}
    files = [path for path, entry in policy.tree.entries.items() if entry.is_file and can_hold_a_fault(path)]
    paths = _PathHistory(history, [path for path in files if not policy.attributes.is_generated(path)], traces)

    def raised_by(*places: str) -> FaultCount:
        changes = {oid for place in places for oid in _all_changes(place, paths, history, policy)}
        return count_faults(each for each in replayed if each.level < PROPOSED_LEVEL and each.commit.oid in changes)

    chosen = [
        FloorProposal(
            path=place,
            earlier=paths.fault_count(place, earlier),
            later=paths.fault_count(place, later),
            is_confirmed=paths.stands_out(place, later, _FEWEST_LATER),
            raises=raised_by(place),
            evidence=[(each, fix) for each in commits if (fix := paths.fixes[place].get(each.oid))][:_MOST_CITED],
        )
        for place in _choose(paths, earlier, files, policy)
    ]
    return FloorProposals(
        earlier=StudyPeriod(earlier_commits, paths.fault_count("", earlier)),
        later=StudyPeriod(later_commits, paths.fault_count("", later)),
        chosen=chosen,
        raises=raised_by(*(proposal.path for proposal in chosen if proposal.is_confirmed)),
    )


def is_within(path: str, place: str) -> bool:
    return path.startswith(place) if place.endswith("/") else path == place


def _all_changes(place: str, paths: _PathHistory, history: IndexedHistory, policy: Policy) -> Iterator[str]:
    """An entry for a folder raises its tests and docs too."""
    yield from paths.changes[place]
    for path in policy.tree.entries:
        if is_within(path, place) and path not in paths.changes:
            yield from (touch.commit.oid for touch in history.touches(path))


def _choose(paths: _PathHistory, earlier: set[str], files: Sequence[str], policy: Policy) -> list[str]:
    average = paths.fault_count("", earlier).rate

    def z_score(place: str) -> float:
        """How many standard deviations its faults are above those of an average path with as many changes."""
        here = paths.fault_count(place, earlier)
        return (here.faulty - here.changes * average) / sqrt(here.changes * average * (1 - average))

    def is_on_floor(path: str) -> bool:
        return any(rule.level >= PROPOSED_LEVEL for rule in policy.floor.rules_for(path))

    standing_out = [
        place
        for place in list(paths.fixes)
        if paths.stands_out(place, earlier, _FEWEST_EARLIER)
        and z_score(place) >= 2
        and (not place.endswith("/") or paths.fault_count(place, earlier).changes <= _BUSIEST_FOLDER * len(earlier))
    ]
    chosen: list[str] = []
    for place in sorted(standing_out, key=lambda place: (-z_score(place), -len(place), place)):
        overlaps = any(is_within(place, other) or is_within(other, place) for other in chosen)
        with_faults = (path for path in files if is_within(path, place) and paths.fixes[path].keys() & earlier)
        if len(chosen) < _MOST_PROPOSALS and not overlaps and not all(map(is_on_floor, with_faults)):
            chosen.append(place)
    return chosen


class ConfigSnippet(Struct, frozen=True):
    yaml: str
    where: Literal["end_of_file", "end_of_floor", "in_place_of_floor"]


def pattern_for(path: str) -> str:
    """Return a pattern for this file or folder alone. A space at the end would be trimmed, so it goes in brackets."""
    escaped = literal_pattern(f"/{path}").replace("[", r"\[")
    return re.sub(r"\s\Z", r"[\g<0>]", escaped)


def config_snippet(proposals: Sequence[FloorProposal], tree: Commit) -> ConfigSnippet:
    entries = [
        {"paths": [pattern_for(each.path)], "level": str(PROPOSED_LEVEL), "why": "often needs a fix"}
        for each in proposals
    ]
    text = read_rule_file(tree, CONFIG_FILE, LARGEST_CONFIG) or ""
    root, config = load_yaml(text.replace("\xa0", " "), CONFIG_FILE)  # As the policy reads it.
    if "floor" not in config:
        # A config's own floor replaces the built-in one, unless it says otherwise.
        keep = "" if "built_in_floor" in config else "built_in_floor: true\n"
        return ConfigSnippet(f"{keep}floor:\n{_yaml_list(entries, 2)}", "end_of_file")
    floor_node = next((value for key, value in root.value if key.value == "floor"), None) if root else None
    if floor_node and not floor_node.flow_style:
        return ConfigSnippet(_yaml_list(entries, floor_node.start_mark.column), "end_of_floor")
    return ConfigSnippet(f"floor:\n{_yaml_list([*config['floor'], *entries], 2)}", "in_place_of_floor")


def _yaml_list(entries: Sequence[object], indent: int) -> str:
    return textwrap.indent(yaml.safe_dump(entries, default_flow_style=None, sort_keys=False, width=inf), " " * indent)
