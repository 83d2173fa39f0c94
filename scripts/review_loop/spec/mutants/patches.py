"""Apply the patches given with `--plant`: a reviewer's own mutants. A "row" is a hunk's line, with its +, - or space.

Line counts and numbers in these patches are often wrong, so a hunk is located by its text. A line number only chooses
between identical matches, or places a hunk that has no old lines.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator

from msgspec import Struct

from review_loop.core.change.loose_patch import LooseHunk, indentation, read_loose_patch
from review_loop.core.errors import Failure
from review_loop.core.masking import has_placeholder, mask
from review_loop.core.text import list_first, shorten


class MutantPatch(Struct, frozen=True):
    name: str  # What to call it in an error.
    text: str


def hunks_by_path(patch: MutantPatch, paths: Collection[str]) -> dict[str, list[LooseHunk]]:
    files = read_loose_patch(patch.text)
    if files and not files[0].new_name:
        del files[0]  # Prose before the diff.
    hunks: dict[str, list[LooseHunk]] = {}
    for file in files:
        edits = [hunk for hunk in file.hunks if any(row[0] != " " for row in hunk.rows)]
        if file.new_name:
            hunks.setdefault(_existing_path(patch, file.new_name, paths), []).extend(edits)
    if not hunks or not all(hunks.values()) or not all(file.new_name for file in files):
        raise Failure(
            f"{patch.name} is not a patch that changes a named file.",
            "write it as a unified diff: `--- a/PATH`, `+++ b/PATH`, `@@`, then lines that start with a space, - or +",
        )
    added = (row for edits in hunks.values() for hunk in edits for row in hunk.rows if row[0] == "+")
    if masked := next(filter(has_placeholder, added), None):
        raise Failure(
            f"{patch.name} adds masked text, which is never run: `{shorten(masked[1:], 80)}`.",
            "a [secret:...] stands for a value that was hidden from you; put the bug on a line that has none",
        )
    return hunks


def apply_hunks(patch: MutantPatch, path: str, source: str, hunks: list[LooseHunk]) -> str:
    """Return the patched source, with its own line endings and byte order mark."""
    bom = "\ufeff" if source.startswith("\ufeff") else ""
    newline = "\r\n" if "\r\n" in source else "\n"
    lines = re.findall(r"[^\n]*\n", source.removeprefix(bom) + ("" if source.endswith("\n") else newline))
    original_length = len(lines)
    for hunk in hunks:
        near = None if hunk.line is None else max(0, hunk.line + len(lines) - original_length)  # Earlier hunks move it.
        start, rows = _locate(patch, path, lines, [_unmasked(patch, path, row, source) for row in hunk.rows], near)
        position, replacement = start, []
        # If the patch misindents its old lines, apply the same correction to its new lines.
        typed_indent = real_indent = ""
        for row in rows:
            sign, text = row[0], row[1:]
            if sign == "+":
                text = real_indent + text.removeprefix(typed_indent) if text.startswith(typed_indent) else text
                replacement.append(text + newline)
                continue
            if text.strip():
                typed_indent, real_indent = indentation(text), indentation(lines[position])
                while typed_indent and typed_indent[-1:] == real_indent[-1:]:  # Keep only the part that differs.
                    typed_indent, real_indent = typed_indent[:-1], real_indent[:-1]
            if sign == " ":
                replacement.append(lines[position])
            position += 1
        lines[start:position] = replacement
    patched = bom + "".join(lines)
    return patched if source.endswith("\n") else patched.removesuffix(newline)


def _existing_path(patch: MutantPatch, written: str, paths: Collection[str]) -> str:
    name = written.replace("\\", "/")
    for path in map(posixpath.normpath, (name.removeprefix("b/"), name, name.removeprefix("a/"))):
        if path in paths:
            return path
    fix = "name an existing file by its path from the top of the repository"
    raise Failure(f"{patch.name} edits {shorten(written, 200)}, which is not one of the repository's files.", fix)


def _unmasked(patch: MutantPatch, path: str, row: str, source: str) -> str:
    """Restore an old line that was copied from masked output.

    Left masked, it would match nothing, and the hunk would be placed without it, perhaps on a similar line elsewhere.
    """
    if not has_placeholder(row):
        return row
    pairs = zip(source.split("\n"), mask(source).split("\n"), strict=True)
    real = {line.strip(" \t\r\ufeff") for line, masked in pairs if masked.strip(" \t\r\ufeff") == row[1:].strip()}
    if len(real) != 1:
        raise Failure(
            f"{patch.name} does not fit {path}: the masked line `{shorten(row[1:], 80)}` matches no single line there.",
            "copy it exactly as it was shown, or leave it out of the patch",
        )
    return row[0] + indentation(row[1:]) + real.pop()


def _locate(
    patch: MutantPatch, path: str, lines: list[str], rows: list[str], near: int | None
) -> tuple[int, list[str]]:
    """Return the index in `lines` where the hunk applies, and those of its rows that matched there."""
    if all(row[0] == "+" for row in rows) and near is not None and near <= len(lines):
        return near, rows  # As `git diff -U0` writes an insertion.
    for kept, strip in _with_less_and_less_context(rows):
        wanted, actual = [strip(row[1:]) for row in kept if row[0] != "+"], [strip(line) for line in lines]
        starts = [start for start in range(len(actual)) if wanted and actual[start : start + len(wanted)] == wanted]
        if len(starts) > 1 and near is None:
            raise Failure(
                f"{patch.name} fits {path} in more than one place (lines {list_first(str(at + 1) for at in starts)}).",
                "add a line number to its `@@`, or more lines of context",
            )
        if starts:
            return min(starts, key=lambda start: abs(start + 1 - (near or 0))), kept
    first = next((row[1:] for row in rows if row[0] == "-"), rows[0][1:])
    fix = "copy the old lines from the file as the change leaves it"
    raise Failure(f"{patch.name} does not fit {path}: cannot place `{shorten(first, 80)}`.", fix)


def _with_less_and_less_context(rows: list[str]) -> Iterator[tuple[list[str], Callable[[str], str]]]:
    edited = [index for index, row in enumerate(rows) if row[0] != " "]
    # Context on one side alone can still tell similar places apart, as when a blank line was left after the patch.
    for before, after in ((len(rows), len(rows)), (len(rows), 1), (1, 1), (len(rows), 0), (1, 0), (0, 1), (0, 0)):
        kept = rows[max(0, edited[0] - before) : edited[-1] + after + 1]
        yield kept, str.rstrip
        yield kept, str.strip
