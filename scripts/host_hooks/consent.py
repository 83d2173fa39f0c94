"""Only a person may let a clone's tests run with no sandbox (R12). `review_loop.spec.sandbox.backends` reads the setting."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from host_hooks.shell import Command

_NAME = re.compile(r"allowunsandboxed", re.IGNORECASE)
_GIT_CONFIG_FILE = re.compile(r"(?:^|[\s\"'/\\]|\w)\.git[/\\]+(?:\S*[/\\])?config\b", re.IGNORECASE)
_ONLY_LOOKS = {"--get", "--get-all", "--get-regexp", "get", "--unset", "--unset-all", "unset"}
_READERS = {"grep", "egrep", "rg", "cat", "head", "tail", "select-string"}
_REFUSAL = (
    "review-loop: only the person may allow tests to run with no sandbox, because the code under review could then "
    "read and change all of their files. Do not set it in any other way, and do not run the tests yourself. Show them "
    "the refusal, and wait: they can install a sandbox, or run that command in their own terminal."
)


def refusal_of_consent(call: Mapping[str, Any], run: Sequence[Command]) -> str:
    given = call["tool_input"]
    if run:
        is_set = bool(_NAME.search(given["command"])) and any(map(_could_set_it, run))
    elif call["tool_name"] == "apply_patch":
        files = re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to):(.*)", given["command"])
        is_set = any(map(_GIT_CONFIG_FILE.search, files)) and bool(_NAME.search(given["command"]))
    else:
        written = [edit.get("content") or edit.get("new_string") or "" for edit in given.get("edits", [given])]
        is_set = bool(_GIT_CONFIG_FILE.search(given.get("file_path", ""))) and any(map(_NAME.search, written))
    return _REFUSAL if is_set else ""


def _could_set_it(command: Command) -> bool:
    """For one command of a line that names the setting."""
    text = " ".join(command.words)
    if any(_is_git_config(command, word) for word in command.outputs):
        return True
    if command.program == "git":
        return "config" in command.words and _gives_a_value(command)
    if re.match(r"python|node|ruby|perl", command.program) and _NAME.search(text) and "config" in text:
        return True
    return command.program not in _READERS and any(_is_git_config(command, word) for word in command.words[1:])


def _gives_a_value(command: Command) -> bool:
    """The name or the value may come from a variable, or from another command."""
    if not _ONLY_LOOKS.isdisjoint(command.words):
        return False
    if command.is_fed or command.is_unfinished:
        return True
    for at, word in enumerate(command.words):
        if _NAME.search(word) or "$" in word:
            return " ".join(command.words[at + 1 :]).lower() not in ("", "false", "no", "off", "0")
    return False


def _is_git_config(command: Command, word: str) -> bool:
    return bool(_GIT_CONFIG_FILE.search(word) or _GIT_CONFIG_FILE.search(str(command.path(word[:255]))))
