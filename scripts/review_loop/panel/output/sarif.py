"""A review as SARIF 2.1.0, for code scanning and editors."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from review_loop import __version__
from review_loop.core.output.report import Report

_LEVELS = {"blocker": "error", "bug": "error", "improvement": "warning", "nitpick": "note"}


def sarif(report: Report) -> str:
    document: Mapping[str, Any] = report.document
    is_whole = document["verdict"] != "incomplete"
    rules = [
        {
            "id": name,
            "shortDescription": {"text": f"A review finding: {name}"},
            "defaultConfiguration": {"level": level},
        }
        for name, level in _LEVELS.items()
    ]
    notices = [] if is_whole else [{"level": "error", "message": _message(report.headline)}]
    notices += [{"level": "warning", "message": _message(text)} for text in _caveats(document)]
    run = {
        "tool": {"driver": {"name": "review-loop", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": is_whole, "toolExecutionNotifications": notices}],
        "results": list(map(_result, document["findings"])),
        "properties": {key: document.get(key) for key in ("run", "verdict", "level", "coverage", "counts", "usage")},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _caveats(document: Mapping[str, Any]) -> Iterator[str]:
    """A dropped bug has no place in the code, so it cannot be a result."""
    for raw in document.get("raw", ()):
        if raw["fate"] == "misquoted" and _LEVELS[raw["severity"]] == "error":
            yield f"A {raw['severity']} was dropped without a check: {raw['title']} ({raw['path']}:{raw['start']})"
    for seat in document.get("seats", ()):
        if not seat["had_tools"]:
            yield f"{seat['name']} had no tools, so it could look nothing up."


def _result(finding: Mapping[str, Any]) -> dict[str, object]:
    check, answer = finding["check"], finding["answer"]
    region = {"startLine": finding["start"], "endLine": finding["end"]}
    location = {"artifactLocation": {"uri": quote(finding["path"]), "uriBaseId": "%SRCROOT%"}, "region": region}
    # Not of the title, which a model words anew on every run.
    fingerprint = hashlib.sha256(json.dumps([finding["path"], "".join(finding["quote"].split())]).encode()).hexdigest()
    reasons = [f"{answer['lesson']}: {answer['why']}"] if finding["standing"] != "live" else []
    reasons += [f"Overridden by {x['person']}" for x in finding["rulings"][-1:] if x["kind"] == "overridden"]
    return {
        "ruleId": finding["severity"],
        "level": _LEVELS[finding["severity"]] if finding["outcome"] == "confirmed" else "note",
        "message": _message(
            f"{finding['title']}\n\n{finding['body']}\n\nChecked, {check['outcome']}: {check['reason']}"
        ),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"quotedCode/v1": fingerprint},
        "suppressions": [{"kind": "external", "justification": reason} for reason in reasons],
        "properties": {key: finding[key] for key in ("id", "confidence", "outcome", "votes", "found_by", "lessons")},
    }


def _message(text: str) -> dict[str, str]:
    """Square brackets would make a link, and braces a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}
