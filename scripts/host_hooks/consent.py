"""Refusing a call that would let tests run with no sandbox. Only a person may change that git setting (R12)."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from host_hooks.shell import Command

_SETTING = re.compile(r"allowunsandboxed", re.IGNORECASE)
_GIT_CONFIG_FILE = re.compile(r"(?:^|[\s\"'/\\]|\w)\.git[/\\]+(?:\S*[/\\])?config\b", re.IGNORECASE)
_HARMLESS_CONFIG_ACTIONS = {"--get", "--get-all", "--get-regexp", "get", "--unset", "--unset-all", "unset"}
_READERS = {"grep", "egrep", "rg", "cat", "head", "tail", "select-string"}
_REFUSAL = (
    "review-loop: only the person may allow tests to run with no sandbox, because the code under review could then "
    "read and change all of their files. Do not set it in any other way, and do not run the tests yourself. Show them "
    "the refusal, and wait: they can install a sandbox, or run that command in their own terminal."
)


def check_sandbox_consent(call: Mapping[str, Any], commands: Sequence[Command]) -> str:
    tool_input = call["tool_input"]
    if commands:
        is_set = bool(_SETTING.search(tool_input["command"])) and any(map(_could_set_it, commands))
    elif call["tool_name"] == "apply_patch":
        files = re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to):(.*)", tool_input["command"])
        is_set = any(map(_GIT_CONFIG_FILE.search, files)) and bool(_SETTING.search(tool_input["command"]))
    else:
        edits = tool_input.get("edits", [tool_input])
        written = [edit.get("content") or edit.get("new_string") or "" for edit in edits]
        is_set = bool(_GIT_CONFIG_FILE.search(tool_input.get("file_path", ""))) and any(map(_SETTING.search, written))
    return _REFUSAL if is_set else ""


def _could_set_it(command: Command) -> bool:
    """Whether this command could write the setting, given that its command line mentions the setting."""
    text = " ".join(command.words)
    if any(_is_git_config(command, word) for word in command.outputs):
        return True
    if command.program == "git":
        return "config" in command.words and _gives_a_value(command)
    if re.match(r"python|node|ruby|perl", command.program) and _SETTING.search(text) and "config" in text:
        return True
    return command.program not in _READERS and any(_is_git_config(command, word) for word in command.words[1:])


def _gives_a_value(command: Command) -> bool:
    """The name or the value may come from a variable, or from another command."""
    if not _HARMLESS_CONFIG_ACTIONS.isdisjoint(command.words):
        return False
    if command.is_run_by_xargs or command.has_substitution:
        return True
    for index, word in enumerate(command.words):
        if _SETTING.search(word) or "$" in word:
            return " ".join(command.words[index + 1 :]).lower() not in ("", "false", "no", "off", "0")
    return False


def _is_git_config(command: Command, word: str) -> bool:
    return bool(_GIT_CONFIG_FILE.search(word) or _GIT_CONFIG_FILE.search(str(command.path(word[:255]))))
