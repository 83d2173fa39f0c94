"""Splitting Markdown into rules. A rule is a bullet, a paragraph or a heading, with its lists and examples."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from review_loop.lessons.importing.markdown import MarkdownBlock, plain_text, split_blocks
from review_loop.lessons.importing.wording import introduces_rules, is_negating, states_rule

_TAG = re.compile(r"</?\w[^<>]*>")
# What opens a part of the rule above it, and never a rule of its own.
_CAPTION = re.compile(
    r"(?i)\W*(?:(?:(?:bad|good|wrong|right|(?:in)?correct)(?: examples?)?|(?:for )?examples?|use(?: instead)?|instead"
    r"|why|reason|rationale|fix|how to fix|then|severity)\W*?(?::|$))"
)
# The end of a sentence that only its list completes.
_DANGLING = re.compile(r"(?i)\b(?:use|using|prefer|instead|then|with|via|like|such as|e\.g\.|example|order),?:$")
_MAX_ITEMS_OF_A_RULE = 6
_MIN_STATEMENT_WORDS = 4


class MarkdownRule(NamedTuple):
    line: int
    text: str
    heading: str = ""
    lead_in: str = ""  # Such as "Never:", above a list of rules.
    is_headline: bool = False  # Whether the heading is the rule, and `text` only explains it.


class _Section(NamedTuple):
    heading: MarkdownBlock
    body: list[MarkdownBlock]


def split_rules(text: str) -> Iterator[MarkdownRule]:
    sections = _sections(list(_blocks(text)))
    levels = _levels_of_rules(sections)
    next_levels = [*(each.heading.level for each in sections[1:]), 0]
    for (heading, body), next_level in zip(sections, next_levels, strict=True):
        if heading.level and not body:
            if next_level <= heading.level or states_rule(heading.text):
                yield MarkdownRule(heading.line, heading.text)
        elif heading.level and _is_one_rule(heading.text, body, heading.level in levels):
            yield MarkdownRule(heading.line, _joined(body), heading.text, is_headline=True)
        else:
            yield from _rules_under(heading.text, body)


def _sections(blocks: Sequence[MarkdownBlock]) -> list[_Section]:
    sections = [_Section(MarkdownBlock("heading", 0, ""), [])]
    for block in blocks:
        if block.kind != "heading":
            sections[-1].body.append(block)
        elif 1 < sections[-1].heading.level < block.level and _CAPTION.fullmatch(plain_text(block.text)):
            sections[-1].body.append(MarkdownBlock("text", block.line, f"{block.text.rstrip(':')}:"))
        else:
            sections.append(_Section(block, []))
    return sections


def _levels_of_rules(sections: Sequence[_Section]) -> set[int]:
    """The levels at which most headings are statements. There, a heading such as "Polling races" names a rule too."""
    votes = defaultdict(list)
    for heading, body in sections:
        if body:
            votes[heading.level].append(states_rule(heading.text) or _is_long(heading.text))
    return {level for level, cast in votes.items() if sum(cast) >= max(2, len(cast) / 2)}


def _is_one_rule(heading: str, body: Sequence[MarkdownBlock], is_among_rules: bool) -> bool:
    items = [block for block in body if block.kind == "item"]
    if len(items) > _MAX_ITEMS_OF_A_RULE or (items and introduces_rules(heading)):
        return False
    has_captions = any(_CAPTION.match(plain_text(block.text)) for block in (body[0], *items))
    return has_captions or states_rule(heading) or (is_among_rules and body[0].kind != "item")


def _rules_under(heading: str, body: Sequence[MarkdownBlock]) -> list[MarkdownRule]:
    rules: list[MarkdownRule] = []
    lead_in, at = "", 0
    while at < len(body):
        block, items = body[at], _list_after(body, at)
        if items and block.kind == "text" and _is_label(block.text) and not _is_completed_by(block.text, items):
            lead_in = block.text
        else:
            parts = [block, *items] if _is_completed_by(block.text, items) else [block]
            lead_in = lead_in if block.kind == "item" else ""
            if rules and _continues(rules[-1].text, block, body[at + 1 : at + 2]):
                rules[-1] = rules[-1]._replace(text=f"{rules[-1].text}\n\n{_joined(parts)}")
            else:
                text = _joined([block._replace(bullet=""), *parts[1:]])
                rules.append(MarkdownRule(block.line, text, heading, lead_in))
            at += len(parts) - 1
        at += 1
    return rules


def _list_after(body: Sequence[MarkdownBlock], at: int) -> list[MarkdownBlock]:
    """The items of a list that starts right after this block."""
    bullet = body[at + 1].bullet if at + 1 < len(body) else ""
    items = takewhile(lambda block: block.bullet == bullet, (body[each] for each in range(at + 1, len(body))))
    if bullet and bullet != body[at].bullet:
        return list(items)
    if bullet and _DANGLING.search(plain_text(body[at].text)):  # Its list was not indented, so it ends at a rule.
        return list(takewhile(lambda item: not (states_rule(item.text) or item.text.endswith((".", ":"))), items))
    return []


def _is_completed_by(lead_in: str, items: Sequence[MarkdownBlock]) -> bool:
    """Whether the list belongs to its lead-in, as after "Use:", and is not a list of rules, as after "Never:"."""
    flat = plain_text(lead_in)
    if not items or not _ends_in_colon(lead_in):
        return False
    if _DANGLING.search(flat) and not (is_negating(flat) and len(flat.split()) <= 3):
        return True
    are_rules = 2 * sum(states_rule(item.text) or item.text.endswith(".") for item in items) > len(items)
    if not _is_label(lead_in):
        return not are_rules or len(items) <= _MAX_ITEMS_OF_A_RULE
    return not are_rules and not (is_negating(flat) and len(flat.split()) <= 3)


def _continues(rule: str, block: MarkdownBlock, following: Sequence[MarkdownBlock]) -> bool:
    if block.kind != "text":
        return block.kind == "code"
    is_above_code = any(each.kind == "code" for each in following)
    is_caption = is_above_code and _is_label(block.text) and len(block.text.split()) <= 3
    return is_caption or _ends_in_colon(rule) or bool(_CAPTION.match(plain_text(block.text)))


def _is_label(text: str) -> bool:
    flat = plain_text(text)
    is_short_phrase = len(flat.split()) <= 5 and not flat.endswith(".")
    return len(flat) <= 160 and ". " not in flat and (_ends_in_colon(flat) or is_short_phrase)


def _ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "\uff1a"))


def _is_long(heading: str) -> bool:
    """Chinese and Japanese have no spaces, so two of their characters count as a word."""
    words = re.findall(r"[\u3040-\u9fff]{2}|[^\s\u3040-\u9fff]*[^\W\d\u3040-\u9fff]\S*", heading)
    return len(words) >= _MIN_STATEMENT_WORDS


def _joined(blocks: Sequence[MarkdownBlock]) -> str:
    pieces = (f"\n- {block.text}" if block.bullet else f"\n\n{block.text}" for block in blocks)
    return "".join(pieces).strip()


def _blocks(text: str) -> Iterator[MarkdownBlock]:
    for before, block in pairwise([MarkdownBlock("text", 0, ""), *split_blocks(text)]):
        if block.kind == "indented" and _ends_in_colon(before.text) and not re.match(r"(?:[-*+]|\d+[.)]) ", block.text):
            yield block._replace(kind="code")
        else:
            yield from _split_plain_text(block)


def _split_plain_text(block: MarkdownBlock) -> Iterator[MarkdownBlock]:
    """Split a block of plain text, as in many `.cursorrules`: indented, in tags, or with one rule on each line."""
    lines = [line.strip() for line in block.text.split("\n")]
    if block.kind == "indented" or (block.kind == "text" and _TAG.fullmatch(lines[0])):
        for part in split_blocks("\n".join("" if _TAG.fullmatch(line) else line for line in lines)):
            yield from _split_plain_text(part._replace(line=block.line + part.line - 1))
    elif block.kind == "text" and all(line[:1].isupper() or line[:1] == "\u2022" for line in lines):
        starts = [0, *(at for at in range(1, len(lines)) if not re.search(r"(?:[,:]|\b[a-z]{1,3})$", lines[at - 1]))]
        for start, stop in pairwise([*starts, len(lines)]):
            yield MarkdownBlock("text", block.line + start, "\n".join(lines[start:stop]).lstrip("\u2022 \t"))
    else:
        yield block
