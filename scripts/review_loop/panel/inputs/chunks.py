"""Cutting a change into pieces that no host cuts again, and packing them for delivery."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from review_loop.core.change.change import FileChange, FileForm
from review_loop.core.change.diff import DiffRow, diff_rows, status_text
from review_loop.core.masking import mask_lines
from review_loop.panel.review import Chunk

T = TypeVar("T")
PAGE = 9_000  # Bytes of one tool's or command's output. For a model that it does not know, Codex cuts at 10,000.
_PIECE = 4_000
_LONGEST_ROW = 900  # Characters, which take up to four bytes each.
_CONTEXT = 4
# Whatever could break a line, turn it around, hide in it, or not be stored.
_UNSEEN = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]")
_ROW = re.compile(r"(?m)^(\d+)([-+ ])[ &](.*)$")


class Cut(NamedTuple):
    text: str
    rows: Sequence[DiffRow]


def visible(line: str) -> str:
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], line)


def size(text: str) -> int:
    return len(text.encode(errors="backslashreplace")) + 1


def cut(file: FileChange) -> Iterator[Cut]:
    """Every file gives at least one, so that a reviewer also hears of a rename, a mode or a picture."""
    mode = f"mode {file.old_mode} to {file.new_mode}" if len({file.old_mode, file.new_mode} - {None}) > 1 else ""
    form = "" if file.form is FileForm.TEXT else file.unread or file.form
    about = ", ".join(filter(None, [status_text(file), form, mode]))
    header = visible(f"=== {file.path}{f' ({about})' * bool(about)} ===")
    blocks = [list(rows) for is_row, rows in groupby(diff_rows(file, _CONTEXT), key=lambda x: bool(x.sign)) if is_row]
    # Each side is masked whole: what gives a secret away may be outside the patch, or be cut from the line.
    old, new = (mask_lines(lines, file.path) if blocks else [] for lines in (file.old_lines, file.new_lines))
    for block in blocks:
        texts = [visible(new[row.new - 1] if row.new else old[(row.old or 1) - 1]) for row in block]
        parts = [(row, line) for row, text in zip(block, texts, strict=True) for line in _lines(row, text)]
        for group in packed(parts, _PIECE, lambda part: part[1]):
            yield Cut("\n".join([header, *(line for _, line in group)]), [row for row, _ in group])
    if not blocks:
        yield Cut(f"{header}\n({'No lines to show' if about else 'Only its line ends or byte order mark differ'}.)", [])


def _lines(row: DiffRow, text: str) -> Iterator[str]:
    for at in range(0, len(text) or 1, _LONGEST_ROW):
        yield f"{row.new or row.old}{row.sign}{'&' if at else ' '}{text[at : at + _LONGEST_ROW]}"


def rows_in(piece: Chunk) -> list[tuple[int, str, str]]:
    """The number, sign and text of each."""
    return [(int(number), sign, text) for number, sign, text in _ROW.findall(piece.text)]


def packed(items: Iterable[T], most: int, text_of: Callable[[T], str]) -> list[list[T]]:
    """In order, in groups of at most `most` bytes. An item that is larger stands alone."""
    groups: list[list[T]] = []
    room = 0
    for item in items:
        needed = size(text_of(item))
        if needed > room:
            groups.append([])
            room = most
        groups[-1].append(item)
        room -= needed
    return groups


def batches(pieces: Iterable[Chunk], most: int) -> list[list[Chunk]]:
    return packed(pieces, most, lambda piece: piece.text)


def numbered(lines: Sequence[str], start: int, end: int, most: int) -> tuple[str, int]:
    """As many of these lines as fit, and the last that did."""
    rows = (f"{number}  {_clipped(lines[number - 1])}" for number in range(start, min(end, start + most // 4) + 1))
    shown = next(iter(packed(rows, most, str)), [])
    return "\n".join(shown), start + len(shown) - 1


def _clipped(line: str) -> str:
    return (
        line
        if len(line) <= _LONGEST_ROW
        else f"{line[:_LONGEST_ROW]} [and {len(line) - _LONGEST_ROW:,} more characters]"
    )
