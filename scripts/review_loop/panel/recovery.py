"""Recovering findings from an answer that is malformed or cut off, so that no bug is lost with it."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from review_loop.findings.model import Finding, Severity
from review_loop.lines import overlap
from review_loop.masking import mask
from review_loop.text import encodable, shorten

RECOVERED = "it was recovered from an answer that could not be read"  # The note on such a raw finding.
_FIELD = re.compile(
    r"""["'](path|start|end|severity|confidence|title|body|quote)["']\s*:\s*"""
    r"""(?:"((?:[^"\\]|\\.)*+)"?|'((?:[^'\\]|\\.)*+)'?|([\w.]+))""",
    re.DOTALL,
)
_SEVERITIES = {**{each.value: each for each in Severity}, "critical": Severity.BLOCKER}
_FIELDS_OF_A_FINDING = 4
_NEAR = 2  # Lines.


def findings_in(text: str) -> list[Finding]:
    """Whatever looks like a finding in text that need not be valid JSON. A repeated field starts the next one."""
    objects: list[dict[str, str]] = [{}]
    for name, double_quoted, single_quoted, bare in _FIELD.findall(text):
        if name in objects[-1]:
            objects.append({})
        objects[-1][name] = _unescaped(double_quoted) or single_quoted or bare
    # Code that a reply quotes may well have a `title` and a `body` of its own.
    likely = (x for x in objects if len(x) >= _FIELDS_OF_A_FINDING or x.get("severity", "").lower() in tuple(Severity))
    return [finding for fields in likely if (finding := recovered(fields))]


def recovered(fields: Mapping[str, object]) -> Finding | None:
    """A finding from fields that break the schema, or None if too few are there. An unknown severity may be a bug."""

    def text(name: str) -> str:
        return mask(encodable(str(fields.get(name) or ""))).strip()

    def line(name: str) -> int:
        digits = re.search(r"\d{1,9}", text(name))
        return int(digits[0]) if digits else 0

    severity = _SEVERITIES.get(text("severity").lower())
    if severity is None and sum(bool(text(name)) for name in ("path", "severity", "title", "body", "quote")) < 2:
        return None
    return Finding(
        path=text("path")[:4096].removeprefix("./"),
        start=line("start"),
        end=max(line("start"), line("end")),
        severity=severity or Severity.BUG,
        confidence=float(text("confidence")) if re.fullmatch(r"0(\.\d+)?|1(\.0+)?", text("confidence")) else 0.5,
        title=shorten(text("title") or text("body"), 300) or "A finding with no title",
        body=text("body")[:20_000],
        quote=text("quote")[:20_000],
    )


def restates(later: Finding, earlier: Finding) -> bool:
    """Whether a reviewer's later finding stands in for an earlier one, which may lack a path or lines."""
    if earlier.path and not f"/{later.path}".endswith(f"/{earlier.path}"):
        return False
    is_there = not earlier.start or overlap(later, earlier._replace(path=later.path), _NEAR)
    return later.title == earlier.title or (is_there and later.severity.rank <= earlier.severity.rank)


def _unescaped(text: str) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{text}"', strict=False))
    return text
