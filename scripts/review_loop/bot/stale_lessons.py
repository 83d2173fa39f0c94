"""One issue that lists the lessons in doubt, tells who to ask, and closes when there are none."""

import re
from collections.abc import Sequence
from datetime import date

from review_loop.bot.escaping import LONGEST_BODY, code_link, escape_line, fit_lines
from review_loop.bot.markers import marked, ours
from review_loop.bot.repository import GitHubRepository
from review_loop.core.github.api import Json
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.policy.owners import who_to_ask
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count

_TITLE, _LABEL = "Lessons that need a person", "stale lessons"
_HANDLE = re.compile(r"(?a)@[\w-]+(?:/[\w.-]+)?")
_HOW = (
    "Until it is settled, each is a question on every change that it covers, and silences nothing. If it still "
    "holds, run `review-loop lessons confirm ID`. If not, run `review-loop lessons retire ID`. This issue closes "
    "itself when those edits are merged."
)


def report_stale(site: GitHubRepository) -> None:
    policy = site.policy(site.fetch())
    policy.require_whole()
    tracker = EvidenceTracker(policy.tree, policy.ref.commit)
    stale = [x for lesson in policy.book.lessons if (x := check_lesson(lesson, tracker, date.today())).doubt]
    with site.optional("the issue about stale lessons was not kept up to date"):
        _update(site, policy, stale)
    site.clone.tidy()


def _update(site: GitHubRepository, policy: Policy, stale: Sequence[CheckedLesson]) -> None:
    issue, memory = _find(site, thoroughly=bool(stale))
    ids = [each.lesson.id for each in stale]
    lines = fit_lines([_line(site, policy, each) for each in stale], LONGEST_BODY // 2)
    text = "\n".join([f"{count(len(stale), 'lesson')} in doubt. Does each still hold?", "", *lines, "", _HOW])
    body = marked("stale", text if stale else "Every lesson is settled.", ids=ids[:1000])
    if not issue:
        if stale:
            made = site.send("POST", "/issues", title=_TITLE, body=body, labels=[_LABEL])
            site.log.done.append(f"Opened issue {made['number']} about {count(len(stale), 'stale lesson')}.")
        return
    path = f"/issues/{issue['number']}"
    new = [each for each in stale[:1000] if each.lesson.id not in memory.get("ids", ())]
    # One that a person has closed stays closed until there is news.
    state = "open" if new else issue["state"] if stale else "closed"
    if new:  # An edit notifies nobody.
        news = fit_lines([_line(site, policy, each) for each in new], LONGEST_BODY // 2)
        comment = marked("news", "\n".join(["Now in doubt:", "", *news]), at=policy.ref.commit)
        if all(each["body"] != comment for each in site.pages(f"{path}/comments")):
            site.send("POST", f"{path}/comments", body=comment)
    if (body, state) != (issue["body"], issue["state"]):
        site.send("PATCH", path, body=body, state=state)
        site.log.done.append(f"Updated issue {issue['number']}, which is {state}: {count(len(stale), 'stale lesson')}.")


def _find(site: GitHubRepository, *, thoroughly: bool) -> tuple[Json, Json]:
    """By its label. Someone may have taken that off, so before a second issue is opened, all are looked at."""
    for query in ({"state": "all", "labels": _LABEL}, {"state": "all" if thoroughly else "open"}):
        issues = (each for each in site.pages("/issues", **query) if "pull_request" not in each)
        for found in ours(site, issues, "stale"):
            return found
    return {}, {}


def _line(site: GitHubRepository, policy: Policy, checked: CheckedLesson) -> str:
    lesson = checked.lesson
    ask = who_to_ask(lesson, (each.path for each in checked.evidence), policy, teacher_first=True) or "the team"
    # The only mention that the bot ever makes. It comes from the protected branch.
    mention = ask if _HANDLE.fullmatch(ask) else escape_line(ask)
    name = code_link(site.url, site.protected, LESSONS_FILE, 0, 0, lesson.id)
    return f"- {name} {escape_line(f'“{lesson.title}” {checked.doubt}.')} Ask {mention}."
