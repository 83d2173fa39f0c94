"""Paths that may belong on the floor: chosen on an earlier period, and kept only if a later one bears them out.

Floor entries as YAML that fits the config on the protected branch.
"""

import re
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import inf, sqrt
from typing import Literal, NamedTuple

import yaml

from review_loop.core.git.snapshot import Commit
from review_loop.core.globs import literal_pattern, parent_folders
from review_loop.core.lessons.parse import read_rule_file
from review_loop.core.levels import Level
from review_loop.core.policy.checked_yaml import load_yaml
from review_loop.core.policy.config import LARGEST_CONFIG
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.policy.policy import Policy
from review_loop.router.backtest.labels import FaultCount, ReplayedChange, Traces, can_hold_a_fault
from review_loop.router.backtest.metrics import tally
from review_loop.router.history.commits import IndexedCommit
from review_loop.router.history.query import IndexedHistory

LEVEL = Level.MEDIUM  # A count of fixes cannot say that a fault would be grave.
TIMES_AVERAGE = 1.5
_FEWEST_EARLIER, _FEWEST_LATER = 4, 2  # Faults in the path itself.
_WIDEST = 0.25  # Of all changes. A folder with more is just where the work is.
_MOST = 5
_CITED = 3


class StudyPeriod(NamedTuple):
    commits: Sequence[IndexedCommit]  # The newest first.
    average: FaultCount  # Of the changes to any code or config that still exists.


class FloorProposal(NamedTuple):
    path: str  # A folder's ends in a slash.
    earlier: FaultCount
    later: FaultCount
    holds: bool
    raises: FaultCount  # Of the replayed changes.
    evidence: list[tuple[IndexedCommit, IndexedCommit]]  # A faulty change and its fix, the newest first.


class FloorProposals(NamedTuple):
    earlier: StudyPeriod
    later: StudyPeriod
    chosen: list[FloorProposal]
    raises: FaultCount  # All that hold, together.

    @property
    def held(self) -> list[FloorProposal]:
        return [each for each in self.chosen if each.holds]


class _PathHistory:
    """What was done to each of today's files and folders, under whatever name it had."""

    def __init__(self, tip: IndexedHistory, paths: Collection[str], traces: Traces) -> None:
        self._faulty = traces.keys()
        self.changes = defaultdict[str, set[str]](set)
        self.fixes = defaultdict[str, dict[str, IndexedCommit]](
            dict
        )  # For each change whose fault was here, the first.
        for path in paths:
            touches = tip.touches(path)
            names = {touch.commit.oid: touch.path for touch in touches}
            fixed = [(oid, fix) for oid in names for fix, name in traces.get(oid, ()) if names.get(fix.oid) == name]
            for place in (path, *parent_folders(path)):
                self.changes[place].update(names)
                for oid, fix in fixed:
                    self.fixes[place].setdefault(oid, fix)

    def tally(self, place: str, among: set[str]) -> FaultCount:
        changes = self.changes[place] & among
        return FaultCount(len(changes), len(changes & self._faulty))

    def stands_out(self, place: str, among: set[str], fewest: int) -> bool:
        """Most faults must be its own, or a file that only changes beside a faulty one would be blamed too."""
        here, own = self.tally(place, among), len(self.fixes[place].keys() & among)
        return own >= max(fewest, here.faulty / 2) and here.rate >= TIMES_AVERAGE * self.tally("", among).rate


