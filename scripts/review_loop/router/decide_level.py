"""Setting the final level, its reasons and its approvals, as a pure function of the change, policy and facts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.git.snapshot import Snapshot, Unreadable
from review_loop.core.lessons.files import lessons_files
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.levels import Level
from review_loop.core.policy.floor import CODEOWNERS_FILES, CONFIG_FILE, LESSONS_RULE, FloorRule
from review_loop.core.policy.policy import Policy, owner_groups, who_to_ask
from review_loop.core.text import list_first
from review_loop.router.approvals import decide_approvals
from review_loop.router.facts import RouteFacts
from review_loop.router.lesson_levels import lesson_questions, lesson_reasons, route_lesson
from review_loop.router.lessons_file import LessonFileEdit, misread_reasons
from review_loop.router.read_first import choose_places
from review_loop.router.result import (
    RequiredApprovals,
    Route,
    RoutedFile,
    RoutedRelated,
    RouteReason,
)
from review_loop.router.risk.result import Risk
from review_loop.router.signals.signal import Place

_PYPROJECT = "pyproject.toml"
_LARGEST_PYPROJECT = 1_000_000  # Bytes.


def floor_reasons(change: Change, policy: Policy, edits: Sequence[LessonFileEdit]) -> Iterator[RouteReason]:
    covered: dict[FloorRule, dict[str, str]] = {}  # For each file's path, the name of it that the rule matches.
    alike: dict[tuple[Level, str, bool], FloorRule] = {}  # Rules that say the same give one reason.
    for file in change.files:
        # Old names count too, or moving a file out of a sensitive folder would escape review.
        for name in file.names:
            for rule in policy.floor.rules_for(name):
                first = alike.setdefault((rule.level, rule.why, rule.guards_rules), rule)
                covered.setdefault(first, {}).setdefault(file.path, name)
    # An edit of `.gitattributes` can drop a folder's lessons without touching their file.
    if (lessons_paths := tuple(covered.pop(LESSONS_RULE, ()))) or edits:
        yield _lessons_file_reason(edits, lessons_paths, policy)
    for rule, names in covered.items():
        paths = tuple(names)
        if rule.guards_rules:
            text = f"Changes the rules of review, {rule.why}: {list_first(names.values(), 2)}"
            yield RouteReason("floor", rule.level, text, "R3", paths=paths)
        elif rule.level > Level.LOW:
            text = f"Sensitive path ({rule.why}): {list_first(names.values(), 2)}"
            yield RouteReason("floor", rule.level, text, "R2", paths=paths)
    if _PYPROJECT in change.all_names and _pr_agent_table(change.base) != _pr_agent_table(change.head):
        paths = tuple(file.path for file in change.files if _PYPROJECT in file.names)
        text = f"Changes the rules of review, PR-Agent's settings: [tool.pr-agent] in {_PYPROJECT}"
        yield RouteReason("floor", Level.HIGH, text, "R3", paths=paths)


def _pr_agent_table(snapshot: Snapshot) -> object:
    """Return PR-Agent's settings, whose keys ignore case. For a file that cannot be parsed, return all of it."""
    import tomllib  # Few changes need it.

    try:
        data = (snapshot.read(_PYPROJECT, _LARGEST_PYPROJECT) or b"") if _PYPROJECT in snapshot.entries else b""
    except Unreadable:
        return snapshot.entries[_PYPROJECT]
    try:
        tools = [table for name, table in tomllib.loads(data.decode("utf-8-sig")).items() if name.lower() == "tool"]
        return [table for tool in tools for name, table in tool.items() if name.lower() == "pr-agent"]
    except (ValueError, AttributeError, RecursionError):
        return data if b"pr-agent" in data.lower() else []


def _lessons_file_reason(edits: Sequence[LessonFileEdit], paths: tuple[str, ...], policy: Policy) -> RouteReason:
    is_broken = any(path in policy.broken for path in paths)
    level = Level.HIGH if is_broken else max((edit.level for edit in edits), default=LESSONS_RULE.level)
    worst = [edit for edit in edits if edit.level == level]
    what = "; ".join(describe_edits(worst)) or f"edits {list_first(paths, 2)}"
    place = Place(worst[0].path, worst[0].line, worst[0].line) if worst else None
    return RouteReason("floor", level, f"Changes the rules of review: {what}", "R3", place, paths)


def describe_edits(edits: Sequence[LessonFileEdit]) -> Iterator[str]:
    for verb, same in groupby(sorted(edits, key=lambda edit: edit.verb), key=lambda edit: edit.verb):
        yield f"{verb} {list_first((edit.what for edit in same), 5)}"


