"""The points in a review that is plain text or Markdown. Each costs its reader some attention, so each is counted."""

import re
from collections.abc import Iterator
from itertools import dropwhile, zip_longest
from typing import NamedTuple

from review_loop.scorecard.comments.blocks import TextBlock, split_blocks
from review_loop.scorecard.comments.filler import (
    bare,
    faults_in,
    gives_all_clear,
    is_title,
    only_tells,
    says_nothing,
    worries,
)

_SUMMARY = re.compile(
    r"(?:(?:overall|final|pr|review|key|code|change) )*(?:summary|overview|walkthrough|changes|verdict|conclusion"
    r"|assessment|overall|tl dr)(?: of (?:the )?changes)?"
)
_PRAISE = re.compile(
    r"strengths|positives?(?: \w+)?|pros|the good|good (?:parts|points|things)|what (?:\w+ ){1,2}(?:good|well|liked?)"
)
_OF_A_REVIEW = re.compile(r"(?i)\W*(?:(?:code|pr) review|review(?::| of| for))")
_OF_A_LIST = re.compile(r"\b(?:issue|finding|problem|bug|suggestion|comment|concern|thing|improvement|nit)s\b")
_FOLLOW_UP = re.compile(
    r"(?i)\W*(?:for (?:example|instance)|e\.g\.|to fix (?:this|it)|you (?:could|can) fix|(?:a|one|the) (?:\w+ )?fix\b"
    r"|something like|here(?:'s| is) (?:how|a fix)|https?://\S+$)"
)
_FILE_NAME = re.compile(r"\W{0,4}[\w./\\-]+\.\w+\W{0,4}")
_CLAUSE = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<=[.!?;])\s+|(?<=[\u3002\uff1b])|\n")
_JOINT = re.compile(r", | (?:or|and|[|/\u2022]) ")
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)")
_MOST_FAULTS = 4  # Sentences of one point that each turn to a new kind of fault.


class _Point(NamedTuple):
    blocks: list[TextBlock]
    under: str  # The heading of its section, in bare words.

    @property
    def text(self) -> str:
        return "\n".join(each.text for each in self.blocks)

    @property
    def tells(self) -> bool:
        return self.blocks[0].kind == "line" and only_tells(self.text)


def split_points(text: str, *, is_one: bool = False) -> list[str]:
    """`is_one` says that the reviewer gave it as one finding, which is believed unless it is a list in disguise."""
    whole = [text] * (not (says_nothing(text) and gives_all_clear(text))) if is_one else _findings(text)
    return [part for each in whole for part in _unbundled(each)]


def _findings(text: str) -> list[str]:
    blocks = list(split_blocks(text))
    if len(blocks) == 1 and blocks[0].kind == "code":  # The whole review, in a fence.
        blocks = list(split_blocks(blocks[0].text[4:-4]))
    said = [x for x in _gathered(blocks) if not all(says_nothing(each.said) for each in x.blocks)]
    is_clear = any(gives_all_clear(each.text) for each in blocks if each.kind != "code")
    has_more = is_clear or any(not _SUMMARY.fullmatch(x.under) and not x.tells for x in said)
    kept = [x for x in said if not _is_aside(x.under, has_more) or worries(x.text)]  # A summary alone is the review.
    if is_clear and all(x.tells for x in kept):
        return []
    if any(x.blocks[0].kind != "line" for x in kept):
        kept = list(dropwhile(lambda x: x.tells and not faults_in(x.text), kept))  # What leads up to the list.
    return [x.text for x in kept]


def _is_aside(heading: str, has_more: bool) -> bool:
    return bool(_PRAISE.fullmatch(heading) or (has_more and _SUMMARY.fullmatch(heading)))


def _gathered(blocks: list[TextBlock]) -> Iterator[_Point]:
    """What explains a point goes with it: the text under its heading, its nested items, its code and its fix."""
    point, under = list[TextBlock](), ""
    for block, after in zip_longest(blocks, blocks[1:]):
        if point and _belongs(block, point):
            point.append(block)
            continue
        yield from [_Point(point, under)] * bool(point)
        is_section = _is_section(block, after)
        if block.kind == "heading" or is_section:
            under = bare(block.text) if is_section else ""
        point = [] if is_section else [block]
    yield from [_Point(point, under)] * bool(point)


def _is_section(block: TextBlock, after: TextBlock | None) -> bool:
    """It names a file or a topic, and no fault."""
    words, is_heading = bare(block.text), block.kind == "heading"
    is_masthead = is_heading and after is not None and _OF_A_REVIEW.match(block.text)
    if is_masthead or _is_aside(words, True) or _FILE_NAME.fullmatch(block.text):
        return block.kind != "item" or (after is not None and after.indent > block.indent)
    if block.field and not is_heading:
        return False
    if is_title(block.text) or after is None or after.field or after.kind not in ("item", "heading"):
        return is_title(block.text)
    if is_heading:
        return len(block.text.split()) < 4 or bool(_OF_A_LIST.search(words) and not worries(block.text))
    return block.kind == "line" and after.kind == "item" and block.text.endswith(":") and len(words.split()) < 9


def _belongs(block: TextBlock, point: list[TextBlock]) -> bool:
    lead = point[0]
    if block.field:  # A field that comes again starts the next finding.
        is_open = lead.kind == "heading" or lead.field or block.indent > lead.indent
        return bool(block.explains or is_open) and not any(each.field == block.field for each in point[-20:])
    if block.kind == "heading" or is_title(block.text):
        return False
    is_led_in = point[-1].kind == "quote" or (bool(point[-1].field) and not point[-1].said and point[-1].explains)
    is_nested = block.indent > lead.indent or lead.kind == "heading"
    return (
        block.kind == "code"
        or is_nested
        or (block.kind != "item" and (is_led_in or bool(_FOLLOW_UP.match(block.text))))
    )


def _unbundled(point: str) -> list[str]:
    """Fifty guesses are fifty points, though they come in one paragraph or one sentence."""
    prose = _CODE.sub("", point).strip() or point.replace("```", "")
    clauses = [each.strip() for each in _CLAUSE.split(prose) if each.strip()]
    plain = [each for each in clauses if not TextBlock("line", each).field]
    words, number = len(prose.split()), max(len(plain), len(clauses) - 8)
    if number > 14 or (number > 5 and words < 7 * number) or _turns(clauses) > _MOST_FAULTS:
        return [each for each in clauses if not says_nothing(each)]
    items = [each.strip() for each in _JOINT.split(prose) if each.strip()]
    return items if (len(items) > 11 and words < 7 * len(items)) or _turns(items) > _MOST_FAULTS + 1 else [point]


def _turns(clauses: list[str]) -> int:
    seen, turns = set[str](), 0
    for faults in map(faults_in, clauses if len(clauses) > _MOST_FAULTS else []):
        turns += bool(faults) and seen.isdisjoint(faults)
        seen |= faults
    return turns
