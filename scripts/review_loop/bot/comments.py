"""Reading other people's comments: the slash command in one, where it was made, and its first sentence."""

import re
from typing import NamedTuple

from review_loop.core.github.api import Json
from review_loop.core.text import shorten

_COMMAND = re.compile(r"(?is) {0,3}/(lesson|miss|review)(?:[:\s]+(.*))?")
_MARKUP = re.compile(r"(?s)<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|!\[[^\]]*\]\([^)]*\)|</?\w[^<>]*>|\*\*")


class SlashCommand(NamedTuple):
    name: str
    argument: str
    quoted: str  # The quotation above the command.


def parse_slash_command(body: str) -> SlashCommand | None:
    """A command counts only at the start of a comment, or after the quotation that starts it."""
    lines = body.replace("\r\n", "\n").split("\n")
    first = next((n for n, line in enumerate(lines) if line.strip() and not line.lstrip().startswith(">")), None)
    if first is None or (first and lines[first - 1].strip()):  # With no blank line, Markdown continues the quotation.
        return None
    found = _COMMAND.fullmatch("\n".join(lines[first:]))
    quoted = "\n".join(line.lstrip("> ") for line in lines[:first]).strip()
    return SlashCommand(found[1].lower(), (found[2] or "").strip(), quoted) if found else None


class CommentLocation(NamedTuple):
    commit: str
    path: str = ""
    start: int = 0  # 0 for a whole file, and for lines that the change removes.
    end: int = 0


def comment_location(comment: Json) -> CommentLocation:
    """Return where an inline comment was first made. GitHub moves `line` with each push, and drops it after an edit."""
    is_on_new_lines = comment.get("subject_type") != "file" and comment.get("side") != "LEFT"
    end = (comment.get("original_line") or 0) if is_on_new_lines else 0
    start = (comment.get("original_start_line") or end) if end and comment.get("start_side") != "LEFT" else end
    return CommentLocation(comment["original_commit_id"], comment["path"], min(start, end), end)


def first_sentence(body: str) -> str:
    """Return the first sentence as plain text, skipping the line of italic badges that review tools start with."""
    lines = (line.strip().lstrip("#> ") for line in _MARKUP.sub("", body[:5_000]).splitlines())
    first = next((line for line in lines if re.search(r"\w", line) and not re.fullmatch(r"_.*_", line)), "")
    return shorten(re.split(r"(?<=\w{2})\.(?:\s|$)", first)[0], 100)
