"""The one issue that lists stale and expired lessons and who to ask. It closes itself when there are none."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import zip_longest

from review_loop.bot.escaping import MAX_BODY_BYTES, code_block, code_link, escape_line, fit_lines
from review_loop.bot.markers import StaleIssueMarker, StaleNewsMarker, find_marked
from review_loop.bot.repository import GitHubRepository
from review_loop.core.github.api import Json
from review_loop.core.lessons.evidence.diff import evidence_diff
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson, masked
from review_loop.core.policy.policy import Policy, who_to_ask
from review_loop.core.text import count

_TITLE, _LABEL = "Lessons that need a person", "stale lessons"
_MAX_STORED_IDS = 1000
_MAX_DIFFS = 20
_INSTRUCTIONS = (
    "Until it is settled, each is a question on every change that it covers, and silences nothing. If it still "
    "holds, run `review-loop lessons confirm ID`. If not, run `review-loop lessons retire ID`. This issue closes "
    "itself when those edits are merged."
)


def update_stale_issue(repo: GitHubRepository) -> None:
    policy = repo.policy(repo.fetch())
    policy.require_whole()
    tracker = EvidenceTracker(policy.tree, policy.ref.commit)
    checked = (check_lesson(lesson, tracker, date.today()) for lesson in policy.lessons_file.lessons)
    stale = [masked(lesson, tracker) for lesson in checked if lesson.doubt]
    repo.log.warnings += sorted({f"Some lessons were not checked: {each.fault}" for each in policy.broken.values()})
    if stale or not policy.broken:  # While a folder's file cannot be read, not every lesson is known to be settled.
        with repo.warn_if_refused("the issue about stale lessons was not kept up to date"):
            _write_issue(repo, policy, stale)
    repo.clone.tidy()


def _write_issue(repo: GitHubRepository, policy: Policy, stale: Sequence[CheckedLesson]) -> None:
    def listing(lessons: Sequence[CheckedLesson]) -> str:
        """Diffs get only the room that the lessons leave."""
        lines = fit_lines([_lesson_line(repo, policy, lesson) for lesson in lessons], MAX_BODY_BYTES // 2)
        diffs = fit_lines([_diff(lesson) for lesson in lessons[:_MAX_DIFFS]], MAX_BODY_BYTES // 3, overflow="")
        return "\n".join(line + diff for line, diff in zip_longest(lines, diffs[: len(lines)], fillvalue=""))

    issue, marker = _find_issue(repo, include_closed=bool(stale))
    text = f"{count(len(stale), 'lesson')} in doubt. Does each still hold?\n\n{listing(stale)}\n\n{_INSTRUCTIONS}"
    ids, total = [checked.lesson.id for checked in stale[:_MAX_STORED_IDS]], count(len(stale), "stale lesson")
    body = StaleIssueMarker(ids).prepend_to(text if stale else "Every lesson is settled.")
    if not issue:
        if stale:
            issue = repo.send("POST", "/issues", title=_TITLE, body=body, labels=[_LABEL])
            repo.log.done.append(f"Opened issue {issue['number']} about {total}.")
        return
    path = f"/issues/{issue['number']}"
    listed = marker.ids or re.findall(r"(?m)^- \[`(L-\d+)`", issue["body"])  # The marker may be damaged.
    newly_stale = [checked for checked in stale[:_MAX_STORED_IDS] if checked.lesson.id not in listed]
    if newly_stale:  # Editing the issue notifies nobody, so these also get a comment.
        news = StaleNewsMarker(policy.ref.commit).prepend_to(f"Now in doubt:\n\n{listing(newly_stale)}")
        if all(comment["body"] != news for comment in repo.pages(f"{path}/comments")):
            repo.send("POST", f"{path}/comments", body=news)
    # An issue that a person has closed stays closed until another lesson goes stale.
    state = "open" if newly_stale else issue["state"] if stale else "closed"
    if (body, state) != (issue["body"], issue["state"]):
        repo.send("PATCH", path, body=body, state=state)
        repo.log.done.append(f"Updated issue {issue['number']}, which is {state}: {total}.")


def _find_issue(repo: GitHubRepository, *, include_closed: bool) -> tuple[Json, StaleIssueMarker]:
    for query in ({"state": "all", "labels": _LABEL}, {"state": "all" if include_closed else "open"}):
        issues = (issue for issue in repo.pages("/issues", **query) if "pull_request" not in issue)
        if found := next(find_marked(repo, issues, StaleIssueMarker), None):
            return found
    return {}, StaleIssueMarker()


def _lesson_line(repo: GitHubRepository, policy: Policy, checked: CheckedLesson) -> str:
    lesson = checked.lesson
    person = who_to_ask(lesson, (pin.path for pin in checked.evidence), policy, teacher_first=True) or "the team"
    # This is the bot's only @mention. It is safe because the name comes from the protected branch.
    mention = person if re.fullmatch(r"(?a)@[\w-]+(?:/[\w.-]+)?", person) else escape_line(person)
    link = code_link(repo.url, repo.protected, lesson.file, 0, 0, lesson.id)
    return f"- {link} {escape_line(f'“{lesson.title}” {checked.doubt}.')} Ask {mention}."


def _diff(checked: CheckedLesson) -> str:
    """What happened to the lesson's lines, as blocks to put below its item in a list."""
    diffs = filter(None, map(evidence_diff, checked.evidence))
    return "".join("\n" + code_block("\n".join(diff), "diff", indent=2) for diff in diffs)
