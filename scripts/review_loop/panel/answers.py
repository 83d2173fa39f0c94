"""Reading a model's final answer. Whatever else it says, such as reasoning or a verdict, is not read (R8)."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from review_loop.documents import schema_faults
from review_loop.findings.intake import LARGEST_FINDINGS, finding_of
from review_loop.findings.model import Finding
from review_loop.masking import mask
from review_loop.panel.model import Outcome, is_defect
from review_loop.panel.reasoning import final_text
from review_loop.panel.recovery import findings_in, recovered, restates
from review_loop.text import encodable, shorten

_OPENING = re.compile(r'\{\s*"')
_WRAPPING = re.compile(r"(?:\s|```\w*+|<[^<>]*>)*+")  # Code fences, and tags such as <answer>.
_OUTCOME = re.compile(r'"outcome"\s*:\s*"(\w+)"')
_MOST_TRIES = 500
_SEVERAL = "It holds findings outside its last list of `findings`. Give one object, with every finding that stands."


class Malformed(Exception):
    """Its message is for the model."""


class Answer(NamedTuple):
    findings: Sequence[Finding]
    fault: str = ""  # If there is one, the answer is not whole, though its sound findings are kept.
    damaged: Sequence[Finding] = ()  # What could be recovered of the others.
    drafts: Sequence[Finding] = ()  # Bugs that the reply gives only outside its answer.


class _Object(NamedTuple):
    value: dict[str, Any]
    start: int
    end: int


def read_findings(reply: str) -> Answer:
    text = ""
    try:
        objects = _last_objects(text := _final(reply), "findings")
    except Malformed as fault:
        return Answer([], str(fault), findings_in(text))
    lists = [each.value["findings"] for each in objects]
    if not all(isinstance(each, list) for each in lists):
        return Answer([], "`findings` must be a list.", findings_in(text))
    findings, faults, damaged = list[Finding](), list[str](), list[Finding]()
    for index, given in enumerate(_tidy(each) for found in lists for each in found):
        if found := schema_faults({"findings": [given]}, "findings-input", "findings"):
            faults += [each.replace("[0]", f"[{index}]", 1) for each in found]
            damaged += filter(None, [recovered(given)]) if isinstance(given, dict) else findings_in(json.dumps(given))
        else:
            findings.append(finding_of(given))
    # Only the model knows whether one that it gave earlier in the reply is a withdrawn draft or a part of its answer.
    outside = findings_in(text[: objects[0].start]) + findings_in(text[objects[-1].end :])
    beside = [value for each in objects for key, value in each.value.items() if key != "findings"]
    outside += findings_in(json.dumps(beside))
    if drafts := left_out(outside, [*findings, *damaged]):
        faults.append(_SEVERAL)
    return Answer(findings, shorten("; ".join(faults), 1500), damaged, drafts)


def unfinished_findings(reply: str) -> list[Finding]:
    """Those in the answer that a reply was giving when it was cut off. One that prose follows may be a draft."""
    answer = read_findings(reply)
    ends_with_answer = reply.rstrip().removesuffix("```").rstrip().endswith("}")
    return [*answer.findings, *answer.damaged] if ends_with_answer or not answer.findings else []


def left_out(earlier: Sequence[Finding], final: Sequence[Finding]) -> list[Finding]:
    """The bugs and blockers among `earlier` that `final` does not give."""
    return [each for each in earlier if is_defect(each) and not any(restates(later, each) for later in final)]


def read_outcome(reply: str) -> tuple[Outcome, str]:
    last = _last_objects(text := _final(reply), "outcome")[-1]
    outcome, reason = str(last.value["outcome"]).strip().lower(), last.value.get("reason")
    # A draft may come before the answer, but a rejection loses the finding, so it has to be the only outcome given.
    others = text[last.end :] + (text[: last.start] if outcome == Outcome.REJECTED else "")
    if any(each.lower() != outcome for each in _OUTCOME.findall(others)):
        raise Malformed("It gives two outcomes. Give only one object, with the outcome that stands.")
    if outcome not in tuple(Outcome) or not isinstance(reason, str) or not reason.strip():
        raise Malformed(f"`outcome` must be one of {', '.join(Outcome)}, and `reason` must say what you checked.")
    return Outcome(outcome), shorten(mask(encodable(reason)), 1500)


def read_order(text: str, number: int) -> list[int]:
    """Indexes, each once. Numbers that it was not given are dropped, so it can add nothing."""
    order = objects_with(text, "order")[-1]["order"]
    if not isinstance(order, list):
        raise Malformed("`order` must be a list of numbers.")
    return list(dict.fromkeys(each - 1 for each in order if type(each) is int and 0 < each <= number))


def objects_with(reply: str, key: str) -> list[dict[str, Any]]:
    """The JSON objects with this key that make up the reply's final answer."""
    return [each.value for each in _last_objects(_final(reply), key)]


def _final(reply: str) -> str:
    if len(reply) > LARGEST_FINDINGS:
        raise Malformed(f"The answer is over the limit of {LARGEST_FINDINGS:,} characters.")
    if (text := final_text(reply)) is None:
        raise Malformed("It ends inside your reasoning, with no final answer.")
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
                raise Malformed(f"The JSON is not valid: {shorten(str(error), 100)}.") from None
            at = opening.end()
            continue
        follows_one = bool(found and _WRAPPING.fullmatch(text, found[-1].end, start))
        if key in value and (starts_line or follows_one or _WRAPPING.fullmatch(text, at)):
            found = [*(found if follows_one else ()), _Object(value, start, at)]
    else:
        raise Malformed("The answer holds too many JSON objects. Give one.")
    if not found:
        raise Malformed(f"The answer holds no JSON object with the key `{key}`.")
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
        name: mask(encodable(value)) if isinstance(value, str) else value
        for name, value in given.items()
        if value is not None
    }
    if isinstance(tidy.get("severity"), str):
        tidy["severity"] = tidy["severity"].strip().lower()
    tidy |= {x: int(tidy[x]) for x in ("start", "end") if re.fullmatch(r"\d{1,9}", str(tidy.get(x)))}
    if isinstance(tidy.get("lessons"), list):
        tidy["lessons"] = [encodable(each) if isinstance(each, str) else each for each in tidy["lessons"]]
    return {"end": tidy.get("start")} | tidy
