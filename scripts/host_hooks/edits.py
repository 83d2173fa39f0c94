"""The files that a call to one of the hosts' editing tools would change, and their text afterwards."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

_FILE_HEADER = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?(?:\*\*\* Move to: (.+))?")
_LARGEST_FILE = 5_000_000


class Edit(NamedTuple):
    path: str  # Absolute, with links followed.
    source: str  # The file whose text it starts from. It differs from `path` for a move.
    apply: Callable[[str], str | None]  # From the old text to the new. None deletes the file.


def parse_edits(call: Mapping[str, Any]) -> list[Edit]:
    def resolve(name: str) -> str:
        return os.path.realpath(os.path.join(call["cwd"], os.path.expanduser(name.strip())))

    tool, given = call["tool_name"], call["tool_input"]
    edits = []
    if tool == "apply_patch":
        edits = list(_parse_patch(given["command"].replace("\r\n", "\n")))
    elif tool == "NotebookEdit":
        edits = [Edit(given["notebook_path"], given["notebook_path"], partial(_edit_cell, given))]
    elif tool == "Write":
        edits = [Edit(given["file_path"], given["file_path"], lambda _: given.get("content", ""))]
    elif tool in ("Edit", "MultiEdit"):
        edits = [Edit(given["file_path"], given["file_path"], partial(_replace, given.get("edits", [given])))]
    return [Edit(resolve(edit.path), resolve(edit.source), edit.apply) for edit in edits]


def texts_after(edits: Sequence[Edit]) -> dict[str, str | None]:
    """Return the new text of each file, or None if it is deleted. Nothing is written."""
    texts: dict[str, str | None] = {}
    for edit in edits:
        texts[edit.path] = edit.apply((texts[edit.source] or "") if edit.source in texts else _read(edit.source))
    return texts


def patch_sides(patch: str) -> tuple[str, str]:
    """Return a patch's old text and its new text."""
    old, new = ("\n".join(_side(patch.split("\n"), sign)).strip("\n") for sign in "-+")
    return old, new


def _side(lines: Sequence[str], sign: str) -> list[str]:
    return [line[1:] for line in lines if line[:1] in (sign, " ", "")]


def _read(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
        return file.read(_LARGEST_FILE).replace("\r\n", "\n")


def _replace(steps: Sequence[Mapping[str, Any]], text: str) -> str:
    for step in steps:
        old, new = (step.get(key, "").replace("\r\n", "\n") for key in ("old_string", "new_string"))
        if old in text:
            text = text.replace(old, new, -1 if old and step.get("replace_all") else 1)
        else:  # A host may match more loosely, so the new text must still be looked at.
            text += f"\n{new}\n"
    return text


def _edit_cell(given: Mapping[str, Any], text: str) -> str:
    source, mode, name = given.get("new_source", "").splitlines(True), given.get("edit_mode"), given.get("cell_id")
    try:
        cells = (notebook := json.loads(text))["cells"]
        at = next((at for at, cell in enumerate(cells) if name and name in (cell.get("id"), f"cell-{at}")), -1)
        if mode == "insert" or at < 0:
            cells.insert(at + 1, {"cell_type": given.get("cell_type", "code"), "metadata": {}, "source": source})
        elif mode == "delete":
            del cells[at]
        else:
            cells[at]["source"] = source
    except (ValueError, LookupError, TypeError, AttributeError):  # It is not a notebook.
        return text + "".join(source)
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _added_text(body: str, _replaced: str) -> str:
    return _apply_hunks(body, "")


def _parse_patch(patch: str) -> Iterator[Edit]:
    parts = _FILE_HEADER.split(patch.partition("\n*** End Patch")[0])
    for index in range(1, len(parts), 4):
        verb, name, moved_to, body = parts[index : index + 4]
        if verb == "Add":
            yield Edit(name, name, partial(_added_text, body))
        elif verb == "Update":
            yield Edit(moved_to or name, name, partial(_apply_hunks, body))
        if verb == "Delete" or (moved_to and moved_to.strip() != name.strip()):
            yield Edit(name, name, lambda _: None)


def _apply_hunks(body: str, text: str) -> str:
    """As Codex does: each hunk is looked for after the one before it, and after the line that its `@@` names."""
    lines, start = text.removesuffix("\n").split("\n") if text else [], 0
    parts = ["", *re.split(r"(?m)^@@(.*)", body)]
    for index in range(0, len(parts), 2):
        heading, hunk = parts[index : index + 2]
        if heading.strip() and (found := _find(lines, [heading], start)) is not None:
            start = found + 1
        rows = hunk.strip("\n").split("\n") if hunk.strip("\n") else []
        old, new = _side(rows, "-"), _side(rows, "+")
        at = _find(lines, old, max(start, len(lines) - len(old)) if "*** End of File" in rows else start)
        if at is None or not old:
            lines += new
        else:
            lines[at : at + len(old)] = new
            start = at + len(new)
    return "".join(f"{line}\n" for line in lines)


def _find(lines: Sequence[str], wanted: Sequence[str], start: int) -> int | None:
    for clean in (str, str.strip):
        cleaned, needle = list(map(clean, lines)), list(map(clean, wanted))
        for at in range(start, len(lines)):
            if cleaned[at : at + len(needle)] == needle:
                return at
    return None
