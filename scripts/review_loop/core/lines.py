"""Ranges of lines in a file, and the one parser and formatter of `path:12-14`.

Patterns are kept as strings, so that `re` compiles only those that a command uses.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, Protocol

_DASH = r"[-\u2010-\u2015\u2212]|\.\."
_NUMBER = r"[LR+]?(\d{1,9})(?:C\d+)?(?!\d)"  # GitHub writes `L12C5` in a link, and `R12` or `+12` in a diff.
LINE_RANGE = rf"{_NUMBER}(?:\s*(?:{_DASH}|to)\s*{_NUMBER})?"
# In a sentence, a dash between spaces starts the remark, as in "cart.py:12 - 404 is never handled".
_RANGE_IN_PROSE = rf"{_NUMBER}(?:(?:{_DASH}| to ){_NUMBER})?"
_AFTER_THE_WORD = rf"\b(?:[Ll]ines|LINES)[^\w#(]{{1,5}}{LINE_RANGE}|\b(?:[Ll]ine|LINE)[^\w#(]{{1,5}}{_RANGE_IN_PROSE}"
_NAME = r"(?:[\w.@-]|\[\[?[\w.-]{1,100}\]\]?){1,100}"  # Brackets come in pairs, as in `[id].tsx`.
_PERMALINK_START = r"https?://\S{1,300}?/(?:blob|blame)/[^/\s]+/"
# A word that looks like a file. A long "extension" is more often a method, as in `Paginator.get_result`.
FILE_PATH = rf"(?:{_NAME}/){{0,20}}(?:{_NAME}\.(?:[A-Za-z]\w{{0,7}}|properties)|[A-Z][a-z]+file)\b"
# `bin/run` or `.env`. Only `:61` or `#L61` marks it as a file, and not if that goes on as a time or a version does.
_PATH_WITH_NO_EXTENSION = rf"(?:(?:{_NAME}/){{1,20}}\.?|\.)[A-Za-z_][\w-]{{0,100}}(?=:L?\d++(?!\.\d|:\d+:\d|/)|#L)"


class Lines(Protocol):
    """Any record that names lines of a file, such as a finding or a lesson's evidence."""

    @property
    def path(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class LineRange(NamedTuple):
    """Counted from 1, with both ends included."""

    start: int
    end: int


class Location(NamedTuple):
    """A path as someone typed it, and any lines in that file."""

    path: str
    start: int | None = None
    end: int | None = None


def overlap(first: Lines, second: Lines, near: int = 0) -> bool:
    """Whether they share a line, or would if one reached `near` lines further each way."""
    return first.path == second.path and first.start - near <= second.end and second.start <= first.end + near


def format_range(start: int, end: int) -> str:
    return f"{start}-{end}" if end > start else str(start)


def format_location(path: str, start: int | None, end: int | None = None) -> str:
    """`path:12-14`, `path:12`, or the path alone if `start` is 0 or None."""
    return f"{path}:{format_range(start, end or start)}" if start else path


def parse_range(typed: str) -> LineRange | None:
    """Parse `12`, `12-14`, `L12-L14` or `12 to 14`. Raises ValueError for line 0 or a range that runs backwards."""
    match = re.fullmatch(LINE_RANGE, typed.strip())
    if match is None:
        return None
    start, end = int(match[1]), int(match[2] or match[1])
    if not 1 <= start <= end:
        raise ValueError(typed)
    return LineRange(start, end)


def parse_location(typed: str) -> Location:
    """Parse a whole argument: `a.py:12-14`, `a.py#L12`, `a.py:12:5`, `a.py lines 12-14` or just a path.

    Raises ValueError as `parse_range` does.
    """
    text = re.sub(r"(\.[A-Za-z]\w*:\d+):\d+$", r"\1", typed.strip())  # Compilers and editors add the column.
    match = re.fullmatch(rf"(?s)(.+?)(?: ?: ?| ?#|,? [Ll]ines? )({LINE_RANGE})", text)
    if match and (lines := parse_range(match[2])):
        return Location(match[1], lines.start, lines.end)
    return Location(text)


def split_location(text: str) -> tuple[Location, str] | None:
    """Split a `path:lines` off the start of a sentence, and return it with the rest.

    A path with spaces needs backticks. The lines are as typed, so the caller must check them against the file.
    """
    match = re.match(rf"(?:`([^`\n]+?)`?|(\S+?))[:#]{_RANGE_IN_PROSE}(?::\d+)?`?[:,]?(?:\s+|$)", text)
    if match is None:
        return None
    return Location(match[1] or match[2], int(match[3]), int(match[4] or match[3])), text[match.end() :]


def find_locations(text: str) -> Iterator[Location]:
    """Each file that prose names together with its lines, as in `a.py:12`, "a.py, lines 12 to 14" or a permalink."""
    path = rf"(?:{_PERMALINK_START}|(?<![\w./:@\]-]))(/?(?:{FILE_PATH}|{_PATH_WITH_NO_EXTENSION}))`?"
    for match in re.finditer(rf"{path}(?:(?::|#(?=L)| \| ){_RANGE_IN_PROSE}|\W{{1,8}}(?:{_AFTER_THE_WORD}))", text):
        lines = _lenient_range(match.groups()[1:])
        yield Location(match[1], lines.start, lines.end)


def find_range(text: str) -> LineRange | None:
    """The first "line 12" or "lines 12-14" in prose."""
    match = re.search(_AFTER_THE_WORD, text)
    return _lenient_range(match.groups()) if match else None


def _lenient_range(groups: tuple[str | None, ...]) -> LineRange:
    """In prose, a second number that is lower than the first is about something else."""
    numbers = [int(group) for group in groups if group]
    return LineRange(numbers[0], max(numbers))
