"""Reading a finding from another machine: a junior's note, a review comment as copied from a page, or JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Finding, Severity
from review_loop.core.findings.intake import MAX_FINDINGS_BYTES
from review_loop.core.findings.quotes import file_lines, find_quote
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.lessons.lesson import Pin, lesson_id
from review_loop.core.lessons.values import read_pin
from review_loop.core.lines import FILE_PATH, find_locations, find_range
from review_loop.core.markdown import parse_markdown
from review_loop.core.text import decode_prose, list_first, shorten

# These only recognise and strip a place, so they take a whole link and a malformed range. `core.lines` reads the lines.
_PERMALINK = r"https?://\S+/blob/\S+"
_NOTE_ITEM = re.compile(r"(?:#{1,6} +)?Item \d+\\?[.:] +(.*)")
_PLACE_OR_MARKUP = re.compile(
    rf"^\W*(?:[Ii]n )?(?:{_PERMALINK}|{FILE_PATH}(?:(?::|#L)\d[\dL\u2013-]*|\W+lines? [\d-]+|\W*$))\W*|\*\*|^[#>-]+ "
)
_GITHUB_UI_TEXT = re.compile(
    r"(?i)comment on lines? .*|\S+ (?:bot )?(?:commented|reviewed)\b.*|\S+\[bot\].*|.* ago|outdated|member|owner|bot"
    r"|collaborator|contributor|author|reply\W*|resolve conversation|@[\w-]+|\W*"
)


class PastedFinding(NamedTuple):
    finding: Finding  # `start` is 0 if only the quote says where it is.
    commit: str | None = None


def read_pasted(data: bytes, name: str, item: int | None, tree: Snapshot) -> PastedFinding:
    """Parse a pasted finding. `tree` is used to tell file names from other words, and code from prose."""
    if len(data) > MAX_FINDINGS_BYTES:
        raise Failure(f"{name} is over the limit of {MAX_FINDINGS_BYTES:,} bytes.", "give only the one comment")
    text = re.sub(r"\r\n?", "\n", decode_prose(data, name)).replace("\xa0", " ").strip("\n")
    if all(line.startswith(">") for line in text.split("\n") if line.strip()):  # Quoted in an email or a chat.
        text = re.sub(r"(?m)^> ?", "", text)
    found = list(_from_json(text, name) if re.match(r'\s*\[?\s*\{\s*"', text) else _from_text(text, tree))
    if not found:
        fix = "include the file and lines, as in billing/statement.py:12-14, or a permalink"
        raise Failure(f"{name} does not say which code it is about.", fix)
    if (item is None and len(found) > 1) or (item or 1) > len(found):
        listed = list_first((f"{number}: {shorten(x.finding.title, 60)}" for number, x in enumerate(found, 1)), 10)
        raise Failure(f"{name} holds these findings: {listed}.", "choose one with --item NUMBER")
    return found[(item or 1) - 1]


def _from_json(text: str, name: str) -> Iterator[PastedFinding]:
    try:
        document: Any = json.loads(text)
        for given in document if isinstance(document, list) else document.get("findings", [document]):
            end = int(given.get("end") or given.get("line") or given.get("original_line") or given["start"])
            finding = Finding(
                path=str(given["path"]),
                start=int(given.get("start") or given.get("start_line") or given.get("original_start_line") or end),
                end=end,
                severity=Severity(given.get("severity", "bug")),
                confidence=1.0,
                title=str(given.get("title") or _title(given.get("body", "").strip().split("\n"))),
                body=given.get("body", "").strip(),
                quote=str(given.get("code") or given.get("quote", "")),
                lessons=tuple(map(str, given.get("lessons", ()))),
            )
            yield PastedFinding(finding, given.get("commit_id" if given.get("line") else "original_commit_id"))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        fix = "give findings in review-loop's shape, or a review comment from GitHub's API"
        raise Failure(f"{name} is JSON of no shape that is known here.", fix) from None


def _from_text(text: str, tree: Snapshot) -> Iterator[PastedFinding]:
    lines, code_blocks = text.split("\n"), {}
    for token in parse_markdown(text.split("\n")):
        if token.type == "fence" and token.map:
            lines[token.map[0] : token.map[1]] = [""] * (token.map[1] - token.map[0])
            if token.info.strip() == "diff":
                code_blocks[token.map[0]] = "\n".join(re.findall(r"(?m)^[+ ](?!\+\+ )(.*)", token.content))
            elif token.info.strip() != "suggestion":
                code_blocks[token.map[0]] = token.content
    starts = [index for index, line in enumerate(lines) if _NOTE_ITEM.fullmatch(line.strip())] or [0]
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        prose = [line.strip() for line in lines[start:stop] if line.strip()]
        if place := _find_place(body := "\n".join(prose), tree):
            quote = next((code for index, code in code_blocks.items() if start <= index < stop), "")
            file = file_lines(tree, place.path) or []
            if place.start and not _NOTE_ITEM.fullmatch(prose[0]) and not find_quote(quote, file, 1):
                quote = ""  # In a comment, the block is a proposed fix. In a note, it is code not in this tree.
            code_lines = set(map(str.strip, file))
            severity = re.search(r"(?i)\b(?:severity\W+|\*\*)(blocker|bug|improvement|nitpick)\b", body)
            cites = re.search(r"(?im)^\W*cites:(.*)", body)
            cited = re.findall(r"L-(\d{1,9})", cites[1]) if cites else ()
            finding = Finding(
                path=place.path,
                start=place.start or 0,
                end=place.end or 0,
                severity=Severity(severity[1].lower() if severity else "bug"),
                confidence=1.0,
                title=_title([line for line in prose if line not in code_lines]),
                body=body,
                quote=quote,
                lessons=tuple(lesson_id(int(number)) for number in cited),
            )
            yield PastedFinding(finding, place.commit)


def _find_place(text: str, tree: Snapshot) -> Pin | None:
    if where := re.search(r"(?im)^\W*where: *(`+) ?(.+?) ?\1(?: at ([0-9a-f]{7,64}))?", text):
        with suppress(ValueError):
            return read_pin(where[2])._replace(commit=where[3])
    pins = []
    for link in re.findall(_PERMALINK, text):
        with suppress(ValueError):
            pins.append(read_pin(link.rstrip(").,>")))
    pins += [Pin(location.path, location.start, location.end) for location in find_locations(text)]
    start, end = find_range(text) or (None, None)
    pins += [Pin(path, start, end) for path in re.findall(rf"(?<![^\s`*(]){FILE_PATH}", text)]
    for pin in pins:
        matches = [path for path in tree.entries if f"/{path}".endswith(f"/{pin.path}")]
        if pin.path in matches or len(matches) == 1:
            return pin._replace(path=pin.path if pin.path in matches else matches[0])
    return next((pin for pin in pins if "/" in pin.path or pin.commit), None)  # It may be on another branch.


def _title(lines: list[str]) -> str:
    if lines and (item := _NOTE_ITEM.fullmatch(lines[0])):
        return re.sub(r"\\(\W|_)", r"\1", item[1])
    for line in lines:
        text = _PLACE_OR_MARKUP.sub("", line).strip()
        is_code = re.match(r"\d*\s*[+-]\s|\d+\s", line) or not re.search(r"[^\W\d]+ [^\W\d]+", text)
        if not is_code and not text.endswith(":") and not _GITHUB_UI_TEXT.fullmatch(text):
            return shorten(re.split(r"(?<=[.?!]) ", text)[0].removesuffix("."), 100)
    return "A review comment"
