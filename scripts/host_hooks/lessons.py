"""Showing an agent the lessons that bear on its edit: before an editing tool runs, or after a shell command has.

Both hosts deliver added context only with the result of the edit. So a lesson stops the edit, and the retry passes.
"""

from __future__ import annotations

import json
import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from bootstrap import PROJECT, cache_folder
from host_hooks.advice import AFTER_A_COMMAND, WITH_AN_EDIT, Advice, Notice, compose_advice, lookup_command
from host_hooks.baseline import safe_git_options
from host_hooks.cache import prepare_cache_folder
from host_hooks.edits import parse_edits, texts_after
from host_hooks.folders import worktree_root
from host_hooks.prefilter import has_lessons, save_answer
from host_hooks.shown_lessons import BLOCKED_CALL_PREFIX, RETENTION_SECONDS, digest, shown_to_agent
from host_hooks.spec_guard import local_state_folder, read_guard

TIMEOUT_SECONDS = 6  # The host allows 10.
# With nowhere to record a lesson as shown, it would block the retry too. So these errors mean no advice.
_ERRORS = OSError, sqlite3.Error, subprocess.SubprocessError


def advice_for_edit(call: Mapping[str, Any]) -> Advice:
    with suppress(*_ERRORS):
        requests: dict[str, dict[str, Any]] = {}
        for file, text in texts_after(parse_edits(call) if call.get("session_id") else []).items():
            if (root := worktree_root(file)) and has_lessons(root) is not False and not _is_state(Path(file), root):
                requests.setdefault(root, {"texts": {}})["texts"][Path(file).relative_to(root).as_posix()] = text
        if notices := _find_notices(requests):
            with shown_to_agent(call) as history:
                call_key = BLOCKED_CALL_PREFIX + digest(call["tool_input"])
                advice = compose_advice(notices, history, WITH_AN_EDIT, may_stop=call_key not in history)
                if advice.stops:
                    history[call_key] = 0
                return advice
    return Advice()


def respond_to_command(event: Mapping[str, Any], records: Mapping[str, Mapping[str, Any]]) -> str:
    """The hook's output after a shell command. `records` are those of `baseline.changes_since_baseline`."""
    with suppress(*_ERRORS):
        if notices := _find_notices({root: {"command": record} for root, record in records.items()}):
            with shown_to_agent(event) as history:
                text = compose_advice(notices, history, AFTER_A_COMMAND, may_stop=False).text
            output = {"hookEventName": event.get("hook_event_name", "PostToolUse"), "additionalContext": text}
            return json.dumps({"hookSpecificOutput": output}) if text else ""
    return ""


def look_for_lessons(root: str) -> None:
    """Settle `has_lessons` for this working tree, unless the hook is silent there."""
    with suppress(*_ERRORS):
        _find_notices({root: {}})


def _is_state(file: Path, root: str) -> bool:
    return any(map(file.is_relative_to, (local_state_folder(Path(root)), Path(root, ".git"))))


def _is_enabled(root: str) -> bool:
    guard_file = local_state_folder(Path(root)) / "spec" / "guard.json"
    if guard_file.is_file() and (guard := read_guard(guard_file)) and guard.hidden:
        return False  # Blind checks come from the spec alone.
    return safe_git_options(root) is not None


def _find_notices(requests: Mapping[str, Mapping[str, Any]]) -> list[Notice]:
    deadline, notices = time.monotonic() + TIMEOUT_SECONDS, []
    for root in filter(_is_enabled, requests):
        prepare_cache_folder(os.path.join(cache_folder(), "shown"), RETENTION_SECONDS)
        asked_at = time.time_ns()
        reply = _query_package(json.dumps({"root": root, **requests[root]}), deadline - time.monotonic())
        notices += [Notice(**each) for each in reply.get("notices", [])]
        may_have_lessons = "notices" in reply or reply.get("is_passing", False)
        if "fault" in reply and _has_a_lessons_file(root):
            notices.append(_fault_notice(root, reply["fault"]))
            may_have_lessons = True
        save_answer(root, reply.get("branch", "main"), may_have_lessons, reply.get("out_of_reach", []), asked_at)
    return notices


def _has_a_lessons_file(root: str) -> bool:
    command = ["git", "-C", root, "-c", "core.fsmonitor=", "ls-files", "--", "*REVIEW-LESSONS.md"]
    return bool(subprocess.run(command, capture_output=True, timeout=1).stdout)


def _fault_notice(root: str, fault: str) -> Notice:
    heading = f"The lessons could not be read: {fault}"
    text = f"{heading} To see them, run: {lookup_command([root])}"
    return Notice(digest(root), sys.maxsize, False, False, root, heading, text, heading)


def _query_package(query: str, seconds: float) -> dict[str, Any]:
    command = [sys.executable, "-I", "-S", "-B", os.path.join(PROJECT, "hooks", "find_lessons.py")]
    try:
        done = subprocess.run(command, input=query.encode(), capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return {"fault": "it took too long.", "is_passing": True}
    return {"fault": "review-loop failed."} if done.returncode else dict(json.loads(done.stdout))
