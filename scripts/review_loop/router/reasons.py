"""The reasons for a level that come from the floor, the lessons and history."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from review_loop.core.change.change import Change
from review_loop.core.git.snapshot import Snapshot, Unreadable
from review_loop.core.lessons.lesson import LESSONS_FILE, Kind
from review_loop.core.levels import Level
from review_loop.core.policy.floor import LESSONS_RULE, FloorRule
from review_loop.core.policy.owners import NEEDS_ITS_OWNER
from review_loop.core.policy.policy import Policy
from review_loop.core.text import list_first
from review_loop.router.applicable_lessons import ApplicableLesson
from review_loop.router.lesson_problems import LessonFileEdit
from review_loop.router.risk.result import Risk
from review_loop.router.route import RoutedLesson, RouteReason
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
    for rule, names in covered.items():
        paths = tuple(names)
        if rule is LESSONS_RULE:
            yield _lessons_file_reason(edits, paths, is_broken=LESSONS_FILE in policy.broken)
        elif rule.guards_rules:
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


def _lessons_file_reason(edits: Sequence[LessonFileEdit], paths: tuple[str, ...], is_broken: bool) -> RouteReason:
    level = Level.HIGH if is_broken else max((edit.level for edit in edits), default=LESSONS_RULE.level)
    worst = [edit for edit in edits if edit.level == level]
    what = "; ".join(describe_edits(worst)) or f"edits {LESSONS_FILE}"
    place = Place(paths[0], worst[0].line, worst[0].line) if worst else None
    return RouteReason("floor", level, f"Changes the rules of review: {what}", "R3", place, paths)


def describe_edits(edits: Sequence[LessonFileEdit]) -> Iterator[str]:
    for verb, same in groupby(sorted(edits, key=lambda edit: edit.verb), key=lambda edit: edit.verb):
        yield f"{verb} {list_first((edit.what for edit in same), 5)}"


def lesson_level(applicable: ApplicableLesson) -> Level:
    kind = applicable.checked.lesson.kind
    if kind not in (*NEEDS_ITS_OWNER, Kind.DECISION):
        return Level.LOW
    if not applicable.checked.keeps_its_force:
        return Level.MEDIUM
    if kind in NEEDS_ITS_OWNER or applicable.touched:
        return Level.HIGH
    return Level.MEDIUM if applicable.checked.doubt else Level.LOW


def lesson_reasons(lessons: Sequence[RoutedLesson]) -> Iterator[RouteReason]:
    for routed in lessons:
        applicable, level, ask = routed.bearing, routed.level, routed.ask
        lesson = applicable.checked.lesson
        named = f'{lesson.id} "{lesson.title}"' if lesson.title else lesson.id
        if level is Level.LOW:
            continue
        if level is Level.MEDIUM:
            text = f"{lesson.id} covers this code but needs confirming: a question for {ask or 'the team'}"
        elif lesson.kind is Kind.DECISION:
            text = f"Edits the lines of a recorded decision, and may reverse it: {named}. Ask {ask or 'the team'}"
        elif lesson.kind is Kind.INCIDENT:
            text = f"This code had an incident: {named}" + (f", owned by {ask}" if ask else "")
        else:
            text = f"{ask or 'Someone'} holds the risk here: {named}"
        yield RouteReason("lesson", level, text, lesson.id, next(iter(applicable.touched), None), applicable.files)


def history_reasons(risk: Risk, thresholds: Mapping[Level, float]) -> Iterator[RouteReason]:
    """Only the config's own thresholds let history give a level above low."""
    reached = [level for level, threshold in thresholds.items() if risk.score is not None and risk.score >= threshold]
    if level := max(reached, default=None):
        text = f"Its score from history is {risk.score:g}, and the config's `{level}_from` is {thresholds[level]:g}."
        yield RouteReason("history", level, text, "score")
    for note in risk.notes:
        yield RouteReason("history", Level.LOW, note.text, note.rule, note.place, commits=note.commits)
