"""What people and other tools said on a pull request, read from a person's own clone, to confirm misses from."""

from collections.abc import Sequence
from typing import NamedTuple

from review_loop.bot.comments import CommentLocation, comment_location, first_sentence, parse_slash_command
from review_loop.bot.markers import has_marker
from review_loop.bot.repository import login_of
from review_loop.core.change.pull_request import pull_request_remote
from review_loop.core.errors import Failure
from review_loop.core.findings.store import released_findings
from review_loop.core.git.refs import Refs
from review_loop.core.github.api import GitHubApi, Json, RefusedError
from review_loop.core.github.remote import github_remote
from review_loop.core.ledger.database import open_ledger
from review_loop.core.lines import format_range
from review_loop.core.options import current_repository
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.lessons.own_words import require_person
from review_loop.panel.ledger.misses import Defect
from review_loop.panel.ledger.reported_misses import MissComment, released_reports, report_miss


class PullComment(NamedTuple):
    id: int
    url: str
    author: str
    spot: CommentLocation
    title: str
    body: str


def remarks_on(refs: Refs, typed: str) -> list[PullComment]:
    """The first comment of each thread, and then the conversation."""
    remote, number = pull_request_remote(refs, typed, ("upstream", "origin"))
    home = github_remote(refs.repository.config[f"remote.{remote}.url"])
    if home is None:
        raise Failure(f"the remote {remote} is not a repository on GitHub.", "give the miss by its place and --title")
    api, path = GitHubApi(home.api_url, (lambda: home.token) if home.token else None), home.path
    try:
        head = api.get(f"{path}/pulls/{number}")["head"]["sha"]
        threads = [
            (x, comment_location(x))
            for x in api.pages(f"{path}/pulls/{number}/comments")
            if not x.get("in_reply_to_id")
        ]
        said = [*threads, *((each, CommentLocation(head)) for each in api.pages(f"{path}/issues/{number}/comments"))]
    except RefusedError as refusal:
        raise Failure(refusal.fault, f"check the number, and {home.fix}") from None
    return [
        _remark(x, spot)
        for x, spot in said
        if first_sentence(x["body"]) and not (has_marker(x) or parse_slash_command(x["body"]))
    ]


def _remark(comment: Json, spot: CommentLocation) -> PullComment:
    body = comment["body"]
    return PullComment(
        comment["id"], comment["html_url"], f"@{login_of(comment) or 'ghost'}", spot, first_sentence(body), body
    )


def confirm_from_comments(pull_request: str, confirm: Sequence[int], given: Defect, by: str | None) -> Report:
    """List the pull request's comments, and record those in `confirm` as misses. `given` overrides place and title."""
    repository = current_repository()
    comments = remarks_on(Refs(repository), pull_request)
    if unknown := set(confirm) - {comment.id for comment in comments}:
        fault = f"that pull request has no comment {min(unknown)}, so nothing was recorded."
        raise Failure(fault, "leave out --confirm")
    notes = {}
    for comment in comments:
        if comment.id in confirm:
            place = given if given.path else comment.spot
            defect = Defect(place.path, place.start, place.end, given.severity, given.title or comment.title)
            person = require_person(repository, by)
            miss = MissComment(comment.url, person, comment.author, comment.spot.commit, defect, comment.body)
            notes[comment.id] = report_miss(repository, miss).note
    with open_ledger(repository) as ledger:
        known = {report.url for report in released_reports(ledger, released_findings(ledger))}
    items, documents = [], []
    for each in comments:
        commit, path, start, end = each.spot
        is_confirmed = each.url in known or each.id in notes
        where = f"{path}:{format_range(start, end)}" if start else path
        said = f"{each.title} ({', '.join(filter(None, [each.author, where, 'confirmed' if is_confirmed else '']))})"
        if each.id in notes or not confirm:
            items.append(ReportItem(said, str(each.id), [notes.get(each.id, each.url)]))
        about = {"id": each.id, "url": each.url, "author": each.author, "title": each.title, "body": each.body}
        spot = {"commit": commit, "path": path, "start": start, "end": end}
        documents.append(about | spot | {"confirmed": is_confirmed, "note": notes.get(each.id)})
    headline = f"Confirmed {count(len(notes), 'comment')}." if notes else f"{count(len(comments), 'comment')} to judge."
    step = "see `review-loop ledger list`." if notes else "have a person pick the real defects, and add --confirm ID."
    return Report(headline, [], [ReportSection("", items)], step if comments else "nothing.", {"comments": documents})
