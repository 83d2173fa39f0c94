"""`/lesson` and `/miss`.

Finding the commands that have had no answer, and giving each one. Our reply is the record that it was done.
"""

import hashlib
import re
from collections.abc import Collection
from datetime import date, datetime
from typing import NamedTuple

from review_loop.bot.comments import (
    CommentLocation,
    SlashCommand,
    comment_location,
    first_sentence,
    parse_slash_command,
)
from review_loop.bot.escaping import escape_line
from review_loop.bot.inline_comments import recalled
from review_loop.bot.lessons_branch import propose
from review_loop.bot.markers import has_marker, marked, ours
from review_loop.bot.pull_request import GitHubPull
from review_loop.bot.repository import login_of
from review_loop.bot.review import held_for_apprentices
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.findings import store
from review_loop.core.findings.finding import AssessedFinding, Finding, RulingKind, Severity
from review_loop.core.findings.quotes import file_lines
from review_loop.core.git.snapshot import Commit
from review_loop.core.github.api import Json, RefusedError, TransientError, is_bot
from review_loop.core.ledger.database import open_ledger
from review_loop.core.lessons.lesson import KINDS, Kind
from review_loop.core.lines import format_range, overlap
from review_loop.core.masking import mask
from review_loop.core.policy.people import account_key
from review_loop.lessons.editing.add import NewLesson
from review_loop.lessons.override import default_kind, default_title, locate_finding
from review_loop.panel.ledger.misses import Defect
from review_loop.panel.ledger.reported_misses import MissComment, report_miss

USAGE = {
    "lesson": "Reply `/lesson WHY` in a thread, or comment `/lesson PATH:A-B WHY`. An exception needs "
    "`until YYYY-MM-DD`. To choose the kind, start with it, as in `/lesson decision: WHY`.",
    "miss": "Reply `/miss` to the comment that found it, or comment `/miss PATH:A-B WHAT IS WRONG`.",
}
_PLACE = re.compile(r"(?:`([^`\n]+?)|(\S+?))(?::|#)L?(\d{1,9})(?:[-\u2013]L?(\d{1,9}))?`?[:,]?(?:\s+|$)")
_LIVE_IN_A_FILE = re.compile(r"<(?=[\w!/?])|\](?=[(\[])")  # A tag, a link or an image.


class CommandRequest(NamedTuple):
    pull: GitHubPull
    comment: Json
    command: SlashCommand
    summary: Json


class CommandReply(NamedTuple):
    text: str
    lesson: str | None = None
    is_refusal: bool = False


class _CommandSubject(NamedTuple):
    """What a command is about."""

    spot: CommentLocation
    words: str  # Those after any label and place.
    label: str
    finding: Finding | None  # The panel's.
    remark: Json  # Someone else's comment, which opens the thread.


