"""Lessons that a new one would repeat or contradict. Words and places are all that is compared, so a person decides.

`findings override`: a senior says why a finding is wrong, and the rest of the lesson is drafted from it.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Finding, Severity
from review_loop.core.findings.lesson_answers import lesson_topic
from review_loop.core.findings.matching import containment
from review_loop.core.findings.quotes import file_lines, find_quote
from review_loop.core.git.commit_file import commit_on_new_branch
from review_loop.core.git.locks import locked
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit, Snapshot
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import LARGEST_FILE, LESSONS_FILE, Kind, Lesson, State, parse_id
from review_loop.core.lessons.parse import read_lessons, read_rule_file
from review_loop.core.lines import format_range
from review_loop.core.masking import mask
from review_loop.core.policy.policy import rule_file_error
from review_loop.core.text import shorten
from review_loop.lessons.editing.add import NewLesson, append_lesson, is_same_lesson, lesson_warnings
from review_loop.lessons.editing.file import (
    LessonsEditor,
    find_lesson,
    parse_for_editing,
    read_working,
    replace_working,
)
from review_loop.lessons.editing.workspace import LessonWorkspace

_DENIES = re.compile(r"(?i)\b(?:never|not|no|must\s*n.t|do\s*n.t|forbid\w*|avoid\w*)\b")
_ALIKE, _ALIKE_ON_THE_SAME_LINES = 0.5, 0.2


class ClashKind(StrEnum):
    DUPLICATE = "duplicate"
    CONTRADICTION = "contradiction"


class Clash(NamedTuple):
    relation: ClashKind
    checked: CheckedLesson
    why: str


def find_clashes(desk: LessonWorkspace, new: Lesson, finding: Finding, known: Sequence[Lesson]) -> Iterator[Clash]:
    for old in {lesson.id: lesson for lesson in known}.values():
        is_cited = old.id in finding.lessons and old.kind is not Kind.EXCEPTION
        if old.status is State.RETIRED or not (is_cited or old.scope.matches(finding.path)):
            continue
        checked, alike = desk.check(old), containment(lesson_topic(old), lesson_topic(new))
        is_on_it = any(
            each.path == pin.path and each.start <= (pin.end or 0) and (pin.start or 0) <= each.end
            for each in checked.evidence
            for pin in new.pins
        )
        is_opposed = old.kind is Kind.INCIDENT or bool(_DENIES.search(old.title)) > bool(_DENIES.search(new.why))
        if is_cited:
            yield Clash(ClashKind.CONTRADICTION, checked, "the finding rests on it")
        elif is_on_it and not all(each.state.is_fresh for each in checked.evidence):
            yield Clash(ClashKind.CONTRADICTION, checked, "it is about these lines as they used to be")
        elif alike >= (_ALIKE_ON_THE_SAME_LINES if is_on_it else _ALIKE) and is_opposed:
            yield Clash(ClashKind.CONTRADICTION, checked, "it warns against something like this")
        elif alike >= (_ALIKE_ON_THE_SAME_LINES if is_on_it else _ALIKE):
            yield Clash(
                ClashKind.DUPLICATE, checked, f"it says much the same of {'these lines' if is_on_it else 'this file'}"
            )


_BRANCHES = "lessons/"
_LOOSENS = re.compile(
    r"(?i)\b(?:for now|for the time being|temporar\w+|until (?:we|the|it|next|\d)|(?:stop|don.t|do not) flag\w*)"
)


class OverrideRequest(NamedTuple):
    why: str
    person: str
    kind: Kind
    title: str | None = None
    scope: Sequence[str] = ()
    evidence: Sequence[str] = ()
    expires: str | None = None
    replaces: str | None = None
    anyway: bool = False
    on_a_branch: bool = False
    dry_run: bool = False


class OverrideResult(NamedTuple):
    lesson: CheckedLesson
    is_written: bool
    clashes: Sequence[Clash] = ()
    branch: str | None = None
    warnings: Sequence[str] = ()


def default_kind(why: str, expires: str | None) -> Kind:
    return Kind.EXCEPTION if expires or _LOOSENS.search(why) else Kind.DECISION


def default_title(kind: Kind, finding: Finding) -> str:
    return shorten(f"{'Allowed for now' if kind is Kind.EXCEPTION else 'On purpose'}: {mask(finding.title)}", 120)


def lesson_from_override(
    repository: Repository,
    policy_ref: str | None,
    today: date,
    finding: Finding,
    commit: str | None,
    asked: OverrideRequest,
) -> OverrideResult:
    """`finding.quote` is the code at its lines, and `commit` one that may have them."""
    if asked.kind is Kind.EXCEPTION and not asked.expires:
        raise Failure(
            "this lesson would be an exception, which loosens a check, so it needs an expiry. Nothing was recorded.",
            "ask when it should end, and add --expires YYYY-MM-DD; if the reason lasts, add --kind decision",
        )
    with locked(repository.root):  # From the search for a twin to the write, so that two runs write one lesson.
        return _teach(repository, policy_ref, today, finding, commit, asked)


def _teach(
    repository: Repository,
    policy_ref: str | None,
    today: date,
    finding: Finding,
    commit: str | None,
    asked: OverrideRequest,
) -> OverrideResult:
    desk = LessonWorkspace(repository, repository.root, policy_ref, today)
    tip = Commit(repository, desk.protected.ref.commit) if desk.protected else None
    theirs = Commit(repository, found.oid) if commit and (found := repository.info(f"{commit}^{{commit}}")) else None
    if not finding.quote.strip() and finding.start:
        lines = (theirs and file_lines(theirs, finding.path)) or file_lines(desk.tree, finding.path) or []
        finding = finding._replace(quote="\n".join(lines[finding.start - 1 : finding.end]))
    # A lesson is active only where its lines are, so its branch starts from the protected one only if that has them.
    head = Commit(repository, desk.refs.head) if desk.refs.head else None
    trees: list[Snapshot] = list(filter(None, [tip, theirs, head] if asked.on_a_branch else [desk.tree, theirs]))
    tree, evidence = _holding(desk, asked.evidence, trees) if asked.evidence else locate_finding(finding, commit, trees)
    desk = LessonWorkspace(repository, repository.root, policy_ref, today, tree)
    desk.learn_secrets(finding.path)
    teaching = NewLesson(
        title=asked.title or default_title(asked.kind, finding),
        kind=asked.kind,
        why=asked.why,
        taught_by=asked.person,
        scope=asked.scope,
        evidence=evidence,
        expires=asked.expires,
        answers=finding.title,
    )
    start = Commit(repository, tree.commit) if asked.on_a_branch and tree.commit else None
    old = (read_rule_file(start, LESSONS_FILE, LARGEST_FILE) or "") if start else read_working(repository.root)
    text, lesson = _edited(desk, teaching, asked.replaces, old)
    written = _on_branches(desk) if start else [(each, None) for each in parse_for_editing(old).lessons]
    for earlier, branch in written:
        if is_same_lesson(earlier, lesson) and not asked.dry_run:  # By a run that stopped before its ruling.
            return OverrideResult(desk.check(earlier), True, branch=branch)
    known = [
        *(read_lessons(tip).lessons if tip else ()),
        *(each for each, _ in written),
        *parse_for_editing(text).lessons,
    ]
    clashes = list(find_clashes(desk, lesson, finding, [each for each in known if each.id != lesson.id]))
    warnings = [*lesson_warnings(desk, lesson), *override_warnings(finding, desk, lesson, tip)]
    if asked.dry_run or (clashes and not asked.anyway):
        return OverrideResult(desk.check(lesson), False, clashes, warnings=warnings)
    if start:
        branch = f"{_BRANCHES}{lesson.id}"
        commit_on_new_branch(repository, start.commit, branch, LESSONS_FILE, text, f"Add {lesson.id}: {lesson.title}")
        return OverrideResult(desk.check(lesson), True, clashes, branch, warnings)
    replace_working(repository.root, old, text)
    return OverrideResult(desk.check(lesson), True, clashes, warnings=warnings)


def _on_branches(desk: LessonWorkspace) -> list[tuple[Lesson, str | None]]:
    """The lesson of each branch that `--commit` made, with the branch's name, until it is merged."""
    repository, found = desk.refs.repository, list[tuple[Lesson, str | None]]()
    merged = read_lessons(Commit(repository, desk.protected.ref.commit)).lessons if desk.protected else ()
    for ref, commit in desk.refs.branches.items():
        identity, tree = ref.removeprefix(f"refs/heads/{_BRANCHES}"), Commit(repository, commit)
        if (
            parse_id(identity)
            and all(each.id != identity for each in merged)
            and not rule_file_error(tree, LESSONS_FILE)
        ):
            found += [(each, _BRANCHES + identity) for each in read_lessons(tree).lessons if each.id == identity]
    return found


