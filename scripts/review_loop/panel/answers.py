"""Parsing the answers of reviewers, validators and the triage. Anything else in a reply is ignored (R8).

Readable parts of a malformed or cut-off answer are recovered, so that no bug is lost.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import replace

from review_loop.core.findings.finding import Finding, Severity, plain_keyword
from review_loop.core.findings.intake import finding_from_json
from review_loop.core.json_input import schema_errors
from review_loop.core.lessons.lesson import parse_id
from review_loop.core.lines import overlap
from review_loop.core.masking import mask
from review_loop.core.models.answers import MalformedAnswer, answer_field, final_objects, require_final_text
from review_loop.core.text import escape_surrogates, shorten
from review_loop.panel.review import ValidatorOutcome

_OUTCOME = re.compile(r'"outcome"\s*:\s*"(\w+)"')
_FIELD = re.compile(
    r"""["'](path|start|end|severity|confidence|title|body|quote)["']\s*:\s*"""
    r"""(?:"((?:[^"\\]|\\.)*+)"?|'((?:[^'\\]|\\.)*+)'?|([\w.]+))""",
    re.DOTALL,
)
_SEVERITIES = {**{severity.value: severity for severity in Severity}, "critical": Severity.BLOCKER}
_DRAFT_ERROR = "It holds findings outside its last list of `findings`. Give one object, with every finding that stands."


class ReviewerAnswer(NamedTuple):
    findings: Sequence[Finding]
    problem: str = ""  # If set, the answer is incomplete, though its valid findings are kept.
    damaged: Sequence[Finding] = ()  # What could be recovered of invalid findings.
    drafts: Sequence[Finding] = ()  # Bugs that the reply gives only outside its answer.


def read_findings(reply: str) -> ReviewerAnswer:
    text = ""
    try:
        objects = final_objects(text := require_final_text(reply), "findings")
    except MalformedAnswer as error:
        return ReviewerAnswer([], str(error), damaged=_scan_for_findings(text))
    lists = [found.value["findings"] for found in objects]
    if not all(isinstance(listed, list) for listed in lists):
        return ReviewerAnswer([], "`findings` must be a list.", damaged=_scan_for_findings(text))
    findings, problems, damaged = list[Finding](), list[str](), list[Finding]()
    for index, item in enumerate(_normalised(item) for listed in lists for item in listed):
        if errors := schema_errors({"findings": [item]}, "findings-input", "findings"):
            problems += [error.replace("[0]", f"[{index}]", 1) for error in errors]
            damaged += _recover(item) if isinstance(item, dict) else _scan_for_findings(json.dumps(item))
        else:
            findings.append(finding_from_json(item))
    # A finding outside the final list may be a withdrawn draft or part of the answer, so the model is asked which.
    other_values = [value for found in objects for key, value in found.value.items() if key != "findings"]
    elsewhere = (text[: objects[0].start], text[objects[-1].end :], json.dumps(other_values))
    if drafts := missing_defects([x for part in elsewhere for x in _scan_for_findings(part)], [*findings, *damaged]):
        problems.append(_DRAFT_ERROR)
    return ReviewerAnswer(findings, shorten("; ".join(problems), 1500), damaged=damaged, drafts=drafts)


def unfinished_findings(reply: str) -> list[Finding]:
    """Return the findings in a cut-off reply, unless prose follows them, in which case they may be a draft."""
    answer = read_findings(reply)
    ends_with_answer = reply.rstrip().removesuffix("```").rstrip().endswith("}")
    return [*answer.findings, *answer.damaged] if ends_with_answer or not answer.findings else []


def missing_defects(drafts: Sequence[Finding], final: Sequence[Finding]) -> list[Finding]:
    return [draft for draft in drafts if draft.is_defect and not any(restates(later, draft) for later in final)]


def restates(later: Finding, earlier: Finding) -> bool:
    """Whether `later` replaces the same reviewer's draft or damaged finding, which may lack a path or lines."""
    if earlier.path and not f"/{later.path}".endswith(f"/{earlier.path}"):
        return False
    is_nearby = not earlier.start or overlap(later, replace(earlier, path=later.path), near=2)
    return later.title == earlier.title or (is_nearby and later.severity.rank <= earlier.severity.rank)


