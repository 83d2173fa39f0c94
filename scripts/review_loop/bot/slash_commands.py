"""Carrying out `/lesson` and `/miss`, and noticing `/review`. The marker in our reply says that one was handled."""

import hashlib
import re
from collections.abc import Collection
from datetime import date, datetime
from typing import NamedTuple

from msgspec.structs import replace

from review_loop.bot import comments
from review_loop.bot.comments import CommentLocation, SlashCommand, first_sentence
from review_loop.bot.escaping import escape_line
from review_loop.bot.lessons_branch import propose_lesson
from review_loop.bot.markers import InlineFindingMarker, ReplyMarker, SummaryMarker, find_marked
from review_loop.bot.pull_request import GitHubPull
from review_loop.bot.repository import login_of
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.findings.finding import AssessedFinding, Finding, RulingKind, Severity
from review_loop.core.findings.quotes import file_lines
from review_loop.core.findings.store import record_pasted, record_ruling, unguarded_findings
from review_loop.core.git.snapshot import Commit
from review_loop.core.github.api import Json, RefusedError, TransientError, is_bot
from review_loop.core.ledger.database import open_ledger
from review_loop.core.lessons.lesson import KIND_BY_NAME, Kind
from review_loop.core.lines import Location, format_range, overlap, split_location
from review_loop.core.masking import mask
from review_loop.core.policy.config import account_key
from review_loop.lessons.editing.add import NewLesson
from review_loop.lessons.override import default_kind, default_title, locate_finding
from review_loop.panel.ledger.misses import Defect, MissComment, report_miss

_USAGE = {
    "lesson": "Reply `/lesson WHY` in a thread, or comment `/lesson PATH:A-B WHY`. An exception needs "
    "`until YYYY-MM-DD`. To choose the kind, start with it, as in `/lesson decision: WHY`.",
    "miss": "Reply `/miss` to the comment that found it, or comment `/miss PATH:A-B WHAT IS WRONG`.",
}
_TAG_OR_LINK = re.compile(r"<(?=[\w!/?])|\](?=[(\[])")


class _CommandSubject(NamedTuple):
    location: CommentLocation
    label: str  # The lesson's kind or the miss's severity, if the command starts with one.
    text: str  # What follows the label and the place.
    finding: Finding | None  # The panel's finding there.
    thread_start: Json  # The comment that starts the thread, if it is neither the panel's nor the command itself.


def answer_commands(pull: GitHubPull, summary: SummaryMarker) -> int:
    """Answer each new `/lesson` and `/miss`. Return the time of the last `/review`, or 0."""
    latest_request = 0
    for conversation in (pull.comments, pull.inline_comments):
        replies = list(find_marked(pull.repo, conversation, ReplyMarker))
        for comment in conversation:
            command = comments.parse_slash_command(comment["body"] or "")  # Never one of our own comments.
            if command is None or is_bot(comment) or (command.name != "review" and _is_answered(comment, replies)):
                continue
            if not _may_give_commands(pull, login_of(comment)):
                continue
            if command.name == "review":
                latest_request = max(latest_request, int(datetime.fromisoformat(comment["created_at"]).timestamp()))
            else:
                _post_reply(pull, comment, _execute(pull, comment, command, summary))
    return latest_request


def _is_answered(comment: Json, replies: Collection[tuple[Json, ReplyMarker]]) -> bool:
    """Whether we have replied to this command. A refused command counts as new again once it is edited."""
    threads = (None, comment.get("in_reply_to_id") or comment["id"])
    for reply, marker in replies:
        if marker.to is None and reply["id"] > comment["id"] and reply.get("in_reply_to_id") in threads:
            return True  # A reply with a damaged marker may be the answer to any earlier command.
    return any(marker.to == comment["id"] and marker.refused in (None, _digest(comment)) for _, marker in replies)


def _is_inline(comment: Json) -> bool:
    return "path" in comment


def _digest(comment: Json) -> str:
    return hashlib.sha256(comment["body"].encode(errors="replace")).hexdigest()[:12]


