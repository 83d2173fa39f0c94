"""The hidden first line of each comment that the bot posts. It identifies the comment, and holds what later runs need.

GitHub is the only store that every run shares, so the kinds and their fields are a stored format. No text from a model
or a change is ever on a body's first line. People can edit a marker, so the gate never reads one.
"""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import ClassVar, TypeVar

from msgspec import UNSET, Struct, UnsetType, convert, field, to_builtins
from msgspec.structs import replace

from review_loop.bot.repository import GitHubRepository
from review_loop.core.findings.finding import Finding
from review_loop.core.github.api import Json
from review_loop.core.masking import mask

_MARKER = re.compile(r"<!-- review-loop:(\w+) (.*?)-->")


class CommentMarker(Struct, frozen=True):
    """Every field has a default, which stands in for a value that is missing or damaged."""

    KIND: ClassVar[str]

    def prepend_to(self, body: str) -> str:
        return f"<!-- review-loop:{self.KIND} {b64encode(json.dumps(to_builtins(self)).encode()).decode()} -->\n{body}"


class SummaryMarker(CommentMarker, frozen=True):
    """The summary comment. If the panel did not review, only `answered_request` is set."""

    KIND = "summary"
    head: str | UnsetType = UNSET
    base: str | UnsetType = UNSET
    answered_request: int = field(default=0, name="asked")  # The Unix time of the last answered `/review`.
    findings: list[Finding] | UnsetType = UNSET
    mode: str | UnsetType = UNSET


class InlineReviewMarker(CommentMarker, frozen=True):
    KIND = "review"
    head: str = ""


class InlineFindingMarker(CommentMarker, frozen=True):
    KIND = "finding"
    finding: Finding | None = None
    head: str = ""
    line_digests: list[str] = field(default=[], name="code")


class ReplyMarker(CommentMarker, frozen=True):
    KIND = "reply"
    to: int | None = None  # The id of the comment that holds the command.
    lesson: str | None = None
    refused: str | None = None  # A digest of the command, if it was refused.


class StaleIssueMarker(CommentMarker, frozen=True):
    KIND = "stale"
    ids: list[str] = field(default=[])


class StaleNewsMarker(CommentMarker, frozen=True):
    KIND = "news"
    at: str = ""  # The protected branch's commit.


class LessonsPullMarker(CommentMarker, frozen=True):
    KIND = "lessons"


M = TypeVar("M", bound=CommentMarker)


def find_marked(repo: GitHubRepository, items: Iterable[Json], kind: type[M]) -> Iterator[tuple[Json, M]]:
    for item in items:
        found = _MARKER.match(item.get("body") or "")
        if found and found[1] == kind.KIND and repo.is_by_us(item):
            yield item, _decode(found[2], kind)


def _decode(payload: str, kind: type[M]) -> M:
    """Decode a marker, dropping only its damaged values: the rest may be the only record of what was posted."""

    def is_valid(name: str, value: object) -> bool:
        with suppress(ValueError):
            return bool(convert({name: value}, kind, strict=False))
        return False

    try:
        stored = dict(json.loads(b64decode(payload)))
    except (ValueError, TypeError, RecursionError):
        return kind()
    for name, value in stored.items():
        if isinstance(value, list):
            stored[name] = [item for item in value if is_valid(name, [item])]
    return convert({name: value for name, value in stored.items() if is_valid(name, value)}, kind, strict=False)


def has_marker(item: Json) -> bool:
    return bool(_MARKER.match(item.get("body") or ""))


def abridge(finding: Finding) -> Finding:
    """Keep just enough of a finding for a later run, with an empty ledger, to recheck it or take a lesson about it."""
    return replace(finding, title=mask(finding.title)[:300], body="", quote="", lessons=finding.lessons[:5])
