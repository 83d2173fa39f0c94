"""The text that each of the hosts' editing tools would leave in a file."""

import json

import pytest

from hook_calls import event, patch
from host_hooks.edits import parse_edits, texts_after

TEXT = "def a():\n    x = 1\n\ndef b():\n    x = 1\n"
FIRST, SECOND = TEXT.replace("1", "2", 1), TEXT.removesuffix("1\n") + "2\n"
STEP = {"old_string": "x = 1", "new_string": "x = 2"}
HUNK = "-    x = 1", "+    x = 2"
UPDATE = "*** Update File: a"


def after(folder, tool, given):
    texts = texts_after(parse_edits(json.loads(event(folder, tool, **given))))
    return {path[-1]: text for path, text in texts.items()}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("tool", "given", "expected"),
    [
        ("Edit", {"file_path": "a", **STEP}, {"a": FIRST}),
        ("Edit", {"file_path": "a", **STEP, "replace_all": True}, {"a": TEXT.replace("1", "2")}),
        ("Edit", {"file_path": "b", "old_string": "", "new_string": "y\n"}, {"b": "y\n"}),
        ("Edit", {"file_path": "a", "old_string": "absent", "new_string": "y"}, {"a": f"{TEXT}\ny\n"}),
        ("MultiEdit", {"file_path": "a", "edits": [STEP, STEP]}, {"a": TEXT.replace("1", "2")}),
        ("apply_patch", patch(UPDATE, *HUNK), {"a": FIRST}),
        ("apply_patch", patch(UPDATE, "@@", "-x = 1 ", HUNK[1]), {"a": FIRST}),
        ("apply_patch", patch(UPDATE, "@@ def b():", *HUNK), {"a": SECOND}),
        ("apply_patch", patch(UPDATE, "@@", *HUNK, "*** End of File"), {"a": SECOND}),
        ("apply_patch", patch(UPDATE, "@@", *HUNK, "", " def b():", "@@", *HUNK), {"a": TEXT.replace("1", "2")}),
        ("apply_patch", patch(UPDATE, "@@", "+y"), {"a": f"{TEXT}y\n"}),
        ("apply_patch", patch(UPDATE, "*** Move to: b", "@@", *HUNK), {"a": None, "b": FIRST}),
        ("apply_patch", patch("*** Add File: b", "+y", "+", "+z", "*** Delete File: a"), {"a": None, "b": "y\n\nz\n"}),
    ],
)
def test_each_tool(tmp_path, tool, given, expected, line_end):
    (tmp_path / "a").write_text(TEXT, newline=line_end)
    assert after(tmp_path, tool, given) == expected


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"cell_id": "two"}, ["one", "new"]),
        ({"cell_id": "cell-0", "edit_mode": "insert"}, ["one", "new", "two"]),
        ({"edit_mode": "insert"}, ["new", "one", "two"]),
        ({"cell_id": "one", "edit_mode": "delete"}, ["two"]),
    ],
)
def test_a_notebooks_cells(tmp_path, given, expected):
    (tmp_path / "a").write_text(json.dumps({"cells": [{"id": name, "source": [name]} for name in ("one", "two")]}))
    text = after(tmp_path, "NotebookEdit", {"notebook_path": "a", "new_source": "new", **given})["a"]
    assert [cell["source"][0] for cell in json.loads(text)["cells"]] == expected
