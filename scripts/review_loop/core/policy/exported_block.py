"""The block that `lessons export` keeps in other tools' files. It is a copy, so nothing of ours reads it (R6)."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.markdown import parse_markdown
from review_loop.core.regexes import lazy_regex

START, END = "review-loop:lessons:start", "review-loop:lessons:end"
HEADING = "## Review lessons"
COPIED = f"The team's lessons, copied from {LESSONS_FILE}."
_MARKER = r"(?<![^\r\n])(?P<indent>[ \t]*){}[ \t]*review-loop:lessons:(?P<side>start|end)\b{}(?![^\r\n])\r?\n?"
_IN_MARKDOWN = re.compile(_MARKER.format("<!--", r"(?:(?!-->)[^\r\n])*-->[ \t]*"))
_IN_YAML = lazy_regex(_MARKER.format("#", r"[^\r\n]*"))
_COPY = re.compile(rf"(?m)^(?:{HEADING}\s+)?{re.escape(COPIED)}.*(?:\s+- \*\*L-\d.*)*")


class ExportMarker(NamedTuple):
    is_start: bool
    span: tuple[int, int]  # Its whole line, which holds nothing else.
    indent: str


def yaml_markers(text: str) -> list[ExportMarker]:
    return [_marker(found) for found in _IN_YAML.finditer(text)]


def markdown_markers(text: str) -> list[ExportMarker]:
    """A marker inside a code block is the team's example, and is left out."""
    return [_marker(found) for found in _matches_outside(_code_blocks(text), _IN_MARKDOWN, text)]


def unmarked_copies(text: str) -> list[tuple[int, int]]:
    """Find exported lessons in Markdown that have lost both markers, so that no export would update them."""
    marked = [range(*span) for span in _marked_spans(text)]
    return [found.span() for found in _matches_outside([*_code_blocks(text), *marked], _COPY, text)]


def exported_spans(text: str) -> list[tuple[int, int]]:
    """Where a marker is lost, the spans take in all that might be the block."""
    return sorted([*_marked_spans(text), *unmarked_copies(text)])


def without_export(text: str, *, keep_lines: bool = False) -> str:
    for start, stop in reversed(exported_spans(text)):
        text = text[:start] + "\n" * (text.count("\n", start, stop) if keep_lines else 0) + text[stop:]
    return text


def has_damaged_markers(text: str) -> bool:
    sides = [marker.is_start for marker in _markers_to_skip(text)]
    return sides not in ([], [True, False]) or bool(unmarked_copies(text))


def _marked_spans(text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    opened = None
    for marker in _markers_to_skip(text):
        if marker.is_start:
            opened = marker.span[0] if opened is None else opened
            continue
        if opened is None:
            last = spans[-1][1] if spans else 0
            opened = max(last, text.rfind(HEADING, last, marker.span[0]))
        spans.append((opened, marker.span[1]))
        opened = None
    return spans if opened is None else [*spans, (opened, len(text))]


def _markers_to_skip(text: str) -> list[ExportMarker]:
    """Include markers in a code block that holds an export, since an unclosed fence may have swallowed it."""
    examples = [block for block in _code_blocks(text) if COPIED not in text[block.start : block.stop]]
    return [_marker(found) for found in _matches_outside(examples, _IN_MARKDOWN, text)]


def _code_blocks(text: str) -> list[range]:
    if "review-loop:lessons:" not in text and COPIED not in text:
        return []
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    tokens = parse_markdown(text.replace("\r", "").split("\n"))
    maps = (token.map for token in tokens if token.type in ("fence", "code_block") and token.map)
    return [range(starts[first], starts[stop]) for first, stop in maps]


def _matches_outside(spans: Sequence[range], pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    return [found for found in pattern.finditer(text) if not any(found.start() in span for span in spans)]


def _marker(found: re.Match[str]) -> ExportMarker:
    return ExportMarker(found["side"] == "start", found.span(), found["indent"])
