"""A review as SARIF 2.1.0, for code scanning and editors."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from msgspec import to_builtins

from review_loop import __version__
from review_loop.core.output.report import Report

_LEVELS = {"blocker": "error", "bug": "error", "improvement": "warning", "nitpick": "note"}
_PROPERTIES = ("id", "confidence", "outcome", "votes", "found_by", "lessons", "quote")


def render_sarif(report: Report) -> str:
    document = to_builtins(report.document)
    is_complete = document["verdict"] != "incomplete"
    rules = [
        {"id": x, "shortDescription": {"text": f"A review finding: {x}"}, "defaultConfiguration": {"level": _LEVELS[x]}}
        for x in _LEVELS
    ]
    notices = [] if is_complete else [{"level": "error", "message": _message(report.headline)}]
    notices += [{"level": "warning", "message": _message(text)} for text in _caveats(document)]
    run = {
        "tool": {"driver": {"name": "review-loop", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": is_complete, "toolExecutionNotifications": notices}],
        "results": list(map(_result, document["findings"])),
        "properties": {key: document.get(key) for key in ("run", "verdict", "level", "coverage", "counts", "usage")},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _caveats(document: Mapping[str, Any]) -> Iterator[str]:
    """Yield warnings about members without tools, and about dropped bugs, which have no location for a result."""
    for raw in document.get("raw", ()):
        if raw["fate"] == "misquoted" and _LEVELS[raw["severity"]] == "error":
            yield f"A {raw['severity']} was dropped without a check: {raw['title']} ({raw['path']}:{raw['start']})"
    for member in document.get("seats", ()):
        if not member["had_tools"]:
            yield f"{member['name']} had no tools, so it could look nothing up."


def _result(finding: Mapping[str, Any]) -> dict[str, object]:
    check, answer = finding["check"], finding["answer"]
    region = {"startLine": finding["start"], "endLine": finding["end"]}
    location = {"artifactLocation": {"uri": quote(finding["path"]), "uriBaseId": "%SRCROOT%"}, "region": region}
    # The title is left out of the fingerprint, since a model words it anew on every run.
    fingerprint = hashlib.sha256(json.dumps([finding["path"], "".join(finding["quote"].split())]).encode()).hexdigest()
    reasons = [f"{answer['lesson']}: {answer['why']}"] if finding["standing"] != "live" else []
    reasons += [f"Overridden by {x['person']}" for x in finding["rulings"][-1:] if x["kind"] == "overridden"]
    text = f"{finding['title']}\n\n{finding['body']}\n\nChecked, {check['outcome']}: {check['reason']}"
    return {
        "ruleId": finding["severity"],
        "level": _LEVELS[finding["severity"]] if finding["outcome"] == "confirmed" else "note",
        "message": _message(text),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"quotedCode/v1": fingerprint},
        "suppressions": [{"kind": "external", "justification": reason} for reason in reasons],
        "properties": {key: finding[key] for key in _PROPERTIES},
    }


def _message(text: str) -> dict[str, str]:
    """Escape square brackets, which would make a link, and braces, which would make a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}
