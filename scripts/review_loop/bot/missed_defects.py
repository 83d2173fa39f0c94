"""`ledger miss --pr`: list a pull request's comments from the user's clone, and record some as the panel's misses."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Struct

from review_loop.bot.comments import CommentLocation, comment_location, first_sentence, parse_slash_command
from review_loop.bot.markers import has_marker
from review_loop.bot.repository import login_of
from review_loop.core.change.pull_request import pull_request_remote
from review_loop.core.errors import Failure
from review_loop.core.findings.store import released_findings
from review_loop.core.git.refs import Refs
from review_loop.core.github.api import GitHubApi, RefusedError
from review_loop.core.github.remote import github_remote
from review_loop.core.ledger.database import open_ledger
from review_loop.core.lines import format_location
from review_loop.core.options import current_repository
from review_loop.core.output.document import Document, doc
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.lessons.own_words import require_person
from review_loop.panel.ledger.misses import Defect, MissComment, released_reports, report_miss


class PullComment(Struct):
    id: int
    url: str
    author: str
    title: str
    body: str
    commit: str
    path: Annotated[str, doc("Empty for a comment in the conversation.")]
    start: Annotated[int, doc("0 for a comment on no line.")]
    end: int
    confirmed: bool = False
    note: Annotated[str | None, doc("What became of one that was confirmed just now.")] = None


class PullCommentsDocument(Document):
    """What `review-loop ledger miss --pr` prints."""

    SCHEMA = "miss-comments"
    comments: list[PullComment]


def confirm_from_comments(pull_request: str, confirm: Sequence[int], given: Defect, by: str | None) -> Report:
    """Record the comments in `confirm` as misses. A place or title in `given` replaces the comment's own."""
    repository = current_repository()
    comments = _fetch_comments(Refs(repository), pull_request)
    if unknown := set(confirm) - {comment.id for comment in comments}:
        fault = f"that pull request has no comment {min(unknown)}, so nothing was recorded."
        raise Failure(fault, "leave out --confirm")
    chosen = [comment for comment in comments if comment.id in confirm]
    for comment in chosen:
        place = given if given.path else comment
        defect = Defect(place.path, place.start, place.end, given.severity, given.title or comment.title)
        person = require_person(repository, by)
        miss = MissComment(comment.url, person, comment.author, head=comment.commit, defect=defect, body=comment.body)
        comment.note = report_miss(repository, miss).note
    with open_ledger(repository) as ledger:
        recorded = {report.url for report in released_reports(ledger, released_findings(ledger))}
    for comment in comments:
        comment.confirmed = comment.url in recorded or comment.id in confirm
    if chosen:
        headline, step = f"Confirmed {count(len(chosen), 'comment')}.", "see `review-loop ledger list`."
    else:
        headline = f"{count(len(comments), 'comment')} to judge."
        step = "have a person pick the real defects, and add --confirm ID." if comments else "nothing."
    sections = [ReportSection("", list(map(_comment_item, chosen or comments)))]
    return Report(headline, [], sections, step, PullCommentsDocument(comments))


def _fetch_comments(refs: Refs, pull_request: str) -> list[PullComment]:
    name, number = pull_request_remote(refs, pull_request, ("upstream", "origin"))
    remote = github_remote(refs.repository.config[f"remote.{name}.url"])
    if remote is None:
        raise Failure(f"the remote {name} is not a repository on GitHub.", "give the miss by its place and --title")
    api = GitHubApi(remote.api_url, (lambda: remote.token) if remote.token else None)
    try:
        head = api.get(f"{remote.path}/pulls/{number}")["head"]["sha"]
        inline = api.pages(f"{remote.path}/pulls/{number}/comments")
        located = [(data, comment_location(data)) for data in inline if not data.get("in_reply_to_id")]
        located += [(data, CommentLocation(head)) for data in api.pages(f"{remote.path}/issues/{number}/comments")]
    except RefusedError as refusal:
        raise Failure(refusal.fault, f"check the number, and {remote.fix}") from None
    return [
        PullComment(data["id"], data["html_url"], f"@{login_of(data) or 'ghost'}", title, data["body"], *location)
        for data, location in located
        if (title := first_sentence(data["body"])) and not (has_marker(data) or parse_slash_command(data["body"]))
    ]


def _comment_item(comment: PullComment) -> ReportItem:
    where = format_location(comment.path, comment.start, comment.end)
    details = ", ".join(filter(None, [comment.author, where, "confirmed" if comment.confirmed else ""]))
    return ReportItem(f"{comment.title} ({details})", str(comment.id), [comment.note or comment.url])
