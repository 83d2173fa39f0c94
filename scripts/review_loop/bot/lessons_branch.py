"""The one branch and pull request that carry lessons from comments to the protected branch."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple
from urllib.parse import quote

from review_loop.bot.markers import LessonsPullMarker
from review_loop.bot.pull_request import GitHubPull
from review_loop.bot.repository import REMOTE_PREFIX, GitHubRepository
from review_loop.core.findings.finding import Finding
from review_loop.core.git.commit_file import commit_files
from review_loop.core.git.log import log
from review_loop.core.git.refs import Refs
from review_loop.core.git.snapshot import Commit
from review_loop.core.github.api import Json, RefusedError
from review_loop.core.lessons.lesson import Lesson
from review_loop.lessons.editing.add import NewLesson, insert_lesson, lesson_warnings
from review_loop.lessons.editing.file_set import LessonFileSet
from review_loop.lessons.editing.workspace import LessonWorkspace
from review_loop.lessons.override import find_clashes, override_warnings

_BRANCH = "review-loop-lessons"  # With a slash, a branch called review-loop would be in its way.
_COMMITTER = ("review-loop", "review-loop@users.noreply.github.com")
_TITLE = "Add the lessons taught in reviews"
_BODY = (
    "Each why is its teacher's own, from a `/lesson` comment. The title, kind and scope are drafts: edit them on this "
    "branch. Merge a lesson with the code that it pins, or after it. A teacher's own approval does not count here."
)


class ProposedLesson(NamedTuple):
    lesson: Lesson
    url: str  # The lessons pull request, or the page that opens one.
    notes: Sequence[str]


def lesson_teachers(pull: GitHubPull) -> tuple[str, ...]:
    if pull.branch != _BRANCH or pull.is_fork:
        return ()
    messages = "\n".join(entry.message for entry in log(pull.repo.local, f"{pull.change.base.commit}..{pull.head}"))
    return tuple(re.findall(r"(?m)^Taught-by: (@[\w-]+)$", messages))


def propose_lesson(pull: GitHubPull, new_lesson: NewLesson, finding: Finding, comment_url: str) -> ProposedLesson:
    """Push the lesson to the branch, unless a lesson already cites `comment_url` in its `taught by`."""
    repo, local = pull.repo, pull.repo.local
    refs = repo.fetch(["*"])  # All branches, so that the new id is not one that another branch has taken.
    tip = Commit(local, repo.tip(refs, repo.protected).commit)
    parent = Commit(local, _pending_tip(repo, refs) or tip.commit)
    files, merged = LessonFileSet.in_commit(parent), LessonFileSet.in_commit(tip).lessons()
    if typed := _taught_in(merged, comment_url):
        return ProposedLesson(typed, f"{repo.url}/blob/{tip.commit}/{quote(typed.file)}", [])
    head = Commit(local, pull.head)
    workspace = LessonWorkspace(local, local.root, REMOTE_PREFIX + repo.protected, date.today(), head)
    known = [workspace.interpret(each) for each in (*merged, *files.lessons())]
    if not (typed := _taught_in(files.lessons(), comment_url)):
        typed = insert_lesson(workspace, files, new_lesson, REMOTE_PREFIX + _BRANCH).typed
    lesson = workspace.interpret(typed)
    if files.edited:
        # The message takes no text from a model or a comment, since it could mention people and close issues.
        message = f"Add {lesson.id}\n\nTaught-by: {new_lesson.taught_by.partition(',')[0]}"
        commit = commit_files(local, parent.commit, files.edited, message, _COMMITTER)
        repo.require_success(repo.clone.push(commit, _BRANCH, refs.branches.get(REMOTE_PREFIX + _BRANCH, "")))
        repo.log.done.append(f"Added {lesson.id} to {_BRANCH}.")
    clashes = find_clashes(workspace, lesson, finding, [other for other in known if other.id != lesson.id])
    notes = [f"it may be a {clash.relation} of {clash.checked.lesson.id}: {clash.why}." for clash in clashes]
    notes += [*lesson_warnings(workspace, typed), *override_warnings(finding, workspace, lesson, tip)]
    try:
        return ProposedLesson(lesson, _ensure_pull_url(repo), notes)
    except RefusedError as refusal:
        notes.append(f"open its pull request from that link, since the bot may not: {refusal.fault}")
        return ProposedLesson(lesson, f"{repo.url}/compare/{_BRANCH}?expand=1", notes)


def _taught_in(lessons: Sequence[Lesson], comment_url: str) -> Lesson | None:
    return next((lesson for lesson in lessons if f"({comment_url})" in lesson.taught_by), None)


def _pending_tip(repo: GitHubRepository, refs: Refs) -> str | None:
    """Return the branch's tip, unless it has been merged, or its pull request closed."""
    tip = refs.branches.get(REMOTE_PREFIX + _BRANCH)
    if tip is None or refs.merge_base(repo.tip(refs, repo.protected).commit, tip) == tip:
        return None
    states = {pull["state"] for pull in _pulls(repo, "all") if pull["head"]["sha"] == tip or pull["state"] == "open"}
    return None if states == {"closed"} else tip


def _ensure_pull_url(repo: GitHubRepository) -> str:
    if not (pull := next(_pulls(repo, "open"), {})):
        body = LessonsPullMarker().prepend_to(_BODY)
        try:
            pull = repo.send("POST", "/pulls", title=_TITLE, head=_BRANCH, base=repo.protected, body=body)
            repo.log.done.append(f"Opened pull request {pull['number']} for lessons.")
        except RefusedError:
            if not (pull := next(_pulls(repo, "open"), {})):  # Another task may have opened it first.
                raise
    return str(pull["html_url"])


def _pulls(repo: GitHubRepository, state: str) -> Iterator[Json]:
    return repo.pages("/pulls", state=state, head=f"{repo.owner}:{_BRANCH}")
