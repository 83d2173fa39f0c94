"""Turning an override into a lesson: a senior says why a finding is wrong, and the rest is drafted from the finding.

`findings override` and the bot's `/lesson` call this.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from enum import StrEnum
from typing import NamedTuple

import msgspec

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
from review_loop.core.lessons.lesson import Kind, Lesson, State, Trigger, parse_id
from review_loop.core.lines import format_location, overlap
from review_loop.core.masking import mask
from review_loop.core.text import shorten
from review_loop.lessons.editing.add import NewLesson, insert_lesson, is_same_lesson, lesson_warnings
from review_loop.lessons.editing.file_set import LessonFileSet
from review_loop.lessons.editing.trial import TriggerTrial
from review_loop.lessons.editing.update import retire
from review_loop.lessons.editing.workspace import LessonWorkspace

_BRANCH_PREFIX = "lessons/"
_TEMPORARY = re.compile(
    r"(?i)\b(?:for now|for the time being|temporar\w+|until (?:we|the|it|next|\d)|(?:stop|don.t|do not) flag\w*)"
)
_NEGATION = re.compile(r"(?i)\b(?:never|not|no|must\s*n.t|do\s*n.t|forbid\w*|avoid\w*)\b")
_MIN_SHARED_TOPIC, _MIN_SHARED_TOPIC_ON_SAME_LINES = 0.5, 0.2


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
    triggers: Sequence[Trigger] = ()
    examples: Sequence[str] = ()
    folder: str | None = None


class ClashKind(StrEnum):
    DUPLICATE = "duplicate"
    CONTRADICTION = "contradiction"


class Clash(NamedTuple):
    relation: ClashKind
    checked: CheckedLesson
    why: str


class OverrideResult(NamedTuple):
    lesson: CheckedLesson
    is_written: bool
    clashes: Sequence[Clash] = ()
    branch: str | None = None
    warnings: Sequence[str] = ()
    files: Sequence[str] = ()  # The lessons files to commit.
    trial: TriggerTrial | None = None


def default_kind(why: str, expires: str | None) -> Kind:
    return Kind.EXCEPTION if expires or _TEMPORARY.search(why) else Kind.DECISION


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
    """Draft the lesson, and write it unless it clashes or this is a dry run. `commit` is the reviewed commit."""
    if asked.kind is Kind.EXCEPTION and not asked.expires:
        raise Failure(
            "this lesson would be an exception, which loosens a check, so it needs an expiry. Nothing was recorded.",
            "ask when it should end, and add --expires YYYY-MM-DD; if the reason lasts, add --kind decision",
        )
    with locked(repository.root):  # Held from the duplicate search to the write, so that two runs write one lesson.
        on_disk = LessonWorkspace(repository, repository.root, policy_ref, today)
        tree, evidence = _find_evidence(on_disk, finding, commit, asked)
        workspace = LessonWorkspace(repository, repository.root, policy_ref, today, tree)
        return _write_lesson(workspace, on_disk.tree, finding, evidence, asked)


def _find_evidence(
    workspace: LessonWorkspace, finding: Finding, commit: str | None, asked: OverrideRequest
) -> tuple[Snapshot, Sequence[str]]:
    repository = workspace.repository
    reviewed = Commit(repository, info.oid) if commit and (info := repository.info(f"{commit}^{{commit}}")) else None
    # Start the lesson's branch from the protected branch only if the lines are there, or the lesson would be stale.
    head = Commit(repository, workspace.refs.head) if workspace.refs.head else None
    versions = [workspace.protected_tree, reviewed, head] if asked.on_a_branch else [workspace.tree, reviewed]
    trees: list[Snapshot] = list(filter(None, versions))
    if asked.evidence:
        return _tree_with_same_lines(workspace, asked.evidence, trees), asked.evidence
    if not finding.quote.strip() and finding.start:
        lines = (reviewed and file_lines(reviewed, finding.path)) or file_lines(workspace.tree, finding.path) or []
        finding = msgspec.structs.replace(finding, quote="\n".join(lines[finding.start - 1 : finding.end]))
    return locate_finding(finding, commit, trees)


def _tree_with_same_lines(workspace: LessonWorkspace, evidence: Sequence[str], trees: Sequence[Snapshot]) -> Snapshot:
    pins = [pin for typed in evidence for pin in workspace.pin_argument(typed)]

    def pinned_lines(tree: Snapshot) -> list[list[str]]:
        return [(file_lines(tree, pin.path) or [])[(pin.start or 1) - 1 : pin.end] for pin in pins]

    for tree in trees:
        if pinned_lines(tree) == pinned_lines(workspace.tree):
            return tree
    raise Failure("those lines are not committed, so nothing was recorded.", "commit them, or leave out --commit")


def locate_finding(finding: Finding, commit: str | None, trees: Sequence[Snapshot]) -> tuple[Snapshot, list[str]]:
    for tree in trees:
        lines = file_lines(tree, finding.path) or []
        if places := find_quote(finding.quote, lines, finding.start):
            start, end = places[0]
            if start <= finding.end <= len(lines) and finding.start <= end:  # It has not moved.
                start, end = finding.start, finding.end
            return tree, [format_location(finding.path, start, end)]
    raise Failure(
        f"the finding's code is not in {shorten(finding.path, 200)} here, so nothing was recorded.",
        f"fetch or check out its branch{f' (commit {commit[:10]})' if commit else ''}, or give --evidence PATH:A-B. "
        "With --commit, the code must be committed",
    )


def _write_lesson(
    workspace: LessonWorkspace, on_disk: Snapshot, finding: Finding, evidence: Sequence[str], asked: OverrideRequest
) -> OverrideResult:
    repository, tree = workspace.repository, workspace.tree
    workspace.remember_secrets(finding.path)
    new = NewLesson(
        title=asked.title or default_title(asked.kind, finding),
        kind=asked.kind,
        why=asked.why,
        taught_by=asked.person,
        scope=asked.scope,
        evidence=evidence,
        expires=asked.expires,
        answers=finding.title,
        triggers=asked.triggers,
        examples=asked.examples,
        folder=asked.folder,
    )
    parent = Commit(repository, tree.commit) if asked.on_a_branch and tree.commit else None
    files = LessonFileSet.in_commit(parent) if parent else LessonFileSet.on_disk(on_disk)
    replaced = files.find(asked.replaces).id if asked.replaces is not None else None
    typed, is_new, trial = insert_lesson(workspace, files, new, f"refs/heads/{_BRANCH_PREFIX}new" if parent else None)
    on_branches = list(_unmerged_branch_lessons(workspace)) if parent else []
    # A past run may have written the lesson, and been stopped before it recorded the ruling.
    if not asked.dry_run and (earlier := next((each for each in on_branches if is_same_lesson(each, typed)), None)):
        return OverrideResult(workspace.check(workspace.interpret(earlier)), True, branch=_BRANCH_PREFIX + earlier.id)
    if replaced and replaced != typed.id:
        retire(files, files.find(replaced), typed.taught_by, f"replaced by {typed.id}")
    lesson = workspace.interpret(typed)
    known = [*workspace.merged_lessons(), *map(workspace.interpret, [*on_branches, *files.lessons()])]
    others = [each for each in known if each.id != lesson.id]
    clashes = list(find_clashes(workspace, lesson, finding, others)) if is_new else []
    warnings = [
        *lesson_warnings(workspace, typed),
        *override_warnings(finding, workspace, lesson, workspace.protected_tree),
    ]
    edited = list(files.edited) or [lesson.file]
    result = OverrideResult(workspace.check(lesson), False, clashes, warnings=warnings, files=edited, trial=trial)
    if asked.dry_run or (clashes and not asked.anyway):
        return result
    if parent and files.edited:
        branch = _BRANCH_PREFIX + lesson.id
        commit_on_new_branch(repository, parent.commit, branch, files.edited, f"Add {lesson.id}: {lesson.title}")
        return result._replace(is_written=True, branch=branch)
    files.save(workspace.root)
    return result._replace(is_written=True)


def _unmerged_branch_lessons(workspace: LessonWorkspace) -> Iterator[Lesson]:
    merged = {lesson.id for lesson in workspace.merged_lessons()}
    for ref, commit in workspace.refs.branches.items():
        name = ref.removeprefix(f"refs/heads/{_BRANCH_PREFIX}")
        if parse_id(name) and name not in merged:
            lessons = LessonFileSet.in_commit(Commit(workspace.repository, commit)).lessons()
            yield from (lesson for lesson in lessons if lesson.id == name)


def find_clashes(workspace: LessonWorkspace, new: Lesson, finding: Finding, known: Sequence[Lesson]) -> Iterator[Clash]:
    """Lessons that the new one may repeat or contradict. Only words and lines are compared, so a person decides."""
    new_evidence = workspace.check(new).evidence
    for old in {lesson.id: lesson for lesson in known}.values():
        is_cited = old.id in finding.lessons and old.kind is not Kind.EXCEPTION
        if old.status is State.RETIRED or not (is_cited or old.scope.matches(finding.path)):
            continue
        checked = workspace.check(old)
        shares_lines = any(overlap(ours, theirs) for ours in new_evidence for theirs in checked.evidence)
        threshold = _MIN_SHARED_TOPIC_ON_SAME_LINES if shares_lines else _MIN_SHARED_TOPIC
        is_similar = containment(lesson_topic(old), lesson_topic(new)) >= threshold
        is_opposed = old.kind is Kind.INCIDENT or (_NEGATION.search(old.title) and not _NEGATION.search(new.why))
        if is_cited:
            yield Clash(ClashKind.CONTRADICTION, checked, "the finding rests on it")
        elif shares_lines and not all(each.state.is_fresh for each in checked.evidence):
            yield Clash(ClashKind.CONTRADICTION, checked, "it is about these lines as they used to be")
        elif is_similar and is_opposed:
            yield Clash(ClashKind.CONTRADICTION, checked, "it warns against something like this")
        elif is_similar:
            subject = "these lines" if shares_lines else "this file"
            yield Clash(ClashKind.DUPLICATE, checked, f"it says much the same of {subject}")


def override_warnings(
    finding: Finding, workspace: LessonWorkspace, lesson: Lesson, tip: Commit | None
) -> Iterator[str]:
    code = "\n".join(line for each in workspace.check(lesson).evidence[:1] for line in each.now)
    if tip and lesson.pins and not find_quote(code, file_lines(tip, lesson.pins[0].path) or [], 1):
        yield "these lines are not on the protected branch yet. Merge the lesson with them, or after."
    if finding.severity is Severity.BLOCKER:
        yield "no lesson sets a blocker aside: if it is found again, both are shown."
