"""The block structure of Markdown, from markdown-it, and a quick reader for plain lessons files."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from review_loop.core.regexes import lazy_regex

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_PLAIN = lazy_regex(
    r"#{1,6} (?P<heading>.*[^#\s]) *"
    r"|(?P<indent> {2,5})?(?P<bullet>- )?(?:[^\W\d_]|[@(\[\"'/.]|`[^`]|\*\*[\w/]|\d+[^\d.)]).*"
)


class OutlineBlock(NamedTuple):
    """A heading or a top-level bullet. Lines are counted from 0."""

    heading: str | None  # None for a bullet.
    start: int
    stop: int  # A bullet's may take in the blank lines after it.


def plain_blocks(lines: Sequence[str]) -> list[OutlineBlock] | None:
    """What `blocks_of` would find in a text of only headings, `-` bullets and prose, or None for any other text.

    Most lessons files are that plain. With markdown-it alone, `route` would be at or past its limit of 1.3 times
    the time that 0.4.0 took (docs/benchmarks.md). A property test keeps the two readers equal.
    """
    blocks: list[OutlineBlock] = []
    is_in_bullet = follows_blank = False
    for number, line in enumerate(lines):
        match = _PLAIN.fullmatch(line)
        if not line.strip(" "):
            follows_blank = True
            continue
        if not match or (match["indent"] and not is_in_bullet):
            return None
        if match["heading"]:
            blocks.append(OutlineBlock(match["heading"].strip(), number, number + 1))
            is_in_bullet = False
        elif match["bullet"] and not match["indent"]:
            blocks.append(OutlineBlock(None, number, number + 1))
            is_in_bullet = True
        elif is_in_bullet and (match["indent"] or not follows_blank):
            blocks[-1] = OutlineBlock(None, blocks[-1].start, number + 1)
        else:
            is_in_bullet = False
        follows_blank = False
    return blocks


def parse_markdown(lines: Sequence[str]) -> list["Token"]:
    """Return block tokens only. markdown-it is imported on first use."""
    return _parser().parse("\n".join(lines) + "\n")


def blocks_of(tokens: Sequence["Token"]) -> list[OutlineBlock]:
    return [
        OutlineBlock(None if token.level else tokens[index + 1].content, *token.map)
        for index, token in enumerate(tokens)
        if token.map and (token.type, token.level) in (("heading_open", 0), ("list_item_open", 1))
    ]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "reference", "text_join"])
