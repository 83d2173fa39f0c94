"""Checking the findings that an agent submits. None is recorded unless all are valid."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple

from msgspec.structs import replace

from review_loop.core.change.change import Change, FileChange
from review_loop.core.change.secrets import learn_secrets
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import AssessedFinding, Finding, Severity
from review_loop.core.findings.lesson_answers import assess_findings, check_lessons_by_id
from review_loop.core.findings.quotes import file_lines, find_quote
from review_loop.core.json_input import read_json, schema_errors
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import State, parse_id
from review_loop.core.lines import format_location
from review_loop.core.masking import mask, mask_lines, mask_record
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count, shorten

MAX_FINDINGS_BYTES = 2_000_000
_MAX_LISTED_PROBLEMS = 20
_LOOKS_LIKE_FINDINGS = re.compile(r'(?s)\s*(?:```\w*\s*)?[\[{].*"(?:findings"\s*:\s*\[|quote"\s*:)')
_SHAPE_FIX = (
    'write {"findings": [{"path", "start", "end", "severity", "confidence", "title", "body", "quote", "lessons"}]}; '
    'with nothing found, {"findings": []}'
)


class SubmittedFindings(NamedTuple):
    findings: list[AssessedFinding]
    warnings: list[str]


def read_submitted_findings(data: bytes, name: str, change: Change, policy: Policy, today: date) -> SubmittedFindings:
    if len(data) > MAX_FINDINGS_BYTES:
        raise Failure(f"{name} is over the limit of {MAX_FINDINGS_BYTES:,} bytes.", "submit fewer findings at a time")
    value = read_json(data, name, _SHAPE_FIX)
    document: Any = {"findings": value} if isinstance(value, list) else value
    _refuse_if_any(schema_errors(document, "findings-input", name), _SHAPE_FIX)
    learn_secrets(change.files)
    findings = [_with_secrets_masked(finding_from_json(fields), change) for fields in document["findings"]]
    cited = check_lessons_by_id({lesson for finding in findings for lesson in finding.lessons}, policy, today)
    problems = [
        f"findings[{index}]: {problem}"
        for index, finding in enumerate(findings)
        for problem in (*_location_problems(finding, change), *_citation_problems(finding, cited, policy))
    ]
    _refuse_if_any(problems, "correct or drop those findings, and submit the whole file again")
    warnings = ["the verdict was ignored: a reviewer reports, and does not decide."] if "verdict" in document else []
    return SubmittedFindings(assess_findings(list(dict.fromkeys(findings)), change.head, policy, today), warnings)


def without_findings_files(change: Change) -> Change:
    """Drop findings files that an agent saved in the checkout, or a junior would see them in the change (R11)."""

    def is_findings_file(file: FileChange) -> bool:
        is_untracked = file.base_path is None and change.head.entries[file.path].oid is None
        return is_untracked and bool(_LOOKS_LIKE_FINDINGS.match(file.new_text[:MAX_FINDINGS_BYTES]))

    return dataclasses.replace(change, files=tuple(file for file in change.files if not is_findings_file(file)))


def finding_from_json(fields: Mapping[str, Any]) -> Finding:
    return Finding(
        path=fields["path"].removeprefix("./"),
        start=int(fields["start"]),
        end=int(fields["end"]),
        severity=Severity(fields["severity"]),
        confidence=float(fields["confidence"]),
        title=" ".join(fields["title"].split()),
        body=fields["body"].strip(),
        quote=fields["quote"],
        lessons=tuple(dict.fromkeys(parse_id(cited) or cited for cited in fields.get("lessons", ()))),
    )


def _refuse_if_any(problems: list[str], fix: str) -> None:
    if problems:
        listed = "; ".join(problems[:_MAX_LISTED_PROBLEMS])
        if len(problems) > _MAX_LISTED_PROBLEMS:
            listed += f"; and {len(problems) - _MAX_LISTED_PROBLEMS:,} more"
        raise Failure(f"nothing was recorded, because of {count(len(problems), 'problem')}. {listed}.", fix)


def _with_secrets_masked(finding: Finding, change: Change) -> Finding:
    """Mask the finding. Its quote may hold part of a secret that is recognisable only from the whole line."""
    file = next((file for file in change.files if file.path == finding.path), None)
    for lines in (file_lines(change.head, finding.path) or (), file.old_lines if file else ()):
        masked = mask_lines(lines, finding.path)
        if masked != list(lines) and not find_quote(mask(finding.quote), masked, finding.start):
            for start, end in find_quote(finding.quote, lines, finding.start)[:1]:
                finding = replace(finding, quote="\n".join(masked[start - 1 : end]))
    return mask_record(finding)


def _location_problems(finding: Finding, change: Change) -> Iterator[str]:
    file = next((file for file in change.files if file.path == finding.path), None)
    lines = mask_lines(file_lines(change.head, finding.path) or (file.old_lines if file else ()))
    if not lines:
        yield f"{shorten(finding.path, 200)} is not a text file here (give its path from the top of the repository)"
    elif finding.end < finding.start:
        yield "`end` comes before `start`"
    elif finding.end > len(lines):
        yield f"{finding.path} has only {count(len(lines), 'line')}"
    elif file and find_quote(finding.quote, mask_lines([line for _, line in file.removed()]), 1):
        return  # Code that the change removes has no line numbers in the new file.
    elif not (matches := find_quote(finding.quote, lines, finding.start)):
        yield f"the quote is not in {finding.path} (copy it exactly, with no line numbers, + or -, or `...`)"
    elif not any(start <= finding.end and finding.start <= end for start, end in matches):
        yield f"the quote is at {format_location(finding.path, *matches[0])}, not at {finding.where}"


def _citation_problems(finding: Finding, cited: Mapping[str, CheckedLesson], policy: Policy) -> Iterator[str]:
    for lesson in finding.lessons:
        if lesson not in cited:
            yield f"there is no lesson {shorten(lesson, 40)} on {policy.ref.name}"
        elif cited[lesson].state is not State.ACTIVE:  # R6
            yield f"{lesson} {cited[lesson].doubt or 'is retired'}, so it cannot be cited"
