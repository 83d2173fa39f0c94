"""The hook's response to one tool call: a refusal, added context, or nothing. It never grants a permission."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from host_hooks.call_log import log_call
from host_hooks.consent import check_sandbox_consent
from host_hooks.hidden_reads import first_hidden, hidden_in_search, revealed_by
from host_hooks.kills import kills_by_name
from host_hooks.own_words import check_own_words
from host_hooks.shell import Command, parse_commands
from host_hooks.spec_guard import SpecGuard, read_guard

_HOW_TO_CANCEL = "If the person no longer wants this review, `review-loop spec cancel` ends it"
_KILL_REFUSAL = (
    "review-loop: during a review, processes are not killed by name, because that ends other people's too. "
    "review-loop stops whatever its own test runs start. To end a process that you started, use `kill PID` with the "
    f"id that you got when you started it. {_HOW_TO_CANCEL}."
)


def respond_to_call(text: str, guard_files: Sequence[str], may_have_lessons: bool = False) -> str:
    call = json.loads(text)
    is_shell = call["tool_name"] in ("Bash", "PowerShell")
    commands = list(parse_commands(call["tool_input"]["command"], Path(call["cwd"]).resolve())) if is_shell else []
    for guard in filter(None, (read_guard(Path(file)) for file in guard_files)):
        refusal = _KILL_REFUSAL if kills_by_name(commands) else _check_reads(call, commands, guard)
        if guard.hidden:
            with suppress(OSError):  # Without the log, the spec report claims less protection. The refusal stands.
                log_call(call, commands, guard, is_refused=bool(refusal) and refusal != _KILL_REFUSAL)
        if refusal:
            return _denial(refusal)
    if refusal := check_sandbox_consent(call, commands) or check_own_words(call, commands):
        return _denial(refusal)
    if not may_have_lessons:
        return ""

    from host_hooks.lessons import advice_for_edit  # Other calls do not pay for its imports.

    advice = advice_for_edit(call)
    if not advice.text:
        return ""
    return _denial(advice.text) if advice.stops else _output(additionalContext=advice.text)


def _denial(reason: str) -> str:
    return _output(permissionDecision="deny", permissionDecisionReason=reason)


def _output(**decision: str) -> str:
    return json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}})


def _check_reads(call: Mapping[str, Any], commands: Sequence[Command], guard: SpecGuard) -> str:
    tool, tool_input = call["tool_name"], call["tool_input"]
    name = tool_input.get("file_path") or tool_input.get("path") or ""
    path = Path(call["cwd"], Path(name).expanduser()).resolve()
    revealed: object = None
    if tool == "Read":
        revealed = first_hidden([path], guard)
    elif tool == "Grep":
        revealed = hidden_in_search(path, [tool_input["glob"]] if tool_input.get("glob") else [], guard)
    elif guard.hidden:
        revealed = revealed_by(commands, guard)
    if not revealed:
        return ""
    return (
        f"review-loop: the checks for this spec review are not sealed yet, and this call would show the changed code "
        f"({revealed}). Write the checks from {guard.workspace / 'BRIEF.md'}, then run `review-loop spec seal`; "
        f"after that you may read anything. Files that the change does not touch can be read now. {_HOW_TO_CANCEL}; "
        f"this restriction also ends by itself in {guard.minutes_left} minutes."
    )
