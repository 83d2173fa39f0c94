"""Splitting other people's Markdown into front matter and a flat list of blocks."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from review_loop.core.markdown import parse_markdown

_FRONT_MATTER = re.compile(r"\s*---+[ \t]*\n(?P<keys>(?:.*\n)*?)(?:---+|\.\.\.)[ \t]*(?:\n|$)")
_KEY = re.compile(r"(?m)^[\"']?([A-Za-z][\w-]*)[\"']?[ \t]*:(?!//)")
_KINDS = {
    "heading_open": "heading",
    "paragraph_open": "text",
    "blockquote_open": "text",
    "html_block": "text",
    "list_item_open": "item",
    "code_block": "indented",
    "fence": "code",
}


class MarkdownBlock(NamedTuple):
    kind: str  # A value of `_KINDS`.
    line: int  # Counted from 1.
    text: str  # Without its bullet or its `#`.
    level: int = 0  # For a heading, 1 to 6.
    bullet: str = ""  # For an item, the mark that the items of its list share, such as `-` or `.`.


def split_front_matter(text: str) -> tuple[Mapping[str, str], str]:
    """Return the values as typed, by lower-case key, and the rest of the text with its line numbers kept.

    It is not parsed as YAML, since Cursor itself writes `globs: *.py`, which no YAML parser accepts.
    """
    match = _FRONT_MATTER.match(text)
    if not match:
        return {}, text
    keys = re.sub(r"(?m)^[ \t]*#.*", "", match["keys"])
    if indent := re.match(r"\n*([ \t]+)", keys):
        keys = re.sub(rf"(?m)^{indent[1]}", "", keys)
    stray, *parts = _KEY.split(keys)
    if stray.strip():  # Prose between two horizontal rules, not front matter.
        return {}, text
    values = (re.sub(r"(?m)[ \t]#(?: .*)?$", "", value).strip() for value in parts[1::2])
    return dict(zip(map(str.lower, parts[::2]), values, strict=True)), "\n" * match[0].count("\n") + text[match.end() :]


def split_blocks(text: str) -> Iterator[MarkdownBlock]:
    """Yield the top-level blocks. Each item of a list is one, with whatever is nested in it."""
    lines = text.split("\n")
    tokens = parse_markdown(lines)
    for index, token in enumerate(tokens):
        kind = _KINDS.get(token.type)
        if not kind or not token.map or token.level != (1 if kind == "item" else 0):
            continue
        source = "\n".join(lines[slice(*token.map)])
        if kind == "heading":
            yield MarkdownBlock(kind, token.map[0] + 1, tokens[index + 1].content, int(token.tag[1]))
        else:
            lead = r"\A\s*(?:[-*+]|\d+[.)])\s*(?:\[[ xX]\] )?" if kind == "item" else r"(?m)^ {0,3}> ?"
            bullet = token.markup if kind == "item" else ""
            yield MarkdownBlock(kind, token.map[0] + 1, re.sub(lead, "", source).strip(), bullet=bullet)


def strip_comments(text: str) -> str:
    pattern = r"(?s)(`[^`\n]*`)|<!--(?:(?!<!--).)*?-->"
    return re.sub(pattern, lambda match: match[1] or "\n" * match[0].count("\n"), text)


def plain_text(text: str) -> str:
    pieces = re.split(r"(`[^`\n]*`)", re.sub(r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1", strip_comments(text)))
    pieces[::2] = [re.sub(r"(?<![/*])\*\*(?![/*])", "", piece) for piece in pieces[::2]]
    return " ".join("".join(pieces).split())
