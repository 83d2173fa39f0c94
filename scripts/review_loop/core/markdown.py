"""Where the headings and the top-level bullets of a Markdown text are. Lines are counted from 0."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_PLAIN = re.compile(
    r"#{1,6} (?P<heading>.*[^#\s]) *"
    r"|(?P<indent> {2,5})?(?P<bullet>- )?(?:[^\W\d_]|[@(\[\"'/.]|`[^`]|\*\*[\w/]|\d+[^\d.)]).*"
)


class OutlineBlock(NamedTuple):
    heading: str | None  # None for a bullet.
    start: int
    stop: int  # A bullet's may take in the blank lines after it.


def plain_blocks(lines: Sequence[str]) -> list[OutlineBlock] | None:
    """The blocks of a text that holds only headings, `-` bullets and prose, or None if it holds anything else.

    Most lessons files are that plain, and importing and running a Markdown parser would be a quarter of a route.
    """
    blocks: list[OutlineBlock] = []
    is_in_bullet = follows_blank = False
    for number, line in enumerate(lines):
        found = _PLAIN.fullmatch(line)
        if not line.strip(" "):
            follows_blank = True
            continue
        if not found or (found["indent"] and not is_in_bullet):
            return None
        if found["heading"]:
            blocks.append(OutlineBlock(found["heading"].strip(), number, number + 1))
            is_in_bullet = False
        elif found["bullet"] and not found["indent"]:
            blocks.append(OutlineBlock(None, number, number + 1))
            is_in_bullet = True
        elif is_in_bullet and (found["indent"] or not follows_blank):
            blocks[-1] = OutlineBlock(None, blocks[-1].start, number + 1)
        else:
            is_in_bullet = False
        follows_blank = False
    return blocks


def parse_markdown(lines: Sequence[str]) -> list["Token"]:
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
