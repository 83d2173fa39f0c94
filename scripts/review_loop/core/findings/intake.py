"""Checking the findings that an agent or a tool submits. None of an agent's is recorded unless all are valid."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from msgspec.structs import replace

from review_loop.core.change.change import Change, FileChange
from review_loop.core.change.secrets import learn_secrets
from review_loop.core.errors import Failure
from review_loop.core.findings import sarif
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
MAX_SARIF_BYTES = 20_000_000  # Most of a SARIF file is the tool's rules and traces.
_MAX_FINDINGS = 1_000
_MAX_LISTED_PROBLEMS = 20
_VERDICT_IGNORED = "the verdict was ignored: a reviewer reports, and does not decide."
_FindingsAndWarnings = tuple[list[Finding], list[str]]
_LOOKS_LIKE_FINDINGS = re.compile(
    r'(?s)\s*(?:```\w*\s*)?[\[{].*"(?:findings"\s*:\s*\[|(?:quote|physicalLocation)"\s*:)'
)
_SHAPE_FIX = (
    'write {"findings": [{"path", "start", "end", "severity", "confidence", "title", "body", "quote", "lessons"}]}; '
    'with nothing found, {"findings": []}'
)


class SubmittedFindings(NamedTuple):
    findings: list[AssessedFinding]
    warnings: list[str]


def read_submitted_findings(data: bytes, name: str, change: Change, policy: Policy, today: date) -> SubmittedFindings:
    limit = MAX_SARIF_BYTES if re.search(rb'"runs"\s*:', data[:MAX_FINDINGS_BYTES]) else MAX_FINDINGS_BYTES
    if len(data) > limit:
        raise Failure(f"{name} is over the limit of {limit:,} bytes.", "submit fewer findings at a time")
    value = read_json(data, name, _SHAPE_FIX)
    learn_secrets(change.files)
    read = _from_sarif if sarif.is_sarif(value) else _from_our_json
    findings, warnings = read(value, name, change, policy, today)
    return SubmittedFindings(assess_findings(list(dict.fromkeys(findings)), change.head, policy, today), warnings)


def _from_our_json(value: Any, name: str, change: Change, policy: Policy, today: date) -> _FindingsAndWarnings:
    document: Any = {"findings": value} if isinstance(value, list) else value
    if isinstance(document, dict) and isinstance(document.get("findings"), list):
        document["findings"] = list(map(_with_plain_severity, document["findings"]))
    _refuse_if_any(schema_errors(document, "findings-input", name), _SHAPE_FIX)
    checked = _checked(document["findings"], change, policy, today)
    problems = [f"findings[{index}]: {problem}" for index, (_, found) in enumerate(checked) for problem in found]
    _refuse_if_any(problems, "correct or drop those findings, and submit the whole file again")
    return [finding for finding, _ in checked], [_VERDICT_IGNORED] if "verdict" in document else []


def _from_sarif(value: Any, name: str, change: Change, policy: Policy, today: date) -> _FindingsAndWarnings:
    """A tool cannot be asked to correct its results, so one that cannot be used is named, and the others are kept."""
    log, root = sarif.read_sarif(value, name), change.base.repository.root.as_posix()
    reported = [result for result in log.results if not result.dismissal]
    if len(reported) > _MAX_FINDINGS:
        fault = f"{name} has {len(reported):,} results, and the limit is {_MAX_FINDINGS:,}."
        raise Failure(fault, "run the tool on the changed files only")
    known = {*change.head.entries, *(file.path for file in change.files)}
    paths = sarif.paths_here([result.fields["path"] for result in reported if not result.fault], root, known)
    lines_of = cache(lambda path: _lines_of(path, change))
    valid, faults = {}, {result.label: result.fault for result in reported if result.fault}
    for result in (result for result in reported if not result.fault):
        path = paths[result.fields["path"]]
        fields = sarif.with_quote(_with_plain_severity(result.fields) | {"path": path}, lines_of(path))
        if errors := schema_errors({"findings": [fields]}, "findings-input", name):
            faults[result.label] = errors[0].removeprefix("findings[0].")
        else:
            valid[result.label] = fields
    checked = dict(zip(valid, _checked(list(valid.values()), change, policy, today), strict=True))
    faults |= {label: problems[0] for label, (_, problems) in checked.items() if problems}
    findings = [finding for finding, problems in checked.values() if not problems]
    problems = [f"{tool} did not finish, so it may have missed findings" for tool in log.unfinished]
    if not findings:  # To record an empty run would say that the tool found nothing.
        fix = "run the tool again, on the code as it is in this change"
        _refuse_if_any([*problems, *(f"{label}: {fault}" for label, fault in faults.items())], fix)
    warnings = [f"{problem}." for problem in problems] + ([_VERDICT_IGNORED] if log.has_verdict else [])
    warnings += (f"{label} was not recorded: {fault}." for label, fault in faults.items())
    if repeats := len(findings) - len(set(findings)):
        warnings.append(f"left out {count(repeats, 'result')} with the same lines and words as another.")
    return findings, [*warnings, *log.dismissal_notes()]


def _with_plain_severity(fields: Any) -> Any:
    severity = Severity.named(fields.get("severity")) if isinstance(fields, dict) else None
    return fields | {"severity": severity.value} if severity else fields


def _checked(
    given: Sequence[Mapping[str, Any]], change: Change, policy: Policy, today: date
) -> list[tuple[Finding, list[str]]]:
    """Each finding, masked, with what is wrong with its location and its citations."""
    findings = [_with_secrets_masked(finding_from_json(fields), change) for fields in given]
    cited = check_lessons_by_id({lesson for finding in findings for lesson in finding.lessons}, policy, today)
    return [(x, [*_location_problems(x, change), *_citation_problems(x, cited, policy)]) for x in findings]


def _lines_of(path: str, change: Change) -> Sequence[str]:
    """The file's lines after the change, or before it if the change deletes the file."""
    return file_lines(change.head, path) or next((file.old_lines for file in change.files if file.path == path), ())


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
    lines = mask_lines(_lines_of(finding.path, change))
    if not lines and file_lines(change.head, finding.path) == []:
        yield f"{finding.path} is empty, so it has no line to put a finding on"
    elif not lines:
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
