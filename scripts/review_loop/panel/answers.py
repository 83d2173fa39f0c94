"""Recovering findings from an answer that is malformed or cut off, so that no bug is lost with it.

Reading a model's final answer. Whatever else it says, such as reasoning or a verdict, is not read (R8).
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from review_loop.core.findings.finding import Finding, Severity
from review_loop.core.findings.intake import MAX_FINDINGS_BYTES, finding_from_json
from review_loop.core.json_input import schema_errors
from review_loop.core.lines import overlap
from review_loop.core.masking import mask
from review_loop.core.models.answers import final_text
from review_loop.core.text import escape_surrogates, shorten
from review_loop.panel.review import ValidatorOutcome, is_defect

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
        return mask(escape_surrogates(str(fields.get(name) or ""))).strip()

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


_OPENING = re.compile(r'\{\s*"')
_WRAPPING = re.compile(r"(?:\s|```\w*+|<[^<>]*>)*+")  # Code fences, and tags such as <answer>.
_OUTCOME = re.compile(r'"outcome"\s*:\s*"(\w+)"')
_MOST_TRIES = 500
_SEVERAL = "It holds findings outside its last list of `findings`. Give one object, with every finding that stands."


class MalformedAnswer(Exception):
    """Its message is for the model."""


class ReviewerAnswer(NamedTuple):
    findings: Sequence[Finding]
    fault: str = ""  # If there is one, the answer is not whole, though its sound findings are kept.
    damaged: Sequence[Finding] = ()  # What could be recovered of the others.
    drafts: Sequence[Finding] = ()  # Bugs that the reply gives only outside its answer.


class _Object(NamedTuple):
    value: dict[str, Any]
    start: int
    end: int


def read_findings(reply: str) -> ReviewerAnswer:
    text = ""
    try:
        objects = _last_objects(text := _final(reply), "findings")
    except MalformedAnswer as fault:
        return ReviewerAnswer([], str(fault), findings_in(text))
    lists = [each.value["findings"] for each in objects]
    if not all(isinstance(each, list) for each in lists):
        return ReviewerAnswer([], "`findings` must be a list.", findings_in(text))
    findings, faults, damaged = list[Finding](), list[str](), list[Finding]()
    for index, given in enumerate(_tidy(each) for found in lists for each in found):
        if found := schema_errors({"findings": [given]}, "findings-input", "findings"):
            faults += [each.replace("[0]", f"[{index}]", 1) for each in found]
            damaged += filter(None, [recovered(given)]) if isinstance(given, dict) else findings_in(json.dumps(given))
        else:
            findings.append(finding_from_json(given))
    # Only the model knows whether one that it gave earlier in the reply is a withdrawn draft or a part of its answer.
    outside = findings_in(text[: objects[0].start]) + findings_in(text[objects[-1].end :])
    beside = [value for each in objects for key, value in each.value.items() if key != "findings"]
    outside += findings_in(json.dumps(beside))
    if drafts := left_out(outside, [*findings, *damaged]):
        faults.append(_SEVERAL)
    return ReviewerAnswer(findings, shorten("; ".join(faults), 1500), damaged, drafts)


def unfinished_findings(reply: str) -> list[Finding]:
    """Those in the answer that a reply was giving when it was cut off. One that prose follows may be a draft."""
    answer = read_findings(reply)
    ends_with_answer = reply.rstrip().removesuffix("```").rstrip().endswith("}")
    return [*answer.findings, *answer.damaged] if ends_with_answer or not answer.findings else []


def left_out(earlier: Sequence[Finding], final: Sequence[Finding]) -> list[Finding]:
    """The bugs and blockers among `earlier` that `final` does not give."""
    return [each for each in earlier if is_defect(each) and not any(restates(later, each) for later in final)]


def read_outcome(reply: str) -> tuple[ValidatorOutcome, str]:
    last = _last_objects(text := _final(reply), "outcome")[-1]
    outcome, reason = str(last.value["outcome"]).strip().lower(), last.value.get("reason")
    # A draft may come before the answer, but a rejection loses the finding, so it has to be the only outcome given.
    others = text[last.end :] + (text[: last.start] if outcome == ValidatorOutcome.REJECTED else "")
    if any(each.lower() != outcome for each in _OUTCOME.findall(others)):
        raise MalformedAnswer("It gives two outcomes. Give only one object, with the outcome that stands.")
    if outcome not in tuple(ValidatorOutcome) or not isinstance(reason, str) or not reason.strip():
        raise MalformedAnswer(
            f"`outcome` must be one of {', '.join(ValidatorOutcome)}, and `reason` must say what you checked."
        )
    return ValidatorOutcome(outcome), shorten(mask(escape_surrogates(reason)), 1500)


def read_order(text: str, number: int) -> list[int]:
    """Indexes, each once. Numbers that it was not given are dropped, so it can add nothing."""
    order = objects_with(text, "order")[-1]["order"]
    if not isinstance(order, list):
        raise MalformedAnswer("`order` must be a list of numbers.")
    return list(dict.fromkeys(each - 1 for each in order if type(each) is int and 0 < each <= number))


def objects_with(reply: str, key: str) -> list[dict[str, Any]]:
    """The JSON objects with this key that make up the reply's final answer."""
    return [each.value for each in _last_objects(_final(reply), key)]