def _may_give_commands(pull: GitHubPull, login: str) -> bool:
    if not login or not pull.repo.can_write(login):
        return False
    config = pull.policy.config
    agents = {account_key(config.people.handle(agent)) for agent in config.agents}
    return account_key(login) not in agents  # Only a person may write a lesson's why (R5).


def _execute(pull: GitHubPull, comment: Json, command: SlashCommand, summary: SummaryMarker) -> str:
    """Carry out a command, and return the text of our reply."""
    try:
        pull.policy.require_whole(pull.change.all_names)
        subject = _read_subject(pull, comment, command, summary)
        if command.name == "lesson":
            return _add_lesson(pull, comment, subject)
        return _record_miss(pull, comment, subject, command.quoted)
    except TransientError:
        raise
    except Failure as failure:
        if isinstance(failure, RefusedError):
            pull.repo.log.warnings.append(failure.fault)
        hint = "Edit the comment to try again." if isinstance(failure, Unfinished) else _USAGE[command.name]
        marker = ReplyMarker(to=comment["id"], refused=_digest(comment))
        return marker.prepend_to(f"Nothing was recorded: {escape_line(failure.fault)}\n\n{hint}")


def _post_reply(pull: GitHubPull, comment: Json, body: str) -> None:
    thread = comment.get("in_reply_to_id") or comment["id"]
    in_thread = f"/pulls/{pull.number}/comments/{thread}/replies"
    path = in_thread if _is_inline(comment) else f"/issues/{pull.number}/comments"
    with pull.repo.warn_if_refused("a command got no reply"):
        reply = pull.repo.send("POST", path, body=body)
        pull.repo.log.done.append(f"Answered {login_of(comment)}: {reply['html_url']}")


def _read_subject(pull: GitHubPull, comment: Json, command: SlashCommand, summary: SummaryMarker) -> _CommandSubject:
    """Work out what the command refers to. A location in the command overrides the thread's location."""
    label_pattern = f"({'|'.join(KIND_BY_NAME)}):" if command.name == "lesson" else f"({'|'.join(Severity)}):?"
    label = re.match(rf"(?i){label_pattern}(?:\s+|$)", command.argument)
    text = command.argument[label.end() :] if label else command.argument
    location, finding, thread_start = CommentLocation(pull.head), None, {}
    if _is_inline(comment):
        first = next((other for other in pull.inline_comments if other["id"] == comment.get("in_reply_to_id")), comment)
        marker = next((marker for _, marker in find_marked(pull.repo, [first], InlineFindingMarker)), None)
        if marker and (finding := marker.finding):
            location = CommentLocation(marker.head, finding.path, finding.start, finding.end)
        else:
            location = comments.comment_location(first)
            thread_start = {} if first is comment else first
    head = Commit(pull.repo.local, pull.head)
    typed, rest = split_location(text) or (Location(""), text)
    if (path := typed.path.removeprefix("./")) in head.entries:
        location, text = CommentLocation(pull.head, path, typed.start or 0, typed.end or 0), rest
        if not 1 <= location.start <= location.end <= len(file_lines(head, path) or ()):
            raise Failure(f"{path} has no lines {format_range(location.start, location.end)} at {pull.head[:7]}.", "")
        if not finding and not thread_start:
            there = [stored for stored in summary.findings or () if overlap(stored, location)]
            finding = min(there, key=lambda f: abs(f.start - location.start) + abs(f.end - location.end), default=None)
    elif not location.path and re.search(r"[./]", path):
        raise Failure(f"there is no file {path} at {pull.head[:7]}.", "")
    return _CommandSubject(location, label[1].lower() if label else "", text.strip(), finding, thread_start)


