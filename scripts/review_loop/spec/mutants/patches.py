"""The reviewer's own plants, read from unified diffs as a model writes them.

Counts and line numbers are often wrong, so a hunk is placed by its text. A line number only chooses between twins,
or places a hunk that has no old lines.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.masking import has_placeholder, mask
from review_loop.core.text import list_first, shorten, split_lines

_FORM = "write it as a unified diff: `--- a/PATH`, `+++ b/PATH`, `@@`, then lines that start with a space, - or +"
_FILE = re.compile(r"(?:\+\+\+ |\*\*\* Update File: )\s*\"?([^\t\"]+)")
_NOT_CODE = ("diff --git ", "index ", "\\ No newline", "*** Begin Patch", "*** End ")


class MutantPatch(NamedTuple):
    name: str  # What to call it in an error.
    text: str


class _MutantHunk(NamedTuple):
    near: int | None
    rows: list[str]  # Each starts with a space, - or +.


def read_patch(patch: MutantPatch, paths: Collection[str]) -> dict[str, list[_MutantHunk]]:
    """The hunks for each file, which must be one of `paths`."""
    files: dict[str, list[_MutantHunk]] = {}
    hunks: list[_MutantHunk] | None = None
    rows = _diff_rows(patch.text)
    for row, following in zip(rows, [*rows[1:], ""], strict=False):
        if named := _FILE.match(row):
            hunks = files.setdefault(_path(patch, named[1].strip(), paths), [])
            hunks.append(_MutantHunk(None, []))
        elif hunks is None or row.startswith(_NOT_CODE) or (row.startswith("--- ") and following.startswith("+++ ")):
            continue
        elif row.startswith("@@"):
            number = re.match(r"@@+ *-(\d{1,9})", row)
            hunks.append(_MutantHunk(int(number[1]) if number else None, []))
        else:
            hunks[-1].rows.append(row if row.startswith((" ", "-", "+")) else f" {row}")
    edited = {
        path: [hunk for hunk in hunks if any(row[0] != " " for row in hunk.rows)] for path, hunks in files.items()
    }
    if not edited or not all(edited.values()):
        raise Failure(f"{patch.name} is not a patch that changes a named file.", _FORM)
    added = (row for hunks in edited.values() for hunk in hunks for row in hunk.rows if row[0] == "+")
    if masked := next(filter(has_placeholder, added), None):
        raise Failure(
            f"{patch.name} adds masked text, which is never run: `{shorten(masked[1:], 80)}`.",
            "a [secret:...] stands for a value that was hidden from you; plant the bug on a line that has none",
        )
    return edited


def _diff_rows(text: str) -> list[str]:
    """Without the prose and the code fence around it, and without the indentation that all of it shares."""
    rows = split_lines(text or "\n")
    margin = _indentation(next((row for row in rows if _FILE.match(row.lstrip())), ""))
    rows = [row.removeprefix(margin) for row in rows]
    fences = [index for index, row in enumerate(rows) if row.startswith("```")]
    if len(fences) < 2:
        return rows
    return [row for start, stop in zip(fences[::2], fences[1::2], strict=False) for row in rows[start + 1 : stop]]


def _path(patch: MutantPatch, written: str, paths: Collection[str]) -> str:
    plain = written.replace("\\", "/")
    for name in map(posixpath.normpath, (plain.removeprefix("b/"), plain, plain.removeprefix("a/"))):
        if name in paths:
            return name
    fix = "name an existing file by its path from the top of the repository"
    raise Failure(f"{patch.name} edits {shorten(written, 200)}, which is not one of the repository's files.", fix)


def apply_hunks(patch: MutantPatch, path: str, source: str, hunks: list[_MutantHunk]) -> str:
    mark = "\ufeff" * source.startswith("\ufeff")
    ending = "\r\n" if "\r\n" in source else "\n"
    lines = re.findall(r"[^\n]*\n", source.removeprefix(mark) + ending * (not source.endswith("\n")))
    length = len(lines)
    for near, typed_rows in hunks:
        hunk = _MutantHunk(
            None if near is None else max(0, near + len(lines) - length), typed_rows
        )  # Earlier hunks move it.
        hunk = hunk._replace(rows=[_unmasked(patch, path, row, source) for row in hunk.rows])
        start, rows = _place(patch, path, lines, hunk)
        position, written = start, []
        typed = real = ""  # Where the patch has the indentation of its old lines wrong, so it has that of its new ones.
        for row in rows:
            if row[0] == "+":
                written.append((real + row[1:].removeprefix(typed) if row[1:].startswith(typed) else row[1:]) + ending)
                continue
            line = lines[position]
            if row[1:].strip():
                typed, real = _unshared(_indentation(row[1:]), _indentation(line))
            written += [line] * (row[0] == " ")
            position += 1
        lines[start:position] = written
    patched = mark + "".join(lines)
    return patched if source.endswith("\n") else patched.removesuffix(ending)


def _unmasked(patch: MutantPatch, path: str, row: str, source: str) -> str:
    """An old line that was copied from masked output, as the file has it. Left masked, it would fit nowhere, and the
    hunk would then be placed without it, perhaps on a twin.
    """
    if not has_placeholder(row):
        return row
    pairs = zip(source.split("\n"), mask(source).split("\n"), strict=True)
    real = {line.strip(" \t\r\ufeff") for line, masked in pairs if masked.strip(" \t\r\ufeff") == row[1:].strip()}
    if len(real) != 1:
        raise Failure(
            f"{patch.name} does not fit {path}: the masked line `{shorten(row[1:], 80)}` stands for no one line there.",
            "copy it exactly as it was shown, or leave it out of the patch",
        )
    return row[0] + _indentation(row[1:]) + real.pop()


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _unshared(one: str, other: str) -> tuple[str, str]:
    while one and one[-1:] == other[-1:]:
        one, other = one[:-1], other[:-1]
    return one, other


def _place(patch: MutantPatch, path: str, lines: list[str], hunk: _MutantHunk) -> tuple[int, list[str]]:
    if all(row[0] == "+" for row in hunk.rows) and hunk.near is not None and hunk.near <= len(lines):
        return hunk.near, hunk.rows  # As `git diff -U0` writes an insertion.
    for rows, tidy in _readings(hunk.rows):
        old, have = [tidy(row[1:]) for row in rows if row[0] != "+"], [tidy(line) for line in lines]
        starts = [start for start in range(len(have)) if old and have[start : start + len(old)] == old]
        if len(starts) > 1 and hunk.near is None:
            fault = (
                f"{patch.name} fits {path} in more than one place (lines {list_first(str(at + 1) for at in starts)})."
            )
            raise Failure(fault, "add a line number to its `@@`, or more lines of context")
        if starts:
            return min(starts, key=lambda start: abs(start + 1 - (hunk.near or 0))), rows
    first = next((row[1:] for row in hunk.rows if row[0] == "-"), hunk.rows[0][1:])
    fix = "copy the old lines from the file as the change leaves it"
    raise Failure(f"{patch.name} does not fit {path}: cannot place `{shorten(first, 80)}`.", fix)


def _readings(rows: list[str]) -> Iterator[tuple[list[str], Callable[[str], str]]]:
    """As written, and then with less and less of the context, which a model may have misremembered."""
    edited = [index for index, row in enumerate(rows) if row[0] != " "]
    # One side alone can still tell twins apart, as when a blank line was left after the patch.
    for before, after in ((len(rows), len(rows)), (len(rows), 1), (1, 1), (len(rows), 0), (1, 0), (0, 1), (0, 0)):
        kept = rows[max(0, edited[0] - before) : edited[-1] + after + 1]
        yield kept, str.rstrip
        yield kept, str.strip