def _edited(desk: LessonWorkspace, teaching: NewLesson, replaces: str | None, old: str) -> tuple[str, Lesson]:
    text, lesson = append_lesson(desk, teaching, old)
    if replaces is None:
        return text, lesson
    draft, replaced = LessonsEditor(text), find_lesson(parse_for_editing(old), replaces)
    draft.set_status(replaced, State.RETIRED)
    draft.set_field(replaced, "retired", f"{lesson.taught_by}: replaced by {lesson.id}")
    return str(draft), lesson


def _holding(desk: LessonWorkspace, typed: Sequence[str], trees: Sequence[Snapshot]) -> tuple[Snapshot, Sequence[str]]:
    """The first that has these lines where they are on disk."""
    pins = [pin for each in typed for pin in desk.pin_typed(each)]

    def pinned(tree: Snapshot) -> list[list[str]]:
        return [(file_lines(tree, pin.path) or [])[(pin.start or 1) - 1 : pin.end] for pin in pins]

    for tree in trees:
        if pinned(tree) == pinned(desk.tree):
            return tree, typed
    raise Failure("those lines are not committed, so nothing was recorded.", "commit them, or leave out --commit")


def locate_finding(finding: Finding, commit: str | None, trees: Sequence[Snapshot]) -> tuple[Snapshot, list[str]]:
    for tree in trees:
        lines = file_lines(tree, finding.path) or []
        if places := find_quote(finding.quote, lines, finding.start):
            start, end = places[0]
            is_in_place = start <= finding.end <= len(lines) and finding.start <= end
            return tree, [
                f"{finding.path}:{format_range(*((finding.start, finding.end) if is_in_place else places[0]))}"
            ]
    raise Failure(
        f"the finding's code is not in {shorten(finding.path, 200)} here, so nothing was recorded.",
        f"fetch or check out its branch{f' (commit {commit[:10]})' if commit else ''}, or give --evidence PATH:A-B. "
        "With --commit, the code must be committed",
    )


def override_warnings(finding: Finding, desk: LessonWorkspace, lesson: Lesson, tip: Commit | None) -> list[str]:
    code = "\n".join(line for each in desk.check(lesson).evidence[:1] for line in each.now)
    is_unmerged = tip and lesson.pins and not find_quote(code, file_lines(tip, lesson.pins[0].path) or [], 1)
    return [
        *["these lines are not on the protected branch yet. Merge the lesson with them, or after."] * bool(is_unmerged),
        *["no lesson sets a blocker aside: if it is found again, both are shown."]
        * (finding.severity is Severity.BLOCKER),
    ]
