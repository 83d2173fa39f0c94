"""Splits a plain-text or Markdown review into its separate points, each of which is scored as one comment."""

import re
from collections.abc import Iterator
from itertools import dropwhile, zip_longest
from typing import NamedTuple

from review_loop.scorecard.comments import filler
from review_loop.scorecard.comments.blocks import TextBlock, split_blocks

_SUMMARY = re.compile(
    r"(?:(?:overall|final|pr|review|key|code|change) )*(?:summary|overview|walkthrough|changes|verdict|conclusion"
    r"|assessment|overall|tl dr)(?: of (?:the )?changes)?"
)
_PRAISE = re.compile(
    r"strengths|positives?(?: \w+)?|pros|the good|good (?:parts|points|things)|what (?:\w+ ){1,2}(?:good|well|liked?)"
)
_REVIEW_TITLE = re.compile(r"(?i)\W*(?:(?:code|pr) review|review(?::| of| for))")
_LIST_TITLE = re.compile(r"\b(?:issue|finding|problem|bug|suggestion|comment|concern|thing|improvement|nit)s\b")
_FOLLOW_UP = re.compile(
    r"(?i)\W*(?:for (?:example|instance)|e\.g\.|to fix (?:this|it)|you (?:could|can) fix|(?:a|one|the) (?:\w+ )?fix\b"
    r"|something like|here(?:'s| is) (?:how|a fix)|https?://\S+$)"
)
_FILE_NAME = re.compile(r"\W{0,4}[\w./\\-]+\.\w+\W{0,4}")
_CLAUSE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<=[.!?;])\s+|(?<=[\u3002\uff1b])|\n")
_LIST_SEPARATOR = re.compile(r", | (?:or|and|[|/\u2022]) ")
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)")
_MAX_FAULT_KINDS = 4  # A point with more clauses that each name a new kind of fault is a list of guesses.


class _ReviewPoint(NamedTuple):
    blocks: list[TextBlock]
    section: str  # The heading above it, in plain words.

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)

    @property
    def only_describes(self) -> bool:
        return self.blocks[0].kind == "line" and filler.only_describes(self.text)


def split_points(text: str) -> list[str]:
    return [part for point in _findings(text) for part in _split_if_list(point)]


def split_finding(text: str) -> list[str]:
    """Keep one structured finding as one comment, but drop a sign-off and split a list of guesses."""
    return [] if filler.is_filler(text) and filler.has_all_clear(text) else _split_if_list(text)


def _findings(text: str) -> list[str]:
    blocks = list(split_blocks(text))
    if len(blocks) == 1 and blocks[0].kind == "code":  # The whole review is in a code fence.
        blocks = list(split_blocks(blocks[0].text[4:-4]))
    points = [point for point in _group(blocks) if not all(filler.is_filler(block.content) for block in point.blocks)]
    is_all_clear = any(filler.has_all_clear(block.text) for block in blocks if block.kind != "code")
    # Ignore a summary section only if the review has other content.
    ignore_summary = is_all_clear or any(not _SUMMARY.fullmatch(p.section) and not p.only_describes for p in points)
    points = [p for p in points if not _is_praise_or_summary(p.section, ignore_summary) or filler.reports_fault(p.text)]
    if is_all_clear and all(point.only_describes for point in points):
        return []
    if any(point.blocks[0].kind != "line" for point in points):  # Drop the lines that introduce a list.
        points = list(dropwhile(lambda point: point.only_describes and not filler.fault_kinds(point.text), points))
    return [point.text for point in points]


def _is_praise_or_summary(heading: str, includes_summary: bool) -> bool:
    return bool(_PRAISE.fullmatch(heading) or (includes_summary and _SUMMARY.fullmatch(heading)))


def _group(blocks: list[TextBlock]) -> Iterator[_ReviewPoint]:
    """Group blocks into points. A point includes the text under its heading, its nested items, code and fix."""
    point, section = list[TextBlock](), ""
    for block, following in zip_longest(blocks, blocks[1:]):
        if point and _belongs_to(block, point):
            point.append(block)
            continue
        if point:
            yield _ReviewPoint(point, section)
        if _is_section_title(block, following):
            point, section = [], filler.plain_words(block.text)
        else:
            point, section = [block], "" if block.kind == "heading" else section
    if point:
        yield _ReviewPoint(point, section)


def _is_section_title(block: TextBlock, following: TextBlock | None) -> bool:
    """Whether the block only names a file or a topic, rather than reporting a fault."""
    words, is_heading = filler.plain_words(block.text), block.kind == "heading"
    is_review_title = is_heading and following is not None and _REVIEW_TITLE.match(block.text)
    if is_review_title or _is_praise_or_summary(words, includes_summary=True) or _FILE_NAME.fullmatch(block.text):
        return block.kind != "item" or (following is not None and following.indent > block.indent)
    if block.field and not is_heading:
        return False
    if filler.is_title(block.text) or following is None or following.field or following.kind not in ("item", "heading"):
        return filler.is_title(block.text)
    if is_heading:
        return len(block.text.split()) < 4 or bool(_LIST_TITLE.search(words) and not filler.reports_fault(block.text))
    return block.kind == "line" and following.kind == "item" and block.text.endswith(":") and len(words.split()) < 9


def _belongs_to(block: TextBlock, point: list[TextBlock]) -> bool:
    first, last = point[0], point[-1]
    is_nested = block.indent > first.indent or first.kind == "heading"
    if block.field:  # A field that comes a second time starts the next finding.
        is_repeated = any(earlier.field == block.field for earlier in point[-20:])
        return bool(block.is_explanation or is_nested or first.field) and not is_repeated
    if block.kind == "heading" or filler.is_title(block.text):
        return False
    follows_on = last.kind == "quote" or (last.is_explanation and not last.content) or _FOLLOW_UP.match(block.text)
    return block.kind == "code" or is_nested or (block.kind != "item" and bool(follows_on))


def _split_if_list(point: str) -> list[str]:
    """Split a point that is really a list of guesses, even within one sentence, so that each guess is scored."""
    prose = _CODE.sub("", point).strip() or point.replace("```", "")
    clauses = [clause.strip() for clause in _CLAUSE_END.split(prose) if clause.strip()]
    unlabelled = [clause for clause in clauses if not TextBlock("line", clause).field]
    words, clause_count = len(prose.split()), max(len(unlabelled), len(clauses) - 8)
    has_too_many_clauses = clause_count > 14 or (clause_count > 5 and words < 7 * clause_count)
    if has_too_many_clauses or _count_new_faults(clauses) > _MAX_FAULT_KINDS:
        return [clause for clause in clauses if not filler.is_filler(clause)]
    items = [item.strip() for item in _LIST_SEPARATOR.split(prose) if item.strip()]
    is_list = (len(items) > 11 and words < 7 * len(items)) or _count_new_faults(items) > _MAX_FAULT_KINDS + 1
    return items if is_list else [point]


def _count_new_faults(clauses: list[str]) -> int:
    """Count the clauses that name only new kinds of fault. Return 0 if there are too few to exceed the limit."""
    seen, number = set[str](), 0
    for kinds in map(filler.fault_kinds, clauses if len(clauses) > _MAX_FAULT_KINDS else []):
        if kinds and seen.isdisjoint(kinds):
            number += 1
        seen |= kinds
    return number
