"""Taking in an agent's findings. None is recorded unless all hold up."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple, NoReturn

from review_loop.core.change.change import Change, FileChange
from review_loop.core.change.secrets import learn_secrets
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import AssessedFinding, Finding, Severity
from review_loop.core.findings.lesson_answers import assess_findings
from review_loop.core.findings.quotes import file_lines, find_quote
from review_loop.core.json_input import read_json, schema_errors
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import CheckedLesson, check_lesson
from review_loop.core.lessons.lesson import State, parse_id
from review_loop.core.lines import format_range
from review_loop.core.masking import mask, mask_lines, mask_record
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count, shorten

MAX_FINDINGS_BYTES = 2_000_000  # Bytes.
_MOST_NAMED = 20
_LOOKS_LIKE_FINDINGS = re.compile(r'(?s)\s*(?:```\w*\s*)?[\[{].*"(?:findings"\s*:\s*\[|quote"\s*:)')
_SHAPE = (
    '{"findings": [{"path", "start", "end", "severity", "confidence", "title", "body", "quote", "lessons"}]}; '
    'with nothing found, {"findings": []}'
)


class SubmittedFindings(NamedTuple):
    findings: list[AssessedFinding]
    warnings: list[str]


def read_submitted_findings(data: bytes, name: str, change: Change, policy: Policy, today: date) -> SubmittedFindings:
    document = _document(data, name)
    if faults := schema_errors(document, "findings-input", name):
        _refuse(faults, f"write {_SHAPE}")
    learn_secrets(change.files)
    findings = [_masked(finding_from_json(each), change) for each in document["findings"]]
    tracker = EvidenceTracker(policy.tree, policy.ref.commit)
    wanted = {identity for finding in findings for identity in finding.lessons}
    cited = {each.id: check_lesson(each, tracker, today) for each in policy.book.lessons if each.id in wanted}
    faults = [
        f"findings[{index}]: {fault}"
        for index, finding in enumerate(findings)
        for fault in (*_place_faults(finding, change), *_lesson_faults(finding, cited, policy))
    ]
    if faults:
        _refuse(faults, "mend or drop those findings, and submit the whole file again")
    ignored = ["the verdict was ignored: a reviewer reports, and does not decide."] * ("verdict" in document)  # R8
    return SubmittedFindings(assess_findings(list(dict.fromkeys(findings)), change.head, policy, today), ignored)


def without_findings_files(change: Change) -> Change:
    """An agent may have saved its findings in the checkout. That is no part of the change, and would show (R11)."""

    def is_findings(file: FileChange) -> bool:
        is_unstored = file.base_path is None and change.head.entries[file.path].oid is None
        return is_unstored and bool(_LOOKS_LIKE_FINDINGS.match(file.new_text[:MAX_FINDINGS_BYTES]))

    return replace(change, files=tuple(file for file in change.files if not is_findings(file)))


def _document(data: bytes, name: str) -> Any:
    if len(data) > MAX_FINDINGS_BYTES:
        raise Failure(f"{name} is over the limit of {MAX_FINDINGS_BYTES:,} bytes.", "submit fewer findings at a time")
    document = read_json(data, name, f"write {_SHAPE}")
    return {"findings": document} if isinstance(document, list) else document


def _refuse(faults: list[str], fix: str) -> NoReturn:
    rest = f"; and {len(faults) - _MOST_NAMED:,} more" * (len(faults) > _MOST_NAMED)
    listed = "; ".join(faults[:_MOST_NAMED]) + rest
    raise Failure(f"nothing was recorded, because of {count(len(faults), 'problem')}. {listed}.", fix)


def finding_from_json(given: Mapping[str, Any]) -> Finding:
    return Finding(
        path=given["path"].removeprefix("./"),
        start=int(given["start"]),
        end=int(given["end"]),
        severity=Severity(given["severity"]),
        confidence=float(given["confidence"]),
        title=" ".join(given["title"].split()),
        body=given["body"].strip(),
        quote=given["quote"],
        lessons=tuple(dict.fromkeys(parse_id(each) or each for each in given.get("lessons", ()))),
    )


def _masked(finding: Finding, change: Change) -> Finding:
    """The agent read the real file. It may quote a part of a secret, which only the whole line gives away."""
    file = next((file for file in change.files if file.path == finding.path), None)
    for lines in (file_lines(change.head, finding.path) or (), file.old_lines if file else ()):
        shown = mask_lines(lines, finding.path)
        if shown != list(lines) and not find_quote(mask(finding.quote), shown, finding.start):
            for start, end in find_quote(finding.quote, lines, finding.start)[:1]:
                finding = finding._replace(quote="\n".join(shown[start - 1 : end]))
    return mask_record(finding)


def _place_faults(finding: Finding, change: Change) -> Iterator[str]:
    file = next((file for file in change.files if file.path == finding.path), None)
    lines = mask_lines(file_lines(change.head, finding.path) or (file.old_lines if file else ()))
    if not lines:
        yield f"{shorten(finding.path, 200)} is not a text file here (give its path from the top of the repository)"
    elif finding.end < finding.start:
        yield "`end` comes before `start`"
    elif finding.end > len(lines):
        yield f"{finding.path} has only {count(len(lines), 'line')}"
    elif file and find_quote(finding.quote, mask_lines([line for _, line in file.removed()]), 1):
        return  # What the change takes away has no line numbers in the new file.
    elif not (places := find_quote(finding.quote, lines, finding.start)):
        yield f"the quote is not in {finding.path} (copy it exactly, with no line numbers, + or -, or `...`)"
    elif not any(start <= finding.end and finding.start <= end for start, end in places):
        yield f"the quote is at {finding.path}:{format_range(*places[0])}, not at {finding.where}"


def _lesson_faults(finding: Finding, cited: Mapping[str, CheckedLesson], policy: Policy) -> Iterator[str]:
    for identity in finding.lessons:
        if identity not in cited:
            yield f"there is no lesson {shorten(identity, 40)} on {policy.ref.name}"
        elif cited[identity].state is not State.ACTIVE:  # R6
            yield f"{identity} {cited[identity].doubt or 'is retired'}, so it cannot be cited"
