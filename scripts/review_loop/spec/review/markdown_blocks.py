"""The Markdown structure of a spec, as a flat list of blocks. Text is taken from the source, as it was typed."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from review_loop.core.errors import Failure
from review_loop.spec.review.wording import SCENARIO_STEP, SectionKind, section_kind, split_sentences

DIFF = re.compile(r"(?m)^[ \t]*(?:diff --git \S|@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@|--- \S.*\n[ \t]*\+\+\+ \S)")
_MAX_NESTING = 40
_LABEL_LEVEL = 7  # The heading level of a bold line or a bare section name: below `######`.
_COMMENT = re.compile(r"(`[^`\n]*`)|<!--(.*?)-->", re.DOTALL)
_HTML_TAG = re.compile(
    r"(?i)</?(?:details|summary|div|p|br|b|i|em|strong|ul|ol|li|h[1-6]|table|t[rdh]|thead|tbody)\b[^<>]*>"
)
_BULLET = re.compile(r"(?m)^([ \t]*)(?:[\u2022\u25e6\u25aa\u2023\u25cf\u00b7][ \t]*|[\u2013\u2014][ \t]+|-(?=[A-Z]))")
_CHECKBOX = re.compile(r"^(?:\[[ xX]?\]|[\u2610\u2611\u2705])\s*")


class BlockKind(Enum):
    HEADING = "heading"
    SENTENCE = "sentence"
    ITEM = "item"
    ROW = "row"
    CODE = "code"
    DIFF = "diff"
    COMMENT = "comment"


class SpecBlock(NamedTuple):
    kind: BlockKind
    text: str
    line: int
    depth: int = 0  # The list nesting depth. For a heading, its level.


def read_blocks(text: str) -> list[SpecBlock]:
    text = re.sub(r"\r\n?", "\n", text).replace("\xa0", " ").replace("\u200b", "").replace("\ufeff", "")
    text = _BULLET.sub(r"\1- ", textwrap.dedent(text))
    if front := re.match(r"---\n((?:[\w-]+:.*\n)(?:[\w -].*\n)*?)---\n", text):
        body = _parse(text[front.end() :], offset=front[0].count("\n"), depth=0)
        return [SpecBlock(BlockKind.COMMENT, front[1].strip(), line=2), *body]
    return list(_parse(text, offset=0, depth=0))


def _parse(text: str, offset: int, depth: int, html: bool = True) -> Iterator[SpecBlock]:
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING + 5, "html": html}).enable("table")
    # A line such as `[a]: b` would be taken for a link's definition, and vanish.
    tokens = parser.disable(["inline", "reference"]).parse(text)
    if any(token.level >= _MAX_NESTING for token in tokens):  # Past its limit the parser drops text.
        raise Failure("the spec's lists or quotes are nested too deeply to read.", "flatten them")
    return _walk(SyntaxTreeNode(tokens).children, text.split("\n"), offset, depth)


def _walk(nodes: Sequence[SyntaxTreeNode], source: list[str], offset: int, depth: int) -> Iterator[SpecBlock]:
    for node in nodes:
        start, stop = node.map or (0, 0)
        line = offset + start + 1
        if node.type in ("heading", "paragraph"):
            text, comments = _split_off_comments(node.children[0].content, line)
            yield from comments
            if node.type == "heading" and "\n" not in text:
                yield SpecBlock(BlockKind.HEADING, text.strip(), line, int(node.tag[1]))
            else:  # Markdown takes several lines above a `---` for one heading, but they are a paragraph.
                yield from _paragraph(text, line, depth)
        elif node.type == "html_block":
            text, comments = _split_off_comments(node.content, line)
            yield from comments
            yield from _parse(re.sub(r"(?m)^[ \t]+", "", _HTML_TAG.sub(" ", text)), line - 1, depth, html=False)
        elif node.type == "table":
            yield from _table_rows(source[start:stop], line, depth)
        elif node.type == "code_block" and re.match(r"\s*(?:[-*+]|\d+[.)]) ", node.content):
            yield from _parse(textwrap.dedent(node.content).lstrip(" \t"), line - 1, depth)
        elif node.type in ("fence", "code_block"):
            first_line = line + 1 if node.type == "fence" else line
            if node.info.strip().lower() in ("diff", "patch", "suggestion") or DIFF.search(node.content):
                yield SpecBlock(BlockKind.DIFF, node.content.rstrip(), first_line, depth)
            else:
                yield from _code(node.content, first_line, depth)
        else:
            yield from _walk(node.children, source, offset, depth + 1 if node.type == "list_item" else depth)


def _split_off_comments(text: str, line: int) -> tuple[str, list[SpecBlock]]:
    comments = [
        SpecBlock(BlockKind.COMMENT, " ".join(found[2].split()), line + text.count("\n", 0, found.start()))
        for found in _COMMENT.finditer(text)
        if found[2] and found[2].strip()
    ]
    return _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text), comments


def _paragraph(text: str, line: int, depth: int) -> Iterator[SpecBlock]:
    lines = [" ".join(row.removesuffix("\\").split()) for row in text.split("\n")]
    if depth:
        yield SpecBlock(BlockKind.ITEM, _CHECKBOX.sub("", " ".join(filter(None, lines))), line, depth)
        return
    start = 0
    for index, each in enumerate([*lines, None]):
        is_title = each is not None and _is_title(each, is_alone=len(lines) == 1)
        is_step = each and SCENARIO_STEP.match(each) and (index == 0 or each.lstrip("*_")[:1].isupper())
        if each is None or is_title or is_step:
            for at, sentence in split_sentences(lines[start:index]):
                yield SpecBlock(BlockKind.SENTENCE, sentence, line + start + at)
            start = index + 1 if is_title else index
        if each and is_title:
            yield SpecBlock(BlockKind.HEADING, each, line + index, _LABEL_LEVEL)


def _is_title(line: str, is_alone: bool) -> bool:
    is_bold = is_alone and re.fullmatch(r"(\*\*|__)[^*_.]{1,60}\1:?", line) and not SCENARIO_STEP.match(line)
    is_named = len(line) < 80 and not line.lstrip("*_")[:1].islower() and section_kind(line) is not SectionKind.PLAIN
    return bool(is_bold) or (is_named and not line.endswith("."))


def _table_rows(lines: list[str], line: int, depth: int) -> Iterator[SpecBlock]:
    # Split the source lines ourselves, because the parser drops the extra cells of a row longer than the header.
    header, _, *rows = (
        [cell.strip() for cell in re.split(r"(?<!\\)\|", row.lstrip("> \t").rstrip().strip("|"))] for row in lines
    )
    for index, row in enumerate(rows):
        names = [*header, *[""] * len(row)]
        cells = [f"{name}: {cell}" if name else cell for name, cell in zip(names, row, strict=False) if cell]
        yield SpecBlock(BlockKind.ROW, "; ".join(cells), line + 2 + index, depth)
    if unused := [name for at, name in enumerate(header) if name and not any(any(row[at : at + 1]) for row in rows)]:
        yield SpecBlock(BlockKind.COMMENT, " | ".join(unused), line)


def _code(text: str, line: int, depth: int) -> Iterator[SpecBlock]:
    lines = [row.strip() for row in text.split("\n")]
    if {"When", "Then"} <= {row.partition(" ")[0] for row in lines}:  # Gherkin is read line by line.
        for index, each in enumerate(lines):
            kind = BlockKind.ROW if each.startswith("|") else BlockKind.SENTENCE
            if each.startswith(("Feature:", "Background:", "Rule:")):
                heading = each.replace("Background:", "Background for all:")  # Its steps are requirements.
                yield SpecBlock(BlockKind.HEADING, heading, line + index, _LABEL_LEVEL)
            else:
                yield SpecBlock(BlockKind.COMMENT if each.startswith(("#", "@")) else kind, each, line + index)
    else:
        yield SpecBlock(BlockKind.CODE, text.rstrip(), line, depth)
