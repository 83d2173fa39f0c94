"""A finding from another machine: in a junior's note, in a review comment as copied from a page, or in JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from markdown_it import MarkdownIt

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Finding, Severity
from review_loop.core.findings.intake import MAX_FINDINGS_BYTES
from review_loop.core.findings.quotes import file_lines, find_quote
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.lessons.lesson import Pin, lesson_id
from review_loop.core.lessons.values import read_pin
from review_loop.core.text import decode_prose, list_first, shorten

_PATH = r"(?:[\w.@\[\]-]+/)*[\w.\[\]-]+\.[A-Za-z]\w*"
_PLACE = rf"https?://\S+/blob/\S+|{_PATH}(?::|#L)\d+(?:[-\u2013]L?\d+)?"
_LINES = re.compile(r"(?i)\blines? [+R]?(\d{1,9})(?:\s*(?:to|[-\u2013])\s*[+R]?(\d{1,9}))?")
_ITEM = re.compile(r"(?:#{1,6} +)?Item \d+\\?[.:] +(.*)")
_CHROME = re.compile(
    r"(?i)comment on lines? .*|\S+ (?:bot )?(?:commented|reviewed)\b.*|\S+\[bot\].*|.* ago|outdated|member|owner|bot"
    r"|collaborator|contributor|author|reply\W*|resolve conversation|@[\w-]+|\W*"
)


class Pasted(NamedTuple):
    finding: Finding  # `start` is 0 if only the quote says where it is.
    commit: str | None = None


def read_pasted(data: bytes, name: str, item: int | None, tree: Snapshot) -> Pasted:
    """`tree` tells a file's name from other words, and its code from prose."""
    if len(data) > MAX_FINDINGS_BYTES:
        raise Failure(f"{name} is over the limit of {MAX_FINDINGS_BYTES:,} bytes.", "give only the one comment")
    text = re.sub(r"\r\n?", "\n", decode_prose(data, name)).replace("\xa0", " ").strip("\n")
    if all(line.startswith(">") for line in text.split("\n") if line.strip()):  # Quoted in a mail or a chat.
        text = re.sub(r"(?m)^> ?", "", text)
    found = list(_from_json(text, name) if re.match(r'\s*\[?\s*\{\s*"', text) else _from_text(text, tree))
    if not found:
        fix = "include the file and lines, as in billing/statement.py:12-14, or a permalink"
        raise Failure(f"{name} does not say which code it is about.", fix)
    if (item is None and len(found) > 1) or (item or 1) > len(found):
        listed = list_first((f"{at}: {shorten(each.finding.title, 60)}" for at, each in enumerate(found, 1)), 10)
        raise Failure(f"{name} holds these findings: {listed}.", "choose one with --item NUMBER")
    return found[(item or 1) - 1]


def _from_json(text: str, name: str) -> Iterator[Pasted]:
    try:
        document: Any = json.loads(text)
        for each in document if isinstance(document, list) else document.get("findings", [document]):
            end = int(each.get("end") or each.get("line") or each.get("original_line") or each["start"])
            start = int(each.get("start") or each.get("start_line") or each.get("original_start_line") or end)
            body, severity = each.get("body", "").strip(), Severity(each.get("severity", "bug"))
            title = each.get("title") or _title(body.split("\n"))
            quote, lessons = str(each.get("code") or each.get("quote", "")), tuple(map(str, each.get("lessons", ())))
            commit = each.get("commit_id" if each.get("line") else "original_commit_id")
            yield Pasted(
                Finding(str(each["path"]), start, end, severity, 1.0, str(title), body, quote, lessons), commit
            )
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        fix = "give findings in review-loop's shape, or a review comment from GitHub's API"
        raise Failure(f"{name} is JSON of no shape that is known here.", fix) from None


def _from_text(text: str, tree: Snapshot) -> Iterator[Pasted]:
    lines, fences = text.split("\n"), {}
    for token in MarkdownIt("commonmark").disable("inline").parse(text):
        if token.type == "fence" and token.map:
            lines[token.map[0] : token.map[1]] = [""] * (token.map[1] - token.map[0])
            if token.info.strip() == "diff":
                fences[token.map[0]] = "\n".join(re.findall(r"(?m)^[+ ](?!\+\+ )(.*)", token.content))
            elif token.info.strip() != "suggestion":
                fences[token.map[0]] = token.content
    starts = [at for at, line in enumerate(lines) if _ITEM.fullmatch(line.strip())] or [0]
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        prose = [line.strip() for line in lines[start:stop] if line.strip()]
        if place := _place("\n".join(prose), tree):
            quote = next((code for at, code in fences.items() if start <= at < stop), "")
            body, code = "\n".join(prose), file_lines(tree, place.path) or []
            if place.start and not _ITEM.fullmatch(prose[0]) and not find_quote(quote, code, 1):
                quote = ""  # In a comment it is the fix that is proposed. In a note it is code that we lack.
            known = set(map(str.strip, code))
            severity = re.search(r"(?i)\b(?:severity\W+|\*\*)(blocker|bug|improvement|nitpick)\b", body)
            cites = re.search(r"(?im)^\W*cites:(.*)", body)
            finding = Finding(
                place.path,
                place.start or 0,
                place.end or 0,
                Severity(severity[1].lower() if severity else "bug"),
                1.0,
                _title([line for line in prose if line not in known]),
                body,
                quote,
                tuple(lesson_id(int(each)) for each in re.findall(r"L-(\d{1,9})", cites[1] if cites else "")),
            )
            yield Pasted(finding, place.commit)


def _place(text: str, tree: Snapshot) -> Pin | None:
    if where := re.search(r"(?im)^\W*where: *(`+) ?(.+?) ?\1(?: at ([0-9a-f]{7,64}))?", text):
        with suppress(ValueError):
            return read_pin(where[2])._replace(commit=where[3])
    pins = []
    for typed in re.findall(_PLACE, text):
        with suppress(ValueError):
            pins.append(read_pin(typed.rstrip(").,>")))
    lines = _LINES.search(text)
    span = (int(lines[1]), max(int(lines[1]), int(lines[2] or 0))) if lines else (None, None)
    pins += [Pin(path, *span) for path in re.findall(rf"(?<![^\s`*(]){_PATH}", text)]
    for pin in pins:
        named = [path for path in tree.entries if f"/{path}".endswith(f"/{pin.path}")]
        if pin.path in named or len(named) == 1:
            return pin._replace(path=pin.path if pin.path in named else named[0])
    return next((pin for pin in pins if "/" in pin.path or pin.commit), None)  # It may be on a branch that is not out.


def _title(lines: list[str]) -> str:
    if lines and (item := _ITEM.fullmatch(lines[0])):
        return re.sub(r"\\(\W|_)", r"\1", item[1])
    for line in lines:
        said = re.sub(
            rf"^\W*(?:[Ii]n )?(?:{_PLACE}|{_PATH}(?:\W+lines? [\d-]+|\W*$))\W*|\*\*|^[#>-]+ ", "", line
        ).strip()
        is_code = re.match(r"\d*\s*[+-]\s|\d+\s", line) or not re.search(r"[^\W\d]+ [^\W\d]+", said)
        if not is_code and not said.endswith(":") and not _CHROME.fullmatch(said):
            return shorten(re.split(r"(?<=[.?!]) ", said)[0].removesuffix("."), 100)
    return "A review comment"