def propose(
    commits: Sequence[IndexedCommit],
    replayed: Sequence[ReplayedChange],
    traces: Traces,
    tip: IndexedHistory,
    policy: Policy,
) -> FloorProposals:
    """The newest third of `commits` is the later period."""
    periods = commits[len(commits) // 3 :], commits[: len(commits) // 3]
    earlier, later = ({commit.oid for commit in period} for period in periods)
    files = [path for path, entry in policy.tree.entries.items() if entry.is_file and can_hold_a_fault(path)]
    record = _PathHistory(tip, [path for path in files if not policy.attributes.is_generated(path)], traces)

    def raised(*places: str) -> FaultCount:
        changes = {oid for place in places for oid in _all_changes(place, record, tip, policy)}
        return tally(each for each in replayed if each.level < LEVEL and each.commit.oid in changes)

    chosen = []
    for place in _choose(record, earlier, files, policy):
        fixes = record.fixes[place]
        evidence = [(commit, fixes[commit.oid]) for commit in commits if commit.oid in fixes][:_CITED]
        holds = record.stands_out(place, later, _FEWEST_LATER)
        tallies = record.tally(place, earlier), record.tally(place, later)
        chosen.append(FloorProposal(place, *tallies, holds, raised(place), evidence))
    spans = StudyPeriod(periods[0], record.tally("", earlier)), StudyPeriod(periods[1], record.tally("", later))
    return FloorProposals(*spans, chosen, raised(*(each.path for each in chosen if each.holds)))


def is_within(path: str, place: str) -> bool:
    return path.startswith(place) if place.endswith("/") else path == place


def _all_changes(place: str, record: _PathHistory, tip: IndexedHistory, policy: Policy) -> Iterator[str]:
    """An entry for a folder raises its tests and docs too."""
    yield from record.changes[place]
    for path in policy.tree.entries:
        if is_within(path, place) and path not in record.changes:
            yield from (touch.commit.oid for touch in tip.touches(path))


def _choose(record: _PathHistory, earlier: set[str], files: Sequence[str], policy: Policy) -> list[str]:
    average = record.tally("", earlier).rate

    def surprise(place: str) -> float:
        """How many standard deviations its faults are above those of an average path with as many changes."""
        changes, faulty = record.tally(place, earlier)
        return (faulty - changes * average) / sqrt(changes * average * (1 - average))

    def is_on_floor(path: str) -> bool:
        return any(rule.level >= LEVEL for rule in policy.floor.rules_for(path))

    standing_out = [
        place
        for place in list(record.fixes)
        if record.stands_out(place, earlier, _FEWEST_EARLIER)
        and surprise(place) >= 2
        and (not place.endswith("/") or record.tally(place, earlier).changes <= _WIDEST * len(earlier))
    ]
    chosen: list[str] = []
    for place in sorted(standing_out, key=lambda place: (-surprise(place), -len(place), place)):
        overlaps = any(is_within(place, other) or is_within(other, place) for other in chosen)
        with_faults = (path for path in files if is_within(path, place) and record.fixes[path].keys() & earlier)
        if len(chosen) < _MOST and not overlaps and not all(map(is_on_floor, with_faults)):
            chosen.append(place)
    return chosen


class ConfigSnippet(NamedTuple):
    yaml: str
    where: Literal["end_of_file", "end_of_floor", "in_place_of_floor"]


def pattern_for(path: str) -> str:
    """It matches this file or folder alone. A space at the end would be trimmed, unless it is in brackets."""
    escaped = literal_pattern(f"/{path}").replace("[", r"\[")
    return re.sub(r"\s\Z", r"[\g<0>]", escaped)


def to_paste(proposals: Sequence[FloorProposal], tree: Commit) -> ConfigSnippet:
    entries = [
        {"paths": [pattern_for(each.path)], "level": str(LEVEL), "why": "often needs a fix"} for each in proposals
    ]
    text = read_rule_file(tree, CONFIG_FILE, LARGEST_CONFIG) or ""
    root, config = load_yaml(text.replace("\xa0", " "), CONFIG_FILE)  # As the policy reads it.
    if "floor" not in config:
        # A config's own floor replaces the built-in one, unless it says otherwise.
        keep = "built_in_floor: true\n" * ("built_in_floor" not in config)
        return ConfigSnippet(f"{keep}floor:\n{_listed(entries, 2)}", "end_of_file")
    theirs = next((value for key, value in root.value if key.value == "floor"), None) if root else None
    if theirs and not theirs.flow_style:
        return ConfigSnippet(_listed(entries, theirs.start_mark.column), "end_of_floor")
    return ConfigSnippet(f"floor:\n{_listed([*config['floor'], *entries], 2)}", "in_place_of_floor")


def _listed(entries: Sequence[object], indent: int) -> str:
    return textwrap.indent(yaml.safe_dump(entries, default_flow_style=None, sort_keys=False, width=inf), " " * indent)
