"""Only a person may let a clone's tests run with no sandbox (R12). `review_loop.fence.consent` reads the setting."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from host_hooks.shell import Command, documents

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
        is_named = any(_NAME.search(text) for text in documents(given["command"]))
        is_set = _sets_it(run, is_named)
    elif call["tool_name"] == "apply_patch":
        files = re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to):(.*)", given["command"])
        is_set = any(map(_GIT_CONFIG_FILE.search, files)) and bool(_NAME.search(given["command"]))
    else:
        written = [edit.get("content") or edit.get("new_string") or "" for edit in given.get("edits", [given])]
        is_set = bool(_GIT_CONFIG_FILE.search(given.get("file_path", ""))) and any(map(_NAME.search, written))
    return _REFUSAL if is_set else ""


def _sets_it(run: Sequence[Command], is_named: bool) -> bool:
    edits_the_file = False
    for command in run:
        text = " ".join(command.words)
        if command.program == "git" and "config" in command.words:
            if _NAME.search(text) and _gives_a_value(command.words):
                return True
            continue
        if command.program not in _READERS:
            is_named = is_named or bool(_NAME.search(text))
            edits_the_file = edits_the_file or any(_is_git_config(command, word) for word in command.words[1:])
            if re.match(r"python|node|ruby|perl", command.program) and _NAME.search(text) and "config" in text:
                return True
        edits_the_file = edits_the_file or any(_is_git_config(command, word) for word in command.outputs)
    return is_named and edits_the_file


def _gives_a_value(words: Sequence[str]) -> bool:
    at = next(index for index, word in enumerate(words) if _NAME.search(word))
    value = " ".join(words[at + 1 :]).lower()
    return _ONLY_LOOKS.isdisjoint(words[:at]) and value not in ("false", "no", "off", "0")


def _is_git_config(command: Command, word: str) -> bool:
    return bool(_GIT_CONFIG_FILE.search(word) or _GIT_CONFIG_FILE.search(str(command.path(word[:255]))))