def take_lesson(asked: CommandRequest) -> CommandReply:
    pull, person, matter = asked.pull, f"@{login_of(asked.comment)}", _matter(asked, KINDS, ":")
    spot, why, repository = matter.spot, matter.words, pull.site.repository
    if not why:
        raise Failure("a lesson needs a why, in your own words.", "")
    until = next(iter(re.findall(r"(?i)\buntil (\d{4}-\d\d-\d\d)\b", why)), None)
    kind = Kind(matter.label) if matter.label else default_kind(why, until)
    if kind is Kind.EXCEPTION and not until:
        raise Failure("this reads as an exception, which loosens a check, so it needs an end date.", "")  # R7
    head, code = Commit(repository, pull.head), _code(pull, spot)
    said = matter.finding.title if matter.finding else first_sentence(matter.remark.get("body", ""))
    title = _LIVE_IN_A_FILE.sub(r"\g<0> ", mask(said))
    finding = matter.finding or Finding("", 0, 0, Severity.IMPROVEMENT, 1, said, "", "")
    there = finding._replace(path=spot.path, start=spot.start, end=spot.end, title=title, quote=code)
    try:
        evidence = locate_finding(there, None, [head])[1] if spot.start else []
    except Failure:
        raise Failure(f"{there.where} has changed since, so say which lines the lesson is about.", "") from None
    url = asked.comment["html_url"]
    teaching = NewLesson(
        title=default_title(kind, there)
        if matter.finding and kind in (Kind.DECISION, Kind.EXCEPTION)
        else first_sentence(why),
        kind=kind,
        why=why,
        taught_by=f"{person}, [pull request {pull.number}]({url}), {date.today()}",
        scope=[] if evidence else [spot.path],
        evidence=evidence,
        expires=until if kind is Kind.EXCEPTION else None,
        answers=title,
    )
    lesson, where, notes = propose(pull, teaching, there, url)
    if said:
        overridden = finding if matter.finding else there._replace(title=said)
        _record_override(pull, AssessedFinding(overridden, code), spot.commit, person, why, lesson.id)
    pinned = f", pinned to {escape_line(evidence[0])}" if evidence else f", about {escape_line(spot.path)}"
    lines = [f"Added [{lesson.id}]({where}) ({lesson.kind}{pinned}). It applies once it is merged."]
    return CommandReply(
        "\n".join([*lines, *(f"- {escape_line(each[0].upper() + each[1:])}" for each in notes)]), lesson.id
    )


def take_miss(asked: CommandRequest) -> CommandReply:
    matter = _matter(asked, list(Severity), ":?")
    if matter.finding and "path" in asked.comment:
        raise Failure("this thread is the panel's own finding.", "")
    spot, found = matter.spot, matter.remark or asked.comment
    title = (
        first_sentence(matter.words)
        or first_sentence(matter.remark.get("body", ""))
        or first_sentence(asked.command.quoted)
    )
    if not title:
        raise Failure("a miss needs a few words on what is wrong.", "")
    defect = Defect(spot.path, spot.start, spot.end, Severity(matter.label or Severity.BUG), title)
    person, author = f"@{login_of(asked.comment)}", f"@{login_of(found)}"
    asked.pull.site.has_commit(spot.commit)
    reported = MissComment(found["html_url"], person, author, spot.commit, defect, found["body"])
    note = report_miss(asked.pull.site.repository, reported).note
    return CommandReply("The report is recorded." if held_for_apprentices(asked.pull) else note)  # R11


def _matter(asked: CommandRequest, labels: Collection[str], colon: str) -> _CommandSubject:
    pull, comment, words = asked.pull, asked.comment, asked.command.words
    label = re.match(rf"(?i)({'|'.join(labels)}){colon}(?:\s+|$)", words)
    words = words[label.end() :] if label else words
    spot, finding, remark = CommentLocation(pull.head), None, {}
    if "path" in comment:
        first = next((each for each in pull.inline_comments if each["id"] == comment.get("in_reply_to_id")), comment)
        memory = next((memory for _, memory in ours(pull.site, [first], "finding")), {})
        finding, spot = recalled(memory.get("finding")), comment_location(first)
        spot = CommentLocation(str(memory.get("head")), finding.path, finding.start, finding.end) if finding else spot
        remark = {} if finding or first is comment else first
    typed = _PLACE.match(words)
    path = (typed[1] or typed[2]).removeprefix("./") if typed else ""
    if typed and path in Commit(pull.site.repository, pull.head).entries:
        spot, words = CommentLocation(pull.head, path, int(typed[3]), int(typed[4] or typed[3])), words[typed.end() :]
        if not 1 <= spot.start <= spot.end <= len(file_lines(Commit(pull.site.repository, pull.head), path) or ()):
            raise Failure(f"{path} has no lines {format_range(spot.start, spot.end)} at {pull.head[:7]}.", "")
        finding = finding or (None if remark else _in_summary(asked.summary, spot))
    elif typed and not spot.path and re.search(r"[./]", path):
        raise Failure(f"there is no file {path} at {pull.head[:7]}.", "")
    return _CommandSubject(spot, words.strip(), label[1].lower() if label else "", finding, remark)


