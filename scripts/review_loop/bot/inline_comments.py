"""Posting findings as inline comments: only a few, in one review, and never twice."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from review_loop.bot.comments import comment_location, first_sentence
from review_loop.bot.escaping import code_link, escape_line, escape_paragraphs
from review_loop.bot.markers import InlineFindingMarker, InlineReviewMarker, ReplyMarker, abridge, find_marked
from review_loop.bot.pull_request import GitHubPull
from review_loop.core.findings.finding import Finding
from review_loop.core.findings.matching import title_similarity
from review_loop.core.findings.quotes import file_lines
from review_loop.core.github.api import Json, TransientError
from review_loop.core.lessons.lesson import Lesson
from review_loop.core.text import count
from review_loop.panel.receipt import KeptFinding
from review_loop.panel.review import ValidatorOutcome

_MIN_TITLE_SIMILARITY = 0.8
_MAX_HASHED_LINES = 40


class PostedComment(NamedTuple):
    url: str
    lesson: str | None  # The lesson that a person taught in its thread.


class _Match(NamedTuple):
    score: tuple[bool, float, int]
    number: int  # The finding's.
    posted: PostedComment


def post_inline_comments(pull: GitHubPull, findings: Sequence[KeptFinding]) -> dict[int, PostedComment]:
    """Return each finding's comment, old or new, by the finding's number. `findings` has the most severe first."""
    repo, config = pull.repo, pull.policy.config.github
    confirmed = [kept for kept in findings if kept.is_open and kept.outcome is ValidatorOutcome.CONFIRMED]
    sure = [kept for kept in confirmed if kept.raw.finding.confidence >= config.confidence]
    postable = {kept.recorded.number: kept.raw.finding for kept in sure if kept.raw.finding.is_defect}
    posted = _match_comments(pull, findings, pull.inline_comments)
    new = {number: finding for number, finding in postable.items() if number not in posted}
    our_reviews = find_marked(repo, pull.reviews, InlineReviewMarker)
    reviewed_heads = {marker.head or review["commit_id"] for review, marker in our_reviews}
    if pull.head in reviewed_heads or not new or config.mode != "post":
        return posted
    hunks = _github_hunks(pull, {finding.path for finding in new.values()})
    positions = {number: position for number, finding in new.items() if (position := _position(finding, hunks))}
    # Earlier comments count toward the limit, or each push would bring five more from the same long list.
    chosen = [number for number in postable if number in posted or number in positions][: config.comments]
    comments = [positions[number] | {"body": _comment_body(pull, new[number])} for number in chosen if number in new]
    if not comments:
        return posted
    if pull.has_moved():
        raise TransientError(f"pull request {pull.number} moved before its findings were posted.")
    text = f"From the panel's review of {pull.head[:7]}. The summary has it all."
    # This is the only review that the bot ever makes, and it only comments (R8).
    review = {"commit_id": pull.head, "event": "COMMENT", "body": InlineReviewMarker(pull.head).prepend_to(text)}
    with repo.warn_if_refused("the findings are only in the summary"):
        repo.send("POST", f"/pulls/{pull.number}/reviews", **review, comments=comments)
        repo.log.done.append(f"Posted {count(len(comments), 'inline comment')} on pull request {pull.number}.")
    return _match_comments(pull, findings, list(repo.pages(f"/pulls/{pull.number}/comments")))


def _match_comments(
    pull: GitHubPull, findings: Sequence[KeptFinding], comments: Sequence[Json]
) -> dict[int, PostedComment]:
    """Pair findings with our comments by code or by title, since a push moves lines and a model rewords titles."""
    replies = find_marked(pull.repo, comments, ReplyMarker)
    lessons = {reply.get("in_reply_to_id"): marker.lesson for reply, marker in replies if marker.lesson}
    ours = list(find_marked(pull.repo, comments, InlineFindingMarker))
    changed_paths, candidates = {file.path for file in pull.change.files}, []
    for kept in findings if ours else ():
        finding, digests = kept.raw.finding, _line_digests(pull, kept.raw.finding)
        for comment, marker in ours:
            # If the marker is damaged, the comment's own place and heading stand in for it.
            old = marker.finding or comment_location(comment)
            title = marker.finding.title if marker.finding else first_sentence(comment["body"]).partition(": ")[2]
            if old.path != finding.path and old.path in changed_paths:  # A path that is gone may have been renamed.
                continue
            similarity = title_similarity(title, finding.title)
            signs = [not digests.isdisjoint(marker.line_digests), similarity >= _MIN_TITLE_SIMILARITY]
            if any(signs):
                # If the titles share no word, this may be another fault on the line, so do not inherit the override.
                posted = PostedComment(comment["html_url"], lessons.get(comment["id"]) if similarity else None)
                score = (all(signs), similarity, -abs(old.start - finding.start))
                candidates.append(_Match(score, kept.recorded.number, posted))
    matches: dict[int, PostedComment] = {}
    for match in sorted(candidates, key=lambda candidate: candidate.score, reverse=True):
        if match.number not in matches and all(taken.url != match.posted.url for taken in matches.values()):
            matches[match.number] = match.posted
    return matches


def _line_digests(pull: GitHubPull, finding: Finding) -> set[str]:
    """Hash the finding's lines for its marker. A repeated line, such as `return None`, includes its neighbours."""
    source = file_lines(pull.change.head, finding.path) or file_lines(pull.change.base, finding.path) or []
    lines = ["".join(line.split()) for line in source]
    counts, indexes = Counter(lines), range(max(finding.start, 1) - 1, min(finding.end, len(lines)))[:_MAX_HASHED_LINES]
    keys = [lines[i] if counts[lines[i]] == 1 else "\n".join(lines[max(i - 2, 0) : i + 2]) for i in indexes if lines[i]]
    return {hashlib.sha256(key.encode(errors="replace")).hexdigest()[:8] for key in keys or [finding.quote]}


