"""Paths that may belong on the floor: chosen on an earlier period, and proposed only if a later one confirms them."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from math import inf, sqrt
from typing import Annotated, Literal

import yaml
from msgspec import Struct, field

from review_loop.core.git.snapshot import Commit
from review_loop.core.globs import literal_pattern, parent_folders
from review_loop.core.lessons.parse import read_rule_file
from review_loop.core.levels import Level, LevelName
from review_loop.core.output.document import Count, doc
from review_loop.core.policy.checked_yaml import load_yaml
from review_loop.core.policy.config import LARGEST_CONFIG
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.policy.policy import Policy
from review_loop.router.backtest.replay import FaultCount, ReplayedChange, Traces, can_hold_a_fault, count_faults
from review_loop.router.history.commits import IndexedCommit
from review_loop.router.history.query import IndexedHistory

PROPOSED_LEVEL = Level.MEDIUM  # A count of fixes cannot say that a fault would be serious.
TIMES_AVERAGE = 1.5
_MIN_EARLIER_FAULTS, _MIN_LATER_FAULTS = 4, 2
_MAX_FOLDER_SHARE = 0.25  # Of all changes. A folder with more is just where the work is.
_MAX_PROPOSALS = 5
_MAX_CITED = 3
_WHY = "often needs a fix"


class StudyPeriod(Struct, frozen=True):
    first_day: date = field(name="from")
    last_day: date = field(name="to")
    changes: Annotated[Count, doc("Its changes to code or config that still exists.")]
    faulty: Count


class FaultAndFix(Struct, frozen=True):
    commit: str
    fix: str


class FloorProposal(Struct, frozen=True):
    path: Annotated[str, doc("A folder's ends in a slash.")]
    pattern: str
    level: LevelName
    earlier: FaultCount
    later: FaultCount
    raises: Annotated[FaultCount, doc("Of the replayed changes.")]
    evidence: Annotated[list[FaultAndFix], doc("The newest first.")]


class ConfigSnippet(Struct, frozen=True):
    yaml: str
    where: Literal["end_of_file", "end_of_floor", "in_place_of_floor"]


class FloorProposals(Struct, frozen=True):
    earlier: Annotated[StudyPeriod | None, doc("Where paths were chosen.")]
    later: Annotated[StudyPeriod | None, doc("Where they were checked.")]
    proposed: list[FloorProposal]
    not_borne_out: list[FloorProposal]
    raises: Annotated[FaultCount, doc("The replayed changes that the proposed entries would raise together.")]
    paste: Annotated[ConfigSnippet | None, doc("For .review-loop.yml.")]


class _PathHistory:
    """The changes to each of today's files and folders, under whatever name it had. The empty path has them all."""

    def __init__(self, history: IndexedHistory, paths: Collection[str], traces: Traces) -> None:
        self._faulty = traces.keys()
        self.changes = defaultdict[str, set[str]](set)
        # For each change whose fault was here, the first fix.
        self.fixes = defaultdict[str, dict[str, str]](dict)
        for path in paths:
            names = {touch.commit.oid: touch.path for touch in history.touches(path)}
            traced = [(oid, trace) for oid in names for trace in traces.get(oid, ())]
            for place in (path, *parent_folders(path)):
                self.changes[place].update(names)
                for oid, trace in traced:
                    if names.get(trace.fix.oid) == trace.path:
                        self.fixes[place].setdefault(oid, trace.fix.oid)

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
        changes = {oid for place in places for oid in paths.changes[place]}
        for path in policy.tree.entries:  # An entry for a folder raises its tests and docs too.
            if path not in paths.changes and any(is_within(path, place) for place in places):
                changes.update(touch.commit.oid for touch in history.touches(path))
        return count_faults(each for each in replayed if each.level < PROPOSED_LEVEL and each.commit.oid in changes)

    def period(commits: Sequence[IndexedCommit], ids: set[str]) -> StudyPeriod | None:
        counts = paths.fault_count("", ids)
        return StudyPeriod(commits[-1].day, commits[0].day, counts.changes, counts.faulty) if commits else None

    def proposal(place: str) -> FloorProposal:
        fixes = paths.fixes[place]
        return FloorProposal(
            path=place,
            pattern=_pattern_for(place),
            level=PROPOSED_LEVEL.label,
            earlier=paths.fault_count(place, earlier),
            later=paths.fault_count(place, later),
            raises=raised_by(place),
            evidence=[FaultAndFix(each.oid, fixes[each.oid]) for each in commits if each.oid in fixes][:_MAX_CITED],
        )

    chosen = _choose(paths, earlier, files, policy)
    confirmed = [place for place in chosen if paths.stands_out(place, later, _MIN_LATER_FAULTS)]
    return FloorProposals(
        earlier=period(earlier_commits, earlier),
        later=period(later_commits, later),
        proposed=list(map(proposal, confirmed)),
        not_borne_out=[proposal(place) for place in chosen if place not in confirmed],
        raises=raised_by(*confirmed),
        paste=config_snippet(confirmed, policy.tree) if confirmed else None,
    )


def is_within(path: str, place: str) -> bool:
    return path.startswith(place) if place.endswith("/") else path == place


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
        if paths.stands_out(place, earlier, _MIN_EARLIER_FAULTS)
        and z_score(place) >= 2
        and (not place.endswith("/") or paths.fault_count(place, earlier).changes <= _MAX_FOLDER_SHARE * len(earlier))
    ]
    chosen: list[str] = []
    for place in sorted(standing_out, key=lambda place: (-z_score(place), -len(place), place)):
        overlaps = any(is_within(place, other) or is_within(other, place) for other in chosen)
        with_faults = (path for path in files if is_within(path, place) and paths.fixes[path].keys() & earlier)
        if len(chosen) < _MAX_PROPOSALS and not overlaps and not all(map(is_on_floor, with_faults)):
            chosen.append(place)
    return chosen


def _pattern_for(path: str) -> str:
    """Return a pattern for this file or folder alone. A space at the end would be trimmed, so it goes in brackets."""
    return re.sub(r"\s\Z", r"[\g<0>]", literal_pattern(f"/{path}").replace("[", r"\["))


def config_snippet(paths: Sequence[str], tree: Commit) -> ConfigSnippet:
    entries = [{"paths": [_pattern_for(path)], "level": PROPOSED_LEVEL.label, "why": _WHY} for path in paths]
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
