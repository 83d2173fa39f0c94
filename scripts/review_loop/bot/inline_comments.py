"""Inline comments: few, in one review, and never twice."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from review_loop.bot.escaping import code_link, escape_line, escape_paragraphs
from review_loop.bot.markers import marked, ours
from review_loop.bot.pull_request import GitHubPull
from review_loop.core.findings.finding import Finding, Severity
from review_loop.core.findings.matching import containment, topic_words
from review_loop.core.findings.quotes import file_lines
from review_loop.core.github.api import Json, TransientError
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.masking import mask
from review_loop.core.records import from_json, to_json
from review_loop.core.text import count
from review_loop.panel.receipt import KeptFinding
from review_loop.panel.review import ValidatorOutcome

_SAME_TITLE = 0.8
_MOST_LINES = 40


class PostedComment(NamedTuple):
    url: str
    finding: Finding
    code: frozenset[str]
    lesson: str | None  # That a person taught in its thread.


def post_inline(pull: GitHubPull, findings: Sequence[KeptFinding]) -> dict[int, PostedComment]:
    """Gives the comment that tells of each finding, by the finding's number. `findings` has the gravest first."""
    site, config = pull.site, pull.policy.config.github
    worthy = [each for each in findings if _is_worthy(each, config.confidence)]
    posted = _matched(pull, findings, pull.inline_comments)
    new = [each for each in worthy if each.recorded.number not in posted]
    is_done = any(memory.get("head") == pull.head for _, memory in ours(site, pull.reviews, "review"))
    if is_done or not new or config.mode != "post":
        return posted
    hunks = _hunks(pull, {each.raw.finding.path for each in new})
    places = {each.recorded.number: _place(each.raw.finding, hunks) for each in new}
    # Those posted earlier keep their seats, or each push would bring five more from the same long list.
    seated = [each for each in worthy if places.get(each.recorded.number, True)][: config.comments]
    comments = [place | {"body": _body(pull, each)} for each in seated if (place := places.get(each.recorded.number))]
    if not comments:
        return posted
    if pull.has_moved():
        raise TransientError(f"pull request {pull.number} moved before its findings were posted.")
    body = marked("review", f"From the panel's review of {pull.head[:7]}. The summary has it all.", head=pull.head)
    with site.optional("the findings are only in the summary"):
        # The one place where a review is made, and it only ever comments (R8).
        review = {"commit_id": pull.head, "event": "COMMENT", "body": body, "comments": comments}
        site.send("POST", f"/pulls/{pull.number}/reviews", **review)
        site.log.done.append(f"Posted {count(len(comments), 'inline comment')} on pull request {pull.number}.")
    return _matched(pull, findings, list(site.pages(f"/pulls/{pull.number}/comments")))


def remembered(finding: Finding) -> object:
    """Enough of a finding for a later run, with an empty ledger, to take a lesson about it."""
    return to_json(finding._replace(title=mask(finding.title)[:300], body="", quote="", lessons=finding.lessons[:5]))


def recalled(memory: object) -> Finding | None:
    try:
        return from_json(Finding, memory)
    except (AttributeError, KeyError, TypeError, ValueError):
        return None


def _is_worthy(held: KeptFinding, confidence: float) -> bool:
    finding = held.raw.finding
    is_grave = finding.severity in (Severity.BLOCKER, Severity.BUG)
    return held.is_open and held.outcome is ValidatorOutcome.CONFIRMED and is_grave and finding.confidence >= confidence


def _matched(pull: GitHubPull, findings: Sequence[KeptFinding], comments: Sequence[Json]) -> dict[int, PostedComment]:
    """By its code or its words, since a push moves the lines and a model rewords the title."""
    taught = {x.get("in_reply_to_id"): y["lesson"] for x, y in ours(pull.site, comments, "reply") if y.get("lesson")}
    earlier = [
        PostedComment(comment["html_url"], finding, frozenset(memory.get("code", ())), taught.get(comment["id"]))
        for comment, memory in ours(pull.site, comments, "finding")
        if (finding := recalled(memory.get("finding")))
    ]
    changed, pairs = {file.path for file in pull.change.files}, []
    for held in findings if earlier else ():
        finding, code = held.raw.finding, _code(pull, held.raw.finding)
        for each in earlier:
            alike = containment(topic_words(each.finding.title), topic_words(finding.title))
            is_there = each.finding.path == finding.path or each.finding.path not in changed  # It may be renamed.
            if is_there and (signs := bool(code & each.code) + (alike >= _SAME_TITLE)):
                # Another fault may have come to the same line, and nobody has overridden that.
                posted = each if alike else each._replace(lesson=None)
                pairs.append(((signs, alike, -abs(each.finding.start - finding.start)), held.recorded.number, posted))
    matched: dict[int, PostedComment] = {}
    for _, number, posted in sorted(pairs, key=lambda each: each[0], reverse=True):
        if number not in matched and all(each.url != posted.url for each in matched.values()):
            matched[number] = posted
    return matched


def _code(pull: GitHubPull, finding: Finding) -> set[str]:
    """A digest of each of its lines. One that the file has twice, such as `return None`, goes with its neighbours."""
    lines = file_lines(pull.change.head, finding.path) or file_lines(pull.change.base, finding.path) or []
    rows = ["".join(line.split()) for line in lines]
    times, own = Counter(rows), range(max(finding.start, 1) - 1, min(finding.end, len(rows)))[:_MOST_LINES]
    keys = [rows[at] if times[rows[at]] == 1 else "\n".join(rows[max(at - 2, 0) : at + 2]) for at in own if rows[at]]
    return {hashlib.sha256(each.encode(errors="replace")).hexdigest()[:8] for each in keys or [finding.quote]}


def _hunks(pull: GitHubPull, paths: set[str]) -> dict[str, list[range]]:
    """The lines that GitHub takes comments on. Its diff decides, and may differ from ours."""
    hunks = {}
    for file in pull.site.pages(f"/pulls/{pull.number}/files"):
        if file["filename"] in paths:
            heads = re.findall(r"(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@", file.get("patch") or "")
            hunks[file["filename"]] = [range(int(start), int(start) + int(size or 1)) for start, size in heads]
            if len(hunks) == len(paths):
                break
    return hunks


def _place(finding: Finding, hunks: Mapping[str, Sequence[range]]) -> Json:
    """Within one hunk, since one comment outside the diff, or across two hunks, fails the whole review."""
    shared = [range(max(x.start, finding.start), min(x.stop, finding.end + 1)) for x in hunks.get(finding.path, ())]
    if not (lines := max(shared, key=len, default=None)):
        return {}
    several = {"start_line": lines[0], "start_side": "RIGHT"} if len(lines) > 1 else {}
    return {"path": finding.path, "line": lines[-1], "side": "RIGHT", **several}


def _body(pull: GitHubPull, held: KeptFinding) -> str:
    finding = held.raw.finding
    cited = [
        f"{code_link(pull.site.url, pull.policy.ref.commit, LESSONS_FILE, x.line, x.line, x.id)} {escape_line(x.title)}"
        for x in pull.policy.book.lessons
        if x.id in finding.lessons[:5]
    ]
    blocks = [
        f"**{finding.severity.capitalize()}:** {escape_line(finding.title)}",
        escape_paragraphs(finding.body),
        *(f"Lesson: {each}" for each in cited),
        f"<sub>{finding.confidence:.0%} sure, and checked. If this is on purpose, reply `/lesson` and say why.</sub>",
    ]
    memory = {"finding": remembered(finding), "head": pull.head, "code": sorted(_code(pull, finding))}
    return marked("finding", "\n\n".join(filter(None, blocks)), **memory)
