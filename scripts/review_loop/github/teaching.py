"""`/lesson` and `/miss`."""

import re
from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from review_loop.errors import Failure
from review_loop.findings import store
from review_loop.findings.model import Call, Finding, Severity, Weighed
from review_loop.findings.quotes import lines_of
from review_loop.git.snapshot import Commit
from review_loop.github.api import Json
from review_loop.github.command import Command
from review_loop.github.inline import recalled
from review_loop.github.lessons_pull import propose
from review_loop.github.markers import ours
from review_loop.github.pull import Pull
from review_loop.github.remarks import Spot, gist, spot_of
from review_loop.github.reviewing import held_for_apprentices
from review_loop.github.site import login_of
from review_loop.github.text import inert
from review_loop.ledger.database import open_ledger
from review_loop.lessons.model import KINDS, Kind
from review_loop.lessons.values import span
from review_loop.lines import overlap
from review_loop.masking import mask
from review_loop.panel.misses import Defect
from review_loop.panel.reported import Reported, report_miss
from review_loop.teaching.add import Teaching
from review_loop.teaching.override import drafted_kind, drafted_title, locate

USAGE = {
    "lesson": "Reply `/lesson WHY` in a thread, or comment `/lesson PATH:A-B WHY`. An exception needs "
    "`until YYYY-MM-DD`. To choose the kind, start with it, as in `/lesson decision: WHY`.",
    "miss": "Reply `/miss` to the comment that found it, or comment `/miss PATH:A-B WHAT IS WRONG`.",
}
_PLACE = re.compile(r"(?:`([^`\n]+?)|(\S+?))(?::|#)L?(\d{1,9})(?:[-\u2013]L?(\d{1,9}))?`?[:,]?(?:\s+|$)")
_LIVE_IN_A_FILE = re.compile(r"<(?=[\w!/?])|\](?=[(\[])")  # A tag, a link or an image.


class Asked(NamedTuple):
    pull: Pull
    comment: Json
    command: Command
    summary: Json


class Outcome(NamedTuple):
    text: str
    lesson: str | None = None
    is_refusal: bool = False


class _Matter(NamedTuple):
    """What a command is about."""

    spot: Spot
    words: str  # Those after any label and place.
    label: str
    finding: Finding | None  # The panel's.
    remark: Json  # Someone else's comment, which opens the thread.


