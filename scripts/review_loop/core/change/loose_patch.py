"""Reading a unified diff as a person or a model types it.

Such a diff may have wrong counts, a bare `@@`, no file names, or prose and a code fence around it. Nothing is refused
here: the caller decides what it can use.
"""

import re
from collections import deque
from dataclasses import dataclass, field

from review_loop.core.git.log import unquote_path
from review_loop.core.text import split_lines

_NO_FILE = "/dev/null"
_NEW_NAME = re.compile(r"(?:\+\+\+ |\*\*\* Update File: )(.*\S.*)")  # The second form is Codex's.
_HUNK_START = re.compile(r"@@+ *-(\d{1,6})\b")
_HUNK_COUNTS = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_GIT_HEADER = re.compile(r"index |(?:new|old|deleted)(?: file)? mode |(?:dis)?similarity |Binary files |copy |rename ")
_GIT_QUOTED = re.compile(r'"(?:[ !#-\[\]-~]|\\[0-3][0-7]{2}|\\[tn"\\])*"')
_IGNORED = ("\\ ", "*** Begin Patch", "*** End ")


@dataclass
class LooseHunk:
    line: int | None = None  # The first number after `@@`, if there is one. It may be wrong.
    rows: list[str] = field(default_factory=list)  # Each starts with a space, - or +.

    @property
    def old_lines(self) -> list[str]:
        return [row[1:] for row in self.rows if row[0] != "+"]

    @property
    def new_lines(self) -> list[str]:
        return [row[1:] for row in self.rows if row[0] != "-"]

    @property
    def start(self) -> int | None:
        """How many of the old file's lines come before the hunk. A pure insertion is numbered by the line above it."""
        if self.line is None:
            return None
        return max(0, self.line - 1) if self.old_lines else self.line


@dataclass
class LoosePatch:
    """One file's part of the diff. Its names are as written, so check them before you use one as a path."""

    old_name: str = ""  # With its `a/`, if it had one. Empty if the diff names no file.
    new_name: str = ""
    hunks: list[LooseHunk] = field(default_factory=list)

    @property
    def old_path(self) -> str | None:
        """None for a new file."""
        return _path(self.old_name, "a/")

    @property
    def new_path(self) -> str | None:
        """None for a deleted file."""
        return _path(self.new_name, "b/")


def read_loose_patch(text: str) -> list[LoosePatch]:
    """Split a diff into files and hunks. Rows that come before any file name go to a first patch with no name."""
    rows = deque(_diff_rows(text))
    patches = [LoosePatch()]
    old_left = new_left = 0  # A hunk's counts are used only to tell its rows from a header.
    while rows:
        row, patch = rows.popleft(), patches[-1]
        is_in_hunk = old_left > 0 or new_left > 0
        if names := _take_file_header(row, rows, is_in_hunk):
            if patch.hunks:
                patches.append(LoosePatch())
            patches[-1].old_name, patches[-1].new_name = names
            old_left = new_left = 0
        elif row.startswith("diff --git "):
            patches.append(LoosePatch())
            old_left = new_left = 0
        elif row.startswith("@@"):
            start, counts = _HUNK_START.match(row), _HUNK_COUNTS.match(row)
            patch.hunks.append(LooseHunk(int(start[1]) if start else None))
            old_left, new_left = (int(counts[1] or 1), int(counts[2] or 1)) if counts else (0, 0)
        elif not patch.hunks and _GIT_HEADER.match(row):
            if row.startswith("rename from "):
                patch.old_name = "a/" + _unquoted(row.removeprefix("rename from "))
            elif row.startswith("rename to "):
                patch.new_name = "b/" + _unquoted(row.removeprefix("rename to "))
        elif not row.startswith(_IGNORED):
            patch.hunks = patch.hunks or [LooseHunk()]
            patch.hunks[-1].rows.append(row if row.startswith((" ", "-", "+")) else f" {row}")
            if not row.startswith("+"):
                old_left -= 1
            if not row.startswith("-"):
                new_left -= 1
    return [patch for patch in patches if patch != LoosePatch()]


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _diff_rows(text: str) -> list[str]:
    """Drop the indentation that the whole diff shares, and any prose outside the code fences that hold it."""
    rows = split_lines(text)
    margin = indentation(next((row for row in rows if _NEW_NAME.match(row.lstrip())), ""))
    rows = [row.removeprefix(margin) for row in rows]
    fences = [index for index, row in enumerate(rows) if row.startswith("```")]
    fenced = [row for start, stop in zip(fences[::2], fences[1::2], strict=False) for row in rows[start + 1 : stop]]
    return fenced if any(row.startswith(("-", "+")) for row in fenced) else rows


def _take_file_header(row: str, rest: deque[str], is_in_hunk: bool) -> tuple[str, str] | None:
    """Return the old and new names if `row` starts a file's header, and take its second row off `rest`."""
    if row.startswith("--- ") and rest and rest[0].startswith("+++ "):
        named = LoosePatch(_unquoted(row[4:]), _unquoted(rest[0][4:]))
        # Inside a hunk this could be a line `-- x` that becomes `++ y`. Or the hunk's counts could be too high.
        is_one_file = named.old_path == named.new_path or None in (named.old_path, named.new_path)
        if not is_in_hunk or (is_one_file and re.search("[./]", named.new_name)):
            rest.popleft()
            return named.old_name, named.new_name
    elif (header := _NEW_NAME.match(row)) and not (is_in_hunk and row.startswith("+")):
        name = _unquoted(header[1])
        return f"a/{name.removeprefix('b/')}", name
    return None


def _unquoted(written: str) -> str:
    name = written.strip().partition("\t")[0].strip()  # A date may follow the tab.
    return unquote_path(name.encode()) if _GIT_QUOTED.fullmatch(name) else name.strip('"')


def _path(name: str, prefix: str) -> str | None:
    return None if name == _NO_FILE else name.removeprefix(prefix).removeprefix("./")
