"""Splits a review into headings, items, lines and code. A Markdown parser would merge adjacent one-line findings."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

_ITEM = re.compile(r"(\s*)(?:[-*+\u2022]|\d{1,3}[.)])\s+")
_HEADING = re.compile(r"#{1,6}\s+|(?:\d{1,3}[.)]\s+|`[\d-]+`: )?\*\*[^*]+\*\*:?\s*$")
_CODE_FENCE = re.compile(r"\s*(```|~~~)")
_SEPARATOR = re.compile(r"[\W_]*|\s*</?\w+>\s*")
_TABLE_HEAD = re.compile(r"(?m)^\|.*\n\|[-:| ]+$")
_HTML_COMMENT = re.compile(r"(?ms)^<!--.*?(?:-->|\Z)")
_XML_ELEMENT = re.compile(r"(?m)^([ \t]*)<(\w+)>(.*)</\2>[ \t]*$")
_NUMBERED_LINE = re.compile(r"\s+(?:[\w./-]{1,200}:\d|\d+:\d+\s|[Ll]ines? \d+:)")
_SOURCE_EXCERPT = re.compile(r"\s*\d*\s?\|(?:\s[^|]*)?$")  # The source, as a compiler shows it.
_DANGLING_END = re.compile(r"(?:,|\b(?:an?|the|of|to|in|on|and|or|is|with|for|by|that|raises|throws))$")
_MIN_WRAPPED_LENGTH = 55  # A shorter line was not ended by word wrap.

# Field names, as in "Fix:" and "File:". An explanation field may follow any point; a location field may start one.
_EXPLANATION = "fix|suggestion|recommendation|solution|help|why|reason|impact|severity|confidence|example|evidence"
_LOCATION = "file|path|lines?|location|where|category|type|priority"
_FIELD = re.compile(
    rf"(?i)\W{{0,6}}(?:suggested )?(?:({_EXPLANATION})"
    rf"|({_LOCATION}|title|issue|problem|description|details|explanation))\W{{0,3}}:\W*"
)
_METADATA_FIELD = re.compile(rf"{_LOCATION}|severity|confidence")


class TextBlock(NamedTuple):
    kind: str  # One of heading, item, line, quote and code.
    text: str
    indent: int = 0

    @property
    def field(self) -> str:
        match = _FIELD.match(f"{self.text}:" if self.kind == "heading" else self.text)
        return (match[1] or match[2]).lower() if match else ""

    @property
    def is_explanation(self) -> bool:
        return bool(re.fullmatch(_EXPLANATION, self.field))

    @property
    def content(self) -> str:
        """The text without its field's name. It is empty for a mere location or severity."""
        match = _FIELD.match(self.text)
        is_metadata = _METADATA_FIELD.fullmatch(self.field) and len(self.text.split()) < 5
        return "" if is_metadata else self.text[match.end() if match else 0 :]


def split_blocks(text: str) -> Iterator[TextBlock]:
    text = _XML_ELEMENT.sub(_without_tags, _TABLE_HEAD.sub("", _HTML_COMMENT.sub("", text)))
    lines, open_block, previous = iter(text.split("\n")), None, ""
    for line in lines:
        item, indent, block = _ITEM.match(line), len(line) - len(line.lstrip()), None
        if fence := _CODE_FENCE.match(line):
            code = takewhile(re.compile(rf"(?!\s*{fence[1]})").match, lines)  # This also consumes the closing fence.
            block = TextBlock("code", "\n".join(["```", *code, "```"]))
        elif _HEADING.match(line):
            block = TextBlock("heading", line.strip("#* :"))
        elif item:
            block = TextBlock("item", line[item.end() :], indent)
        elif open_block and previous and _is_continuation(previous, line):
            is_new_sentence = indent and line[indent].isupper() and not _DANGLING_END.search(previous[-10:])
            separator = "\n" if is_new_sentence else " "
            open_block, previous = open_block._replace(text=open_block.text + separator + line.strip()), line
            continue
        elif not _SEPARATOR.fullmatch(line):
            kind = "quote" if line[0] == ">" else "item" if line[0] == "|" or _NUMBERED_LINE.match(line) else "line"
            block = TextBlock(kind, line.strip(), indent)
        yield from filter(None, [open_block])
        open_block, previous = block, line if block and block.kind in ("item", "line") else ""
    yield from filter(None, [open_block])


def _without_tags(element: re.Match[str]) -> str:
    return element[1] + (f"{element[2]}: {element[3]}" if _FIELD.match(f"{element[2]}:") else element[3])


def _is_continuation(previous: str, line: str) -> bool:
    if not line.strip() or _NUMBERED_LINE.match(line) or _FIELD.match(line):
        return False
    is_mid_sentence = line[0].islower() and previous[-1] not in ".!?" and ":" not in line[:60]
    is_wrapped = len(previous) >= _MIN_WRAPPED_LENGTH and (is_mid_sentence or _DANGLING_END.search(previous[-10:]))
    return bool(line[0].isspace() or is_wrapped or _SOURCE_EXCERPT.match(line))