def take_lesson(asked: Asked) -> Outcome:
    pull, person, matter = asked.pull, f"@{login_of(asked.comment)}", _matter(asked, KINDS, ":")
    spot, why, repository = matter.spot, matter.words, pull.site.repository
    if not why:
        raise Failure("a lesson needs a why, in your own words.", "")
    until = next(iter(re.findall(r"(?i)\buntil (\d{4}-\d\d-\d\d)\b", why)), None)
    kind = Kind(matter.label) if matter.label else drafted_kind(why, until)
    if kind is Kind.EXCEPTION and not until:
        raise Failure("this reads as an exception, which loosens a check, so it needs an end date.", "")  # R7
    head, code = Commit(repository, pull.head), _code(pull, spot)
    said = matter.finding.title if matter.finding else gist(matter.remark.get("body", ""))
    title = _LIVE_IN_A_FILE.sub(r"\g<0> ", mask(said))
    finding = matter.finding or Finding("", 0, 0, Severity.IMPROVEMENT, 1, said, "", "")
    there = finding._replace(path=spot.path, start=spot.start, end=spot.end, title=title, quote=code)
    try:
        evidence = locate(there, None, [head])[1] if spot.start else []
    except Failure:
        raise Failure(f"{there.where} has changed since, so say which lines the lesson is about.", "") from None
    url = asked.comment["html_url"]
    teaching = Teaching(
        title=drafted_title(kind, there) if matter.finding and kind in (Kind.DECISION, Kind.EXCEPTION) else gist(why),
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
        _record_override(pull, Weighed(overridden, code), spot.commit, person, why, lesson.id)
    pinned = f", pinned to {inert(evidence[0])}" if evidence else f", about {inert(spot.path)}"
    lines = [f"Added [{lesson.id}]({where}) ({lesson.kind}{pinned}). It applies once it is merged."]
    return Outcome("\n".join([*lines, *(f"- {inert(each[0].upper() + each[1:])}" for each in notes)]), lesson.id)


def take_miss(asked: Asked) -> Outcome:
    matter = _matter(asked, list(Severity), ":?")
    if matter.finding and "path" in asked.comment:
        raise Failure("this thread is the panel's own finding.", "")
    spot, found = matter.spot, matter.remark or asked.comment
    title = gist(matter.words) or gist(matter.remark.get("body", "")) or gist(asked.command.quoted)
    if not title:
        raise Failure("a miss needs a few words on what is wrong.", "")
    defect = Defect(spot.path, spot.start, spot.end, Severity(matter.label or Severity.BUG), title)
    person, author = f"@{login_of(asked.comment)}", f"@{login_of(found)}"
    asked.pull.site.has_commit(spot.commit)
    reported = Reported(found["html_url"], person, author, spot.commit, defect, found["body"])
    note = report_miss(asked.pull.site.repository, reported).note
    return Outcome("The report is recorded." if held_for_apprentices(asked.pull) else note)  # R11


def _matter(asked: Asked, labels: Collection[str], colon: str) -> _Matter:
    pull, comment, words = asked.pull, asked.comment, asked.command.words
    label = re.match(rf"(?i)({'|'.join(labels)}){colon}(?:\s+|$)", words)
    words = words[label.end() :] if label else words
    spot, finding, remark = Spot(pull.head), None, {}
    if "path" in comment:
        first = next((each for each in pull.inline_comments if each["id"] == comment.get("in_reply_to_id")), comment)
        memory = next((memory for _, memory in ours(pull.site, [first], "finding")), {})
        finding, spot = recalled(memory.get("finding")), spot_of(first)
        spot = Spot(str(memory.get("head")), finding.path, finding.start, finding.end) if finding else spot
        remark = {} if finding or first is comment else first
    typed = _PLACE.match(words)
    path = (typed[1] or typed[2]).removeprefix("./") if typed else ""
    if typed and path in Commit(pull.site.repository, pull.head).entries:
        spot, words = Spot(pull.head, path, int(typed[3]), int(typed[4] or typed[3])), words[typed.end() :]
        if not 1 <= spot.start <= spot.end <= len(lines_of(Commit(pull.site.repository, pull.head), path) or ()):
            raise Failure(f"{path} has no lines {span(spot.start, spot.end)} at {pull.head[:7]}.", "")
        finding = finding or (None if remark else _in_summary(asked.summary, spot))
    elif typed and not spot.path and re.search(r"[./]", path):
        raise Failure(f"there is no file {path} at {pull.head[:7]}.", "")
    return _Matter(spot, words.strip(), label[1].lower() if label else "", finding, remark)


def _in_summary(summary: Json, spot: Spot) -> Finding | None:
    findings = filter(None, map(recalled, summary.get("findings") or ()))
    there = [x for x in findings if overlap(x, spot)]
    return min(there, key=lambda each: abs(each.start - spot.start) + abs(each.end - spot.end), default=None)


def _code(pull: Pull, spot: Spot) -> str:
    if not spot.path:
        raise Failure("it does not say which code it is about.", "")
    if spot.path not in Commit(pull.site.repository, pull.head).entries:
        raise Failure(f"there is no file {spot.path} at {pull.head[:7]}.", "")
    if not spot.start or not pull.site.has_commit(spot.commit):
        return ""
    return "\n".join((lines_of(Commit(pull.site.repository, spot.commit), spot.path) or [])[spot.start - 1 : spot.end])


def _record_override(pull: Pull, weighed: Weighed, commit: str, person: str, why: str, lesson: str) -> None:
    with open_ledger(pull.site.repository, write=True) as ledger:
        number = store.record_pasted(ledger, weighed, commit)
        rulings = next(each.rulings for each in store.unguarded(ledger)[1] if each.number == number)
        if all((each.lesson, each.why) != (lesson, why) for each in rulings):
            store.record_ruling(ledger, number, Call.OVERRIDDEN, person, why, lesson)