def history_reasons(risk: Risk, thresholds: Mapping[Level, float]) -> Iterator[RouteReason]:
    """Only the config's own thresholds let history give a level above low."""
    reached = [level for level, threshold in thresholds.items() if risk.score is not None and risk.score >= threshold]
    if level := max(reached, default=None):
        text = f"Its score from history is {risk.score:g}, and the config's `{level}_from` is {thresholds[level]:g}."
        yield RouteReason("history", level, text, "score")
    for note in risk.notes:
        yield RouteReason("history", Level.LOW, note.text, note.rule, note.place, commits=note.commits)


_SOURCE_ORDER = {"reviewer": 0, "lesson": 1, "signal": 2, "floor": 3, "history": 4}


class RaisedLevel(NamedTuple):
    """From `--raise` and `--because`."""

    level: Level
    because: str


def route(change: Change, policy: Policy, facts: RouteFacts, raised: RaisedLevel | None = None) -> Route:
    floors = list(floor_reasons(change, policy, facts.lesson_edits))
    lessons = [route_lesson(applicable, policy) for applicable in facts.lessons]
    signals = [RouteReason("signal", each.level, each.text, each.name, each.place) for each in facts.inspection.signals]
    reasons = [
        *floors,
        *lesson_reasons(lessons),
        *misread_reasons(change, policy.lessons_file),
        *signals,
        *history_reasons(facts.risk, policy.config.risk),
    ]
    if raised and change.files:
        verb = f"Raised from {_highest_level(reasons)}" if raised.level > _highest_level(reasons) else "Noted"
        reasons.append(RouteReason("reviewer", raised.level, f"{verb} by the reviewer: {raised.because}"))
    reasons.sort(key=lambda reason: (-reason.level, _SOURCE_ORDER[reason.source]))
    # The highest wins, so nothing can lower the floor (R2).
    level = _highest_level(reasons)
    groups = {file.path: list(owner_groups(file.names, policy)) for file in change.files}
    owners = {path: dict.fromkeys(owner for group in groups[path] for owner in group.owners) for path in groups}
    floor_of = {path: reason.level for reason in sorted(floors, key=lambda each: each.level) for path in reason.paths}
    files = [RoutedFile(file, floor_of.get(file.path, Level.LOW), tuple(owners[file.path])) for file in change.files]
    score = facts.risk.score
    approvals = decide_approvals(level, [group for each in groups.values() for group in each], facts, policy)
    return Route(
        level=level,
        floor=_highest_level(floors),
        score=_score_without_history(level, reasons, facts.inspection.weight) if score is None else score,
        history=facts.risk.coverage,
        size=facts.inspection.size,
        approvals=approvals if change.files else RequiredApprovals(0),
        files=tuple(files),
        reasons=tuple(reasons),
        read_first=choose_places(change, facts.inspection, reasons, lessons, facts.risk.fault_sites),
        lessons=tuple(lessons),
        related=tuple(RoutedRelated(each, who_to_ask(each.checked.lesson, (), policy)) for each in facts.related),
        questions=tuple(lesson_questions(lessons)),
        ignored=tuple(_ignored(change, policy, facts, raised, level)),
        warnings=facts.warnings,
    )


def _highest_level(reasons: Sequence[RouteReason]) -> Level:
    return max((reason.level for reason in reasons), default=Level.LOW)


def _score_without_history(level: Level, reasons: Sequence[RouteReason], weight: float) -> float:
    """Each level has a third of the scale, and within it size and reasons set the order."""
    load = math.log1p(weight) + sum(reason.level - Level.LOW for reason in reasons) / 2
    return math.floor(1000 * (level - Level.LOW + load / (load + 5)) / len(Level)) / 1000


def _ignored(
    change: Change, policy: Policy, facts: RouteFacts, raised: RaisedLevel | None, level: Level
) -> Iterator[str]:
    for signal in facts.inspection.signals:
        if signal.is_claim:
            where = f" in {signal.place.path}:{signal.place.start}" if signal.place else ""
            yield f"A claim{where} has no effect on the review. {signal.text}"
    for edit in describe_edits(facts.lesson_edits):
        yield f"The change {edit}; it applies once merged."
    if facts.lesson_edits and not lessons_files(policy.tree):
        yield f"No lessons apply yet: they are read from {policy.ref.name}, which has no {LESSONS_FILE}."
    for path in (CONFIG_FILE, *CODEOWNERS_FILES, ".gitattributes"):
        if path in change.all_names:
            yield f"The change edits {path}; it applies once merged."
    if raised and raised.level < level:
        yield f"--raise {raised.level} cannot lower the level."
