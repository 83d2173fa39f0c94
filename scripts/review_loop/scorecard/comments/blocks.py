"""A review's text as headings, items, lines and code. A Markdown parser would join findings printed one to a line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_ITEM = re.compile(r"(\s*)(?:[-*+\u2022]|\d{1,3}[.)])\s+")
_HEADING = re.compile(r"#{1,6}\s+|(?:\d{1,3}[.)]\s+|`[\d-]+`: )?\*\*[^*]+\*\*:?\s*$")
_FENCE = re.compile(r"\s*(```|~~~)")
_RULE = re.compile(r"[\W_]*|\s*</?\w+>\s*")
_TABLE_HEAD = re.compile(r"(?m)^\|.*\n\|[-:| ]+$")
_HIDDEN = re.compile(r"(?ms)^<!--.*?(?:-->|\Z)")
_ELEMENT = re.compile(r"(?m)^([ \t]*)<(\w+)>(.*)</\2>[ \t]*$")
_NUMBERED_LINE = re.compile(r"\s+(?:[\w./-]{1,200}:\d|\d+:\d+\s|[Ll]ines? \d+:)")
_EXCERPT = re.compile(r"\s*\d*\s?\|(?:\s[^|]*)?$")  # The source, as a compiler shows it.
_OPEN_END = re.compile(r"(?:,|\b(?:an?|the|of|to|in|on|and|or|is|with|for|by|that|raises|throws))$")
_WRAPPED = 55  # A shorter line did not end for want of room.

# The fields of one finding. Those of the first kind may follow any point, and those of the second may start one.
_EXPLAINING = "fix|suggestion|recommendation|solution|help|why|reason|impact|severity|confidence|example|evidence"
_PLACING = "file|path|lines?|location|where|category|type|priority"
_FIELD = re.compile(
    rf"(?i)\W{{0,6}}(?:suggested )?(?:({_EXPLAINING})|({_PLACING}|title|issue|problem|description|details|explanation))"
    r"\W{0,3}:\W*"
)
_DETAIL = re.compile(rf"{_PLACING}|severity|confidence")


class TextBlock(NamedTuple):
    kind: str  # heading, item, line, quote or code.
    text: str
    indent: int = 0

    @property
    def field(self) -> str:
        named = _FIELD.match(self.text + ":" * (self.kind == "heading"))
        return (named[1] or named[2]).lower() if named else ""

    @property
    def explains(self) -> bool:
        return bool(re.fullmatch(_EXPLAINING, self.field))

    @property
    def said(self) -> str:
        """Without its field's name. A place or a severity alone says nothing."""
        named = _FIELD.match(self.text)
        is_detail = _DETAIL.fullmatch(self.field) and len(self.text.split()) < 5
        return "" if is_detail else self.text[named.end() if named else 0 :]


def split_blocks(text: str) -> Iterator[TextBlock]:
    text = _ELEMENT.sub(_untagged, _TABLE_HEAD.sub("", _HIDDEN.sub("", text)))
    lines, open_block, before = iter(text.split("\n")), None, ""
    for line in lines:
        item, indent, block = _ITEM.match(line), len(line) - len(line.lstrip()), None
        if fence := _FENCE.match(line):
            block = TextBlock("code", "\n".join(["```", *_fenced(lines, fence[1]), "```"]))
        elif _HEADING.match(line):
            block = TextBlock("heading", line.strip("#* :"))
        elif item:
            block = TextBlock("item", line[item.end() :], indent)
        elif open_block and before and _goes_on(before, line):
            joint = "\n" if indent and line[indent].isupper() and not _OPEN_END.search(before[-10:]) else " "
            open_block, before = open_block._replace(text=f"{open_block.text}{joint}{line.strip()}"), line
            continue
        elif not _RULE.fullmatch(line):
            kind = "quote" if line[0] == ">" else "item" if line[0] == "|" or _NUMBERED_LINE.match(line) else "line"
            block = TextBlock(kind, line.strip(), indent)
        yield from filter(None, [open_block])
        open_block, before = block, line if block and block.kind in ("item", "line") else ""
    yield from filter(None, [open_block])


def _untagged(element: re.Match[str]) -> str:
    return element[1] + (f"{element[2]}: {element[3]}" if _FIELD.match(f"{element[2]}:") else element[3])


def _goes_on(before: str, line: str) -> bool:
    if not line.strip() or _NUMBERED_LINE.match(line) or _FIELD.match(line):
        return False
    is_cut = line[0].islower() and before[-1] not in ".!?" and ":" not in line[:60]
    is_wrapped = len(before) >= _WRAPPED and bool(is_cut or _OPEN_END.search(before[-10:]))
    return line[0].isspace() or is_wrapped or bool(_EXCERPT.match(line))


def _fenced(lines: Iterator[str], mark: str) -> list[str]:
    inside = []
    for line in lines:
        if line.strip().startswith(mark):
            break
        inside.append(line)
    return inside