def _final(reply: str) -> str:
    if len(reply) > MAX_FINDINGS_BYTES:
        raise MalformedAnswer(f"The answer is over the limit of {MAX_FINDINGS_BYTES:,} characters.")
    if (text := final_text(reply)) is None:
        raise MalformedAnswer("It ends inside your reasoning, with no final answer.")
    return text


def _last_objects(text: str, key: str) -> list[_Object]:
    """The last object with this key, and any that come straight before it.

    Each must start a line or end the text, since one inside a sentence may be quoted from the change.
    """
    decoder = json.JSONDecoder(parse_constant=str, strict=False, object_pairs_hook=_without_repeats)
    found, at = list[_Object](), 0
    for _ in range(_MOST_TRIES):
        if not (opening := _OPENING.search(text, at)):
            break
        start = opening.start()
        starts_line = _WRAPPING.fullmatch(text[text.rfind("\n", 0, start) + 1 : start][-100:])
        try:
            value, at = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if starts_line and f'"{key}"' in text[start : start + 200]:
                raise MalformedAnswer(f"The JSON is not valid: {shorten(str(error), 100)}.") from None
            at = opening.end()
            continue
        follows_one = bool(found and _WRAPPING.fullmatch(text, found[-1].end, start))
        if key in value and (starts_line or follows_one or _WRAPPING.fullmatch(text, at)):
            found = [*(found if follows_one else ()), _Object(value, start, at)]
    else:
        raise MalformedAnswer("The answer holds too many JSON objects. Give one.")
    if not found:
        raise MalformedAnswer(f"The answer holds no JSON object with the key `{key}`.")
    return found


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The later of two values would silently replace the earlier, which may be a whole finding."""
    value = dict(pairs)
    if any(each is not value[name] and each != value[name] for name, each in pairs):
        raise ValueError("an object has the same key twice")
    return value


def _tidy(given: object) -> Any:
    """What can only mean one thing is not worth another turn."""
    if not isinstance(given, dict):
        return given
    tidy = {
        name: mask(escape_surrogates(value)) if isinstance(value, str) else value
        for name, value in given.items()
        if value is not None
    }
    if isinstance(tidy.get("severity"), str):
        tidy["severity"] = tidy["severity"].strip().lower()
    tidy |= {x: int(tidy[x]) for x in ("start", "end") if re.fullmatch(r"\d{1,9}", str(tidy.get(x)))}
    if isinstance(tidy.get("lessons"), list):
        tidy["lessons"] = [escape_surrogates(each) if isinstance(each, str) else each for each in tidy["lessons"]]
    return {"end": tidy.get("start")} | tidy