def _add_lesson(pull: GitHubPull, comment: Json, subject: _CommandSubject) -> str:
    location, why, person = subject.location, subject.text, f"@{login_of(comment)}"
    if not why:
        raise Failure("a lesson needs a why, in your own words.", "")
    until = next(iter(re.findall(r"(?i)\buntil (\d{4}-\d\d-\d\d)\b", why)), None)
    kind = KIND_BY_NAME[subject.label] if subject.label else default_kind(why, until)
    if kind is Kind.EXCEPTION and not until:
        raise Failure("this reads as an exception, which loosens a check, so it needs an end date.", "")
    # The finding that is overridden: the panel's, or else one made from the comment that starts the thread.
    code, title = _code_at(pull, location), first_sentence(subject.thread_start.get("body", ""))
    path, start, end = location.path, location.start, location.end
    overridden = subject.finding or Finding(path, start, end, Severity.IMPROVEMENT, 1, title, body="", quote=code)
    safe_title = _TAG_OR_LINK.sub(r"\g<0> ", mask(overridden.title))
    target = replace(overridden, path=path, start=start, end=end, title=safe_title, quote=code)
    try:
        evidence = locate_finding(target, None, [Commit(pull.repo.local, pull.head)])[1] if start else []
    except Failure:
        raise Failure(f"{target.where} has changed since, so say which lines the lesson is about.", "") from None
    answers_finding = subject.finding and kind in (Kind.DECISION, Kind.EXCEPTION)
    new_lesson = NewLesson(
        title=default_title(kind, target) if answers_finding else first_sentence(why),
        kind=kind,
        why=why,
        taught_by=f"{person}, [pull request {pull.number}]({comment['html_url']}), {date.today()}",
        scope=[] if evidence else [path],
        evidence=evidence,
        expires=until if kind is Kind.EXCEPTION else None,
        answers=safe_title,
    )
    proposed = propose_lesson(pull, new_lesson, target, comment["html_url"])
    lesson = proposed.lesson
    if overridden.title:
        with open_ledger(pull.repo.local, write=True) as ledger:
            number = record_pasted(ledger, AssessedFinding(overridden, code), location.commit)
            rulings = next(found.rulings for found in unguarded_findings(ledger)[1] if found.number == number)
            if all((ruling.lesson, ruling.why) != (lesson.id, why) for ruling in rulings):
                record_ruling(ledger, number, RulingKind.OVERRIDDEN, person, why, lesson.id)
    where = f"pinned to {escape_line(evidence[0])}" if evidence else f"about {escape_line(path)}"
    lines = [f"Added [{lesson.id}]({proposed.url}) ({lesson.kind}, {where}). It applies once it is merged."]
    lines += [f"- {escape_line(note[0].upper() + note[1:])}" for note in proposed.notes]
    return ReplyMarker(to=comment["id"], lesson=lesson.id).prepend_to("\n".join(lines))


def _code_at(pull: GitHubPull, location: CommentLocation) -> str:
    if not location.path:
        raise Failure("it does not say which code it is about.", "")
    if location.path not in Commit(pull.repo.local, pull.head).entries:
        raise Failure(f"there is no file {location.path} at {pull.head[:7]}.", "")
    if not location.start or not pull.repo.fetch_commit(location.commit):
        return ""
    lines = file_lines(Commit(pull.repo.local, location.commit), location.path) or []
    return "\n".join(lines[location.start - 1 : location.end])


def _record_miss(pull: GitHubPull, comment: Json, subject: _CommandSubject, quoted: str) -> str:
    if subject.finding and _is_inline(comment):
        raise Failure("this thread is the panel's own finding.", "")
    titles = map(first_sentence, (subject.text, subject.thread_start.get("body", ""), quoted))
    if not (title := next(filter(None, titles), "")):
        raise Failure("a miss needs a few words on what is wrong.", "")
    location, source = subject.location, subject.thread_start or comment
    pull.repo.fetch_commit(location.commit)
    miss = MissComment(
        url=source["html_url"],
        person=f"@{login_of(comment)}",
        author=f"@{login_of(source)}",
        head=location.commit,
        defect=Defect(location.path, location.start, location.end, Severity(subject.label or Severity.BUG), title),
        body=source["body"],
    )
    note = report_miss(pull.repo.local, miss).note
    # The note may mention a finding, which an apprentice must not see before submitting their own review (R11).
    text = "The report is recorded." if pull.awaited_apprentices() else note
    return ReplyMarker(to=comment["id"]).prepend_to(text)
