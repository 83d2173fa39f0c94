"""Cutting a patch into chunks small enough that no host truncates them, and packing them for delivery."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from review_loop.core.change.change import FileChange, FileForm
from review_loop.core.change.diff import DiffRow, diff_rows, status_text
from review_loop.core.masking import mask_lines
from review_loop.panel.review import Chunk

T = TypeVar("T")
PAGE_BYTES = 9_000  # Of one tool's or command's output. For a model that it does not know, Codex truncates at 10,000.
_CHUNK_BYTES = 4_000
_ROW_CHARS = 900  # A longer line is split into rows. A character takes up to four bytes.
_CONTEXT_LINES = 4
# Characters that could break a line, reverse its direction or hide text, or that cannot be stored.
_INVISIBLE = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]")
_ROW = re.compile(r"(?m)^(\d+)([-+ ])[ &](.*)$")


class PatchPart(NamedTuple):
    text: str
    rows: Sequence[DiffRow]


class PatchRow(NamedTuple):
    number: int
    sign: str
    text: str


def escape_invisible(line: str) -> str:
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], line)


def byte_size(text: str) -> int:
    """Return the size in UTF-8, plus one for the newline that follows the text."""
    return len(text.encode(errors="backslashreplace")) + 1


def split_patch(file: FileChange) -> Iterator[PatchPart]:
    """Yield the patch in parts. Every file yields at least one, so reviewers also see renames, modes and binaries."""
    mode = f"mode {file.old_mode} to {file.new_mode}" if len({file.old_mode, file.new_mode} - {None}) > 1 else ""
    form = "" if file.form is FileForm.TEXT else file.unread or file.form
    about = ", ".join(filter(None, [status_text(file), form, mode]))
    header = escape_invisible(f"=== {file.path} ({about}) ===" if about else f"=== {file.path} ===")
    grouped = groupby(diff_rows(file, _CONTEXT_LINES), key=lambda row: bool(row.sign))
    if not (hunks := [list(rows) for is_code, rows in grouped if is_code]):
        why = "No lines to show" if about else "Only its line ends or byte order mark differ"
        yield PatchPart(f"{header}\n({why}.)", [])
        return
    # Mask whole files: the text that identifies a secret may be outside the patch, or in another row of a long line.
    old, new = mask_lines(file.old_lines, file.path), mask_lines(file.new_lines, file.path)
    for hunk in hunks:
        lines = [(row, line) for row in hunk for line in _numbered_rows(row, old, new)]
        for group in pack(lines, _CHUNK_BYTES, lambda pair: pair[1]):
            yield PatchPart("\n".join([header, *(line for _, line in group)]), [row for row, _ in group])


def _numbered_rows(row: DiffRow, old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """Yield a diff line with its number and sign. A long line continues in rows marked with `&`."""
    text = escape_invisible(new[row.new - 1] if row.new else old[(row.old or 1) - 1])
    for offset in range(0, len(text) or 1, _ROW_CHARS):
        yield f"{row.new or row.old}{row.sign}{'&' if offset else ' '}{text[offset : offset + _ROW_CHARS]}"


def patch_rows(chunk: Chunk) -> list[PatchRow]:
    return [PatchRow(int(number), sign, text) for number, sign, text in _ROW.findall(chunk.text)]


def pack(items: Iterable[T], max_bytes: int, text_of: Callable[[T], str] = str) -> list[list[T]]:
    """Group the items, in order, into at most `max_bytes` each. An item that is larger is a group by itself."""
    groups: list[list[T]] = []
    free = 0
    for item in items:
        needed = byte_size(text_of(item))
        if needed > free:
            groups.append([])
            free = max_bytes
        groups[-1].append(item)
        free -= needed
    return groups


def batches(chunks: Iterable[Chunk], max_bytes: int) -> list[list[Chunk]]:
    return pack(chunks, max_bytes, lambda chunk: chunk.text)


def numbered_lines(lines: Sequence[str], start: int, end: int, max_bytes: int) -> tuple[str, int]:
    """Return as many of these lines as fit, with their numbers, and the number of the last."""
    rows = (f"{number}  {_clip(lines[number - 1])}" for number in range(start, min(end, start + max_bytes // 4) + 1))
    shown = next(iter(pack(rows, max_bytes)), [])
    return "\n".join(shown), start + len(shown) - 1


def _clip(line: str) -> str:
    return line if len(line) <= _ROW_CHARS else f"{line[:_ROW_CHARS]} [and {len(line) - _ROW_CHARS:,} more characters]"
