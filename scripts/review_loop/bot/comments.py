"""The commands that people type in comments.

What a comment by a person or by another tool says, and where.
"""

import re
from typing import NamedTuple

from review_loop.core.github.api import Json
from review_loop.core.text import shorten

_COMMAND = re.compile(r"(?is) {0,3}/(lesson|miss|review)(?:[:\s]+(.*))?")


class SlashCommand(NamedTuple):
    name: str
    words: str
    quoted: str


def parse_slash_command(body: str) -> SlashCommand | None:
    """A command opens a comment, or follows the quotation that opens it. Anywhere else it is only talked about."""
    lines = body.replace("\r\n", "\n").split("\n")
    first = next((n for n, line in enumerate(lines) if line.strip() and not line.lstrip().startswith(">")), None)
    if first is None or (first and lines[first - 1].strip()):  # Markdown takes the next line into the quotation.
        return None
    found = _COMMAND.fullmatch("\n".join(lines[first:]))
    quoted = "\n".join(line.lstrip("> ") for line in lines[:first]).strip()
    return SlashCommand(found[1].lower(), (found[2] or "").strip(), quoted) if found else None


_LONGEST_READ = 5_000
_MARKUP = re.compile(r"(?s)<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|!\[[^\]]*\]\([^)]*\)|</?\w[^<>]*>|\*\*")


class CommentLocation(NamedTuple):
    commit: str
    path: str = ""
    start: int = 0  # 0 for a whole file, and for lines that the change removes.
    end: int = 0


def comment_location(comment: Json) -> CommentLocation:
    """Where an inline comment was made. GitHub moves `line` with each push, and drops it once the code is edited."""
    is_on_lines = comment.get("subject_type") != "file" and comment.get("side") != "LEFT"
    end = (comment.get("original_line") or 0) * is_on_lines
    start = (comment.get("original_start_line") or end) if end and comment.get("start_side") != "LEFT" else end
    return CommentLocation(comment["original_commit_id"], comment["path"], min(start, end), end)


def first_sentence(body: str) -> str:
    """Its first sentence. Review tools open with a line of badges in italics, which is passed over."""
    lines = (line.strip().lstrip("#> ") for line in _MARKUP.sub("", body[:_LONGEST_READ]).splitlines())
    first = next((line for line in lines if re.search(r"\w", line) and not re.fullmatch(r"_.*_", line)), "")
    return shorten(re.split(r"(?<=\w{2})\.(?:\s|$)", first)[0], 100)
