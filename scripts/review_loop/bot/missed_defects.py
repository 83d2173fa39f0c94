"""What people and other tools said on a pull request, read from a person's own clone, to confirm misses from."""

from typing import NamedTuple

from review_loop.bot.comments import CommentLocation, comment_location, first_sentence, parse_slash_command
from review_loop.bot.markers import has_marker
from review_loop.bot.repository import login_of
from review_loop.core.change.pull_request import pull_request_remote
from review_loop.core.errors import Failure
from review_loop.core.git.refs import Refs
from review_loop.core.github.api import GitHubApi, Json, RefusedError
from review_loop.core.github.remote import github_remote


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
