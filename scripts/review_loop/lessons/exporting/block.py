"""Placing the exported block, between its two markers, in a file that also holds the team's own text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.policy.exported_block import END, HEADING, START, ExportMarker, markdown_markers, unmarked_copies
from review_loop.core.text import list_first
from review_loop.lessons.exporting.entries import NO_LESSONS, PREAMBLE
from review_loop.lessons.exporting.plan import ExportEntry

NOTICE = "(`review-loop lessons export` replaces this block)"


class BlockFrame(NamedTuple):
    """The team's text on each side of the block."""

    before: str
    after: str
    newline: str
    indent: str = ""
    is_found: bool = False  # The file has a block already.

    def around(self, lines: Iterable[str]) -> str:
        block = "".join((self.indent + line if line else "") + self.newline for line in lines)
        return self.before + block + self.after


def usual_newline(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def with_final_newline(text: str, newline: str) -> str:
    return text if not text or text.endswith("\n") else text + newline


def frame_at_markers(text: str, name: str, markers: Sequence[ExportMarker]) -> BlockFrame | None:
    if not markers:
        return None
    if [each.is_start for each in markers] != [True, False]:
        seen = (f"{'start' if each.is_start else 'end'} on line {_line_number(text, each.span[0])}" for each in markers)
        raise Failure(
            f"the export's markers in {name} are damaged or doubled ({list_first(seen, 6)}), so nothing was written.",
            f"leave one `{START}` comment and then one `{END}` comment, each alone on its line, "
            "or delete them with the lessons between them",
        )
    start, end = markers
    block = text[start.span[0] : end.span[1]]
    return BlockFrame(text[: start.span[0]], text[end.span[1] :], usual_newline(block), start.indent, is_found=True)


def unmarked_copy_error(where: str) -> Failure:
    return Failure(
        f"{where} has exported lessons with no markers around them, so nothing was written.",
        "delete that copy, which no export would keep up to date, and run this again",
    )


def markdown_frame(text: str, name: str) -> BlockFrame:
    """A new block goes at the end, so that a tool which cuts the file short cuts none of the team's text."""
    frame = frame_at_markers(text, name, markdown_markers(text))
    for start, _ in unmarked_copies(text):
        raise unmarked_copy_error(f"{name}, from line {_line_number(text, start)},")
    if frame:
        return frame._replace(indent="")
    newline = usual_newline(text)
    before = with_final_newline(text, newline)
    if before and not before.endswith(newline * 2):
        before += newline
    frame = BlockFrame(before, "", newline)
    if not markdown_markers(frame.around(markdown_block(()))):
        raise Failure(f"{name} ends inside a code fence, so nothing was written.", "close the fence")
    return frame


def markdown_block(entries: Sequence[ExportEntry]) -> list[str]:
    body = [PREAMBLE, "", *(entry.line for entry in entries)] if entries else [NO_LESSONS]
    return [f"<!-- {START} {NOTICE} -->", "", HEADING, "", *body, "", f"<!-- {END} -->"]


def size_in_bytes(text: str) -> int:
    return len(_with_crlf(text).encode())


def size_in_characters(text: str) -> int:
    """In UTF-16 units, as JavaScript counts them. That is never fewer than Python's count."""
    return len(_with_crlf(text).encode("utf-16-le")) // 2


def _with_crlf(text: str) -> str:
    """Sizes are counted with CRLF, so that the same lessons fit in every checkout."""
    return text.replace("\r\n", "\n").replace("\n", "\r\n")


def _line_number(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
