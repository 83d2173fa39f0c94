"""Where our block stands in a file of the team's."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.policy.exported_block import END, HEADING, START, ExportMarker, markdown_markers, unmarked_copies
from review_loop.core.text import list_first
from review_loop.lessons.exporting.entries import NO_LESSONS, PREAMBLE
from review_loop.lessons.exporting.plan import ExportEntry

NOTICE = "(`review-loop lessons export` replaces this block)"


class BlockFrame(NamedTuple):
    """The team's text on each side."""

    before: str
    after: str
    newline: str
    indent: str = ""
    is_found: bool = False  # The file has a block already.

    def around(self, lines: Iterable[str]) -> str:
        return self.before + "".join(f"{self.indent * bool(line)}{line}{self.newline}" for line in lines) + self.after


def newline_of(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def ended(text: str, newline: str) -> str:
    return text if not text or text.endswith("\n") else text + newline


def found_frame(text: str, name: str, found: Sequence[ExportMarker]) -> BlockFrame | None:
    if not found:
        return None
    if [each.is_start for each in found] != [True, False]:
        seen = list_first(
            (f"{'start' if each.is_start else 'end'} on line {_line(text, each.span[0])}" for each in found), 6
        )
        raise Failure(
            f"the export's markers in {name} are damaged or doubled ({seen}), so nothing was written.",
            f"leave one `{START}` comment and then one `{END}` comment, each alone on its line, "
            "or delete them with the lessons between them",
        )
    start, end = found
    block = text[start.span[0] : end.span[1]]
    return BlockFrame(text[: start.span[0]], text[end.span[1] :], newline_of(block), start.indent, is_found=True)


def unmarked_copy(where: str) -> Failure:
    return Failure(
        f"{where} has exported lessons with no markers around them, so nothing was written.",
        "delete that copy, which no export would keep up to date, and run this again",
    )


def markdown_frame(text: str, name: str) -> BlockFrame:
    """A new block goes at the end, so that a tool which cuts the file short cuts none of the team's text."""
    frame = found_frame(text, name, markdown_markers(text))
    for start, _ in unmarked_copies(text):
        raise unmarked_copy(f"{name}, from line {_line(text, start)},")
    if frame:
        return frame._replace(indent="")
    newline = newline_of(text)
    before = ended(text, newline)
    frame = BlockFrame(before + newline * bool(before and not before.endswith(newline * 2)), "", newline)
    if not markdown_markers(frame.around(markdown_block(()))):
        raise Failure(f"{name} ends inside a code fence, so nothing was written.", "close the fence")
    return frame


def markdown_block(entries: Sequence[ExportEntry]) -> list[str]:
    body = [PREAMBLE, "", *(entry.line for entry in entries)] if entries else [NO_LESSONS]
    return [f"<!-- {START} {NOTICE} -->", "", HEADING, "", *body, "", f"<!-- {END} -->"]


def size_in_bytes(text: str) -> int:
    return len(_at_its_longest(text).encode())


def size_in_characters(text: str) -> int:
    """As JavaScript counts them, which is never fewer."""
    return len(_at_its_longest(text).encode("utf-16-le")) // 2


def _at_its_longest(text: str) -> str:
    """With CRLF, so that the same lessons fit in every checkout."""
    return text.replace("\r\n", "\n").replace("\n", "\r\n")


def _line(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
