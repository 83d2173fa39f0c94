"""What a comment by a person or by another tool says, and where."""

import re
from typing import NamedTuple

from review_loop.github.api import Json
from review_loop.text import shorten

_LONGEST_READ = 5_000
_MARKUP = re.compile(r"(?s)<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|!\[[^\]]*\]\([^)]*\)|</?\w[^<>]*>|\*\*")


class Spot(NamedTuple):
    commit: str
    path: str = ""
    start: int = 0  # 0 for a whole file, and for lines that the change removes.
    end: int = 0


def spot_of(comment: Json) -> Spot:
    """Where an inline comment was made. GitHub moves `line` with each push, and drops it once the code is edited."""
    is_on_lines = comment.get("subject_type") != "file" and comment.get("side") != "LEFT"
    end = (comment.get("original_line") or 0) * is_on_lines
    start = (comment.get("original_start_line") or end) if end and comment.get("start_side") != "LEFT" else end
    return Spot(comment["original_commit_id"], comment["path"], min(start, end), end)


def gist(body: str) -> str:
    """Its first sentence. Review tools open with a line of badges in italics, which is passed over."""
    lines = (line.strip().lstrip("#> ") for line in _MARKUP.sub("", body[:_LONGEST_READ]).splitlines())
    first = next((line for line in lines if re.search(r"\w", line) and not re.fullmatch(r"_.*_", line)), "")
    return shorten(re.split(r"(?<=\w{2})\.(?:\s|$)", first)[0], 100)
