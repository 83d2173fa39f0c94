"""How we know our own comments, and what they remember. GitHub is the only store that every run shares.

A marker is the first line of a body, where no text from a model or a change ever stands.
"""

import base64
import json
import re
from collections.abc import Iterable, Iterator

from review_loop.bot.repository import GitHubRepository
from review_loop.core.github.api import Json

_MARKER = re.compile(r"<!-- review-loop:(\w+) ([A-Za-z0-9+/=]*) -->")


def marked(kind: str, body: str, **memory: object) -> str:
    return f"<!-- review-loop:{kind} {base64.b64encode(json.dumps(memory).encode()).decode()} -->\n{body}"


def ours(site: GitHubRepository, written: Iterable[Json], kind: str) -> Iterator[tuple[Json, Json]]:
    """Those that we marked as `kind`, each with its memory. A memory that someone has edited to pieces is empty."""
    for each in written:
        found = _MARKER.match(each.get("body") or "")
        if found and found[1] == kind and site.is_ours(each):
            try:
                memory = dict(json.loads(base64.b64decode(found[2])))
            except (ValueError, TypeError):
                memory = {}
            yield each, memory


def has_marker(written: Json) -> bool:
    return bool(_MARKER.match(written.get("body") or ""))