def _github_hunks(pull: GitHubPull, paths: set[str]) -> dict[str, list[range]]:
    """Return the lines that GitHub accepts comments on. Its own diff decides that, and may differ from ours."""
    hunks = {}
    for file in pull.repo.pages(f"/pulls/{pull.number}/files"):
        if file["filename"] in paths:
            headers = re.findall(r"(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@", file.get("patch") or "")
            hunks[file["filename"]] = [range(int(start), int(start) + int(size or 1)) for start, size in headers]
            if len(hunks) == len(paths):
                break
    return hunks


def _position(finding: Finding, hunks: Mapping[str, Sequence[range]]) -> Json:
    """Place the comment within one hunk: a comment outside the diff, or across hunks, fails the whole review."""
    in_file = hunks.get(finding.path, ())
    overlaps = [range(max(hunk.start, finding.start), min(hunk.stop, finding.end + 1)) for hunk in in_file]
    if not (lines := max(overlaps, key=len, default=None)):
        return {}
    start = {"start_line": lines[0], "start_side": "RIGHT"} if len(lines) > 1 else {}
    return {"path": finding.path, "line": lines[-1], "side": "RIGHT", **start}


def _comment_body(pull: GitHubPull, finding: Finding) -> str:
    cited = [lesson for lesson in pull.policy.lessons_file.lessons if lesson.id in finding.lessons[:5]]
    blocks = [
        f"**{finding.severity.capitalize()}:** {escape_line(finding.title)}",
        escape_paragraphs(finding.body),
        *(f"Lesson: {lesson_link(pull, lesson)} {escape_line(lesson.title)}" for lesson in cited),
        f"<sub>{finding.confidence:.0%} sure, and checked. If this is on purpose, reply `/lesson` and say why.</sub>",
    ]
    marker = InlineFindingMarker(abridge(finding), pull.head, sorted(_line_digests(pull, finding)))
    return marker.prepend_to("\n\n".join(filter(None, blocks)))


def lesson_link(pull: GitHubPull, lesson: Lesson) -> str:
    return code_link(pull.repo.url, pull.policy.ref.commit, lesson.file, lesson.line, lesson.line, lesson.id)