def read_outcome(reply: str) -> tuple[ValidatorOutcome, str]:
    last = final_objects(text := require_final_text(reply), "outcome")[-1]
    outcome, reason = str(last.value["outcome"]).strip().lower(), last.value.get("reason")
    # A draft may come before the answer, but a rejection loses the finding, so it has to be the only outcome given.
    rest = text[last.end :] + (text[: last.start] if outcome == ValidatorOutcome.REJECTED else "")
    if any(other.lower() != outcome for other in _OUTCOME.findall(rest)):
        raise MalformedAnswer("It gives two outcomes. Give only one object, with the outcome that stands.")
    if outcome not in tuple(ValidatorOutcome) or not isinstance(reason, str) or not reason.strip():
        allowed = ", ".join(ValidatorOutcome)
        raise MalformedAnswer(f"`outcome` must be one of {allowed}, and `reason` must say what you checked.")
    return ValidatorOutcome(outcome), shorten(mask(escape_surrogates(reason)), 1500)


def read_order(reply: str, length: int) -> list[int]:
    """Return the triage's order as indexes, each once. Numbers out of range are dropped, so it can add nothing."""
    order = answer_field(reply, "order")
    if not isinstance(order, list):
        raise MalformedAnswer("`order` must be a list of numbers.")
    return list(dict.fromkeys(number - 1 for number in order if type(number) is int and 0 < number <= length))


def _normalised(item: object) -> Any:
    """Fix unambiguous format mistakes in a finding, which are not worth another turn."""
    if not isinstance(item, dict):
        return item
    fields = {name: value for name, value in item.items() if value is not None}
    fields |= {name: mask(escape_surrogates(value)) for name, value in fields.items() if isinstance(value, str)}
    if isinstance(fields.get("severity"), str):
        fields["severity"] = plain_keyword(fields["severity"])
    fields |= {name: int(fields[name]) for name in ("start", "end") if re.fullmatch(r"\d{1,9}", str(fields.get(name)))}
    if isinstance(cited := fields.get("lessons"), list):
        fields["lessons"] = [(parse_id(x) or escape_surrogates(x)) if isinstance(x, str) else x for x in cited]
    return {"end": fields.get("start")} | fields


def _scan_for_findings(text: str) -> list[Finding]:
    """Extract findings from text that need not be valid JSON. A repeated field name starts the next finding."""
    objects: list[dict[str, str]] = [{}]
    for name, double_quoted, single_quoted, bare in _FIELD.findall(text):
        if name in objects[-1]:
            objects.append({})
        objects[-1][name] = _unescaped(double_quoted) or single_quoted or bare
    # Require four fields or a severity, since quoted code may have a `title` and a `body` of its own.
    likely = (fields for fields in objects if len(fields) >= 4 or Severity.named(fields.get("severity")))
    return [finding for fields in likely for finding in _recover(fields)]


def _recover(fields: Mapping[str, object]) -> Iterator[Finding]:
    """Yield a finding from fields that break the schema, unless there are too few. The default severity is bug."""

    def text(name: str) -> str:
        return mask(escape_surrogates(str(fields.get(name) or ""))).strip()

    def line(name: str) -> int:
        digits = re.search(r"\d{1,9}", text(name))
        return int(digits[0]) if digits else 0

    severity = _SEVERITIES.get(plain_keyword(text("severity")))
    if severity is None and sum(bool(text(name)) for name in ("path", "severity", "title", "body", "quote")) < 2:
        return
    yield Finding(
        path=text("path")[:4096].removeprefix("./"),
        start=line("start"),
        end=max(line("start"), line("end")),
        severity=severity or Severity.BUG,
        confidence=float(text("confidence")) if re.fullmatch(r"0(\.\d+)?|1(\.0+)?", text("confidence")) else 0.5,
        title=shorten(text("title") or text("body"), 300) or "A finding with no title",
        body=text("body")[:20_000],
        quote=text("quote")[:20_000],
    )


def _unescaped(text: str) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{text}"', strict=False))
    return text
