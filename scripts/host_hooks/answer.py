"""From one tool call to the hook's answer: a refusal, added context, or nothing. It never grants a permission."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from host_hooks.consent import refusal_of_consent
from host_hooks.guard import Guard, read_guard
from host_hooks.kills import kills_by_name
from host_hooks.own_words import refusal_of
from host_hooks.reads import hidden_in, searched, shown_by
from host_hooks.shell import Command, commands
from host_hooks.witness import witness

_CANCEL = "If the person no longer wants this review, `review-loop spec cancel` ends it"
_NO_KILLS = (
    "review-loop: during a review, processes are not killed by name, because that ends other people's too. "
    "review-loop stops whatever its own test runs start. To end a process that you started, use `kill PID` with the "
    f"id that you got when you started it. {_CANCEL}."
)


def answer(text: str, guard_files: Sequence[str], may_have_lessons: bool = False) -> str:
    call = json.loads(text)
    is_shell = call["tool_name"] in ("Bash", "PowerShell")
    run = list(commands(call["tool_input"]["command"], Path(call["cwd"]).resolve())) if is_shell else []
    for guard in filter(None, (read_guard(Path(file)) for file in guard_files)):
        refusal = _NO_KILLS if kills_by_name(run) else _no_reads(call, run, guard)
        if guard.hidden:
            with suppress(OSError):  # The report then claims less, and the refusal still stands.
                witness(call, run, guard, is_refused=bool(refusal) and refusal != _NO_KILLS)
        if refusal:
            return _denial(refusal)
    if refusal := refusal_of_consent(call, run) or refusal_of(call, run):
        return _denial(refusal)
    if not may_have_lessons:
        return ""

    from host_hooks.lessons import advice_for  # Other calls do not pay for its imports.

    advice = advice_for(call)
    return advice.text and (_denial(advice.text) if advice.stops else _output(additionalContext=advice.text))


def _denial(reason: str) -> str:
    return _output(permissionDecision="deny", permissionDecisionReason=reason)


def _output(**decision: str) -> str:
    return json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}})


def _no_reads(call: Mapping[str, Any], run: Sequence[Command], guard: Guard) -> str:
    tool, given = call["tool_name"], call["tool_input"]
    place = (Path(call["cwd"]) / Path(given.get("file_path") or given.get("path") or "").expanduser()).resolve()
    shown: object = None
    if tool == "Read":
        shown = hidden_in([place], guard)
    elif tool == "Grep":
        shown = searched(place, [given["glob"]] if given.get("glob") else [], guard)
    elif guard.hidden:
        shown = shown_by(run, guard)
    if not shown:
        return ""
    return (
        f"review-loop: the checks for this spec review are not sealed yet, and this call would show the changed code "
        f"({shown}). Write the checks from {guard.workspace / 'BRIEF.md'}, then run `review-loop spec seal`; "
        f"after that you may read anything. Files that the change does not touch can be read now. {_CANCEL}; "
        f"it also lifts by itself in {guard.minutes_left} minutes."
    )