def _in_summary(summary: Json, spot: CommentLocation) -> Finding | None:
    findings = filter(None, map(recalled, summary.get("findings") or ()))
    there = [x for x in findings if overlap(x, spot)]
    return min(there, key=lambda each: abs(each.start - spot.start) + abs(each.end - spot.end), default=None)


def _code(pull: GitHubPull, spot: CommentLocation) -> str:
    if not spot.path:
        raise Failure("it does not say which code it is about.", "")
    if spot.path not in Commit(pull.site.repository, pull.head).entries:
        raise Failure(f"there is no file {spot.path} at {pull.head[:7]}.", "")
    if not spot.start or not pull.site.has_commit(spot.commit):
        return ""
    return "\n".join(
        (file_lines(Commit(pull.site.repository, spot.commit), spot.path) or [])[spot.start - 1 : spot.end]
    )


def _record_override(
    pull: GitHubPull, weighed: AssessedFinding, commit: str, person: str, why: str, lesson: str
) -> None:
    with open_ledger(pull.site.repository, write=True) as ledger:
        number = store.record_pasted(ledger, weighed, commit)
        rulings = next(each.rulings for each in store.unguarded_findings(ledger)[1] if each.number == number)
        if all((each.lesson, each.why) != (lesson, why) for each in rulings):
            store.record_ruling(ledger, number, RulingKind.OVERRIDDEN, person, why, lesson)


def answer_commands(pull: GitHubPull, summary: Json) -> int:
    """Gives the time of the last `/review`, or 0. `summary` is what the summary remembers."""
    asked = 0
    for comments in (pull.comments, pull.inline_comments):
        replies = [memory for _, memory in ours(pull.site, comments, "reply")]
        for comment in comments:
            command = None if is_bot(comment) or has_marker(comment) else parse_slash_command(comment["body"] or "")
            if command is None or _is_answered(comment, replies) or not _may_command(pull, login_of(comment)):
                continue
            if command.name == "review":
                asked = max(asked, int(datetime.fromisoformat(comment["created_at"]).timestamp()))
            else:
                _reply(pull, comment, _carry_out(CommandRequest(pull, comment, command, summary)))
    return asked


def _is_answered(comment: Json, replies: list[Json]) -> bool:
    """One that was turned down is read again once it is edited."""
    return any(x.get("to") == comment["id"] and x.get("refused") in (None, _digest(comment)) for x in replies)


def _may_command(pull: GitHubPull, login: str) -> bool:
    if not login or not pull.site.can_write(login):
        return False
    config = pull.policy.config
    return account_key(login) not in {account_key(config.people.handle(each)) for each in config.agents}  # R5


def _carry_out(asked: CommandRequest) -> CommandReply:
    try:
        asked.pull.policy.require_whole()
        return take_lesson(asked) if asked.command.name == "lesson" else take_miss(asked)
    except TransientError:
        raise
    except Failure as failure:
        hint = "Edit the comment to try again." if isinstance(failure, Unfinished) else USAGE[asked.command.name]
        asked.pull.site.log.warnings += [failure.fault] * isinstance(failure, RefusedError)
        return CommandReply(f"Nothing was recorded: {escape_line(failure.fault)}\n\n{hint}", is_refusal=True)


def _reply(pull: GitHubPull, comment: Json, outcome: CommandReply) -> None:
    memory = {
        "to": comment["id"],
        "lesson": outcome.lesson,
        "refused": _digest(comment) if outcome.is_refusal else None,
    }
    thread = comment.get("in_reply_to_id") or comment["id"]
    path = f"/pulls/{pull.number}/comments/{thread}/replies" if "path" in comment else f"/issues/{pull.number}/comments"
    with pull.site.optional("a command got no reply"):
        sent = pull.site.send("POST", path, body=marked("reply", outcome.text, **memory))
        pull.site.log.done.append(f"Answered {login_of(comment)}: {sent['html_url']}")


def _digest(comment: Json) -> str:
    return hashlib.sha256(comment["body"].encode(errors="replace")).hexdigest()[:12]
