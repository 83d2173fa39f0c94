"""The commands that people type in comments."""

import re
from typing import NamedTuple

_COMMAND = re.compile(r"(?is) {0,3}/(lesson|miss|review)(?:[:\s]+(.*))?")


class Command(NamedTuple):
    name: str
    words: str
    quoted: str


def read_command(body: str) -> Command | None:
    """A command opens a comment, or follows the quotation that opens it. Anywhere else it is only talked about."""
    lines = body.replace("\r\n", "\n").split("\n")
    first = next((n for n, line in enumerate(lines) if line.strip() and not line.lstrip().startswith(">")), None)
    if first is None or (first and lines[first - 1].strip()):  # Markdown takes the next line into the quotation.
        return None
    found = _COMMAND.fullmatch("\n".join(lines[first:]))
    quoted = "\n".join(line.lstrip("> ") for line in lines[:first]).strip()
    return Command(found[1].lower(), (found[2] or "").strip(), quoted) if found else None
