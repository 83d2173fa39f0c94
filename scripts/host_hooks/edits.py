"""The files that a call to one of the hosts' editing tools would change, and how."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_FILE_HEADER = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?(?:\*\*\* Move to: (.+))?")


class Edit(NamedTuple):
    path: str  # Absolute, with links followed.
    replacements: list[tuple[str | None, str]]  # Old text and new. None stands for the whole file.


def parse_edits(call: Mapping[str, Any]) -> list[Edit]:
    tool, tool_input = call["tool_name"], call["tool_input"]
    edits = []
    if tool == "apply_patch":
        edits = list(_parse_patch(tool_input["command"].replace("\r\n", "\n")))
    elif tool == "NotebookEdit":
        edits = [Edit(tool_input["notebook_path"], [])]
    elif tool == "Write":
        edits = [Edit(tool_input["file_path"], [(None, tool_input.get("content", ""))])]
    elif tool in ("Edit", "MultiEdit"):
        steps = tool_input.get("edits", [tool_input])
        replacements = [(step.get("old_string", ""), step.get("new_string", "")) for step in steps]
        edits = [Edit(tool_input["file_path"], replacements)]
    return [
        edit._replace(path=os.path.realpath(os.path.join(call["cwd"], os.path.expanduser(edit.path)))) for edit in edits
    ]


def _parse_patch(patch: str) -> Iterator[Edit]:
    parts = _FILE_HEADER.split(patch)
    for index in range(1, len(parts), 4):
        verb, name, moved_to, body = parts[index : index + 4]
        hunks = [patch_sides(hunk) for hunk in re.split(r"(?m)^@@.*", body)]
        yield Edit(name.strip(), [*hunks] if verb == "Update" else [(None, hunks[0][1])])
        if moved_to:
            yield Edit(moved_to.strip(), [])


def patch_sides(patch: str) -> tuple[str, str]:
    """Return a patch's old text and its new text."""
    lines = [(line[:1], line[1:]) for line in patch.split("\n")]
    old, new = ("\n".join(text for sign, text in lines if sign in side).strip("\n") for side in ("- ", "+ "))
    return old, new
