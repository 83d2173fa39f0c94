"""The one open pull request that carries lessons from comments to the protected branch."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from review_loop.errors import Failure
from review_loop.findings.model import Finding
from review_loop.git.branching import commit_file
from review_loop.git.refs import Refs
from review_loop.git.snapshot import Commit
from review_loop.github.api import Json
from review_loop.github.faults import Refused
from review_loop.github.markers import marked
from review_loop.github.pull import Pull
from review_loop.github.site import BRANCHES, Site
from review_loop.lessons.model import LARGEST_FILE, LESSONS_FILE, Lesson
from review_loop.lessons.parse import read_rule_file
from review_loop.teaching.add import Teaching, lesson_warnings, with_lesson
from review_loop.teaching.clashes import find_clashes
from review_loop.teaching.desk import Desk
from review_loop.teaching.override import override_warnings
from review_loop.teaching.working_file import editable_book

BRANCH = "review-loop-lessons"  # With a slash, a branch called review-loop would be in its way.
_COMMITTER = ("review-loop", "review-loop@users.noreply.github.com")
_TITLE = "Add the lessons taught in reviews"
_BODY = (
    "Each why is its teacher's own, from a `/lesson` comment. The title, kind and scope are drafts: edit them on this "
    "branch. Merge a lesson with the code that it pins, or after it. A teacher's own approval does not count here."
)


class Proposed(NamedTuple):
    lesson: Lesson
    url: str  # Of the pull request, or of the page that opens one.
    notes: Sequence[str]


def teachers_of(pull: Pull) -> tuple[str, ...]:
    if pull.about["head"]["ref"] != BRANCH or pull.is_fork:
        return ()
    log = pull.site.repository.run("log", "--format=%B", f"{pull.change.base.commit}..{pull.head}", "--")
    return tuple(re.findall(r"(?m)^Taught-by: (@[\w-]+)$", log))


def propose(pull: Pull, teaching: Teaching, finding: Finding, source: str) -> Proposed:
    """`source` is the comment's address, which `taught by` holds. So no comment gives two lessons."""
    site, repository = pull.site, pull.site.repository
    refs = site.fetch(["*"])  # No id that another branch has taken.
    tip = Commit(repository, site.tip(refs, site.protected).commit)
    start = Commit(repository, _unmerged(site, refs) or tip.commit)
    old, merged = (read_rule_file(each, LESSONS_FILE, LARGEST_FILE) or "" for each in (start, tip))
    for lesson in editable_book(merged).lessons:
        if f"({source})" in lesson.taught_by:
            return Proposed(lesson, f"{site.url}/blob/{tip.commit}/{LESSONS_FILE}", [])
    known = [*editable_book(merged).lessons, *editable_book(old).lessons]
    desk = Desk(repository, repository.root, BRANCHES + site.protected, date.today(), Commit(repository, pull.head))
    added = next((each for each in known if f"({source})" in each.taught_by), None)
    if added is None:
        text, added = with_lesson(desk, teaching, old)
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
        return Proposed(added, _opened(site), notes)
    except Refused as refusal:
        notes.append(f"open its pull request from that link, since the bot may not: {refusal.fault}")
        return Proposed(added, f"{site.url}/compare/{BRANCH}?expand=1", notes)


def _unmerged(site: Site, refs: Refs) -> str | None:
    """The branch's tip, unless what it holds has been merged or turned down."""
    tip = refs.branches.get(BRANCHES + BRANCH)
    if tip is None or refs.merge_base(site.tip(refs, site.protected).commit, tip) == tip:
        return None
    states = {each["state"] for each in _pulls(site, "all") if each["head"]["sha"] == tip or each["state"] == "open"}
    return None if states == {"closed"} else tip


def _opened(site: Site) -> str:
    for each in _pulls(site, "open"):
        return str(each["html_url"])
    try:
        made = site.send(
            "POST", "/pulls", title=_TITLE, head=BRANCH, base=site.protected, body=marked("lessons", _BODY)
        )
    except Refused:
        for each in _pulls(site, "open"):  # Another task came first.
            return str(each["html_url"])
        raise
    site.log.done.append(f"Opened pull request {made['number']} for lessons.")
    return str(made["html_url"])


def _pulls(site: Site, state: str) -> Iterator[Json]:
    return site.pages("/pulls", state=state, head=f"{site.name.partition('/')[0]}:{BRANCH}")
