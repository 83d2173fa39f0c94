"""The one open pull request that carries lessons from comments to the protected branch."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from review_loop.bot.markers import marked
from review_loop.bot.pull_request import GitHubPull
from review_loop.bot.repository import BRANCHES, GitHubRepository
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Finding
from review_loop.core.git.commit_file import commit_file
from review_loop.core.git.refs import Refs
from review_loop.core.git.snapshot import Commit
from review_loop.core.github.api import Json, RefusedError
from review_loop.core.lessons.lesson import LARGEST_FILE, LESSONS_FILE, Lesson
from review_loop.core.lessons.parse import read_rule_file
from review_loop.lessons.editing.add import NewLesson, append_lesson, lesson_warnings
from review_loop.lessons.editing.file import parse_for_editing
from review_loop.lessons.editing.workspace import LessonWorkspace
from review_loop.lessons.override import find_clashes, override_warnings

BRANCH = "review-loop-lessons"  # With a slash, a branch called review-loop would be in its way.
_COMMITTER = ("review-loop", "review-loop@users.noreply.github.com")
_TITLE = "Add the lessons taught in reviews"
_BODY = (
    "Each why is its teacher's own, from a `/lesson` comment. The title, kind and scope are drafts: edit them on this "
    "branch. Merge a lesson with the code that it pins, or after it. A teacher's own approval does not count here."
)


class ProposedLesson(NamedTuple):
    lesson: Lesson
    url: str  # Of the pull request, or of the page that opens one.
    notes: Sequence[str]


def teachers_of(pull: GitHubPull) -> tuple[str, ...]:
    if pull.about["head"]["ref"] != BRANCH or pull.is_fork:
        return ()
    log = pull.site.repository.run("log", "--format=%B", f"{pull.change.base.commit}..{pull.head}", "--")
    return tuple(re.findall(r"(?m)^Taught-by: (@[\w-]+)$", log))


def propose(pull: GitHubPull, teaching: NewLesson, finding: Finding, source: str) -> ProposedLesson:
    """`source` is the comment's address, which `taught by` holds. So no comment gives two lessons."""
    site, repository = pull.site, pull.site.repository
    refs = site.fetch(["*"])  # No id that another branch has taken.
    tip = Commit(repository, site.tip(refs, site.protected).commit)
    start = Commit(repository, _unmerged(site, refs) or tip.commit)
    old, merged = (read_rule_file(each, LESSONS_FILE, LARGEST_FILE) or "" for each in (start, tip))
    for lesson in parse_for_editing(merged).lessons:
        if f"({source})" in lesson.taught_by:
            return ProposedLesson(lesson, f"{site.url}/blob/{tip.commit}/{LESSONS_FILE}", [])
    known = [*parse_for_editing(merged).lessons, *parse_for_editing(old).lessons]
    desk = LessonWorkspace(
        repository, repository.root, BRANCHES + site.protected, date.today(), Commit(repository, pull.head)
    )
    added = next((each for each in known if f"({source})" in each.taught_by), None)
    if added is None:
        text, added = append_lesson(desk, teaching, old)
        if len(text.encode()) > LARGEST_FILE:
            raise Failure(f"{LESSONS_FILE} would be too large to read.", "remove retired lessons")
        # No words from a model or a comment: a commit's message can mention people and close issues.
        message = f"Add {added.id}\n\nTaught-by: {teaching.taught_by.partition(',')[0]}"
        commit = commit_file(repository, start.commit, LESSONS_FILE, text, message, _COMMITTER)
        site.require(site.clone.push(commit, BRANCH, refs.branches.get(BRANCHES + BRANCH, "")))
        site.log.done.append(f"Added {added.id} to {BRANCH}.")
    clashes = find_clashes(desk, added, finding, [each for each in known if each.id != added.id])
    notes = [f"it may be a {x.relation} of {x.checked.lesson.id}: {x.why}." for x in clashes]
    notes += [*lesson_warnings(desk, added), *override_warnings(finding, desk, added, tip)]
    try:
        return ProposedLesson(added, _opened(site), notes)
    except RefusedError as refusal:
        notes.append(f"open its pull request from that link, since the bot may not: {refusal.fault}")
        return ProposedLesson(added, f"{site.url}/compare/{BRANCH}?expand=1", notes)


def _unmerged(site: GitHubRepository, refs: Refs) -> str | None:
    """The branch's tip, unless what it holds has been merged or turned down."""
    tip = refs.branches.get(BRANCHES + BRANCH)
    if tip is None or refs.merge_base(site.tip(refs, site.protected).commit, tip) == tip:
        return None
    states = {each["state"] for each in _pulls(site, "all") if each["head"]["sha"] == tip or each["state"] == "open"}
    return None if states == {"closed"} else tip


def _opened(site: GitHubRepository) -> str:
    for each in _pulls(site, "open"):
        return str(each["html_url"])
    try:
        made = site.send(
            "POST", "/pulls", title=_TITLE, head=BRANCH, base=site.protected, body=marked("lessons", _BODY)
        )
    except RefusedError:
        for each in _pulls(site, "open"):  # Another task came first.
            return str(each["html_url"])
        raise
    site.log.done.append(f"Opened pull request {made['number']} for lessons.")
    return str(made["html_url"])


def _pulls(site: GitHubRepository, state: str) -> Iterator[Json]:
    return site.pages("/pulls", state=state, head=f"{site.name.partition('/')[0]}:{BRANCH}")
