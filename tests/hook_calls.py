"""Calling the lessons hooks as a host does. Most tests run the package in their own process, which is quicker."""

import json
import re
import subprocess
import sys

import pytest

from host_hooks import lessons
from host_hooks.tool_call import respond_to_call
from lesson_files import PATH
from pack.copies import ready_packages
from repos import PROJECT
from review_loop.install.edit_hook.reply import lessons_for_edit

ROUNDING = {"old_string": "rounding=ROUND_HALF_EVEN", "new_string": "rounding=ROUND_HALF_UP"}


@pytest.fixture
def hook_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REVIEW_LOOP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(lessons, "_query_package", lambda asked, _: json.loads(lessons_for_edit(asked)))
    return tmp_path / "cache"


@pytest.fixture
def set_up(hook_cache, tmp_path_factory):
    """For tests in which the hook starts its own process."""
    hook_cache.mkdir()
    for name in ("environments", "bytecode"):
        (hook_cache / name).symlink_to(ready_packages(tmp_path_factory).parents[1] / name)


def event(folder, tool="Edit", session="s1", agent=None, **given):
    given = given or {"file_path": PATH, **ROUNDING}
    who = {"session_id": session} | ({"agent_id": agent} if agent else {})
    return json.dumps({**who, "cwd": str(folder), "tool_name": tool, "tool_input": given})


def read(printed):
    """Whether the edit was stopped, and what the agent was told."""
    output = json.loads(printed)["hookSpecificOutput"] if printed else {}
    assert output.get("permissionDecision", "deny") == "deny"
    return "permissionDecision" in output, output.get("permissionDecisionReason", output.get("additionalContext", ""))


def edit(repo, *arguments, **given):
    return read(respond_to_call(event(repo.path, *arguments, **given), [], True))


def spawn(call, *options):
    command = [sys.executable, "-I", "-S", "-B", *options, PROJECT / "hooks/before_tool.py"]
    return subprocess.run(command, input=call, capture_output=True, text=True, check=True)


def in_full(text):
    return [int(number) for number in re.findall(r"(?m)^L-(\d+) .*\n  ", text)]


def patch(*lines):
    return {"command": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}
